#include "lowering/snippets/snippet_source.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <array>

namespace weft::detail {
namespace {

using namespace std::string_view_literals;

template <std::size_t Count>
bool starts_with_any(std::string_view word, const std::array<std::string_view, Count>& starts) {
  return ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

std::vector<std::string> declared_names(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const std::string_view one = list.substr(0, list.find(','));
    if (const auto words = words_in(one.substr(0, one.find('['))); !words.empty())
      names.emplace_back(words.back());
    list.remove_prefix(std::min(one.size() + 1, list.size()));
  }
  return names;
}

std::string_view in_brackets(std::string_view text, char open, char close) {
  const std::size_t start = text.find(open);
  return start == std::string_view::npos ? ""sv : text.substr(start + 1, text.find(close, start) - start - 1);
}

std::optional<routine> read_routine(const std::string& name, const ptx_function& function) {
  auto statements = function.body ? read_statements(*function.body) : std::nullopt;
  const std::size_t named = function.header.find(name);
  if (!statements || named == std::string::npos)
    return std::nullopt;
  const std::string_view header = function.header;
  const std::vector<std::string> results = declared_names(in_brackets(header.substr(0, named), '(', ')'));
  return routine{.name = name,
                 .header = function.header,
                 .statements = std::move(*statements),
                 .parameters = declared_names(in_brackets(header.substr(named), '(', ')')),
                 .result = results.empty() ? "" : results.front()};
}

/// What in `statement` assumes that the kernel is the function's own.
std::string_view obstacle_in(const ptx_statement& statement, bool is_tile) {
  constexpr std::array indices{"%tid"sv,      "%ntid"sv,   "%ctaid"sv,  "%nctaid"sv,       "%cluster"sv,
                               "%ncluster"sv, "%envreg"sv, "%gridid"sv, "%dynamic_smem"sv, "%total_smem"sv};
  const std::string_view mnemonic = statement.mnemonic();
  if (is_tile && !statement.operands.empty() && statement.operands.front() == "weft_barrier")
    return {};
  // An `adds` may be given sums there.
  if (statement.has("shared") && mnemonic != "isspacep" && mnemonic != "red" && !statement.has("to") &&
      !is_tile)
    return "it uses shared memory";
  if ((mnemonic == "bar" && !statement.has("warp")) || mnemonic == "barrier" || mnemonic == "griddepcontrol")
    return "it has a barrier";
  if (mnemonic == "exit")
    return "it ends its thread";
  if ((mnemonic == "shfl" || mnemonic == "vote") && !statement.has("sync"))
    return "it uses a warp intrinsic that newer GPUs lack";
  if (ranges::any_of(statement.operands,
                     [&](const std::string& operand) { return starts_with_any(operand, indices); }))
    return "it reads a thread's or a block's index";
  return {};
}

class gatherer {
public:
  gatherer(const ptx_module& module, bool is_tile) : module_(module), is_tile_(is_tile) {}

  std::optional<snippet_source> gather(std::string_view name) {
    wanted_.emplace_back(name);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t next = 0; next < wanted_.size(); ++next) {
      const auto found = module_.functions.find(wanted_[next]);
      auto read = found != module_.functions.end() ? read_routine(found->first, found->second) : std::nullopt;
      if (!read)
        return std::nullopt;
      for (const ptx_statement& statement : read->statements)
        examine(statement);
      made_.routines.push_back(std::move(*read));
    }
    const routine& own = made_.routines.front();
    const auto size = read_integer(in_brackets(own.header, '[', ']'));
    if (own.parameters.size() != 1 || !size || *size < 0)
      return std::nullopt;
    made_.closure_size = static_cast<std::size_t>(*size);
    find_closure_pointers(own);
    return std::move(made_);
  }

private:
  void refuse(std::string_view cause) {
    if (made_.obstacle.empty())
      made_.obstacle = cause;
  }

  void refuse_call(std::string_view cause) {
    made_.has_hidden_calls = true;
    refuse(cause);
  }

  void examine(const ptx_statement& statement) {
    refuse(obstacle_in(statement, is_tile_));
    if (statement.opcode.starts_with(".shared"))
      refuse("it uses shared memory");
    const bool calls = statement.mnemonic() == "call";
    if (calls && !module_.functions.contains(callee_of(statement)))
      refuse_call("it calls through a function pointer");
    for (const std::string& operand : statement.operands) {
      for (const std::string_view word : words_in(operand)) {
        if (const auto function = module_.functions.find(word); function != module_.functions.end())
          add_function(function->first, function->second, calls);
        else if (const auto variable = module_.variables.find(word); variable != module_.variables.end())
          add_variable(variable->first, variable->second);
      }
    }
  }

  void add_function(const std::string& name, const ptx_function& function, bool is_called) {
    constexpr std::array from_driver{"vprintf"sv, "__assertfail"sv, "malloc"sv, "free"sv};
    if (!is_called)
      refuse("it takes the address of a function");
    if (function.body) {
      if (!ranges::contains(wanted_, name))
        wanted_.push_back(name);
      return;
    }
    made_.externals[name] = function.header;
    if (!ranges::contains(from_driver, std::string_view(name)))
      refuse_call("it calls " + name + ", which its file does not define");
  }

  void add_variable(const std::string& name, const std::string& declaration) {
    constexpr std::array from_nvcc{"$str"sv, "__unnamed_"sv, "__cudart_"sv, "__const_$"sv};
    const std::vector<std::string_view> words =
        words_in(std::string_view(declaration).substr(0, declaration.find('=')));
    if (ranges::contains(words, "shared"sv))
      refuse("it uses shared memory");
    else if (starts_with_any(name, from_nvcc) && declaration.find('(') == std::string::npos)
      made_.tables[name] = declaration;
    else if (!ranges::contains(made_.variables, name))
      made_.variables.push_back(name);
  }

  void find_closure_pointers(const routine& own) {
    std::map<std::string_view, int> definitions;
    for (const ptx_statement& statement : own.statements)
      if (!statement.operands.empty() && !statement.operands.front().starts_with('['))
        for (const std::string_view word : words_in(statement.operands.front()))
          ++definitions[word];
    auto& pointers = made_.closure_pointers;
    pointers[own.parameters.front()] = 0;
    for (const ptx_statement& statement : own.statements) {
      const std::vector<std::string>& operands = statement.operands;
      if (operands.size() < 2 || definitions[operands[0]] != 1 || !pointers.contains(operands[1]))
        continue;
      const auto added = operands.size() == 3 ? read_integer(operands[2]) : std::nullopt;
      if (statement.mnemonic() == "mov" || statement.mnemonic() == "cvta")
        pointers[operands[0]] = pointers[operands[1]];
      else if (statement.mnemonic() == "add" && added && *added >= 0 && *added <= 1 << 16)
        pointers[operands[0]] = pointers[operands[1]] + *added;
    }
  }

  const ptx_module& module_;
  bool is_tile_;
  std::vector<std::string> wanted_;
  snippet_source made_;
};

} // namespace

std::optional<std::size_t> snippet_source::closure_offset(const ptx_statement& load) const {
  const auto address =
      load.mnemonic() == "ld" && load.operands.size() == 2 ? read_address(load.operands[1]) : std::nullopt;
  const auto pointer = address ? closure_pointers.find(address->base) : closure_pointers.end();
  if (!address || pointer == closure_pointers.end())
    return std::nullopt;
  const long long offset = pointer->second + address->offset;
  const std::size_t bytes = size_of_type(load.type()) * words_in(load.operands[0]).size();
  if (offset < 0 || bytes == 0 || static_cast<std::size_t>(offset) + bytes > closure_size)
    return std::nullopt;
  return static_cast<std::size_t>(offset);
}

std::optional<snippet_source> gather_source(const ptx_module& module, std::string_view name, bool is_tile) {
  return gatherer(module, is_tile).gather(name);
}

std::string_view callee_of(const ptx_statement& call) {
  for (const std::string& operand : call.operands)
    if (!operand.starts_with('('))
      return operand;
  return {};
}

std::size_t size_of_type(std::string_view type) {
  const long long bits = type.empty() ? 0 : read_integer(type.substr(1)).value_or(0);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? static_cast<std::size_t>(bits / 8) : 0;
}

std::optional<port_name> read_port(std::string_view word) {
  const bool is_output = word.starts_with("weft_out_");
  if (!is_output && !word.starts_with("weft_in_"))
    return std::nullopt;
  const std::string_view numbers = word.substr(is_output ? "weft_out_"sv.size() : "weft_in_"sv.size());
  const std::size_t gap = numbers.find('_');
  const auto argument = read_integer(numbers.substr(0, gap));
  const auto piece = read_integer(numbers.substr(gap + 1));
  if (!argument || !piece || *argument < 0 || *piece < 0)
    return std::nullopt;
  return port_name{.is_output = is_output,
                   .argument = static_cast<std::size_t>(*argument),
                   .piece = static_cast<std::size_t>(*piece)};
}

} // namespace weft::detail
