#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/count_if.hpp>
#include <range/v3/algorithm/find.hpp>
#include <range/v3/algorithm/find_if.hpp>
#include <range/v3/algorithm/stable_sort.hpp>

namespace weft::detail {
namespace {

/// A loop over elements in registers is unrolled, and pastes its functions once for each.
constexpr index_t most_light_copies = 8;
constexpr index_t most_heavy_copies = 2;
/// How much more an access counts for each loop around it.
constexpr double loop_weight = 8;

struct wanted_array {
  chip_array array;
  /// The loads, and the stores, that each element would be spared.
  double reads = 0;
  double writes = 0;
  bool is_light = true;
  bool is_possible = true;
  /// For a slice, the end of its whole array.
  std::uint64_t end = 0;

  double gain() const { return reads + (array.writes_through ? 0 : writes); }
  memory_access bytes() const {
    return {.begin = array.begin,
            .end =
                array.slice ? end : array.begin + static_cast<std::uint64_t>(array.size) * array.element.size,
            .writes = true};
  }
};

class array_placer {
public:
  array_placer(const ir& program, node& whole, const target& device)
      : program_(program), whole_(whole), region_(*whole.as<region_node>()), device_(device) {}

  void run() {
    if ((!is_sure_to_loop(region_) && batch_ == nullptr) || effects_of(whole_).opaque)
      return;
    find_candidates(region_.content, batch_ != nullptr ? 1 : 0);
    for_each_node(whole_, [&](const node& inner) {
      for (const memory_access& used : own_effects(inner).memory)
        for (wanted_array& one : candidates_)
          weigh_access(one, inner, used);
    });
    for (wanted_array& one : candidates_) {
      if (one.array.slice)
        find_first_user(one, *one.array.slice);
      else if (batch_ != nullptr)
        make_private(one);
    }
    std::erase_if(candidates_, [](const wanted_array& one) { return !one.is_possible || one.gain() == 0; });
    ranges::stable_sort(candidates_, std::greater{}, &wanted_array::gain);
    place_candidates();
  }

private:
  void find_candidates(const body& nodes, double weight) {
    for (const node& current : nodes) {
      for (const body& inner : bodies_of(current))
        find_candidates(inner, current.is<loop_node>() ? std::max(weight, 1.0) * loop_weight : weight);
      if (const auto* const loop = current.as<parallel_loop>())
        for (const element_step& step : loop->steps)
          for (std::size_t index = 0; index < step.call.arguments.size(); ++index)
            add_use(current, step, index, weight);
    }
  }

  /// Whether the step takes the array at `begin`, or a slice of it, with `inout`, and so needs what it held.
  bool is_updated(const element_step& step, std::uint64_t begin) const {
    const auto updates_it = [&](const argument_syntax& given) {
      if (given.content.use != access::inout)
        return false;
      const value* whole = given.content.source.get();
      while (whole->kind == value_kind::slice)
        whole = whole->operands.front().get();
      return whole->kind == value_kind::constant && range_at(fixed_memory(*whole).data, 0).begin == begin;
    };
    return ranges::any_of(program_.statements[step.statement].source->arguments, updates_it);
  }

  std::optional<wanted_array> new_candidate(const function_call& call, const expr& first, const expr& count,
                                            data_type element) const {
    if (const auto* const place = first.as<address_expr>())
      return place->space == address_space::absolute
                 ? std::optional(wanted_array{.array = {.begin = place->offset, .element = element}})
                 : std::nullopt;
    const auto whole = ranges::find(call.memory, first, &memory_access::elements);
    if (batch_ == nullptr || whole == call.memory.end() || is_private(*batch_, {.offset = whole->begin}))
      return std::nullopt;
    return wanted_array{.array = {.begin = whole->begin,
                                  .element = element,
                                  .slice = chip_slice{.first = first, .count = count}},
                        .end = whole->end};
  }

  void add_use(const node& user, const element_step& step, std::size_t index, double weight) {
    const parameter_type& parameter = step.call.target.function->parameters[index];
    const parallel_loop& loop = *user.as<parallel_loop>();
    const expr& first = step.call.arguments[index];
    if (parameter.kind > parameter_kind::element_out || parameter.type.size > max_staged_size)
      return;
    auto found = ranges::find_if(candidates_, [&](const wanted_array& one) {
      return one.array.first() == first && one.array.element.size == parameter.type.size;
    });
    if (found == candidates_.end()) {
      const std::optional<wanted_array> added = new_candidate(step.call, first, loop.extent, parameter.type);
      if (!added)
        return;
      found = candidates_.insert(found, *added);
    }
    const bool writes = parameter.kind == parameter_kind::element_out;
    chip_array& array = found->array;
    array.element.alignment = std::min(array.element.alignment, parameter.type.alignment);
    array.size = std::max(array.size, loop.bounds.most);
    array.written = std::max(array.written, writes ? loop.bounds.most : 0);
    // An extent that the device decides may be a small part of the array.
    if ((is_constant(loop.extent) || array.slice) && loop.bounds.most > 0) {
      found->reads += !writes || is_updated(step, array.begin) ? weight : 0;
      found->writes += writes ? weight : 0;
    }
    found->is_light = found->is_light && is_light(user);
    found->is_possible = found->is_possible && !loop.vectorised && !loop.by_warps &&
                         (!array.slice || array.slice->count == loop.extent);
  }

  static void weigh_access(wanted_array& one, const node& user, const memory_access& used) {
    if (!conflict(one.bytes(), used))
      return;
    const bool is_own = user.is<parallel_loop>() && used.element_size == one.array.element.size &&
                        used.elements == one.array.first();
    // The host may use pinned memory while a loop runs.
    one.is_possible = one.is_possible && used.kind == memory_kind::device && (is_own || !used.writes);
    one.array.writes_through = one.array.writes_through || !is_own;
  }

  /// A problem keeps only its own arrays in registers, and `place_private_memory` has those that others
  /// reach.
  void make_private(wanted_array& one) const {
    one.is_possible =
        one.is_possible && !one.array.writes_through && is_private(*batch_, {.offset = one.array.begin});
    one.array.is_private = true;
    one.array.written = 0;
  }

  /// A slice has to be the same from its first use on, which every problem that gets that far makes.
  void find_first_user(wanted_array& one, chip_slice& slice) const {
    const body& work = batch_->work;
    const auto user = ranges::find_if(work, [&](const node& current) {
      return ranges::any_of(effects_of(current).memory,
                            [&](const memory_access& used) { return conflict(one.bytes(), used); });
    });
    slice.first_user =
        static_cast<std::size_t>(ranges::count_if(work.begin(), user, &node::is<parallel_loop>));
    one.is_possible = one.is_possible && !one.array.writes_through && one.gain() >= loop_weight &&
                      user != work.end() && user->is<parallel_loop>() && !user->predicate;
    for (const node& later : std::span(user, work.end()))
      for (const register_id set : effects_of(later).writes)
        one.is_possible =
            one.is_possible && !reads_register(slice.first, set) && !reads_register(slice.count, set);
  }

  /// The bytes of a thread's registers that the kernel's own work is likely to leave free.
  std::size_t free_registers() const {
    const bool is_crowded = region_.team.threads > device_.block_threads;
    if (!is_light(region_.content))
      return 32;
    return is_crowded ? 64 : 192;
  }

  std::size_t free_shared() const {
    const std::size_t allowed = batch_ != nullptr ? 0 : shared_for_arrays(device_);
    return allowed - std::min(allowed, own_shared_bytes(program_, whole_) + shared_size_of_grids(region_));
  }

  void place_candidates() {
    const kernel_size size = size_of(whole_);
    std::size_t registers = free_registers();
    std::size_t shared = free_shared();
    for (wanted_array& one : candidates_) {
      const index_t share = region_.team.share_of(one.array.size);
      const index_t copies = one.is_light ? most_light_copies : most_heavy_copies;
      const std::size_t own = static_cast<std::size_t>(share) * round_up(one.array.element.size, 4);
      one.array.in_registers = own <= registers && share <= (size.calls <= usual_kernel.calls ? copies : 1);
      const std::size_t needed = one.array.in_registers ? own : shared_size_of(one.array, region_.team);
      if (std::size_t& room = one.array.in_registers ? registers : shared; needed <= room) {
        room -= needed;
        region_.on_chip.push_back(one.array);
      }
    }
  }

  const ir& program_;
  const node& whole_;
  region_node& region_;
  const target& device_;
  const batch_node* batch_ =
      region_.form == region_form::batch ? region_.content.front().as<batch_node>() : nullptr;
  std::vector<wanted_array> candidates_;
};

} // namespace

void place_arrays(ir& program, const target& device) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes)
      if (current.is<region_node>())
        array_placer(program, current, device).run();
  });
}

} // namespace weft::detail
