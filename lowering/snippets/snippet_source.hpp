#pragma once

#include "lowering/snippets/ptx_module.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

struct routine {
  std::string name;
  std::string header;
  std::vector<ptx_statement> statements;
  /// The names of its parameters, and of its result if it has one.
  std::vector<std::string> parameters;
  std::string result;
};

/// A snippet with all of its module that it names, directly or through its calls.
struct snippet_source {
  /// The snippet comes first.
  std::vector<routine> routines;
  /// The declarations of functions that the driver defines.
  std::map<std::string, std::string, std::less<>> externals;
  /// The declarations of strings and tables that nvcc made. Nothing writes them, so a copy will do.
  std::map<std::string, std::string, std::less<>> tables;
  /// The user's `__device__` and `__constant__` variables.
  std::vector<std::string> variables;
  /// Why it cannot be pasted, or nothing.
  std::string obstacle;
  /// Whether it calls code that is not among the `routines`, other than `printf` and the like.
  bool has_hidden_calls = false;

  std::size_t closure_size = 0;
  /// The snippet's parameter, and the registers that always point at one place in it.
  std::map<std::string, long long, std::less<>> closure_pointers;

  /// Where in the function object `load`, a statement of the snippet itself, reads.
  std::optional<std::size_t> closure_offset(const ptx_statement& load) const;
};

/// That of a `tiles` may use the shared memory and the barrier that it is given.
std::optional<snippet_source> gather_source(const ptx_module& module, std::string_view name, bool is_tile);

/// The function that a `call` names.
std::string_view callee_of(const ptx_statement& call);

/// The bytes of a type such as "f32", or zero.
std::size_t size_of_type(std::string_view type);

/// A register of `dsl/detail/function/snippet.hpp`.
struct port_name {
  bool is_output = false;
  std::size_t argument = 0;
  std::size_t piece = 0;
};

std::optional<port_name> read_port(std::string_view word);

} // namespace weft::detail
