#pragma once

#include "lowering/ptx/ptx_writer.hpp"

namespace weft::detail {

/// Prints the accesses to the arrays that a kernel keeps on chip. A thread's element number `turn` is the one
/// at its rank plus that many times the team's threads.
class array_printer {
public:
  explicit array_printer(ptx_writer& out);

  void print(const kir::load_arrays& /*all*/);
  void print(const kir::store_arrays& /*all*/);

  /// `cell` is the thread's number plus some turns of the block's threads, and `turn` counts on from there.
  /// For an array in registers, it has to be the thread's number.
  pieces read(std::size_t kept, const std::string& cell, index_t turn, std::string_view guard = {});
  void write(std::size_t kept, const std::string& cell, index_t turn, const pieces& value,
             std::string_view guard = {});

private:
  /// Calls `visit(address, cell, turn, guard)` for the thread's elements among the first `count`.
  template <class Visit>
  void for_each_element(const kir::kept_array& kept, index_t count, const Visit& visit);
  std::string shared_address(const kir::kept_array& kept, const std::string& cell);
  std::size_t shared_offset(const kir::kept_array& kept, index_t turn) const;

  ptx_writer& out_;
  const kir::kernel& kernel_;
  /// For each array and turn.
  std::vector<std::vector<pieces>> registers_;
};

} // namespace weft::detail
