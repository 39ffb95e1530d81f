#include "lowering/analysis/cost_model.hpp"
#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/resident_needs.hpp"
#include "lowering/passes/passes.hpp"

#include <weft/dsl/syntax/native_step.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>

#include <array>
#include <optional>

// Inside the loop, the address of each of the two arrays is a register, and a flip exchanges them. Accesses
// keep the ranges that the user wrote: between two flips those still tell what overlaps, and a flip is
// ordered like a write to both.
namespace weft::detail {
namespace {

/// Each pair of arrays costs this pass a walk through the loop.
constexpr std::size_t most_pairs = 32;

const function_call& call_of(const node& flip) { return flip.as<parallel_loop>()->steps.front().call; }

bool is_fixed_flip(const ir& program, const node& candidate) {
  const auto* const loop = candidate.as<parallel_loop>();
  if (loop == nullptr || kind_of(program, candidate) != syntax_kind::flip || candidate.unguarded ||
      loop->bounds.most == 0)
    return false;
  const std::vector<memory_access>& sides = call_of(candidate).memory;
  return is_constant(loop->extent) && ranges::all_of(sides, [&](const memory_access& side) {
           return side.elements == address(address_space::absolute, side.begin) &&
                  side.end - side.begin == static_cast<std::uint64_t>(loop->bounds.most) * side.element_size;
         });
}

class flipped_pair {
public:
  flipped_pair(ir& program, node flip) : program_(program), flip_(std::move(flip)) {}

  bool flips_these(const node& candidate) const {
    return is_fixed_flip(program_, candidate) && (call_of(candidate).memory == call_of(flip_).memory ||
                                                  call_of(candidate).memory == std::vector{side(1), side(0)});
  }

  /// Why the arrays cannot move in `loop`, if so.
  std::optional<std::string> obstacle_in(const node& loop) const {
    if (side(0).kind != side(1).kind || side(0).begin % max_alignment != side(1).begin % max_alignment)
      return "its arrays differ in alignment or in the kind of memory";
    std::optional<std::string> reason;
    for_each_node(loop, [&](const node& inner) {
      if (const char* const cause = obstacle(inner))
        reason = describe(program_, inner.statement) + cause;
    });
    return reason;
  }

  /// Rewrites `loop`, and adds the nodes that go before and after it.
  void rewrite(node& loop, body& before, body& after) {
    for (const std::size_t which : {0, 1}) {
      places_[which] = add_temporary(program_, word_type);
      before.push_back(
          beside(loop, assign_node{.target = places_[which],
                                   .value = address(address_space::absolute, side(which).begin)}));
    }
    const register_id flipped = add_temporary(program_, bool_type);
    for_each_graph_body(bodies_of(loop).front(), [&](body& nodes) {
      rewrite_nodes(nodes, [&](node current, body& out) {
        if (flips_these(current))
          current = exchange_for(current, flipped);
        else
          redirect(current, out);
        out.push_back(std::move(current));
      });
    });
    add_settlement(flipped, after);
  }

private:
  const memory_access& side(std::size_t which) const { return call_of(flip_).memory[which]; }

  bool holds(std::size_t which, const memory_access& used) const {
    return side(which).begin <= used.begin && used.end <= side(which).end;
  }

  const char* obstacle(const node& one) const {
    if (one.is<batch_node>() && any_node(one, [&](const node& inner) { return flips_these(inner); }))
      return " flips them in each problem";
    const effects done = own_effects(one);
    if (done.opaque)
      return " is opaque, and may know their addresses";
    const auto* const step = one.as<step_node>();
    const bool follows =
        !one.is_native() || (step != nullptr && step->step->traits.form == native_form::kernel &&
                             step->step->traits.takes_device_values);
    for (const memory_access& used : done.memory) {
      for (const std::size_t which : {0, 1}) {
        if (std::max(used.begin, side(which).begin) >= std::min(used.end, side(which).end))
          continue;
        if (used.source != access_source::declared)
          return " holds a pointer to one of its arrays";
        if (!follows)
          return " has their addresses fixed at compile";
        if (!holds(which, used) || one.is<exchange_node>())
          return " reaches past one of its arrays";
      }
    }
    return nullptr;
  }

  std::optional<expr> moved(const expr& part) const {
    const auto* const fixed = part.as<address_expr>();
    for (const std::size_t which : {0, 1})
      if (fixed != nullptr && fixed->space == address_space::absolute && fixed->offset >= side(which).begin &&
          fixed->offset < side(which).end)
        return binary(operation::add, read(program_, places_[which]),
                      number(word_type, fixed->offset - side(which).begin));
    return std::nullopt;
  }

  void redirect(node& current, body& out) {
    if (auto* const step = current.as<step_node>()) {
      for (native_operand& given : step->operands) {
        const auto* const array = given.value.as<object_expr>();
        const auto data = array != nullptr && array->source->element_size != 0
                              ? moved(address(fixed_memory(*array->source).data))
                              : std::nullopt;
        if (!data)
          continue;
        const register_id place = add_temporary(program_, given.value.type());
        out.push_back(serving(
            current, assign_node{.target = place, .value = pair_of(*data, index_constant(given.capacity))}));
        given.value = read(program_, place);
      }
    }
    const auto move = [&](expr& used) {
      used = substituted(used, [&](const expr& part) { return moved(part); });
    };
    change_operands(current, {.uses = move, .accesses = [&](memory_access& used) {
                                if (used.elements)
                                  move(*used.elements);
                              }});
  }

  node exchange_for(const node& flip, register_id flipped) const {
    add_note(program_, flip.statement, "exchanges pointers; the data moves at most once, after the loop");
    exchange_node made{
        .first = places_[0], .second = places_[1], .flipped = flipped, .memory = {side(0), side(1)}};
    for (memory_access& whole : made.memory)
      whole.elements.reset();
    return beside(flip, std::move(made));
  }

  /// A stop can leave the arrays flipped too. So this runs even then, and clears `flipped` for the next time.
  void add_settlement(register_id flipped, body& out) const {
    node settle = flip_;
    settle.unguarded = true;
    settle.shares = std::max(settle.shares, kernel_sharing::own_statement);
    node clear = serving(settle, assign_node{.target = flipped, .value = truth(false)});
    settle.predicate = flipped;
    out.push_back(std::move(settle));
    out.push_back(std::move(clear));
  }

  ir& program_;
  node flip_;
  std::array<register_id, 2> places_{};
};

void flip_in_loop(ir& program, const target& device, node& loop, bool nested, body& before, body& after) {
  std::vector<node> flips;
  for_each_node(loop, [&](const node& flip) {
    if (!is_fixed_flip(program, flip) || ranges::any_of(flips, [&](const node& known) {
          return call_of(known).memory == call_of(flip).memory;
        }))
      return;
    if (flips.size() < most_pairs)
      flips.push_back(flip);
    else
      add_note(program, flip.statement, "moves data: its loop flips many other arrays");
  });
  for (const node& flip : flips) {
    flipped_pair pair(program, flip);
    if (!any_node(loop, [&](const node& inner) { return pair.flips_these(inner); }))
      continue;
    const std::optional<std::string> reason = pair.obstacle_in(loop);
    // The kernel that settles the arrays would keep the loops around it from being resident.
    if (!reason && nested && graph_time(flip, device) < 2 * conditional_iteration_time)
      add_note(program, flip.statement, "moves data: its arrays are small, and its loop is inside another");
    else if (reason)
      add_note(program, flip.statement,
               fmt::format("moves data in {}: {}", describe(program, loop.statement), *reason));
    else
      pair.rewrite(loop, before, after);
  }
}

void flip_in_body(ir& program, const target& device, body& nodes, bool nested) {
  rewrite_each<loop_node>(nodes, [&](node loop, body& out) {
    body after;
    flip_in_loop(program, device, loop, nested, out, after);
    out.push_back(std::move(loop));
    append(out, std::move(after));
  });
  // The kernel that settles the arrays cannot stand inside a resident loop or a batch.
  for (node& current : nodes)
    if (!must_reside(program, current) && !current.is<batch_node>())
      for (body& inner : bodies_of(current))
        flip_in_body(program, device, inner, nested || current.is<loop_node>());
}

} // namespace

void flip_pointers(ir& program, const target& device) {
  if (ranges::any_of(program.statements,
                     [](const statement& written) { return written.source->kind == syntax_kind::flip; }))
    flip_in_body(program, device, program.nodes, false);
}

} // namespace weft::detail
