name: weft
channels:
  - conda-forge
dependencies:
  - cuda-version=12.8
  - cuda-nvcc
  - cuda-nvtx-dev
  - gxx_linux-64=13
  - meson
  - ninja
  - pkg-config
  - libboost-headers
  - range-v3
  - doctest
  - cli11
  - fmt
  - lz4-c
  - lz4-c-static
  - zstd-static
  # For the example distributed_cg, and the test of the CMake package.
  - mpich
  - cmake
