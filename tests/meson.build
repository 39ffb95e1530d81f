subdir('support')

# Name: {sources, and optionally suites, env, objects, dependencies and a target's _args}. Each is an executable, and each
# of its sources NAME_test.* is a test in each suite, by default `cpu` and `gpu`. With `unpasted`, each runs a second
# time as if its file had no PTX.
test_programs = {}

# For a test whose suites are not those of its program. The key is PROGRAM_NAME_test, since two folders may have files
# of one name. In 'gpu alone', it runs with no other test beside it.
# `./dev sanitize` leaves out `uninstrumented`: what is too long for it, faults on purpose, or needs whole graphs.
suites_of = {}

# For a test whose cases cannot share a process, by the same key: {a label: the cases}.
processes_of = {}

# Name: [example, its arguments, what support/expect_output.sh looks for]. These run on both devices too.
example_tests = {}

# Tests take far longer to compile than to run. Device code is optimised fully either way.
test_options = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# Each adds to the tables above.
foreach part : [
  'dsl/batches', 'dsl/behaviour', 'dsl/compile_errors', 'dsl/flow', 'dsl/reductions', 'dsl/simulations', 'dsl/spelling', 'dsl/tiles',
  'lowering', 'lowering/differential',
  'runtime/faults', 'runtime/integration', 'runtime/launch',
  'algorithms', 'docs', 'examples', 'fuzz', 'packaging',
]
  subdir(part)
endforeach
subdir('setups')

test_timeout = 120
devices = ['cpu', 'gpu']

foreach program_name, parts : test_programs
  program = executable(program_name + '_tests', parts['sources'], parts.get('objects', []),
    cpp_args: parts.get('cpp_args', []),
    cuda_args: parts.get('cuda_args', []),
    dependencies: [harness_dep, weft_dep, builds_examples ? examples_support_dep : [], parts.get('dependencies', [])],
    include_directories: internal_includes,
    link_args: parts.get('link_args', []),
    override_options: test_options,
  )
  foreach source : parts['sources']
    name = program_name + '_' + fs.stem(source)
    if not name.endswith('_test')
      continue
    endif
    foreach suites : suites_of.get(name, parts.get('suites', devices))
      foreach label, cases : processes_of.get(name, {'': '*'})
        foreach mode, pastes : {'': '1'} + (parts.get('unpasted', false) ? {'_unpasted': '0'} : {})
          test(name + label + mode, program,
            args: ['--source-file=*/' + fs.name(source), '--test-case=' + cases],
            env: {
              'WEFT_PASTE': pastes,
              'WEFT_PTXAS': nvcc_directory / 'ptxas',
              'WEFT_TEST_DEVICE': suites.contains('gpu') ? 'gpu' : 'cpu',
            } + parts.get('env', {}),
            is_parallel: not suites.contains('alone'),
            protocol: 'tap',
            suite: suites.split(),
            timeout: test_timeout,
          )
        endforeach
      endforeach
    endforeach
  endforeach
endforeach

if builds_examples
  foreach name, run : example_tests
    foreach suites : suites_of.get(name, devices)
      test(name, expect_output,
        args: [run[2], '--', example_programs[run[0]], '--device', suites.split()[0], run[1]],
        suite: suites.split(),
        timeout: test_timeout,
      )
    endforeach
  endforeach
endif
