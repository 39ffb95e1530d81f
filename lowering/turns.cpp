#include "lowering/turns.hpp"

#include "lowering/node_queries.hpp"

#include <range/v3/algorithm/any_of.hpp>

namespace weft::detail {

bool needs_conditional(const block& branch) { return ranges::any_of(branch, has_conditional_node); }

bool may_be_endless(const node& root) {
  return (root.kind == node_kind::loop && !root.bounded) ||
         ranges::any_of(root.bodies, [](const block& body) { return may_be_endless(body); });
}

bool may_be_endless(const block& nodes) {
  return ranges::any_of(nodes, [](const node& held) { return may_be_endless(held); });
}

} // namespace weft::detail
