#include "runtime/ordered_allocation.hpp"

#include "runtime/launch_ledger.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace weft::detail {
namespace {

struct known_allocation {
  const ordered_allocation* owner;
  std::uint64_t end;
  failure_list failures;
};

struct registry {
  std::mutex mutex;
  /// By address. One that is being freed, or whose GPU was reset, may share its address with a new one.
  std::multimap<std::uint64_t, known_allocation> allocations;

  auto find(const ordered_allocation& wanted) {
    auto entry = allocations.lower_bound(range_at(wanted.data(), 0).begin);
    while (entry->second.owner != &wanted)
      ++entry;
    return entry;
  }
};

/// Never destroyed, so that static buffers can still use it.
registry& shared_registry() {
  static auto* const shared = new registry;
  return *shared;
}

/// A copy, or with `takes` the list itself.
failure_list failures_of(const ordered_allocation& memory, bool takes) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  failure_list& held = all.find(memory)->second.failures;
  return takes ? std::exchange(held, {}) : held;
}

} // namespace

ordered_allocation::ordered_allocation(void* data, std::size_t bytes) : data_(data) {
  const address_range range = range_at(data, bytes);
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  all.allocations.emplace(range.begin, known_allocation{.owner = this, .end = range.end, .failures = {}});
}

ordered_allocation::~ordered_allocation() {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  all.allocations.erase(all.find(*this));
}

void ordered_allocation::read(void* to, std::size_t bytes) const {
  settle_users(range_at(data_, bytes), false);
  for (const auto& failure : failures_of(*this, false))
    failure->throw_if_unseen();
  transfer(to, data_, bytes);
}

void ordered_allocation::write(const void* from, std::size_t bytes) const {
  settle_users(range_at(data_, bytes), true);
  // The source may be pinned memory, or a vector that a launch copies into.
  settle_users(range_at(from, bytes), false);
  transfer(data_, from, bytes);
  // Nothing that a failed launch wrote is left.
  failures_of(*this, true);
}

void mark_as_failed(const address_set& written, const std::shared_ptr<launch_failure>& failure) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  for (const address_range range : written.ranges())
    for (auto after = all.allocations.lower_bound(range.end);
         after != all.allocations.begin() && std::prev(after)->second.end > range.begin; --after) {
      failure_list& held = std::prev(after)->second.failures;
      std::erase_if(held, [&](const auto& earlier) { return earlier == failure || earlier->is_seen(); });
      held.push_back(failure);
    }
}

} // namespace weft::detail
