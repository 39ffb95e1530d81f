#include "runtime/core/ordered_allocation.hpp"

#include "runtime/core/launch_ledger.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace weft::detail {
namespace {

struct known_allocation {
  const ordered_allocation* owner;
  std::uint64_t end;
  memory_kind kind;
};

struct registry {
  std::mutex mutex;
  /// By address. One that is being freed, or whose GPU was reset, may share its address with a new one.
  std::multimap<std::uint64_t, known_allocation> allocations;
  /// No list is empty.
  std::map<const ordered_allocation*, failure_list> failures;
};

/// Never destroyed, so that static buffers can still use it.
registry& shared_registry() {
  static auto* const shared = new registry;
  return *shared;
}

failure_list failures_of(const ordered_allocation& memory) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.failures.find(&memory);
  return found == all.failures.end() ? failure_list{} : found->second;
}

void forget_failures(const ordered_allocation& memory) {
  registry& all = shared_registry();
  std::unique_lock lock(all.mutex);
  // The last owner of an error destroys what the user threw, which may hold a buffer.
  const auto taken = all.failures.extract(&memory);
  lock.unlock();
}

} // namespace

ordered_allocation::ordered_allocation(void* data, std::size_t bytes, memory_space space) : data_(data) {
  const address_range range = range_at(data, bytes);
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  all.allocations.emplace(
      range.begin,
      known_allocation{.owner = this,
                       .end = range.end,
                       .kind = space == memory_space::pinned ? memory_kind::pinned : memory_kind::device});
}

ordered_allocation::~ordered_allocation() {
  registry& all = shared_registry();
  std::unique_lock lock(all.mutex);
  const auto [first, last] = all.allocations.equal_range(range_at(data_, 0).begin);
  all.allocations.erase(
      std::find_if(first, last, [&](const auto& entry) { return entry.second.owner == this; }));
  lock.unlock();
  forget_failures(*this);
}

void ordered_allocation::read(void* to, std::size_t bytes) const {
  settle_users(range_at(data_, bytes), false);
  for (const auto& failure : failures_of(*this))
    if (failure->mark_as_seen())
      pass_on(failure);
  transfer(to, data_, bytes);
}

void ordered_allocation::write(const void* from, std::size_t bytes) const {
  settle_users(range_at(data_, bytes), true);
  // The source may be pinned memory, or a vector that a launch copies into.
  settle_users(range_at(from, bytes), false);
  transfer(data_, from, bytes);
  // Nothing that a failed launch wrote is left.
  forget_failures(*this);
}

std::optional<located_allocation> own_allocation_at(std::uint64_t address) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  const auto after = all.allocations.upper_bound(address);
  if (after == all.allocations.begin())
    return std::nullopt;
  // Of two at one address, this is the newer.
  const auto& [begin, found] = *std::prev(after);
  if (address >= found.end)
    return std::nullopt;
  return located_allocation{.bytes = {.begin = begin, .end = found.end}, .kind = found.kind};
}

std::size_t count_own_allocations() {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  return all.allocations.size();
}

void mark_as_failed(const address_set& written, const std::shared_ptr<launch_failure>& failure) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  for (const address_range range : written.ranges())
    for (auto after = all.allocations.lower_bound(range.end);
         after != all.allocations.begin() && std::prev(after)->second.end > range.begin; --after) {
      failure_list& held = all.failures[std::prev(after)->second.owner];
      if (std::ranges::find(held, failure) == held.end())
        held.push_back(failure);
    }
}

void pass_on(const std::shared_ptr<launch_failure>& failure) {
  registry& all = shared_registry();
  const std::scoped_lock lock(all.mutex);
  for (auto& [memory, held] : all.failures)
    std::erase(held, failure);
  std::erase_if(all.failures, [](const auto& entry) { return entry.second.empty(); });
  std::rethrow_exception(failure->error());
}

} // namespace weft::detail
