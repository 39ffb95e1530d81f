#include "lowering/cost_model.hpp"
#include "lowering/kernel_needs.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/resident_needs.hpp"

#include <range/v3/algorithm/find.hpp>
#include <range/v3/algorithm/min_element.hpp>

#include <array>
#include <limits>
#include <sstream>

namespace weft::detail {
namespace {

constexpr std::array teams{team_kind::one_block, team_kind::cluster, team_kind::grid};
constexpr double never_time = std::numeric_limits<double>::infinity();

/// Neighbouring nodes that could be one resident kernel.
struct candidate {
  block nodes;
  resident_needs needs;
  std::array<double, teams.size()> resident_times{};
  double graph_time = 0;

  std::size_t best_team() const {
    return static_cast<std::size_t>(ranges::min_element(resident_times) - resident_times.begin());
  }
  double best_resident_time() const { return kernel_boundary_time + resident_times[best_team()]; }
  double best_time() const { return std::min(best_resident_time(), graph_time); }
};

std::string in_words(const team_shape& team) {
  const std::string threads = std::to_string(team.threads) + " threads";
  if (team.kind == team_kind::one_block)
    return "one block of " + threads;
  return (team.kind == team_kind::cluster ? "a cluster of " : "a grid of ") + std::to_string(team.blocks) +
         " blocks of " + threads;
}

class residency {
public:
  residency(ir& program, const target& device, const compile_options& options)
      : program_(program), device_(device), options_(options) {}

  /// `sharers` is the number of parallel branches that the device is divided among.
  void choose(block& nodes, int sharers) {
    block out;
    candidate run;
    for (node& current : nodes) {
      prefetch_after(current, nodes);
      resident_needs needs = needs_of(current);
      if (!needs.obstacle.empty()) {
        settle(run, out, sharers);
        if (current.kind == node_kind::loop && !current.switches_teams)
          add_note(program_, current.statement, "not resident: " + needs.obstacle);
        keep_in_graph(std::move(current), out, sharers);
        continue;
      }
      candidate next = measure(current, std::move(needs), sharers);
      if (!run.nodes.empty() && gains_by_joining(run, next))
        next = joined(run, next, std::move(run.nodes));
      else
        settle(run, out, sharers);
      run = std::move(next);
      run.nodes.push_back(std::move(current));
    }
    settle(run, out, sharers);
    nodes = std::move(out);
  }

private:
  bool forced() const { return options_.loops != loop_form::automatic; }

  bool forbids_grid() const { return in_body_ && !device_.cooperates_in_bodies; }

  resident_needs needs_of(const node& root) {
    resident_needs needs = survey_.needs_of(root);
    if (options_.branches != branch_form::automatic && needs.has_branch && !(forced() && needs.has_loop))
      needs.obstacle = "the options choose another form for its branches";
    return needs;
  }

  int most_blocks(team_kind kind, const kernel_description& kernel, int sharers) const {
    if (kind == team_kind::one_block)
      return 1;
    // Blocks that start at different times could disagree about a bit that a sibling shares.
    if (sharers > 1 && !distinct_stops_)
      return 0;
    if (kind == team_kind::cluster)
      return device_.limits(kernel, device_.block_threads, max_frame_size).cluster_blocks;
    return device_.cooperative_launch && !forbids_grid() ? device_.multiprocessors / sharers : 0;
  }

  bool allowed(team_kind kind) const {
    constexpr std::array forms{loop_form::one_block, loop_form::cluster, loop_form::grid};
    return !forced() ||
           kind == teams[static_cast<std::size_t>(ranges::find(forms, options_.loops) - forms.begin())];
  }

  candidate measure(const node& root, resident_needs needs, int sharers) const {
    candidate made{.nodes = {}, .needs = std::move(needs), .graph_time = graph_time(root, device_)};
    const kernel_description& kernel = program_.kernels.pick(made.needs.kernels);
    for (std::size_t index = 0; index < teams.size(); ++index) {
      const int blocks = allowed(teams[index]) ? most_blocks(teams[index], kernel, sharers) : 0;
      made.resident_times[index] =
          blocks > 0 ? resident_time(root, device_, teams[index], blocks) : never_time;
    }
    return made;
  }

  static candidate joined(const candidate& run, const candidate& next, block nodes) {
    candidate both{.nodes = std::move(nodes),
                   .needs = run.needs + next.needs,
                   .graph_time = run.graph_time + next.graph_time};
    for (std::size_t index = 0; index < teams.size(); ++index)
      both.resident_times[index] = run.resident_times[index] + next.resident_times[index];
    return both;
  }

  bool gains_by_joining(const candidate& run, const candidate& next) const {
    const candidate both = joined(run, next, {});
    if (!options_.fold_scalars || !both.needs.kernels.possible() || both.needs.bytes > frame_budget)
      return false;
    return forced() || both.best_resident_time() <= run.best_time() + next.best_time() + kernel_boundary_time;
  }

  void keep_in_graph(node current, block& out, int sharers) {
    const auto branches = static_cast<int>(current.kind == node_kind::parallel ? current.bodies.size() : 1);
    const bool outside = in_body_;
    in_body_ = outside || current.kind != node_kind::parallel ||
               program_.statements[current.statement].is_interleaved;
    for (block& body : current.bodies)
      choose(body, std::min(sharers * branches, device_.multiprocessors + 1));
    in_body_ = outside;
    out.push_back(std::move(current));
  }

  /// Moves `run` to `out`, as a region if that is worth it.
  void settle(candidate& run, block& out, int sharers) {
    for (const node& current : run.nodes)
      if (current.kind == node_kind::loop && forbids_grid())
        add_note(program_, current.statement,
                 "it cannot be a resident grid: MPS allows none inside a conditional node");
    const double resident = run.best_resident_time();
    const bool worthwhile = forced() ? run.needs.has_loop
                                     : (run.needs.has_loop || run.needs.has_branch || run.needs.sweeps > 1) &&
                                           resident < run.graph_time;
    if (worthwhile && resident < never_time) {
      out.push_back(make_region(run, sharers));
    } else {
      for (node& current : run.nodes) {
        if (current.kind == node_kind::loop)
          add_note(
              program_, current.statement,
              resident < never_time
                  ? "not resident: " + comparison(run)
                  : "not resident: the device or the kernel's code lacks the form that the options ask for");
        keep_in_graph(std::move(current), out, sharers);
      }
    }
    run = {};
  }

  std::string comparison(const candidate& run) const {
    if (forced())
      return "the options ask for it";
    std::ostringstream text;
    text.precision(2);
    text << "separate kernels are predicted to take " << std::fixed
         << run.graph_time / run.best_resident_time() << " times as long";
    return text.str();
  }

  node make_region(candidate& run, int sharers) {
    const team_kind kind = teams[run.best_team()];
    const kernel_description& kernel = program_.kernels.pick(run.needs.kernels);
    const int blocks = kind == team_kind::grid
                           ? device_capacity(program_, run.nodes, kernel, device_) / sharers
                           : most_blocks(kind, kernel, sharers);
    const team_shape team = shape_team(kind, std::max(blocks, 1), most_elements(run.nodes), device_);
    const std::string note = "resident in " + in_words(team) + ": " + comparison(run);
    for_each_node(run.nodes, [&](const node& inner) {
      if (!inner.bodies.empty())
        add_note(program_, inner.statement, note);
    });
    node region = region_node(std::move(run.nodes));
    region.resident = true;
    region.kernel = &kernel;
    region.team = team;
    return region;
  }

  ir& program_;
  const target& device_;
  const compile_options& options_;
  resident_survey survey_{program_};
  bool in_body_ = device_.in_body;
  bool distinct_stops_ = has_distinct_stops(program_);
};

} // namespace

void keep_resident(ir& program, const target& device, const compile_options& options) {
  residency(program, device, options).choose(program.body, 1);
}

} // namespace weft::detail
