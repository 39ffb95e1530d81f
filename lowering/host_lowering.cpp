#include "lowering/host_lowering.hpp"

#include <weft/lowering/detail/native_step.hpp>

#include <cstring>
#include <optional>

namespace weft::detail {
namespace {

/// Where the function finds one operand.
struct host_operand {
  value_ptr known;
  /// The place in staging of a scalar's value, or of the elements of the array `known`.
  std::optional<std::size_t> staged;
};

struct host_call {
  std::shared_ptr<const native_step> step;
  std::vector<host_operand> operands;
  std::shared_ptr<host_errors> thrown;
  std::size_t ticket_place;

  void operator()(std::byte* staging) const noexcept {
    std::uint32_t ticket = 0;
    in_host_step = true;
    try {
      run(staging);
    } catch (...) {
      ticket = thrown->keep(std::current_exception());
    }
    in_host_step = false;
    std::memcpy(staging + ticket_place, &ticket, sizeof ticket);
  }

  void run(std::byte* staging) const {
    std::vector<raw_array> arrays;
    arrays.reserve(operands.size());
    native_call call;
    for (const auto& [known, staged] : operands) {
      const void* found = staged ? staging + *staged : known->bytes.get();
      if (staged && known)
        found = &arrays.emplace_back(raw_array{.data = staging + *staged, .size = known->capacity});
      call.operands.push_back({.known = found});
    }
    step->run_on_host(call);
  }
};

/// The copies need no guard: after a stop, the function leaves staging as it was copied.
class host_lowering {
public:
  host_lowering(ir& program, const action& call) : program_(program), call_(call) {}

  host_operand stage_scalar(const argument& given) {
    if (given.constant)
      return {.known = given.constant, .staged = {}};
    const std::size_t bytes = program_.cells[given.cell].size;
    const std::size_t place = reserve_staging(program_, bytes);
    add_copy(before, {.target = in_staging(place), .source = first_argument, .bytes = bytes}).arguments = {
        given};
    return {.known = nullptr, .staged = place};
  }

  host_operand stage_array(const array_use& used) {
    const std::size_t bytes = used.memory.end - used.memory.begin;
    if (used.memory.kind != memory_kind::device || bytes == 0)
      return {.known = used.source, .staged = {}};
    const std::size_t place = reserve_staging(program_, bytes);
    const address own{.offset = used.memory.begin};
    add_copy(before, {.target = in_staging(place), .source = own, .bytes = bytes})
        .memory.push_back(used.memory);
    if (used.memory.writes)
      add_copy(after, {.target = own, .source = in_staging(place), .bytes = bytes})
          .memory.push_back(used.memory);
    return {.known = used.source, .staged = place};
  }

  void fetch_ticket(std::size_t place, cell_id ticket) {
    add_copy(after, {.target = first_argument, .source = in_staging(place), .bytes = sizeof(std::uint32_t)})
        .arguments = {writing(ticket)};
  }

  /// Stands for the step's staging, and so keeps its nodes in order.
  memory_access staging() const { return {.begin = range_, .end = range_ + 1, .writes = true}; }

  block before;
  block after;

private:
  static constexpr address first_argument{.base = address::space::argument, .offset = 0};
  static address in_staging(std::size_t place) { return {.base = address::space::staging, .offset = place}; }

  action& add_copy(block& out, const copy_node& copy) const {
    action made;
    made.statement = call_.statement;
    made.memory = {staging()};
    made.unguarded = true;
    made.native = copy;
    return out.emplace_back(action_node(node_kind::native, std::move(made))).actions.front();
  }

  ir& program_;
  const action& call_;
  std::uint64_t range_ = reserve_addresses(program_, 1);
};

} // namespace

void lower_host_step(ir& program, action call, const std::vector<array_use>& arrays, const insertion& at) {
  host_lowering staged(program, call);
  host_call function{.step = program.statements[at.statement].source->native,
                     .operands = {},
                     .thrown = program.thrown,
                     .ticket_place = reserve_staging(program, sizeof(std::uint32_t))};
  auto array = arrays.begin();
  for (const argument& given : call.arguments) {
    const bool is_array = array != arrays.end() && array->ordinal == function.operands.size() + 1;
    function.operands.push_back(is_array ? staged.stage_array(*array++) : staged.stage_scalar(given));
  }
  const cell_id ticket = add_temporary(program, sizeof(std::uint32_t));
  staged.fetch_ticket(function.ticket_place, ticket);

  call.arguments.clear();
  call.memory.push_back(staged.staging());
  call.native = add_host_function(program, std::move(function));
  at.out.insert(at.out.end(), staged.before.begin(), staged.before.end());
  at.out.push_back(action_node(node_kind::native, std::move(call)));
  at.out.insert(at.out.end(), staged.after.begin(), staged.after.end());
  at.add(failure_test(at.statement, ticket, fault::thrown));
}

} // namespace weft::detail
