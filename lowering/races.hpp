#pragma once

#include "lowering/ir.hpp"

// Where the blocks of one kernel need each other's work.
namespace weft::detail {

/// An access, and which blocks make it.
struct touch {
  memory_access memory;
  bool leader_only = false;
  /// For a sweep of constant extent, what decides which block takes which element.
  index_t extent = -1;
  bool wide = false;

  friend bool operator==(const touch&, const touch&) = default;
};

using touches = std::vector<touch>;

touches touches_of(const node& root);
/// `made` as the next pass sees it. A slice whose place the pass works out will then be somewhere else.
touches from_earlier_pass(touches made, const block& pass);
/// Whether a barrier has to stand between the two.
bool race(const touches& earlier, const touches& later);

/// Whether `root` has a barrier, or brings one to agree on a total or a stop.
bool meets(const node& root);

/// Whether the blocks that run `loop` need no barrier but to be cancelled, and every pass runs the same steps
/// over the same extents, so that its time is likely to be that of the last.
bool runs_freely(const node& loop);

} // namespace weft::detail
