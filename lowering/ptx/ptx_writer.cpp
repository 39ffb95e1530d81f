#include "lowering/ptx/ptx_writer.hpp"

#include "lowering/ir/target.hpp"
#include "lowering/ir/walk.hpp"
#include "lowering/ptx/print_ptx.hpp"
#include "lowering/ptx/ptx_division.hpp"

#include <weft/dsl/function/snippet.hpp>

#include <fmt/ranges.h>

#include <bit>
#include <cstring>

namespace weft::detail {
namespace {

/// What CUDA 12.8 writes, and its driver reads.
constexpr int oldest_version = 87;

/// The largest access at `done` bytes into a value.
std::size_t unit_at(std::size_t done, data_type type, std::size_t alignment) {
  const std::size_t unit = std::bit_floor(std::min({alignment, piece_size(type), type.size - done}));
  return done == 0 ? unit : std::min(unit, std::size_t{1} << std::countr_zero(done));
}

/// Whether two pieces can move at once.
bool moves_pairs(data_type type, std::size_t alignment) {
  return alignment >= 2 * piece_size(type) && type.size % (2 * piece_size(type)) == 0;
}

/// An access with no state space reaches shared memory too, and the assembler mostly works out which it is.
std::string with_generic_accesses(std::string text) {
  using replacement = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] :
       {replacement{"cvta.to.global.", "mov."}, {"cvta.global.", "mov."}, {".global.", "."}}) {
    std::string changed;
    std::size_t done = 0;
    for (std::size_t found = 0; (found = text.find(from, done)) != std::string::npos;
         done = found + from.size())
      changed.append(text, done, found - done).append(to);
    text = changed.append(text, done);
  }
  return text;
}

} // namespace

ptx_writer::ptx_writer(const kir::kernel& source) : source_(source), needed_{.version = oldest_version} {
  registers_.reserve(source.registers.size());
  for (const kir::register_declaration& held : source.registers) {
    const std::string name = shared_name(static_cast<kir::reg>(registers_.size()));
    if (held.is_shared)
      declare(name, fmt::format(".shared .align {} .b8 {}[{}];\n", max_alignment, name,
                                round_up(held.type.size, max_alignment)));
    registers_.push_back(held.is_shared ? pieces{} : fresh(held.type));
  }
  line("mov.u32 {}, {};\nmov.u32 {}, %ctaid.x;\nsetp.eq.u32 {}, {}, 0;", thread,
       source.team.teams_in_block() == 1 ? "%tid.x" : "0", block, is_first_thread, thread);
  // Each team of a batch takes itself for the whole kernel.
  if (source.team.blocks == 1)
    line("mov.u32 {}, 0;", block);
  else if (source.team.copies != 0)
    line("rem.u32 {0}, {0}, {1};", block, source.team.blocks);
  if (source.dynamic_shared_bytes != 0)
    declare("weft_arrays", fmt::format(".extern .shared .align {} .b8 weft_arrays[];\n", max_alignment));
}

std::string ptx_writer::fresh(std::size_t bytes) {
  constexpr std::array names{'p', 's', 'w'};
  return fmt::format("%weft_{}{}", names[bytes / 4], counts_[bytes / 4]++);
}

pieces ptx_writer::fresh(data_type type) {
  pieces made(piece_count(type));
  for (std::string& one : made)
    one = fresh(piece_size(type));
  return made;
}

std::string ptx_writer::team_number() {
  const std::string team = emit(4, "div.u32", emit(4, "mov.u32", "%ctaid.x"), source_.team.blocks);
  const int teams = source_.team.teams_in_block();
  return emit(4, "mad.lo.u32", team, teams, emit(4, "mov.u32", teams > 1 ? "%tid.x" : "0"));
}

std::string ptx_writer::new_label() { return fmt::format("weft_label{}", labels_++); }

pieces ptx_writer::read(kir::reg source) {
  const kir::register_declaration& held = source_.registers[source];
  return held.is_shared ? load(held.type, "shared", shared_name(source), 0, max_alignment)
                        : registers_[source];
}

pieces ptx_writer::read(const kir::operand& source) {
  if (source.from == kir::operand::source::reg)
    return read(static_cast<kir::reg>(source.value));
  const std::size_t size = piece_size(source.type);
  if (source.from == kir::operand::source::immediate) {
    const std::string held =
        emit(size, size == 8 ? "mov.b64" : "mov.b32", fmt::format("{:#x}", source.value));
    immediates_.emplace(held, source.value);
    return {held};
  }
  pieces made(piece_count(source.type));
  for (std::size_t piece = 0; piece < made.size(); ++piece)
    made[piece] = emit(size, size == 8 ? "ld.param.b64" : "ld.param.b32",
                       fmt::format("[weft_constants+{}]", source.value + piece * size));
  return made;
}

void ptx_writer::write(kir::reg target, const pieces& value) {
  const kir::register_declaration& held = source_.registers[target];
  if (held.is_shared) {
    line("bar.sync 0;");
    store(held.type, "shared", shared_name(target), 0, max_alignment, value,
          fmt::format("@{} ", is_first_thread));
    line("bar.sync 0;");
    return;
  }
  for (std::size_t piece = 0; piece < value.size(); ++piece)
    line("mov.b{} {}, {};", 8 * piece_size(held.type), registers_[target][piece], value[piece]);
}

pieces ptx_writer::load(data_type type, std::string_view space, const std::string& address,
                        std::size_t offset, std::size_t alignment, std::string_view guard) {
  const std::size_t size = piece_size(type);
  const std::string_view dot = space.empty() ? "" : ".";
  pieces made = fresh(type);
  for (std::size_t done = 0; done < type.size;) {
    const std::string& piece = made[done / size];
    if (moves_pairs(type, alignment)) {
      line("{}ld{}{}.v2.b{} {{{}, {}}}, [{}+{}];", guard, dot, space, 8 * size, piece, made[done / size + 1],
           address, offset + done);
      done += 2 * size;
      continue;
    }
    const std::size_t unit = unit_at(done, type, alignment);
    const std::string part = done % size == 0 ? piece : fresh(size);
    line("{}ld{}{}.u{} {}, [{}+{}];", guard, dot, space, 8 * unit, part, address, offset + done);
    if (done % size != 0)
      line("bfi.b{} {}, {}, {}, {}, {};", 8 * size, piece, part, piece, 8 * (done % size), 8 * unit);
    done += unit;
  }
  return made;
}

void ptx_writer::store(data_type type, std::string_view space, const std::string& address, std::size_t offset,
                       std::size_t alignment, const pieces& value, std::string_view guard) {
  const std::size_t size = piece_size(type);
  for (std::size_t done = 0; done < type.size;) {
    const std::string& piece = value[done / size];
    if (moves_pairs(type, alignment)) {
      line("{}st.{}.v2.b{} [{}+{}], {{{}, {}}};", guard, space, 8 * size, address, offset + done, piece,
           value[done / size + 1]);
      done += 2 * size;
      continue;
    }
    const std::size_t unit = unit_at(done, type, alignment);
    const std::string part =
        done % size == 0 ? piece : emit(size, size == 8 ? "shr.b64" : "shr.b32", piece, 8 * (done % size));
    line("{}st.{}.u{} [{}+{}], {};", guard, space, 8 * unit, address, offset + done, part);
    done += unit;
  }
}

pieces ptx_writer::repack(const pieces& value, data_type from, data_type to) {
  if (piece_size(from) == piece_size(to))
    return value;
  pieces made = fresh(to);
  const bool joins = piece_size(to) == 8;
  const pieces& words = joins ? made : value;
  const pieces& halves = joins ? value : made;
  for (std::size_t word = 0; word < words.size(); ++word) {
    const std::string pair = fmt::format("{{{}, {}}}", halves[2 * word], halves[2 * word + 1]);
    line("mov.b64 {}, {};", joins ? words[word] : pair, joins ? pair : words[word]);
  }
  return made;
}

std::optional<std::uint64_t> ptx_writer::value_in(const std::string& held) const {
  const auto known = immediates_.find(held);
  return known != immediates_.end() ? std::optional(known->second) : std::nullopt;
}

std::string ptx_writer::divide(std::size_t bytes, const std::string& opcode, const std::string& dividend,
                               const std::string& divisor, std::optional<std::uint64_t> known) {
  std::string target = fresh(bytes);
  text_ += print_division({.guard = {}, .opcode = opcode, .operands = {target, dividend, divisor}}, known);
  return target;
}

std::optional<std::uint64_t> ptx_writer::folded(const closure_load_hole& member,
                                                const kir::function& called) const {
  const std::size_t size = size_of_type(member.type);
  const value& object = *called.code.closure;
  if (!source_.folds || !member.is_number || member.offset + size > object.type.size)
    return std::nullopt;
  std::uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(object.bytes.get()) + member.offset, size);
  const data_type held{.kind = member.type.starts_with('s') ? type_kind::signed_integer
                                                            : type_kind::unsigned_integer,
                       .size = static_cast<std::uint32_t>(size)};
  return static_cast<std::uint64_t>(extended(bits, held));
}

std::string ptx_writer::closure_load(const closure_load_hole& member, const kir::function& called) const {
  const std::optional<std::uint64_t> bits = folded(member, called);
  if (!bits)
    return fmt::format("{} ld.param.{} {}, [weft_constants+{}];\n", member.guard, member.type, member.target,
                       called.closure_offset + member.offset);
  const std::size_t width = 8 * size_of_register(member.target);
  return fmt::format("{} mov.b{} {}, {:#x};\n", member.guard, width, member.target,
                     *bits & ~std::uint64_t{0} >> (64 - width));
}

void ptx_writer::fill(const ptx_template& form, const kir::function& called,
                      const std::vector<pieces>& inputs, std::vector<pieces>& outputs, std::string& out) {
  const function_type& function = *called.code.function;
  const auto name_port = [&](const port_name& port) -> const std::string& {
    if (!port.is_output)
      return (port.argument == closure_port ? inputs.back() : inputs[port.argument])[port.piece];
    const bool is_result = port.argument == result_port;
    pieces& given = is_result ? outputs.back() : outputs[port.argument];
    if (given.empty())
      given = fresh(is_result ? function.result : function.parameters[port.argument].type);
    return given[port.piece];
  };
  const overloaded value_of{[&](const port_hole& hole) { return value_in(name_port(hole.port)); },
                            [&](const closure_load_hole& member) { return folded(member, called); }};
  for (const auto& part : form) {
    std::visit(
        overloaded{[&](const std::string& text) { out += text; },
                   [&](const port_hole& hole) { out += name_port(hole.port); },
                   [&](const closure_hole& /*hole*/) {
                     out += fmt::format(
                         "mov.b64 weft_symbol, weft_constants;\nadd.s64 weft_symbol, weft_symbol, {};\n",
                         called.closure_offset);
                   },
                   [&](const variable_hole& hole) {
                     out +=
                         fmt::format("mov.b64 weft_symbol, {:#x};\n", called.code.variables[hole.variable]);
                   },
                   [&](const closure_load_hole& member) { out += closure_load(member, called); },
                   [&](const division_hole& hole) {
                     out += print_division(hole.division, std::visit(value_of, hole.divisor));
                   }},
        part);
  }
}

std::vector<pieces> ptx_writer::paste(const kir::function& called, const std::vector<pieces>& arguments) {
  const snippet& code = *called.code.code;
  std::vector<pieces> inputs = arguments;
  if (called.large_closure)
    inputs.push_back(read(*called.large_closure));
  std::vector<pieces> outputs(arguments.size() + 1);
  fill(code.body, called, inputs, outputs, text_);
  // A function that never returns has no port for its result.
  if (outputs.back().empty())
    outputs.back() = fresh(called.code.function->result);
  for (const neighbour& named : code.neighbours)
    if (declarations_.emplace(named.name, named.declaration).second)
      fill(named.definition, called, inputs, outputs, definitions_);
  needed_.version = std::max(needed_.version, code.dialect.version);
  needed_.architecture = std::max(needed_.architecture, code.dialect.architecture);
  if (code.dialect.suffix != 0 && needed_.suffix != 'a')
    needed_.suffix = code.dialect.suffix;
  return outputs;
}

std::string ptx_writer::finish(const ptx_dialect& reader) const {
  std::string out = fmt::format(
      ".version {}.{}\n.target sm_{}{}\n.address_size 64\n\n", needed_.version / 10, needed_.version % 10,
      std::max(needed_.architecture, std::min(reader.architecture, first_cluster_architecture)),
      std::string(needed_.suffix != 0 ? 1 : 0, needed_.suffix));
  for (const auto& [name, declaration] : declarations_)
    out += declaration;
  out += definitions_;
  fmt::format_to(
      std::back_inserter(out),
      "\n.visible .entry {}(.param .align {} .b8 weft_constants[{}])\n.maxntid {}, 1, 1\n.minnctapersm "
      "{}\n{{\n"
      ".reg .pred {}, %weft_p<{}>;\n.reg .b32 {}, {}, %weft_s<{}>;\n.reg .b64 %weft_w<{}>;\n{}ret;\n}}\n",
      generated_kernel_name, max_alignment, std::max(source_.parameters.size(), word_size),
      source_.team.block_threads(), source_.team.blocks_per_multiprocessor, is_first_thread, counts_[0] + 1,
      thread, block, counts_[1] + 1, counts_[2] + 1, text_);
  return source_.is_generic ? with_generic_accesses(std::move(out)) : out;
}

} // namespace weft::detail
