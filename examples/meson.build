# Each is built from NAME.cu.
example_names = [
  'bfs',
  'branches',
  'cg',
  'cooperative',
  'decoder',
  'heat',
  'kmeans',
  'monte_carlo',
  'ode_batch',
  'pagerank',
  'server',
  'sorts',
  'tiled_ops',
  'vec_add',
  'wave',
]
example_names += has_coroutine_flows ? ['adaptive_ode', 'newton'] : []

example_dependencies = [examples_support_dep, weft_dep]
example_programs = {}
foreach name : example_names
  example_programs += {name: executable(name, name + '.cu', dependencies: [example_dependencies, name == 'decoder' ? cublas_dep : []])}
endforeach

if mpi_dep.found()
  ring = static_library('ring', 'distributed/mpi_ring.cpp', 'distributed/nccl_ring.cpp',
    cpp_args: ['-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX'],
    dependencies: [weft_dep, mpi_dep, nccl_dep],
  )
  example_programs += {
    'distributed_cg': executable('distributed_cg', 'distributed/main.cu', dependencies: example_dependencies, link_with: ring),
  }
endif
