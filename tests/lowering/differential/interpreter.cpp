#include "lowering/differential/interpreter.hpp"
#include "lowering/differential/generator.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <span>

namespace weft::differential {
namespace {

using enum statement_kind;
using words = std::span<word>;

struct run_ended {};

/// The first word of Philox4x32-10.
word first_draw(std::uint64_t step, word element) {
  std::array<std::uint64_t, 4> x{0, element, step & ~word{0}, step >> 32};
  for (word round = 0; round < 10; ++round) {
    const word low_key = static_cast<word>(random_seed) + round * 0x9E3779B9;
    const word high_key = static_cast<word>(random_seed >> 32) + round * 0xBB67AE85;
    x = {(x[2] * 0xCD9E8D57 >> 32) ^ x[1] ^ low_key, x[2] * 0xCD9E8D57 & ~word{0},
         (x[0] * 0xD2511F53 >> 32) ^ x[3] ^ high_key, x[0] * 0xD2511F53 & ~word{0}};
  }
  return static_cast<word>(x[0]);
}

/// The segments grow in length, and together have `rows * segments` elements.
std::size_t segment_end(std::size_t segment, std::size_t rows, std::size_t segments) {
  return rows * (segment + 1) * (segment + 1) / segments;
}

class interpreter {
public:
  interpreter(const script& program, state& memory) : program_(program), memory_(memory) {}

  expectation run_program() {
    fails(program_.body);
    return std::move(expected_);
  }

private:
  bool fails(const statements& body) {
    try {
      run(body);
      return false;
    } catch (const run_ended&) {
      return true;
    }
  }

  [[noreturn]] void fail(const std::string& cause, bool iteration_limit = false) {
    expected_.failures.push_back({.name = current_->name, .iteration_limit = iteration_limit});
    expected_.events.insert("failure by " + cause);
    throw run_ended{};
  }

  words whole(int array) const {
    return words(memory_.words).subspan(array * program_.stride(), program_.array_size);
  }

  words written(words part) {
    journal_.push_back(
        {.offset = static_cast<std::size_t>(part.data() - memory_.words.data()), .count = part.size()});
    return part;
  }

  word& written(int variable) { return written(words(&memory_.words[memory_.place_of(variable)], 1))[0]; }

  word read(const operand& given) const {
    return given.variable == no_variable ? given.literal : memory_.words[memory_.place_of(given.variable)];
  }

  word remainder(word dividend, word divisor) {
    if (divisor == 0)
      fail("division");
    return dividend % divisor;
  }

  word& element(int array, word index) {
    if (index >= program_.array_size)
      fail("index");
    return whole(array)[index];
  }

  word evaluate(const formula& given) {
    const word a = read(given.a);
    const word b = read(given.b);
    const word c = read(given.c);
    switch (given.kind) {
    case formula_kind::plain:
      return a;
    case formula_kind::product:
      return a * b + c;
    case formula_kind::remainder:
      return remainder(a, b);
    case formula_kind::less:
      return remainder(a, b) < c ? 1 : 0;
    case formula_kind::members:
      return 3 * (a ^ b) + c;
    case formula_kind::element:
      return element(given.array, remainder(a, b));
    case formula_kind::fixed_element:
      return remainder(element(given.array, a), b);
    default:
      return remainder(a, b) < c ? element(given.array, a % b) : a;
    }
  }

  words slice(words from, std::size_t offset, std::size_t count) {
    if (offset + count > from.size())
      fail("slice");
    return from.subspan(offset, count);
  }

  words locate(const std::optional<window>& given) {
    if (!given)
      return {};
    words part = whole(given->array);
    if (given->on_device) {
      part = slice(part, evaluate(given->on_device->offset), evaluate(given->on_device->count));
      expected_.events.insert("device slice");
    }
    return given->on_host ? slice(part, given->on_host->offset, given->on_host->count) : part;
  }

  std::size_t extent_of(const statement& step, words from, words to) {
    std::vector<std::size_t> sizes;
    if (step.source && step.kind != gather)
      sizes.push_back(from.size());
    if (step.target && step.kind != scatter && step.kind != histogram)
      sizes.push_back(to.size());
    const std::size_t extent =
        step.count ? std::size_t{evaluate(*step.count)} * std::max(step.columns, word{1}) : sizes.front();
    for (const std::size_t size : sizes)
      if (step.count ? size < extent : size != extent)
        fail("extent");
    const bool in_place = (step.kind == blend || step.kind == copy) && from.data() == to.data();
    if (!from.empty() && !to.empty() && !in_place && from.data() < to.data() + to.size() &&
        to.data() < from.data() + from.size())
      fail("overlap");
    return extent;
  }

  void run_over_elements(const statement& step) {
    const word s = step.kind == copy || step.kind == flip ? 0 : evaluate(step.value);
    const words from = locate(step.source);
    const words to = locate(step.target);
    const std::size_t extent = extent_of(step, from, to);
    if (step.reaches != reach::declared)
      expected_.events.insert(step.reaches == reach::captured ? "captured pointer" : "loaded pointer");
    if (step.target)
      written(to);
    if (step.kind == flip)
      written(from);
    word total = 0;
    for (word i = 0; i < extent; ++i)
      visit(step, i, s, from, to, total);
    // A reduction that fails visits every element, but leaves its target as it was.
    if (step.kind == checked && s < extent)
      fail("may_fail");
    if (step.kind == tally)
      written(step.variable) += total;
    else if (step.variable != no_variable)
      written(step.variable) = total;
  }

  static void visit(const statement& step, word i, word s, words from, words to, word& total) {
    switch (step.kind) {
    case blend:
      if (step.variant)
        to[i] = to[i] * 3 + (from[i] ^ s);
      else if (from[i] % 8 != 0)
        to[i] = from[i] * 5 + s;
      break;
    case stir:
      to[i] = to[i] * 7 + i + s;
      break;
    case copy:
      to[i] = from[i];
      break;
    case fill:
      to[i] = s;
      break;
    case flip:
      std::swap(to[i], from[i]);
      break;
    case gather:
      to[i] = from.empty() ? s : from[(s - i) % static_cast<word>(from.size())] + i;
      break;
    case scatter:
      if (i < to.size())
        to[to.size() - 1 - i] = from[i] + s;
      break;
    case histogram:
      if (!to.empty())
        to[(from[i] + i) % static_cast<word>(to.size())] += s + 1;
      break;
    case tally:
      total += i % 16 == 0 ? from[i] ^ s : 0;
      break;
    case checked:
      to[i] += 11;
      total += to[i];
      break;
    case sum:
      total += from[i] * (s | 1);
      break;
    default:
      to[i] = to[i] * 9 + s;
      total = std::max(total, to[i]);
    }
  }

  void run_groups(const statement& step) {
    const word s = evaluate(step.value);
    const words from = locate(step.source);
    const std::size_t rows = evaluate(step.count.value_or(formula{}));
    const std::size_t groups = step.columns;
    if (rows * groups > from.size())
      fail("extent");
    std::vector<word> totals(groups);
    std::size_t segment = 0;
    for (std::size_t i = 0; i < rows * groups; ++i) {
      while (segment_end(segment, rows, groups) <= i)
        ++segment;
      const std::array group_of{groups - 1, i / rows, i % groups, segment};
      totals[group_of.at(static_cast<std::size_t>(step.kind) - static_cast<std::size_t>(sum_to_element))] +=
          from[i] * (s | 1);
    }
    const std::size_t first = step.kind == sum_to_element ? groups - 1 : 0;
    std::ranges::copy(words(totals).subspan(first),
                      written(locate(step.target).subspan(first, groups - first)).begin());
  }

  /// The rule at the edges goes by the number of columns: zero, clamped, or periodic.
  void run_grid(const statement& step) {
    const word s = evaluate(step.value);
    const std::int64_t rows = evaluate(step.count.value_or(formula{}));
    const std::int64_t columns = step.columns;
    const words from = locate(step.source);
    const words to = written(locate(step.target).first(rows * columns));
    const auto at = [&](std::int64_t row, std::int64_t column) -> word {
      if (columns % 3 == 2)
        return from[(row + rows) % rows * columns + (column + columns) % columns];
      const std::int64_t nearest = std::clamp<std::int64_t>(row, 0, rows - 1) * columns +
                                   std::clamp<std::int64_t>(column, 0, columns - 1);
      return columns % 3 == 1 || (row >= 0 && row < rows && column >= 0 && column < columns) ? from[nearest]
                                                                                             : 0;
    };
    word in_patch = 0;
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const auto [row, column] = std::div(i, columns);
      if (step.kind == stencil)
        to[i] = at(row - 1, column) + 3 * at(row, column + 1) + 5 * at(row + 1, column - 1) + s;
      else if (step.variant ? row == s % rows : column > 0)
        to[i] = to[i] * 7 + in_patch++ + s;
    }
  }

  void run_draw_or_send(const statement& step) {
    const word s = evaluate(step.value);
    if (step.kind == send) {
      const words from = locate(step.source);
      memory_.heard = memory_.heard * 31 + s;
      for (const word element : from)
        memory_.heard = memory_.heard * 33 + element;
      return;
    }
    for (word i = 0; word& element : written(locate(step.target)))
      element = element * 3 + first_draw(memory_.draws, i++) + s;
    ++memory_.draws;
  }

  /// What the step has `written` may then hold anything.
  [[noreturn]] void fail_algorithm(std::size_t writes) {
    expected_.unsettled.insert(expected_.unsettled.end(),
                               journal_.end() - static_cast<std::ptrdiff_t>(writes), journal_.end());
    fail("an algorithm");
  }

  void run_scan(const statement& step) {
    word total = step.kind == scan ? 0 : evaluate(step.value);
    const words from = locate(step.source);
    const words to = written(locate(step.target));
    if (from.size() != to.size())
      fail_algorithm(1);
    for (std::size_t i = 0; const word element : std::vector(from.begin(), from.end())) {
      to[i++] = step.kind == scan ? total + element : total;
      total += element;
    }
  }

  void run_selection(const statement& step) {
    std::vector<word> kept;
    std::ranges::copy_if(locate(step.source), std::back_inserter(kept),
                         [](word element) { return element % 3 != 0; });
    const words to = written(locate(step.target));
    written(step.variable) = static_cast<word>(kept.size());
    if (kept.size() > to.size())
      fail_algorithm(2);
    std::ranges::copy(kept, to.begin());
  }

  void run_segments(const statement& step) {
    const std::size_t rows = evaluate(step.count.value_or(formula{}));
    const words from = locate(step.source);
    const words to = written(locate(step.target).first(step.columns));
    if (rows * to.size() > from.size())
      fail_algorithm(1);
    std::vector<word> totals(to.size());
    for (std::size_t segment = 0, i = 0; segment < to.size(); ++segment)
      for (; i < segment_end(segment, rows, to.size()); ++i)
        totals[segment] += from[i];
    std::ranges::copy(totals, to.begin());
  }

  void run_algorithm(const statement& step) {
    if (step.kind == select_if)
      run_selection(step);
    else if (step.kind == segmented_sum)
      run_segments(step);
    else
      run_scan(step);
  }

  /// A problem starts from the program's first state. Its result stands for all that it ends with.
  void run_batch(const statement& problems) {
    const word count = evaluate(problems.count.value_or(formula{}));
    const words results = written(locate(problems.target).first(count));
    for (word k = 0; k < count; ++k) {
      state own = initial_state(program_);
      if (program_.has_param)
        own.words[own.place_of(param_variable)] = read({.variable = param_variable});
      own.words[own.place_of(1)] = evaluate(problems.value) + k;
      interpreter inside(program_, own);
      const bool failed = inside.fails(problems.bodies.front());
      expected_.events.merge(inside.expected_.events);
      if (failed) {
        expected_.events.insert("failure in a batch");
        expected_.failures.insert(expected_.failures.end(), inside.expected_.failures.begin(),
                                  inside.expected_.failures.end());
        expected_.unsettled.push_back({.offset = journal_.back().offset + k + 1, .count = count - k - 1});
        throw run_ended{};
      }
      for (const auto& [name, passes] : inside.expected_.passes)
        expected_.passes[name] += passes;
      ++expected_.passes[problems.name];
      results[k] = 0;
      for (int variable = 1; variable < word_variables; ++variable)
        results[k] = results[k] * 3 + inside.read({.variable = variable});
      for (int array = 0; array < array_count; ++array)
        for (word i = 0; const word element : inside.whole(array))
          results[k] += element * (2 * i++ + 1);
    }
  }

  void run_single(const statement& step) {
    const word s = evaluate(step.value);
    if (step.kind == assign) {
      written(step.variable) = s;
    } else if (step.kind == once_variable) {
      word& changed = written(step.variable);
      changed = changed * 13 + s;
    } else if (step.kind == store && step.target && step.count) {
      written(words(&element(step.target->array, evaluate(*step.count)), 1))[0] = s;
    } else if (step.kind == once_array || step.kind == ask) {
      const words to = written(locate(step.target));
      if (!to.empty())
        to[s % to.size()] += to.back() + 1;
      if (step.variant && s % 8 == 1)
        fail("may_fail");
    } else if (s == 0) {
      fail("require");
    }
  }

  std::int64_t limit(const std::optional<formula>& given) {
    return given ? evaluate(*given) : std::numeric_limits<std::int64_t>::max();
  }

  void run_loop(const statement& loop) {
    const std::int64_t most = std::min(limit(loop.count), limit(loop.up_to));
    const std::int64_t allowed = limit(loop.fail_after);
    for (word pass = 0;; ++pass) {
      current_ = &loop;
      if (loop.variable != no_variable)
        written(loop.variable) = pass;
      const bool tests = loop.kind == loop_while || (loop.kind == do_while && pass > 0);
      if (pass >= most || (tests && evaluate(loop.value) == 0)) {
        if (pass == 0 || pass > 16)
          expected_.events.insert(pass == 0 ? "loop of no passes" : "loop of many passes");
        return;
      }
      if (pass >= allowed)
        fail("fail_after", true);
      if (run(loop.bodies.front())) {
        expected_.events.insert("loop left by break_if");
        return;
      }
      ++expected_.passes[loop.name];
    }
  }

  void run_parallel(const statement& group) {
    std::vector<std::size_t> starts{journal_.size()};
    std::vector<bool> failed;
    for (const statements& branch : group.bodies) {
      failed.push_back(fails(branch));
      starts.push_back(journal_.size());
    }
    const auto failures = std::ranges::count(failed, true);
    if (failures == 0)
      return;
    expected_.events.insert("failure in a parallel branch");
    expected_.is_cut_short = true;
    for (std::size_t branch = 0; branch < failed.size(); ++branch)
      if (failures > 1 || !failed[branch])
        for (std::size_t entry = starts[branch]; entry < starts[branch + 1]; ++entry)
          expected_.unsettled.push_back(journal_[entry]);
    throw run_ended{};
  }

  std::size_t chosen_arm(const statement& branch) {
    const word key = evaluate(branch.value);
    if (branch.kind == when)
      return key != 0 ? 0 : 1;
    if (key == 0 || key == 1 || key == 4)
      return key == 0 ? 0 : 1;
    return key == 3 ? 2 : 3;
  }

  /// Returns whether a `break_if` left `body`.
  bool run(const statements& body) {
    for (const statement& next : body) {
      current_ = &next;
      expected_.events.insert(name_of(next.kind));
      if (next.kind <= maximum) {
        run_over_elements(next);
      } else if (next.kind <= sum_segments) {
        run_groups(next);
      } else if (next.kind <= patch) {
        run_grid(next);
      } else if (next.kind <= send) {
        run_draw_or_send(next);
      } else if (is_algorithm(next.kind)) {
        run_algorithm(next);
      } else if (next.kind <= require) {
        run_single(next);
      } else if (next.kind == break_if) {
        if (evaluate(next.value) != 0)
          return true;
      } else if (next.kind <= match) {
        if (const std::size_t arm = chosen_arm(next); arm < next.bodies.size() && run(next.bodies[arm]))
          return true;
      } else if (next.kind == parallel) {
        run_parallel(next);
      } else if (next.kind == batch) {
        run_batch(next);
      } else {
        run_loop(next);
      }
    }
    return false;
  }

  const script& program_;
  state& memory_;
  const statement* current_ = nullptr;
  /// What has been written, in order.
  std::vector<cut<std::size_t>> journal_;
  expectation expected_;
};

} // namespace

expectation interpret(const script& program, state& memory) {
  return interpreter(program, memory).run_program();
}

} // namespace weft::differential
