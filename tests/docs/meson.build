if not has_coroutine_flows
  subdir_done()
endif

pages = files('../../README.md')
foreach page : ['algorithms', 'coroutines', 'debugging', 'existing-code', 'integration', 'migrating', 'running', 'tiles', 'tutorial']
  pages += files('../../docs' / page + '.md')
endforeach
source = custom_target(
  command: [find_program('extract_snippets.py'), '@OUTPUT@', '@INPUT@'],
  input: pages,
  output: 'snippets.cu',
)
# A fragment leaves most of what it makes unused.
snippets = executable('snippets', source,
  cuda_args: '-w',
  dependencies: [weft_dep, cublas_dep],
  override_options: ['optimization=g', 'werror=false'],
)
test('snippets', expect_output,
  args: ['^7 passes, largest 0.78125$', '^0.75$', '^27 takes 111 steps$', '--', snippets],
  suite: 'unit',
)
