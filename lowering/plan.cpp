#include "lowering/plan.hpp"

#include "lowering/build/build_ir.hpp"
#include "lowering/codegen/build_kernel.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/ptx/print_ptx.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/set_algorithm.hpp>

namespace weft::detail {
namespace {

/// What a pass finds out too late for the passes before it.
struct hindsight {
  std::set<statement_id> interleaved;
  /// The `tiles` that turn out not to be resident, and so are better off with their own kernels.
  std::set<statement_id> natives;
};

/// Returns whether there are any.
bool note_stray_tiles(ir& program, std::set<statement_id>& natives) {
  const std::size_t known = natives.size();
  for_each_graph_body(program.nodes, [&](const body& nodes) {
    for (const node& current : nodes)
      if (const auto* const loop = current.as<parallel_loop>();
          loop != nullptr && loop->steps.front().call.tile)
        natives.insert(current.statement);
  });
  return natives.size() != known;
}

/// Where the host drives everything, the other forms would hide steps and iterations inside kernels.
compile_options with_visible_forms(compile_options options) {
  if (options.host_drives != host_control::everything)
    return options;
  if (options.loops == loop_form::automatic)
    options.loops = loop_form::conditional;
  if (options.branches == branch_form::automatic)
    options.branches = branch_form::conditional;
  return options;
}

/// Gives nothing if it has added to what is `known`.
std::optional<ir> try_passes(const syntax_ptr& workflow, const target& device, const compile_options& asked,
                             const pass_observer& observer, hindsight& known) {
  const compile_options options = with_visible_forms(asked);
  ir program = build_ir(workflow, device, known.natives, options);
  for (const statement_id marked : known.interleaved)
    program.statements[marked].is_interleaved = true;
  std::set<statement_id> obstacles;
  const auto run = [&](std::string_view name, bool wanted, const auto& pass, const auto&... settings) {
    if (wanted)
      pass(program, settings...);
    if (wanted && observer)
      observer(name, program);
  };
  const bool unrolls = options.loops == loop_form::unrolled;

  run("build_ir", true, [](const ir& /*built*/) {});
  run("examine_functions", true, examine_functions, device);
  run("check_parallel", true, check_parallel);
  run("check_batches", true, check_batches);
  run("pin_updated_vars", true, pin_updated_vars);
  run("broadcast_reads", true, broadcast_reads);
  run("place_host_copies", true, place_host_copies, device, options.host_drives != host_control::none);
  run("place_scratch", true, place_scratch);
  // The host would need hours to drive each step of a million problems, so a batch stays one kernel.
  run("serialise_batches", true, serialise_batches, device, asked);
  run("flip_pointers", options.flip_pointers, flip_pointers, device);
  run("drop_repeated_checks", options.fuse_steps, drop_repeated_checks);
  run("fuse_loops", options.fuse_steps, fuse_loops);
  run("vectorise_loops", options.wide_loads, vectorise_loops, device);
  run("form_batches", true, form_batches, device);
  run("follow_extents", options.loops == loop_form::automatic, follow_extents, device);
  run("keep_resident", true, keep_resident, device, options);
  if (note_stray_tiles(program, known.natives))
    return std::nullopt;
  run("predicate_branches", options.branches != branch_form::conditional, predicate_branches,
      options.branches == branch_form::guarded);
  run("unroll_loops", unrolls || options.loops == loop_form::automatic, unroll_loops, device, unrolls);
  run("guard_stops", true, guard_stops);
  run("interleave_loops", true, interleave_loops, device, options.host_drives, std::ref(obstacles));
  if (!obstacles.empty()) {
    if (ranges::includes(known.interleaved, obstacles))
      throw internal_error(fmt::format("{} stays resident, though it has to take turns",
                                       describe(program, *obstacles.begin())));
    known.interleaved.merge(obstacles);
    return std::nullopt;
  }
  run("add_setters", true, add_setters);
  run("form_kernels", true, form_kernels, device, options.fold_scalars);
  run("add_spill_slots", true, add_spill_slots);
  run("follow_warps", options.fuse_steps, follow_warps);
  run("store_by_owners", options.fold_scalars, store_by_owners);
  run("place_grids", options.arrays_on_chip, place_grids, device);
  run("place_arrays", options.arrays_on_chip, place_arrays, device);
  run("place_private_memory", true, place_private_memory, device, options.arrays_on_chip);
  run("place_sums", options.arrays_on_chip, place_sums, device);
  run("place_syncs", true, place_syncs);
  run("add_cancellation", true, add_cancellation);
  run("chain_conditionals", true, chain_conditionals, options.host_drives);
  run("order_nodes", true, order_nodes, device, options.overlap_steps);
  run("join_bodies", true, join_bodies, device);
  return program;
}

void add_kernels(plan& made, body& nodes, const target& device, bool in_loop) {
  for (node& current : nodes) {
    auto* const region = current.as<region_node>();
    if (region == nullptr) {
      for (body& inner : bodies_of(current))
        add_kernels(made, inner, device, in_loop || current.is<loop_node>());
      continue;
    }
    region->kernel = made.kernels.size();
    const bool starts_early = made.programmatic_edges &&
                              device.reads.architecture >= first_cluster_architecture &&
                              region->team.kind <= team_kind::spread;
    if (region->form == region_form::precompiled && device.is_gpu())
      made.kernels.emplace_back(prepare_precompiled(made.program, current));
    else
      made.kernels.emplace_back(
          build_kernel(made.program, current, {.in_loop = in_loop, .starts_early = starts_early}));
  }
}

} // namespace

plan make_plan(const syntax_ptr& workflow, const target& device, const compile_options& options,
               const pass_observer& observer) {
  std::optional<ir> program;
  for (hindsight known; !program;)
    program = try_passes(workflow, device, options, observer, known);
  plan made{.program = std::move(*program), .kernels = {}, .programmatic_edges = options.programmatic_edges};
  add_kernels(made, made.program.nodes, device, false);
  return made;
}

std::vector<std::string> print_kernels(const plan& lowered, const target& device) {
  std::vector<std::string> texts(lowered.kernels.size());
  for_each_node(lowered.program.nodes, [&](const node& current) {
    if (const auto* const region = current.as<region_node>();
        region != nullptr && region->form != region_form::precompiled)
      texts[region->kernel] = print_ptx(std::get<kir::kernel>(lowered.kernels[region->kernel]), device.reads);
  });
  return texts;
}

} // namespace weft::detail
