test_programs += {
  'reductions': {'sources': files('group_test.cu', 'sums_test.cu', 'member_test.cu'), 'unpasted': true},
}
