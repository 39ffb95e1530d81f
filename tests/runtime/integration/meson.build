test_programs += {'integration': {'sources': files('attributes_test.cu', 'embed_test.cpp', 'host_driven_test.cu', 'picture_test.cpp', 'steps.cu')}}
suites_of += {
  'integration_attributes_test': ['gpu uninstrumented'],
  'integration_embed_test': ['cpu', 'gpu uninstrumented'],
}

if cublas_dep.found() and cusparse_dep.found()
  test_programs += {'libraries': {'sources': files('library_test.cu'), 'dependencies': [cublas_dep, cusparse_dep]}}
endif

example_tests += {
  'decoder': ['decoder', [], ['^stopped by: the end token$', '^tokens that the reference chooses too: [1-9][0-9]+$']],
  'decoder_limit': ['decoder', ['--max-tokens', '3'], ['^stopped by: the limit$', '^tokens: 3$']],
  'cg_profile': ['cg', ['--profile'], ['^iterations: 1[12][0-9]$', '^ +1[12][0-9] .* loop_while "solve"']],
}

mpiexec = find_program('mpiexec', required: false)
if builds_examples and 'distributed_cg' in example_programs and mpiexec.found()
  # NCCL gives each rank a GPU of its own.
  runs = [['cpu', '1'], ['cpu', '2'], ['cpu', '3']] + (nccl_dep.found() ? [['gpu', '1']] : [])
  foreach run : runs
    test('distributed_cg_' + run[1], expect_output,
      args: [
        '^ranks: ' + run[1], '^iterations: 18[789]$', '^solution norm: 9\\.950499',
        '--', mpiexec.full_path(), '-n', run[1], example_programs['distributed_cg'], '--device', run[0],
      ],
      # Open MPI would refuse a container's root user, and more ranks than cores.
      env: {
        'OMPI_ALLOW_RUN_AS_ROOT': '1',
        'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
        'OMPI_MCA_rmaps_base_oversubscribe': '1',
        'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
      },
      is_parallel: false,
      # racecheck finds races inside NCCL's kernels.
      suite: [run[0], 'uninstrumented'],
      timeout: 120,
    )
  endforeach
endif
