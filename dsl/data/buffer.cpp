#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/data/buffer.hpp>

#include <fmt/format.h>

namespace weft::detail {

void check_replacement_size(index_t offered, index_t held) {
  if (offered != held)
    throw usage_error(fmt::format(
        "copy_from was given {} elements for a buffer of {}; give exactly as many, or make a new buffer",
        offered, held));
}

} // namespace weft::detail
