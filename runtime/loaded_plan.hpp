#pragma once

#include "lowering/node_parameters.hpp"

namespace weft::detail {

/// A plan with its memory on a device. The device must be current while these functions run.
class loaded_plan {
public:
  loaded_plan(device where, plan lowered);

  device where() const { return arena_.owner(); }
  void check_exists() const { arena_.check_exists(); }
  bool exists() const noexcept { return arena_.exists(); }
  const ir& program() const { return plan_.program; }

  /// Its nodes point into this object.
  graph_description describe(const target& description) const;

  /// The record that launch `number` uses, for a program that `keeps_records`.
  launch_record& record(std::uint64_t number) const;
  void clear_record(std::uint64_t number) const;
  /// How many launches the device has begun.
  std::uint64_t launches_begun() const;

private:
  plan plan_;
  storage arena_;
  storage mailbox_;
};

} // namespace weft::detail
