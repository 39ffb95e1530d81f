#pragma once

#include "lowering/codegen/kernel_writer.hpp"

namespace weft::detail {

/// Writes what the blocks of a kernel do to keep their bands of its grids in shared memory.
class band_protocol {
public:
  /// Loads the bands. From here on, an address in the space `band` can be worked out.
  band_protocol(kernel_writer& out, const region_node& region);

  /// Fills the halos that the stencils of `loop` read. Returns whether it has any or writes a band, so that
  /// the block has to wait after it.
  bool prepare(const parallel_loop& loop);

  void store_bands();
  /// For the leader, once every block has ended.
  void store_mark();

private:
  kir::operand advanced(const kir::operand& start, const kir::operand& count, std::size_t size);
  kir::block_copy copy_to_chip(std::size_t grid);
  void add_mailboxes(const kir::operand& block);
  void trade(const kir::operand& grid, const stencil_shape& shape, std::size_t element_size);

  kernel_writer& out_;
  const region_node& region_;
  /// The positions of the block.
  kir::operand first_;
  kir::operand count_;
  /// Where each grid has the element at `first_` in shared memory.
  std::vector<kir::operand> bands_;
  /// What is the same in every trade.
  kir::trade_halos mailboxes_;
  /// It counts the trades of all launches.
  kir::reg mark_ = 0;
  kir::memory_operand kept_mark_;
};

} // namespace weft::detail
