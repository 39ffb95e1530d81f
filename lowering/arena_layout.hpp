#pragma once

#include "lowering/ir.hpp"

#include <cstddef>
#include <vector>

namespace weft::detail {

/// The program's device memory, and where in it each temporary lives that more than one node uses.
class arena_layout {
public:
  /// Gives those temporaries their homes.
  explicit arena_layout(ir& program);

  /// These return an offset.
  std::size_t reserve(std::size_t size);
  std::size_t add(const std::vector<std::byte>& contents);

  /// Whether the cell outlives a kernel.
  bool lasts(cell_id held) const;
  transfer home_of(cell_id held) const;

  std::vector<std::byte> take() { return std::move(bytes_); }

private:
  const ir& program_;
  std::vector<std::byte> bytes_ = std::vector<std::byte>(sizeof(run_state));
};

} // namespace weft::detail
