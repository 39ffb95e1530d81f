#include "lowering/analysis/cost_model.hpp"
#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/action/sort.hpp>
#include <range/v3/action/unique.hpp>
#include <range/v3/algorithm/count_if.hpp>

#include <bit>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

namespace weft::detail {
namespace {

/// A fork and a join in a graph cost about this much, so work that is briefer stays in line.
constexpr double brief_time = 4 * kernel_boundary_time;

bool is_brief(const node& current, const target& device) {
  if (!current.is<region_node>())
    return false;
  double time = 0;
  for (const node& inner : bodies_of(current).front())
    time += graph_time(inner, device);
  return time < brief_time;
}

/// The nodes of a body that come before one node.
struct ancestry {
  /// All nodes below this index do.
  int all_below = 0;
  /// Bit `k` is set if the node `k + 1` places earlier does.
  std::uint64_t recent = 0;
};

class body_order {
public:
  body_order(const ir& program, const address_set& classes, const target& device)
      : program_(program), classes_(classes), device_(device) {}

  void order(body& nodes) {
    bool follows_brief = false;
    for (node& current : nodes) {
      std::vector<int> needed = dependences(current);
      const bool brief = is_brief(current, device_);
      if (std::exchange(follows_brief, brief) && brief)
        needed.push_back(index_ - 1);
      current.place.after = without_implied(std::move(needed));
      ++index_;
    }
  }

private:
  struct users {
    int writer = -1;
    std::vector<int> readers;
  };

  // Resources are numbered: these three, then the registers, the ranges of memory and the handles.
  static constexpr std::size_t everything = 0;
  static constexpr std::size_t launch_state = 1;
  static constexpr std::size_t conditional_nodes = 2;

  std::vector<int> dependences(const node& current) {
    std::vector<int> needed;
    const auto use = [&](std::size_t resource, bool writes) {
      users& earlier = users_[resource];
      if (earlier.writer >= 0)
        needed.push_back(earlier.writer);
      if (writes) {
        needed.insert(needed.end(), earlier.readers.begin(), earlier.readers.end());
        earlier = {.writer = index_, .readers = {}};
      } else if (earlier.readers.empty() || earlier.readers.back() != index_) {
        earlier.readers.push_back(index_);
      }
    };
    const effects done = effects_of(current);
    const std::size_t first_register = conditional_nodes + 1;
    const std::size_t first_class = first_register + program_.registers.size();
    use(everything, done.opaque);
    if (has_conditional_node(current))
      use(conditional_nodes, true);
    if (done.can_stop || holds<begin_launch_node>(current))
      use(launch_state, true);
    else if (current.stops.watched != 0)
      use(launch_state, false);
    for (const register_id read : done.reads)
      use(first_register + read, false);
    for (const register_id written : done.writes)
      use(first_register + written, true);
    for (const memory_access& used : done.memory)
      if (const auto found = classes_.find(used.begin); found && used.begin < used.end)
        use(first_class + *found, used.writes);
    if (current.place.handle)
      use(first_class + classes_.ranges().size() + *current.place.handle, true);
    std::erase(needed, index_);
    return needed;
  }

  /// Drops the edges that other edges imply, as far as the recent nodes show.
  std::vector<int> without_implied(std::vector<int> needed) {
    ranges::actions::unique(ranges::actions::sort(needed, std::greater<>{}));
    ancestry known;
    std::vector<int> kept;
    for (const int earlier : needed) {
      const int distance = index_ - 1 - earlier;
      if (earlier < known.all_below || (distance < 64 && (known.recent >> distance & 1) != 0))
        continue;
      kept.push_back(earlier);
      const ancestry& inherited = ancestries_[earlier];
      known.all_below =
          std::max(known.all_below, inherited.all_below == earlier ? earlier + 1 : inherited.all_below);
      if (distance < 64)
        known.recent |= (inherited.recent << 1 | 1) << distance;
    }
    if (index_ - std::countr_one(known.recent) <= known.all_below)
      known.all_below = index_;
    ancestries_.push_back(known);
    return kept;
  }

  const ir& program_;
  const address_set& classes_;
  const target& device_;
  int index_ = 0;
  std::unordered_map<std::size_t, users> users_;
  std::vector<ancestry> ancestries_;
};

} // namespace

void order_nodes(ir& program, const target& device, bool overlap) {
  std::optional<address_set> classes;
  const auto is_long = [&](const node& current) { return !is_brief(current, device); };
  for_each_graph_body(program.nodes, [&](body& nodes) {
    if (overlap && ranges::count_if(nodes, is_long) > 1) {
      body_order(program, classes ? *classes : classes.emplace(effects_of(program.nodes).memory), device)
          .order(nodes);
      return;
    }
    for (std::size_t index = 1; index < nodes.size(); ++index)
      nodes[index].place.after = {static_cast<int>(index - 1)};
  });
}

} // namespace weft::detail
