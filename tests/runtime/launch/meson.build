sources = files('await_test.cpp', 'binding_test.cu', 'cancel_test.cpp', 'counter.cu', 'ordering_test.cpp',
                'running_test.cu', 'slow_steps.cu', 'unseen_failure_test.cpp')
test_programs += {'launch': {'sources': sources + (builds_examples ? files('run_with_progress_test.cpp') : [])}}

example_tests += {
  'server': ['server', [], ['^request 0: cancelled$', '^answered: 23, cancelled: 1$']],
  'server_full': ['server', ['--requests', '256'], ['^answered: 255, cancelled: 1$']],
}
# Under racecheck, the last requests in the queue outlast the example's timeout.
suites_of += {'server_full': ['cpu', 'gpu uninstrumented']}
