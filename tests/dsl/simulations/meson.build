test_programs += {
  'simulations': {
    'sources': files('grid_test.cu', 'neighbours_test.cu', 'halo_test.cu', 'draws_test.cu', 'send_test.cu', 'bound_kernel_test.cu'),
    'unpasted': true,
  },
}
