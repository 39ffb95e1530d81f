#include "lowering/build_ir.hpp"

#include "lowering/integer_checks.hpp"
#include "lowering/native_lowering.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/step_lowering.hpp"
#include "lowering/value_lowering.hpp"

#include <weft/dsl/errors.hpp>

#include <range/v3/view/reverse.hpp>

#include <limits>
#include <map>
#include <tuple>

namespace weft::detail {
namespace {

/// This many turns of a conditional node take hours, so such a bound is written to mean none.
constexpr index_t endless_passes = std::numeric_limits<int>::max();

/// What surrounds a statement.
struct surroundings {
  const syntax* scope = nullptr;
  priority urgency = priority::normal;
  int depth = 0;
  /// The condition of the loop that `break_if` would leave.
  cell_id loop_condition = no_cell;
  bool in_parallel = false;
  /// The operands with which a `poll` publishes the passes of the named loops around it.
  std::vector<argument> progress;
};

struct loop_cells {
  cell_id go;
  cell_id count;
  cell_id total;
  std::vector<argument> limits;
  std::vector<argument> failing_limits;

  /// The most passes that `compile` can tell from `bounds`.
  static index_t least_of(const std::vector<argument>& bounds) {
    index_t least = std::numeric_limits<index_t>::max();
    for (const argument& bound : bounds)
      if (bound.constant)
        least = std::min(least, std::max(constant_index(bound), index_t{0}));
    return least;
  }

  index_t most_passes() const { return std::min(least_of(limits), least_of(failing_limits)); }
};

class ir_builder {
public:
  ir_builder(ir& program, const target& device) : program_(program), values_(program, device) {}

  block build(const syntax& root, surroundings around) {
    block out;
    // A stack rather than recursion, since `all = all >> next` makes a tree as deep as it is long.
    std::vector<std::tuple<const syntax*, const syntax*, priority>> waiting{
        {&root, around.scope, around.urgency}};
    while (!waiting.empty()) {
      const auto [current, scope, urgency] = waiting.back();
      waiting.pop_back();
      program_.kernels.add(current->kernels);
      around.scope = scope;
      around.urgency = current->urgency.value_or(urgency);
      program_.has_priorities = program_.has_priorities || around.urgency != priority::normal;
      if (current->kind != syntax_kind::sequence) {
        add(*current, around, out);
        continue;
      }
      if (++sequences_ > 4 * max_statements)
        refuse_size();
      for (const syntax_ptr& child : ranges::views::reverse(current->children))
        waiting.emplace_back(child.get(), current->name.empty() ? scope : current, around.urgency);
    }
    return out;
  }

  /// The cells that count the passes of named loops.
  const std::vector<cell_id>& totals() const { return totals_; }

private:
  [[noreturn]] static void refuse_size() {
    throw usage_error("the workflow has more than " + std::to_string(max_statements) +
                      " steps; write repeated work with repeat(...) or loop_while(...)");
  }

  void add(const syntax& source, const surroundings& around, block& out) {
    if (program_.statements.size() > max_statements)
      refuse_size();
    const insertion at{.out = out, .statement = static_cast<statement_id>(program_.statements.size())};
    program_.statements.push_back({.source = &source,
                                   .ordinal = ++ordinals_[name_of(source)],
                                   .scope = around.scope,
                                   .urgency = around.urgency,
                                   .message = source.message,
                                   .notes = {}});
    switch (source.kind) {
    case syntax_kind::parallel:
      add_parallel(source, inside(source, around, at), at);
      break;
    case syntax_kind::when:
    case syntax_kind::match:
      add_branch(source, inside(source, around, at), at);
      break;
    case syntax_kind::loop_while:
    case syntax_kind::do_while:
    case syntax_kind::repeat:
      add_loop(source, inside(source, around, at), at);
      break;
    case syntax_kind::break_if:
      add_break(source, around, at);
      break;
    case syntax_kind::require:
      at.add(builtin(opcode::require, at.statement, {values_.lower(source.selector, at)})).can_stop = true;
      break;
    case syntax_kind::assign:
      values_.lower_into(values_.cell_of(source.target, at.statement),
                         source.arguments.front().content.source, at);
      break;
    case syntax_kind::native:
      lower_native_step(program_, values_, source, at);
      break;
    default:
      lower_call_step(program_, values_, source, at);
      break;
    }
  }

  surroundings inside(const syntax& construct, surroundings around, const insertion& at) const {
    if (++around.depth > max_nesting)
      refuse(program_, at.statement,
             "constructs nest more than " + std::to_string(max_nesting) +
                 " deep here; use match(...) for a long chain of otherwise(when(...))");
    if (!construct.name.empty())
      around.scope = &construct;
    return around;
  }

  std::vector<block> build_children(const syntax& source, const surroundings& around) {
    std::vector<block> bodies;
    bodies.reserve(source.children.size());
    for (const syntax_ptr& child : source.children)
      bodies.push_back(build(*child, around));
    return bodies;
  }

  void add_parallel(const syntax& source, surroundings around, const insertion& at) {
    around.loop_condition = no_cell;
    around.in_parallel = true;
    at.out.push_back(
        construct_node(node_kind::parallel, at.statement, no_cell, build_children(source, around)));
  }

  void add_branch(const syntax& source, const surroundings& around, const insertion& at) {
    if (source.arm_keys.size() > max_arms)
      refuse(program_, at.statement,
             "it has more than " + std::to_string(max_arms) +
                 " arms; go on with another match in its otherwise, or look the key up in a buffer");
    const cell_id selector = add_temporary(program_, sizeof(unsigned));
    values_.lower_into(selector, source.selector, at);
    if (source.children.empty())
      return;
    node branch = construct_node(node_kind::branch, at.statement, selector, build_children(source, around));
    branch.is_switch = source.kind == syntax_kind::match;
    at.out.push_back(std::move(branch));
  }

  void add_break(const syntax& source, const surroundings& around, const insertion& at) {
    if (around.loop_condition == no_cell)
      refuse(program_, at.statement,
             "there is no loop for it to leave; put it in a loop's body, and not inside "
             "a parallel(...) within that loop");
    at.add(builtin(opcode::select, at.statement,
                   {writing(around.loop_condition), values_.lower(source.selector, at), literal(0U),
                    literal(1U)}))
        .breaks = true;
  }

  void add_loop(const syntax& source, surroundings around, const insertion& at) {
    const loop_cells cells = begin_loop(source, at);
    around.loop_condition = cells.go;
    if (cells.total != no_cell)
      around.progress.insert(around.progress.end(),
                             {reading(cells.total), literal(static_cast<std::uint32_t>(totals_.size() - 1))});
    add_test(source, cells, at, true);

    std::vector<block> bodies = build_children(source, around);
    const bool breaks = guard_after_breaks(bodies.front(), cells.go);
    const insertion pass_end{
        .out = bodies.front(), .statement = at.statement, .guard = breaks ? cells.go : no_cell};
    add_test(source, cells, pass_end, false);
    action poll =
        builtin(opcode::poll, at.statement,
                {number(around.in_parallel ? watches_siblings : 0), number(around.progress.size() / 2)});
    poll.arguments.insert(poll.arguments.end(), around.progress.begin(), around.progress.end());
    poll.leader_only = poll.can_stop = true;
    bodies.front().push_back(action_node(node_kind::scalar, std::move(poll)));
    node& loop =
        at.out.emplace_back(construct_node(node_kind::loop, at.statement, cells.go, std::move(bodies)));
    loop.bounded = cells.most_passes() < endless_passes;
    loop.most_passes = loop_cells::least_of(cells.limits);
  }

  loop_cells begin_loop(const syntax& source, const insertion& at) {
    loop_cells cells{.go = add_temporary(program_, sizeof(unsigned)),
                     .count = add_temporary(program_, sizeof(index_t)),
                     .total = no_cell,
                     .limits = read_once(source.loop.limits, at),
                     .failing_limits = read_once(source.loop.failing_limits, at)};
    if (cells.limits.empty())
      cells.limits.push_back(literal(std::numeric_limits<index_t>::max()));
    if (!source.name.empty()) {
      cells.total = totals_.emplace_back(add_temporary(program_, sizeof(index_t)));
      program_.counted_loops.push_back(at.statement);
    }
    at.add(copy_action(program_, at.statement, cells.count, literal(index_t{0})));
    return cells;
  }

  std::vector<argument> read_once(const std::vector<value_ptr>& sources, const insertion& at) {
    std::vector<argument> copies;
    for (const value_ptr& source : sources) {
      if (source->kind != value_kind::variable) {
        copies.push_back(values_.lower(source, at));
        continue;
      }
      copies.push_back(reading(add_temporary(program_, source->size)));
      values_.lower_into(copies.back().cell, source, at);
    }
    return copies;
  }

  /// Decides whether another pass runs, on entry or at the end of a pass. Each test is skipped once an
  /// earlier one, or a `break_if`, has said no.
  void add_test(const syntax& source, const loop_cells& cells, const insertion& at, bool on_entry) {
    const insertion always{.out = at.out, .statement = at.statement};
    const insertion while_going{.out = at.out, .statement = at.statement, .guard = cells.go};
    const auto next_pass = [&](const argument& limit, bool counts) {
      const cell_id unused = add_temporary(program_, sizeof(index_t));
      const argument total = counts && cells.total != no_cell ? changing(cells.total) : writing(unused);
      return builtin(
          opcode::next_pass, at.statement,
          {writing(cells.go), changing(cells.count), limit, number(counts ? 1 : 0), total, writing(unused)});
    };
    at.add(next_pass(cells.limits.front(), !on_entry));
    for (const counter_syntax& counter : source.loop.counters)
      if (!on_entry && !counter.type.holds(cells.most_passes()))
        always.add(range_check(at.statement, reading(cells.count), integer_type_of<index_t>(), 0,
                               counter.type.highest(), fault::counter_range));
    for (const counter_syntax& counter : source.loop.counters)
      always.add(copy_action(program_, at.statement, values_.cell_of(counter.target, at.statement),
                             reading(cells.count)));
    for (std::size_t limit = 1; limit < cells.limits.size(); ++limit)
      while_going.add(next_pass(cells.limits[limit], false));
    if (source.kind == syntax_kind::loop_while || (source.kind == syntax_kind::do_while && !on_entry))
      values_.lower_into(cells.go, source.selector, while_going);
    for (const argument& limit : cells.failing_limits)
      while_going.add(builtin(opcode::fail_at_limit, at.statement, {reading(cells.count), limit})).can_stop =
          true;
  }

  ir& program_;
  value_lowering values_;
  std::map<std::string_view, int> ordinals_;
  std::vector<cell_id> totals_;
  std::size_t sequences_ = 0;
};

} // namespace

ir build_ir(const syntax_ptr& workflow, const target& device) {
  ir program;
  program.source = workflow;
  ir_builder builder(program, device);
  program.body = builder.build(*workflow, {});
  add_launch_bookkeeping(program, builder.totals());
  return program;
}

} // namespace weft::detail
