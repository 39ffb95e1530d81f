#include <weft/dsl/core/conversions.hpp>
#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <bit>

namespace weft::detail {

std::string describe_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest) {
  const std::string number =
      is_signed ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  // Only an unsigned type's highest value is a whole number of bytes of ones.
  const bool has_sign = std::bit_width(highest) % 8 != 0;
  return fmt::format("the integer {} does not fit a type that holds {} to {}; use a type that holds it, such "
                     "as index_t, or write a cast to keep only its low bits",
                     number, has_sign ? fmt::format("-{}", highest + 1) : "0", highest);
}

void refuse_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest) {
  throw usage_error(describe_misfit(bits, is_signed, highest));
}

} // namespace weft::detail
