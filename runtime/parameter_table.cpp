#include "runtime/parameter_table.hpp"

#include "lowering/effects.hpp"

#include <weft/dsl/errors.hpp>
#include <weft/lowering/detail/mailbox.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

namespace weft::detail {
namespace {

memory_access range_of(const value& array, bool written) {
  memory_access made;
  made.begin = reinterpret_cast<std::uintptr_t>(fixed_memory(array).data);
  made.end = made.begin + static_cast<std::uint64_t>(array.capacity) * array.element_size;
  made.writes = written;
  return made;
}

} // namespace

parameter_table::parameter_table(const ir& program, target device)
    : program_(program), device_(std::move(device)) {
  std::vector<memory_access> accesses = accesses_of(program);
  const auto unreal = std::ranges::partition(
      accesses, [](const memory_access& used) { return used.begin < first_unreal_address; });
  const footprint through_slots(std::vector(unreal.begin(), unreal.end()));
  accesses.erase(unreal.begin(), unreal.end());
  fixed_ = footprint(accesses);
  for (std::size_t index = 0; index < program.parameters.size(); ++index) {
    const parameter& given = program.parameters[index];
    indices_.emplace(given.source.get(), index);
    const auto bytes = static_cast<std::uint64_t>(given.source->capacity) * given.source->element_size;
    if (given.source->element_size != 0)
      slots_.push_back({.parameter = index,
                        .written = through_slots.written.overlaps(
                            {.begin = given.range_begin, .end = given.range_begin + bytes})});
  }
}

bound_parameters parameter_table::resolve(std::span<const launch_binding* const> bindings) const {
  std::vector<value_ptr> contents(program_.parameters.size());
  for (const launch_binding* given : bindings) {
    const value& bound = target_of(*given);
    const auto found = indices_.find(&bound);
    if (found == indices_.end())
      throw usage_error(describe_parameter(bound) +
                        " is bound, but no step of this program uses it; remove the bind(...), or bind the "
                        "one that the workflow was built with");
    if (std::exchange(contents[found->second], content_of(*given)))
      throw usage_error(describe_parameter(bound) + " is bound twice in one launch; remove one bind(...)");
  }
  for (std::size_t index = 0; index < contents.size(); ++index)
    if (!contents[index])
      contents[index] = standing_value(*program_.parameters[index].source);
  std::vector<memory_access> ranges;
  ranges.reserve(slots_.size());
  for (const slot_use& used : slots_) {
    check_place(used, *contents[used.parameter]);
    ranges.push_back(range_of(*contents[used.parameter], used.written));
  }
  check_overlaps(ranges);
  return {.contents = std::move(contents), .memory = footprint(ranges)};
}

void parameter_table::write(const std::vector<value_ptr>& contents, launch_record& record) const {
  for (std::size_t index = 0; index < contents.size(); ++index)
    std::memcpy(words_of(record) + program_.parameters[index].word, contents[index]->bytes.get(),
                contents[index]->size);
}

std::string parameter_table::describe_slot(const slot_use& used) const {
  return describe_parameter(*program_.parameters[used.parameter].source);
}

void parameter_table::check_place(const slot_use& used, const value& array) const {
  if (array.memory) {
    if (array.memory->owner().ordinal() != device_.ordinal)
      throw usage_error(describe_slot(used) + " is bound to a buffer of " + array.memory->owner().name() +
                        ", but the program is for " + device_.name +
                        "; make the buffer on the device that runs the program");
    array.memory->check_exists();
    return;
  }
  const memory_kind kind =
      array.capacity > 0 ? device_.locate(fixed_memory(array).data) : memory_kind::device;
  if (kind == memory_kind::other_device)
    throw usage_error(describe_slot(used) + " is bound to the memory of another device than " + device_.name +
                      "; copy the data to a buffer of the device that runs the program");
  if (kind == memory_kind::pageable)
    throw usage_error(describe_slot(used) +
                      " is bound to pageable host memory, which a GPU cannot reach; bind a buffer or a "
                      "pinned_buffer");
}

void parameter_table::check_overlaps(const std::vector<memory_access>& bound) const {
  std::vector<std::size_t> order(bound.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t slot) { return bound[slot].begin; });
  // Of the slots that start no later, the one that reaches furthest, and the same of those that are written.
  std::optional<std::size_t> furthest;
  std::optional<std::size_t> furthest_written;
  const auto extend = [&](std::optional<std::size_t>& known, std::size_t slot) {
    if (!known || bound[slot].end > bound[*known].end)
      known = slot;
  };
  for (const std::size_t slot : order) {
    const memory_access& range = bound[slot];
    if ((range.writes ? fixed_.used : fixed_.written).overlaps({.begin = range.begin, .end = range.end}))
      refuse_overlap(slots_[slot], range);
    if (const auto other = range.writes ? furthest : furthest_written;
        other && conflict(range, bound[*other]))
      throw usage_error(describe_slot(slots_[std::min(slot, *other)]) + " and " +
                        describe_slot(slots_[std::max(slot, *other)]) +
                        " are bound to memory that overlaps, and one is written; bind separate arrays, or "
                        "use one slot for both");
    extend(furthest, slot);
    if (range.writes)
      extend(furthest_written, slot);
  }
}

void parameter_table::refuse_overlap(const slot_use& used, const memory_access& bound) const {
  std::string user;
  for_each_action(program_.body, [&](const action& doer) {
    if (user.empty() &&
        std::ranges::any_of(doer.memory, [&](const memory_access& named) { return conflict(bound, named); }))
      user = describe(program_, doer.statement);
  });
  throw usage_error(describe_slot(used) + " is bound to memory that overlaps an array of " + user +
                    ", and one is written; bind another array, or use the slot in that step too");
}

} // namespace weft::detail
