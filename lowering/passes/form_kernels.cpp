#include "lowering/cost_model.hpp"
#include "lowering/effects.hpp"
#include "lowering/kernel_needs.hpp"
#include "lowering/native_forms.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>

// An ordinary kernel is a head, a sweep and a tail. Every block repeats the head, so it must be pure. The
// last block to finish runs the tail, so that may do anything.
namespace weft::detail {
namespace {

/// A sweep this short is done sooner by one block than its blocks can meet.
constexpr int one_block_depth = 2 * batch_depth;

constexpr int most_waves = 64;

/// A region that can still grow.
struct draft {
  block nodes;
  kernel_choice kernels;
  std::size_t bytes = 0;
};

class kernel_former {
public:
  kernel_former(ir& program, const target& device, bool fold)
      : program_(program), device_(device), fold_(fold) {}

  void form(block& nodes) {
    block scalars;
    for (node& current : nodes) {
      if (current.kind == node_kind::scalar) {
        scalars.push_back(std::move(current));
        continue;
      }
      draft next = current.kind == node_kind::sweep ? start_with(std::move(current)) : draft{};
      if (!next.nodes.empty())
        take_head(scalars, next);
      add_tails(scalars);
      close();
      open_ = std::move(next);
      if (open_.nodes.empty())
        out_.push_back(std::move(current)); // NOLINT(bugprone-use-after-move): only a sweep was moved.
    }
    add_tails(scalars);
    close();
    nodes = std::exchange(out_, {});
  }

private:
  draft start_with(node first) const {
    draft made{
        .nodes = {}, .kernels = kernels_for_node(program_, first), .bytes = frame_bytes(program_, first)};
    made.nodes.push_back(std::move(first));
    return made;
  }

  /// Whether `scalar` can be in one kernel with `growing`, next to its node `neighbour`. If so, makes room.
  bool admit(draft& growing, const node& neighbour, const node& scalar) const {
    // What runs even after a stop cannot share a kernel with what does not.
    if (neighbour.actions.front().unguarded != scalar.actions.front().unguarded)
      return false;
    const bool shares = fold_ &&
                        !any_action(growing.nodes, [](const action& doer) { return doer.isolated; }) &&
                        !scalar.actions.front().isolated;
    const kernel_choice kernels = growing.kernels & kernels_for_node(program_, scalar);
    const std::size_t bytes = growing.bytes + frame_bytes(program_, scalar);
    if ((!shares && neighbour.statement != scalar.statement) || !kernels.possible() || bytes > frame_budget)
      return false;
    growing.kernels = kernels;
    growing.bytes = bytes;
    return true;
  }

  /// Moves the last of `scalars` ahead of the sweep in `next`.
  void take_head(block& scalars, draft& next) const {
    const effects swept = effects_of(next.nodes.front());
    while (!scalars.empty()) {
      const action& doer = scalars.back().actions.front();
      const effects done = effects_of(doer);
      // Setting a var makes a kernel's blocks meet, which the kernel before may have to do anyway.
      const bool sets_var = ranges::any_of(
          done.cells_written, [&](cell_id set) { return program_.cells[set].address != nullptr; });
      // Every block would read the parameters from host memory.
      const bool receives =
          doer.code == opcode::receive && next.nodes.back().actions.front().most_elements > wide_tile();
      if (doer.leader_only || receives || memory_conflict(done, swept) ||
          (sets_var && !open_.nodes.empty()) || !admit(next, next.nodes.front(), scalars.back()))
        return;
      next.nodes.insert(next.nodes.begin(), std::move(scalars.back()));
      scalars.pop_back();
    }
  }

  void add_tails(block& scalars) {
    for (node& scalar : scalars) {
      if (open_.nodes.empty() && joins_resident(scalar))
        continue;
      // What runs even after a stop has to come last.
      if (!open_.nodes.empty() && (scalar.actions.front().always || !ends_in_always(open_.nodes)) &&
          admit(open_, open_.nodes.back(), scalar)) {
        open_.nodes.push_back(std::move(scalar));
        continue;
      }
      close();
      open_ = start_with(std::move(scalar));
    }
    scalars.clear();
  }

  static bool ends_in_always(const block& nodes) {
    return nodes.back().kind == node_kind::scalar && nodes.back().actions.front().always;
  }

  /// Adds a setter to the resident region before it.
  bool joins_resident(node& scalar) {
    if (!fold_ || scalar.handle == no_handle || out_.empty() || !out_.back().resident)
      return false;
    out_.back().handle = scalar.handle;
    out_.back().bodies.front().push_back(std::move(scalar));
    return true;
  }

  index_t wide_tile() const { return index_t{device_.block_threads} * wide_depth; }

  int most_blocks(const node& region) const {
    const block& content = region.bodies.front();
    const index_t capacity = device_capacity(program_, content, *region.kernel, device_);
    const index_t tiles = most_elements(content) / wide_tile();
    // Urgent work gets room only as blocks end, so they must not last as long as the kernel.
    if (program_.has_priorities)
      return static_cast<int>(std::clamp(tiles, capacity, capacity * most_waves));
    // Some multiprocessors reach memory faster than others, and with several waves they take more of the
    // blocks. That gains less than it costs to meet so many.
    const bool plain = content.back().kind == node_kind::sweep && !reduces(content.back()) &&
                       content.back().actions.front().extent.constant;
    return static_cast<int>(capacity *
                            std::clamp(tiles / (2 * capacity), index_t{1}, index_t{plain ? most_waves : 1}));
  }

  void close() {
    draft closed = std::exchange(open_, {});
    if (closed.nodes.empty())
      return;
    if (node& only = closed.nodes.front(); closed.nodes.size() == 1 && only.kind == node_kind::sweep &&
                                           only.actions.size() == 1 && only.watched_stops == 0 &&
                                           only.guard == no_cell) {
      if (native_work work = copy_or_fill_form(program_, only.actions.front()); work.index() != 0) {
        out_.push_back(as_native(std::move(only), std::move(work)));
        return;
      }
    }
    node region = region_node(std::move(closed.nodes));
    const block& content = region.bodies.front();
    region.kernel = &program_.kernels.pick(closed.kernels);
    region.handle = content.back().handle;
    const index_t elements = most_elements(content);
    const bool meets = content.back().kind == node_kind::scalar || reduces(content.back());
    const bool alone = elements <= index_t{device_.block_threads} * (meets ? one_block_depth : 0);
    region.team = shape_team(team_kind::spread, alone ? 1 : most_blocks(region), elements, device_);
    for (const node& inner : content)
      if (inner.kind == node_kind::sweep)
        region.statement = inner.statement;
    out_.push_back(std::move(region));
  }

  ir& program_;
  const target& device_;
  bool fold_;
  block out_;
  draft open_;
};

} // namespace

void form_kernels(ir& program, const target& device, bool fold) {
  kernel_former former(program, device, fold);
  for_each_graph_block(program.body, [&](block& nodes) { former.form(nodes); });
}

} // namespace weft::detail
