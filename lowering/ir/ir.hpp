#pragma once

#include "lowering/ir/walk.hpp"

#include <weft/dsl/syntax/syntax.hpp>

#include <deque>
#include <exception>
#include <map>
#include <string>
#include <string_view>

namespace weft::detail {

struct register_info {
  data_type type;
  /// Where it is between kernels: a var's memory, or a spill slot in the arena. Nothing if it lasts for one.
  std::optional<address_expr> address = std::nullopt;
  /// Whether it is a var whose address a step of any workflow has been given.
  bool is_exposed = false;

  bool is_variable() const { return address && address->space == address_space::absolute; }
};

/// What stands in the way of something, and how the workflow's author can remove it.
struct hindrance {
  std::string cause;
  std::string remedy{};
};

struct statement {
  const syntax* source = nullptr;
  /// Counts the statements of this kind from 1.
  int ordinal = 0;
  /// The innermost named construct or sequence around it.
  const syntax* scope = nullptr;
  /// Where the function that made it is used, if that is known.
  std::source_location caller{};
  /// The innermost batch around it.
  std::optional<statement_id> batch = std::nullopt;
  priority level = priority::normal;
  std::string message;
  /// What the passes decided about it, and why.
  std::vector<std::string> notes;
  /// The step before it that it shares a parallel loop with, or would but for `fusion_obstacle`. Nearly every
  /// step has one, so it is put in words only when asked for.
  std::optional<statement_id> fusion_partner = std::nullopt;
  std::string_view fusion_obstacle{};
  /// For a loop, why it is not resident, and how many of its iterations share a turn of its conditional node.
  std::optional<hindrance> not_resident = std::nullopt;
  int unrolled_iterations = 1;
  /// For a batch, why its problems run one after another.
  std::optional<hindrance> in_turn = std::nullopt;
  /// Whether it is a loop whose iterations alternate with those of a parallel branch, so that it cannot be
  /// resident, or a `parallel` whose branches go into a conditional body for that.
  bool is_interleaved = false;
};

/// A `param` or a `slot`.
struct parameter {
  value_ptr source;
  /// A slot has two: its address and its size.
  std::vector<register_id> registers;
  /// Where a launch's record holds it.
  std::uint32_t word = 0;
  /// The range that stands for a slot's memory.
  std::uint64_t range_begin = 0;
};

/// A few bytes of the arena through which the threads of one statement talk.
struct work_slot {
  expr place;
  memory_access memory;
};

/// What a host node is given when it runs.
struct host_context {
  std::byte* staging = nullptr;
  /// Keeps what a function threw, and returns a ticket for it, which is never zero.
  std::function<std::uint32_t(std::exception_ptr)> keep;
};

/// Runs on a thread of the driver, so it may neither call CUDA nor throw.
using host_function = std::function<void(const host_context&)>;

/// A step's ring of messages to a host thread, as `dsl/steps/channel.hpp` lays it out.
struct host_channel {
  /// That of its head, in staging.
  std::size_t offset = 0;
  std::size_t places = 0;
  std::size_t message_bytes = 0;
  /// Whether the device waits for each call, and so learns by itself that one has thrown.
  bool is_awaited = false;
  /// Calls the step's function with a message.
  std::function<void(std::byte*)> deliver{};
};

/// The register that holds the number of the launch.
inline constexpr register_id launch_register = 0;

struct ir {
  /// Keeps alive everything that the workflow names.
  syntax_ptr source;
  body nodes;
  std::vector<register_info> registers{
      {.type = word_type,
       .address = address_expr{.space = address_space::arena, .offset = offsetof(run_state, launch)}}};
  std::deque<statement> statements;
  std::vector<parameter> parameters;
  /// The named loops. A launch's record has a pass count for each.
  std::vector<statement_id> counted_loops;
  std::vector<host_function> host_functions;
  std::vector<host_channel> channels;
  /// Whether the function of a channel works on the user's own memory. It may still do so when the device has
  /// been stopped.
  bool calls_host_in_place = false;
  /// In the arena, the count of all their messages. Each step that calls the host has its access, and so they
  /// stay in order.
  std::optional<work_slot> tickets;
  std::vector<std::string> messages;
  /// By their offsets in the arena.
  std::map<std::uint64_t, memory_access> work_slots;
  /// What `explain()` opens with.
  std::vector<std::string> advice;
  int handle_count = 0;
  /// Whether each launch needs a `launch_record`.
  bool keeps_records = false;
  /// The words of a launch's record that hold pass counts and parameters.
  std::uint32_t record_words = 0;
  /// What the program's device memory starts with. Its steps' scratch follows.
  std::vector<std::byte> arena = std::vector<std::byte>(sizeof(run_state));
  std::size_t scratch_size = 0;
  /// The symbolic address that stands for the start of the scratch, once a step has used any.
  std::uint64_t scratch_begin = 0;
  /// Bytes of pinned memory that copies pass through.
  std::size_t staging_size = 0;
  /// Whether any statement has a priority. If none has, the launching stream's applies.
  bool has_priorities = false;
  /// That of the options.
  std::uint64_t shuffle_seed = 0;
  std::uint64_t next_symbolic_address = first_symbolic_address;

  std::size_t record_size() const { return sizeof(launch_record) + record_words * word_size; }
};

register_id add_temporary(ir& program, data_type type);
expr read(const ir& program, register_id id);

/// That many bytes that no pointer can be in, which are written. They stand for memory of the program's own.
memory_access reserve_addresses(ir& program, std::uint64_t bytes);
// These return the offset of that many more bytes. The arena's start as zeros, or as `contents`.
std::size_t reserve_arena(ir& program, std::size_t bytes, const void* contents = nullptr);
std::size_t reserve_staging(ir& program, std::size_t bytes);

work_slot add_work_slot(ir& program, std::size_t bytes);

/// Those bytes of the program's scratch, which are written. The scratch grows to hold them.
memory_access use_scratch(ir& program, std::size_t offset, std::size_t bytes);
bool is_scratch(const ir& program, const memory_access& used);

/// `ir::tickets`, which it adds if need be.
const work_slot& tickets_of(ir& program);
std::size_t add_host_function(ir& program, host_function function);
void add_note(ir& program, statement_id about, std::string note);

/// Such as "each" or "tiles".
std::string_view name_of(const syntax& source);
/// Such as `each 3 (blas.cu:7, from cg.cu:42)` or `loop_while "solve" (cg.cu:40)`.
std::string describe(const ir& program, statement_id which);
/// Throws a `usage_error` about one statement.
[[noreturn]] void refuse(const ir& program, statement_id which, const std::string& cause);

/// A node that stands beside `neighbour`, for its statement and under the same stops.
node beside(const node& neighbour, node_form form);
/// The same for a node that prepares an operand of `user` or takes its result, and so runs whenever that
/// does.
node serving(const node& user, node_form form);
/// A region of `content`, which starts under the same stops as its first node.
node region_of(body content, region_form form, team_shape team);

} // namespace weft::detail
