#pragma once

#include "lowering/ir/ir.hpp"

#include <limits>

// Where the threads of one kernel need each other's work.
namespace weft::detail {

/// An access, and which threads make it. A thread has the same elements in every parallel loop of its kernel,
/// whatever the extent, unless only one of two loops is vectorised.
struct thread_access {
  memory_access memory;
  bool by_leader = false;
  bool vectorised = false;
  /// Only the team's first threads make it, and at most this many.
  index_t threads = std::numeric_limits<index_t>::max();
  /// If not zero, this many first threads have waited for it.
  index_t awaited_by = 0;

  friend bool operator==(const thread_access&, const thread_access&) = default;
};

using thread_accesses = std::vector<thread_access>;

/// Whether it has a reduction whose operator reads memory, which every block does, also after they have met.
bool combines_from_memory(const node& one);

thread_accesses thread_accesses_of(const node& root);

/// Makes `earlier` what it is after `root` has run. An array whose place that sets may then be somewhere
/// else.
void outdate(thread_accesses& earlier, const node& root);

/// Whether a sync has to stand between the two.
bool race(const thread_accesses& earlier, const thread_accesses& later);

/// Whether every iteration runs the same steps over the same extents, with no sync, reduction or sibling to
/// heed, so that its time is likely to be that of the last.
bool is_steady(const loop_node& loop);

/// Whether `root` is such a loop, and its threads need no sync but to be cancelled.
bool runs_freely(const node& root);

} // namespace weft::detail
