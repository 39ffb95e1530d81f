# What `./dev format`, `lint` and `fuzz` need beyond environment.yml.
name: weft-lint
channels:
  - conda-forge
dependencies:
  # From 22 on, clang-tidy leaves system headers alone, which makes it ten times as fast here.
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  # Clang's CUDA wrapper includes a cuRAND header.
  - cuda-version=12.8
  - libcurand-dev
  # For the code that is built only where these are installed.
  - libcublas-dev
  - libcusparse-dev
  - nccl
