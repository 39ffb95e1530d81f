#include "lowering/codegen/print_kernel.hpp"

#include "lowering/ir/print_ir.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace weft::detail {
namespace {

std::string text(const kir::operand& source) {
  if (source.from == kir::operand::source::immediate)
    return print_number(source.type, source.value);
  return source.from == kir::operand::source::reg
             ? fmt::format("k{}", source.value)
             : fmt::format("p{}:{}", source.value, print_type(source.type));
}

std::string text(const kir::memory_operand& place) {
  return fmt::format("{}[{}+{}]/{}", std::array{"", "live", "block"}.at(static_cast<std::size_t>(place.use)),
                     text(place.address), place.offset, place.alignment);
}

std::string text(const kir::function& called) {
  return fmt::format("{{p{}{}}}", called.closure_offset,
                     called.large_closure ? " at " + text(*called.large_closure) : "");
}

std::string text(const kir::total& total) {
  return fmt::format("k{} by {} from {}", total.held, text(total.combine), text(total.identity));
}

std::string text(const kir::stream& stream) {
  return fmt::format("{} of {}{}{}", text(stream.base), print_type(stream.type),
                     stream.is_written ? " written" : "",
                     stream.kept ? fmt::format(" in a{}", *stream.kept) : "");
}

std::string text(const kir::kept_array& kept) {
  const chip_array& array = kept.array;
  return fmt::format("{} {} from {} in {}, {} written{}", array.size, print_type(array.element),
                     text(kept.base),
                     array.in_registers ? "registers" : fmt::format("shared+{}", kept.offset), array.written,
                     array.writes_through ? " through" : "");
}

std::string text(const std::optional<kir::vote>& votes) {
  return votes ? fmt::format(" k{} = vote k{}", votes->result, votes->cast) : "";
}

const char* text(kir::scope among) { return among == kir::scope::team ? "team" : "block"; }

template <class Part>
std::string list(const std::vector<Part>& all) {
  std::vector<std::string> parts;
  parts.reserve(all.size());
  for (const Part& one : all)
    parts.push_back(text(one));
  return fmt::format("({})", fmt::join(parts, ", "));
}

std::string line(const kir::move& one) { return fmt::format("k{} = {}", one.target, text(one.source)); }
std::string line(const kir::compute& one) {
  return fmt::format("k{} = {}{}", one.target, name_of(one.code), list(one.operands));
}
std::string line(const kir::locate& one) { return fmt::format("k{} = locate k{}", one.target, one.shared); }
std::string line(const kir::locate_dynamic& one) {
  return fmt::format("k{} = locate shared+{}", one.target, one.offset);
}
std::string line(const kir::team_number& one) { return fmt::format("k{} = team_number", one.target); }
std::string line(const kir::block_number& one) { return fmt::format("k{} = block_number", one.target); }
std::string line(const kir::block_copy& one) {
  return fmt::format("block_copy {} to {}, {} bytes by {}", text(one.from), text(one.to), text(one.bytes),
                     one.unit);
}
std::string line(const kir::trade_halos& one) {
  return fmt::format(
      "trade_halos of {} to {}, {} bytes by {}, from {} to {} and {} with sides of {}, marked {}",
      text(one.begin), text(one.end), one.bytes, one.unit, text(one.own_mailbox), text(one.mailbox_before),
      text(one.mailbox_after), one.side_bytes, text(one.mark));
}
std::string line(const kir::clear_sums& one) {
  return fmt::format("clear_sums shared+{}, {} bytes", one.offset, one.bytes);
}
std::string line(const kir::hand_on_sums& one) {
  return fmt::format("hand_on_sums shared+{}, {} {} to {}", one.offset, text(one.count), print_type(one.type),
                     text(one.array));
}
std::string line(const kir::owns& one) {
  return fmt::format("k{} = owns {}", one.target, text(one.position));
}
std::string line(const kir::load_arrays& one) {
  return one.slice ? fmt::format("load_arrays a{}", *one.slice) : "load_arrays";
}
std::string line(const kir::store_arrays& /*one*/) { return "store_arrays"; }
std::string line(const kir::load& one) { return fmt::format("k{} = {}", one.target, text(one.from)); }
std::string line(const kir::store& one) { return fmt::format("{} = {}", text(one.to), text(one.value)); }
std::string line(const kir::read_clock& one) { return fmt::format("k{} = clock", one.target); }
std::string line(const kir::label& one) { return fmt::format("L{}:", one.id); }
std::string line(const kir::sync& one) { return fmt::format("sync {}{}", text(one.among), text(one.votes)); }
std::string line(const kir::write_partials& one) { return "write_partials" + list(one.totals); }
std::string line(const kir::final_reduction& one) { return "final_reduction" + list(one.totals); }
std::string line(const kir::last_block& one) {
  return fmt::format("last_block k{}, others to L{}", one.stopped, one.others);
}
std::string line(const kir::set_condition& one) { return "set_condition " + text(one.value); }

std::string line(const kir::atomic& one) {
  return fmt::format(
      "k{} = {} {}, {}", one.target,
      std::array{"exchange", "set_bits", "add", "arrive", "maximum"}.at(static_cast<std::size_t>(one.how)),
      text(one.at), text(one.value));
}

std::string line(const kir::jump& one) {
  const char* const word = one.when ? " if " : " unless ";
  return fmt::format("jump{} L{}{}", one.is_uniform ? " together" : "", one.to,
                     one.condition ? word + text(*one.condition) : "");
}

std::string line(const kir::call& one) {
  return fmt::format("{}call {}{}", one.result ? fmt::format("k{} = ", *one.result) : "", text(one.called),
                     list(one.arguments));
}

std::string line(const kir::all_reduce& one) {
  return fmt::format("all_reduce {}{}{}{}", text(one.among), list(one.totals), one.syncs ? " syncs" : "",
                     text(one.votes));
}

std::string line(const kir::element_loop& one) {
  std::string lines =
      fmt::format("element_loop {} {} {}, depth {}{} {}", text(one.extent),
                  one.is_exact ? "exactly" : "at most", one.most, one.depth,
                  std::string(one.vectorised ? " vectorised" : "") + (one.by_warps ? " by warps" : ""),
                  list(one.streams));
  for (const kir::loop_step& step : one.steps)
    lines += fmt::format("\n  {}{}{}", text(step.called), list(step.arguments),
                         step.reduces ? " into " + text(*step.reduces) : "");
  return lines;
}

} // namespace

std::string print_kernel(const kir::kernel& source) {
  std::string out = fmt::format("kernel {}, {} bytes of parameters, partials of {}{}{}{}{}\n",
                                print_team(source.team), source.parameters.size(), source.partial_bytes,
                                source.state ? ", state at " + text(*source.state) : "",
                                source.starts_early ? ", starts early" : "", source.folds ? ", folds" : "",
                                source.is_generic ? ", generic" : "");
  for (const kir::instruction& next : source.code)
    out += std::visit([](const auto& one) { return line(one); }, next) + "\n";
  for (std::size_t id = 0; id < source.registers.size(); ++id)
    out += fmt::format("k{}: {}{}\n", id, print_type(source.registers[id].type),
                       source.registers[id].is_shared ? " shared" : "");
  for (std::size_t id = 0; id < source.on_chip.size(); ++id)
    out += fmt::format("a{}: {}\n", id, text(source.on_chip[id]));
  return out;
}

} // namespace weft::detail
