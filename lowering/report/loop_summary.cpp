#include "lowering/report/loop_summary.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/teams.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/find.hpp>

#include <array>
#include <set>

namespace weft::detail {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The most that `weight` adds up to on one way through `nodes`, without the loops in them.
template <class Weight>
std::size_t most_on_a_way(const body& nodes, const Weight& weight) {
  std::size_t total = 0;
  for (const node& current : nodes) {
    std::size_t inner = 0;
    for (const body& part :
         current.is<branch_node, fork_node>() ? bodies_of(current) : std::span<const body>{}) {
      const std::size_t found = most_on_a_way(part, weight);
      inner = current.is<branch_node>() ? std::max(inner, found) : inner + found;
    }
    total += inner + (weight(current) ? 1 : 0);
  }
  return total;
}

bool is_barrier(const node& one) { return syncs_team(one) || reduces(one); }

bool waits_for_halos(const node& one) {
  return ranges::any_of(own_effects(one).memory,
                        [](const memory_access& used) { return used.is_banded && used.stencil; });
}

/// As an index into the names of `places_of_arrays`.
std::size_t place_of_array(const region_node& region, std::uint64_t begin) {
  if (const auto kept = ranges::find(region.on_chip, begin, &chip_array::begin); kept != region.on_chip.end())
    return kept->in_registers ? 0 : 1;
  if (ranges::contains(region.grids.all, begin, &chip_grid::begin))
    return 1;
  const auto* const batch = region.content.front().as<batch_node>();
  const auto is_shared = [&](const private_range& own) {
    return own.in_shared && own.holds({.offset = begin});
  };
  return batch != nullptr && ranges::any_of(batch->memory, is_shared) ? 1 : 2;
}

std::string places_of_arrays(const ir& program, const node& loop, const region_node& region) {
  constexpr std::array names{"registers", "shared memory", "global memory"};
  std::array<std::set<std::uint64_t>, names.size()> arrays;
  for (const memory_access& used : effects_of(loop).memory) {
    if (used.element_size != 0 && !is_scratch(program, used))
      arrays[place_of_array(region, used.begin)].insert(used.begin);
  }
  std::vector<std::string> parts;
  for (std::size_t place = 0; place < names.size(); ++place)
    if (!arrays[place].empty())
      parts.push_back(fmt::format("{} in {}", counted(arrays[place].size(), "array"), names[place]));
  return parts.empty() ? "no arrays" : fmt::format("{}", fmt::join(parts, ", "));
}

bool has_inner_loop(const body& iteration) {
  return any_node(iteration, [](const node& inner) { return inner.is<loop_node>() && !awaits_host(inner); });
}

/// In the order of what each would gain. It is empty if every barrier is one that the algorithm needs.
std::string change_for_resident(const ir& program, const body& iteration) {
  for (const node& current : iteration)
    if (own_effects(current).opaque)
      return fmt::format("{} is opaque, so it needs barriers and keeps all arrays off the chip; pass what it "
                         "touches as arguments, or mark it .declared()",
                         describe(program, current.statement));
  for (const node& current : iteration)
    if (awaits_host(current) && !has_inner_loop(iteration))
      return fmt::format("{} needs barriers and a trip to the host's memory; run it only every few passes",
                         describe(program, current.statement));
  const node* reduction = nullptr;
  const node* serial = nullptr;
  for (const node& current : iteration) {
    if (syncs_team(current) && serial != nullptr && !current.as<sync_node>()->votes)
      return fmt::format("{} runs on one thread, and the others wait for what it writes; {}",
                         describe(program, serial->statement),
                         serial->is<once_node>() ? "keep it short, or write its work as scalars"
                                                 : "keep that in a var if you can");
    if (current.is<parallel_loop, sync_node>())
      serial = nullptr;
    else if (current.is<once_node>() ||
             (current.is<store_node>() && current.as<store_node>()->memory.element_size != 0))
      serial = &current;
    if (current.is<parallel_loop>() && reduction != nullptr && reduces(current) &&
        reduction->as<parallel_loop>()->extent == current.as<parallel_loop>()->extent &&
        independent(effects_of(*reduction), effects_of(current)) && !current.as<parallel_loop>()->syncs)
      return fmt::format(
          "if the steps between them allow it, put {} next to {}, so that they share a barrier",
          describe(program, current.statement), describe(program, reduction->statement));
    if (reduces(current))
      reduction = &current;
  }
  return {};
}

std::string with_change(const std::string& lines, const std::string& change) {
  return change.empty() ? lines : fmt::format("{}  to go faster: {}\n", lines, change);
}

std::string inner_loops(const body& iteration) {
  return has_inner_loop(iteration) ? " outside its inner loops" : "";
}

std::string summarise_resident(const ir& program, const node& loop, const region_node& region) {
  const body& iteration = loop.as<loop_node>()->iteration;
  const std::size_t barriers = region.team.threads > 1 ? most_on_a_way(iteration, is_barrier) : 0;
  const std::size_t stencils = most_on_a_way(iteration, waits_for_halos);
  const bool has_halos = region.grids.halo != 0;
  std::string waits = counted(has_halos ? barriers : barriers + stencils, "barrier");
  if (has_halos && stencils != 0)
    waits += fmt::format(" and {} for neighbours", counted(stencils, "wait"));
  return with_change(fmt::format("{} is resident in {}\n  {} a pass{}; {}\n",
                                 describe(program, loop.statement), describe_team(region.team), waits,
                                 inner_loops(iteration), places_of_arrays(program, loop, region)),
                     change_for_resident(program, iteration));
}

/// `iteration` is null if the loop is unrolled whole.
std::string summarise_other(const ir& program, statement_id loop, const body* iteration) {
  const statement& written = program.statements[loop];
  const hindrance reason = written.not_resident.value_or(hindrance{});
  const auto copies = static_cast<std::size_t>(written.unrolled_iterations);
  std::string form = "is unrolled whole";
  std::string cost;
  if (iteration != nullptr) {
    const std::size_t nodes =
        most_on_a_way(*iteration, [](const node& one) { return !one.is<fork_node, loop_node>(); });
    form =
        copies == 1 ? "is a conditional node" : fmt::format("is a conditional node around {} passes", copies);
    cost = fmt::format("{} a pass{}; ", counted((nodes + copies - 1) / copies, "graph node"),
                       inner_loops(*iteration));
  }
  return with_change(fmt::format("{} {}, since {}\n  {}arrays in global memory\n", describe(program, loop),
                                 form, reason.cause, cost),
                     reason.remedy);
}

std::string summarise_batch(const ir& program, const node& batch, const region_node& region) {
  return fmt::format("{} is one kernel, in which each problem has {}\n  {}\n",
                     describe(program, batch.statement), describe_team(region.team),
                     places_of_arrays(program, batch, region));
}

void summarise(const ir& program, const body& nodes, const region_node* around,
               std::map<statement_id, std::string>& found) {
  for (const node& current : nodes) {
    const auto* const loop = current.as<loop_node>();
    if (current.is<batch_node>() && around != nullptr)
      found[current.statement] = summarise_batch(program, current, *around);
    if (loop != nullptr && !loop->awaits_host && !found.contains(current.statement)) {
      if (around != nullptr)
        found[current.statement] = summarise_resident(program, current, *around);
      else if (program.statements[current.statement].not_resident && !loop->switches_teams)
        found[current.statement] = summarise_other(program, current.statement, &loop->iteration);
    }
    for (const body& inner : bodies_of(current))
      summarise(program, inner, current.is<region_node>() ? current.as<region_node>() : around, found);
  }
}

} // namespace

std::map<statement_id, std::string> summarise_loops(const ir& program) {
  std::map<statement_id, std::string> found;
  summarise(program, program.nodes, nullptr, found);
  for (statement_id which = 0; which < program.statements.size(); ++which) {
    if (const std::optional<hindrance>& reason = program.statements[which].in_turn)
      found[which] = with_change(fmt::format("{} runs one problem after another, since {}\n",
                                             describe(program, which), reason->cause),
                                 reason->remedy);
    else if (program.statements[which].not_resident && !found.contains(which))
      found[which] = summarise_other(program, which, nullptr);
  }
  return found;
}

} // namespace weft::detail
