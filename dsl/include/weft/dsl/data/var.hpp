#pragma once

#include <weft/dsl/core/device.hpp>
#include <weft/dsl/scalar/scalar.hpp>

#include <array>
#include <bit>

namespace weft {

/// One value on a device. A copy of the handle names the same value, which lasts between launches.
template <class T>
class var : public detail::scalar<T> {
  static_assert(detail::storable<T> && !std::is_const_v<T>,
                "weft: a var holds a trivially copyable, non-const type aligned to at most 16 bytes");

public:
  /// Sets the value now. This is not a step, so a later launch does not set it again.
  explicit var(device owner, const detail::lossless<T>& initial = T{})
      : var::scalar(detail::variable(owner, address_of(initial), detail::data_type_of<T>())) {}

  explicit var(const detail::batch_scope& batch) : var::scalar(detail::problem_number(batch)) {}

  var(const var&) = default;
  ~var() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it never compiles.
  var& operator=(const var& /*other*/) {
    static_assert(detail::never<T>,
                  "weft: `a = b` on vars is not a step; write assign(a, b) in the workflow, "
                  "or a.set(value) on the host");
    return *this;
  }

  /// Copies the value to the host. It waits for the launches in flight that write it, and throws the error
  /// of one that failed if nobody has seen that yet.
  T get() const {
    std::array<std::byte, sizeof(T)> bytes{};
    memory().read(bytes.data(), sizeof(T));
    return std::bit_cast<T>(bytes);
  }

  /// Sets the value from the host. It waits for the launches in flight that use it.
  void set(const detail::lossless<T>& replacement) const {
    memory().write(address_of(replacement), sizeof(T));
  }

private:
  static const void* address_of(const T& object) { return static_cast<const void*>(std::addressof(object)); }

  const detail::storage& memory() const { return storage_of(*value_of(*this)); }
};

template <class T>
var(device, T) -> var<T>;

} // namespace weft
