#pragma once

#include "lowering/snippets/evidence.hpp"

#include <variant>

namespace weft::detail {

// PTX that is ready to paste is text with holes.

/// It stands for a register, or for an input a number too.
struct port_hole {
  port_name port;
};

/// It stands for statements that set the register `weft_symbol` to the address of the function object, or of
/// a variable.
struct closure_hole {};
struct variable_hole {
  std::size_t variable = 0;
};

/// It stands for a statement that loads one member of the function object.
struct closure_load_hole {
  std::string guard;
  std::string type;
  std::string target;
  std::size_t offset = 0;
  /// Whether it is an integer and no pointer, so that its value may go into the text.
  bool is_number = false;
};

/// An integer that is an argument or a member of the function object, so that its value may be known.
using number_source = std::variant<port_hole, closure_load_hole>;

/// It stands for a `div` or `rem` by such a number.
struct division_hole {
  ptx_statement division;
  number_source divisor;
};

using ptx_template = std::vector<
    std::variant<std::string, port_hole, closure_hole, variable_hole, closure_load_hole, division_hole>>;

/// Something that stands outside the kernel, once however often it is named.
struct neighbour {
  /// It is apart from those of other modules.
  std::string name;
  std::string declaration;
  ptx_template definition;
};

struct snippet {
  ptx_dialect dialect;
  evidence seen;
  /// About how many 32-bit registers it needs.
  int registers = 0;
  /// Why it cannot be pasted, or nothing.
  std::string obstacle;
  std::vector<std::string> variables;
  /// The bytes of the function object that it takes as a kernel's parameter.
  std::size_t closure_size = 0;
  /// Whether it takes the address of the function object through a port instead.
  bool has_large_closure = false;
  ptx_template body;
  std::vector<neighbour> neighbours;
};

/// Nothing if `module` has no such snippet, or one that does not fit `function`.
std::optional<snippet> read_snippet(const ptx_module& module, std::string_view name,
                                    const function_type& function);

/// The bytes of each piece in which a value passes a port, and their number.
std::size_t piece_size(data_type type);
std::size_t piece_count(data_type type);

} // namespace weft::detail
