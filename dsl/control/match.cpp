#include <weft/dsl/control/match.hpp>

#include <utility>

namespace weft::detail {

syntax_ptr make_match(value_ptr key, const std::vector<const untyped_arm*>& arms) {
  syntax node;
  node.kind = syntax_kind::match;
  node.location = arms.empty() ? std::source_location{} : arms.front()->location;
  node.selector = std::move(key);
  for (const untyped_arm* given : arms) {
    node.children.push_back(syntax_of(*given));
    node.arm_keys.emplace_back(given->keys.begin(), given->keys.end());
  }
  return share(std::move(node));
}

} // namespace weft::detail
