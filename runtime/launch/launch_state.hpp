#pragma once

#include "lowering/ir/ir.hpp"
#include "runtime/core/launch_failure.hpp"
#include "runtime/core/launch_ledger.hpp"
#include "runtime/launch/loaded_plan.hpp"
#include "runtime/launch/stop_conditions.hpp"

#include <weft/runtime/run_report.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::detail {

/// What the launches of one program share.
struct launch_family {
  const loaded_plan& loaded;
  const footprint& fixed;
  failure_log& failures;
  bool uses_thread;
};

/// One launch. It uses its family until it is settled.
class launch_state final : public ledger_entry {
public:
  launch_state(const launch_family& family, footprint bound);
  ~launch_state() override;

  /// What the launch's handles hold. Once every copy is gone, its failure passes to the program. Call it
  /// once, before the launch is shared.
  static std::shared_ptr<launch_state> handle_for(const std::shared_ptr<launch_state>& launch);

  /// Settles a launch that was stopped before it was made.
  void skip(run_outcome why);

  /// Settles a launch that failed to start.
  void withdraw() noexcept;

  /// For a program that keeps records. Keeps the buffers among `contents` alive, and heeds `stops`.
  void prepare(launch_record& record, const std::vector<value_ptr>& contents, const stop_conditions& stops);

  bool keeps_buffers() const { return !buffers_.empty(); }

  /// `number` counts the program's launches from 1.
  void started(std::uint64_t number, std::shared_ptr<const completion> done) noexcept;

  /// Zero unless it has started.
  std::uint64_t number() const { return is_starting() ? 0 : number_; }

  bool is_starting() const noexcept override { return starting_; }
  std::shared_ptr<const completion> pending() const override;

  bool ready() const;
  run_progress progress() const;

  /// The first reason given becomes the outcome, if a loop heeds it.
  void cancel(run_outcome why) noexcept;

  /// Waits for the end, and reads the result so that the record can serve another launch.
  void settle() noexcept override;

  /// Of a settled launch: returns or throws the result, after any failure that has passed to the program.
  run_report result() const;

private:
  struct stop_listeners;

  void read_result();
  void publish_failure() noexcept;

  const loaded_plan& loaded_;
  failure_log& failures_;
  std::weak_ptr<const void> handles_;
  std::uint64_t number_ = 0;
  std::atomic<bool> starting_ = true;
  /// Never held during a CUDA call, which might wait for the loop that `cancel` is to stop.
  mutable std::mutex mutex_;
  /// These two are null once settled.
  launch_record* record_ = nullptr;
  std::shared_ptr<const completion> done_;
  run_outcome reason_to_stop_ = run_outcome::completed;
  run_report report_;
  std::exception_ptr error_;
  std::shared_ptr<launch_failure> failure_;
  std::vector<storage_ptr> buffers_;
  /// Last, since they call `cancel` until they are destroyed.
  std::unique_ptr<stop_listeners> listeners_;
};

} // namespace weft::detail
