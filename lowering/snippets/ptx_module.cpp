#include "lowering/snippets/ptx_module.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <array>
#include <charconv>

namespace weft::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t none = std::string_view::npos;

bool is_word_character(char one) {
  return (one >= 'a' && one <= 'z') || (one >= 'A' && one <= 'Z') || (one >= '0' && one <= '9') ||
         one == '_' || one == '$' || one == '%';
}

std::string_view from(std::string_view text, std::size_t start) {
  return text.substr(std::min(start, text.size()));
}

std::string_view after(std::string_view text, std::size_t last) {
  return last == none ? ""sv : text.substr(last + 1);
}

std::string_view trimmed(std::string_view text) {
  text = from(text, text.find_first_not_of(blanks));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Also without the lines that only a debugger reads, whose file names may hold any character.
std::string without_comments(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  for (bool in_comment = false; !text.empty();) {
    const std::size_t end = text.find('\n');
    std::string_view line = trimmed(text.substr(0, end));
    text = after(text, end);
    const std::string_view first = line.substr(0, line.find_first_of(blanks));
    if (first == ".loc" || first == ".file")
      continue;
    while (!line.empty()) {
      const std::size_t mark = in_comment ? line.find("*/") : std::min(line.find("//"), line.find("/*"));
      kept += in_comment ? " "sv : line.substr(0, mark);
      if (mark == none || line.substr(mark, 2) == "//")
        break;
      in_comment = !in_comment;
      line.remove_prefix(mark + 2);
    }
    kept += '\n';
  }
  return kept;
}

/// Where the brace that `text` starts with closes.
std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '{') - static_cast<int>(text[at] == '}');
    if (depth == 0)
      return at;
  }
  return none;
}

void read_dialect(std::string_view line, ptx_module& module) {
  const std::vector<std::string_view> words = words_in(line);
  if (words.size() >= 3 && words[0] == "version") {
    module.dialect.version = static_cast<int>(read_integer(words[1]).value_or(0) % 1000 * 10 +
                                              read_integer(words[2]).value_or(0) % 10);
  } else if (words.size() >= 2 && words[0] == "target" && words[1].starts_with("sm_")) {
    const char* const end = words[1].data() + words[1].size();
    const char* const suffix = std::from_chars(words[1].data() + 3, end, module.dialect.architecture).ptr;
    module.dialect.suffix = suffix != end ? *suffix : '\0';
    module.is_debug = ranges::contains(words, "debug"sv);
  }
}

void add_function(std::string_view header, std::optional<std::string_view> body, ptx_module& module) {
  const bool is_kernel = header.starts_with(".entry");
  std::string_view rest = trimmed(from(header, header.find_first_of(" \t\n(")));
  if (rest.starts_with('('))
    rest = after(rest, rest.find(')'));
  const std::vector<std::string_view> words = words_in(rest.substr(0, rest.find('(')));
  if (words.empty() || (is_kernel && words.front().find("4weft6detail14snippet_kernel") == none))
    return;
  ptx_function& known = module.functions[std::string(words.front())];
  if (!known.body)
    known = {.header = std::string(header), .body = std::optional<std::string>(body)};
}

void add_item(std::string_view head, std::optional<std::string_view> body, ptx_module& module) {
  const std::string_view before_value = head.substr(0, head.find('='));
  if (const std::size_t start = std::min(before_value.find(".func"), before_value.find(".entry"));
      start != none) {
    add_function(trimmed(head.substr(start)), body, module);
    return;
  }
  const std::vector<std::string_view> words = words_in(before_value.substr(0, before_value.find('[')));
  if (!body && !words.empty())
    module.variables[std::string(words.back())] = trimmed(head);
}

std::vector<std::string> split_operands(std::string_view text) {
  std::vector<std::string> operands;
  int depth = 0;
  for (const char one : trimmed(text)) {
    if (operands.empty() || (one == ',' && depth == 0))
      operands.emplace_back();
    if (blanks.find(one) == none && (one != ',' || depth != 0))
      operands.back() += one;
    depth += static_cast<int>("([{"sv.find(one) != none) - static_cast<int>(")]}"sv.find(one) != none);
  }
  return operands;
}

ptx_statement read_statement(std::string_view text) {
  ptx_statement made;
  if (text.starts_with('.')) {
    made.opcode = std::string(text) + ";";
    return made;
  }
  const auto take_word = [&](std::string_view ends) {
    const std::string_view word = text.substr(0, text.find_first_of(ends));
    text = trimmed(text.substr(word.size()));
    return word;
  };
  if (text.starts_with('@'))
    made.guard = take_word(blanks);
  made.opcode = take_word(" \t\n([{%");
  made.operands = split_operands(text);
  return made;
}

/// The length of the label that `text` starts with, or zero.
std::size_t label_length(std::string_view text) {
  std::size_t name = 0;
  while (name < text.size() && is_word_character(text[name]))
    ++name;
  const std::size_t next = text.find_first_not_of(blanks, name);
  return name > 0 && next != none && text[next] == ':' ? next + 1 : 0;
}

} // namespace

std::optional<ptx_module> read_module(std::string_view text) {
  const std::string plain = without_comments(text);
  ptx_module module;
  module.hash = std::hash<std::string>{}(plain);
  for (std::string_view rest = trimmed(plain); !rest.empty(); rest = trimmed(rest)) {
    constexpr std::array lines{".version"sv, ".target"sv, ".address_size"sv};
    if (ranges::any_of(lines, [&](std::string_view start) { return rest.starts_with(start); })) {
      read_dialect(rest.substr(0, rest.find('\n')), module);
      rest = after(rest, rest.find('\n'));
      continue;
    }
    const std::size_t mark = rest.find_first_of(";{=");
    const bool has_body = mark != none && rest[mark] == '{';
    const std::size_t end = has_body ? closing_brace(rest.substr(mark)) : rest.find(';');
    if (end == none)
      return std::nullopt;
    if (has_body)
      add_item(rest.substr(0, mark), rest.substr(mark + 1, end - 1), module);
    else
      add_item(rest.substr(0, end), std::nullopt, module);
    rest = after(rest, has_body ? mark + end : end);
  }
  if (module.dialect.version <= 0 || module.dialect.architecture <= 0)
    return std::nullopt;
  return module;
}

bool ptx_statement::is_instruction() const {
  return !opcode.empty() && is_word_character(opcode.front()) && !opcode.ends_with(':');
}

std::string_view ptx_statement::mnemonic() const {
  return std::string_view(opcode).substr(0, opcode.find('.'));
}

bool ptx_statement::has(std::string_view modifier) const {
  return ranges::contains(words_in(opcode), modifier);
}

std::string_view ptx_statement::type() const {
  return std::string_view(opcode).substr(opcode.rfind('.') + 1);
}

std::string ptx_statement::text() const {
  if (!is_instruction())
    return opcode + "\n";
  return fmt::format("{}{}{} {};\n", guard, guard.empty() ? "" : " ", opcode, fmt::join(operands, ", "));
}

std::optional<std::vector<ptx_statement>> read_statements(std::string_view body) {
  std::vector<ptx_statement> all;
  for (body = trimmed(body); !body.empty(); body = trimmed(body)) {
    if (const std::size_t length = body.front() == '{' || body.front() == '}' ? 1 : label_length(body)) {
      all.push_back({.guard = {}, .opcode = std::string(body.substr(0, length)), .operands = {}});
      body.remove_prefix(length);
      continue;
    }
    const std::size_t end = body.find(';');
    if (end == none)
      return std::nullopt;
    if (end > 0)
      all.push_back(read_statement(body.substr(0, end)));
    body.remove_prefix(end + 1);
  }
  return all;
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size() && is_word_character(text[at]))
      continue;
    if (at > start)
      words.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return words;
}

std::size_t size_of_register(std::string_view name) {
  if (name.starts_with("%rd") || name.starts_with("%fd"))
    return 8;
  return name.starts_with("%rs") ? 2 : 4;
}

std::optional<ptx_address> read_address(std::string_view operand) {
  if (operand.size() < 3 || !operand.starts_with('[') || !operand.ends_with(']'))
    return std::nullopt;
  const std::string_view inside = operand.substr(1, operand.size() - 2);
  const std::size_t plus = inside.find('+');
  const std::optional<long long> offset = plus == none ? 0 : read_integer(inside.substr(plus + 1));
  if (!offset)
    return std::nullopt;
  return ptx_address{.base = inside.substr(0, plus), .offset = *offset};
}

std::optional<long long> read_integer(std::string_view word) {
  // Sums of a few such numbers cannot overflow.
  constexpr long long limit = 1LL << 48;
  long long number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size() || number < -limit || number > limit)
    return std::nullopt;
  return number;
}

} // namespace weft::detail
