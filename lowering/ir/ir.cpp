#include "lowering/ir/ir.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/contains.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace weft::detail {

register_id add_temporary(ir& program, data_type type) {
  program.registers.push_back({.type = type});
  return static_cast<register_id>(program.registers.size() - 1);
}

expr read(const ir& program, register_id id) { return register_of(id, program.registers[id].type); }

memory_access reserve_addresses(ir& program, std::uint64_t bytes) {
  const std::uint64_t begin = program.next_symbolic_address;
  program.next_symbolic_address += (bytes / max_alignment + 1) * max_alignment;
  return {.begin = begin, .end = begin + bytes, .writes = true};
}

std::size_t reserve_arena(ir& program, std::size_t bytes, const void* contents) {
  const std::size_t offset = program.arena.size();
  program.arena.resize(offset + round_up(bytes, max_alignment));
  if (contents != nullptr)
    std::memcpy(&program.arena[offset], contents, bytes);
  return offset;
}

std::size_t reserve_staging(ir& program, std::size_t bytes) {
  return std::exchange(program.staging_size, program.staging_size + round_up(bytes, max_alignment));
}

work_slot add_work_slot(ir& program, std::size_t bytes) {
  const std::size_t offset = reserve_arena(program, bytes);
  return {.place = address(address_space::arena, offset),
          .memory = program.work_slots[offset] = reserve_addresses(program, bytes)};
}

memory_access use_scratch(ir& program, std::size_t offset, std::size_t bytes) {
  // More than any device can allocate.
  constexpr std::uint64_t all_scratch = std::uint64_t{1} << 60;
  if (program.scratch_begin == 0)
    program.scratch_begin = reserve_addresses(program, all_scratch).begin;
  program.scratch_size = std::max(program.scratch_size, offset + round_up(bytes, scratch_alignment));
  return {
      .begin = program.scratch_begin + offset, .end = program.scratch_begin + offset + bytes, .writes = true};
}

bool is_scratch(const ir& program, const memory_access& used) {
  return program.scratch_begin != 0 && used.begin - program.scratch_begin <= program.scratch_size;
}

const work_slot& tickets_of(ir& program) {
  if (program.tickets)
    return *program.tickets;
  work_slot made = add_work_slot(program, word_size);
  // Parallel branches may share it.
  made.memory.source = access_source::possible;
  return program.tickets.emplace(std::move(made));
}

std::size_t add_host_function(ir& program, host_function function) {
  program.host_functions.push_back(std::move(function));
  return program.host_functions.size() - 1;
}

void add_note(ir& program, statement_id about, std::string note) {
  std::vector<std::string>& notes = program.statements[about].notes;
  if (!ranges::contains(notes, note))
    notes.push_back(std::move(note));
}

std::string_view name_of(const syntax& source) {
  constexpr std::array names{"sequence", "parallel", "when",     "match",   "loop_while", "do_while",
                             "repeat",   "batched",  "break_if", "require", "assign",     "once",
                             "each",     "reduce",   "copy",     "fill",    "flip"};
  static_assert(names.size() == static_cast<std::size_t>(syntax_kind::native));
  return source.native ? source.native->traits.name : names[static_cast<std::size_t>(source.kind)];
}

std::string describe(const ir& program, statement_id which) {
  const statement& described = program.statements[which];
  const syntax& source = *described.source;
  std::string text = source.name.empty() ? fmt::format("{} {}", name_of(source), described.ordinal)
                                         : fmt::format("{} \"{}\"", name_of(source), source.name);
  if (source.name.empty() && described.scope != nullptr)
    text += fmt::format(" in \"{}\"", described.scope->name);
  const auto place = [](std::source_location where) {
    const std::string_view path = where.file_name();
    return fmt::format("{}:{}", path.substr(path.find_last_of('/') + 1), where.line());
  };
  if (source.location.line() != 0 && described.caller.line() != 0)
    text += fmt::format(" ({}, from {})", place(source.location), place(described.caller));
  else if (source.location.line() != 0)
    text += fmt::format(" ({})", place(source.location));
  return text;
}

void refuse(const ir& program, statement_id which, const std::string& cause) {
  throw usage_error(fmt::format("{}: {}", describe(program, which), cause));
}

node beside(const node& neighbour, node_form form) {
  return {.form = std::move(form), .statement = neighbour.statement, .stops = neighbour.stops};
}

node serving(const node& user, node_form form) {
  node made = beside(user, std::move(form));
  made.predicate = user.predicate;
  made.unguarded = user.unguarded;
  made.shares = user.unguarded ? kernel_sharing::own_statement : kernel_sharing::any;
  return made;
}

node region_of(body content, region_form form, team_shape team) {
  node made = beside(content.front(), region_node{.content = {}, .form = form, .team = team});
  made.as<region_node>()->content = std::move(content);
  return made;
}

} // namespace weft::detail
