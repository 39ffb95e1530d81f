#include "lowering/analysis/effects.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>

namespace weft::detail {
namespace {

/// Enough for the steps of one fused loop, and it keeps the pass linear.
constexpr std::size_t most_remembered = 64;

/// `passed` are conditions that are known to be false.
void drop_in(body& nodes, std::vector<expr> passed) {
  rewrite_nodes(nodes, [&](node current, body& out) {
    if (const auto* const check = current.as<check_node>()) {
      if (ranges::contains(passed, check->fails))
        return;
      if (passed.size() == most_remembered)
        passed.erase(passed.begin());
      passed.push_back(check->fails);
    } else if (!passed.empty()) {
      for (const register_id changed : effects_of(current).writes)
        std::erase_if(passed, [&](const expr& known) { return reads_register(known, changed); });
    }
    for (body& inner : bodies_of(current))
      drop_in(inner, passed);
    out.push_back(std::move(current));
  });
}

} // namespace

void drop_repeated_checks(ir& program) { drop_in(program.nodes, {}); }

} // namespace weft::detail
