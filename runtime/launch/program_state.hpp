#pragma once

#include "lowering/plan.hpp"
#include "runtime/cuda/gpu_context.hpp"
#include "runtime/launch/launch_state.hpp"
#include "runtime/launch/loaded_plan.hpp"
#include "runtime/launch/parameter_table.hpp"
#include "runtime/launch/runtime_of.hpp"

#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

namespace weft::detail {

/// A plan with its memory and its executor.
class program_state {
public:
  program_state(const target& description, loaded_plan loaded, const compile_options& options,
                int uncaught_exceptions);
  program_state(const program_state&) = delete;
  program_state& operator=(const program_state&) = delete;
  ~program_state();

  device where() const { return plan_.where(); }
  const ir& program() const { return plan_.program(); }
  const loaded_plan& loaded() const { return plan_; }
  const executor& runner() const { return *executor_; }

  /// None on the CPU.
  const gpu_context& context() const { return context_; }

  /// Returns what the launch's handles hold. It blocks only while `launch_ring_size` earlier launches are
  /// still in flight, or while a stream would have to wait for a host thread.
  std::shared_ptr<launch_state> launch(const launch_request& request);

  run_report wait(launch_state& launched) const;

private:
  /// The caller's earlier work that a launch has to follow, and that its stream does not see to.
  completion_list earlier_work(const launch_request& request) const;

  /// Makes room for a launch, unless it is stopped meanwhile. `lock` is released while this waits.
  std::optional<run_outcome> make_room(std::unique_lock<std::mutex>& lock, const stop_conditions& stops);

  /// Does that, and enters `launched` in the ledger. Gives the launches that it has to follow, or nothing if
  /// it was stopped first.
  std::optional<ledger_entries> admit(const std::shared_ptr<launch_state>& launched,
                                      std::unique_lock<std::mutex>& lock, const stop_conditions& stops);

  gpu_context context_;
  loaded_plan plan_;
  parameter_table parameters_;
  std::unique_ptr<executor> executor_;

  failure_log failures_;
  std::mutex mutex_;
  /// The device counts launches too, and finds each one's record by that number.
  std::uint64_t launches_ = 0;
  /// The latest launches, oldest first. All earlier ones are settled.
  std::deque<std::shared_ptr<launch_state>> recent_;
  /// The number of the latest launch that keeps a bound buffer alive.
  std::uint64_t last_keeper_ = 0;
  int exceptions_at_birth_;
};

} // namespace weft::detail
