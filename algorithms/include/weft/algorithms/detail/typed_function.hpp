#pragma once

#include <weft/dsl/core/storage.hpp>
#include <weft/dsl/function/signature.hpp>

#include <cuda/std/__functional/operations.h>

#include <type_traits>

namespace weft::detail {

/// A user's function with a signature that CUB can read, since host code sees a `__device__` lambda's
/// wrongly. The host's lambda is also larger than the device's, so this must be the last member of any class.
template <class Result, class Argument, class Function>
struct typed_function {
  alignas(max_alignment) Function function;

  WEFT_DETAIL_INLINE Result operator()(const Argument& only) const {
    static_assert(keeps_values<Function, const Argument&>);
    return as_result(function(only));
  }

  WEFT_DETAIL_INLINE Result operator()(const Argument& left, const Argument& right) const {
    static_assert(keeps_values<Function, const Argument&, const Argument&>);
    return as_result(function(left, right));
  }

  template <class Returned>
  static WEFT_DETAIL_INLINE Result as_result(const Returned& returned) {
    if constexpr (!std::is_same_v<Result, bool>)
      check_keeps_fraction<Returned, Result>();
    return static_cast<Result>(returned);
  }
};

/// `combine` as a function of two `T`. Addition stays as it is, because CUB has tunings for it.
template <class T, class Combine>
auto combining(const Combine& combine) {
  if constexpr (std::is_same_v<Combine, cuda::std::plus<T>>)
    return combine;
  else
    return typed_function<T, T, Combine>{combine};
}

} // namespace weft::detail
