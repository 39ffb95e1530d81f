#pragma once

#include <weft/dsl/syntax/function_type.hpp>

// The functions of <cmath> that the library holds snippets for, so that a .cpp file can use them too.
#define WEFT_DETAIL_MATHS_OF_ONE(X)                                                                          \
  X(cbrt)                                                                                                    \
  X(exp)                                                                                                     \
  X(exp2)                                                                                                    \
  X(log)                                                                                                     \
  X(log2)                                                                                                    \
  X(log10)                                                                                                   \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(floor) X(ceil) X(round) X(trunc)
#define WEFT_DETAIL_MATHS_OF_TWO(X) X(pow) X(hypot) X(atan2) X(fmin) X(fmax) X(fmod) X(copysign)

namespace weft::detail {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define WEFT_DETAIL_DECLARE(name) const function_type& name##_function(bool of_floats);
WEFT_DETAIL_MATHS_OF_ONE(WEFT_DETAIL_DECLARE)
WEFT_DETAIL_MATHS_OF_TWO(WEFT_DETAIL_DECLARE)
#undef WEFT_DETAIL_DECLARE

/// The function object of any of them.
struct no_closure {};

} // namespace weft::detail
