# A dependency's flags go to every language, and only nvcc knows this one. So `weft` is for targets of .cu files,
# and `weft-host` for the others.
meson.override_dependency('weft', declare_dependency(dependencies: weft_dep, compile_args: '--extended-lambda'))
meson.override_dependency('weft-host', weft_dep)
if meson.is_subproject()
  subdir_done()
endif

foreach part : ['.', 'dsl', 'lowering', 'runtime', 'algorithms']
  install_subdir('..' / part / 'include/weft', install_dir: get_option('includedir'))
endforeach
install_data('../LICENSE', install_dir: get_option('datadir') / 'licenses/weft')

# Paths are relative to the library's directory, so that an installation can be moved.
library_directory = get_option('prefix') / get_option('libdir')
toolkit_directories = []
foreach directory : toolkit_libraries
  toolkit_directories += directory.endswith('stubs') ? [] : '-L' + directory
endforeach
values = {
  'version': meson.project_version(),
  'includes': fs.relative_to(get_option('prefix') / get_option('includedir'), library_directory),
  'toolkit_includes': ' '.join(toolkit_includes),
  'boost_includes': ' '.join(header_includes['boost']).replace('-isystem', '-isystem '),
  'toolkit_libraries': ' '.join(toolkit_directories),
}
foreach template, directory : {
  'weft.pc.in': 'pkgconfig',
  'weft-host.pc.in': 'pkgconfig',
  'weft-config.cmake.in': 'cmake/weft',
  'weft-config-version.cmake.in': 'cmake/weft',
}
  configure_file(input: template, output: '@BASENAME@', configuration: values, install_dir: get_option('libdir') / directory)
endforeach
