#pragma once

#include "lowering/ir/node.hpp"

#include <functional>
#include <span>
#include <type_traits>
#include <unordered_map>

// Ways through the IR.
namespace weft::detail {

/// For `std::visit`.
template <class... Cases>
// NOLINTNEXTLINE(misc-multiple-inheritance): that is how it gets their call operators.
struct overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
overloaded(Cases...) -> overloaded<Cases...>;

std::span<body> bodies_of(node& holder);
std::span<const body> bodies_of(const node& holder);

/// Sees the operands of one node, and not those of its bodies. Any of the functions may be empty.
template <bool Changes>
struct operand_visitor {
  template <class T>
  using part = std::function<void(std::conditional_t<Changes, T, const T>&)>;

  part<expr> uses{};
  /// For a register that it reads other than through an expression.
  part<register_id> reads{};
  part<register_id> writes{};
  part<memory_access> accesses{};
  /// With the statement that it belongs to.
  std::function<void(std::conditional_t<Changes, function_call, const function_call>&, statement_id)> calls{};
};

void change_operands(node& holder, const operand_visitor<true>& visit);
void visit_operands(const node& holder, const operand_visitor<false>& visit);

/// Calls `visit` on `root`, a node or a body, and on every node inside it, outer nodes first.
template <class Root, class Visit>
void for_each_node(Root& root, const Visit& visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Root>, node>) {
    visit(root);
    for (auto& inner : bodies_of(root))
      for_each_node(inner, visit);
  } else {
    for (auto& child : root)
      for_each_node(child, visit);
  }
}

template <class Root, class Test>
bool any_node(const Root& root, const Test& test) {
  bool found = false;
  for_each_node(root, [&](const node& inner) { found = found || test(inner); });
  return found;
}

/// Whether `root` is or holds a node of one of the `Forms`.
template <class... Forms, class Root>
bool holds(const Root& root) {
  return any_node(root, [](const node& inner) { return inner.is<Forms...>(); });
}

/// The threads of the largest tile of a pasted `tiles` in `nodes`, or 1.
int widest_tile(const body& nodes);

/// Calls `visit` on each mention of a register in `root`.
void for_each_mention(const node& root, const std::function<void(register_id)>& visit);

/// Calls `visit` with the statement of `holder`, or of each step of a parallel loop.
void for_each_statement(const node& holder, const std::function<void(statement_id)>& visit);

/// Replaces each register of `nodes` that has another in `renamed`.
void rename_registers(body& nodes, const std::unordered_map<register_id, register_id>& renamed);

/// Calls `rewrite` on `root` and on every body inside it that no region holds, inner bodies first.
void for_each_graph_body(body& root, const std::function<void(body&)>& rewrite);

/// Replaces each node of `nodes` with what `replace(node, out)` adds to `out`.
void rewrite_nodes(body& nodes, const std::function<void(node, body&)>& replace);

/// The same for the nodes of one `Form`.
template <class Form, class Replace>
void rewrite_each(body& nodes, const Replace& replace) {
  rewrite_nodes(nodes, [&](node current, body& out) {
    if (current.is<Form>())
      replace(std::move(current), out);
    else
      out.push_back(std::move(current));
  });
}

void append(body& out, body added);

} // namespace weft::detail
