test_programs += {
  'differential': {
    'sources': files(
      'assembly_test.cpp',
      'driver_rules.cpp',
      'generator.cpp',
      'interpreter.cpp',
      'random_test.cpp',
      'sabotage_test.cpp',
      'script.cpp',
      'translate.cu',
      'trial.cpp',
      'workspace.cpp',
    ),
    'cuda_args': portable_ptx,
    # Recording the stack of each allocation, and keeping returned frames, would double its time.
    'env': {'ASAN_OPTIONS': 'detect_stack_use_after_return=0:malloc_context_size=0:protect_shadow_gap=0'},
  },
}
suites_of += {'differential_assembly_test': ['unit'], 'differential_sabotage_test': ['cpu']}
