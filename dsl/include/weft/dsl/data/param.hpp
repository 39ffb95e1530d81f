#pragma once

#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/syntax/parameter.hpp>

#include <array>
#include <bit>
#include <cstring>

namespace weft {

/// A scalar that the host chooses for each launch, with `bind` or `set`, and that steps only read. It belongs
/// to no device. A copy of the handle names the same param.
template <class T>
class param : public detail::scalar<T> {
  static_assert(detail::storable<T> && !std::is_const_v<T>,
                "weft: a param holds a trivially copyable, non-const type aligned to at most 16 bytes");

public:
  /// A param with no value. Until `set` gives it one, a launch that does not bind it is an error.
  param(std::source_location declared = std::source_location::current())
      : param::scalar(detail::make_param(detail::data_type_of<T>(), declared)) {}

  explicit param(const detail::lossless<T>& initial,
                 std::source_location declared = std::source_location::current())
      : param(declared) {
    set(initial);
  }

  /// The value for later launches that bind none. Launches already made keep theirs, so this waits for none.
  void set(const detail::lossless<T>& replacement) const {
    detail::set_standing_value(source(), detail::constant<T>(replacement));
  }

  /// What `set` or the constructor gave it. Throws `usage_error` if neither did.
  T get() const {
    std::array<std::byte, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), detail::standing_value(source())->bytes.get(), sizeof(T));
    return std::bit_cast<T>(bytes);
  }

private:
  const detail::value& source() const { return *value_of(*this); }
};

template <detail::storable T>
param(T, std::source_location = std::source_location::current()) -> param<T>;

} // namespace weft
