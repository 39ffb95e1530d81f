#pragma once

#include "runtime/core/completion.hpp"
#include "runtime/core/footprint.hpp"

#include <memory>
#include <vector>

// The launches in flight on every device, with the memory that they use. Launches and host copies that
// conflict with one find it here, and follow it. No lock is held while they do, so all else goes on.
namespace weft::detail {

/// A launch, as other work sees it.
class ledger_entry {
public:
  /// `fixed` belongs to the program, and stands for it. A program's launches end in the order entered.
  ledger_entry(const footprint& fixed, footprint bound, bool uses_thread)
      : fixed_(fixed), bound_(std::move(bound)), uses_thread_(uses_thread) {}
  ledger_entry(const ledger_entry&) = delete;
  ledger_entry& operator=(const ledger_entry&) = delete;
  virtual ~ledger_entry() = default;

  /// These two may be used only while the entry is in the ledger.
  const footprint& fixed() const { return fixed_; }
  const footprint& bound() const { return bound_; }

  bool uses_thread() const { return uses_thread_; }

  /// An entry is made just before its launch starts, or fails to.
  virtual bool is_starting() const noexcept = 0;

  /// Waits while it `is_starting`. Null if there is nothing left to wait for.
  virtual std::shared_ptr<const completion> pending() const = 0;

  /// Waits for the end, after which it is out of the ledger.
  virtual void settle() noexcept = 0;

private:
  const footprint& fixed_;
  footprint bound_;
  bool uses_thread_;
};

using ledger_entries = std::vector<std::shared_ptr<ledger_entry>>;

struct admission {
  /// The launches of other programs that it has to follow.
  ledger_entries earlier;
  /// If not null, it was not entered: only the host can wait for this launch, and has to first.
  std::shared_ptr<ledger_entry> obstacle;
};

admission enter_ledger(const std::shared_ptr<ledger_entry>& launch);

void leave_ledger(const ledger_entry& launch) noexcept;

/// The launches of the program that `fixed` stands for, oldest first.
ledger_entries launches_in_flight(const footprint& fixed);

/// Throws `usage_error` inside the function of an `on_host`, whose own launch may be what it would wait for.
void check_may_wait();

/// Settles every launch that writes any of `bytes` and, if the caller `writes` them, those that read any.
void settle_users(address_range bytes, bool writes);

} // namespace weft::detail
