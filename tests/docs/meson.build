if not has_coroutine_flows
  subdir_done()
endif

pages = files('../../README.md')
foreach page : ['algorithms', 'batches', 'coroutines', 'debugging', 'existing-code', 'integration', 'migrating', 'reductions', 'running', 'simulations', 'tiles', 'tutorial']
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
  args: ['^7 passes, largest 0.78125$', '^0.75$', '^sum of squares: 14$', '^27 takes 111 steps$', '^36 passes, middle 2.000000$',
    '^1000 problems, middle of the first 2.000000, of the last 0.002000$', '--', snippets],
  suite: 'unit',
)
