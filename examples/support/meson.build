examples_support_sources = [
  'image.cpp',
  'language_model.cpp',
  'linear_system.cpp',
  'matrix_market.cpp',
  'run_main.cpp',
  'run_with_progress.cpp',
]

# Optimising CLI11 would take longer than all its runs.
command_line = static_library('command_line', 'command_line.cpp', 'text_reader.cpp',
  dependencies: [cli11_dep, fmt_dep],
  override_options: ['optimization=0'],
)

examples_support_dep = declare_dependency(
  include_directories: '..',
  link_with: static_library('examples_support', examples_support_sources, dependencies: weft_dep, link_with: command_line),
)
