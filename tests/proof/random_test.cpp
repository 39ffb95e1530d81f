// Random programs must do what the interpreter does, under every setting.
//
//   WEFT_PROOF_SEED=n      runs that program alone, under every setting
//   WEFT_PROOF_PROGRAMS=n  runs this many, starting at WEFT_PROOF_SEED if that is set
//   WEFT_PROOF_THREADS=n   runs this many at a time
//   WEFT_PROOF_TRACE=1     prints each seed before it runs, to find one that crashes or hangs
#include "lowering/node_queries.hpp"
#include "lowering/plan.hpp"
#include "proof/driver_rules.hpp"
#include "proof/generator.hpp"
#include "proof/trial.hpp"
#include "runtime/backend.hpp"
#include "support/workflows.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

using namespace weft;
using namespace weft::proof;
using namespace weft::testing;

namespace {

constexpr std::size_t most_reports = 3;

std::optional<std::uint64_t> from_environment(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr || *text == '\0' ? std::nullopt : std::optional(std::stoull(text));
}

/// Each of `settings()`, and each pass off by itself.
std::vector<setting> proof_settings() {
  std::vector<setting> all = settings();
  all.insert(all.end(), {{.name = "no fusion", .options = {.fuse_steps = false}},
                         {.name = "no folding", .options = {.fold_scalars = false}},
                         {.name = "no overlap", .options = {.overlap_steps = false}},
                         {.name = "no programmatic edges", .options = {.programmatic_edges = false}},
                         {.name = "no pointer flips", .options = {.flip_pointers = false}},
                         {.name = "no wide loads", .options = {.wide_loads = false}}});
  return all;
}

/// The largest class gives every block of a full grid more than one wide tile.
profile device_profile() {
  // NOLINTBEGIN(modernize-use-designated-initializers): a table of weight, smallest and largest.
  if (on_gpu())
    return {.sizes = {{40, 0, 3},
                      {200, 4, 600},
                      {480, 601, 9000},
                      {250, 9001, 40'000},
                      {27, 40'001, 700'000},
                      {3, 2'200'000, 4'500'000}}};
  return {.sizes = {{5, 0, 3}, {20, 4, 70}, {45, 71, 700}, {20, 701, 2500}, {10, 4100, 9000}}};
  // NOLINTEND(modernize-use-designated-initializers)
}

void add_region_events(const detail::node& region, std::set<std::string>& events) {
  using namespace detail;
  const std::map<team_kind, std::string> teams{
      {team_kind::one_block, "one block"}, {team_kind::cluster, "a cluster"}, {team_kind::grid, "a grid"}};
  for_each_node(region, [&](const node& inner) {
    if (inner.kind == node_kind::loop)
      events.insert("loop resident in " + teams.at(region.team.kind));
    if (inner.kind != node_kind::sweep)
      return;
    if (inner.actions.size() > 1)
      events.insert("fused sweep");
    const index_t extent = inner.actions.front().most_elements;
    const tiling tiles =
        plan_tiles(extent, static_cast<unsigned>(region.team.blocks), region.team.threads, inner.wide);
    if (region.team.blocks > 1 && extent > index_t{tiles.tile} * region.team.blocks)
      events.insert(tiles.depth == wide_depth ? "blocks with several wide tiles"
                                              : "blocks with several tiles");
  });
}

/// What the passes make of `work`. Throws if that is not safe to give to the driver.
std::set<std::string> plan_events(const flow& work, const compile_options& options) {
  using namespace detail;
  const target description = runtime_of(test_device()).describe();
  plan made = make_plan(syntax_of(work), description, options);
  std::vector<std::byte> mailbox(made.mailbox_size());
  if (const std::string broken =
          broken_driver_rule(describe_graph(made, description, made.arena.data(), mailbox.data()));
      !broken.empty())
    throw internal_error(broken);
  std::set<std::string> events;
  std::set<const kernel_description*> kernels;
  for_each_node(made.program.body, [&](const node& inner) {
    if (inner.kind == node_kind::region) {
      add_region_events(inner, events);
      kernels.insert(inner.kernel);
    }
    if (inner.kind == node_kind::native)
      events.insert("copy or fill node");
    if (inner.kind == node_kind::loop && inner.handle != no_handle)
      events.insert("conditional loop");
    if (inner.kind == node_kind::branch && inner.handle != no_handle)
      events.insert("conditional branch");
    if (inner.switches_teams)
      events.insert("loop that follows its extents");
    if (inner.guard != no_cell)
      events.insert("guarded kernel");
    if (!inner.actions.empty() && inner.actions.front().code == opcode::exchange)
      events.insert("flip by pointers");
    if (is_poll(inner) && (inner.actions.front().arguments.front().number & shares_barrier) != 0)
      events.insert("poll at a reduction's barrier");
    if (!inner.actions.empty() && inner.actions.front().code == opcode::pace)
      events.insert("barrier every few passes");
    if (inner.after.size() > 1)
      events.insert("overlapped steps");
    if (!inner.actions.empty() && inner.actions.front().code == opcode::nothing)
      events.insert("kernel that joins a body");
  });
  if (explain(made.program).find("take turns") != std::string::npos)
    events.insert("branches that take turns");
  if (explain(made.program).find("a pass each in turn") != std::string::npos)
    events.insert("branches that share a loop");
  if (kernels.size() > 1)
    events.insert("kernels of several flows");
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
    const std::string heading = "WEFT_PROOF_SEED=" + std::to_string(source.seed) + ", " + chosen.name;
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

  std::vector<setting> settings_ = proof_settings();
  profile profile_ = device_profile();
  bool traces_ = from_environment("WEFT_PROOF_TRACE").value_or(0) != 0;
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
                                  "failure in a parallel branch",
                                  "clean launch after a failure",
                                  "device slice",
                                  "loop of no passes",
                                  "loop of many passes",
                                  "loop left by break_if",
                                  "fused sweep",
                                  "blocks with several tiles",
                                  "blocks with several wide tiles",
                                  "loop resident in one block",
                                  "loop resident in a grid",
                                  "conditional loop",
                                  "conditional branch",
                                  "copy or fill node",
                                  "guarded kernel",
                                  "flip by pointers",
                                  "loop that follows its extents",
                                  "poll at a reduction's barrier",
                                  "barrier every few passes",
                                  "overlapped steps",
                                  "kernel that joins a body",
                                  "branches that take turns",
                                  "branches that share a loop",
                                  "kernels of several flows"};
  // Only GPUs from sm_90 on have clusters.
  if (!on_gpu() || done.count("loop resident in a cluster") != 0)
    events.emplace_back("loop resident in a cluster");
  for (int kind = 0; kind < statement_kinds; ++kind)
    events.push_back(name_of(static_cast<statement_kind>(kind)));
  for (const std::string& event : events) {
    INFO("trials with: ", event);
    if (from_environment("WEFT_PROOF_TRACE"))
      std::cerr << "# " << event << ": " << done.count(event) << '\n';
    CHECK(done.count(event) >= 5);
  }
}

} // namespace

TEST_CASE("random programs do what the interpreter does") {
  const std::optional<std::uint64_t> seed = from_environment("WEFT_PROOF_SEED");
  const std::uint64_t usual = on_gpu() ? 10'000 : 2000;
  const std::uint64_t programs = from_environment("WEFT_PROOF_PROGRAMS").value_or(seed ? 1 : usual);
  // A GPU takes long to instantiate a graph, so there the settings take turns.
  const std::size_t settings_each = on_gpu() && programs > 1 ? 1 : proof_settings().size();
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);

  campaign trials(seed.value_or(0), programs, settings_each);
  trials.run(from_environment("WEFT_PROOF_THREADS").value_or(cores));
  for (const std::string& report : trials.reports())
    FAIL_CHECK(report);
  if (programs >= usual && trials.reports().empty())
    check_coverage(trials);
}
