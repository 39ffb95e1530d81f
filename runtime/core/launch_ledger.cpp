#include "runtime/core/launch_ledger.hpp"

#include "runtime/core/host_errors.hpp"

#include <weft/dsl/core/errors.hpp>

#include <range/v3/view/reverse.hpp>

#include <algorithm>
#include <map>
#include <mutex>

namespace weft::detail {
namespace {

struct ledger {
  std::mutex mutex;
  /// No list is empty. An entry's program owns it too, so none is destroyed under the lock.
  std::map<const footprint*, ledger_entries> by_program;
};

/// Never destroyed, so that static programs and buffers can still use it.
ledger& shared_ledger() {
  static auto* const shared = new ledger;
  return *shared;
}

bool conflicts(const ledger_entry& launch, const footprint& other) {
  return launch.fixed().conflicts_with(other) || launch.bound().conflicts_with(other);
}

/// Adds the latest of one program's `launches` that conflicts with `next`. One that may yet fail to start
/// does not stand for those before it.
void add_conflicts(const ledger_entry& next, const ledger_entries& launches, ledger_entries& found) {
  const bool all_conflict = conflicts(next, launches.front()->fixed());
  for (const auto& launch : ranges::views::reverse(launches)) {
    if (!all_conflict && !conflicts(next, launch->bound()))
      continue;
    found.push_back(launch);
    if (!launch->is_starting())
      return;
  }
}

} // namespace

admission enter_ledger(const std::shared_ptr<ledger_entry>& launch) {
  ledger& all = shared_ledger();
  admission result;
  const std::scoped_lock lock(all.mutex);
  for (const auto& [program, launches] : all.by_program)
    if (program != &launch->fixed())
      add_conflicts(*launch, launches, result.earlier);
  const auto on_thread = std::ranges::find_if(result.earlier, &ledger_entry::uses_thread);
  if (on_thread != result.earlier.end() && !launch->uses_thread())
    result.obstacle = *on_thread;
  else if (const auto own = all.by_program.find(&launch->fixed()); own != all.by_program.end())
    own->second.push_back(launch);
  else
    all.by_program.emplace(&launch->fixed(), ledger_entries{launch});
  return result;
}

void leave_ledger(const ledger_entry& launch) noexcept {
  ledger& all = shared_ledger();
  const std::scoped_lock lock(all.mutex);
  const auto own = all.by_program.find(&launch.fixed());
  if (own == all.by_program.end())
    return;
  std::erase_if(own->second, [&](const auto& entry) { return entry.get() == &launch; });
  if (own->second.empty())
    all.by_program.erase(own);
}

ledger_entries launches_in_flight(const footprint& fixed) {
  ledger& all = shared_ledger();
  const std::scoped_lock lock(all.mutex);
  const auto own = all.by_program.find(&fixed);
  return own == all.by_program.end() ? ledger_entries{} : own->second;
}

void check_may_wait() {
  if (in_host_step)
    throw usage_error("the function of on_host or send_to_host would wait for a launch, which may be waiting "
                      "for it; pass it the "
                      "data as arguments, and call weft after the launch");
}

void settle_users(address_range bytes, bool writes) {
  const auto reaches = [&](const footprint& memory) {
    return (writes ? memory.used : memory.written).overlaps(bytes);
  };
  ledger& all = shared_ledger();
  ledger_entries users;
  {
    const std::scoped_lock lock(all.mutex);
    for (const auto& [program, launches] : all.by_program) {
      const bool always = reaches(*program);
      for (const auto& launch : launches)
        if (always || reaches(launch->bound()))
          users.push_back(launch);
    }
  }
  if (!users.empty())
    check_may_wait();
  for (const auto& user : users)
    user->settle();
}

} // namespace weft::detail
