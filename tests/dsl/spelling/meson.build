parts = files('parts.cu')
part_settings = {'dependencies': weft_dep, 'include_directories': include_directories('../..'), 'override_options': test_options}
other_builds = [
  static_library('parts_in_other_file', parts, cuda_args: '-DWEFT_TEST_CODE=other_file', kwargs: part_settings),
  shared_library('parts_in_shared_library', parts, cuda_args: '-DWEFT_TEST_CODE=shared_library', kwargs: part_settings),
  static_library('parts_relocatable', parts, cuda_args: ['-DWEFT_TEST_CODE=relocatable', '-rdc=true'], kwargs: part_settings),
  static_library('parts_for_debugging', parts, cuda_args: ['-DWEFT_TEST_CODE=debug_build', '-G'], kwargs: part_settings),
]
without_ptx = custom_target(
  command: [build_for, '@INPUT@', '@OUTPUT@', 'no_ptx', machine_code_arguments],
  depfile: 'parts_no_ptx.o.d',
  input: parts,
  output: 'parts_no_ptx.o',
)

test_programs += {
  'spelling': {'sources': files('spelling_test.cu'), 'objects': without_ptx, 'dependencies': declare_dependency(link_with: other_builds)},
}
