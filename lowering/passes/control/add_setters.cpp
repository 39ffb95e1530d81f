#include "lowering/passes/passes.hpp"

namespace weft::detail {
namespace {

node setter_for(const ir& program, const node& conditional) {
  const auto* const branch = conditional.as<branch_node>();
  // After a stop no body is to run. For a SWITCH, that takes a value past its bodies.
  const auto none = static_cast<unsigned>(branch != nullptr && branch->is_switch() ? branch->arms.size() : 0);
  const expr value =
      branch != nullptr ? branch->selector : read(program, conditional.as<loop_node>()->goes_on);
  node setter =
      beside(conditional, set_condition_node{.value = convert(value, unsigned_type), .after_stop = none});
  setter.place.handle = conditional.place.handle;
  return setter;
}

void add_for(ir& program, node& conditional, body& before) {
  conditional.place.handle = program.handle_count++;
  add_note(program, conditional.statement, "runs as a conditional node");
  // A handle's default applies once a launch, so even a loop that always starts needs a setter before it.
  before.push_back(setter_for(program, conditional));
  if (auto* const loop = conditional.as<loop_node>()) {
    node setter = before.back();
    setter.stops.watched = 0;
    for_each_node(loop->iteration,
                  [&](const node& inner) { setter.stops.watched |= inner.stops.watched | inner.stops.own; });
    loop->iteration.push_back(std::move(setter));
  }
}

} // namespace

void add_setters(ir& program) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    rewrite_nodes(nodes, [&](node current, body& out) {
      if (current.is<branch_node, loop_node>())
        add_for(program, current, out);
      out.push_back(std::move(current));
    });
  });
}

} // namespace weft::detail
