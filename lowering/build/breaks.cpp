#include "lowering/build/breaks.hpp"

#include <utility>

namespace weft::detail {
namespace {

/// Returns the last `break_if` in `nodes` that leaves the loop, if there is one.
std::optional<statement_id> skip_in(body& nodes, register_id goes_on) {
  std::optional<statement_id> last_break;
  // Each stretch between breaks is a branch of its own, so many breaks do not nest deeply.
  bool stretch_open = false;
  rewrite_nodes(nodes, [&](node current, body& out) {
    std::optional<statement_id> breaks;
    if (const auto* const set = current.as<assign_node>(); set != nullptr && set->target == goes_on)
      breaks = current.statement;
    if (auto* const branch = current.as<branch_node>())
      for (body& arm : branch->arms)
        if (const auto inner = skip_in(arm, goes_on))
          breaks = inner;

    if (last_break && !std::exchange(stretch_open, true))
      out.push_back({.form = branch_node{.selector = register_of(goes_on, bool_type), .arms = {body{}}},
                     .statement = *last_break});
    (last_break ? bodies_of(out.back()).front() : out).push_back(std::move(current));
    if (breaks) {
      last_break = breaks;
      stretch_open = false;
    }
  });
  return last_break;
}

} // namespace

bool skip_after_breaks(body& iteration, register_id goes_on) {
  return skip_in(iteration, goes_on).has_value();
}

} // namespace weft::detail
