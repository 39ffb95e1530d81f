# Sets nvcc's flags, and defines a NAME_dep for each library.

if cuda.version().version_compare('<12.8')
  error('weft needs CUDA 12.8 or newer, and nvcc is', cuda.version(), '- `./dev build` can install one locally.')
endif

architecture_arguments = []
# The same GPUs with no PTX.
machine_code_arguments = []
foreach architecture : get_option('gpu_architectures')
  if architecture == 'native'
    architecture = '90'
    nvidia_smi = find_program('nvidia-smi', required: false)
    if nvidia_smi.found()
      query = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
      detected = query.stdout().split('\n')[0].strip().replace('.', '')
      # A GPU newer than the toolkit runs the fallback's PTX.
      if 'sm_' + detected in run_command(cuda.cmd_array(), '--list-gpu-code', check: true).stdout().split()
        architecture = detected
      endif
    endif
  endif
  number = architecture.split('-')[0]
  if architecture not in [number, number + '-real', number + '-virtual']
    error(f'gpu_architectures holds "@architecture@"; write native, 90, 90-real or 90-virtual.')
  endif
  machine_code_arguments += f'-gencode=arch=compute_@number@,code=sm_@number@'
  if not architecture.endswith('-virtual')
    architecture_arguments += f'-gencode=arch=compute_@number@,code=sm_@number@'
  endif
  if not architecture.endswith('-real')
    architecture_arguments += f'-gencode=arch=compute_@number@,code=compute_@number@'
  endif
endforeach
# PTX that every supported GPU can run.
portable_ptx = '-gencode=arch=compute_75,code=compute_75'
message('GPU code:', ' '.join(architecture_arguments))
add_project_arguments('--extended-lambda', architecture_arguments, language: 'cuda')
add_project_link_arguments(architecture_arguments, language: 'cuda')
if get_option('unity') == 'on' and cpp.get_id() == 'gcc'
  # GCC takes each source of a unity file for a header.
  add_project_arguments('-Wno-subobject-linkage', language: 'cpp')
endif
if cpp.get_id() == 'gcc'
  # It fires on each move of an empty std::optional that holds a shared_ptr (GCC bug 80635). clang-tidy's analyser
  # looks for reads of uninitialised memory instead.
  add_project_arguments('-Wno-maybe-uninitialized', language: 'cpp')
endif
if get_option('werror')
  # Meson's own option covers the host compiler and only three of nvcc's warnings.
  add_project_arguments('-Werror=all-warnings', language: 'cuda')
endif

# dependency('cuda') searches fixed places, and can pair this nvcc with another toolkit. nvcc knows its own.
toolkit_includes = []
toolkit_libraries = []
nvcc_directory = ''
foreach line : run_command(cuda.cmd_array(), '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr().split('\n')
  foreach word : line.split('"')
    if line.startswith('#$ INCLUDES=') and word.startswith('-I')
      toolkit_includes += '-isystem' + word.substring(2)
    elif line.startswith('#$ SYSTEM_INCLUDES=') and word.startswith('/')
      toolkit_includes += '-isystem' + word
    elif line.startswith('#$ LIBRARIES=') and word.startswith('-L')
      toolkit_libraries += word.substring(2)
    endif
  endforeach
  if line.startswith('#$ _HERE_=')
    nvcc_directory = line.replace('#$ _HERE_=', '')
  endif
endforeach
cuda_dep = declare_dependency(
  compile_args: toolkit_includes,
  dependencies: [
    # Static, so that a program needs only the driver where it runs.
    cpp.find_library('cudart_static', dirs: toolkit_libraries, static: true),
    cpp.find_library('rt'),
    dependency('dl'),
    dependency('threads'),
  ],
)

# Only examples, tests and benchmarks use these, and do without what is missing.
if not meson.is_subproject()
  foreach name, header : {'cublas': 'cublas_v2.h', 'cusparse': 'cusparse.h', 'nccl': 'nccl.h'}
    library = cpp.find_library(name, dirs: toolkit_libraries, has_headers: header, header_args: toolkit_includes, required: false)
    set_variable(name + '_dep', library.found() ? declare_dependency(dependencies: library, compile_args: '-DWEFT_WITH_' + name.to_upper()) : library)
  endforeach
  mpi_dep = dependency('mpi', language: 'cpp', include_type: 'system', required: false)
endif

# These are only headers, so no package description is needed where the compilers already see them.
# range-v3 does not compile under nvcc, and is never shown to it.
header_libraries = [
  ['boost_dep', 'boost', 'boost/hana.hpp', [cpp, cuda]],
  ['range_dep', 'range-v3', 'range/v3/version.hpp', [cpp]],
  ['fmt_dep', 'fmt', 'fmt/format.h', [cpp]],
]
if builds_examples or builds_benchmarks
  header_libraries += [['cli11_dep', 'CLI11', 'CLI/CLI.hpp', [cpp]]]
endif
if builds_tests
  header_libraries += [['doctest_dep', 'doctest', 'doctest/doctest.h', [cpp, cuda]]]
endif
# A conda environment keeps them beside nvcc, but shows them only to the host compiler.
beside_nvcc = nvcc_directory / '../include'
header_includes = {}
foreach entry : header_libraries
  probe = '#if !__has_include(<@0@>)\n#error missing\n#endif\n'.format(entry[2])
  visible = true
  foreach compiler : entry[3]
    visible = visible and compiler.compiles(probe, name: '@0@ with @1@'.format(entry[2], compiler.get_id()))
  endforeach
  includes = not visible and fs.exists(beside_nvcc / entry[2]) ? ['-isystem' + beside_nvcc] : []
  header_includes += {entry[1]: includes}
  if visible or includes != []
    set_variable(entry[0], declare_dependency(compile_args: includes))
  else
    set_variable(entry[0], dependency(entry[1], include_type: 'system'))
  endif
endforeach

fmt_dep = declare_dependency(dependencies: fmt_dep.partial_dependency(compile_args: true, includes: true), compile_args: '-DFMT_HEADER_ONLY')

# nvcc compresses PTX with LZ4 or Zstandard. The two functions that undo that go into libweft.a under names of
# their own, so a program links nothing more, and may use other versions of both libraries.
decompress_defines = []
decompress_wanted = []
decompress_exported = []
foreach library, function : {'lz4': 'LZ4_decompress_safe', 'zstd': 'ZSTD_decompress'}
  cpp.find_library(library, static: true, has_headers: library + '.h')
  decompress_defines += f'-D@function@=weft_@function@'
  decompress_wanted += ['-u', function, f'-l:lib@library@.a']
  decompress_exported += [f'--redefine-sym=@function@=weft_@function@', f'--keep-global-symbol=weft_@function@']
endforeach
objcopy = find_program(run_command(cpp.cmd_array(), '-print-prog-name=objcopy', check: true).stdout().strip())
decompressors = custom_target(
  input: custom_target(output: 'lz4_and_zstd.o', command: [cpp.cmd_array(), '-r', '-nostdlib', decompress_wanted, '-o', '@OUTPUT@']),
  output: 'decompressors.o',
  command: [objcopy, decompress_exported, '@INPUT@', '@OUTPUT@'],
)

# As WEFT_HAS_COROUTINE_FLOWS says in C++.
has_coroutine_flows = cpp.version().version_compare(cpp.get_id() == 'clang' ? '>=17' : '>=13')
if not has_coroutine_flows
  warning('Flows written as coroutines need GCC 13 or Clang 17, so their examples and tests are left out.')
endif
