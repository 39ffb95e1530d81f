#include "lowering/analysis/effects.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>

namespace weft::detail {
namespace {

struct branch_accesses {
  std::vector<owned_range> declared;
  /// The bytes that functions hold pointers to.
  std::vector<owned_range> pointed_at;
};

branch_accesses accesses_in(const ir& program, const fork_node& fork) {
  branch_accesses all;
  for (std::size_t branch = 0; branch < fork.branches.size(); ++branch) {
    for_each_node(fork.branches[branch], [&](const node& inner) {
      for (const memory_access& used : accesses_of(program, own_effects(inner))) {
        const owned_range range{.bytes = {.begin = used.begin, .end = used.end},
                                .writes = used.writes,
                                .owner = branch,
                                .label = inner.statement};
        if (used.source == access_source::declared)
          all.declared.push_back(range);
        else if (used.source == access_source::pointer)
          all.pointed_at.push_back(range);
      }
    });
  }
  return all;
}

void check_fork(const ir& program, const fork_node& fork, statement_id owner) {
  const auto name = [&](const owned_range& range) {
    return describe(program, static_cast<statement_id>(range.label));
  };
  const branch_accesses all = accesses_in(program, fork);
  if (const auto found = first_conflict(all.declared))
    refuse(program, owner,
           fmt::format(
               "{} and {} use the same array or var in different branches, and one writes it; order them "
               "with >>, or give each its own data (a slice at device offsets counts as its whole array)",
               name(found->first), name(found->second)));
  // Two branches may well hold the same pointer and keep to their own parts, so only a declared array counts.
  for (const owned_range& pointer : all.pointed_at)
    for (const owned_range& array : all.declared)
      if (pointer.owner != array.owner && (pointer.writes || array.writes) &&
          array.bytes.begin <= pointer.bytes.begin && pointer.bytes.begin < array.bytes.end)
        refuse(program, owner,
               fmt::format("{} holds a pointer into an array that {} uses in another branch, and one writes "
                           "it; order them with >>, or pass the step its own part as an argument",
                           name(pointer), name(array)));
}

} // namespace

void check_parallel(const ir& program) {
  for_each_node(program.nodes, [&](const node& inner) {
    if (const auto* const fork = inner.as<fork_node>())
      check_fork(program, *fork, inner.statement);
  });
}

} // namespace weft::detail
