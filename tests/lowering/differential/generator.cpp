#include "lowering/differential/generator.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace weft::differential {
namespace {

using enum statement_kind;

constexpr word no_modulus = ~word{0};
constexpr word most_variable_passes = 4;

operand literal(word number) { return {.literal = number}; }
formula constant(word number) { return {.a = literal(number)}; }

/// The arrays or the variables that a statement may use without meeting a parallel branch.
struct rights {
  std::vector<int> readable;
  std::vector<int> writable;

  bool reads(int which) const { return std::ranges::count(readable, which) != 0; }
};

rights all_of(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return {.readable = numbers, .writable = numbers};
}

struct scope {
  rights arrays = all_of(0, array_count);
  rights variables = all_of(0, word_variables);
  rights counts = all_of(extent_variable, 2);
  int depth = 0;
  /// How many passes the loops inside may make, multiplied together.
  word passes = 0;
  bool may_break = false;
  bool in_batch = false;
  /// Whether it may draw and send, which only one branch of a `parallel` does.
  bool is_main_branch = true;
};

// Random numbers are drawn one to a statement or inside braces, where C++ fixes their order.
class generator {
public:
  generator(std::uint64_t seed, const profile& wanted) : random_(seed), wanted_(wanted) { made_.seed = seed; }

  script run() {
    choose_habits();
    // Only a long program fills a parallel loop or a kernel, or has more parallel branches than there are
    // stop bits.
    const bool is_long = size_ < 1000 && chance(2);
    most_statements_ = is_long ? 400 : 30;
    scope outermost{.passes = size_ > 100'000 ? 6U : 48U};
    if (made_.has_param)
      std::erase(outermost.variables.writable, param_variable);
    made_.body = make_body(outermost, is_long ? 40 + below(100) : 2 + below(9));
    return std::move(made_);
  }

private:
  word any() { return static_cast<word>(random_()); }
  word below(word bound) { return any() % std::max(bound, word{1}); }
  bool chance(word percent) { return below(100) < percent; }
  int one_of(const std::vector<int>& choices) { return choices[below(static_cast<word>(choices.size()))]; }

  template <class Range, class Weight>
  std::size_t weighted(const Range& choices, const Weight& weight) {
    word total = 0;
    for (const auto& choice : choices)
      total += weight(choice);
    std::size_t index = 0;
    for (word left = below(total); left >= weight(choices[index]); ++index)
      left -= weight(choices[index]);
    return index;
  }

  /// Each program leaves features out and overdoes others. With one mixture for all, long runs of steps that
  /// fuse, or loops with nothing that keeps them from being resident, would hardly ever come up.
  void choose_habits() {
    const size_class sizes =
        wanted_.sizes[weighted(wanted_.sizes, [](const size_class& one) { return one.weight; })];
    size_ = sizes.smallest + below(sizes.largest - sizes.smallest + 1);
    odd_windows_ = chance(50) ? 0 : 30;
    device_windows_ = wanted_.device_addresses && chance(40) ? 20 : 0;
    device_extents_ = wanted_.device_addresses && chance(40) ? 10 + below(80) : 0;
    risk_ = chance(55) ? 0 : 3 + below(15);
    opacity_ = chance(85) ? 0 : 15;
    concealment_ = chance(60) ? 0 : 50;
    repetition_ = chance(50) ? 0 : 50;
    made_.reuses = chance(50);
    made_.array_size = std::max(size_ + (odd_windows_ + device_windows_ != 0 ? 8 : 0), word{1});
    made_.pinned = made_.array_size <= largest_pinned_array && chance(15);
    made_.has_param = wanted_.device_addresses && chance(15);
    made_.has_slots = wanted_.device_addresses && chance(15);
    made_.launches = 1 + static_cast<int>(below(3));

    weights_ = {8, 6, 3, 3, 4, 4, 2, 1, 2, 1, 4, 2, 2, 1, 1, 1, 2, 2, 2,
                1, 1, 1, 1, 1, 1, 6, 2, 1, 1, 1, 4, 4, 2, 2, 2, 3, 2, 3};
    for (word& weight : weights_)
      weight *= std::array<word, 5>{0, 0, 1, 1, 3}[below(5)];
    ++weights_[static_cast<std::size_t>(blend)];
  }

  bool risky() { return chance(risk_); }

  operand make_operand(const scope& here) {
    // `compile` refuses a batch in which it can work out that an index reaches another problem's slice.
    const bool may_collide = here.in_batch && risk_ != 0;
    if (here.variables.readable.empty() || (chance(15) && !may_collide))
      return literal(any());
    return {.variable =
                chance(repetition_) ? here.variables.readable.front() : one_of(here.variables.readable)};
  }

  formula make_remainder(const scope& here, word modulus) {
    return {.kind = formula_kind::remainder, .a = make_operand(here), .b = literal(modulus)};
  }

  formula make_fixed_element(const scope& here, word modulus) {
    return {.kind = formula_kind::fixed_element,
            .a = literal(below(made_.array_size)),
            .b = literal(modulus),
            .array = one_of(here.arrays.readable)};
  }

  formula make_element(const scope& here) {
    if (chance(60))
      return make_fixed_element(here, no_modulus);
    const bool guarded = chance(40);
    return {.kind = guarded ? formula_kind::guarded_element : formula_kind::element,
            .a = make_operand(here),
            .b = literal(made_.array_size * (guarded || risky() ? 2 : 1)),
            .c = literal(made_.array_size),
            .array = one_of(here.arrays.readable)};
  }

  static bool may_read(const scope& here, const formula& wanted) {
    return (wanted.kind < formula_kind::element || here.arrays.reads(wanted.array)) &&
           std::ranges::all_of(std::array{wanted.a, wanted.b, wanted.c}, [&](const operand& one) {
             return one.variable == no_variable || here.variables.reads(one.variable);
           });
  }

  /// A formula that comes up again may or may not have the same value.
  formula make_value(const scope& here) {
    if (!values_.empty() && chance(repetition_))
      if (const formula& earlier = values_[below(static_cast<word>(values_.size()))]; may_read(here, earlier))
        return earlier;
    if (values_.size() == 3)
      values_.erase(values_.begin());
    return values_.emplace_back(make_new_value(here));
  }

  formula make_new_value(const scope& here) {
    // Small remainders put zeros in variables, for others to divide by.
    if (risky())
      return {.kind = formula_kind::remainder, .a = make_operand(here), .b = make_operand(here)};
    const word drawn = below(100);
    if (drawn < 15)
      return constant(chance(50) ? 0 : any());
    if (drawn < 50)
      return {.a = make_operand(here)};
    if (drawn < 60)
      return make_remainder(here, 2 + below(3));
    if (drawn < 75 && !here.arrays.readable.empty())
      return make_element(here);
    return {.kind = drawn < 97 ? formula_kind::product : formula_kind::members,
            .a = make_operand(here),
            .b = chance(70) ? literal(any() | 1) : make_operand(here),
            .c = make_operand(here)};
  }

  /// Holds about `sevenths` times in seven.
  formula make_condition(const scope& here, word sevenths) {
    if (chance(10))
      return make_value(here);
    if (chance(20) && !here.arrays.readable.empty())
      return make_fixed_element(here, sevenths > 3 ? 5 : 2);
    return {.kind = formula_kind::less, .a = make_operand(here), .b = literal(7), .c = literal(sevenths)};
  }

  /// A number from 0 to `most`.
  formula make_count(const scope& here, word most) {
    if (chance(25) && !here.arrays.readable.empty())
      return make_fixed_element(here, most + 1);
    return make_remainder(here, most + 1);
  }

  window make_window(const scope& here, int array, word count, const std::optional<formula>& device_count) {
    const word room = made_.array_size - count;
    window made{.array = array};
    if (device_count || chance(device_windows_)) {
      const formula whole{.kind = formula_kind::remainder, .a = literal(count), .b = literal(no_modulus)};
      made.on_device = {.offset = make_remainder(here, (room + 1) * (risky() ? 2 : 1)),
                        .count = device_count.value_or(whole)};
      if (device_count ? risky() : chance(25))
        made.on_host = {.offset = 0, .count = count};
    } else if (chance(odd_windows_)) {
      made.on_host = {.offset = std::array{room, room / 4 * 4, below(room + 1)}[below(3)], .count = count};
    } else if (room != 0) {
      made.on_host = {.offset = 0, .count = count};
    }
    return made;
  }

  /// Whether the two windows of a step could make `compile` refuse it, or are likely to make it fail.
  bool clash(const statement& step) {
    if (allows_overlap(step.kind) || !step.source || !step.target || step.source->array != step.target->array)
      return false;
    if (step.source->on_device || step.target->on_device)
      return !risky();
    const cut<word> whole{.offset = 0, .count = made_.array_size};
    const cut<word> from = step.source->on_host.value_or(whole);
    const cut<word> to = step.target->on_host.value_or(whole);
    if (from.offset == to.offset && (step.kind == blend || step.kind == copy))
      return false;
    return from.offset < to.offset + to.count && to.offset < from.offset + from.count;
  }

  std::optional<formula> make_extent(const scope& here, word count) {
    if (!chance(device_extents_))
      return chance(odd_windows_ / 3) ? std::optional(constant(below(count + 1))) : std::nullopt;
    if (here.counts.reads(extent_variable) && (count == size_ || risky()) && chance(70))
      return formula{.a = {.variable = extent_variable}};
    return make_count(here, risky() ? 2 * count + 1 : count);
  }

  bool add_windows(statement& step, const scope& here, bool reads, bool writes) {
    if ((reads && here.arrays.readable.empty()) || (writes && here.arrays.writable.empty()))
      return false;
    const word count = chance(odd_windows_) ? size_ / (2 + below(2)) : size_;
    std::optional<formula> device_count;
    if (chance(device_windows_))
      device_count = make_remainder(here, count + 1);
    if (reads)
      step.source = make_window(here, one_of(here.arrays.readable), count, device_count);
    if (risky())
      device_count.reset();
    if (writes)
      step.target = make_window(here, one_of(here.arrays.writable), count, device_count);
    if (step.kind != copy && step.kind != fill && step.kind != flip && step.kind < draw) {
      step.columns = chance(15) ? 1 + below(3) : 0;
      step.count = device_count ? std::nullopt : make_extent(here, count / std::max(step.columns, word{1}));
      step.columns = step.count ? step.columns : 0;
      step.opaque = chance(opacity_);
    }
    return !clash(step);
  }

  /// Now and then the step reaches all of the array of `hidden` without declaring it.
  void conceal(statement& step, std::optional<window>& hidden) {
    if (!hidden || !step.source || !step.target || step.source->array == step.target->array ||
        !chance(concealment_))
      return;
    step.reaches = chance(70) ? reach::captured : reach::linked;
    hidden = {.array = hidden->array};
  }

  bool add_variable(statement& step, const rights& allowed) {
    if (!allowed.writable.empty())
      step.variable = one_of(allowed.writable);
    return step.variable != no_variable;
  }

  bool add_assignment(statement& step, const scope& here) {
    if (!chance(15 + device_extents_ / 3))
      return add_variable(step, here.variables);
    if (!add_variable(step, here.counts))
      return false;
    const word most_extent = size_ + (risky() ? size_ + 1 : 0);
    step.value = make_count(here, step.variable == extent_variable ? most_extent : most_variable_passes);
    return true;
  }

  /// The results go to the start of any array, which may be the source.
  bool add_groups(statement& step, const scope& here) {
    if (here.arrays.readable.empty() || here.arrays.writable.empty())
      return false;
    step.columns = 1 + below(std::min(made_.array_size, chance(50) ? word{4} : word{300}));
    step.source = make_window(here, one_of(here.arrays.readable), size_, std::nullopt);
    step.target = {.array = one_of(here.arrays.writable)};
    const word rows = size_ / step.columns;
    step.count = chance(device_extents_) ? make_count(here, risky() ? 2 * rows + 1 : rows) : constant(rows);
    return true;
  }

  /// The grids are at the starts of their arrays.
  bool add_grids(statement& step, const scope& here) {
    if (here.arrays.writable.empty())
      return false;
    step.columns = 1 + below(std::min(made_.array_size, chance(50) ? word{4} : word{70}));
    const word rows = size_ / step.columns;
    step.count = chance(device_extents_) ? make_count(here, rows) : constant(rows);
    const int written = one_of(here.arrays.writable);
    const int read = one_of(here.arrays.readable);
    step.target = {.array = written};
    if (step.kind == stencil)
      step.source = {.array = read};
    const bool is_slot = made_.has_slots && read < slot_count;
    const bool has_address = !here.in_batch && !is_slot;
    step.variant = wanted_.device_addresses && step.count->kind == formula_kind::plain && rows != 0 &&
                   (step.kind == patch || has_address) && chance(30);
    return step.kind == patch || read != written;
  }

  bool add_store(statement& step, const scope& here) {
    if (here.arrays.writable.empty())
      return false;
    step.target = {.array = one_of(here.arrays.writable)};
    step.count = wanted_.device_addresses && chance(50)
                     ? make_remainder(here, made_.array_size * (risky() ? 2 : 1))
                     : constant(below(made_.array_size));
    return true;
  }

  /// Gives each writable thing to one branch, or to all of them to read.
  void divide(std::vector<scope>& branches, rights scope::* which) {
    for (const int thing : std::vector((branches.front().*which).writable)) {
      const std::size_t owner = chance(15) ? branches.size() : below(static_cast<word>(branches.size()));
      for (std::size_t branch = 0; branch < branches.size(); ++branch) {
        if (branch != owner)
          std::erase((branches[branch].*which).writable, thing);
        if (branch != owner && owner != branches.size())
          std::erase((branches[branch].*which).readable, thing);
      }
    }
  }

  void add_parallel(statement& made, scope inside) {
    inside.may_break = false;
    std::vector<scope> branches(2 + below(2), inside);
    for (const auto which : {&scope::arrays, &scope::variables, &scope::counts})
      divide(branches, which);
    const std::size_t main = below(static_cast<word>(branches.size()));
    for (std::size_t branch = 0; branch < branches.size(); ++branch)
      branches[branch].is_main_branch = inside.is_main_branch && branch == main;
    for (const scope& branch : branches)
      made.bodies.push_back(make_body(branch, below(4)));
  }

  /// Its body has arrays and variables of its own.
  bool add_batch(statement& made, const scope& here) {
    const word most = std::min({here.passes, made_.array_size, word{most_problems}});
    if (here.arrays.writable.empty() || size_ > 100'000)
      return false;
    made.value = {.a = make_operand(here)};
    made.count = make_passes(here, most);
    made.target = {.array = one_of(here.arrays.writable)};
    scope inside{
        .depth = here.depth, .passes = here.passes / most, .in_batch = true, .is_main_branch = false};
    if (made_.has_param)
      std::erase(inside.variables.writable, param_variable);
    made.bodies.push_back(make_body(inside, below(7)));
    return true;
  }

  formula make_passes(const scope& here, word most) {
    if (most >= most_variable_passes && here.counts.reads(passes_variable) && chance(25))
      return {.a = {.variable = passes_variable}};
    return chance(50) ? constant(most) : make_count(here, most);
  }

  void add_loop(statement& made, scope inside) {
    // Some loops are long enough to go round more than once when they are unrolled.
    const word most = std::min(inside.passes, chance(20) ? 5 + below(32) : 1 + below(4));
    if (chance(50))
      made.name.clear();
    if (chance(60))
      add_variable(made, inside.variables);
    made.value = make_condition(inside, 6);
    if (made.kind == repeat)
      made.count = make_passes(inside, most);
    else if (made.variable != no_variable && chance(50))
      made.value = {.kind = formula_kind::less,
                    .a = {.variable = made.variable},
                    .b = literal(no_modulus),
                    .c = literal(below(most + 1))};
    else
      (risky() ? made.fail_after : made.up_to) = make_passes(inside, most);
    if (!made.up_to && chance(15))
      made.up_to = make_passes(inside, most);
    if (!made.fail_after && chance(10 + risk_))
      made.fail_after = risk_ != 0 ? make_passes(inside, most) : constant(most);

    std::erase(inside.variables.writable, made.variable);
    inside.passes /= most;
    inside.may_break = true;
    const bool relaxes = !inside.in_batch && size_ == made_.array_size && chance(50);
    made.bodies.push_back(make_body(inside, below(relaxes ? 2 : 7)));
    if (relaxes)
      add_relaxation(made.bodies.back(), inside);
  }

  /// A stencil over all of two arrays and their flip, which chance would hardly ever put into one loop.
  void add_relaxation(statements& body, const scope& here) {
    if (here.arrays.writable.empty())
      return;
    statement step{.kind = stencil, .name = "s" + std::to_string(++names_), .value = make_value(here)};
    step.source = {.array = one_of(here.arrays.writable)};
    step.target = {.array = one_of(here.arrays.writable)};
    if (step.source == step.target)
      return;
    step.columns = 1 + below(std::min(size_, word{70}));
    while (size_ % step.columns != 0)
      --step.columns;
    step.count = constant(size_ / step.columns);
    statement swap{.kind = flip, .name = "s" + std::to_string(++names_)};
    swap.source = step.source;
    swap.target = step.target;
    body.insert(body.begin() + below(static_cast<word>(body.size() + 1)), {step, swap});
  }

  bool add_construct(statement& made, scope inside) {
    if (++inside.depth > 4 || statements_ > most_statements_)
      return false;
    if (made.kind == batch)
      return add_batch(made, inside);
    if (made.kind == parallel) {
      add_parallel(made, inside);
    } else if (made.kind == when || made.kind == match) {
      made.value = made.kind == when ? make_condition(inside, 4) : make_remainder(inside, 5);
      for (word arms = (made.kind == when ? 1 : 3) + below(2); arms > 0; --arms)
        made.bodies.push_back(make_body(inside, below(4)));
    } else {
      add_loop(made, inside);
    }
    return true;
  }

  /// Returns whether `here` allows a statement of this kind.
  bool complete(statement& made, const scope& here) {
    switch (made.kind) {
    case blend:
      made.variant = chance(50);
      [[fallthrough]];
    case copy:
    case scan:
    case scan_exclusive:
      return add_windows(made, here, true, true);
    case select_if:
      return wanted_.device_addresses && add_windows(made, here, true, true) &&
             add_variable(made, here.variables);
    case scatter:
    case gather:
      if (!add_windows(made, here, true, true))
        return false;
      if (!here.in_batch)
        conceal(made, made.kind == gather ? made.source : made.target);
      return true;
    case histogram:
      made.variant = chance(50);
      // Not every bus carries atomics to host memory.
      return add_windows(made, here, true, true) && made.target &&
             (!made_.pinned || made.target->array != array_count - 1);
    case flip: {
      scope both = here;
      both.arrays.readable = here.arrays.writable;
      return add_windows(made, both, true, true);
    }
    case checked:
      made.value = risk_ != 0 ? make_remainder(here, 4 * size_ + 1) : constant(no_modulus);
      if (chance(50))
        add_variable(made, here.variables);
      return add_windows(made, here, false, true);
    case once_array:
      made.variant = risk_ != 0;
      [[fallthrough]];
    case stir:
    case fill:
      return add_windows(made, here, false, true);
    case tally:
    case sum:
      return add_windows(made, here, true, false) && add_variable(made, here.variables);
    case maximum:
      return add_windows(made, here, false, true) && add_variable(made, here.variables);
    case sum_to_element:
    case sum_rows:
    case sum_columns:
    case sum_segments:
      return add_groups(made, here);
    case segmented_sum:
      return add_groups(made, here) &&
             made.source.value_or(window{}).array != made.target.value_or(window{}).array;
    case stencil:
    case patch:
      return add_grids(made, here);
    case draw:
      return here.is_main_branch && add_windows(made, here, false, true);
    // The device works out where in the channel each message goes.
    case send:
      return wanted_.device_addresses && here.is_main_branch && add_windows(made, here, true, false);
    case ask:
      return wanted_.device_addresses && add_windows(made, here, false, true);
    case assign:
      return add_assignment(made, here);
    case store:
      return add_store(made, here);
    case once_variable:
      return add_variable(made, here.variables);
    case require:
      made.value = risk_ != 0 ? make_condition(here, 6) : constant(1);
      return true;
    case break_if:
      made.value = make_condition(here, 2);
      return here.may_break;
    default:
      return add_construct(made, here);
    }
  }

  statements make_body(const scope& here, word length) {
    statements body;
    for (word tries = 4 * length; tries > 0 && body.size() < length; --tries) {
      if (!body.empty() && chance(repetition_ / 5)) {
        body.push_back(body[below(static_cast<word>(body.size()))]);
        continue;
      }
      statement made{.kind = static_cast<statement_kind>(weighted(weights_, std::identity{})),
                     .name = "s" + std::to_string(++names_),
                     .value = make_value(here)};
      if (!complete(made, here))
        continue;
      ++statements_;
      body.push_back(std::move(made));
    }
    return body;
  }

  std::mt19937_64 random_;
  const profile& wanted_;
  script made_;
  /// The extent of most steps.
  word size_ = 0;
  std::array<word, statement_kinds> weights_{};
  std::vector<formula> values_;
  int most_statements_ = 0;
  int statements_ = 0;
  int names_ = 0;

  // Percentages.
  word odd_windows_ = 0;
  word device_windows_ = 0;
  word device_extents_ = 0;
  word risk_ = 0;
  word opacity_ = 0;
  word concealment_ = 0;
  word repetition_ = 0;
};

} // namespace

script generate(std::uint64_t seed, const profile& wanted) { return generator(seed, wanted).run(); }

state initial_state(const script& program) {
  state made{.words = std::vector<word>(array_count * program.stride() + variable_count)};
  std::uint64_t next = program.seed;
  for (word& drawn : made.words) {
    next = next * 6364136223846793005U + 1442695040888963407U;
    drawn = static_cast<word>(next >> 32);
  }
  // Arrays may be up to 8 longer than the steps over them.
  made.words[made.place_of(extent_variable)] %= std::max(program.array_size, word{9}) - 8;
  made.words[made.place_of(passes_variable)] %= most_variable_passes + 1;
  return made;
}

} // namespace weft::differential
