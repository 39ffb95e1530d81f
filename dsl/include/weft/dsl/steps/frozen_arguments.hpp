#pragma once

#include <weft/dsl/steps/grid_arguments.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <cstddef>
#include <vector>

// What existing CUDA code receives for an argument. It is settled at `compile`: a pointer, or a literal.
namespace weft {
namespace detail {

struct scratch_input {};
/// A scalar that the launch or the device decides.
template <class T>
struct late_input {};

/// Any other argument stays as it is.
template <class A>
decltype(auto) by_address_if_late(const A& given) {
  if constexpr (device_scalar<A>) {
    typed_argument<late_input<typename A::value_type>> made{make_argument(value_of(given))};
    made.content.by_address = true;
    return made;
  } else {
    return given;
  }
}

template <class Parameter>
struct frozen {
  static_assert(never<Parameter>, "weft: this step takes arrays with no gaps, scalars and scratch(bytes); it "
                                  "has no position, over(...), draws(...) or may_fail(...)");
};

template <class T>
struct frozen<scalar_input<T>> {
  using type = T;
};
template <class T>
struct frozen<whole_array<T>> {
  using type = T*;
};
template <class T>
struct frozen<scalar_reference<T>> : frozen<whole_array<T>> {};
template <class T>
struct frozen<element_output<T>> : frozen<whole_array<T>> {};
template <class T>
struct frozen<element_input<T>> : frozen<whole_array<const T>> {};
template <class T>
struct frozen<late_input<T>> : frozen<whole_array<const T>> {};
template <class T, int Rank, class Counts>
struct frozen<whole_grid<T, Rank, false, Counts>> : frozen<whole_array<T>> {};
template <>
struct frozen<scratch_input> : frozen<whole_array<void>> {};

/// A step whose arguments are frozen. It is a barrier, and its arguments may overlap.
class frozen_step : public native_step {
public:
  /// `is_scratch` has an entry for each argument.
  frozen_step(std::string_view name, native_form form, std::vector<bool> is_scratch);

  std::size_t prepare(const native_call& call, bool on_gpu) const override;

protected:
  /// The address of what each argument is passed as. The pointers that `compile` makes are kept in `room`.
  std::vector<const void*> frozen_values(const native_call& call, std::vector<void*>& room) const;

private:
  std::vector<bool> is_scratch_;
};

} // namespace detail

/// The kernel or captured call receives a pointer to `bytes` of device memory, aligned to 256. The program
/// allocates it at `compile` and lends it to other steps afterwards, so its contents last for this step only.
inline detail::typed_argument<detail::scratch_input> scratch(std::size_t bytes) {
  return {detail::make_argument(detail::constant(bytes))};
}

} // namespace weft
