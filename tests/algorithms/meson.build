test_programs += {'algorithms': {'sources': files('algorithms_test.cu', 'exactness_test.cu', 'generated_test.cu', 'large_test.cu', 'sort_test.cu', 'speculation_test.cu')}}
foreach name : ['algorithms_large_test', 'heat', 'heat_unoptimised']
  suites_of += {name: ['cpu', 'gpu uninstrumented']}
endforeach

random_search = ['^device: ', '^reached: 94121$', '^depth: 18$', '^sum of levels: 965848$']
example_tests += {
  'bfs': ['bfs', [], random_search],
  'bfs_unoptimised': ['bfs', ['--unoptimised'], random_search],
  'bfs_file': ['bfs', files('../data/directed.mtx'), ['^reached: 5$', '^depth: 3$', '^sum of levels: 7$']],
  'bfs_odd_weights': ['bfs', files('../data/odd_weights.mtx'), ['^reached: 3$', '^depth: 2$']],
  'bfs_one_vertex': ['bfs', ['--vertices', '1'], ['^reached: 1$', '^depth: 0$', '^sum of levels: 0$']],
  'bfs_no_vertex': ['bfs', ['--vertices', '0'], ['^reached: 0$', '^depth: 0$', '^sum of levels: 0$']],
  'heat': ['heat', ['--side', '37', '/dev/null'], ['^device: ', '^iterations: 1950$', '^centre: 19\\.533$']],
  'heat_unoptimised': ['heat', ['--side', '37', '--unoptimised', '/dev/null'], ['^iterations: 1950$']],
  'heat_small': ['heat', ['--side', '5', '/dev/null'], ['^iterations: 50$', '^centre: 24\\.971$']],
  'heat_one_point': ['heat', ['--side', '1', '/dev/null'], ['^iterations: 2$', '^centre: 25\\.000$']],
  'heat_no_point': ['heat', ['--side', '0', '/dev/null'], ['^iterations: 1$']],
  'heat_limit': ['heat', ['--max-iterations', '5', '/dev/null'], ['--status', '1', 'did not settle in 5 iterations']],
  'heat_unwritable': ['heat', ['--side', '1', '/dev/null/heat.ppm'], ['--status', '1', 'cannot write']],
}
