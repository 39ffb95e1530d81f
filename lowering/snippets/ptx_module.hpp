#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads as much of PTX as pasting needs. Damaged text gives nothing, or statements that mean nothing.
namespace weft::detail {

/// The dialect that some PTX is written in, or the newest that a device and its driver read.
struct ptx_dialect {
  /// Such as 87 for 8.7.
  int version = 0;
  /// Such as 90.
  int architecture = 0;
  /// 'a' or 'f' for code that is tied to that architecture, or else zero. A GPU reads with 'a', which admits
  /// only the tied code that is its own.
  char suffix = 0;
};

struct ptx_function {
  /// From `.func` or `.entry` to the end of the parameters.
  std::string header;
  /// What stands between its braces. Nothing if another file or the driver defines it.
  std::optional<std::string> body;
};

struct ptx_module {
  ptx_dialect dialect;
  /// Whether it was built with -G.
  bool is_debug = false;
  /// Tells its names from those of any other module.
  std::size_t hash = 0;
  /// Of the kernels, only the snippets.
  std::map<std::string, ptx_function, std::less<>> functions;
  /// Each one's declaration.
  std::map<std::string, std::string, std::less<>> variables;
};

std::optional<ptx_module> read_module(std::string_view text);

struct ptx_statement {
  /// Such as "@!%p1", or nothing.
  std::string guard;
  /// Such as "ld.global.f32". For a brace, a label or a directive, all of its text.
  std::string opcode;
  std::vector<std::string> operands;

  bool is_instruction() const;
  /// The opcode up to its first dot.
  std::string_view mnemonic() const;
  /// Whether the opcode has this between its dots, as "global" above.
  bool has(std::string_view modifier) const;
  /// What follows the last dot, as "f32" above.
  std::string_view type() const;
  std::string text() const;
};

/// Leaves out the line numbers.
std::optional<std::vector<ptx_statement>> read_statements(std::string_view body);

/// Every register, symbol and number in `text`, as views of it.
std::vector<std::string_view> words_in(std::string_view text);

/// The bytes of a register of numbers such as "%rd1", which nvcc names for its width.
std::size_t size_of_register(std::string_view name);

/// An operand such as "[%rd1+8]".
struct ptx_address {
  std::string_view base;
  long long offset = 0;
};

std::optional<ptx_address> read_address(std::string_view operand);
std::optional<long long> read_integer(std::string_view word);

} // namespace weft::detail
