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

void post(ptx_writer& out, const edge& side, const std::string& done, data_type unit,
          const std::string& mark) {
  pieces words = out.load(unit, "", out.emit(8, "add.u64", side.data, done), 0, unit.size);
  for (std::string& word : words)
    word = out.emit(8, "mov.b64", operand_of({word, mark}));
  out.line("st.relaxed.gpu.global{}.b64 [{}], {};", width_of(words),
           out.emit(8, "mad.lo.u64", done, 2, side.mail), operand_of(words));
}

/// The loads of both sides are in flight together.
void collect(ptx_writer& out, const std::array<edge, 2>& sides, const std::string& done, data_type unit,
             const std::string& mark) {
  const std::string spin = out.new_label();
  std::array<pieces, 2> words;
  out.line("{}:", spin);
  for (std::size_t side = 0; side < sides.size(); ++side) {
    words[side] = out.fresh({.size = 2 * unit.size, .alignment = word_size});
    out.line("ld.relaxed.gpu.global{}.b64 {}, [{}];", width_of(words[side]), operand_of(words[side]),
             out.emit(8, "mad.lo.u64", done, 2, sides[side].mail));
  }
  const std::string is_stale = out.emit(0, "mov.pred", 0);
  for (pieces& of_side : words) {
    for (std::string& word : of_side) {
      const pieces halves{out.fresh(4), out.fresh(4)};
      out.line("mov.b64 {}, {};", operand_of(halves), std::exchange(word, halves.front()));
      out.line("setp.ne.or.u32 {0}, {1}, {2}, {0};", is_stale, halves.back(), mark);
    }
  }
  out.line("@{} bra {};", is_stale, spin);
  for (std::size_t side = 0; side < sides.size(); ++side)
    out.line("st{}.b32 [{}], {};", width_of(words[side]), out.emit(8, "add.u64", sides[side].data, done),
             operand_of(words[side]));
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
  out.line("@{} bra {};", out.emit(0, "setp.eq.u64", begin, end), after);
  out.for_each_unit(trade.bytes, trade.unit, true, [&](const std::string& done) {
    for (const edge& side : edges)
      post(out, side, done, unit, mark);
  });
  // Or lanes that wait for a halo could hold up others of their warp that have still to post.
  out.line("bar.warp.sync 0xffffffff;");
  out.for_each_unit(trade.bytes, trade.unit, true,
                    [&](const std::string& done) { collect(out, halos, done, unit, mark); });
  out.line("{}:", after);
}

} // namespace weft::detail
