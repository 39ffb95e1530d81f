#include "runtime/launch/loaded_plan.hpp"

#include <cstring>

namespace weft::detail {

loaded_plan::loaded_plan(device where, plan lowered, std::vector<assembled_kernel> kernels)
    : plan_(std::move(lowered)), kernels_(std::move(kernels)),
      arena_(where, static_cast<index_t>(plan_.arena_size()), 1, memory_space::device),
      mailbox_(where, static_cast<index_t>(plan_.mailbox_size()), 1, memory_space::pinned) {
  arena_.initialise(program().arena.data(), program().arena.size());
  if (!program().channels.empty())
    reader_ = std::make_shared<channel_reader>(program(), static_cast<std::byte*>(mailbox_.data()) +
                                                              plan_.staging_offset());
}

graph_description loaded_plan::describe(const target& description) const {
  std::vector<const void*> entries;
  entries.reserve(kernels_.size());
  for (const auto& kernel : kernels_)
    entries.push_back(kernel.get());
  const auto bind = [&](const host_function& function, std::byte* staging) {
    const host_context context{.staging = staging, .keep = [kept = thrown_](std::exception_ptr error) {
                                 return kept->keep(std::move(error));
                               }};
    return [function, context, reader = reader_] {
      if (reader)
        reader->catch_up();
      in_host_step = true;
      function(context);
      in_host_step = false;
    };
  };
  return describe_graph(plan_, description,
                        {.arena = static_cast<std::byte*>(arena_.data()),
                         .mailbox = static_cast<std::byte*>(mailbox_.data()),
                         .entries = entries,
                         .bind = bind});
}

launch_record& loaded_plan::record(std::uint64_t number) const {
  return *reinterpret_cast<launch_record*>(static_cast<std::byte*>(mailbox_.data()) +
                                           number % launch_ring_size * program().record_size());
}

void loaded_plan::clear_record(std::uint64_t number) const {
  std::memset(&record(number), 0, program().record_size());
}

std::uint64_t loaded_plan::launches_begun() const {
  run_state state{};
  arena_.read(&state, sizeof state);
  return state.launch;
}

} // namespace weft::detail
