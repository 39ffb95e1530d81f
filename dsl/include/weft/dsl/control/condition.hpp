#pragma once

#include <weft/dsl/scalar/scalar.hpp>

#include <type_traits>

namespace weft::detail {

template <class C>
concept condition_like =
    scalar_like<C> && !std::is_pointer_v<C> && std::is_constructible_v<bool, type_of<C>> &&
    (device_scalar<C> || !std::is_class_v<C>);

template <class C>
value_ptr condition_value(const C& condition) {
  static_assert(condition_like<C>,
                "weft: a condition must be a scalar that converts to bool, such as a var or "
                "`v > 0`; reduce an array into a var first, and wrap a lambda in call(f, ...)");
  if constexpr (condition_like<C>)
    return value_as<bool>(condition);
  else
    return nullptr;
}

} // namespace weft::detail
