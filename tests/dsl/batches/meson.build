test_programs += {
  'batches': {'sources': files('batch_test.cu', 'batch_failure_test.cu', 'range_test.cpp'), 'unpasted': true},
}
