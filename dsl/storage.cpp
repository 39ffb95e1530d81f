#include <weft/dsl/buffer.hpp>
#include <weft/dsl/detail/storage.hpp>
#include <weft/dsl/errors.hpp>

#include <algorithm>
#include <limits>
#include <string>

namespace weft::detail {
namespace {

std::size_t padded_size(index_t count, std::size_t element_size) {
  const auto most = static_cast<index_t>(std::numeric_limits<index_t>::max() / 2 / element_size);
  if (count < 0 || count > most)
    throw usage_error("a buffer cannot have " + std::to_string(count) + " elements; give a size from 0 to " +
                      std::to_string(most));
  const std::size_t bytes = std::max<std::size_t>(static_cast<std::size_t>(count) * element_size, 1);
  return round_up(bytes, word_size);
}

} // namespace

storage::storage(device owner, index_t count, std::size_t element_size, memory_space space)
    : owner_(owner), space_(space),
      memory_(backend_of(owner).allocate(padded_size(count, element_size), space)) {}

void storage::check_exists() const {
  if (!memory_->exists())
    throw usage_error("a buffer, var or program is from before " + owner_.name() +
                      " was reset, which destroyed it; make it again after cudaDeviceReset");
}

void storage::read(void* to, std::size_t bytes) const {
  check_exists();
  if (bytes > 0)
    memory_->read(to, bytes);
}

void storage::write(const void* from, std::size_t bytes) const {
  check_exists();
  if (bytes > 0)
    memory_->write(from, bytes);
}

void check_replacement_size(index_t offered, index_t held) {
  if (offered != held)
    throw usage_error("copy_from was given " + std::to_string(offered) + " elements for a buffer of " +
                      std::to_string(held) + "; give exactly as many, or make a new buffer");
}

} // namespace weft::detail
