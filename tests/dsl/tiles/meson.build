sources = files('grid_test.cpp', 'resident_test.cu', 'step_test.cu', 'sum_test.cu')
test_programs += {'tiles': {'sources': sources + (builds_examples ? files('examples_test.cu') : [])}}
suites_of += {'tiles_grid_test': ['unit']}

example_tests += {
  'sorts': ['sorts', [], ['^device: ', '^merge sort, ascending: 30011 keys', '^bitonic sort, by weight: 30011 keys']],
  'sorts_empty': ['sorts', ['--size', '0'], ['^bitonic sort, by weight: 0 keys']],
  'sorts_single': ['sorts', ['--size', '1'], ['^bitonic sort, by weight: 1 keys']],
  'tiled_ops': ['tiled_ops', [], ['^device: ', '^transpose: 60900 elements', '^product: 78300 elements']],
  'tiled_ops_empty': ['tiled_ops', ['--rows', '0'], ['^product: 0 elements']],
  'tiled_ops_single': ['tiled_ops', ['--rows', '1', '--inner', '1', '--columns', '1'], ['^product: 1 elements']],
}
