#include "lowering/ir/print_ir.hpp"

#include <weft/dsl/syntax/native_step.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <map>

namespace weft::detail {
namespace {

template <class Enum, std::size_t Count>
const char* word_for(Enum value, const std::array<const char*, Count>& words) {
  return words.at(static_cast<std::size_t>(value));
}

std::string_view flag(bool is_set, std::string_view word) { return is_set ? word : ""; }

class printer {
public:
  printer(const ir& program, bool sources) : program_(program), sources_(sources) {}

  std::string run() {
    add_body(program_.nodes, 0);
    for (std::size_t id = 0; id < program_.registers.size(); ++id) {
      const register_info& held = program_.registers[id];
      out_ +=
          fmt::format("r{}: {}{}{}\n", id, print_type(held.type),
                      held.address ? " at " + text(*held.address) : "", flag(held.is_exposed, " exposed"));
    }
    return std::move(out_);
  }

private:
  template <class Range>
  std::string list(const Range& all) {
    std::vector<std::string> parts;
    parts.reserve(all.size());
    for (const auto& one : all)
      parts.push_back(text(one));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  /// An address inside a range that has been named counts from the start of that.
  std::string name_address(std::uint64_t place, std::uint64_t bytes = 0) {
    if (place >= first_symbolic_address)
      return fmt::format("symbolic+{}", place - first_symbolic_address);
    if (place == 0)
      return "null";
    auto known = ranges_.upper_bound(place);
    if (known == ranges_.begin() ||
        place >= std::prev(known)->first + std::max<std::uint64_t>(std::prev(known)->second.bytes, 1))
      known = ranges_.try_emplace(place, named_range{.number = ranges_.size(), .bytes = bytes}).first;
    else
      --known;
    known->second.bytes = std::max(known->second.bytes, place - known->first + bytes);
    return fmt::format("a{}{}", known->second.number,
                       place != known->first ? fmt::format("+{}", place - known->first) : "");
  }

  std::string text(const address_expr& place) {
    if (place.space == address_space::band)
      return "band of " + text(address_expr{.offset = place.offset});
    if (place.space == address_space::absolute)
      return name_address(place.offset);
    return fmt::format("{}+{}",
                       word_for(place.space, std::array{"", "arena", "mailbox", "staging", "scratch"}),
                       place.offset);
  }

  std::string text(const expr& source) {
    const data_type type = source.type();
    return std::visit(overloaded{[&](const number_expr& known) { return print_number(type, known.bits); },
                                 [&](const object_expr& object) { return text(object.source); },
                                 [&](const address_expr& place) { return text(place); },
                                 [&](const register_expr& named) { return fmt::format("r{}", named.id); },
                                 [&](const operation_expr& computed) {
                                   return fmt::format("{}.{}({})", name_of(computed.code), print_type(type),
                                                      list(computed.operands));
                                 }},
                      source.node().form);
  }

  std::string text(const value_ptr& object) {
    if (object->element_size != 0)
      return fmt::format("array({}, {})", text(address(fixed_memory(*object).data)), object->capacity);
    const std::span bytes(static_cast<const unsigned char*>(object->bytes.get()), object->type.size);
    return fmt::format("{}:{:02x}", print_type(object->type), fmt::join(bytes, ""));
  }

  std::string text(const memory_access& used) {
    const std::string start = name_address(used.begin, used.end - used.begin);
    return fmt::format(
        "{}{}{} {} of {} bytes{}{}{}{}{}{}", used.writes ? "writes" : "reads",
        word_for(used.kind, std::array{"", " pinned", " pageable", " foreign"}),
        word_for(used.source, std::array{"", " pointer", " allocation", " possibly"}), start,
        used.end - used.begin, used.element_size != 0 ? fmt::format(" by {}", used.element_size) : "",
        used.elements ? " own of " + text(*used.elements) : "",
        std::string(flag(used.is_aligned, " aligned")).append(flag(used.is_warp_result, " as results")),
        used.slice_bytes != 0 ? fmt::format(" in slices of {}", used.slice_bytes) : "",
        used.stencil ? text(*used.stencil) : "", flag(used.is_banded, " banded"));
  }

  static std::string text(const stencil_shape& shape) {
    return fmt::format(" as {} rows of {} with reach {} in arguments {} and {}", shape.rows, shape.row_size,
                       shape.reach, shape.array_argument, shape.rule_argument);
  }

  std::string text(const banded_grids& grids) {
    std::string words;
    for (const chip_grid& one : grids.all)
      words += fmt::format(" bands {} of {} by {} with halos of {}",
                           name_address(one.begin, static_cast<std::uint64_t>(grids.size) * one.element_size),
                           grids.size, one.element_size, grids.halo);
    return words;
  }

  std::string text(const chip_array& kept) {
    return fmt::format(
        "{} of {} {} in {}, {} written{}{}{}",
        name_address(kept.begin, static_cast<std::uint64_t>(kept.size) * kept.element.size), kept.size,
        print_type(kept.element), kept.in_registers ? "registers" : "shared", kept.written,
        flag(kept.writes_through, " through"), flag(kept.is_private, " private"),
        kept.slice ? fmt::format(" slice of {} from {}", text(kept.slice->count), text(kept.slice->first))
                   : "");
  }

  std::string text(const private_range& own) {
    return fmt::format("{} of {} bytes at {}+{}", text(own.start), own.bytes,
                       own.in_shared ? "shared" : "scratch", own.offset);
  }

  static std::string text(const sums_argument& sums) {
    return fmt::format("{} of {} bytes{}", sums.index, sums.bytes, flag(sums.in_shared, " in shared"));
  }

  static std::string text(const record_entry& entry) {
    return fmt::format("r{} word {}", entry.held, entry.word);
  }

  std::string text(const native_operand& operand) {
    return fmt::format("{} up to {}{}", text(operand.value), operand.capacity,
                       flag(operand.is_bound, " bound"));
  }

  std::string text(const callee& target) {
    const std::size_t number = functions_.try_emplace(target.function, functions_.size()).first->second;
    return fmt::format("f{}{}{}", number, flag(target.code == nullptr, " unpasted"),
                       sources_ ? "{" + text(target.closure) + "}" : "");
  }

  std::string text(const function_call& call) {
    const std::string memory = list(call.memory);
    const std::string target = text(call.target);
    return fmt::format("{}({}) [{}]{}{}{}{}{}{}", target, list(call.arguments), memory,
                       flag(call.opaque, " opaque"), flag(call.varies, " varies"),
                       flag(call.minds_lanes, " minds lanes"), flag(call.in_place, " in place"),
                       call.sums.empty() ? "" : " adds to " + list(call.sums),
                       call.tile ? fmt::format(" in tiles of {} threads and {} bytes", call.tile->threads,
                                               call.tile->shared_bytes)
                                 : "");
  }

  std::string text(const stop_request& request) {
    return fmt::format("[{}]{}", list(request.progress), flag(request.watches_siblings, " watches siblings"));
  }

  std::string text(const element_step& step) {
    std::string line = fmt::format("s{} {}", step.statement, text(step.call));
    if (step.trips != 1)
      line += fmt::format(" in {} trips", step.trips);
    if (step.warp_results)
      line += fmt::format(" with a result for each warp in argument {}", *step.warp_results);
    if (step.reduces) {
      const std::string combine = text(step.reduces->combine);
      line +=
          fmt::format(" into r{} by {} from {}", step.reduces->target, combine, text(step.reduces->identity));
    }
    return line;
  }

  std::string form(const assign_node& one) { return fmt::format("r{} = {}", one.target, text(one.value)); }
  std::string form(const predicate_node& one) {
    return fmt::format("predicate r{} = {}", one.target, text(one.value));
  }
  std::string form(const load_node& one) {
    const std::string memory = text(one.memory);
    return fmt::format("r{} = load {} [{}]", one.target, text(one.address), memory);
  }
  std::string form(const store_node& one) {
    const std::string memory = text(one.memory);
    return fmt::format("store {} [{}]", list(std::array{one.address, one.value}), memory);
  }
  std::string form(const relay_node& one) {
    const std::string memory = list(one.memory);
    return fmt::format("relay {} {} [{}]", print_type(one.type), list(std::array{one.from, one.to}), memory);
  }
  std::string form(const check_node& one) {
    const std::string fails = text(one.fails);
    return fmt::format("check {} fault {} ({}){}", fails, static_cast<int>(one.reason), list(one.details),
                       one.problems.empty() ? "" : " of " + list(one.problems));
  }
  std::string form(const evaluate_node& one) {
    return fmt::format("r{} = call {}", one.target, text(one.call));
  }
  std::string form(const once_node& one) {
    const std::string call = text(one.call);
    return "once " + call + (one.result ? " to " + text(*one.result) : "");
  }
  std::string form(const exchange_node& one) {
    return fmt::format("exchange r{} and r{} noting r{} [{}]", one.first, one.second, one.flipped,
                       list(one.memory));
  }
  static std::string form(const begin_launch_node& /*one*/) { return "begin_launch"; }
  std::string form(const receive_node& one) { return "receive " + list(one.parameters); }
  static std::string form(const progress_node& one) { return "progress " + text(one.passes); }
  std::string form(const set_condition_node& one) {
    return fmt::format("set_condition {} or {}", text(one.value), one.after_stop);
  }
  std::string form(const end_iteration_node& one) { return "end_iteration " + text(one.request); }
  std::string form(const cancellation_check_node& one) { return "cancellation_check " + text(one.request); }
  static std::string form(const leave_node& /*one*/) { return "leave"; }
  std::string form(const periodic_check_node& one) { return "periodic_check " + text(one.request); }
  static std::string form(const sync_node& one) {
    return fmt::format("sync{}{}", flag(one.votes, " votes"), flag(one.in_block, " in block"));
  }
  static std::string form(const last_block_node& /*one*/) { return "last_block"; }
  std::string form(const parallel_loop& one) {
    return fmt::format("parallel_loop {} most {} ample {} likely {}{}{}{}{}", text(one.extent),
                       one.bounds.most, one.bounds.ample, one.bounds.likely,
                       flag(one.vectorised, " vectorised"), flag(one.by_warps, " by warps"),
                       flag(one.syncs, " syncs"), flag(one.votes, " votes"));
  }
  std::string form(const copy_node& one) {
    const std::string memory = list(one.memory);
    return fmt::format("copy {} of {} bytes [{}]", list(std::array{one.source, one.target}), one.bytes,
                       memory);
  }
  std::string form(const fill_node& one) {
    return fmt::format("fill {:#x} by {} [{}]", one.pattern, one.pattern_size, text(one.memory));
  }
  std::string form(const host_node& one) {
    return fmt::format("host {} [{}]{}", one.function, list(one.memory), flag(one.opaque, " opaque"));
  }
  std::string form(const step_node& one) {
    const std::string memory = list(one.memory);
    const std::string function = one.inspected ? " calling " + text(*one.inspected) : "";
    return fmt::format("step {}({}){} [{}]{}{} scratch {} at {}", one.step->traits.name, list(one.operands),
                       function, memory, flag(one.opaque, " opaque"),
                       one.failed ? fmt::format(" fails in r{}", *one.failed) : "", one.scratch_size,
                       one.scratch_offset);
  }
  static std::string form(const fork_node& /*one*/) { return "fork"; }
  std::string form(const branch_node& one) {
    return (one.is_switch() ? "switch " : "if ") + text(one.selector);
  }
  static std::string form(const loop_node& one) {
    const bool has_bound = one.most_iterations != std::numeric_limits<index_t>::max();
    return fmt::format("while r{}{}{}{}{}", one.goes_on,
                       has_bound ? fmt::format(" at most {}", one.most_iterations) : "",
                       flag(one.bounded, " bounded"), flag(one.switches_teams, " switches teams"),
                       flag(one.awaits_host, " awaits the host"));
  }
  std::string form(const batch_node& one) {
    const std::string memory = list(one.memory);
    return fmt::format("batch r{} below {} {} private [{}]", one.problem, text(one.count), text(one.request),
                       memory);
  }

  std::string form(const region_node& one) {
    return fmt::format(
        "region {} {} kernel {}{}{}{}",
        word_for(one.form, std::array{"plain", "resident", "precompiled", "batch"}), print_team(one.team),
        one.kernel, one.on_chip.empty() ? "" : fmt::format(" keeps [{}]", list(one.on_chip)), text(one.grids),
        one.form != region_form::batch
            ? ""
            : fmt::format(" each with {} shared and {} of scratch from {}", one.own.shared_bytes,
                          one.own.scratch_bytes, one.own.scratch_offset));
  }

  static std::string circumstances(const node& one) {
    std::string line = one.predicate ? fmt::format(" under r{}", *one.predicate) : "";
    line += word_for(one.shares, std::array{"", " apart", " alone"});
    line += flag(one.unguarded, " unguarded");
    if (one.stops.watched != 0 || one.stops.own != 0)
      line += fmt::format(" stops {:#x}/{:#x}", one.stops.watched, one.stops.own);
    if (one.place.handle)
      line += fmt::format(" handle {}", *one.place.handle);
    if (!one.place.after.empty())
      line += fmt::format(" after {}", fmt::join(one.place.after, ","));
    return line;
  }

  void add_body(const body& nodes, std::size_t depth) {
    const std::string indent(2 * depth, ' ');
    for (const node& current : nodes) {
      out_ += indent + std::visit([&](const auto& one) { return form(one); }, current.form);
      out_ += fmt::format("{}  // s{}{}\n", circumstances(current), current.statement,
                          sources_ ? " " + describe(program_, current.statement) : "");
      if (const auto* const loop = current.as<parallel_loop>())
        for (const element_step& step : loop->steps)
          out_ += indent + "  " + text(step) + "\n";
      for (const body& inner : bodies_of(current)) {
        if (&inner != bodies_of(current).data())
          out_ += indent + "or\n";
        add_body(inner, depth + 1);
      }
    }
  }

  struct named_range {
    std::size_t number;
    std::uint64_t bytes;
  };

  const ir& program_;
  bool sources_;
  std::map<std::uint64_t, named_range> ranges_;
  std::map<const function_type*, std::size_t> functions_;
  std::string out_;
};

} // namespace

std::string print_ir(const ir& program, bool sources) { return printer(program, sources).run(); }

std::string print_type(data_type type) {
  if (type.kind == type_kind::object)
    return fmt::format("object{}/{}", type.size, type.alignment);
  if (type.kind == type_kind::boolean)
    return "bool";
  return fmt::format("{}{}", word_for(type.kind, std::array{"", "", "s", "u", "f"}), 8 * type.size);
}

std::string print_number(data_type type, std::uint64_t bits) {
  if (type.kind == type_kind::boolean)
    return bits != 0 ? "true" : "false";
  if (type.kind == type_kind::floating)
    return type.size == 8 ? fmt::format("{}:f64", std::bit_cast<double>(bits))
                          : fmt::format("{}:f32", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return type.kind == type_kind::signed_integer ? fmt::format("{}:{}", extended(bits, type), print_type(type))
                                                : fmt::format("{}:{}", bits, print_type(type));
}

std::string print_team(const team_shape& team) {
  return fmt::format("{} {} x {}, {} at once{}{}",
                     word_for(team.kind, std::array{"block", "spread", "cluster", "grid"}), team.blocks,
                     team.threads, team.blocks_per_multiprocessor,
                     team.copies != 0 ? fmt::format(", {} teams", team.copies) : "",
                     team.band != 0 ? fmt::format(", bands of {}", team.band) : "");
}

} // namespace weft::detail
