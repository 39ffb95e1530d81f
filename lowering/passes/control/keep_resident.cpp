#include "lowering/analysis/cost_model.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/resident_needs.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/find.hpp>
#include <range/v3/algorithm/min_element.hpp>

#include <array>
#include <limits>

namespace weft::detail {
namespace {

constexpr std::array teams{team_kind::one_block, team_kind::cluster, team_kind::grid};
constexpr double never_time = std::numeric_limits<double>::infinity();

/// Neighbouring nodes that could be one resident kernel.
struct candidate {
  body nodes;
  resident_needs needs;
  std::array<double, teams.size()> resident_times{};
  double graph_time = 0;
  bool must_reside = false;

  std::size_t best_team() const {
    return static_cast<std::size_t>(ranges::min_element(resident_times) - resident_times.begin());
  }
  double best_resident_time() const { return kernel_boundary_time + resident_times[best_team()]; }
  double best_time() const { return std::min(best_resident_time(), graph_time); }
};

/// Whether a run of steps is so much quicker in one block as to pay for a kernel of its own.
bool has_small_phase(const std::vector<candidate>& singles) {
  double saved = 0;
  for (const candidate& one : singles) {
    const double saving = std::min(one.graph_time, one.resident_times.back()) - one.resident_times.front();
    saved = one.needs.obstructed || one.needs.has_loop ? 0 : std::max(saved + saving, 0.0);
    if (saved > 3 * kernel_boundary_time)
      return true;
  }
  return false;
}

class residency {
public:
  residency(ir& program, const target& device, const compile_options& options)
      : program_(program), device_(device), options_(options) {}

  /// `sharers` is the number of parallel branches that the device is divided among.
  void choose(body& nodes, int sharers) {
    std::vector<candidate> singles;
    singles.reserve(nodes.size());
    for (const node& current : nodes)
      singles.push_back(measure(current, needs_of(current), sharers));
    const bool is_phased = !forced() && has_small_phase(singles);
    body out;
    candidate run;
    for (node& current : nodes) {
      candidate next = std::move(singles[&current - nodes.data()]);
      if (next.needs.obstructed) {
        settle(run, out, sharers);
        give_up(current, *next.needs.obstructed);
        keep_in_graph(std::move(current), out, sharers);
        continue;
      }
      // A grid that took in the small steps would give each of them a grid's sync.
      if (is_phased && current.is<parallel_loop>())
        next.resident_times = {next.resident_times.front(), never_time, never_time};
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
  bool declined() const {
    return options_.loops == loop_form::unrolled || options_.loops == loop_form::conditional;
  }
  bool forced() const { return options_.loops != loop_form::automatic && !declined(); }

  void give_up(const node& left, const hindrance& reason) {
    if (must_reside(program_, left))
      refuse(program_, left.statement,
             fmt::format("it is marked .resident(), but {}; {}", reason.cause, reason.remedy));
    if (!left.is<loop_node>() || left.as<loop_node>()->switches_teams || awaits_host(left))
      return;
    add_note(program_, left.statement, "not resident: " + reason.cause);
    program_.statements[left.statement].not_resident = reason;
  }

  bool forbids_grid() const { return in_body_ && !device_.cooperates_in_bodies; }

  resident_needs needs_of(const node& root) {
    const bool is_marked = must_reside(program_, root);
    if (declined() && !is_marked)
      return {.obstructed = hindrance{.cause = "the options choose another form"}, .size = {}};
    resident_needs needs = survey_.needs_of(root);
    if (options_.branches != branch_form::automatic && needs.has_branch && !is_marked &&
        !(forced() && needs.has_loop))
      needs.obstructed = {.cause = "the options choose another form for its branches"};
    return needs;
  }

  int most_blocks(team_kind kind, int sharers) const {
    if (kind == team_kind::one_block)
      return 1;
    // Blocks that start at different times could disagree about a bit that a sibling shares.
    if (sharers > 1 && !distinct_stops_)
      return 0;
    if (kind == team_kind::cluster)
      return device_.cluster_blocks;
    return device_.cooperative_launch && !forbids_grid() ? device_.multiprocessors / sharers : 0;
  }

  bool allowed(team_kind kind) const {
    constexpr std::array forms{loop_form::one_block, loop_form::cluster, loop_form::grid};
    return !forced() ||
           kind == teams[static_cast<std::size_t>(ranges::find(forms, options_.loops) - forms.begin())];
  }

  candidate measure(const node& root, resident_needs needs, int sharers) const {
    candidate made{.nodes = {}, .needs = std::move(needs), .must_reside = must_reside(program_, root)};
    if (made.needs.obstructed)
      return made;
    made.graph_time = phased_time(root, device_);
    for (std::size_t index = 0; index < teams.size(); ++index) {
      const int blocks = allowed(teams[index]) ? most_blocks(teams[index], sharers) : 0;
      made.resident_times[index] =
          blocks > 0 ? resident_time(root, device_, teams[index], blocks) : never_time;
    }
    return made;
  }

  static candidate joined(const candidate& run, const candidate& next, body nodes) {
    candidate both{.nodes = std::move(nodes),
                   .needs = run.needs + next.needs,
                   .graph_time = run.graph_time + next.graph_time,
                   .must_reside = run.must_reside || next.must_reside};
    for (std::size_t index = 0; index < teams.size(); ++index)
      both.resident_times[index] = run.resident_times[index] + next.resident_times[index];
    return both;
  }

  /// Then a large loop still takes in the scalar work around it.
  static bool only_one_has_calls(const candidate& run, const candidate& next) {
    return (run.needs.size.calls == 0) != (next.needs.size.calls == 0);
  }

  bool gains_by_joining(const candidate& run, const candidate& next) const {
    const candidate both = joined(run, next, {});
    if (!options_.fold_scalars || !(both.needs.size.fits(usual_kernel) ||
                                    (only_one_has_calls(run, next) && both.needs.size.fits(largest_kernel))))
      return false;
    return forced() || both.best_resident_time() <= run.best_time() + next.best_time() + kernel_boundary_time;
  }

  void keep_in_graph(node current, body& out, int sharers) {
    if (current.is<region_node>()) {
      out.push_back(std::move(current));
      return;
    }
    const auto branches = static_cast<int>(current.is<fork_node>() ? bodies_of(current).size() : 1);
    const bool outside = in_body_;
    in_body_ = outside || !current.is<fork_node>() || program_.statements[current.statement].is_interleaved;
    for (body& inner : bodies_of(current))
      choose(inner, std::min(sharers * branches, device_.multiprocessors + 1));
    in_body_ = outside;
    out.push_back(std::move(current));
  }

  /// Moves `run` to `out`, as a region if that is worth it.
  void settle(candidate& run, body& out, int sharers) {
    for (const node& current : run.nodes)
      if (current.is<loop_node>() && forbids_grid())
        add_note(program_, current.statement,
                 "it cannot be a resident grid: MPS allows none inside a conditional node");
    const double resident = run.best_resident_time();
    const bool worthwhile =
        forced() ? run.needs.has_loop
                 : (run.needs.has_loop || run.needs.has_branch || run.needs.parallel_loops > 1) &&
                       resident < run.graph_time;
    if ((worthwhile || run.must_reside) && resident < never_time) {
      out.push_back(make_region(run, sharers));
    } else {
      for (node& current : run.nodes) {
        if (current.is<loop_node>())
          give_up(current, resident < never_time
                               ? hindrance{.cause = comparison(run)}
                               : hindrance{.cause = "the device lacks the form that the options ask for",
                                           .remedy = "leave the option loops as automatic"});
        keep_in_graph(std::move(current), out, sharers);
      }
    }
    run = {};
  }

  std::string comparison(const candidate& run) const {
    if (forced())
      return "the options ask for it";
    return fmt::format("separate kernels are predicted to take {:.2f} times as long",
                       run.graph_time / run.best_resident_time());
  }

  node make_region(candidate& run, int sharers) {
    const team_kind kind = teams[run.best_team()];
    const team_shape team = resident_team(run.nodes, kind, most_blocks(kind, sharers), device_);
    const std::string note = fmt::format("resident in {}: {}", describe_team(team), comparison(run));
    for_each_node(run.nodes, [&](const node& inner) {
      if (inner.is_construct() && !awaits_host(inner))
        add_note(program_, inner.statement, note);
    });
    return region_of(std::move(run.nodes), region_form::resident, team);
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
  residency(program, device, options).choose(program.nodes, 1);
}

} // namespace weft::detail
