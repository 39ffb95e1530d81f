project('weft', 'cpp', 'cuda',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.3.0',
  default_options: [
    'debug=false', 'optimization=2', 'cpp_std=c++20', 'cuda_std=c++20', 'warning_level=2',
    # Meson would hand nvcc the LDFLAGS that are meant for the host compiler, as a conda environment sets them.
    'cuda_link_args=',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
cuda = meson.get_compiler('cuda')

# A subproject is only the library.
foreach part : ['examples', 'benchmarks', 'tests']
  set_variable('builds_' + part, get_option(part) and not meson.is_subproject())
endforeach

subdir('toolchain')
subdir('dsl')
subdir('lowering')
subdir('runtime')
subdir('algorithms')

public_includes = [include_directories('include'), dsl_includes, lowering_includes, runtime_includes, algorithms_includes]
# The library's own files name each other from the root, as "lowering/plan.hpp". Users never see it.
internal_includes = include_directories('.')
weft_library = static_library('weft', dsl_sources, lowering_sources, runtime_sources, algorithms_sources,
  decompressors,
  include_directories: [public_includes, internal_includes],
  dependencies: [cuda_dep, boost_dep, range_dep, fmt_dep],
  # GCC 13 wrongly finds a copy out of bounds in fmt 9.
  cpp_args: [decompress_defines, '-Wno-array-bounds'],
  # The maths functions are pasted from PTX, whatever GPUs the library is built for.
  cuda_args: portable_ptx,
  cpp_pch: 'toolchain/precompiled.hpp',
  install: not meson.is_subproject(),
  pic: true,
)
weft_dep = declare_dependency(
  include_directories: public_includes,
  link_with: weft_library,
  dependencies: [cuda_dep, boost_dep],
)
subdir('packaging')

if builds_examples or builds_benchmarks
  subdir('examples/support')
endif
foreach part : ['examples', 'benchmarks', 'tests']
  if get_variable('builds_' + part)
    subdir(part)
  endif
endforeach
