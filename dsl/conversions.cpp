#include <weft/dsl/detail/conversions.hpp>
#include <weft/dsl/errors.hpp>

#include <bit>

namespace weft::detail {

std::string describe_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest) {
  const std::string number =
      is_signed ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
  // Only an unsigned type's highest value is a whole number of bytes of ones.
  const bool has_sign = std::bit_width(highest) % 8 != 0;
  return "the integer " + number + " does not fit a type that holds " +
         (has_sign ? "-" + std::to_string(highest + 1) : "0") + " to " + std::to_string(highest) +
         "; use a type that holds it, such as index_t, or write a cast to keep only its low bits";
}

void refuse_misfit(std::uint64_t bits, bool is_signed, std::uint64_t highest) {
  throw usage_error(describe_misfit(bits, is_signed, highest));
}

} // namespace weft::detail
