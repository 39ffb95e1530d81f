#include "lowering/passes/passes.hpp"

namespace weft::detail {

void add_spill_slots(ir& program) {
  std::vector<const node*> first_users(program.registers.size());
  for_each_node(program.nodes, [&](const node& user) {
    const auto* const region = user.as<region_node>();
    if (region == nullptr && !user.is_native())
      return;
    const bool has_registers = region != nullptr && region->form != region_form::precompiled;
    for_each_mention(user, [&](register_id used) {
      register_info& held = program.registers[used];
      if (first_users[used] == nullptr)
        first_users[used] = &user;
      if ((first_users[used] != &user || !has_registers) && !held.address)
        held.address = {.space = address_space::arena, .offset = reserve_arena(program, held.type.size)};
    });
  });
}

} // namespace weft::detail
