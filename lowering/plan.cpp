#include "lowering/plan.hpp"

#include "lowering/build_ir.hpp"
#include "lowering/encode_frames.hpp"
#include "lowering/passes/passes.hpp"

namespace weft::detail {
namespace {

/// Gives nothing if more statements turn out to be `interleaved`, and adds those.
std::optional<plan> try_plan(const syntax_ptr& workflow, const target& device, const compile_options& options,
                             const pass_observer& observer, std::set<statement_id>& interleaved) {
  ir program = build_ir(workflow, device);
  for (const statement_id marked : interleaved)
    program.statements[marked].is_interleaved = true;
  std::set<statement_id> obstacles;
  const auto run = [&](std::string_view name, bool wanted, const auto& pass, const auto&... settings) {
    if (wanted)
      pass(program, settings...);
    if (wanted && observer)
      observer(name, program);
  };
  const bool host_drives = options.host_drives != host_control::none;
  const bool unrolls = options.loops == loop_form::unrolled;
  const bool may_reside = !unrolls && options.loops != loop_form::conditional;

  run("check_parallel", true, check_parallel);
  run("find_captured_pointers", true, find_captured_pointers);
  run("pin_updated_vars", true, pin_updated_vars);
  run("place_host_copies", true, place_host_copies, device, host_drives);
  run("place_scratch", true, place_scratch);
  run("flip_pointers", options.flip_pointers, flip_pointers, device);
  run("share_shapes", options.fuse_steps, share_shapes);
  run("fuse_sweeps", options.fuse_steps, fuse_sweeps);
  run("widen_loads", options.wide_loads, widen_loads);
  run("follow_extents", options.loops == loop_form::automatic, follow_extents, device);
  run("keep_resident", may_reside, keep_resident, device, options);
  run("guard_branches", options.branches != branch_form::conditional, guard_branches,
      options.branches == branch_form::guarded);
  run("unroll_loops", unrolls || options.loops == loop_form::automatic, unroll_loops, device, unrolls);
  run("guard_stops", true, guard_stops);
  run("interleave_loops", true, interleave_loops, device, std::ref(obstacles));
  if (!obstacles.empty()) {
    interleaved.merge(obstacles);
    return std::nullopt;
  }
  run("add_setters", true, add_setters);
  run("form_kernels", true, form_kernels, device, options.fold_scalars);
  run("place_barriers", true, place_barriers);
  run("chain_conditionals", true, chain_conditionals, options.host_drives);
  run("order_nodes", true, order_nodes, device, options.overlap_steps);
  run("join_bodies", true, join_bodies, device);
  std::vector<std::byte> arena = encode_frames(program, device);
  return plan{.program = std::move(program),
              .arena = std::move(arena),
              .programmatic_edges = options.programmatic_edges};
}

} // namespace

plan make_plan(const syntax_ptr& workflow, const target& device, const compile_options& options,
               const pass_observer& observer) {
  for (std::set<statement_id> interleaved;;)
    if (std::optional<plan> made = try_plan(workflow, device, options, observer, interleaved))
      return std::move(*made);
}

} // namespace weft::detail
