#include <weft/dsl/function/operations.hpp>
#include <weft/dsl/scalar/maths.hpp>

#include <cmath>

namespace weft::detail {
namespace {

template <class Function, class T>
using of_one = value_call_of<T, Function, scalar_input<T>>;
template <class Function, class T>
using of_two = value_call_of<T, Function, scalar_input<T>, scalar_input<T>>;

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_DETAIL_DEFINE(name, call)                                                                       \
  namespace {                                                                                                \
  struct name##_object {                                                                                     \
    static constexpr bool runs_on_cpu = true;                                                                \
    template <class... T>                                                                                    \
    WEFT_DETAIL_INLINE auto operator()(T... values) const {                                                  \
      return std::name(values...);                                                                           \
    }                                                                                                        \
  };                                                                                                         \
  }                                                                                                          \
  const function_type& name##_function(bool of_floats) {                                                     \
    return of_floats ? function_of<call<name##_object, float>>()                                             \
                     : function_of<call<name##_object, double>>();                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define WEFT_DETAIL_DEFINE_OF_ONE(name) WEFT_DETAIL_DEFINE(name, of_one)
#define WEFT_DETAIL_DEFINE_OF_TWO(name) WEFT_DETAIL_DEFINE(name, of_two)

WEFT_DETAIL_MATHS_OF_ONE(WEFT_DETAIL_DEFINE_OF_ONE)
WEFT_DETAIL_MATHS_OF_TWO(WEFT_DETAIL_DEFINE_OF_TWO)

} // namespace weft::detail
