#pragma once

#include "lowering/host_errors.hpp"
#include "lowering/kernel_table.hpp"
#include "lowering/target.hpp"

#include <weft/dsl/detail/syntax.hpp>
#include <weft/lowering/detail/frame.hpp>
#include <weft/lowering/detail/tiling.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

// The form that the passes work on. Every step has become scalar actions on cells and at most one sweep, and
// every construct a branch or a loop on a cell.
namespace weft::detail {

/// A scalar's home: a var, or a temporary of the program.
using cell_id = int;
inline constexpr cell_id no_cell = -1;

struct cell {
  std::size_t size = 0;
  /// A var's memory, or null for a temporary.
  void* address = nullptr;
  /// Where in the arena a temporary lives that outlasts a kernel, or zero.
  std::size_t home = 0;
  /// Whether it holds a step's extent, or the place of one of its arrays.
  bool is_shape = false;
};

/// One thing that the user wrote.
using statement_id = std::uint32_t;

struct statement {
  const syntax* source = nullptr;
  /// Counts the statements of this kind from 1.
  int ordinal = 0;
  /// The innermost named construct or sequence around it.
  const syntax* scope = nullptr;
  priority urgency = priority::normal;
  std::string message;
  /// What the passes decided about it, and why.
  std::vector<std::string> notes;
  /// The step before it that it shares a sweep with, or would but for `fusion_obstacle`. Nearly every step
  /// has one, so it is put in words only when asked for.
  std::optional<statement_id> fusion_partner = std::nullopt;
  std::string_view fusion_obstacle{};
  /// Whether it is a loop whose passes alternate with those of a parallel branch, so that it cannot be
  /// resident, or a `parallel` whose branches go into a conditional body for that.
  bool is_interleaved = false;
};

/// A cell, a constant, or else a small number.
struct argument {
  cell_id cell = no_cell;
  bool read = false;
  bool written = false;
  std::uint16_t number = 0;
  value_ptr constant;
};

inline constexpr std::uint64_t first_unreal_address = std::uint64_t{1} << 63;

struct memory_access {
  /// Addresses. Memory that has none yet, such as a slot's, is given a range that no pointer can be in.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writes = false;
  memory_kind kind = memory_kind::device;
  /// Not zero when each element is touched only by the call for its own position. Equal for equal views.
  std::uint64_t element_view = 0;
  std::size_t element_size = 0;

  friend bool operator==(const memory_access&, const memory_access&) = default;
};

/// The `element_view` of an array whose place is in a cell.
constexpr std::uint64_t view_in(cell_id place) { return ~static_cast<std::uint64_t>(place); }

/// An address that may lie in the program's own memory, which does not exist until lowering is over.
struct address {
  /// For `argument`, the address is that of the cell in the action's argument number `offset`.
  enum class space : std::uint8_t { absolute, arena, staging, argument };
  space base = space::absolute;
  std::uint64_t offset = 0;
};

struct copy_node {
  address target;
  address source;
  std::size_t bytes = 0;
};

struct fill_node {
  address target;
  unsigned pattern = 0;
  unsigned pattern_size = 1;
  std::size_t count = 0;
};

/// Runs on a thread of the driver, so it may neither call CUDA nor throw.
using host_function = std::function<void(std::byte* staging)>;

struct host_node {
  /// An index into `ir::host_functions`.
  std::size_t function = 0;
};

/// A `native_step` that is a kernel or a recording. Its operands are the action's arguments.
struct step_node {
  const native_step* step = nullptr;
  std::vector<index_t> capacities;
  std::size_t scratch_offset = 0;
  std::size_t scratch_size = 0;
};

/// Work that is a graph node of its own, and cannot be part of one of weft's kernels.
using native_work = std::variant<std::monostate, copy_node, fill_node, host_node, step_node>;

struct action {
  opcode code = opcode::call;
  statement_id statement = 0;
  const operation_type* operation = nullptr;
  std::vector<argument> arguments;
  std::vector<memory_access> memory;
  /// The action is skipped while this cell is zero.
  cell_id guard = no_cell;

  /// Has an effect outside the frame, so only one block may run it.
  bool leader_only = false;
  /// Can end the run, by a failure or a cancellation.
  bool can_stop = false;
  /// Runs even after a stop.
  bool always = false;
  /// Is a kernel or node of its own that runs even after a stop.
  bool unguarded = false;
  /// May touch memory that it does not declare.
  bool barrier = false;
  /// Shares a kernel with no other statement.
  bool isolated = false;
  /// Clears its loop's condition, for `break_if`.
  bool breaks = false;
  /// A `select` that sets a `node::guard`. It runs even where that is to be zero.
  bool sets_guard = false;

  // For a call in a sweep.
  argument extent;
  /// The extent, or the most it can be when the device decides it.
  index_t most_elements = 0;
  /// The same, but no more than the largest of its arrays.
  index_t ample_elements = 0;
  /// The extent that the cost model reckons with.
  index_t likely_elements = 0;
  /// Whether the element arguments allow wide loads.
  bool aligned = false;
  /// The cell that a reduction sets.
  cell_id total = no_cell;
  /// A cell to clear if the extent is more than `small_elements`.
  cell_id while_small = no_cell;
  index_t small_elements = 0;

  native_work native;
};

/// How a region's kernel is launched.
struct team_shape {
  team_kind kind = team_kind::one_block;
  int blocks = 1;
  int threads = warp_width;
};

struct node;
using block = std::vector<node>;

enum class node_kind : std::uint8_t {
  /// One action on one thread.
  scalar,
  /// Actions over the same elements.
  sweep,
  /// One action that is `native_work`.
  native,
  parallel,
  /// Runs `bodies[0]` if the selector is set, else any `bodies[1]`. A switch runs `bodies[selector]`.
  branch,
  /// Runs `bodies[0]` while the selector is set.
  loop,
  /// One kernel, which runs `bodies[0]`.
  region,
};

inline constexpr int no_handle = -1;

struct node {
  node_kind kind = node_kind::scalar;
  statement_id statement = 0;
  std::vector<action> actions;
  std::vector<block> bodies;
  cell_id selector = no_cell;
  /// The node is skipped while this cell is zero.
  cell_id guard = no_cell;
  /// For a loop, a bound that `compile` knows.
  index_t most_passes = std::numeric_limits<index_t>::max();
  /// For a loop, whether `compile` can tell from its bounds that it ends.
  bool bounded = false;
  /// A loop around two resident forms of one loop. It turns only when that changes its team.
  bool switches_teams = false;
  bool is_switch = false;
  /// Whether a sweep uses wide loads.
  bool wide = false;
  /// The conditional handle that a branch or loop owns, or that a scalar or a region sets.
  int handle = no_handle;

  /// The bits of `run_state::stops` that work before this node can set, and the bit that it sets.
  std::uint64_t watched_stops = 0;
  std::uint64_t own_stop = 0;

  // For a region.
  team_shape team;
  /// Whether it may hold several sweeps, with barriers between them.
  bool resident = false;
  const kernel_description* kernel = nullptr;
  std::size_t image_offset = 0;
  std::size_t image_size = 0;
  std::size_t frame_size = 0;

  /// The earlier nodes of its block that it waits for.
  std::vector<int> after;
};

/// A `param` or a `slot`, and where a launch record holds it.
struct parameter {
  value_ptr source;
  cell_id cell = no_cell;
  std::uint32_t word = 0;
  /// The range that stands for a slot's memory.
  std::uint64_t range_begin = 0;
};

struct ir {
  /// Keeps alive everything that the workflow names.
  syntax_ptr source;
  block body;
  std::vector<cell> cells;
  std::deque<statement> statements;
  kernel_table kernels;
  std::vector<parameter> parameters;
  /// The named loops. A launch record has a pass count for each.
  std::vector<statement_id> counted_loops;
  std::vector<host_function> host_functions;
  std::shared_ptr<host_errors> thrown = std::make_shared<host_errors>();
  int handle_count = 0;
  /// Whether each launch needs a `launch_record`.
  bool keeps_records = false;
  /// The words of a launch record that hold pass counts and parameters.
  std::uint32_t record_words = 0;
  /// Bytes of pinned memory that copies pass through.
  std::size_t staging_size = 0;
  std::size_t scratch_size = 0;
  /// Whether any statement has a priority. If none has, the launching stream's applies.
  bool has_priorities = false;
  std::uint64_t next_unreal_address = first_unreal_address;
};

cell_id add_temporary(ir& program, std::size_t size);
/// A range of addresses that no pointer can be in.
std::uint64_t reserve_addresses(ir& program, std::uint64_t bytes);
/// Returns the offset of that many more bytes of staging.
std::size_t reserve_staging(ir& program, std::size_t bytes);
host_node add_host_function(ir& program, host_function function);
void add_note(ir& program, statement_id about, std::string note);

/// Such as "each" or "tiles".
std::string_view name_of(const syntax& source);
/// Such as `each 3 (cg.cu:42)` or `loop_while "solve" (cg.cu:40)`.
std::string describe(const ir& program, statement_id which);
/// Throws a `usage_error` about one statement.
[[noreturn]] void refuse(const ir& program, statement_id which, const std::string& cause);

argument reading(cell_id source);
argument writing(cell_id target);
argument changing(cell_id both);
argument number(std::size_t small);
argument constant_argument(value_ptr source);
template <class T>
argument literal(const T& object) {
  return constant_argument(constant(object));
}
/// The value of an `index_t` that is a constant.
index_t constant_index(const argument& known);
/// The number of words that hold `size` bytes.
std::size_t words_for(std::size_t size);

action builtin(opcode code, statement_id owner, std::vector<argument> arguments);
action copy_action(const ir& program, statement_id owner, cell_id target, argument source);
/// Ends the run for `reason` if the cell `flag` is not zero.
action failure_test(statement_id owner, cell_id flag, fault reason);
node action_node(node_kind kind, action only);
node construct_node(node_kind kind, statement_id owner, cell_id selector, std::vector<block> bodies);
/// A region of `content`, which starts under the same stops as its first node.
node region_node(block content);
/// A scalar node that stands beside `neighbour`, under the same stops.
node scalar_beside(const node& neighbour, action only);

/// Asks the cache for what the nodes after `current` hold. A long block outgrows it, and a pass would
/// otherwise spend most of its time waiting for each node's actions and then for their arguments.
inline void prefetch_after(const node& current, const block& nodes) {
  constexpr std::ptrdiff_t distance = 4;
  constexpr std::size_t cache_line = 64;
  if (nodes.data() + nodes.size() - &current <= 2 * distance)
    return;
  if (const auto& far = (&current)[2 * distance].actions; !far.empty())
    for (std::size_t offset = 0; offset < sizeof(action); offset += cache_line)
      __builtin_prefetch(reinterpret_cast<const std::byte*>(far.data()) + offset);
  if (const auto& near = (&current)[distance].actions; !near.empty()) {
    __builtin_prefetch(near.front().arguments.data());
    __builtin_prefetch(near.front().memory.data());
  }
}

/// Calls `visit` on `root` and on every node inside it, outer nodes first.
template <class Node, class Visit>
void for_each_node(Node& root, const Visit& visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Node>, block>) {
    for (auto& child : root) {
      prefetch_after(child, root);
      for_each_node(child, visit);
    }
  } else {
    visit(root);
    for (auto& body : root.bodies)
      for_each_node(body, visit);
  }
}

template <class Node, class Visit>
void for_each_action(Node& root, const Visit& visit) {
  for_each_node(root, [&](auto& holder) {
    for (auto& held : holder.actions)
      visit(held);
  });
}

template <class Node, class Test>
bool any_action(const Node& root, const Test& test) {
  bool found = false;
  for_each_action(root, [&](const action& held) { found = found || test(held); });
  return found;
}

/// Calls `visit` on each mention of a cell in `root`.
template <class Node, class Visit>
void for_each_cell(Node& root, const Visit& visit) {
  const auto visit_cell = [&](auto& used) {
    if (used != no_cell)
      visit(used);
  };
  for_each_node(root, [&](auto& holder) {
    visit_cell(holder.selector);
    visit_cell(holder.guard);
    for (auto& held : holder.actions) {
      for (auto& given : held.arguments)
        visit_cell(given.cell);
      visit_cell(held.extent.cell);
      visit_cell(held.guard);
      visit_cell(held.total);
      visit_cell(held.while_small);
    }
  });
}

using cell_names = std::unordered_map<cell_id, cell_id>;

/// Replaces each cell of `root` that has another in `renamed`, also where it stands for a view.
template <class Node>
void rename_cells(Node& root, const cell_names& renamed) {
  for_each_cell(root, [&](cell_id& used) {
    if (const auto found = renamed.find(used); found != renamed.end())
      used = found->second;
  });
  for_each_action(root, [&](action& doer) {
    for (memory_access& used : doer.memory)
      if (const auto found = renamed.find(static_cast<cell_id>(~used.element_view));
          found != renamed.end() && used.element_view == view_in(found->first))
        used.element_view = view_in(found->second);
  });
}

/// Replaces each node of `kind` in `nodes` with what `replace(node, out)` adds to `out`.
template <class Replace>
void rewrite_nodes(block& nodes, node_kind kind, const Replace& replace) {
  if (std::ranges::find(nodes, kind, &node::kind) == nodes.end())
    return;
  block out;
  out.reserve(nodes.size());
  for (node& current : nodes) {
    if (current.kind == kind)
      replace(std::move(current), out);
    else
      out.push_back(std::move(current));
  }
  nodes = std::move(out);
}

/// Calls `rewrite` on `root` and on every block inside it that no region holds, inner blocks first.
template <class Rewrite>
void for_each_graph_block(block& root, const Rewrite& rewrite) {
  for (node& child : root)
    if (child.kind != node_kind::region)
      for (block& body : child.bodies)
        for_each_graph_block(body, rewrite);
  rewrite(root);
}

} // namespace weft::detail
