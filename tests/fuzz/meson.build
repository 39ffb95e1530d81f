# `./dev fuzz` links these with libFuzzer, which needs Clang. Here they are only kept compiling.
if builds_examples
  static_library('matrix_market_fuzzer', 'matrix_market_fuzzer.cpp', dependencies: examples_support_dep)
endif
static_library('device_code_fuzzer', 'device_code_fuzzer.cpp', dependencies: weft_dep, include_directories: internal_includes)

test_programs += {'fuzz': {'sources': files('damaged_code_test.cpp', 'device_code_sample.cu'), 'suites': ['unit']}}
