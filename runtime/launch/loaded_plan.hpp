#pragma once

#include "lowering/graph/node_parameters.hpp"
#include "runtime/core/host_errors.hpp"
#include "runtime/cuda/kernel_cache.hpp"
#include "runtime/launch/channel_reader.hpp"

namespace weft::detail {

/// A plan with its memory and its kernels on a device. The device must be current while these functions run.
class loaded_plan {
public:
  /// The CPU needs no `kernels`.
  loaded_plan(device where, plan lowered, std::vector<assembled_kernel> kernels = {});

  device where() const { return arena_.owner(); }
  void check_exists() const { arena_.check_exists(); }
  bool exists() const noexcept { return arena_.exists(); }
  const ir& program() const { return plan_.program; }
  host_errors& thrown() const { return *thrown_; }
  /// Null if the program has no channel.
  channel_reader* reader() const { return reader_.get(); }

  /// Its nodes point into this object.
  graph_description describe(const target& description) const;

  /// The record that launch `number` uses, for a program that `keeps_records`.
  launch_record& record(std::uint64_t number) const;
  void clear_record(std::uint64_t number) const;
  /// How many launches the device has begun.
  std::uint64_t launches_begun() const;

private:
  plan plan_;
  std::vector<assembled_kernel> kernels_;
  std::shared_ptr<host_errors> thrown_ = std::make_shared<host_errors>();
  storage arena_;
  storage mailbox_;
  std::shared_ptr<channel_reader> reader_;
};

} // namespace weft::detail
