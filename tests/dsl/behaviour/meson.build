test_programs += {
  'behaviour': {
    'sources': files(
      'arithmetic_test.cpp',
      'branch_test.cu',
      'conversion_test.cu',
      'each_test.cu',
      'failure_test.cu',
      'function_test.cu',
      'host_test.cu',
      'kernel_test.cu',
      'loop_test.cu',
      'memory_test.cu',
      'on_chip_test.cu',
      'pointer_test.cu',
      'reduce_test.cu',
      'refusal_test.cu',
      'rewriting_test.cu',
      'scalar_test.cu',
      'turns_test.cu',
    ),
    'unpasted': true,
  },
  'relocatable': {'sources': files('child_grid_test.cu'), 'cuda_args': '-rdc=true'},
}
suites_of += {'relocatable_child_grid_test': ['cpu', 'gpu uninstrumented']}
