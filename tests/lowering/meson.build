test_programs += {
  'lowering': {
    'sources': files('batch_passes_test.cu', 'explain_test.cu', 'forms_test.cu', 'graph_test.cu', 'passes_test.cu'),
    'cuda_args': portable_ptx,
    'suites': ['unit'],
  },
}
