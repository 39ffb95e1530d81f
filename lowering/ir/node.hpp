#pragma once

#include "lowering/ir/expr.hpp"
#include "lowering/ir/launch_memory.hpp"

#include <weft/dsl/syntax/function_type.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

// The form that the passes work on. Every thread of a kernel runs the scalar nodes and the control flow, and
// so holds the same value in each register. One thread, the leader, does what must happen once.
namespace weft::detail {

class native_step;
struct snippet;
struct node;
using body = std::vector<node>;

/// One thing that the user wrote.
using statement_id = std::uint32_t;

enum class memory_kind : std::uint8_t { device, pinned, pageable, other_device };

/// Memory that has no address yet, such as a slot's, is given a range that no pointer can be in.
inline constexpr std::uint64_t first_symbolic_address = std::uint64_t{1} << 63;

/// How weft knows of an access.
enum class access_source : std::uint8_t {
  declared,
  /// A function holds a pointer to its first byte.
  pointer,
  /// It is the allocation that such a pointer is in.
  allocation,
  /// It is an allocation that ends at such a pointer, or a slot that may be bound to that memory.
  possible,
};

/// What a `neighbours` reads. A row is all that has one index on the first axis.
struct stencil_shape {
  /// Both are zero if the grid has gaps, or the device decides its shape.
  index_t rows = 0;
  index_t row_size = 0;
  index_t reach = 0;
  /// Where the array and the rule are among the arguments of its call.
  std::size_t array_argument = 0;
  std::size_t rule_argument = 0;

  friend bool operator==(const stencil_shape&, const stencil_shape&) = default;
};

struct memory_access {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writes = false;
  memory_kind kind = memory_kind::device;
  access_source source = access_source::declared;
  std::size_t element_size = 0;
  /// If each element is touched only by the call for its own position, the address of the first. Where there
  /// are strides, it is packed with those and the extents.
  std::optional<expr> elements = std::nullopt;
  /// Whether that address is known to suit a vectorised load.
  bool is_aligned = false;
  /// If not zero, the elements are those of a slice of this many bytes, which starts a multiple of that after
  /// `begin`. So two such slices are either the same or apart.
  std::uint64_t slice_bytes = 0;
  std::optional<stencil_shape> stencil = std::nullopt;
  /// Whether it goes to a block's own copy of a `chip_grid`, and so needs no `sync_node`.
  bool is_banded = false;
  /// Whether it is that of an `element_step::warp_results`.
  bool is_warp_result = false;

  friend bool operator==(const memory_access&, const memory_access&) = default;
};

/// A function with its object.
struct callee {
  const function_type* function = nullptr;
  value_ptr closure;
  /// Null if it cannot be pasted.
  const snippet* code = nullptr;
  /// Where the module variables are that `code` names.
  std::vector<std::uint64_t> variables{};
};

/// An `adds`.
struct sums_argument {
  std::size_t index = 0;
  /// The most that its array can have.
  std::size_t bytes = 0;
  /// Whether each block adds to sums of its own in shared memory, and those to the array at the end.
  bool in_shared = false;
};

/// What a `tiles` needs of the kernel that it is pasted into, whose blocks have to be whole tiles. Its
/// `tile_place` is the last argument.
struct tile_needs {
  int threads = 0;
  std::size_t shared_bytes = 0;
  std::uint64_t shuffle_seed = 0;
};

struct function_call {
  callee target;
  /// As `parameter_kind` says.
  std::vector<expr> arguments;
  std::vector<memory_access> memory;
  /// Whether it may touch any other memory.
  bool opaque = false;
  /// Whether threads could disagree on its result.
  bool varies = false;
  /// Whether it may count on neighbouring threads having neighbouring elements, as a warp intrinsic does.
  bool minds_lanes = false;
  /// Whether it has to get the elements themselves, and not copies in registers. It is then never pasted.
  bool in_place = false;
  std::vector<sums_argument> sums{};
  std::optional<tile_needs> tile = std::nullopt;
};

// Scalar nodes.

struct assign_node {
  register_id target;
  expr value;
};

/// Sets a `node::predicate`. It has none itself: where it is not to run, its `value` is false.
struct predicate_node {
  register_id target;
  expr value;
};

struct load_node {
  register_id target;
  expr address;
  memory_access memory;
};

/// One thread runs it: with `memory.elements` the one that has that element, and else the leader.
struct store_node {
  expr address;
  expr value;
  memory_access memory;
};

/// The leader copies one value from memory that may change at any moment.
struct relay_node {
  expr from;
  expr to;
  data_type type;
  std::vector<memory_access> memory;
};

/// Ends the run if `fails` is true.
struct check_node {
  expr fails;
  fault reason;
  /// At most three `index_t`.
  std::vector<expr> details{};
  /// Those of the batches around it, the outermost first.
  std::vector<expr> problems{};
};

/// A pure function, which every thread calls.
struct evaluate_node {
  register_id target;
  function_call call;
};

/// The leader runs it, and stores any result at `result`.
struct once_node {
  function_call call;
  std::optional<expr> result = std::nullopt;
};

/// A `flip` by pointers. It swaps two registers, and inverts `flipped`.
struct exchange_node {
  register_id first;
  register_id second;
  register_id flipped;
  std::vector<memory_access> memory;
};

/// Gives the launch its number.
struct begin_launch_node {};

/// A register and its place among the words of the launch's record.
struct record_entry {
  register_id held;
  std::uint32_t word;
};

/// Sets parameters from neighbouring words of the launch's record.
struct receive_node {
  std::vector<record_entry> parameters;
};

/// Tells the host a pass count. It runs even after a stop.
struct progress_node {
  record_entry passes;
};

/// Sets the handle of its `node`, to `after_stop` if the run has stopped.
struct set_condition_node {
  expr value;
  unsigned after_stop;
};

struct stop_request {
  /// The pass counts of the named loops around.
  std::vector<record_entry> progress;
  /// Whether a parallel branch may stop, and this loop with it.
  bool watches_siblings = false;
};

/// Where a loop may be stopped. The last pass turns it into the three nodes below.
struct end_iteration_node {
  stop_request request;
};

/// The leader looks for a cancellation if that is due, and votes for it at the next sync that `votes`.
struct cancellation_check_node {
  stop_request request;
};

/// Stops the run if the latest vote was for that.
struct leave_node {};

/// All three in one, for a loop that has no sync of its own. It does that only every few iterations.
struct periodic_check_node {
  stop_request request;
};

/// All threads of the team wait for each other, and then see what the others wrote.
struct sync_node {
  bool votes = false;
  /// Whether only the threads of each block do, since all that it orders is the first block's work.
  bool in_block = false;
};

/// Only the last block to get here goes on, with sight of all that the others did. No block waits.
struct last_block_node {};

// Work over elements.

struct reduction_target {
  register_id target;
  callee combine;
  expr identity;
};

struct element_step {
  statement_id statement;
  function_call call;
  std::optional<reduction_target> reduces = std::nullopt;
  /// For a stage, about how many of its step's elements each call goes through.
  index_t trips = 1;
  /// For a stage, the argument whose element `i` is set by the call for the position `i * warp_width`.
  std::optional<std::size_t> warp_results = std::nullopt;
};

struct extent_bounds {
  /// The extent, or the most it can be when the device decides it.
  index_t most = 0;
  /// The same, but no more than the largest of the arrays.
  index_t ample = 0;
  /// What the cost model reckons with.
  index_t likely = 0;
};

/// Steps over the same elements. A thread runs all of them for one element, and passes it on in registers.
struct parallel_loop {
  expr extent;
  extent_bounds bounds;
  std::vector<element_step> steps;
  bool vectorised = false;
  /// Whether its positions go to the first lanes of the warps, and not to all threads.
  bool by_warps = false;
  /// Whether its reductions also serve as a `sync_node`, and as one that `votes`.
  bool syncs = false;
  bool votes = false;
};

// Graph nodes that are not weft's kernels.

struct copy_node {
  /// Each is a constant address, or else a register, which stands for where that is kept.
  expr target;
  expr source;
  std::size_t bytes = 0;
  std::vector<memory_access> memory{};
};

struct fill_node {
  memory_access memory;
  unsigned pattern = 0;
  unsigned pattern_size = 1;
};

struct host_node {
  /// An index into `ir::host_functions`.
  std::size_t function = 0;
  std::vector<memory_access> memory{};
  bool opaque = false;
};

struct native_operand {
  /// An `object_expr`, a register, or the address of a slot's copy.
  expr value;
  /// The most elements that an array can have.
  index_t capacity = 0;
  /// Whether it is the register of a parameter, whose value the host gives the kernel before each launch.
  bool is_bound = false;
};

/// A `native_step` that is a kernel or a recording.
struct step_node {
  const native_step* step = nullptr;
  std::vector<native_operand> operands{};
  /// A function of the user's that it calls. That is examined, and never pasted.
  std::optional<callee> inspected = std::nullopt;
  /// The register of the operand that it sets in order to fail.
  std::optional<register_id> failed = std::nullopt;
  std::vector<memory_access> memory{};
  bool opaque = false;
  std::size_t scratch_offset = 0;
  std::size_t scratch_size = 0;
};

// Constructs.

struct fork_node {
  std::vector<body> branches;
};

/// With a `bool`, runs the first arm if that is true, and else any second. With an `unsigned`, runs the arm
/// of that number, if there is one.
struct branch_node {
  expr selector;
  std::vector<body> arms;

  bool is_switch() const { return selector.type() != bool_type; }
};

/// This many turns of a conditional node take hours, so such a bound is written to mean none.
inline constexpr index_t endless_iterations = std::numeric_limits<int>::max();

struct loop_node {
  /// It is tested before each iteration.
  register_id goes_on;
  body iteration;
  /// A bound that `compile` knows.
  index_t most_iterations = std::numeric_limits<index_t>::max();
  /// Whether `compile` can tell from its bounds that it ends.
  bool bounded = false;
  /// A loop around two resident forms of one loop. It turns only when that changes its team.
  bool switches_teams = false;
  /// Part of a step. It turns only while the host is behind.
  bool awaits_host = false;
};

/// Memory of which each problem of a batch has its own.
struct private_range {
  address_expr start;
  std::size_t bytes = 0;
  /// Where a team has its copy: in its part of shared memory or of scratch, and how far into that.
  bool in_shared = false;
  std::size_t offset = 0;

  bool holds(const address_expr& place) const {
    return place.space == start.space && place.offset - start.offset < bytes;
  }
};

/// Runs `work` for each `problem` below `count`, in any order. `work` starts by setting its private storage.
struct batch_node {
  expr count;
  register_id problem;
  body work;
  stop_request request;
  std::vector<private_range> memory{};
};

/// How the blocks of a kernel wait for each other. Those of a `spread` kernel never do.
enum class team_kind : std::uint8_t { one_block, spread, cluster, grid };

struct team_shape {
  team_kind kind = team_kind::one_block;
  int blocks = 1;
  int threads = warp_width;
  /// The blocks that a multiprocessor has to hold at once, which limits the registers of each.
  int blocks_per_multiprocessor = 1;

  /// How many such teams the kernel of a batch has, each with a problem of its own. They never wait for each
  /// other.
  int copies = 0;

  /// If not zero, block `b` has the `band` positions from `b * band` on. Otherwise the blocks take `threads`
  /// positions each in turn.
  index_t band = 0;

  /// A team of one thread shares its block with others.
  int teams_in_block() const { return threads == 1 && copies != 0 ? 2 * warp_width : 1; }
  int block_threads() const { return threads * teams_in_block(); }
  int kernel_blocks() const { return copies != 0 ? copies * blocks / teams_in_block() : blocks; }

  /// How many positions in a row one block has.
  index_t run_length() const { return band != 0 ? band : threads; }
  /// From one position of a thread to its next.
  index_t stride() const { return band != 0 ? threads : index_t{blocks} * threads; }
  /// The most of `elements` that a thread has.
  index_t share_of(index_t elements) const {
    return divide_up(band != 0 ? std::min(elements, band) : elements, stride());
  }

  friend bool operator==(const team_shape&, const team_shape&) = default;
};

enum class region_form : std::uint8_t {
  /// Scalar nodes around at most one parallel loop.
  plain,
  /// Anything, with syncs in between.
  resident,
  /// One call, in the kernel that nvcc compiled for its function.
  precompiled,
  /// One `batch_node`, with many teams.
  batch,
};

/// The part of an array that belongs to one problem of a batch.
struct chip_slice {
  expr first;
  expr count;
  /// Which of the parallel loops of the problem's work, outside any construct, is the first to use it.
  std::size_t first_user = 0;
};

/// An array whose elements each stay with their thread for a whole kernel, which loads them as it starts and
/// stores them on every way out.
struct chip_array {
  std::uint64_t begin = 0;
  data_type element;
  index_t size = 0;
  /// How many of the elements, from the first, may change.
  index_t written = 0;
  /// Or else in shared memory.
  bool in_registers = false;
  /// Whether other threads read it, so that each change goes to memory at once.
  bool writes_through = false;
  /// Whether it is private to a problem, and so is neither loaded nor stored.
  bool is_private = false;
  /// If only a slice of the array at `begin` is kept. That is loaded at its first use, and stored when the
  /// problem ends.
  std::optional<chip_slice> slice = std::nullopt;

  expr first() const { return slice ? slice->first : address(address_space::absolute, begin); }
};

/// An array of which each block keeps its band in shared memory, for a whole kernel.
struct chip_grid {
  std::uint64_t begin = 0;
  std::size_t element_size = 0;
};

struct banded_grids {
  std::vector<chip_grid> all{};
  /// The elements of each.
  index_t size = 0;
  /// Those of its neighbours that a block has room for on either side of its band.
  index_t halo = 0;
};

/// What each team of a batch has for its private memory.
struct team_memory {
  std::size_t shared_bytes = 0;
  /// It starts with a `team_notes`.
  std::size_t scratch_bytes = 0;
  /// That of the first team.
  std::size_t scratch_offset = 0;
};

/// One kernel.
struct region_node {
  body content;
  region_form form = region_form::plain;
  team_shape team{};
  std::vector<chip_array> on_chip{};
  banded_grids grids{};
  team_memory own{};
  /// An index into `plan::kernels`.
  std::size_t kernel = 0;
};

using node_form =
    std::variant<assign_node, predicate_node, load_node, store_node, relay_node, check_node, evaluate_node,
                 once_node, exchange_node, begin_launch_node, receive_node, progress_node, set_condition_node,
                 end_iteration_node, cancellation_check_node, leave_node, periodic_check_node, sync_node,
                 last_block_node, parallel_loop, copy_node, fill_node, host_node, step_node, fork_node,
                 branch_node, loop_node, batch_node, region_node>;

/// With what a node may share a kernel.
enum class kernel_sharing : std::uint8_t { any, own_statement, none };

/// The bits of `run_state::stops` that work before a node can set, and the bit that it sets.
struct stop_bits {
  std::uint64_t watched = 0;
  std::uint64_t own = 0;
};

/// A node's place in a graph.
struct graph_place {
  /// The conditional handle that a branch or a loop owns, or that any other node sets.
  std::optional<int> handle = std::nullopt;
  /// The earlier nodes of its body that it waits for.
  std::vector<int> after{};
};

struct node {
  node_form form;
  statement_id statement = 0;
  /// The node is skipped while this register is false.
  std::optional<register_id> predicate = std::nullopt;
  kernel_sharing shares = kernel_sharing::any;
  /// Whether it runs even after a stop, in a kernel or a graph node that holds nothing else.
  bool unguarded = false;
  stop_bits stops{};
  graph_place place{};

  template <class Form>
  Form* as() {
    return std::get_if<Form>(&form);
  }
  template <class Form>
  const Form* as() const {
    return std::get_if<Form>(&form);
  }
  template <class... Forms>
  bool is() const {
    return (std::holds_alternative<Forms>(form) || ...);
  }

  bool is_native() const { return is<copy_node, fill_node, host_node, step_node>(); }
  bool is_construct() const { return is<fork_node, branch_node, loop_node, batch_node, region_node>(); }
  bool is_scalar() const { return !is<parallel_loop>() && !is_native() && !is_construct(); }
};

} // namespace weft::detail
