# These take minutes, and the ways `git` and `dist` see only what is committed. So the suite runs only when it
# is asked for, with `--suite packaging`.
environment = {'PYTHONDONTWRITEBYTECODE': '1'}

foreach way : ['pkg_config', 'cmake', 'git', 'dist']
  test('consumer_' + way, find_program('consume.py'),
    args: [meson.project_build_root(), way],
    depends: weft_library,
    env: environment,
    suite: 'packaging',
    timeout: 900,
  )
endforeach

missing = (cublas_dep.found() ? [] : ['cublas']) + (cusparse_dep.found() ? [] : ['cusparse'])
test('headers_alone', find_program('check_headers.py'),
  args: [meson.project_build_root(), missing],
  env: environment,
  suite: 'packaging',
  timeout: 900,
)
