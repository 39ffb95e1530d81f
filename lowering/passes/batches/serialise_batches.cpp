#include "lowering/analysis/batch_teams.hpp"
#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/resident_needs.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>

// In turn, the problems need no copies: each resets the private storage and uses it where it is.
namespace weft::detail {
namespace {

bool sets_shared_var(const ir& program, const batch_node& batch) {
  // `pin_updated_vars` has made stores of some.
  const auto stores_to_one = [&](const node& inner) {
    const auto* const store = inner.as<store_node>();
    return store != nullptr && store->memory.element_size == 0 &&
           store->memory.begin < first_symbolic_address &&
           !is_private(batch, {.offset = store->memory.begin});
  };
  return any_node(batch.work, stores_to_one) ||
         ranges::any_of(effects_of(batch.work).writes,
                        [&](register_id set) { return is_shared_var(program, batch, set); });
}

std::optional<hindrance> why_in_turn(const ir& program, const node& whole, const target& device,
                                     const compile_options& options) {
  const batch_node& batch = *whole.as<batch_node>();
  if (options.loops != loop_form::automatic && options.loops != loop_form::one_block)
    return hindrance{.cause = "the options choose another form"};
  if (std::optional<hindrance> found = resident_survey(program).needs_of(whole).obstructed)
    return found;
  if (any_node(batch.work, awaits_host))
    return hindrance{.cause = "it calls the host",
                     .remedy = "keep each problem's results in a buffer, and send that after the batch"};
  if (sets_shared_var(program, batch))
    return hindrance{.cause = "it sets a var that all problems share",
                     .remedy = "set an element of a buffer instead, or use updates(...) and an atomic"};
  if (const index_t longest = longest_fixed_step(batch.work); longest > most_team_elements(device))
    return hindrance{.cause = fmt::format("a step of {} elements has use for the whole device", longest)};
  return std::nullopt;
}

void add_as_loop(ir& program, node whole, hindrance reason, body& out) {
  batch_node& batch = *whole.as<batch_node>();
  add_note(program, whole.statement, "runs one problem after another: " + reason.cause);
  program.statements[whole.statement].in_turn = std::move(reason);
  const register_id goes_on = add_temporary(program, bool_type);
  const expr problem = read(program, batch.problem);
  const auto go_to = [&](expr next, body& nodes) {
    nodes.push_back(beside(whole, assign_node{.target = batch.problem, .value = std::move(next)}));
    nodes.push_back(beside(whole, assign_node{.target = goes_on, .value = less(problem, batch.count)}));
  };
  go_to(index_constant(0), out);
  go_to(binary(operation::add, problem, index_constant(1)), batch.work);
  batch.work.push_back(beside(whole, end_iteration_node{batch.request}));
  const index_t most = most_problems(batch);
  out.push_back(beside(whole, loop_node{.goes_on = goes_on,
                                        .iteration = std::move(batch.work),
                                        .most_iterations = most,
                                        .bounded = most < endless_iterations}));
}

/// `outer` is the batch whose teams run `nodes`, if there is one.
void serialise_in(ir& program, body& nodes, const target& device, const compile_options& options,
                  batch_node* outer) {
  rewrite_nodes(nodes, [&](node current, body& out) {
    auto* const batch = current.as<batch_node>();
    std::optional<hindrance> reason;
    if (batch != nullptr && outer != nullptr) {
      reason = {.cause = "it is inside another batch", .remedy = "number the problems of both in one"};
      outer->memory.insert(outer->memory.end(), batch->memory.begin(), batch->memory.end());
    } else if (batch != nullptr) {
      reason = why_in_turn(program, current, device, options);
    }
    for (body& inner : bodies_of(current))
      serialise_in(program, inner, device, options, batch != nullptr && !reason ? batch : outer);
    if (reason)
      add_as_loop(program, std::move(current), std::move(*reason), out);
    else
      out.push_back(std::move(current));
  });
}

} // namespace

void serialise_batches(ir& program, const target& device, const compile_options& options) {
  if (holds<batch_node>(program.nodes))
    serialise_in(program, program.nodes, device, options, nullptr);
}

} // namespace weft::detail
