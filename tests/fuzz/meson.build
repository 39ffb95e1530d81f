# `./dev fuzz` links this with libFuzzer, which needs Clang. Here it is only kept compiling.
if builds_examples
  static_library('matrix_market_fuzzer', 'matrix_market_fuzzer.cpp', dependencies: examples_support_dep)
endif
