#pragma once

#include "lowering/codegen/parameter_block.hpp"
#include "lowering/ir/node.hpp"

#include <optional>
#include <variant>
#include <vector>

// One kernel as a list of instructions. PTX is printed from it, and the CPU executor runs it. Every thread
// runs every instruction, unless a jump on `leader`, or on the result of `owns`, takes it past some. Those
// hold nothing that threads do together.
namespace weft::detail::kir {

/// A register of the kernel.
using reg = int;
using label_id = int;

/// True in one thread: the first of the first block, and after a `last_block` that of the block which goes
/// on. Each team of a batch has its own.
inline constexpr reg leader = 0;

struct register_declaration {
  data_type type;
  /// Whether it is in the block's shared memory. All threads then have to set it together.
  bool is_shared = false;
};

struct operand {
  enum class source : std::uint8_t { reg, immediate, parameter };
  source from = source::immediate;
  data_type type;
  /// The register, the bits, or the offset among the parameters.
  std::uint64_t value = 0;

  friend bool operator==(const operand&, const operand&) = default;
};

constexpr operand word(std::uint64_t bits) { return {.type = word_type, .value = bits}; }
constexpr operand flag(bool holds) { return {.type = bool_type, .value = holds ? 1U : 0U}; }

struct move {
  reg target;
  operand source;
};

struct compute {
  reg target;
  operation code;
  std::vector<operand> operands;
};

/// The address of a shared register.
struct locate {
  reg target;
  reg shared;
};

/// The address of the team's part of the dynamic shared memory, `offset` bytes on.
struct locate_dynamic {
  reg target;
  std::size_t offset = 0;
};

/// Which of a batch's teams this is, as a word.
struct team_number {
  reg target;
};

/// Which of its team's blocks this is, as a word.
struct block_number {
  reg target;
};

/// Whether an `element_loop` that is not vectorised gives this thread the element at `position`.
struct owns {
  reg target;
  operand position;
};

enum class memory_use : std::uint8_t {
  global,
  /// The host or another kernel may use it at the same time.
  live,
  /// The address is from `locate`.
  block,
};

struct memory_operand {
  operand address;
  std::size_t offset = 0;
  /// What the address, with its offset, is known to be a multiple of.
  std::size_t alignment = word_size;
  memory_use use = memory_use::global;
};

struct load {
  reg target;
  memory_operand from;
};

struct store {
  memory_operand to;
  operand value;
};

/// On a word. `target` gets what it held. An `arrive` adds, and also orders memory between the threads that
/// make one.
struct atomic {
  enum class change : std::uint8_t { exchange, set_bits, add, arrive, maximum };
  reg target;
  change how;
  memory_operand at;
  operand value;
};

/// A word gets the time in nanoseconds. An `unsigned` gets the multiprocessor's cycles, which are far quicker
/// to read but mean nothing to the next kernel.
struct read_clock {
  reg target;
};

struct label {
  label_id id;
};

struct jump {
  label_id to;
  std::optional<operand> condition = std::nullopt;
  /// The value of the condition for which it jumps.
  bool when = true;
  /// Whether the whole team has the same value of the condition.
  bool is_uniform = false;
};

struct function {
  callee code;
  /// Where among the parameters its object is, and the address of one that is too large for that.
  std::size_t closure_offset = 0;
  std::optional<operand> large_closure = std::nullopt;
};

/// A scalar that a function takes by address has its address as the argument.
struct call {
  function called;
  std::vector<operand> arguments;
  std::optional<reg> result = std::nullopt;
};

/// An array whose elements a loop holds in registers from step to step.
struct stream {
  operand base;
  data_type type;
  bool is_written = false;
  /// An index into `kernel::on_chip`, if the elements are there.
  std::optional<std::size_t> kept = std::nullopt;
};

struct kept_array {
  chip_array array;
  operand base;
  /// For a slice, the register with how many elements are loaded. Its `base` is a register too.
  std::optional<reg> count = std::nullopt;
  /// Where it starts in the kernel's dynamic shared memory.
  std::size_t offset = 0;
};

/// Each thread loads its elements of the arrays that are kept on chip, or stores those that memory lacks.
/// A slice is loaded only by itself.
struct load_arrays {
  std::optional<std::size_t> slice = std::nullopt;
};
struct store_arrays {};

/// The threads of a block share the work, and do not wait for each other. `unit` is 4 or 8, and divides the
/// addresses and `bytes`.
struct block_copy {
  operand from;
  operand to;
  operand bytes;
  std::size_t unit = 0;
};

/// The block posts the first and the last `bytes` of its band, and then waits for those of its neighbours and
/// puts them before and after the band. Each word of a mailbox holds four bytes and `mark`, so it needs no
/// fence. A block whose band is empty does nothing.
struct trade_halos {
  operand begin;
  operand end;
  std::size_t bytes = 0;
  std::size_t unit = 0;
  operand own_mailbox;
  operand mailbox_before;
  operand mailbox_after;
  /// From a mailbox's part for the first bytes to that for the last.
  std::size_t side_bytes = 0;
  operand mark;
};

/// The whole block clears that part of the dynamic shared memory for the sums of an `adds`.
struct clear_sums {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// It then adds the first `count` of them to `array`.
struct hand_on_sums {
  std::size_t offset = 0;
  data_type type;
  operand array;
  operand count;
};

struct total {
  reg held;
  function combine;
  operand identity;
};

struct loop_step {
  function called;
  /// That of an element is the `base` of a stream.
  std::vector<operand> arguments;
  std::optional<total> reduces = std::nullopt;
};

/// Thread `t` of `n` takes the elements `t`, `t + n` and so on or, if `vectorised`, such groups of
/// neighbours. If the team has bands, the threads of each block share its band in that way. Each `total` ends
/// as the thread's own part.
struct element_loop {
  operand extent;
  index_t most = 0;
  /// Whether the extent is `most`.
  bool is_exact = false;
  /// How many elements, or groups, a thread loads before it calls a function.
  int depth = 1;
  bool vectorised = false;
  /// Whether only the first lane of each warp counts as such a thread.
  bool by_warps = false;
  std::vector<stream> streams;
  std::vector<loop_step> steps;
};

/// `result` is set in every thread to whether `cast` is true in any. In a team, only the leader may cast a
/// vote, and must then keep to it.
struct vote {
  reg cast;
  reg result;
};

enum class scope : std::uint8_t { block, team };

struct sync {
  scope among;
  std::optional<vote> votes = std::nullopt;
};

/// Combines the threads' parts, and gives every thread the same bits.
struct all_reduce {
  scope among;
  std::vector<total> totals;
  /// Whether it also orders memory, as a `sync` does.
  bool syncs = false;
  std::optional<vote> votes = std::nullopt;
};

/// Leaves the block's part for `final_reduction`, which the block that goes on after `last_block` runs.
struct write_partials {
  std::vector<total> totals;
};

struct final_reduction {
  std::vector<total> totals;
};

/// All blocks but the last to get here jump to `others`. In that one, `stopped` is set if it was in any.
struct last_block {
  reg stopped;
  label_id others;
};

/// Sets the conditional handle, or the word for the host, in `condition_parameters`.
struct set_condition {
  operand value;
};

using instruction = std::variant<move, compute, locate, locate_dynamic, team_number, block_number, block_copy,
                                 trade_halos, clear_sums, hand_on_sums, owns, load, store, load_arrays,
                                 store_arrays, atomic, read_clock, label, jump, call, element_loop, sync,
                                 all_reduce, write_partials, final_reduction, last_block, set_condition>;

/// The parameters of a kernel that has a `set_condition` start with these, which the runtime fills in.
struct condition_parameters {
  unsigned long long handle;
  /// What it sets instead where the host drives the construct, or null.
  unsigned* for_host;
};

/// What the blocks of a kernel share. Two rows of `kernel::partial_stride()` for each block follow it.
struct alignas(max_alignment) team_state {
  /// These two are zero between kernels.
  std::uint64_t arrivals;
  std::uint64_t departures;
  /// The number of the latest `all_reduce` of the team, which marks its partials.
  std::uint32_t round;
};

struct kernel {
  team_shape team;
  std::vector<register_declaration> registers{{.type = bool_type}};
  std::vector<instruction> code;
  int label_count = 0;
  std::vector<kept_array> on_chip;
  /// Those of the dynamic shared memory that grids and arrays take, for each team of a block. Sums and tiles
  /// follow them.
  std::size_t kept_bytes = 0;
  std::size_t dynamic_shared_bytes = 0;
  /// Whether an address that it takes for one of global memory may be in shared memory.
  bool is_generic = false;
  parameter_block parameters;
  /// The address of its `team_state`, if it needs one.
  std::optional<operand> state;
  /// From that of one team of a batch to the next.
  std::size_t state_bytes = 0;
  std::size_t partial_bytes = 0;
  /// Whether it can be an end of a programmatic edge.
  bool starts_early = false;
  /// Whether the integers in its function objects go into its text.
  bool folds = false;

  /// From one block's partial to the next. Blocks that poll get each sooner if it has a cache line to itself.
  std::size_t partial_stride() const {
    constexpr std::size_t cache_line = 128;
    return team.kind == team_kind::spread ? partial_bytes : round_up(partial_bytes, cache_line);
  }
};

/// What a block writes for `totals`. Each word holds four bytes of them and the round.
std::size_t partial_size(const std::vector<total>& totals);

} // namespace weft::detail::kir
