#include "lowering/build/build_ir.hpp"

#include "lowering/build/bookkeeping.hpp"
#include "lowering/build/breaks.hpp"
#include "lowering/build/draws.hpp"
#include "lowering/build/steps.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>
#include <range/v3/view/reverse.hpp>

#include <limits>
#include <map>
#include <utility>

namespace weft::detail {
namespace {

constexpr index_t no_bound = std::numeric_limits<index_t>::max();

/// What a statement takes from the sequences and constructs around it.
struct inherited {
  const syntax* scope = nullptr;
  priority level = priority::normal;
  /// The innermost place that is known, and the innermost in another function than that.
  std::source_location latest{};
  std::source_location caller{};

  void enter(const syntax& inner) {
    level = inner.level.value_or(level);
    if (inner.location.line() == 0)
      return;
    if (!in_one_function(latest, inner.location))
      caller = latest;
    latest = inner.location;
  }
};

/// What surrounds a statement.
struct surroundings {
  inherited from{};
  int depth = 0;
  /// Whether any construct around it is more than a `parallel`.
  bool in_body = false;
  /// That of the loop which `break_if` would leave.
  std::optional<register_id> goes_on = std::nullopt;
  stop_request request{};
  std::optional<statement_id> batch = std::nullopt;
  kernel_demand demand = kernel_demand::none;
};

/// The least of a loop's bounds of one kind.
struct loop_bound {
  std::optional<expr> least;
  /// As far as `compile` can tell.
  index_t known = no_bound;
};

struct loop_state {
  register_id goes_on;
  register_id count;
  std::optional<register_id> total;
  loop_bound limit;
  loop_bound failing_limit;

  index_t most_iterations() const { return std::min(limit.known, failing_limit.known); }
};

/// Neighbouring keys of a `match` that choose neighbouring arms.
struct key_run {
  std::uint64_t first_key;
  std::uint64_t first_arm;
  std::uint64_t length;
};

std::vector<key_run> runs_of(const std::vector<std::vector<match_key>>& arms) {
  std::vector<key_run> runs;
  for (std::uint64_t arm = 0; arm < arms.size(); ++arm) {
    for (const match_key& key : arms[arm]) {
      if (!runs.empty() && key.bits == runs.back().first_key + runs.back().length &&
          arm == runs.back().first_arm + runs.back().length)
        ++runs.back().length;
      else
        runs.push_back({.first_key = key.bits, .first_arm = arm, .length = 1});
    }
  }
  return runs;
}

class ir_builder {
public:
  ir_builder(ir& program, const target& device, const std::set<statement_id>& natives, bool host_drives)
      : program_(program), natives_(natives), host_drives_(host_drives), values_(program, device) {}

  body build(const syntax& root, surroundings around) {
    body out;
    // A stack rather than recursion, since `all = all >> next` makes a tree as deep as it is long.
    std::vector<std::pair<const syntax*, inherited>> waiting{{&root, around.from}};
    while (!waiting.empty()) {
      const syntax* const current = waiting.back().first;
      around.from = waiting.back().second;
      waiting.pop_back();
      around.from.enter(*current);
      program_.has_priorities = program_.has_priorities || around.from.level != priority::normal;
      if (current->kind != syntax_kind::sequence) {
        add(*current, around, out);
        continue;
      }
      if (++sequences_ > 4 * max_statements)
        refuse_size();
      if (!current->name.empty())
        around.from.scope = current;
      for (const syntax_ptr& child : ranges::views::reverse(current->children))
        waiting.emplace_back(child.get(), around.from);
    }
    return out;
  }

  /// The pass counts of the named loops.
  const std::vector<record_entry>& totals() const { return totals_; }

private:
  [[noreturn]] static void refuse_size() {
    throw usage_error(fmt::format(
        "the workflow has more than {} steps; write repeated work with repeat(...) or loop_while(...)",
        max_statements));
  }

  void add(const syntax& source, const surroundings& around, body& out) {
    if (program_.statements.size() > max_statements)
      refuse_size();
    const insertion at{.out = out, .statement = static_cast<statement_id>(program_.statements.size())};
    program_.statements.push_back({.source = &source,
                                   .ordinal = ++ordinals_[name_of(source)],
                                   .scope = around.from.scope,
                                   .caller = around.from.caller,
                                   .batch = around.batch,
                                   .level = around.from.level,
                                   .message = source.message,
                                   .notes = {}});
    values_.forget_values();
    values_.scratch().next = values_.scratch().start;
    switch (source.kind) {
    case syntax_kind::parallel:
      add_fork(source, inside(source, around, at), at);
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
    case syntax_kind::batched:
      add_batch(source, inside(source, around, at), at);
      break;
    case syntax_kind::break_if:
      add_break(source, around, at);
      break;
    case syntax_kind::require:
      at.check(!values_.scalar(source.selector, at), fault::reported);
      break;
    case syntax_kind::assign:
      add_assignment(source, at);
      break;
    case syntax_kind::native:
      if (needs_channel(source, values_.device(), around.in_body && !host_drives_))
        build_channel_step(values_, source, around.request, at);
      else if (natives_.contains(at.statement) || !build_generated_form(values_, source, around.demand, at))
        build_native_step(values_, source, at);
      break;
    default:
      build_call_step(values_, source, at);
      break;
    }
  }

  surroundings inside(const syntax& construct, surroundings around, const insertion& at) const {
    if (++around.depth > max_nesting)
      refuse(program_, at.statement,
             fmt::format("constructs nest more than {} deep here; use match(...) for a long chain of "
                         "otherwise(when(...))",
                         max_nesting));
    around.in_body = around.in_body || construct.kind != syntax_kind::parallel;
    if (!construct.name.empty())
      around.from.scope = &construct;
    return around;
  }

  std::vector<body> build_children(const syntax& source, const surroundings& around) {
    std::vector<body> bodies;
    bodies.reserve(source.children.size());
    for (const syntax_ptr& child : source.children)
      bodies.push_back(build(*child, around));
    return bodies;
  }

  void add_assignment(const syntax& source, const insertion& at) {
    const value_ptr& given = source.arguments.front().content.source;
    if (source.target->kind != value_kind::element) {
      at.add(assign_node{.target = values_.variable(source.target, at.statement),
                         .value = values_.scalar(given, at)});
      return;
    }
    array_place place = values_.element(*source.target, at);
    place.memory.writes = true;
    at.add(store_node{.address = place.data, .value = values_.scalar(given, at), .memory = place.memory})
        .shares = source.opaque ? kernel_sharing::own_statement : kernel_sharing::any;
  }

  void add_fork(const syntax& source, surroundings around, const insertion& at) {
    around.goes_on.reset();
    around.request.watches_siblings = true;
    // Each branch has scratch of its own.
    scratch_space& scratch = values_.scratch();
    const scratch_space outside = scratch;
    scratch.end = scratch.start;
    fork_node fork;
    std::vector<std::size_t> draws{values_.drawing_steps().size()};
    for (const syntax_ptr& branch : source.children) {
      scratch.start = scratch.end;
      fork.branches.push_back(build(*branch, around));
      draws.push_back(values_.drawing_steps().size());
    }
    check_branch_draws(values_, draws, at.statement);
    scratch = {.start = outside.start, .next = outside.next, .end = std::max(outside.end, scratch.end)};
    at.add(std::move(fork));
  }

  /// The register that counts the passes or the problems of a named construct.
  std::optional<register_id> add_total(const syntax& source, surroundings& around, const insertion& at) {
    if (source.name.empty())
      return std::nullopt;
    totals_.push_back(
        {.held = add_temporary(program_, index_type), .word = static_cast<std::uint32_t>(totals_.size())});
    program_.counted_loops.push_back(at.statement);
    around.request.progress.push_back(totals_.back());
    return totals_.back().held;
  }

  void add_batch(const syntax& source, surroundings around, const insertion& at) {
    std::vector<open_batch>& open = values_.batches();
    if (open.size() == max_batch_nesting)
      refuse(program_, at.statement,
             fmt::format("batches nest more than {} deep here; number the problems of several in one",
                         max_batch_nesting));
    const expr count = read_once({source.selector}, at).least.value_or(index_constant(0));
    at.forbid(less(index_constant(max_problems), count), program_,
              fmt::format(
                  "it has more than {} problems; check that its count is not a negative number made unsigned",
                  max_problems));
    const std::optional<register_id> total = add_total(source, around, at);
    around.goes_on.reset();
    around.batch = at.statement;
    around.demand = kernel_demand::required;
    batch_node batch{.count = count,
                     .problem = add_temporary(program_, index_type),
                     .work = {},
                     .request = around.request};
    open.push_back(
        {.mark = static_cast<const batch_mark*>(source.target->bytes.get()), .problem = batch.problem});
    body work = std::move(build_children(source, around).front());
    const insertion inner{.out = batch.work, .statement = at.statement};
    batch.memory = build_resets(values_, open.back(), work, inner);
    start_problem_draws(values_, at, inner);
    open.pop_back();
    append(batch.work, std::move(work));
    if (total)
      inner.add(assign_node{.target = *total,
                            .value = binary(operation::add, read(program_, *total), index_constant(1))});
    for_each_node(batch.work, [&](node& held) {
      if (auto* const check = held.as<check_node>())
        check->problems.insert(check->problems.begin(), read(program_, batch.problem));
    });
    at.add(std::move(batch));
  }

  /// The number of the arm that holds `key`, or the number of arms.
  expr arm_of(const syntax& match, const expr& key, const insertion& at) {
    const expr bits = values_.keep(convert(key, word_type), at);
    expr arm = number(unsigned_type, match.arm_keys.size());
    for (const key_run& run : runs_of(match.arm_keys)) {
      const expr distance = binary(operation::subtract, bits, number(word_type, run.first_key));
      const expr within =
          binary(operation::add, convert(distance, unsigned_type), number(unsigned_type, run.first_arm));
      arm = values_.shortened(choose(less(distance, number(word_type, run.length)), within, arm), at);
    }
    return arm;
  }

  void add_branch(const syntax& source, const surroundings& around, const insertion& at) {
    if (source.arm_keys.size() > max_arms)
      refuse(program_, at.statement,
             fmt::format("it has more than {} arms; go on with another match in its otherwise, or look the "
                         "key up in a buffer",
                         max_arms));
    const expr tested = values_.scalar(source.selector, at);
    if (source.children.empty())
      return;
    const expr selector =
        source.kind == syntax_kind::match ? values_.keep(arm_of(source, tested, at), at) : tested;
    at.add(branch_node{.selector = selector, .arms = build_children(source, around)});
  }

  void add_break(const syntax& source, const surroundings& around, const insertion& at) {
    if (!around.goes_on)
      refuse(program_, at.statement,
             "there is no loop for it to leave; put it in a loop's body, and not inside "
             "a parallel(...) within that loop");
    at.add(assign_node{.target = *around.goes_on, .value = !values_.scalar(source.selector, at)});
  }

  loop_bound read_once(const std::vector<value_ptr>& sources, const insertion& at) {
    loop_bound bound;
    for (const value_ptr& source : sources) {
      const expr one = values_.scalar(source, at);
      if (const std::optional<index_t> known = known_index(one))
        bound.known = std::min(bound.known, std::max<index_t>(*known, 0));
      bound.least = bound.least ? binary(operation::minimum, *bound.least, one) : one;
    }
    if (bound.least && !is_constant(*bound.least))
      bound.least = values_.keep(*bound.least, at);
    return bound;
  }

  void add_loop(const syntax& source, surroundings around, const insertion& at) {
    loop_state state{.goes_on = add_temporary(program_, bool_type),
                     .count = add_temporary(program_, index_type),
                     .total = add_total(source, around, at),
                     .limit = read_once(source.loop.limits, at),
                     .failing_limit = read_once(source.loop.failing_limits, at)};
    around.demand =
        std::max(around.demand, source.loop.must_reside ? kernel_demand::required : kernel_demand::in_loop);
    around.goes_on = state.goes_on;
    at.add(assign_node{.target = state.count, .value = index_constant(0)});
    add_test(source, state, index_constant(0), source.kind == syntax_kind::loop_while, at);

    body iteration = std::move(build_children(source, around).front());
    const bool breaks = skip_after_breaks(iteration, state.goes_on);
    const insertion end{.out = iteration,
                        .statement = at.statement,
                        .condition = breaks ? read(program_, state.goes_on) : truth(true)};
    add_counting(source, state, end);
    add_test(source, state, read(program_, state.count), source.kind != syntax_kind::repeat, end);
    end.add(end_iteration_node{around.request});
    at.add(loop_node{.goes_on = state.goes_on,
                     .iteration = std::move(iteration),
                     .most_iterations = state.limit.known,
                     .bounded = state.most_iterations() < endless_iterations});
  }

  /// An iteration that a `break_if` has cut short is not counted.
  void add_counting(const syntax& source, const loop_state& state, const insertion& end) {
    const auto advance = [&](register_id counter) {
      end.add(assign_node{
          .target = counter,
          .value = binary(operation::add, read(program_, counter), convert(end.condition, index_type))});
    };
    advance(state.count);
    if (state.total)
      advance(*state.total);
    const expr count = read(program_, state.count);
    for (const counter_syntax& counter : source.loop.counters)
      if (!counter.type.holds(state.most_iterations()))
        end.check(less(number(index_type, counter.type.highest()), count), fault::counter_range, {count});
  }

  /// Decides whether another iteration runs, after `count` of them. The loop's own condition is looked at
  /// only if neither a bound nor a `break_if` has said no.
  void add_test(const syntax& source, const loop_state& state, const expr& count, bool has_condition,
                const insertion& at) {
    for (const counter_syntax& counter : source.loop.counters)
      at.add(assign_node{.target = values_.variable(counter.target, at.statement),
                         .value = convert(count, counter.target->type)});
    values_.forget_values();
    expr goes_on = state.limit.least ? at.condition && less(count, *state.limit.least) : at.condition;
    if (has_condition)
      goes_on = goes_on && values_.scalar(source.selector,
                                          {.out = at.out, .statement = at.statement, .condition = goes_on});
    at.add(assign_node{.target = state.goes_on, .value = goes_on});
    if (const std::optional<expr>& limit = state.failing_limit.least)
      insertion{.out = at.out, .statement = at.statement}.check(
          read(program_, state.goes_on) && !less(count, *limit), fault::pass_limit, {*limit});
  }

  ir& program_;
  const std::set<statement_id>& natives_;
  bool host_drives_;
  value_builder values_;
  std::map<std::string_view, int> ordinals_;
  std::vector<record_entry> totals_;
  std::size_t sequences_ = 0;
};

} // namespace

ir build_ir(const syntax_ptr& workflow, const target& device, const std::set<statement_id>& natives,
            const compile_options& options) {
  ir program;
  program.source = workflow;
  program.shuffle_seed = options.shuffle_seed;
  ir_builder builder(program, device, natives, options.host_drives != host_control::none);
  program.nodes = builder.build(*workflow, {});
  add_bookkeeping(program, builder.totals());
  return program;
}

} // namespace weft::detail
