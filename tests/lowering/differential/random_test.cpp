// Random programs must do what the interpreter does, under every setting.
//
//   WEFT_RANDOM_SEED=n      runs that program alone, under every setting
//   WEFT_RANDOM_PROGRAMS=n  runs this many, starting at WEFT_RANDOM_SEED if that is set
//   WEFT_RANDOM_THREADS=n   runs this many at a time
//   WEFT_RANDOM_TRACE=1     prints each seed before it runs, to find one that crashes or hangs
#include "lowering/analysis/queries.hpp"
#include "lowering/differential/driver_rules.hpp"
#include "lowering/differential/generator.hpp"
#include "lowering/differential/trial.hpp"
#include "runtime/launch/runtime_of.hpp"
#include "support/lowered.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

using namespace weft;
using namespace weft::differential;
using namespace weft::testing;

namespace {

constexpr std::size_t most_reports = 3;

std::optional<std::uint64_t> from_environment(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr || *text == '\0' ? std::nullopt : std::optional(std::stoull(text));
}

/// Each of `settings()`, and each pass off by itself.
std::vector<setting> all_settings() {
  std::vector<setting> all = settings();
  if (is_under_racecheck())
    return all;
  all.insert(all.end(), {{.name = "no fusion", .options = {.fuse_steps = false}},
                         {.name = "no folding", .options = {.fold_scalars = false}},
                         {.name = "no overlap", .options = {.overlap_steps = false}},
                         {.name = "no programmatic edges", .options = {.programmatic_edges = false}},
                         {.name = "no pointer flips", .options = {.flip_pointers = false}},
                         {.name = "no wide loads", .options = {.wide_loads = false}},
                         {.name = "no arrays on chip", .options = {.arrays_on_chip = false}}});
  return all;
}

/// The largest class gives every thread of a full grid more than one vector.
profile device_profile() {
  // NOLINTBEGIN(modernize-use-designated-initializers): a table of weight, smallest and largest.
  if (on_gpu())
    return {.sizes = {{40, 0, 3},
                      {200, 4, 600},
                      {480, 601, 9000},
                      {250, 9001, 40'000},
                      {27, 40'001, 700'000},
                      {10, 2'200'000, 4'500'000}}};
  return {.sizes = {{5, 0, 3}, {20, 4, 70}, {45, 71, 700}, {20, 701, 2500}, {10, 4100, 9000}}};
  // NOLINTEND(modernize-use-designated-initializers)
}

void add_region_events(const detail::node& whole, const detail::team_shape& team,
                       std::set<std::string>& events) {
  using namespace detail;
  const std::map<team_kind, std::string> teams{
      {team_kind::one_block, "one block"}, {team_kind::cluster, "a cluster"}, {team_kind::grid, "a grid"}};
  for_each_node(whole, [&](const node& inner) {
    if (inner.is<loop_node>())
      events.insert("loop resident in " + teams.at(team.kind));
    const auto* const loop = inner.as<parallel_loop>();
    if (loop == nullptr)
      return;
    if (loop->steps.size() > 1)
      events.insert("fused loop");
    if (loop->votes)
      events.insert("vote at a reduction's sync");
    if (team.blocks > 1 && loop->bounds.most > index_t{team.blocks} * team.threads * vector_width)
      events.insert(loop->vectorised ? "threads with several vectors" : "threads with several batches");
  });
}

void add_node_events(const detail::node& one, std::set<std::string>& events) {
  using namespace detail;
  const auto add_if = [&](bool happens, const char* event) {
    if (happens)
      events.insert(event);
  };
  if (const auto* const region = one.as<region_node>()) {
    add_region_events(one, region->team, events);
    add_if(region->form == region_form::precompiled, "precompiled kernel");
    add_if(region->form == region_form::batch,
           region->team.threads == 1 ? "thread for each problem" : "warps for each problem");
    add_if(region->form == region_form::batch && region->team.blocks > 1, "cluster for each problem");
    add_if(region->own.shared_bytes != 0, "private array in shared memory");
    add_if(region->team.band != 0, region->grids.halo != 0 ? "grid with halos" : "grid in one block");
    for (const chip_array& kept : region->on_chip) {
      events.insert(kept.in_registers ? "array in registers" : "array in shared memory");
      add_if(kept.slice.has_value(), "slice in registers");
      add_if(kept.writes_through && kept.written > 0, "array written through");
    }
    add_if(region->content.empty(), "kernel that joins a body");
  }
  add_if(one.is<copy_node, fill_node>(), "copy or fill node");
  add_if(one.is<loop_node>() && one.place.handle, "conditional loop");
  add_if(one.is<branch_node>() && one.place.handle, "conditional branch");
  add_if(one.is<loop_node>() && one.as<loop_node>()->switches_teams, "loop that follows its extents");
  add_if(one.predicate.has_value(), "predicated node");
  add_if(is_by_owner(one), "store by an element's owner");
  add_if(one.is<exchange_node>(), "flip by pointers");
  add_if(one.is<sync_node>() && !syncs_team(one), "sync in the first block");
  add_if(one.is<periodic_check_node>(), "sync every few iterations");
  add_if(one.place.after.size() > 1, "overlapped steps");
}

/// What the passes make of `work`. Throws if the IR is ever ill formed, or the graph not safe to give to the
/// driver.
std::set<std::string> plan_events(const flow& work, const compile_options& options) {
  const lowered made(work, options, detail::runtime_of(test_device()).describe());
  if (const std::string broken = broken_driver_rule(made.graph); !broken.empty())
    throw internal_error(broken);
  std::set<std::string> events;
  for_each_node(made.plan.program.nodes, [&](const detail::node& inner) { add_node_events(inner, events); });
  if (made.explains("take turns"))
    events.insert("branches that take turns");
  if (made.explains("a pass each in turn"))
    events.insert("branches that share a loop");
  return events;
}

class campaign {
public:
  campaign(std::uint64_t first_seed, std::uint64_t programs, std::size_t settings_each)
      : next_seed_(first_seed), end_seed_(first_seed + programs), settings_each_(settings_each) {}

  void run(std::uint64_t threads) {
    std::vector<std::future<void>> workers;
    workers.reserve(threads);
    for (std::uint64_t worker = 0; worker < threads; ++worker)
      workers.push_back(std::async(std::launch::async, [this] { work(); }));
    for (std::future<void>& worker : workers)
      worker.get();
  }

  const std::vector<std::string>& reports() const { return reports_; }
  /// The number of trials in which `event` came up.
  int count(const std::string& event) const { return events_.contains(event) ? events_.at(event) : 0; }

private:
  void work() {
    workspace place(test_device());
    for (std::uint64_t seed = next_seed_++; seed < end_seed_; seed = next_seed_++) {
      const script source = generate(seed, profile_);
      for (std::size_t turn = 0; turn < settings_each_; ++turn)
        if (!try_under(settings_[(seed * settings_each_ + turn) % settings_.size()], source, place))
          break;
    }
  }

  bool try_under(setting chosen, const script& source, workspace& place) {
    chosen.options.shuffle_seed = source.seed + 1;
    const std::string heading = "WEFT_RANDOM_SEED=" + std::to_string(source.seed) + ", " + chosen.name;
    if (traces_)
      std::cerr << "# " + heading + "\n";
    std::set<std::string> events;
    const compiler build = [&](const flow& work) {
      // Lowering twice is a large part of a trial on the CPU, where a sample has all that is asked for.
      if (on_gpu() || source.seed % 4 == 0)
        events = plan_events(work, chosen.options);
      return compile(place.owner(), work, chosen.options);
    };
    verdict result = run_trial(source, place, build);
    // One program's fault fails all that are running, and leaves nothing to shrink with.
    if (result.difference.find("context is lost") != std::string::npos) {
      add_report(heading + ": " + result.difference);
      return false;
    }
    if (!result.difference.empty()) {
      if (traces_)
        std::cerr << "# shrinking " + heading + ": " + result.difference + "\n";
      const script smallest = shrink(source, place, build);
      add_report(heading + ": " + result.difference + "\n" + to_text(source) +
                 "shrunk: " + run_trial(smallest, place, build).difference + "\n" + to_text(smallest));
      return false;
    }
    events.merge(result.events);
    const std::scoped_lock lock(mutex_);
    for (const std::string& event : events)
      ++events_[event];
    return true;
  }

  void add_report(std::string report) {
    const std::scoped_lock lock(mutex_);
    reports_.push_back(std::move(report));
    if (reports_.size() >= most_reports)
      next_seed_ = end_seed_;
  }

  std::vector<setting> settings_ = all_settings();
  profile profile_ = device_profile();
  bool traces_ = from_environment("WEFT_RANDOM_TRACE").value_or(0) != 0;
  std::atomic<std::uint64_t> next_seed_;
  std::uint64_t end_seed_;
  std::size_t settings_each_;

  std::mutex mutex_;
  std::vector<std::string> reports_;
  std::map<std::string, int> events_;
};

void check_coverage(const campaign& done) {
  std::vector<std::string> events{"failure by require",
                                  "failure by may_fail",
                                  "failure by fail_after",
                                  "failure by index",
                                  "failure by slice",
                                  "failure by extent",
                                  "failure by overlap",
                                  "failure by division",
                                  "failure by an algorithm",
                                  "failure in a parallel branch",
                                  "failure in a batch",
                                  "warps for each problem",
                                  "private array in shared memory",
                                  "clean launch after a failure",
                                  "device slice",
                                  "loop of no passes",
                                  "loop of many passes",
                                  "loop left by break_if",
                                  "captured pointer",
                                  "loaded pointer",
                                  "fused loop",
                                  "threads with several batches",
                                  "threads with several vectors",
                                  "loop resident in one block",
                                  "loop resident in a grid",
                                  "conditional loop",
                                  "conditional branch",
                                  "copy or fill node",
                                  "predicated node",
                                  "flip by pointers",
                                  "loop that follows its extents",
                                  "vote at a reduction's sync",
                                  "sync every few iterations",
                                  "overlapped steps",
                                  "kernel that joins a body",
                                  "branches that take turns",
                                  "branches that share a loop",
                                  "precompiled kernel",
                                  "array in registers"};
  // A GPU has room in its registers for nearly all that these programs keep, and each is tried under one
  // setting.
  const int fewest_trials = on_gpu() ? 1 : 5;
  if (!on_gpu())
    events.insert(events.end(),
                  {"array in shared memory", "array written through", "store by an element's owner",
                   "thread for each problem", "cluster for each problem", "grid in one block",
                   "grid with halos", "slice in registers", "sync in the first block"});
  if (detail::runtime_of(test_device()).describe().cluster_blocks != 0)
    events.emplace_back("loop resident in a cluster");
  for (int kind = 0; kind < statement_kinds; ++kind)
    events.push_back(name_of(static_cast<statement_kind>(kind)));
  for (const std::string& event : events) {
    INFO("trials with: ", event);
    if (from_environment("WEFT_RANDOM_TRACE"))
      std::cerr << "# " << event << ": " << done.count(event) << '\n';
    CHECK(done.count(event) >= fewest_trials);
  }
}

} // namespace

TEST_CASE("random programs do what the interpreter does") {
  const std::optional<std::uint64_t> seed = from_environment("WEFT_RANDOM_SEED");
  const std::uint64_t usual = 2000;
  const std::uint64_t programs = from_environment("WEFT_RANDOM_PROGRAMS").value_or(seed ? 1 : usual);
  // A GPU takes long to assemble the kernels, so there the settings take turns.
  const std::size_t settings_each = on_gpu() && programs > 1 ? 1 : all_settings().size();
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);

  campaign trials(seed.value_or(0), programs, settings_each);
  trials.run(from_environment("WEFT_RANDOM_THREADS").value_or(cores));
  for (const std::string& report : trials.reports())
    FAIL_CHECK(report);
  if (programs >= usual && trials.reports().empty())
    check_coverage(trials);
}
