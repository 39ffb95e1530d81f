#include "lowering/build/integer_checks.hpp"
#include "lowering/build/steps.hpp"

#include <weft/dsl/steps/channel.hpp>
#include <weft/dsl/syntax/native_step.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>
#include <cstring>

// The step finds room in its ring, copies its arguments there, and posts the message. An `on_host` then waits
// for the answer, and copies back. All of that is loops, stores and calls like any others, so later passes
// add the syncs.
namespace weft::detail {
namespace {

/// A ring has at least two places, so that the device can fill one while the host reads the other.
constexpr std::size_t usual_ring_bytes = std::size_t{16} << 20;
constexpr std::size_t most_places = 256;

/// Where the function finds one argument.
struct message_part {
  /// A constant, or a pageable array, which the function reaches in place.
  value_ptr known{};
  /// That of a scalar, or of an array's elements.
  std::size_t offset = 0;
  /// That of an array's size.
  std::optional<std::size_t> size_offset = std::nullopt;
};

struct message_call {
  std::shared_ptr<const native_step> step;
  std::vector<message_part> parts;

  void operator()(std::byte* message) const {
    std::vector<raw_array> arrays;
    arrays.reserve(parts.size());
    native_call call;
    for (const message_part& part : parts) {
      const void* found = part.known ? part.known->bytes.get() : message + part.offset;
      if (part.size_offset) {
        found = &arrays.emplace_back(raw_array{.data = message + part.offset, .size = 0});
        std::memcpy(&arrays.back().size, message + *part.size_offset, sizeof(index_t));
      }
      call.operands.push_back({.known = found});
    }
    step->run_on_host(call);
  }
};

class channel_builder {
public:
  channel_builder(value_builder& values, const syntax& step, const stop_request& request, const insertion& at)
      : values_(values), step_(step), request_(request), at_(at) {}

  void run() {
    for (const argument_syntax& given : step_.arguments)
      add_argument(given);
    arrays_.check_overlaps();
    const std::size_t places =
        sends_ ? std::clamp<std::size_t>(usual_ring_bytes / bytes_, 2, most_places) : 1;
    program_.channels.push_back({.offset = reserve_staging(program_, sizeof(channel_head) + places * bytes_),
                                 .places = places,
                                 .message_bytes = bytes_,
                                 .is_awaited = !sends_,
                                 .deliver = message_call{.step = step_.native, .parts = std::move(parts_)}});
    const expr first =
        address(address_space::staging, program_.channels.back().offset + sizeof(channel_head));
    message_ = values_.keep(advanced(first, poll(*functions_.find_room, {}), bytes_), at_);
    fill_message();
    post();
    if (!sends_)
      take_answer();
    add_note(program_, at_.statement,
             sends_ ? fmt::format("waits only if the host is {} messages of {} bytes behind", places, bytes_)
                    : fmt::format("waits on the device for the host, with a message of {} bytes", bytes_));
  }

private:
  /// Part of a message.
  struct field {
    std::size_t offset;
    memory_access memory;
  };

  field add_field(std::size_t bytes) {
    memory_access& memory = shared_.emplace_back(reserve_addresses(program_, bytes));
    memory.kind = memory_kind::pinned;
    return {.offset = std::exchange(bytes_, bytes_ + round_up(bytes, max_alignment)), .memory = memory};
  }

  std::size_t add_scalar(const expr& value) {
    return scalars_.emplace_back(value, add_field(value.type().size)).second.offset;
  }

  void add_argument(const argument_syntax& given) {
    const value_ptr& source = given.content.source;
    if (given.content.use == access::none) {
      const expr value = values_.scalar(source, at_);
      check_scalar(values_, value, given.narrows, at_);
      parts_.push_back(source->kind == value_kind::constant ? message_part{.known = source}
                                                            : message_part{.offset = add_scalar(value)});
      return;
    }
    array_use used = arrays_.add(given, parts_.size() + 1);
    if (!sends_ && used.fixed() && used.place.memory.kind == memory_kind::pageable) {
      program_.calls_host_in_place = true;
      shared_.push_back(used.place.memory);
      // No kernel reaches it, so none is to be refused for it.
      shared_.back().kind = memory_kind::pinned;
      parts_.push_back({.known = used.source});
      return;
    }
    used.place.data = values_.stable(used.place.data, at_);
    used.place.size = values_.stable(used.place.size, at_);
    const field elements =
        add_field(static_cast<std::size_t>(used.source->capacity) * used.source->element_size);
    parts_.push_back({.offset = elements.offset, .size_offset = add_scalar(used.place.size)});
    copies_.emplace_back(std::move(used), elements);
  }

  expr place_of(const field& part) const { return advanced(message_, index_constant(1), part.offset); }

  function_call call_of(const function_type& function, std::vector<expr> arguments,
                        std::vector<memory_access> memory) const {
    arguments.insert(arguments.begin(), state_.place);
    memory.push_back(state_.memory);
    return {.target = values_.function(function, constant(false), at_.statement),
            .arguments = std::move(arguments),
            .memory = std::move(memory)};
  }

  /// Calls `function` until the host is not busy. The first call comes before the loop, so a step that does
  /// not have to wait is never stopped halfway. The call stands for what the host does to `memory` meanwhile.
  expr poll(const function_type& function, const std::vector<memory_access>& memory) {
    const host_channel& channel = program_.channels.back();
    const register_id found = add_temporary(program_, index_type);
    const register_id is_busy = add_temporary(program_, bool_type);
    const auto ask = [&](const insertion& at) {
      work_slot result = add_work_slot(program_, sizeof(index_t));
      function_call call = call_of(
          function, {address(address_space::staging, channel.offset), number(word_type, channel.places)},
          memory);
      call.memory.push_back(result.memory);
      call.opaque = step_.opaque && &function == functions_.await_answer;
      at.add(once_node{.call = std::move(call), .result = result.place});
      result.memory.writes = false;
      at.add(load_node{.target = found, .address = result.place, .memory = result.memory});
      at.add(assign_node{.target = is_busy,
                         .value =
                             binary(operation::equal, read(program_, found), index_constant(host_is_busy))});
    };
    ask(at_);
    loop_node waiting{.goes_on = is_busy, .iteration = {}, .bounded = true, .awaits_host = true};
    const insertion inside{.out = waiting.iteration, .statement = at_.statement};
    ask(inside);
    inside.add(end_iteration_node{request_});
    at_.add(std::move(waiting));
    return read(program_, found);
  }

  void fill_message() const {
    for (const auto& [used, elements] : copies_)
      arrays_.add_copy(used, step_arrays::direction::to_copy, place_of(elements), elements.memory);
    for (const auto& [value, part] : scalars_)
      at_.add(store_node{.address = place_of(part), .value = value, .memory = part.memory});
  }

  void post() const {
    const work_slot& tickets = tickets_of(program_);
    function_call call =
        call_of(*functions_.post, {tickets.place, message_, read(program_, launch_register)}, shared_);
    call.memory.push_back(tickets.memory);
    call.opaque = step_.opaque;
    at_.add(once_node{.call = std::move(call)});
  }

  /// What a function wrote before it threw comes back too, as it does from a host node.
  void take_answer() {
    const expr has_thrown = convert(poll(*functions_.await_answer, shared_), bool_type);
    for (const auto& [used, elements] : copies_)
      if (used.place.memory.writes)
        arrays_.add_copy(used, step_arrays::direction::from_copy, place_of(elements), elements.memory);
    at_.check(has_thrown, fault::thrown);
  }

  value_builder& values_;
  const syntax& step_;
  const stop_request& request_;
  const insertion& at_;
  ir& program_ = values_.program();
  bool sends_ = step_.native->traits.sends;
  channel_functions functions_ = functions_of_channels();
  step_arrays arrays_{values_, at_};
  work_slot state_ = add_work_slot(program_, sizeof(channel_state));
  std::vector<message_part> parts_;
  std::vector<std::pair<expr, field>> scalars_;
  std::vector<std::pair<array_use, field>> copies_;
  /// What both the device and the host reach.
  std::vector<memory_access> shared_;
  std::size_t bytes_ = sizeof(message_head);
  /// The address of the place that the step has found.
  expr message_ = number(word_type, 0);
};

} // namespace

bool needs_channel(const syntax& step, const target& device, bool in_body) {
  const native_traits& traits = step.native->traits;
  if (traits.form != native_form::host || step.unguarded || device.is_embedded)
    return false;
  return traits.sends || in_body || ranges::any_of(step.arguments, [](const argument_syntax& given) {
           const value& source = *given.content.source;
           return source.element_size != 0 && source.kind != value_kind::constant;
         });
}

void build_channel_step(value_builder& values, const syntax& step, const stop_request& request,
                        const insertion& at) {
  channel_builder(values, step, request, at).run();
}

} // namespace weft::detail
