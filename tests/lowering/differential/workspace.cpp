#include "lowering/differential/workspace.hpp"

#include "lowering/differential/generator.hpp"

#include <algorithm>

namespace weft::differential {
namespace {

std::size_t words_on_device(const script& program) {
  return (array_count - (program.pinned ? 1 : 0)) * program.stride();
}

} // namespace

workspace::workspace(device owner)
    : owner_(owner), pool_(owner, 1), pinned_(owner, script{.array_size = largest_pinned_array}.stride()),
      links_(owner, array_count), source_(owner, random_seed) {
  for (int number = 0; number < word_variables; ++number)
    variables_.emplace_back(owner);
  for (int number = word_variables; number < variable_count; ++number)
    counts_.emplace_back(owner);
}

void workspace::load(const script& program, const state& memory) {
  const std::size_t size = words_on_device(program);
  if (std::cmp_less(pool_.size(), size))
    pool_ = buffer<word>(owner_, size);
  std::vector<word*> addresses(array_count);
  for (int number = 0; number < array_count; ++number)
    addresses[number] = address(program, number);
  links_.copy_from(addresses);
  source_.set_state({.seed = random_seed, .counter = memory.draws});
  heard_ = memory.heard;
  slots_.clear();
  for (int number = 0; program.has_slots && number < slot_count; ++number)
    slots_.emplace_back(program.array_size);
  value_of(pool_)->memory->write(memory.words.data(), size * sizeof(word));
  if (program.pinned)
    std::copy_n(&memory.words[size], program.stride(), pinned_.data());
  for (int number = 0; number < word_variables; ++number)
    variable(number).set(memory.words[memory.place_of(number)]);
  for (int number = word_variables; number < variable_count; ++number)
    count(number).set(memory.words[memory.place_of(number)]);
}

state workspace::read(const script& program) const {
  const std::size_t size = words_on_device(program);
  state memory{.words = std::vector<word>(array_count * program.stride() + variable_count)};
  value_of(pool_)->memory->read(memory.words.data(), size * sizeof(word));
  if (program.pinned)
    std::copy_n(pinned_.data(), program.stride(), &memory.words[size]);
  for (int number = 0; number < word_variables; ++number)
    memory.words[memory.place_of(number)] = variable(number).get();
  // A count that does not fit a word is wrong, and must not wrap to the right one.
  for (int number = word_variables; number < variable_count; ++number)
    memory.words[memory.place_of(number)] =
        static_cast<word>(std::min<std::uint64_t>(count(number).get(), ~word{0}));
  memory.draws = source_.state().counter;
  memory.heard = heard_;
  return memory;
}

void workspace::hear(span<const word> all, word scalar) const {
  heard_ = heard_ * 31 + scalar;
  for (const word element : all)
    heard_ = heard_ * 33 + element;
}

run_report workspace::run(const script& source, const program& compiled) const {
  if (source.has_param)
    parameter_.set(variable(param_variable).get());
  // Binding a slot that no step uses is an error.
  std::vector<launch_binding> bound;
  for (int number = 0; std::cmp_less(number, slots_.size()); ++number)
    if (uses_array(source.body, number))
      bound.push_back(bind(slots_[number], memory_of(source, number)));
  static_assert(slot_count == 2);
  if (bound.empty())
    return compiled.run();
  return bound.size() == 1 ? compiled.run(bound[0]) : compiled.run(bound[0], bound[1]);
}

array_ref<word> workspace::array(const script& program, int number) const {
  if (std::cmp_less(number, slots_.size()))
    return slots_[number];
  return memory_of(program, number);
}

array_ref<word> workspace::memory_of(const script& program, int number) const {
  if (program.pinned && number == array_count - 1)
    return pinned_.slice(0, program.array_size);
  return pool_.slice(number * program.stride(), program.array_size);
}

word* workspace::address(const script& program, int number) const {
  return program.pinned && number == array_count - 1 ? pinned_.data()
                                                     : pool_.data() + number * program.stride();
}

} // namespace weft::differential
