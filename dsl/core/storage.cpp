#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/core/storage.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

namespace weft::detail {
namespace {

thread_local const batch_scope* open_batch = nullptr;

std::size_t padded_size(index_t count, std::size_t element_size) {
  const auto most = static_cast<index_t>(std::numeric_limits<index_t>::max() / 2 / element_size);
  if (count < 0 || count > most)
    throw usage_error(fmt::format("a buffer cannot have {} elements; give a size from 0 to {}", count, most));
  const std::size_t bytes = std::max<std::size_t>(static_cast<std::size_t>(count) * element_size, 1);
  return round_up(bytes, word_size);
}

} // namespace

batch_scope::batch_scope() : outer_(std::exchange(open_batch, this)) {}

batch_scope::~batch_scope() {
  mark_->is_open = false;
  open_batch = outer_;
}

storage::storage(device owner, index_t count, std::size_t element_size, memory_space space)
    : owner_(owner), space_(space),
      memory_(backend_of(owner).allocate(padded_size(count, element_size), space)) {}

storage_ptr storage::for_user(device owner, index_t count, std::size_t element_size, memory_space space) {
  const auto made = std::make_shared<storage>(owner, count, element_size, space);
  if (open_batch != nullptr)
    made->privacy_ = std::make_unique<private_contents>(
        private_contents{.batch = open_batch->mark(), .count = count, .element_size = element_size});
  return made;
}

void storage::check_shared() const {
  if (privacy_)
    throw usage_error(
        "a var or buffer that the function of batched(...) makes is private to each problem, so the host "
        "cannot reach it; make a buffer outside, and give each problem its part of that");
}

void storage::remember(const void* from, std::size_t bytes) const {
  if (!privacy_)
    return;
  if (!privacy_->batch->is_open)
    check_shared();
  const auto* const first = static_cast<const std::byte*>(from);
  privacy_->bytes.assign(first, first + bytes);
}

void storage::initialise(const void* from, std::size_t bytes) const {
  remember(from, bytes);
  memory_->initialise(from, bytes);
}

void storage::check_exists() const {
  if (!memory_->exists())
    throw usage_error(fmt::format("a buffer, var or program is from before {} was reset, which destroyed it; "
                                  "make it again after cudaDeviceReset",
                                  owner_.name()));
}

void storage::read(void* to, std::size_t bytes) const {
  check_shared();
  check_exists();
  if (bytes > 0)
    memory_->read(to, bytes);
}

void storage::write(const void* from, std::size_t bytes) const {
  check_exists();
  remember(from, bytes);
  if (bytes > 0)
    memory_->write(from, bytes);
}

} // namespace weft::detail
