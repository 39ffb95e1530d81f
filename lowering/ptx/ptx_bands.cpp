#include "lowering/ptx/ptx_bands.hpp"

#include <fmt/ranges.h>

#include <array>

namespace weft::detail {
namespace {

/// One or two registers, as the end of an opcode and as an operand.
std::string_view width_of(const pieces& values) { return values.size() == 2 ? ".v2" : ""; }
std::string operand_of(const pieces& values) {
  return values.size() == 2 ? fmt::format("{{{}}}", fmt::join(values, ", ")) : values.front();
}

/// The bytes at one end of a band or in a halo, and the part of a mailbox that they go to or come from.
struct edge {
  std::string data;
  std::string mail;
};

/// One unit of an edge that the thread moves, if `guard` holds.
struct parcel {
  edge side;
  std::size_t offset = 0;
  std::string guard;
  pieces words{};
};

std::vector<parcel> parcels_of(ptx_writer& out, const std::array<edge, 2>& sides,
                               const kir::trade_halos& trade) {
  const std::size_t round = trade.unit * static_cast<std::size_t>(out.kernel().team.threads);
  std::vector<parcel> all;
  for (const edge& side : sides) {
    const edge own{.data = out.emit(8, "mad.wide.u32", ptx_writer::thread, trade.unit, side.data),
                   .mail = out.emit(8, "mad.wide.u32", ptx_writer::thread, 2 * trade.unit, side.mail)};
    for (std::size_t offset = 0; offset < trade.bytes; offset += round) {
      const std::size_t left = (trade.bytes - offset) / trade.unit;
      all.push_back({.side = own,
                     .offset = offset,
                     .guard = offset + round <= trade.bytes
                                  ? ""
                                  : "@" + out.emit(0, "setp.lt.u32", ptx_writer::thread, left) + " "});
    }
  }
  return all;
}

void post(ptx_writer& out, std::vector<parcel> all, data_type unit, const std::string& mark) {
  for (parcel& one : all)
    one.words = out.load(unit, "", one.side.data, one.offset, unit.size, one.guard);
  for (parcel& one : all) {
    for (std::string& word : one.words)
      word = out.emit(8, "mov.b64", operand_of({word, mark}));
    out.line("{}st.relaxed.gpu.global{}.b64 [{}+{}], {};", one.guard, width_of(one.words), one.side.mail,
             2 * one.offset, operand_of(one.words));
  }
}

/// All loads are in flight together.
void collect(ptx_writer& out, std::vector<parcel> all, data_type unit, const std::string& mark) {
  const std::string spin = out.new_label();
  out.line("{}:", spin);
  for (parcel& one : all) {
    one.words = out.fresh({.size = 2 * unit.size, .alignment = word_size});
    out.line("{}ld.relaxed.gpu.global{}.b64 {}, [{}+{}];", one.guard, width_of(one.words),
             operand_of(one.words), one.side.mail, 2 * one.offset);
  }
  const std::string is_stale = out.emit(0, "mov.pred", 0);
  for (parcel& one : all) {
    for (std::string& word : one.words) {
      const pieces halves{out.fresh(4), out.fresh(4)};
      out.line("mov.b64 {}, {};", operand_of(halves), std::exchange(word, halves.front()));
      out.line("{0}setp.ne.or.u32 {1}, {2}, {3}, {1};", one.guard, is_stale, halves.back(), mark);
    }
  }
  out.line("@{} bra {};", is_stale, spin);
  for (const parcel& one : all)
    out.line("{}st{}.b32 [{}+{}], {};", one.guard, width_of(one.words), one.side.data, one.offset,
             operand_of(one.words));
}

} // namespace

void print_bands(ptx_writer& out, const kir::block_copy& copy) {
  const std::string from = out.read_one(copy.from);
  const std::string to = out.read_one(copy.to);
  out.for_each_unit(out.read_one(copy.bytes), copy.unit, true, [&](const std::string& done) {
    const std::string word = out.emit(copy.unit, fmt::format("ld.b{}", 8 * copy.unit),
                                      "[" + out.emit(8, "add.u64", from, done) + "]");
    out.line("st.b{} [{}], {};", 8 * copy.unit, out.emit(8, "add.u64", to, done), word);
  });
}

void print_bands(ptx_writer& out, const kir::trade_halos& trade) {
  const data_type unit{.size = static_cast<std::uint32_t>(trade.unit), .alignment = 4};
  const std::string begin = out.read_one(trade.begin);
  const std::string end = out.read_one(trade.end);
  const std::string mark = out.read_one(trade.mark);
  const auto last_side = [&](const kir::operand& mailbox) {
    return out.emit(8, "add.u64", out.read_one(mailbox), trade.side_bytes);
  };
  const std::array edges{
      edge{.data = begin, .mail = out.read_one(trade.own_mailbox)},
      edge{.data = out.emit(8, "sub.u64", end, trade.bytes), .mail = last_side(trade.own_mailbox)}};
  const std::array halos{
      edge{.data = out.emit(8, "sub.u64", begin, trade.bytes), .mail = last_side(trade.mailbox_before)},
      edge{.data = end, .mail = out.read_one(trade.mailbox_after)}};

  const std::string after = out.new_label();
  out.line("@{} bra.uni {};", out.emit(0, "setp.eq.u64", begin, end), after);
  post(out, parcels_of(out, edges, trade), unit, mark);
  collect(out, parcels_of(out, halos, trade), unit, mark);
  out.line("{}:", after);
}

} // namespace weft::detail
