# Programs that must not compile. Each source compiles as it stands, and holds each mistake under
# `#ifdef NAME`. Source: {NAME: words that the first error must hold}.
compile_errors = {
  'host_file.cpp': {
    'DEVICE_CODE_IN_CPP': 'move it to a .cu file and return it from there as a weft::flow',
    'LET_OF_LITERAL': 'write let(device, literal)',
  },
  'expressions.cpp': {
    'ASSIGN_ELEMENT': 'write assign(b[i], value)',
    'ASSIGN_LITERAL_TO_ELEMENT': 'write assign(b[i], value)',
    'ASSIGN_SLICE': 'write copy(source, slice)',
    'ASSIGN_DEVICE_SLICE': 'write copy(source, slice)',
    'FRACTION_IN_ASSIGN': 'would be cut to an integer',
    'FRACTION_IN_FILL': 'would be cut to an integer',
    'FRACTION_IN_BIND': 'would be cut to an integer',
    'FRACTION_IN_VAR': 'would be cut to an integer',
    'FRACTION_IN_PARAM': 'would be cut to an integer',
    'FRACTION_IN_RANGE': 'would be cut to an integer',
    'FRACTION_IN_LIST': 'would be cut to an integer',
    'FRACTION_IN_HOST_PARAMETER': 'takes a floating-point argument as an integer',
    'FIVE_AXES': 'an array has one to four axes',
    'SEND_TAKES_BACK': 'send_to_host takes nothing back',
    'GRID_ON_HOST': 'pass an array with axes as u.flat()',
    'BREAK_OUTSIDE_LOOP': 'put it in the body of loop_while',
    'BREAK_IN_BATCH': 'put it after the batch',
    'BATCH_WITHOUT_WORKFLOW': 'and returns its workflow',
    'CONDITION_IS_ARRAY': 'reduce an array into a var first',
    'DUPLICATE_KEYS': 'give each key to one arm',
    'OTHERWISE_TWICE': 'already has an otherwise; chain conditions',
    'WRITE_TO_CONST': 'this array is const, so a step cannot write to it; pass it with in(...)',
  },
  'functions.cu': {
    'DROPPED_RESULT': 'which this step would drop',
    'DROPPED_RESULT_OF_ONCE': 'which this step would drop',
    'FRACTION_IN_PARAMETER': 'takes a floating-point argument as an integer',
    'FRACTION_IN_SUM': 'would be cut to an integer',
    'FRACTION_IN_ADDS': 'would be cut to an integer',
    'SUM_INTO_ARRAY': 'or an array under by_row, by_column',
    'FRACTION_IN_CALL': 'takes a floating-point argument as an integer',
    'NARROW_ELEMENT': 'cannot hold every value of it',
    'TILES_FRACTION': 'takes a floating-point argument as an integer',
    'OUT_BY_VALUE': 'what it writes would be lost; take it as T&',
    'WRONG_FUNCTION': 'arguments; it must be const and take, in order',
    'OFFSET_FOR_EACH_AXIS': 'one integer offset for each axis',
    'WINDOW_BY_VALUE': 'what it writes would be lost; take it as T&',
    'SPAN_FOR_GRID': 'an mdspan if the array has axes',
    'TILES_DRAWS': 'tiles takes plain arrays, and no draws',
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
  arguments = []
  foreach name, words : cases
    arguments += [name, words]
  endforeach
  test('compile_errors_' + source.underscorify(), expect_error,
    args: [meson.global_build_root() / 'compile_commands.json', meson.current_source_dir() / source, arguments],
    protocol: 'tap',
    suite: 'unit',
    timeout: 300,
  )
endforeach
