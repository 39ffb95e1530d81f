# Ways to run the tests, for `meson test --setup NAME`.

# Under AddressSanitizer, an allocation that is meant to fail must return, and CUDA needs the shadow gap.
add_test_setup('usual',
  env: {
    'ASAN_OPTIONS': 'allocator_may_return_null=1:protect_shadow_gap=0:suppressions=' + meson.current_source_dir() / 'addresses.supp',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
    'TSAN_OPTIONS': 'allocator_may_return_null=1:halt_on_error=1:suppressions=' + meson.current_source_dir() / 'threads.supp',
    'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
    'WEFT_VERIFY': '1',
  },
  exclude_suites: 'packaging',
  is_default: true,
  timeout_multiplier: get_option('b_sanitize') == 'none' ? 1 : 10,
)

sanitizer = find_program('compute-sanitizer', required: false)
foreach tool : sanitizer.found() ? ['memcheck', 'racecheck', 'initcheck', 'synccheck'] : []
  add_test_setup(tool,
    # The tool makes graphs with conditional nodes fault, whoever built them, so the host drives. It also mixes up
    # kernels that several threads launch at once.
    env: {
      'WEFT_HOST_DRIVEN': '1',
      'WEFT_RANDOM_PROGRAMS': '30',
      'WEFT_RANDOM_THREADS': '1',
      'WEFT_REQUIRE_GPU': '1',
      'WEFT_TEST_INSTRUMENTED': tool,
    },
    # Tests make CUDA calls fail on purpose.
    exe_wrapper: [
      sanitizer, '--tool', tool, '--error-exitcode', '99', '--report-api-errors', 'no', '--require-cuda-init', 'no',
      '--prefix', '#',
      # By default each test would start a worker on every core.
      tool == 'racecheck' ? ['--racecheck-num-workers', '1'] : [],
    ],
    timeout_multiplier: tool == 'racecheck' ? 30 : 5,
  )
endforeach
