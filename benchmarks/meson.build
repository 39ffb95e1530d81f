bench_sources = [
  'main.cpp',
  'cases.cpp',
  'harness/gpu.cpp',
  'harness/trial.cpp',
  'harness/weft_variants.cpp',
  'handwritten/copy.cu',
  'handwritten/enqueue.cpp',
  'handwritten/graph.cpp',
  'handwritten/loops.cpp',
  'batch/problem.cpp',
  'batch/baselines.cu',
  'batch/weft.cu',
  'bfs/problem.cpp',
  'bfs/baselines.cu',
  'bfs/weft.cu',
  'branch/problem.cpp',
  'branch/baselines.cu',
  'branch/weft.cu',
  'cg/problem.cu',
  'cg/plain.cu',
  'cg/on_chip.cu',
  'cg/fused.cu',
  'cg/weft.cu',
  'heat/problem.cpp',
  'heat/baselines.cu',
  'heat/weft.cu',
  'host_call/variants.cu',
  'launch/problem.cpp',
  'launch/baselines.cu',
  'launch/weft.cu',
  'loop/problem.cpp',
  'loop/baselines.cu',
  'loop/weft.cu',
  'long_program/weft.cu',
  'side_by_side/weft.cu',
  'tiled/problem.cpp',
  'tiled/baselines.cu',
  'tiled/weft.cu',
  'primitives/problem.cu',
  'primitives/baselines.cu',
  'primitives/weft.cu',
]
foreach name : ['denoise', 'kmeans', 'mixture', 'molecules', 'oscillators', 'pagerank', 'policy', 'scaling'] + (has_coroutine_flows ? ['gmres', 'multigrid'] : [])
  bench_sources += [f'programs/@name@/problem.cpp', f'programs/@name@/captured.cu', f'programs/@name@/weft.cu']
endforeach
bench_sources += cublas_dep.found() ? 'decoder/variants.cu' : []
bench_sources += cusparse_dep.found() ? 'spmv/variants.cu' : []

bench = executable('bench', bench_sources,
  dependencies: [weft_dep, examples_support_dep, cublas_dep, cusparse_dep],
  # At -O1, GCC takes an empty member of CUB's for one that is not set.
  cuda_args: '-Xcompiler=-Wno-maybe-uninitialized',
  include_directories: internal_includes,
  # Or Meson has newer toolkits check the bounds of every span.
  override_options: ['b_ndebug=true'],
)
