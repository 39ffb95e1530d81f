#include "lowering/arena_layout.hpp"

#include <algorithm>

namespace weft::detail {

arena_layout::arena_layout(ir& program) : program_(program) {
  std::vector<const node*> first_users(program.cells.size());
  for_each_node(program.body, [&](const node& user) {
    if (user.kind != node_kind::region && user.kind != node_kind::native)
      return;
    for_each_cell(user, [&](cell_id used) {
      if (first_users[used] == nullptr)
        first_users[used] = &user;
      if ((first_users[used] != &user || user.kind == node_kind::native) && !lasts(used))
        program.cells[used].home = reserve(program.cells[used].size);
    });
  });
}

std::size_t arena_layout::reserve(std::size_t size) {
  const std::size_t offset = bytes_.size();
  bytes_.resize(offset + round_up(size, max_alignment));
  return offset;
}

std::size_t arena_layout::add(const std::vector<std::byte>& contents) {
  const std::size_t offset = reserve(contents.size());
  std::ranges::copy(contents, bytes_.begin() + static_cast<std::ptrdiff_t>(offset));
  return offset;
}

bool arena_layout::lasts(cell_id held) const {
  return program_.cells[held].address != nullptr || program_.cells[held].home != 0;
}

transfer arena_layout::home_of(cell_id held) const {
  const auto address = reinterpret_cast<std::uintptr_t>(program_.cells[held].address);
  return {.address = address != 0 ? address : program_.cells[held].home,
          .place = 0,
          .in_arena = address == 0,
          .written = false};
}

} // namespace weft::detail
