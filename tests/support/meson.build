# Each assertion becomes one function call, which is doctest's quickest form to compile.
doctest_arguments = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS']

harness_library = static_library('harness', 'main.cpp', 'tap_reporter.cpp',
  cpp_args: doctest_arguments,
  dependencies: [cuda_dep, doctest_dep],
  override_options: ['optimization=0'],
)
harness_dep = declare_dependency(
  compile_args: doctest_arguments,
  include_directories: '..',
  link_with: harness_library,
  dependencies: [cuda_dep, doctest_dep],
)

expect_output = find_program('expect_output.sh')
# A target takes the project's architectures and cannot drop them, so other code is built from the library's command.
build_for = [find_program('build_for.py'), meson.global_build_root() / 'compile_commands.json']

# The harness must never turn a failure or a missing GPU into a pass. Hiding the GPUs makes these the same
# on every machine.
harness_sample = executable('harness_sample', 'harness_sample.cpp',
  dependencies: harness_dep,
  override_options: ['optimization=0'],
)
foreach name, check : {
  'reports_failures': ['cpu', '0', [
    '--status', '1', '^ok 1 - passes$', '^not ok 2 - fails$', 'values: 2 == 3', 'with a hint', 'in fails / inner',
    '^not ok 3 - throws$', 'threw: on purpose', '^ok 4 - needs the CPU$', '^1\.\.4$',
  ]],
  'skips_without_gpu': ['gpu', '0', ['^ok 1 - passes # SKIP no usable GPU', '^ok 4 - needs a GPU # SKIP', '^1\.\.4$']],
  'can_require_gpu': ['gpu', '1', ['--status', '1', '^not ok 1 - passes$', '^not ok 4 - needs a GPU$', '^1\.\.4$']],
  'refuses_unknown_device': ['tpu', '0', ['--status', '1', 'set it to cpu or gpu']],
}
  test('harness_' + name, expect_output,
    args: [check[2], '--', harness_sample],
    env: {'WEFT_TEST_DEVICE': check[0], 'WEFT_REQUIRE_GPU': check[1], 'CUDA_VISIBLE_DEVICES': '-1'},
    suite: 'unit',
  )
endforeach
