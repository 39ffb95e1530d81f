#include "lowering/analysis/effects.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/none_of.hpp>

#include <map>

namespace weft::detail {
namespace {

class var_pinner {
public:
  var_pinner(ir& program, const effects& all)
      : program_(program), in_memory_(all.memory), has_opaque_step_(all.opaque) {}

  void rewrite(node current, body& out) {
    // The copies of an `on_host` run even after a stop, but what they take need not be loaded then.
    const bool unguarded = current.unguarded && program_.statements[current.statement].source->unguarded;
    node user = beside(current, sync_node{});
    user.predicate = current.predicate;
    user.unguarded = unguarded;

    std::map<register_id, expr> loaded;
    const auto load = [&](const expr& part) -> std::optional<expr> {
      const auto* const named = part.as<register_expr>();
      const std::optional<memory_access> memory = named != nullptr ? pinned(named->id) : std::nullopt;
      if (!memory)
        return std::nullopt;
      if (!loaded.contains(named->id)) {
        const register_id copy = add_temporary(program_, part.type());
        out.push_back(
            serving(user, load_node{.target = copy, .address = place_of(*memory), .memory = *memory}));
        loaded.emplace(named->id, read(program_, copy));
      }
      return loaded.at(named->id);
    };
    const auto redirect = [&](expr& used) { used = substituted(used, load); };
    change_operands(current, {.uses = redirect, .accesses = [&](memory_access& used) {
                                if (used.elements)
                                  redirect(*used.elements);
                              }});

    if (const auto* const set = current.as<assign_node>())
      if (const std::optional<memory_access> memory = pinned(set->target))
        current.form = store_to(*memory, set->value);
    body after;
    change_operands(current, {.writes = [&](register_id& target) {
                      if (const std::optional<memory_access> memory = pinned(target)) {
                        target = add_temporary(program_, program_.registers[target].type);
                        after.push_back(serving(user, store_to(*memory, read(program_, target))));
                      }
                    }});
    out.push_back(std::move(current));
    append(out, std::move(after));
  }

private:
  std::optional<memory_access> pinned(register_id id) const {
    const register_info& held = program_.registers[id];
    if (!held.address || !held.is_variable() ||
        !(in_memory_.find(held.address->offset) || (has_opaque_step_ && held.is_exposed)))
      return std::nullopt;
    return memory_access{.begin = held.address->offset, .end = held.address->offset + held.type.size};
  }

  static expr place_of(const memory_access& var) { return address(address_space::absolute, var.begin); }

  static store_node store_to(memory_access var, const expr& value) {
    var.writes = true;
    return {.address = place_of(var), .value = value, .memory = var};
  }

  ir& program_;
  address_set in_memory_;
  bool has_opaque_step_;
};

} // namespace

void pin_updated_vars(ir& program) {
  if (ranges::none_of(program.registers, &register_info::is_variable))
    return;
  var_pinner pinner(program, effects_of(program.nodes));
  for_each_graph_body(program.nodes, [&](body& nodes) {
    rewrite_nodes(nodes, [&](node current, body& out) { pinner.rewrite(std::move(current), out); });
  });
}

} // namespace weft::detail
