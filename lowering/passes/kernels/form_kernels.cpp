#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/analysis/teams.hpp"
#include "lowering/passes/kernels/native_forms.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>

// A plain kernel is a head, a parallel loop and a tail. Every block repeats the head, so it must be pure. The
// last block to finish runs the tail, so that may do anything.
namespace weft::detail {
namespace {

/// Past this, the blocks would take longer to read the parameters from host memory than another kernel takes.
constexpr index_t most_receiving_threads = 16;

/// A region that can still grow.
struct draft {
  body nodes;
  kernel_size size;
};

/// Whether a precompiled kernel can take it as an operand.
bool needs_no_work(const expr& operand) {
  const auto* const computed = operand.as<operation_expr>();
  return computed == nullptr ||
         (computed->code == operation::pack && ranges::all_of(computed->operands, [](const expr& part) {
            return part.as<number_expr>() != nullptr || part.as<address_expr>() != nullptr;
          }));
}

bool is_lone_call(const node& one) {
  const auto* const loop = one.as<parallel_loop>();
  bool simple = one.is<once_node>() || (loop != nullptr && loop->steps.size() == 1);
  visit_operands(one, {.uses = [&](const expr& used) { simple = simple && needs_no_work(used); }});
  return simple;
}

class kernel_former {
public:
  kernel_former(ir& program, const target& device, bool fold, bool in_loop)
      : program_(program), device_(device), fold_(fold), in_loop_(in_loop) {}

  body form(body nodes) {
    for (node& current : nodes) {
      if (current.shares == kernel_sharing::none && !current.is_native())
        add_precompiled(std::move(current));
      else if (current.is_scalar())
        scalars_.push_back(std::move(current));
      else if (current.is<parallel_loop>())
        add_loop(std::move(current));
      else
        add_as_it_is(std::move(current));
    }
    finish_open();
    return std::move(out_);
  }

private:
  static draft start_with(node first) {
    draft made{.nodes = {}, .size = own_size(first)};
    made.nodes.push_back(std::move(first));
    return made;
  }

  void finish_open() {
    add_tails();
    close();
  }

  void add_as_it_is(node current) {
    finish_open();
    out_.push_back(std::move(current));
  }

  void add_loop(node loop) {
    draft next = start_with(std::move(loop));
    take_head(next);
    finish_open();
    open_ = std::move(next);
  }

  /// A generated kernel before it works out its operands.
  void add_precompiled(node call) {
    change_operands(call, {.uses = [&](expr& operand) {
                      if (needs_no_work(operand))
                        return;
                      const register_id kept = add_temporary(program_, operand.type());
                      scalars_.push_back(serving(call, assign_node{.target = kept, .value = operand}));
                      operand = read(program_, kept);
                    }});
    finish_open();
    open_ = start_with(std::move(call));
    close();
  }

  /// Whether `scalar` can be in one kernel with `growing`, next to its node `neighbour`. If so, makes room.
  bool admit(draft& growing, const node& neighbour, const node& scalar) const {
    // What runs even after a stop cannot share a kernel with what does not.
    if (neighbour.unguarded != scalar.unguarded)
      return false;
    const auto shares = [](const node& one) { return one.shares == kernel_sharing::any; };
    const kernel_size size = growing.size + own_size(scalar);
    if (!size.fits(usual_kernel) || (neighbour.statement != scalar.statement &&
                                     !(fold_ && shares(scalar) && ranges::all_of(growing.nodes, shares))))
      return false;
    growing.size = size;
    return true;
  }

  /// Moves the last scalar nodes ahead of the parallel loop in `next`. Nothing in a head may need a sync, as
  /// a load before a flip by pointers would.
  void take_head(draft& next) {
    effects later = effects_of(next.nodes.front());
    const bool is_wide = most_elements(next.nodes) > most_receiving_threads * device_.block_threads;
    while (!scalars_.empty()) {
      const node& scalar = scalars_.back();
      const effects done = effects_of(scalar);
      // Setting a var makes a kernel's blocks meet, which the kernel before may have to do anyway.
      const bool sets_var =
          ranges::any_of(done.writes, [&](register_id set) { return program_.registers[set].is_variable(); });
      if (needs_leader(scalar) || (scalar.is<receive_node>() && is_wide) || memory_conflict(done, later) ||
          (sets_var && !open_.nodes.empty()) || !admit(next, next.nodes.front(), scalar))
        return;
      later.memory.insert(later.memory.end(), done.memory.begin(), done.memory.end());
      next.nodes.insert(next.nodes.begin(), std::move(scalars_.back()));
      scalars_.pop_back();
    }
  }

  void add_tails() {
    for (node& scalar : std::exchange(scalars_, {})) {
      if (open_.nodes.empty() && joins_resident(scalar))
        continue;
      // What runs even after a stop has to come last.
      if (!open_.nodes.empty() && (runs_always(scalar) || !runs_always(open_.nodes.back())) &&
          admit(open_, open_.nodes.back(), scalar)) {
        open_.nodes.push_back(std::move(scalar));
        continue;
      }
      close();
      open_ = start_with(std::move(scalar));
    }
  }

  /// Adds a setter to the resident region before it.
  bool joins_resident(node& scalar) {
    auto* const region = out_.empty() ? nullptr : out_.back().as<region_node>();
    if (!fold_ || !scalar.place.handle || region == nullptr || region->form != region_form::resident)
      return false;
    out_.back().place.handle = scalar.place.handle;
    region->content.push_back(std::move(scalar));
    return true;
  }

  void close() {
    body content = std::exchange(open_, {}).nodes;
    if (content.empty())
      return;
    node& first = content.front();
    const bool alone = content.size() == 1;
    if (auto work = alone && first.stops.watched == 0 ? copy_or_fill_form(program_, first) : std::nullopt) {
      first.form = std::move(*work);
      out_.push_back(std::move(first));
      return;
    }
    // In a loop, the constants that a generated kernel folds are worth the time to assemble it.
    const bool precompiled =
        first.shares == kernel_sharing::none || (alone && !in_loop_ && is_lone_call(first));
    const region_form form = precompiled ? region_form::precompiled : region_form::plain;
    const team_shape team = spread_team(program_, content, form, device_);
    node& region = out_.emplace_back(region_of(std::move(content), form, team));
    region.place.handle = bodies_of(region).front().back().place.handle;
    for (const node& inner : bodies_of(region).front())
      if (inner.is<parallel_loop>())
        region.statement = inner.statement;
  }

  ir& program_;
  const target& device_;
  bool fold_;
  bool in_loop_;
  body out_;
  draft open_;
  /// Those after `open_`, which may still join it or the next parallel loop.
  body scalars_;
};

void form_in(ir& program, body& nodes, const target& device, bool fold, bool in_loop) {
  for (node& current : nodes)
    if (!current.is<region_node>())
      for (body& inner : bodies_of(current))
        form_in(program, inner, device, fold, in_loop || current.is<loop_node>());
  nodes = kernel_former(program, device, fold, in_loop).form(std::move(nodes));
}

} // namespace

void form_kernels(ir& program, const target& device, bool fold) {
  form_in(program, program.nodes, device, fold, false);
}

} // namespace weft::detail
