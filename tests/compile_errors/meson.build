# Programs that must not compile. Each source compiles as it stands, and holds each mistake under
# `#ifdef NAME`. Source: {NAME: words that the first error must hold}. A case takes a second or two in a .cpp
# file and about five in a .cu file.
compile_errors = {
  'host_file.cpp': {
    'DEVICE_CODE_IN_CPP': 'move it to a .cu file and return it from there as a weft::flow',
    'LET_OF_LITERAL': 'write let(device, literal)',
  },
  'expressions.cpp': {
    'BREAK_OUTSIDE_LOOP': 'put it in the body of loop_while',
    'CONDITION_IS_ARRAY': 'reduce an array into a var first',
    'DUPLICATE_KEYS': 'give each key to one arm',
    'OTHERWISE_TWICE': 'already has an otherwise; chain conditions',
    'WRITE_TO_CONST': 'this array is const, so a step cannot write to it; pass it with in(...)',
  },
  'functions.cu': {
    'OUT_BY_VALUE': 'what it writes would be lost; take it as T&',
    'WRONG_FUNCTION': 'arguments; it must be const and take, in order',
    'TILES_ELEMENT_ARGUMENT': 'pass arrays with reads, writes or updates',
    'TILES_HUGE_FUNCTION': 'put large tables in a buffer',
    'TILES_SHARED_BY_VALUE': 'what it writes would be lost',
    'TILES_WRONG_FUNCTION': 'does not fit the arguments of tiles',
  },
}
if has_coroutine_flows
  compile_errors += {
    'coroutine.cpp': {
      'AWAIT_SCALAR': 'write co_await let(scalar)',
      'FLOW_OF_REFERENCE': 'flow_of<T> holds a value',
      'OLD_COMPILER': 'needs GCC 13',
    },
    'coroutine.cu': {
      'AWAIT_LAUNCH': 'a flow can co_await only steps, constructs, flows and let(...)',
    },
  }
endif

expect_error = find_program('expect_error.py')
static_library('compile_errors', compile_errors.keys(), dependencies: weft_dep, override_options: ['optimization=g', 'unity=off'])
foreach source, cases : compile_errors
  foreach name, words : cases
    test('compile_error_' + name.to_lower(), expect_error,
      args: [meson.global_build_root() / 'compile_commands.json', meson.current_source_dir() / source, name, words],
      suite: 'unit',
      timeout: 120,
    )
  endforeach
endforeach
