#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/stable_sort.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// A batch gets fewer teams before it takes more scratch than this.
constexpr std::size_t most_team_scratch = std::size_t{256} << 20;

/// It leaves room for as many blocks as the team's registers do. The blocks of a cluster would not see each
/// other's.
std::size_t room_of_team(const ir& program, const node& whole, const target& device) {
  const team_shape& team = whole.as<region_node>()->team;
  if (team.blocks > 1)
    return 0;
  const std::size_t of_block =
      shared_for_arrays(device) / static_cast<std::size_t>(team.blocks_per_multiprocessor);
  // The team is told its problem through shared memory too.
  return (of_block - std::min(of_block, own_shared_bytes(program, whole) + max_alignment)) /
         static_cast<std::size_t>(team.teams_in_block());
}

void place_private(ir& program, node& whole, std::size_t room) {
  region_node& region = *whole.as<region_node>();
  std::vector<private_range>& memory = region.content.front().as<batch_node>()->memory;
  const address_set used(effects_of(whole).memory);
  std::erase_if(memory, [&](const private_range& own) {
    const address_range bytes{.begin = own.start.offset, .end = own.start.offset + own.bytes};
    return own.start.space == address_space::absolute &&
           (!used.overlaps(bytes) || ranges::contains(region.on_chip, bytes.begin, &chip_array::begin));
  });
  ranges::stable_sort(memory, {}, &private_range::bytes);
  region.own.scratch_bytes = round_up(sizeof(team_notes), max_alignment);
  for (private_range& own : memory) {
    const std::size_t bytes = round_up(own.bytes, max_alignment);
    own.in_shared = region.own.shared_bytes + bytes <= room;
    std::size_t& end = own.in_shared ? region.own.shared_bytes : region.own.scratch_bytes;
    own.offset = std::exchange(end, end + bytes);
  }
  const auto in_block = static_cast<std::size_t>(region.team.teams_in_block());
  const std::size_t teams =
      std::min(std::max<std::size_t>(most_team_scratch / region.own.scratch_bytes / in_block, 1) * in_block,
               static_cast<std::size_t>(region.team.copies));
  region.team.copies = static_cast<int>(teams);
  region.own.scratch_offset = program.scratch_size;
  program.scratch_size += round_up(teams * region.own.scratch_bytes, scratch_alignment);
}

} // namespace

void place_private_memory(ir& program, const target& device, bool on_chip) {
  for_each_node(program.nodes, [&](node& whole) {
    if (const auto* const region = whole.as<region_node>();
        region != nullptr && region->form == region_form::batch)
      place_private(program, whole,
                    on_chip && allows_shared(whole) ? room_of_team(program, whole, device) : 0);
  });
}

} // namespace weft::detail
