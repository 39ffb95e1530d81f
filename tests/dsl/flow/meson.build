if has_coroutine_flows
  test_programs += {'flow': {'sources': files('authoring_test.cu', 'device_steps.cu', 'host_file_test.cpp')}}

  newton_counts = ['^newton steps: (8|9|10)$', '^halvings in line searches: [1-9]', '^root mean square error: .*e-(09|1.)$']
  ode_counts = ['^accepted steps: 19[0-9]$', '^rejected steps: [1-9]$', '^largest relative error: .*e-(09|10)$']
  example_tests += {
    'newton': ['newton', [], newton_counts],
    'newton_unoptimised': ['newton', ['--unoptimised'], newton_counts],
    'newton_limit': ['newton', ['--max-steps', '2'], ['--status', '1', 'not finished after 2 passes']],
    'newton_overflow': ['newton', ['--amplitude', '800'], ['--status', '1', 'the residual is not finite']],
    'newton_overflow_unoptimised': ['newton', ['--amplitude', '800', '--unoptimised'], ['--status', '1', 'not finite']],
    'adaptive_ode': ['adaptive_ode', ['--history'], ode_counts + ['^t = 10 +y = 0\\.99999794']],
    'adaptive_ode_unoptimised': ['adaptive_ode', ['--unoptimised'], ode_counts],
    'adaptive_ode_blow_up': ['adaptive_ode', ['--start', '-1', '--equations', '100'], ['--status', '1', 'blows up']],
    'adaptive_ode_blow_up_unoptimised': ['adaptive_ode', ['--start', '-1', '--equations', '100', '--unoptimised'], ['--status', '1', 'blows up']],
    'adaptive_ode_full_history': ['adaptive_ode', ['--max-steps', '5'], ['--status', '1', 'the history is full']],
    'adaptive_ode_short': ['adaptive_ode', ['--end', '0.1', '--equations', '100'], ['^accepted steps: 4$', '^rejected steps: 1$']],
    'newton_small': ['newton', ['--side', '4', '--amplitude', '1'], ['^newton steps: 3$', '^root mean square error: .*e-1.$']],
  }
  foreach name : ['adaptive_ode', 'adaptive_ode_unoptimised', 'adaptive_ode_blow_up', 'adaptive_ode_blow_up_unoptimised',
                  'newton', 'newton_unoptimised']
    suites_of += {name: ['cpu', 'gpu uninstrumented']}
  endforeach
endif
