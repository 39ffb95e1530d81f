#include "lowering/snippets/snippet.hpp"

#include "lowering/snippets/live_registers.hpp"
#include "lowering/snippets/simplify.hpp"

#include <weft/dsl/function/snippet.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/find.hpp>

namespace weft::detail {
namespace {

void replace_modifier(std::string& opcode, std::string_view modifier, std::string_view replacement) {
  if (const std::size_t at = opcode.find(modifier); at != std::string::npos)
    opcode.replace(at, modifier.size(), replacement);
}

/// The type of what passes the port of an argument.
data_type passed_type(const parameter_type& parameter) {
  if (parameter.kind == parameter_kind::array || parameter.kind == parameter_kind::failure)
    return data_type_of<raw_array>();
  if (parameter.kind == parameter_kind::sums)
    return data_type_of<sums_place>();
  if (parameter.kind == parameter_kind::tile)
    return data_type_of<tile_place>();
  return parameter.type.size == 0 || parameter.by_address ? data_type_of<index_t>() : parameter.type;
}

bool is_wide_integer(std::string_view type) {
  return size_of_type(type) >= 4 && (type.starts_with('s') || type.starts_with('u'));
}

/// Whether it passes on any number below 2^31 unchanged.
bool copies_integer(const ptx_statement& statement) {
  constexpr std::string_view conversion = "cvt.s64.s32";
  const std::string_view opcode = statement.opcode;
  return statement.operands.size() == 2 &&
         (statement.mnemonic() == "mov" ||
          (statement.mnemonic() == "cvt" && opcode.size() == conversion.size() &&
           is_wide_integer(opcode.substr(4, 3)) && is_wide_integer(statement.type())));
}

class template_writer {
public:
  template_writer(const snippet_source& source, const function_type& function, std::size_t module,
                  snippet& made)
      : source_(source), function_(function), prefix_(fmt::format("m{:x}_", module)), made_(made) {}

  /// Returns whether all ports are as the function's type says.
  bool write() {
    const std::span<const routine> routines = source_.routines;
    add_text(made_.body, "{\n");
    for (const ptx_statement& statement : routines.front().statements)
      add_own(statement);
    add_text(made_.body, "weft_return:\n}\n");
    for (const auto& [name, header] : source_.externals)
      made_.neighbours.push_back(
          {.name = name, .declaration = ".extern " + header + ";\n", .definition = {}});
    for (const auto& [name, declaration] : source_.tables)
      add_table(name, declaration);
    for (const routine& called : routines.subspan(1))
      add_routine(called);
    return fits_;
  }

private:
  static void add_text(ptx_template& out, std::string_view text) {
    if (out.empty() || !std::holds_alternative<std::string>(out.back()))
      out.emplace_back(std::string());
    std::get<std::string>(out.back()) += text;
  }

  /// `text` with the module's own names apart from any other's, and `symbol` as `weft_symbol`.
  std::string renamed(std::string_view text, std::string_view symbol = {}) const {
    std::string out;
    std::size_t done = 0;
    for (const std::string_view word : words_in(text)) {
      const auto start = static_cast<std::size_t>(word.begin() - text.begin());
      out += text.substr(done, start - done);
      if (source_.tables.contains(word) || ranges::contains(source_.routines, word, &routine::name))
        out += prefix_;
      out += word == symbol ? "weft_symbol" : word;
      done = start + word.size();
    }
    return out.append(text.substr(done));
  }

  void add_table(const std::string& name, const std::string& declaration) {
    const std::size_t start = std::min(declaration.find(".align"), declaration.size());
    made_.neighbours.push_back({.name = prefix_ + name,
                                .declaration = ".global " + renamed(declaration.substr(start)) + ";\n",
                                .definition = {}});
  }

  void add_routine(const routine& called) {
    const std::string header = renamed(called.header);
    neighbour added{
        .name = prefix_ + called.name, .declaration = header + ";\n", .definition = {header + "\n{\n"}};
    for (const ptx_statement& statement : called.statements)
      add_statement(added.definition, statement);
    add_text(added.definition, "}\n");
    made_.neighbours.push_back(std::move(added));
  }

  void add_statement(ptx_template& out, ptx_statement statement) {
    if (!statement.is_instruction()) {
      add_text(out, statement.text());
      return;
    }
    // A `__constant__` variable of another module is reached as global memory. And what one kernel only read,
    // a generated kernel may have written a step before.
    replace_modifier(statement.opcode, ".const.", ".global.");
    replace_modifier(statement.opcode, ".nc.", ".");
    replace_modifier(statement.opcode, "ldu.", "ld.");
    const std::string text = statement.text();
    for (const std::string_view word : words_in(text)) {
      const auto variable = ranges::find(source_.variables, word);
      const bool is_closure = word == source_.routines.front().parameters.front();
      if (variable == source_.variables.end() && !is_closure)
        continue;
      add_text(out, "{\n.reg .b64 weft_symbol;\n");
      if (is_closure) {
        made_.closure_size = source_.closure_size;
        out.emplace_back(closure_hole{});
      } else {
        out.emplace_back(variable_hole{static_cast<std::size_t>(variable - source_.variables.begin())});
      }
      add_text(out, renamed(text, word) + "}\n");
      return;
    }
    add_text(out, renamed(text));
  }

  void note_number(std::string_view target, const number_source& source) {
    if (const auto known = settings_.find(target); known != settings_.end() && known->second == 1)
      numbers_.emplace(target, source);
  }

  /// Returns whether `statement` divides by one of the `numbers_`, and has been added.
  bool follow_numbers(const ptx_statement& statement) {
    const auto source =
        statement.operands.empty() ? numbers_.end() : numbers_.find(statement.operands.back());
    if (source == numbers_.end())
      return false;
    if (copies_integer(statement))
      note_number(statement.operands.front(), source->second);
    if ((statement.mnemonic() != "div" && statement.mnemonic() != "rem") || statement.operands.size() != 3 ||
        !is_wide_integer(statement.type()))
      return false;
    made_.body.emplace_back(division_hole{.division = statement, .divisor = source->second});
    return true;
  }

  void add_closure_loads(const ptx_statement& load, std::size_t offset) {
    made_.closure_size = source_.closure_size;
    for (const std::string_view target : words_in(load.operands.front())) {
      const closure_load_hole member{.guard = load.guard,
                                     .type = std::string(load.type()),
                                     .target = std::string(target),
                                     .offset = offset,
                                     .is_number = !load.type().starts_with('f') && target.starts_with("%r") &&
                                                  !made_.seen.pointers.contains({.offset = offset})};
      if (target != "_")
        made_.body.emplace_back(member);
      note_number(target, member);
      offset += size_of_type(load.type());
    }
  }

  bool fits(const port_name& port, std::size_t bytes) const {
    data_type type = function_.result;
    if (port.argument < function_.parameter_count) {
      const parameter_type& parameter = function_.parameters[port.argument];
      if (port.is_output && (parameter.kind != parameter_kind::element_out || parameter.by_address))
        return false;
      type = passed_type(parameter);
    } else if (port.argument == closure_port && !port.is_output) {
      type = data_type_of<index_t>();
    } else if (port.argument != result_port || !port.is_output) {
      return false;
    }
    return port.piece < piece_count(type) && bytes == piece_size(type);
  }

  void add_port(const ptx_statement& move, const port_name& port) {
    fits_ = fits_ && move.mnemonic() == "mov" && fits(port, size_of_type(move.type()));
    made_.has_large_closure = made_.has_large_closure || port.argument == closure_port;
    add_text(made_.body, move.opcode + " " + (port.is_output ? "" : move.operands[0] + ", "));
    made_.body.emplace_back(port_hole{port});
    if (!port.is_output)
      note_number(move.operands[0], port_hole{port});
    add_text(made_.body, (port.is_output ? ", " + move.operands[1] : "") + ";\n");
  }

  void add_own(ptx_statement statement) {
    if (const auto offset = source_.closure_offset(statement)) {
      add_closure_loads(statement, *offset);
      return;
    }
    if (statement.operands.size() == 2) {
      for (const std::string& operand : statement.operands) {
        if (const auto port = read_port(operand)) {
          add_port(statement, *port);
          return;
        }
      }
    }
    if (follow_numbers(statement))
      return;
    if (statement.mnemonic() == "ret")
      statement = {.guard = statement.guard, .opcode = "bra", .operands = {"weft_return"}};
    if (statement.opcode.find(" weft_in_") == std::string::npos &&
        statement.opcode.find(" weft_out_") == std::string::npos)
      add_statement(made_.body, std::move(statement));
  }

  const snippet_source& source_;
  const function_type& function_;
  std::string prefix_;
  snippet& made_;
  bool fits_ = true;
  std::map<std::string, int, std::less<>> settings_ = count_settings(source_.routines.front());
  /// Where the registers that only one statement sets get their value.
  std::map<std::string, number_source, std::less<>> numbers_;
};

} // namespace

std::optional<snippet> read_snippet(const ptx_module& module, std::string_view name,
                                    const function_type& function) {
  const bool is_tile = function.parameter_count != 0 &&
                       function.parameters[function.parameter_count - 1].kind == parameter_kind::tile;
  std::optional<snippet_source> source = gather_source(module, name, is_tile);
  if (!source || source->closure_size > max_inline_closure)
    return std::nullopt;
  snippet made;
  made.dialect = module.dialect;
  made.seen = examine_source(*source, {function.parameters, function.parameter_count});
  made.obstacle = source->obstacle;
  made.variables = source->variables;
  for (const routine& one : source->routines)
    made.registers += live_registers(one);
  promote_stack(source->routines.front());
  narrow_indices(source->routines.front());
  if (!template_writer(*source, function, module.hash, made).write())
    return std::nullopt;
  return made;
}

std::size_t piece_size(data_type type) { return type.alignment >= 8 ? 8 : 4; }

std::size_t piece_count(data_type type) { return (type.size + piece_size(type) - 1) / piece_size(type); }

} // namespace weft::detail
