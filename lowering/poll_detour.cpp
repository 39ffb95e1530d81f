#include "lowering/poll_detour.hpp"

#include "lowering/node_queries.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

bool counts_pass(const node& candidate) {
  return is_scalar(candidate, opcode::next_pass) && candidate.actions.front().arguments[3].number != 0;
}

/// Blocks that decide apart have to meet at the same instructions.
bool needs_no_meeting(const node& candidate) {
  return candidate.kind == node_kind::scalar && candidate.actions.front().code != opcode::barrier;
}

} // namespace

std::optional<poll_detour> find_detour(std::span<const node> pass) {
  const auto poll = std::ranges::find_if(pass, is_poll);
  if (poll == pass.end() || (poll_flags_of(*poll) | paced) != paced)
    return std::nullopt;
  const auto counting = std::find_if(std::make_reverse_iterator(poll), pass.rend(), counts_pass);
  if (counting == pass.rend())
    return std::nullopt;
  const bool is_paced = poll_flags_of(*poll) == paced;
  const int meeting_nodes_each_side = is_paced ? 2 : 0;
  const auto rare_begin = poll - meeting_nodes_each_side;
  const auto rare_end = poll + 1 + meeting_nodes_each_side;
  const auto shared = counting.base() + (copies_count(*counting, *counting.base()) ? 1 : 0);
  if (!std::all_of(shared, rare_begin, needs_no_meeting))
    return std::nullopt;
  return poll_detour{.before = {pass.begin(), shared},
                     .shared = {shared, rare_begin},
                     .rare = {rare_begin, rare_end},
                     .after = {rare_end, pass.end()},
                     .is_timed = !is_paced};
}

} // namespace weft::detail
