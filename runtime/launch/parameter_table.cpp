#include "runtime/launch/parameter_table.hpp"

#include "lowering/analysis/effects.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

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
  std::vector<memory_access> accesses = accesses_of(program, effects_of(program.nodes));
  // A loop may wait for the host to change pinned memory that it holds a pointer to.
  std::erase_if(accesses, [](const memory_access& used) {
    return used.source == access_source::possible ||
           (used.source != access_source::declared && used.kind == memory_kind::pinned);
  });
  const auto symbolic = std::ranges::partition(
      accesses, [](const memory_access& used) { return used.begin < first_symbolic_address; });
  const footprint through_slots(std::vector(symbolic.begin(), symbolic.end()));
  accesses.erase(symbolic.begin(), symbolic.end());
  fixed_ = footprint(accesses);
  std::erase_if(accesses, [](const memory_access& used) { return used.source != access_source::declared; });
  declared_ = footprint(accesses);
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
      throw usage_error(fmt::format("{} is bound, but no step of this program uses it; remove the bind(...), "
                                    "or bind the one that the workflow was built with",
                                    describe_parameter(bound)));
    if (std::exchange(contents[found->second], content_of(*given)))
      throw usage_error(
          fmt::format("{} is bound twice in one launch; remove one bind(...)", describe_parameter(bound)));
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
                contents[index]->type.size);
}

std::string parameter_table::describe_slot(const slot_use& used) const {
  return describe_parameter(*program_.parameters[used.parameter].source);
}

void parameter_table::check_place(const slot_use& used, const value& array) const {
  if (array.memory) {
    if (array.memory->owner().ordinal() != device_.ordinal)
      throw usage_error(fmt::format("{} is bound to a buffer of {}, but the program is for {}; make the "
                                    "buffer on the device that runs the program",
                                    describe_slot(used), array.memory->owner().name(), device_.name));
    array.memory->check_exists();
    return;
  }
  const memory_kind kind =
      array.capacity > 0 ? device_.lookups.locate(fixed_memory(array).data) : memory_kind::device;
  if (kind == memory_kind::other_device)
    throw usage_error(fmt::format("{} is bound to the memory of another device than {}; copy the data to a "
                                  "buffer of the device that runs the program",
                                  describe_slot(used), device_.name));
  if (kind == memory_kind::pageable)
    throw usage_error(describe_slot(used) +
                      " is bound to pageable host memory, which a GPU cannot reach; bind a buffer or a "
                      "pinned_buffer");
}

void parameter_table::check_overlaps(const std::vector<memory_access>& bound) const {
  std::vector<owned_range> ranges;
  ranges.reserve(bound.size());
  for (std::size_t slot = 0; slot < bound.size(); ++slot) {
    const address_range bytes{.begin = bound[slot].begin, .end = bound[slot].end};
    if ((bound[slot].writes ? declared_.used : declared_.written).overlaps(bytes))
      refuse_overlap(slots_[slot], bound[slot]);
    ranges.push_back({.bytes = bytes, .writes = bound[slot].writes, .owner = slot, .label = slot});
  }
  if (const auto found = first_conflict(std::move(ranges)))
    throw usage_error(fmt::format("{} and {} are bound to memory that overlaps, and one is written; bind "
                                  "separate arrays, or use one slot for both",
                                  describe_slot(slots_[found->first.label]),
                                  describe_slot(slots_[found->second.label])));
}

void parameter_table::refuse_overlap(const slot_use& used, const memory_access& bound) const {
  std::string user;
  const auto overlaps = [&](const memory_access& named) {
    return named.source == access_source::declared && conflict(bound, named);
  };
  const auto note = [&](const std::vector<memory_access>& memory, statement_id owner) {
    if (user.empty() && std::ranges::any_of(memory, overlaps))
      user = describe(program_, owner);
  };
  for_each_node(program_.nodes, [&](const node& inner) {
    visit_operands(
        inner, {.calls = [&](const function_call& call, statement_id owner) { note(call.memory, owner); }});
    note(own_effects(inner).memory, inner.statement);
  });
  throw usage_error(fmt::format("{} is bound to memory that overlaps an array of {}, and one is written; "
                                "bind another array, or use the slot in that step too",
                                describe_slot(used), user));
}

} // namespace weft::detail
