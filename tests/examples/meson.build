if not builds_examples
  subdir_done()
endif

test_programs += {
  'examples': {
    'sources': files('command_line_test.cpp', 'matrix_market_test.cpp', 'run_main_test.cpp'),
    'suites': ['unit'],
  },
}

nan_is_reported = ['--status', '1', '^relative residual: -?nan$', 'did not converge']
example_tests += {
  'vec_add': ['vec_add', [], ['^device: ', '^correct sums: 1048576$']],
  'branches': ['branches', [], ['^if \\(false\\): 2$', '^passes: 7$', '^switch \\(700\\): 20$']],
  'branches_unoptimised': ['branches', ['--unoptimised'], ['^switch \\(3\\): 30$']],
  'cg': ['cg', [], ['^iterations: 1[12][0-9]$', '^solution norm: 1\\.132920']],
  'cg_unoptimised': ['cg', ['--unoptimised'], ['^iterations: 1[12][0-9]$', '^solution norm: 1\\.132920']],
  'cg_file': ['cg', files('../data/tridiagonal.mtx'), ['^iterations: 2$', '^solution norm: 2\\.91547595e\\+00$']],
  'cg_long_row': ['cg', files('../data/arrow.mtx'), ['^iterations: 2$', '^solution norm: 8\\.12760266e\\+00$']],
  'cg_file_and_side': ['cg', ['--side', '4', files('../data/tridiagonal.mtx')], ['--status', '1', 'leave one of them out']],
  'cg_singular': ['cg', files('../data/singular.mtx'), nan_is_reported],
  'cg_singular_unoptimised': ['cg', ['--unoptimised', files('../data/singular.mtx')], nan_is_reported],
  'cooperative': ['cooperative', [], ['^passes: 50$', '^correct elements: 100003$', '^urgent sum: 500500$']],
  'cooperative_empty': ['cooperative', ['--size', '0'], ['^correct elements: 0$']],
  'cooperative_single': ['cooperative', ['--size', '1'], ['^correct elements: 1$']],
  'cg_limit': ['cg', ['--max-iterations', '5'], ['--status', '1', 'did not converge in 5 iterations']],
  'pagerank': ['pagerank', files('../data/directed.mtx'), ['^vertex 4: 0\\.243243$', '^vertex 5: 0\\.231757$']],
  'pagerank_no_file': ['pagerank', [], ['--status', '1', 'it needs a graph']],
  'kmeans': ['kmeans', ['--points', '9000'], ['^passes: 2$', '^centre: (6\\.0[01]|5\\.9[89])[0-9] -?0\\.0[01][0-9]$']],
  'kmeans_few_points': ['kmeans', ['--points', '3'], ['--status', '1', 'more clusters than points']],
  'monte_carlo': ['monte_carlo', [], ['^paths: 458752$', '^price: 7\\.9906$', '^exact price: 8\\.0214$']],
  'wave': ['wave', ['--side', '128', '--frames', '2', '--steps', '90', meson.current_build_dir() / 'wave'], ['wave-0.ppm: -?0\\.000 in', 'wave-1.ppm: 0\\.08[0-9] in']],
  'wave_unwritable': ['wave', ['--side', '128', '--frames', '99999', '--steps', '1', '/dev/null/wave'], ['--status', '1', 'cannot write /dev/null/wave-0.ppm']],
  'ode_batch': ['ode_batch', ['--pendulums', '100'], ['^fewest steps: [0-9]{2,3}$', '^most steps: [4-9][0-9]{2}$']],
}
