#include "lowering/ir/walk.hpp"

#include <algorithm>
#include <iterator>

namespace weft::detail {
namespace {

template <bool Changes>
class operand_walk {
  template <class T>
  using part = std::conditional_t<Changes, T, const T>&;

public:
  operand_walk(const operand_visitor<Changes>& visit, statement_id statement)
      : visit_(visit), statement_(statement) {}

  void run(part<node> holder) const {
    if (holder.predicate)
      read(*holder.predicate);
    std::visit(*this, holder.form);
  }

  void operator()(part<assign_node> one) const { use(one.value), write(one.target); }
  void operator()(part<predicate_node> one) const { use(one.value), write(one.target); }
  void operator()(part<load_node> one) const { use(one.address), access_one(one.memory), write(one.target); }
  void operator()(part<store_node> one) const { use(one.address), use(one.value), access_one(one.memory); }
  void operator()(part<relay_node> one) const { use(one.from), use(one.to), access_all(one.memory); }
  void operator()(part<check_node> one) const { use(one.fails), use_all(one.details), use_all(one.problems); }
  void operator()(part<evaluate_node> one) const { call(one.call, statement_), write(one.target); }
  void operator()(part<progress_node> one) const { read(one.passes.held); }
  void operator()(part<set_condition_node> one) const { use(one.value); }
  void operator()(part<end_iteration_node> one) const { ask(one.request); }
  void operator()(part<cancellation_check_node> one) const { ask(one.request); }
  void operator()(part<periodic_check_node> one) const { ask(one.request); }
  void operator()(part<fill_node> one) const { access_one(one.memory); }
  void operator()(part<host_node> one) const { access_all(one.memory); }
  void operator()(part<branch_node> one) const { use(one.selector); }
  void operator()(part<loop_node> one) const { read(one.goes_on); }
  void operator()(part<batch_node> one) const { use(one.count), write(one.problem), ask(one.request); }

  void operator()(part<begin_launch_node> /*one*/) const {}
  void operator()(part<leave_node> /*one*/) const {}
  void operator()(part<sync_node> /*one*/) const {}
  void operator()(part<last_block_node> /*one*/) const {}
  void operator()(part<fork_node> /*one*/) const {}
  void operator()(part<region_node> /*one*/) const {}

  void operator()(part<once_node> one) const {
    call(one.call, statement_);
    if (one.result)
      use(*one.result);
  }

  void operator()(part<exchange_node> one) const {
    change(one.first), change(one.second), change(one.flipped);
    access_all(one.memory);
  }

  void operator()(part<receive_node> one) const {
    for (auto& parameter : one.parameters)
      write(parameter.held);
  }

  void operator()(part<parallel_loop> one) const {
    use(one.extent);
    for (auto& step : one.steps) {
      call(step.call, step.statement);
      if (step.reduces)
        use(step.reduces->identity), write(step.reduces->target);
    }
  }

  void operator()(part<copy_node> one) const {
    use(one.source);
    access_all(one.memory);
    if (const auto* const named = one.target.template as<register_expr>()) {
      std::remove_reference_t<part<register_id>> target = named->id;
      write(target);
      if constexpr (Changes)
        one.target = register_of(target, one.target.type());
    }
  }

  void operator()(part<step_node> one) const {
    for (auto& operand : one.operands)
      use(operand.value);
    access_all(one.memory);
    if (one.failed)
      write(*one.failed);
  }

private:
  template <class Function, class... Parts>
  static void offer(const Function& function, Parts&... parts) {
    if (function)
      function(parts...);
  }

  void use(part<expr> used) const { offer(visit_.uses, used); }
  void read(part<register_id> used) const { offer(visit_.reads, used); }
  void write(part<register_id> set) const { offer(visit_.writes, set); }
  void access_one(part<memory_access> used) const { offer(visit_.accesses, used); }

  /// A visitor that renames the register sees its old name both times.
  void change(part<register_id> both) const {
    std::remove_reference_t<part<register_id>> copy = both;
    read(copy);
    write(both);
  }

  void use_all(part<std::vector<expr>> all) const {
    for (auto& used : all)
      use(used);
  }

  void access_all(part<std::vector<memory_access>> all) const {
    for (auto& used : all)
      access_one(used);
  }

  void ask(part<stop_request> request) const {
    for (auto& entry : request.progress)
      read(entry.held);
  }

  void call(part<function_call> made, statement_id owner) const {
    offer(visit_.calls, made, owner);
    use_all(made.arguments);
    access_all(made.memory);
  }

  const operand_visitor<Changes>& visit_;
  statement_id statement_;
};

template <class Body, class Node>
std::span<Body> bodies_in(Node& holder) {
  if (auto* const fork = holder.template as<fork_node>())
    return fork->branches;
  if (auto* const branch = holder.template as<branch_node>())
    return branch->arms;
  if (auto* const loop = holder.template as<loop_node>())
    return {&loop->iteration, 1};
  if (auto* const batch = holder.template as<batch_node>())
    return {&batch->work, 1};
  if (auto* const region = holder.template as<region_node>())
    return {&region->content, 1};
  return {};
}

} // namespace

std::span<body> bodies_of(node& holder) { return bodies_in<body>(holder); }
std::span<const body> bodies_of(const node& holder) { return bodies_in<const body>(holder); }

void change_operands(node& holder, const operand_visitor<true>& visit) {
  operand_walk<true>(visit, holder.statement).run(holder);
}

void visit_operands(const node& holder, const operand_visitor<false>& visit) {
  operand_walk<false>(visit, holder.statement).run(holder);
}

int widest_tile(const body& nodes) {
  int widest = 1;
  for_each_node(nodes, [&](const node& inner) {
    if (const auto* const loop = inner.as<parallel_loop>())
      widest = std::max(widest, loop->steps.front().call.tile.value_or(tile_needs{}).threads);
  });
  return widest;
}

void for_each_mention(const node& root, const std::function<void(register_id)>& visit) {
  const operand_visitor<false> mentions{
      .uses = [&](const expr& used) { for_each_register(used, visit); }, .reads = visit, .writes = visit};
  for_each_node(root, [&](const node& inner) { visit_operands(inner, mentions); });
}

void for_each_statement(const node& holder, const std::function<void(statement_id)>& visit) {
  if (const auto* const loop = holder.as<parallel_loop>())
    for (const element_step& step : loop->steps)
      visit(step.statement);
  else
    visit(holder.statement);
}

void rename_registers(body& nodes, const std::unordered_map<register_id, register_id>& renamed) {
  const auto rename = [&](register_id& id) {
    if (const auto found = renamed.find(id); found != renamed.end())
      id = found->second;
  };
  const auto rename_in = [&](expr& source) {
    source = substituted(source, [&](const expr& part) -> std::optional<expr> {
      const auto* const named = part.as<register_expr>();
      if (named == nullptr || !renamed.contains(named->id))
        return std::nullopt;
      return register_of(renamed.at(named->id), part.type());
    });
  };
  const auto rename_view = [&](memory_access& used) {
    if (used.elements)
      rename_in(*used.elements);
  };
  for_each_node(nodes, [&](node& inner) {
    change_operands(inner, {.uses = rename_in, .reads = rename, .writes = rename, .accesses = rename_view});
  });
}

void for_each_graph_body(body& root, const std::function<void(body&)>& rewrite) {
  for (node& child : root)
    if (!child.is<region_node>())
      for (body& inner : bodies_of(child))
        for_each_graph_body(inner, rewrite);
  rewrite(root);
}

void rewrite_nodes(body& nodes, const std::function<void(node, body&)>& replace) {
  body out;
  out.reserve(nodes.size());
  for (node& current : nodes)
    replace(std::move(current), out);
  nodes = std::move(out);
}

void append(body& out, body added) {
  out.insert(out.end(), std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
}

} // namespace weft::detail
