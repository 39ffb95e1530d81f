#include "lowering/build/steps.hpp"

#include <weft/dsl/syntax/native_step.hpp>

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

struct staged_call {
  std::shared_ptr<const native_step> step;
  std::vector<host_operand> operands;
  std::size_t ticket_place;

  void operator()(const host_context& context) const {
    std::uint32_t ticket = 0;
    try {
      run(context.staging);
    } catch (...) {
      ticket = context.keep(std::current_exception());
    }
    std::memcpy(context.staging + ticket_place, &ticket, sizeof ticket);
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
class staging_builder {
public:
  staging_builder(ir& program, statement_id owner) : program_(program), owner_(owner) {}

  host_operand stage_scalar(const expr& given) {
    if (const auto* const known = given.as<object_expr>())
      return {.known = known->source, .staged = {}};
    const std::size_t place = reserve_staging(program_, given.type().size);
    add_copy(before, {.target = in_staging(place), .source = given, .bytes = given.type().size});
    return {.known = nullptr, .staged = place};
  }

  host_operand stage_array(const array_use& used) {
    const memory_access& memory = used.place.memory;
    const std::size_t bytes = memory.end - memory.begin;
    if (memory.kind != memory_kind::device || bytes == 0)
      return {.known = used.source, .staged = {}};
    const std::size_t place = reserve_staging(program_, bytes);
    add_copy(before,
             {.target = in_staging(place), .source = used.place.data, .bytes = bytes, .memory = {memory}});
    if (memory.writes)
      add_copy(after,
               {.target = used.place.data, .source = in_staging(place), .bytes = bytes, .memory = {memory}});
    return {.known = used.source, .staged = place};
  }

  void fetch_ticket(std::size_t place, const expr& ticket) {
    add_copy(after, {.target = ticket, .source = in_staging(place), .bytes = sizeof(std::uint32_t)});
  }

  /// Stands for the step's staging, and so keeps its nodes in order.
  const memory_access& staging() const { return staging_; }

  body before;
  body after;

private:
  static expr in_staging(std::size_t place) { return address(address_space::staging, place); }

  void add_copy(body& out, copy_node copy) const {
    copy.memory.push_back(staging_);
    out.push_back({.form = std::move(copy), .statement = owner_, .unguarded = true});
  }

  ir& program_;
  statement_id owner_;
  memory_access staging_ = reserve_addresses(program_, 1);
};

} // namespace

void build_host_step(ir& program, const syntax& step, const step_node& built,
                     const std::vector<array_use>& arrays, const insertion& at) {
  staging_builder staged(program, at.statement);
  staged_call function{
      .step = step.native, .operands = {}, .ticket_place = reserve_staging(program, sizeof(std::uint32_t))};
  auto array = arrays.begin();
  for (const native_operand& given : built.operands) {
    const bool is_array = array != arrays.end() && array->ordinal == function.operands.size() + 1;
    function.operands.push_back(is_array ? staged.stage_array(*array++) : staged.stage_scalar(given.value));
  }
  const expr ticket = read(program, add_temporary(program, unsigned_type));
  staged.fetch_ticket(function.ticket_place, ticket);

  host_node call{.function = add_host_function(program, std::move(function)),
                 .memory = built.memory,
                 .opaque = built.opaque};
  call.memory.insert(call.memory.end(), {staged.staging(), tickets_of(program).memory});
  append(at.out, std::move(staged.before));
  at.add(std::move(call)).unguarded = step.unguarded;
  append(at.out, std::move(staged.after));
  at.check(convert(ticket, bool_type), fault::thrown, {convert(ticket, index_type)});
}

} // namespace weft::detail
