dsl_includes = include_directories('include')
dsl_sources = files(
  'control/match.cpp',
  'core/conversions.cpp',
  'core/storage.cpp',
  'data/buffer.cpp',
  'flow/flow.cpp',
  'flow/flow_stack.cpp',
  'function/registration.cpp',
  'function/stage.cpp',
  'scalar/maths.cu',
  'steps/arguments.cpp',
  'steps/frozen_steps.cpp',
  'steps/resets.cu',
  'syntax/parameter.cpp',
  'syntax/syntax.cpp',
  'syntax/value.cpp',
  'tiles/tile_grid.cpp',
)
