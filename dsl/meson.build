dsl_includes = include_directories('include')
dsl_sources = files(
  'conversions.cpp',
  'parameter.cpp',
  'storage.cpp',
  'syntax.cpp',
  'value.cpp',
)
