#include "runtime/loaded_plan.hpp"

#include <weft/lowering/detail/mailbox.hpp>

#include <cstring>

namespace weft::detail {

loaded_plan::loaded_plan(device where, plan lowered)
    : plan_(std::move(lowered)),
      arena_(where, static_cast<index_t>(plan_.arena_size()), 1, memory_space::device),
      mailbox_(where, static_cast<index_t>(plan_.mailbox_size()), 1, memory_space::pinned) {
  arena_.initialise(plan_.arena.data(), plan_.arena.size());
}

graph_description loaded_plan::describe(const target& description) const {
  return describe_graph(plan_, description, static_cast<std::byte*>(arena_.data()),
                        static_cast<std::byte*>(mailbox_.data()));
}

launch_record& loaded_plan::record(std::uint64_t number) const {
  return record_of(static_cast<std::byte*>(mailbox_.data()), plan_.record_size(), number);
}

void loaded_plan::clear_record(std::uint64_t number) const {
  std::memset(&record(number), 0, plan_.record_size());
}

std::uint64_t loaded_plan::launches_begun() const {
  run_state state{};
  arena_.read(&state, sizeof state);
  return state.launch;
}

} // namespace weft::detail
