#pragma once

#include <weft/dsl/steps/frozen_arguments.hpp>
#include <weft/dsl/steps/native_expression.hpp>

#include <optional>
#include <source_location>
#include <type_traits>

namespace weft {

/// As a `grid`: as many blocks along x as the GPU holds at once.
inline constexpr dim3 full_occupancy{~0U};

struct launch_config {
  /// A grid with no blocks does nothing.
  dim3 grid = 1;
  dim3 block = 1;
  /// Dynamic shared memory, beyond 48 KB too.
  std::size_t shared_bytes = 0;
  dim3 cluster = 1;
  /// All blocks run at once, so the kernel may synchronise its grid.
  bool cooperative = false;
  /// By default, that of the workflow around it.
  std::optional<weft::priority> priority = std::nullopt;
  std::source_location location = std::source_location::current();
};

namespace detail {

template <class A>
inline constexpr bool is_typed_argument = false;
template <class Parameter>
inline constexpr bool is_typed_argument<typed_argument<Parameter>> = true;

template <class T>
void as_var(const var<T>&);

/// `given` as the argument for a kernel's parameter of type `Wanted`.
template <class Wanted, class A>
auto kernel_argument(const A& given) {
  if constexpr (is_typed_argument<A>) {
    using offered = typename frozen<typename A::parameter>::type;
    using pointee = std::remove_cv_t<std::remove_pointer_t<Wanted>>;
    static_assert(std::is_pointer_v<Wanted> &&
                      (std::is_same_v<typename A::parameter, scratch_input> ||
                       (std::is_convertible_v<offered, Wanted> &&
                        (std::is_void_v<pointee> ||
                         std::is_same_v<std::remove_cv_t<std::remove_pointer_t<offered>>, pointee>))),
                  "weft: an array or var does not fit the kernel's parameter; it must be a pointer to the "
                  "same element type, and to const for reads(...)");
    return given;
  } else if constexpr (has_elements<A> || requires { detail::as_var(given); }) {
    if constexpr (std::is_const_v<std::remove_pointer_t<Wanted>> || !std::is_pointer_v<Wanted>)
      return detail::kernel_argument<Wanted>(weft::reads(given, {}));
    else
      return detail::kernel_argument<Wanted>(weft::updates(given, {}));
  } else if constexpr (device_scalar<A>) {
    if constexpr (std::is_same_v<typename A::value_type, Wanted>) {
      return typed_argument<scalar_input<Wanted>>{make_argument(value_of(given))};
    } else {
      static_assert(std::is_pointer_v<Wanted>,
                    "weft: a scalar does not fit the kernel's parameter; that must have the same type, or be "
                    "a pointer to const of it");
      return detail::kernel_argument<Wanted>(detail::by_address_if_late(given));
    }
  } else {
    static_assert(std::is_convertible_v<const A&, Wanted>,
                  "weft: an argument does not convert to the type of the kernel's parameter");
    return typed_argument<scalar_input<Wanted>>{make_argument(constant(without_loss<Wanted>(given)))};
  }
}

std::shared_ptr<const native_step> raw_kernel_step(const void* entry, const launch_config& config,
                                                   std::vector<std::size_t> sizes,
                                                   std::vector<bool> is_scratch);

} // namespace detail

/// Launches an existing `__global__` function. An array, a slot or a var goes to a pointer parameter, bare or
/// under `reads`, `writes` or `updates`. Any other device scalar goes to a pointer to const, and a param or a
/// slot's size may also go by value. Anything else is converted and copied now. The step is opaque unless it
/// is marked `.declared()`, and runs only on a GPU.
template <class... Parameters, class... Arguments>
auto launch_kernel(void (*function)(Parameters...), const launch_config& config,
                   const Arguments&... arguments) {
  using namespace detail;
  static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                "weft: give launch_kernel one argument for each of the kernel's parameters");
  if constexpr (sizeof...(Parameters) == sizeof...(Arguments)) {
    const auto step =
        make_native(raw_kernel_step(reinterpret_cast<const void*>(function), config,
                                    {sizeof(Parameters)...}, // NOLINT(bugprone-sizeof-expression)
                                    {std::is_same_v<Arguments, typed_argument<scratch_input>>...}),
                    config.location, detail::kernel_argument<Parameters>(arguments)...)
            .opaque();
    return config.priority ? step.priority(*config.priority) : step;
  }
}

} // namespace weft
