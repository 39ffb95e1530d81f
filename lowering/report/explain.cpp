#include "lowering/report/explain.hpp"

#include "lowering/report/loop_summary.hpp"

#include <fmt/format.h>

#include <cctype>
#include <unordered_map>

namespace weft::detail {
namespace {

/// A line of source that a loop on the host repeats is listed this often.
constexpr std::size_t most_alike = 4;
constexpr std::size_t most_summaries = 8;

struct entry {
  std::string text;
  std::size_t left_out = 0;
};

/// Drops entries that come from one line and differ only in their numbers.
class listing {
public:
  void add(const statement& subject, std::string text) {
    std::string pattern = text;
    std::erase_if(pattern, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    group& alike =
        groups_[fmt::format("{} {} {}", subject.source->location.line(), subject.caller.line(), pattern)];
    if (++alike.count > most_alike) {
      ++entries_[alike.last].left_out;
      return;
    }
    alike.last = entries_.size();
    entries_.push_back({.text = std::move(text)});
  }

  std::size_t size() const { return entries_.size(); }

  std::string first(std::size_t count) const {
    std::string text;
    for (const entry& one : std::span(entries_).first(std::min(count, size())))
      text += one.left_out == 0 ? one.text : fmt::format("{}and {} more like it\n", one.text, one.left_out);
    return text;
  }

private:
  struct group {
    std::size_t count = 0;
    std::size_t last = 0;
  };

  std::vector<entry> entries_;
  std::unordered_map<std::string, group> groups_;
};

std::string decisions_about(const ir& program, statement_id which) {
  const statement& explained = program.statements[which];
  std::string text = describe(program, which) + "\n";
  if (explained.fusion_partner) {
    const std::string other = describe(program, *explained.fusion_partner);
    text += explained.fusion_obstacle.empty()
                ? fmt::format("  fused with {}\n", other)
                : fmt::format("  not fused with {}: {}\n", other, explained.fusion_obstacle);
  }
  for (const std::string& note : explained.notes)
    text += fmt::format("  {}\n", note);
  return text;
}

} // namespace

std::string explain(const ir& program) {
  std::string text;
  for (const std::string& advice : program.advice)
    text += advice + "\n";
  listing loops;
  for (auto& [loop, summary] : summarise_loops(program))
    loops.add(program.statements[loop], std::move(summary));
  text += loops.first(most_summaries);
  if (loops.size() > most_summaries)
    text += "The other loops are listed below.\n";
  if (!text.empty())
    text += "\n";
  listing statements;
  for (statement_id which = 0; which < program.statements.size(); ++which)
    statements.add(program.statements[which], decisions_about(program, which));
  return text + statements.first(statements.size());
}

} // namespace weft::detail
