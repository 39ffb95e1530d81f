#pragma once

#include <cuda/std/__functional/operations.h>

namespace weft {
namespace detail {

#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class F>
inline constexpr bool is_host_device_lambda = __nv_is_extended_host_device_lambda_closure_type(F);
template <class F>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(F);
#else
template <class F>
inline constexpr bool is_host_device_lambda = false;
template <class F>
inline constexpr bool is_device_lambda = false;
#endif

/// What an error says of a step whose function fails `runs_on_cpu`.
inline constexpr const char* not_for_cpu =
    "its function cannot run on the CPU; write the lambda as `[] WEFT_FN(...)`, or give the function object "
    "a WEFT_FN call operator and `static constexpr bool runs_on_cpu = true;`";

template <class F>
constexpr bool declares_cpu_support() {
  if constexpr (requires { F::runs_on_cpu; })
    return F::runs_on_cpu;
  else
    return false;
}

} // namespace detail

/// Whether `cpu()` may call an `F`. True for `WEFT_FN` lambdas. nvcc cannot tell for a function object,
/// which opts in with a member `static constexpr bool runs_on_cpu = true;` or by specialising this.
template <class F>
inline constexpr bool runs_on_cpu = detail::is_host_device_lambda<F> || detail::declares_cpu_support<F>();

template <class T>
inline constexpr bool runs_on_cpu<cuda::std::plus<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::multiplies<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::bit_and<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::bit_or<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::bit_xor<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::logical_and<T>> = true;
template <class T>
inline constexpr bool runs_on_cpu<cuda::std::logical_or<T>> = true;

} // namespace weft
