#include "lowering/analysis/address_set.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/passes/passes.hpp"

namespace weft::detail {
namespace {

/// The address of the first element, if all that uses the same memory by element agrees on that. Beside the
/// leader's other work on that memory, a store is better left with the leader.
std::optional<expr> elements_around(const memory_access& stored, const thread_accesses& others) {
  std::optional<expr> first;
  for (const thread_access& other : others) {
    const memory_access& used = other.memory;
    if (!conflict(stored, used) || (!used.elements && !other.by_leader))
      continue;
    const bool lines_up = used.element_size == stored.element_size &&
                          used.begin % used.element_size == stored.begin % used.element_size;
    const bool has_strides = used.elements && used.elements->type() != word_type;
    if (other.by_leader || other.vectorised || has_strides || !lines_up || (first && first != used.elements))
      return std::nullopt;
    first = used.elements;
  }
  return first;
}

/// Its address has to mean the same wherever in the loop it is worked out.
bool is_fixed_or_flipped(const expr& first, const node& loop) {
  const auto* const held = first.as<register_expr>();
  return is_constant(first) ||
         (held != nullptr && any_node(loop, [&](const node& inner) {
            const auto* const flip = inner.as<exchange_node>();
            return flip != nullptr && (flip->first == held->id || flip->second == held->id);
          }));
}

void choose_in(node& loop) {
  thread_accesses others;
  for_each_node(loop, [&](const node& inner) {
    if (!inner.is_construct() && !inner.is<store_node>())
      for (thread_access& one : thread_accesses_of(inner))
        others.push_back(std::move(one));
  });
  for_each_node(loop, [&](node& inner) {
    auto* const store = inner.as<store_node>();
    if (store == nullptr || store->memory.element_size == 0)
      return;
    if (const std::optional<expr> first = elements_around(store->memory, others);
        first && is_fixed_or_flipped(*first, loop))
      store->memory.elements = first;
  });
}

void choose_in_outer_loops(body& nodes) {
  for (node& current : nodes) {
    if (current.is<loop_node>())
      choose_in(current);
    else
      for (body& inner : bodies_of(current))
        choose_in_outer_loops(inner);
  }
}

} // namespace

void store_by_owners(ir& program) {
  for_each_graph_body(program.nodes, [](body& nodes) {
    for (node& current : nodes)
      if (auto* const region = current.as<region_node>();
          region != nullptr && region->team.blocks > 1 && region->team.copies == 0)
        choose_in_outer_loops(region->content);
  });
}

} // namespace weft::detail
