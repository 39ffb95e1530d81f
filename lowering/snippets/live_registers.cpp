#include "lowering/snippets/live_registers.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

/// From one statement to another, by their numbers.
struct statement_span {
  std::size_t first = 0;
  std::size_t last = 0;
};

} // namespace

int live_registers(const routine& own) {
  std::map<std::string_view, statement_span> lives;
  std::map<std::string, std::size_t> labels;
  std::vector<statement_span> loops;
  for (std::size_t number = 0; number < own.statements.size(); ++number) {
    const ptx_statement& statement = own.statements[number];
    if (statement.opcode.ends_with(':'))
      labels.emplace(statement.opcode, number);
    for (const std::string& operand : statement.operands) {
      if (const auto start = labels.find(operand + ":"); start != labels.end())
        loops.push_back({.first = start->second, .last = number});
      for (const std::string_view word : words_in(operand))
        if (word.starts_with("%r") || word.starts_with("%f"))
          lives.try_emplace(word, statement_span{.first = number}).first->second.last = number;
    }
  }
  std::vector<int> changes(own.statements.size() + 1);
  for (auto& [name, life] : lives) {
    for (const statement_span& loop : loops)
      if (life.first < loop.first && life.last >= loop.first)
        life.last = std::max(life.last, loop.last);
    const int words = size_of_register(name) == 8 ? 2 : 1;
    changes[life.first] += words;
    changes[life.last] -= words;
  }
  int live = 0;
  int most = 0;
  for (const int change : changes)
    most = std::max(most, live += change);
  return most;
}

} // namespace weft::detail
