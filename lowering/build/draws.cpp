#include "lowering/build/draws.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/find.hpp>

#include <map>

namespace weft::detail {
namespace {

/// One step of SplitMix64, which maps words one to one.
expr scrambled(value_builder& values, const expr& source, const insertion& at) {
  const auto folded = [&](const expr& word, unsigned shift) {
    const expr kept = values.keep(word, at);
    return binary(operation::xor_bits, kept,
                  binary(operation::shift_right, kept, number(unsigned_type, shift)));
  };
  expr word = binary(operation::add, source, number(word_type, 0x9E3779B97F4A7C15));
  word = binary(operation::multiply, folded(word, 30), number(word_type, 0xBF58476D1CE4E5B9));
  word = binary(operation::multiply, folded(word, 27), number(word_type, 0x94D049BB133111EB));
  return folded(word, 31);
}

expr for_problem(value_builder& values, const expr& step, const open_batch& batch, const insertion& at) {
  const expr problem = convert(read(values.program(), batch.problem), word_type);
  return scrambled(values, binary(operation::add, scrambled(values, step, at), problem), at);
}

/// The number of a step or a batch that stands inside the batches `around`.
expr take_number(value_builder& values, const argument_syntax& source, std::span<open_batch> around,
                 const insertion& at) {
  ir& program = values.program();
  const value_ptr& counter = source.content.source;
  const private_contents* const privacy = counter->memory->privacy();
  register_id next = values.variable(counter, at.statement);
  const bool is_own = around.empty() || (privacy != nullptr && privacy->batch.get() == around.back().mark);
  if (!is_own) {
    std::vector<problem_draws>& known = around.back().draws;
    auto found =
        ranges::find(known, counter, [](const problem_draws& one) { return one.source->content.source; });
    if (found == known.end())
      found = known.insert(found, {.source = &source, .next_step = add_temporary(program, word_type)});
    next = found->next_step;
  }
  expr taken = values.keep(read(program, next), at);
  at.add(assign_node{.target = next, .value = binary(operation::add, taken, number(word_type, 1))});
  // A source that is private starts alike in all problems.
  for (const open_batch& batch : is_own ? around : std::span<open_batch>{})
    taken = for_problem(values, taken, batch, at);
  return taken;
}

} // namespace

void number_drawing_step(value_builder& values, const argument_syntax& source, register_id number,
                         const insertion& at) {
  std::vector<drawing_step>& steps = values.drawing_steps();
  const value* const counter = source.content.source.get();
  for (auto earlier = steps.rbegin(); earlier != steps.rend() && earlier->statement == at.statement;
       ++earlier)
    if (earlier->counter == counter)
      refuse(values.program(), at.statement,
             "it draws from one source twice; take all its numbers from one random_stream");
  steps.push_back({.statement = at.statement, .counter = counter});
  at.add(assign_node{.target = number, .value = take_number(values, source, values.batches(), at)});
}

void start_problem_draws(value_builder& values, const insertion& before, const insertion& start) {
  const std::span<open_batch> open = values.batches();
  for (const problem_draws& one : open.back().draws) {
    const expr of_batch = take_number(values, *one.source, open.first(open.size() - 1), before);
    start.add(
        assign_node{.target = one.next_step, .value = for_problem(values, of_batch, open.back(), start)});
  }
}

void check_branch_draws(value_builder& values, std::span<const std::size_t> bounds, statement_id fork) {
  const std::vector<drawing_step>& steps = values.drawing_steps();
  std::map<const value*, std::size_t> first_users;
  for (std::size_t branch = 0; branch + 1 < bounds.size(); ++branch)
    for (std::size_t index = bounds[branch]; index < bounds[branch + 1]; ++index)
      if (const std::size_t first = first_users.try_emplace(steps[index].counter, index).first->second;
          first < bounds[branch])
        refuse(values.program(), fork,
               fmt::format(
                   "{} and {} draw from one source in different branches; order them with >>, or give each a "
                   "source with a seed of its own",
                   describe(values.program(), steps[first].statement),
                   describe(values.program(), steps[index].statement)));
}

} // namespace weft::detail
