#pragma once

#include "runtime/core/footprint.hpp"
#include "runtime/core/launch_failure.hpp"

#include <weft/dsl/core/device.hpp>

namespace weft::detail {

/// Memory whose host copies follow the launches that use it, and report those that failed.
class ordered_allocation : public allocation {
public:
  ordered_allocation(const ordered_allocation&) = delete;
  ordered_allocation& operator=(const ordered_allocation&) = delete;
  ~ordered_allocation() override;

  void* data() const noexcept final { return data_; }
  void read(void* to, std::size_t bytes) const final;
  void write(const void* from, std::size_t bytes) const final;

protected:
  ordered_allocation(void* data, std::size_t bytes, memory_space space);

private:
  /// Copies in either direction, after the calling thread's earlier work on its default streams.
  virtual void transfer(void* to, const void* from, std::size_t bytes) const = 0;

  void* data_;
};

/// The buffer or var that holds a byte.
std::optional<located_allocation> own_allocation_at(std::uint64_t address);

/// Of all devices.
std::size_t count_own_allocations();

/// Gives `failure` to every allocation that holds any of `written`.
void mark_as_failed(const address_set& written, const std::shared_ptr<launch_failure>& failure);

/// Takes a failure that is being seen from those allocations again, and throws its error.
[[noreturn]] void pass_on(const std::shared_ptr<launch_failure>& failure);

} // namespace weft::detail
