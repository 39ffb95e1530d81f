#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/races.hpp"
#include "lowering/passes/passes.hpp"

#include <weft/dsl/function/neighbourhood.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <set>

namespace weft::detail {
namespace {

/// A thread holds its words of both halos in registers.
constexpr std::size_t most_halo_words = 4;
/// Halos travel in words of this size.
constexpr std::size_t smallest_word = 4;

/// Why grids stay in global memory, or nothing.
using grid_obstacle = std::optional<std::string>;

class grid_placer {
public:
  grid_placer(ir& program, node& whole, const target& device)
      : program_(program), whole_(whole), region_(*whole.as<region_node>()), device_(device) {}

  void run() {
    find_grids();
    if (grids_.empty())
      return;
    grid_obstacle cause = obstacle_in_steps();
    if (!cause)
      cause = divide_rows();
    if (!cause)
      for_each_node(whole_, [&](node& inner) { move_to_bands(inner); });
    for (const statement_id stencil : stencils_)
      add_note(program_, stencil,
               cause ? "reads its neighbours from global memory: " + *cause
                     : "reads its neighbours from shared memory");
  }

private:
  bool is_in_grid(const memory_access& used) const {
    return ranges::any_of(grids_, [&](const memory_access& grid) { return conflict(grid, used); });
  }

  void add_grid(memory_access whole) {
    whole.writes = true;
    if (!is_in_grid(whole))
      grids_.push_back(std::move(whole));
  }

  /// A grid that nothing writes needs no sync, and stays in the caches.
  void find_grids() {
    const effects done = effects_of(whole_);
    for (const memory_access& read : done.memory) {
      if (!read.stencil ||
          !ranges::any_of(done.memory, [&](const memory_access& used) { return conflict(read, used); }))
        continue;
      if (grids_.empty())
        shape_ = *read.stencil;
      add_grid(read);
    }
    for_each_node(whole_, [&](const node& inner) {
      const auto* const exchange = inner.as<exchange_node>();
      if (exchange == nullptr ||
          !(is_in_grid(exchange->memory.front()) || is_in_grid(exchange->memory.back())))
        return;
      for (const memory_access& side : exchange->memory)
        add_grid(side);
      // Another kernel would know only the addresses in global memory.
      for (const register_id place : {exchange->first, exchange->second})
        if (!program_.registers[place].address)
          places_.push_back(read(program_, place));
    });
    for_each_node(whole_, [&](const node& inner) { note_stencils(inner); });
  }

  bool has_stencil(const node& one) const {
    return ranges::any_of(own_effects(one).memory,
                          [&](const memory_access& used) { return used.stencil && is_in_grid(used); });
  }

  void note_stencils(const node& one) {
    // Waiting for neighbours would only add to the barrier that any other loop has in each pass.
    if (const auto* const loop = one.as<loop_node>();
        loop != nullptr && (region_.team.blocks == 1 || is_steady(*loop)))
      gains_ = gains_ || any_node(one, [&](const node& inner) { return has_stencil(inner); });
    visit_operands(one, {.calls = [&](const function_call& call, statement_id owner) {
                     for (const memory_access& used : call.memory) {
                       if (used.stencil && is_in_grid(used)) {
                         stencils_.insert(owner);
                         shape_.reach = std::max(shape_.reach, used.stencil->reach);
                       }
                     }
                   }});
  }

  index_t size() const { return shape_.rows * shape_.row_size; }

  bool is_whole_grid(const memory_access& used) const {
    return used.source == access_source::declared && used.kind == memory_kind::device &&
           used.end - used.begin == static_cast<std::uint64_t>(size()) * used.element_size &&
           ranges::any_of(grids_, [&](const memory_access& grid) {
             return grid.begin == used.begin && grid.end == used.end;
           });
  }

  /// Whether the call for each position reaches only that element of a grid, or its neighbours.
  bool stays_near(const memory_access& used, const function_call& call) const {
    const auto is_start = [&](const expr& place) {
      return place == address(address_space::absolute, used.begin) || ranges::contains(places_, place);
    };
    if (!used.stencil)
      return used.elements && is_start(*used.elements);
    const auto* const array = call.arguments[used.stencil->array_argument].as<operation_expr>();
    return used.stencil->rows == shape_.rows && array != nullptr && array->code == operation::pack &&
           is_start(array->operands.front());
  }

  const char* obstacle_in(const element_step& step, const parallel_loop& loop) const {
    const bool covers_grid = known_index(loop.extent) == size();
    if (!covers_grid && loop.bounds.most > std::min<index_t>(size(), region_.team.threads))
      return "has another extent";
    if (step.call.tile || step.call.minds_lanes)
      return "needs whole warps";
    for (const memory_access& used : step.call.memory)
      if (is_in_grid(used) && !(covers_grid && is_whole_grid(used) && stays_near(used, step.call)))
        return "uses the grid other than whole, by element or by its neighbours, in device memory";
    return nullptr;
  }

  grid_obstacle obstacle_in_steps() const {
    if (size() == 0)
      return "its grid is a window or empty, or the device decides its shape";
    if (!gains_)
      return "each pass has a barrier anyway, for a reduction, a branch, an inner loop, an extent that the "
             "device decides, or a parallel branch";
    if (!allows_shared(whole_))
      return "a function of its kernel can reach global memory only";
    grid_obstacle found;
    const auto blame = [&](statement_id step, const char* cause) {
      if (cause != nullptr && !found)
        found = fmt::format("{} {}", describe(program_, step), cause);
    };
    for_each_node(whole_, [&](const node& inner) {
      const effects done = own_effects(inner);
      if (done.opaque)
        blame(inner.statement, "is opaque");
      if (const auto* const loop = inner.as<parallel_loop>()) {
        for (const element_step& step : loop->steps)
          blame(step.statement, obstacle_in(step, *loop));
        return;
      }
      for (const memory_access& used : done.memory)
        if (is_in_grid(used) && !(inner.is<exchange_node>() && is_whole_grid(used)))
          blame(inner.statement, "uses the grid on one thread or as a scalar");
    });
    return found;
  }

  /// Every band has whole rows, and at least as many as the reach, so that a halo comes from one block.
  grid_obstacle divide_rows() {
    region_node divided{.content = {}, .team = region_.team, .grids = {.size = size()}};
    const team_shape& team = divided.team;
    index_t rows = divide_up(shape_.rows, team.blocks);
    if (team.blocks > 1) {
      while (rows < shape_.rows &&
             (rows < shape_.reach || (shape_.rows % rows != 0 && shape_.rows % rows < shape_.reach)))
        ++rows;
      if (2 * divide_up(shape_.rows, rows) <= team.blocks)
        return "its first axis is too short to divide among the blocks";
      divided.grids.halo = shape_.reach * shape_.row_size;
    }
    divided.team.band = rows * shape_.row_size;
    // A pass is mostly a wait, and every warp adds to the work around that.
    if (team.blocks > 1 && is_light(region_.content))
      divided.team.threads = static_cast<int>(std::min<index_t>(
          {team.threads, device_.block_threads, divide_up(team.band, index_t{2} * warp_width) * warp_width}));
    for (const memory_access& grid : grids_) {
      if (grid.element_size % smallest_word != 0 || grid.begin % smallest_word != 0)
        return "its elements are not made of aligned 32-bit words";
      if (static_cast<std::size_t>(divided.grids.halo) * grid.element_size >
          most_halo_words * word_size * static_cast<std::size_t>(team.threads))
        return "its rows are too long to pass between blocks";
      divided.grids.all.push_back({.begin = grid.begin, .element_size = grid.element_size});
    }
    if (shared_size_of_grids(divided) + own_shared_bytes(program_, whole_) > shared_for_arrays(device_))
      return "its grid does not fit shared memory";
    region_.team = divided.team;
    region_.grids = std::move(divided.grids);
    return std::nullopt;
  }

  expr in_bands(const expr& source) const {
    return substituted(source, [&](const expr& part) -> std::optional<expr> {
      const auto* const place = part.as<address_expr>();
      if (place == nullptr || place->space != address_space::absolute ||
          !is_in_grid({.begin = place->offset, .end = place->offset + 1}))
        return std::nullopt;
      return address(address_space::band, place->offset);
    });
  }

  void move_to_bands(function_call& call) const {
    for (expr& argument : call.arguments)
      argument = in_bands(argument);
    for (const memory_access& used : call.memory) {
      if (!used.stencil || !is_in_grid(used) || region_.grids.halo == 0)
        continue;
      expr& rule = call.arguments[used.stencil->rule_argument];
      if (rule == number(rule.type(), static_cast<std::uint64_t>(boundary_rule::periodic)))
        rule = number(rule.type(), static_cast<std::uint64_t>(periodic_by_halos));
    }
  }

  /// Other scalar nodes keep their addresses, since they may work them out for a later kernel.
  void move_to_bands(node& one) const {
    if (auto* const loop = one.as<parallel_loop>()) {
      loop->vectorised = false;
      for (element_step& step : loop->steps)
        move_to_bands(step.call);
    }
    if (auto* const set = one.as<assign_node>();
        set != nullptr && ranges::contains(places_, read(program_, set->target)))
      set->value = in_bands(set->value);
    change_operands(one, {.accesses = [&](memory_access& used) { used.is_banded = is_in_grid(used); }});
  }

  ir& program_;
  node& whole_;
  region_node& region_;
  const target& device_;
  /// Each as a write to all of it.
  std::vector<memory_access> grids_;
  /// The registers in which a flip keeps their addresses.
  std::vector<expr> places_;
  /// That of the first stencil, with the largest reach of any.
  stencil_shape shape_;
  std::set<statement_id> stencils_;
  bool gains_ = false;
};

} // namespace

void place_grids(ir& program, const target& device) {
  for_each_graph_body(program.nodes, [&](body& nodes) {
    for (node& current : nodes)
      if (const auto* const region = current.as<region_node>();
          region != nullptr && region->form == region_form::resident && is_sure_to_loop(*region))
        grid_placer(program, current, device).run();
  });
}

} // namespace weft::detail
