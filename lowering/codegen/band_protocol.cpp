#include "lowering/codegen/band_protocol.hpp"

#include "lowering/analysis/kernel_size.hpp"

#include <numeric>

// The blocks that have rows form a ring, whatever the rule at the edges. Each has two mailboxes, which it
// uses in turn. It cannot get two trades ahead of a neighbour, since it waits for that one's halo in each.
namespace weft::detail {

band_protocol::band_protocol(kernel_writer& out, const region_node& region) : out_(out), region_(region) {
  const kir::operand size = kir::word(static_cast<std::uint64_t>(region.grids.size));
  const kir::operand band = kir::word(static_cast<std::uint64_t>(region.team.band));
  const kir::reg block = out_.new_register(word_type);
  out_.add(kir::block_number{block});
  first_ = out_.binary(operation::minimum, out_.binary(operation::multiply, out_.use(block), band), size);
  count_ = out_.binary(operation::minimum, out_.binary(operation::subtract, size, first_), band);

  kir::kernel& made = out_.kernel();
  made.is_generic = true;
  for (const chip_grid& grid : region.grids.all) {
    const std::size_t element = grid.element_size;
    bands_.push_back(
        out_.locate_dynamic(made.kept_bytes + static_cast<std::size_t>(region.grids.halo) * element));
    made.kept_bytes += shared_size_of(grid, region);
    out_.add(copy_to_chip(bands_.size() - 1));
    out_.relocate(
        {.start = {.space = address_space::band, .offset = grid.begin}, .bytes = size.value * element},
        out_.binary(operation::subtract, bands_.back(),
                    out_.binary(operation::multiply, first_, kir::word(element))));
  }
  out_.add(kir::sync{.among = kir::scope::block});
  if (region.grids.halo != 0)
    add_mailboxes(out_.use(block));
}

kir::operand band_protocol::advanced(const kir::operand& start, const kir::operand& count, std::size_t size) {
  return out_.binary(operation::add, start, out_.binary(operation::multiply, count, kir::word(size)));
}

kir::block_copy band_protocol::copy_to_chip(std::size_t grid) {
  const auto [begin, element] = region_.grids.all[grid];
  return {.from = advanced(out_.parameter(address_expr{.offset = begin}), first_, element),
          .to = bands_[grid],
          .bytes = out_.binary(operation::multiply, count_, kir::word(element)),
          .unit = std::gcd(std::gcd(begin, element), word_size)};
}

void band_protocol::add_mailboxes(const kir::operand& block) {
  for (const chip_grid& grid : region_.grids.all)
    mailboxes_.side_bytes = std::max(
        mailboxes_.side_bytes,
        round_up(2 * static_cast<std::size_t>(region_.grids.halo) * grid.element_size, max_alignment));
  const auto ring = static_cast<std::size_t>(divide_up(region_.grids.size, region_.team.band));
  const std::size_t of_block = 4 * mailboxes_.side_bytes;
  const auto reserve = [&](std::size_t bytes) {
    return out_.parameter({.space = address_space::arena, .offset = reserve_arena(out_.program(), bytes)});
  };
  const kir::operand all = reserve(ring * of_block);
  const auto mailbox = [&](std::size_t further) {
    const kir::operand number = out_.binary(operation::add, block, kir::word(further));
    return advanced(all, out_.binary(operation::remainder, number, kir::word(ring)), of_block);
  };
  mailboxes_.own_mailbox = mailbox(0);
  mailboxes_.mailbox_before = mailbox(ring - 1);
  mailboxes_.mailbox_after = mailbox(1);
  kept_mark_ = {.address = reserve(word_size)};
  mark_ = out_.new_register(out_.load(word_type, kept_mark_));
}

void band_protocol::trade(const kir::operand& grid, const stencil_shape& shape, std::size_t element_size) {
  out_.add(
      kir::compute{.target = mark_, .code = operation::add, .operands = {out_.use(mark_), kir::word(1)}});
  const kir::operand turn = out_.binary(operation::and_bits, out_.use(mark_), kir::word(1));
  const std::size_t row_bytes = static_cast<std::size_t>(shape.row_size) * element_size;
  kir::trade_halos made = mailboxes_;
  made.begin = advanced(grid, first_, element_size);
  made.end = advanced(made.begin, count_, element_size);
  made.bytes = static_cast<std::size_t>(shape.reach) * row_bytes;
  made.unit = std::gcd(row_bytes, word_size);
  for (kir::operand* const mailbox : {&made.own_mailbox, &made.mailbox_before, &made.mailbox_after})
    *mailbox = advanced(*mailbox, turn, 2 * made.side_bytes);
  made.mark = out_.compute(operation::convert, unsigned_type, {out_.use(mark_)});
  out_.add(made);
  out_.add(kir::sync{.among = kir::scope::block});
}

bool band_protocol::prepare(const parallel_loop& loop) {
  bool has_to_wait = false;
  for (const element_step& step : loop.steps) {
    for (const memory_access& used : step.call.memory) {
      has_to_wait = has_to_wait || (used.is_banded && used.writes);
      if (!used.is_banded || !used.stencil || used.stencil->reach == 0)
        continue;
      has_to_wait = true;
      if (region_.grids.halo != 0)
        trade(out_.evaluate(
                  step.call.arguments[used.stencil->array_argument].as<operation_expr>()->operands.front()),
              *used.stencil, used.element_size);
    }
  }
  return has_to_wait;
}

void band_protocol::store_bands() {
  out_.add(kir::sync{.among = kir::scope::block});
  for (std::size_t grid = 0; grid < bands_.size(); ++grid) {
    kir::block_copy back = copy_to_chip(grid);
    std::swap(back.from, back.to);
    out_.add(back);
  }
}

void band_protocol::store_mark() {
  if (region_.grids.halo != 0)
    out_.add(kir::store{.to = kept_mark_, .value = out_.use(mark_)});
}

} // namespace weft::detail
