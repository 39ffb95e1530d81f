#include "lowering/snippets/simplify.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/find_if.hpp>

#include <cstdint>

namespace weft::detail {
namespace {

/// Each access compares its address with that of every slot, until the assembler finds that they are known.
constexpr long long most_stack_slots = 8;

ptx_statement directive(const std::string& text) {
  return {.guard = {}, .opcode = text + ";", .operands = {}};
}

ptx_statement instruction(std::string opcode, std::vector<std::string> operands) {
  return {.guard = {}, .opcode = std::move(opcode), .operands = std::move(operands)};
}

bool declares_stack(const ptx_statement& statement) { return statement.opcode.starts_with(".local"); }

bool has_size(std::string_view word, std::size_t bytes) {
  return !word.starts_with('%') || size_of_register(word) == bytes;
}

/// The size of all values that go to the stack and back, or zero. Nothing may store after a label, which
/// could start a loop, store a negative literal, or take a generic address.
std::size_t stack_slot_size(const routine& own) {
  std::size_t bytes = 0;
  bool has_label = false;
  for (const ptx_statement& statement : own.statements) {
    has_label = has_label || statement.opcode.ends_with(':');
    if (!statement.is_instruction() || !statement.has("local"))
      continue;
    const bool stores = statement.mnemonic() == "st";
    const std::size_t size = size_of_type(statement.type());
    if ((stores ? has_label : statement.mnemonic() != "ld") || !statement.guard.empty() ||
        statement.operands.size() != 2 || !read_address(statement.operands[stores ? 0 : 1]) ||
        (stores && statement.operands[1].find('-') != std::string::npos) || (size != 4 && size != 8) ||
        (bytes != 0 && size != bytes) ||
        !ranges::all_of(words_in(statement.operands[stores ? 1 : 0]),
                        [&](std::string_view word) { return word != "_" && has_size(word, size); }))
      return 0;
    bytes = size;
  }
  return bytes;
}

/// The frame is taken to start at address zero.
void add_slot_accesses(std::vector<ptx_statement>& out, const ptx_statement& access, long long slots) {
  const bool stores = access.mnemonic() == "st";
  const ptx_address address = read_address(access.operands[stores ? 0 : 1]).value_or(ptx_address{});
  const auto size = static_cast<long long>(size_of_type(access.type()));
  out.push_back(instruction("mov.b64", {"%weft_place", std::string(address.base)}));
  long long offset = address.offset;
  for (const std::string_view word : words_in(access.operands[stores ? 1 : 0])) {
    for (long long slot = 0; slot < slots; ++slot) {
      const std::string held = fmt::format("%weft_slot{}", slot);
      const std::string target(stores ? held : word);
      out.push_back(
          instruction("setp.eq.s64", {"%weft_hits", "%weft_place", std::to_string(slot * size - offset)}));
      out.push_back(instruction(
          fmt::format("selp.{}", access.type()),
          {target, std::string(stores ? word : held), !stores && slot == 0 ? held : target, "%weft_hits"}));
    }
    offset += size;
  }
}

} // namespace

std::map<std::string, int, std::less<>> count_settings(const routine& own) {
  std::map<std::string, int, std::less<>> settings;
  for (const ptx_statement& statement : own.statements)
    if (!statement.operands.empty() && !statement.operands.front().starts_with('['))
      for (const std::string_view target : words_in(statement.operands.front()))
        ++settings[std::string(target)];
  return settings;
}

void promote_stack(routine& own) {
  const auto frame = ranges::find_if(own.statements, declares_stack);
  if (frame == own.statements.end() ||
      ranges::find_if(frame + 1, own.statements.end(), declares_stack) != own.statements.end())
    return;
  const std::vector<std::string_view> words = words_in(frame->opcode);
  const auto size = static_cast<long long>(stack_slot_size(own));
  const long long slots = size == 0 || words.size() < 2 ? 0 : read_integer(words.back()).value_or(0) / size;
  if (slots < 1 || slots > most_stack_slots)
    return;
  const std::string name(words[words.size() - 2]);
  std::vector<ptx_statement> out;
  for (ptx_statement statement : own.statements) {
    if (declares_stack(statement)) {
      out.push_back(directive(fmt::format(".reg .b{} %weft_slot<{}>", 8 * size, slots)));
      out.push_back(directive(".reg .b64 %weft_place"));
      out.push_back(directive(".reg .pred %weft_hits"));
      continue;
    }
    for (std::string& operand : statement.operands) {
      if (operand == name)
        operand = "0";
      else if (operand.find(name) != std::string::npos)
        return;
    }
    if (statement.is_instruction() && statement.has("local"))
      add_slot_accesses(out, statement, slots);
    else
      out.push_back(std::move(statement));
  }
  own.statements = std::move(out);
}

void narrow_indices(routine& own) {
  constexpr long long half = 32;
  constexpr long long unit = 1LL << half;
  /// A register that holds `(low + added) << 32`.
  struct high_half {
    std::string low;
    long long added = 0;
  };
  auto settings = count_settings(own);
  std::map<std::string, high_half, std::less<>> highs;
  std::vector<ptx_statement> out;
  for (ptx_statement& statement : own.statements) {
    const std::vector<std::string>& operands = statement.operands;
    const std::optional<long long> number =
        operands.size() == 3 && statement.guard.empty() && settings[operands[0]] == 1
            ? read_integer(operands[2])
            : std::nullopt;
    const auto source = number ? highs.find(operands[1]) : highs.end();
    if (number == half && statement.opcode == "shl.b64") {
      highs.emplace(operands[0], high_half{.low = fmt::format("%weft_low{}", highs.size())});
      const std::string& low = highs.at(operands[0]).low;
      out.push_back(instruction("cvt.u32.u64", {low, operands[1]}));
    } else if (number && source != highs.end() && statement.opcode == "add.s64" && *number % unit == 0) {
      highs.emplace(operands[0],
                    high_half{.low = source->second.low, .added = source->second.added + *number / unit});
    } else if (number && source != highs.end() && statement.opcode == "shr.s64" && *number > 1 &&
               *number <= half) {
      const auto added = static_cast<std::int32_t>(source->second.added);
      out.push_back(instruction("add.s32", {"%weft_index", source->second.low, std::to_string(added)}));
      statement = instruction("mul.wide.s32", {operands[0], "%weft_index", std::to_string(unit >> *number)});
    }
    out.push_back(std::move(statement));
  }
  if (!highs.empty())
    out.insert(out.begin(), directive(fmt::format(".reg .b32 %weft_index, %weft_low<{}>", highs.size())));
  own.statements = std::move(out);
}

} // namespace weft::detail
