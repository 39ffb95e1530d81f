#include "lowering/codegen/launch_protocol.hpp"

#include "lowering/analysis/kernel_size.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace weft::detail {
namespace {

constexpr data_type float_type = data_type_of<float>();
constexpr float longest_stride = 2048;

kir::operand small(std::uint32_t bits) { return kernel_writer::immediate(unsigned_type, bits); }
kir::operand real(float known) {
  return kernel_writer::immediate(float_type, std::bit_cast<std::uint32_t>(known));
}

std::size_t offset_of_word(std::uint32_t index) { return sizeof(launch_record) + index * word_size; }

} // namespace

launch_protocol::launch_protocol(kernel_writer& out, const body& content)
    : out_(out), checks_(holds<cancellation_check_node, periodic_check_node, batch_node>(content)) {
  if (!checks_)
    return;
  vote_ = {.cast = out_.new_register(kir::flag(false)), .result = out_.new_register(kir::flag(false))};
  checked_at_ = out_.new_register(out_.load(word_type, state_word(offsetof(run_state, checked_at))));
  timed_at_ = out_.new_register(
      out_.binary(operation::subtract, out_.read_clock(unsigned_type), small(cycles_between_clocks)));
}

kir::memory_operand launch_protocol::state_word(std::size_t offset, kir::memory_use use) {
  return {.address = out_.parameter({.space = address_space::arena, .offset = offset}), .use = use};
}

kir::memory_operand launch_protocol::record_word(std::size_t offset) {
  const kir::operand index = out_.binary(operation::and_bits, out_.use(out_.register_for(launch_register)),
                                         kir::word(launch_ring_size - 1));
  const kir::operand start = out_.binary(operation::multiply, index, kir::word(out_.program().record_size()));
  return {.address = out_.binary(operation::add, out_.parameter({.space = address_space::mailbox}), start),
          .offset = offset,
          .alignment = offset % word_size == 0 ? word_size : sizeof(std::uint32_t),
          .use = kir::memory_use::live};
}

void launch_protocol::begin_launch() {
  const kir::reg launch = out_.register_for(launch_register);
  out_.add(
      kir::compute{.target = launch, .code = operation::add, .operands = {out_.use(launch), kir::word(1)}});
  const kir::operand now = out_.read_clock(word_type);
  if (checks_)
    out_.add(kir::move{.target = checked_at_, .source = now});
  out_.as_leader(
      [&] { out_.add(kir::store{.to = state_word(offsetof(run_state, checked_at)), .value = now}); });
}

void launch_protocol::receive(const receive_node& parameters) {
  const std::vector<record_entry>& all = parameters.parameters;
  const kir::memory_operand first = record_word(offset_of_word(all.front().word));
  const data_type last = out_.program().registers[all.back().held].type;
  if (is_large(last)) {
    out_.add(kir::load{.target = out_.register_for(all.back().held), .from = first});
    return;
  }
  // A block asks the host once, and its threads then read the copy.
  const auto bytes = static_cast<std::uint32_t>((all.back().word - all.front().word) * word_size +
                                                round_up(last.size, word_size));
  const kir::reg copy = out_.new_shared({.size = bytes, .alignment = word_size});
  out_.add(kir::load{.target = copy, .from = first});
  const kir::operand place = out_.address_of(out_.use(copy));
  for (const record_entry& entry : all)
    out_.add(kir::load{.target = out_.register_for(entry.held),
                       .from = {.address = place,
                                .offset = (entry.word - all.front().word) * word_size,
                                .use = kir::memory_use::block}});
}

void launch_protocol::report_progress(const record_entry& passes) {
  report_progress(passes.word, out_.use(out_.register_for(passes.held)));
}

void launch_protocol::report_progress(std::uint32_t word, const kir::operand& passes) {
  out_.add(kir::store{.to = record_word(offset_of_word(word)), .value = passes});
}

void launch_protocol::check(const check_node& check, statement_id owner) {
  failures_.push_back({.label = out_.new_label(), .check = &check, .owner = owner});
  out_.all_jump(true, out_.evaluate(check.fails), failures_.back().label);
}

std::vector<kir::reg> launch_protocol::add_failure_exits() {
  constexpr std::size_t first_problem = offsetof(fault_report, problems) / word_size;
  const kir::label_id end = out_.new_label();
  std::size_t count = first_problem;
  for (const failure_exit& failure : failures_)
    count = std::max(count, first_problem + failure.check->problems.size());
  std::vector words{out_.new_register(word_type)};
  while (words.size() < count)
    words.push_back(out_.new_register(index_type));
  for (const failure_exit& failure : std::exchange(failures_, {})) {
    const std::array<std::uint32_t, 2> head{failure.owner + 1,
                                            static_cast<std::uint32_t>(failure.check->reason)};
    out_.bind(failure.label);
    out_.add(kir::move{.target = words[0], .source = out_.parameter(word_type, head.data())});
    for (std::size_t word = 1; word < count; ++word) {
      const std::vector<expr>& given =
          word < first_problem ? failure.check->details : failure.check->problems;
      const std::size_t index = word - (word < first_problem ? 1 : first_problem);
      out_.add(kir::move{.target = words[word],
                         .source = index < given.size() ? out_.evaluate(given[index])
                                                        : kernel_writer::immediate(index_type, 0)});
    }
    out_.add(kir::jump{.to = end});
  }
  out_.bind(end);
  return words;
}

void launch_protocol::report(std::span<const kir::reg> words, kir::label_id after) {
  const kir::operand launch = out_.use(out_.register_for(launch_register));
  const kir::operand reported =
      out_.atomic(kir::atomic::change::exchange, state_word(offsetof(run_state, reported_launch)), launch);
  out_.jump_if(out_.binary(operation::equal, reported, launch), after);
  kir::memory_operand place = record_word(offsetof(launch_record, problem));
  for (const kir::reg one : words) {
    out_.add(kir::store{.to = place, .value = out_.use(one)});
    place.offset += word_size;
  }
  out_.add(kir::jump{.to = after});
}

void launch_protocol::add_reports(kir::label_id halt) {
  if (failures_.empty())
    return;
  const std::vector<kir::reg> words = add_failure_exits();
  out_.jump_unless(out_.use(kir::leader), halt);
  report(words, halt);
}

void launch_protocol::if_cancelled(const std::function<void()>& write) {
  const kir::operand requested =
      out_.load(unsigned_type, record_word(offsetof(launch_record, cancel_requested)));
  out_.only_if(out_.binary(operation::unequal, requested, small(0)), [&] {
    out_.add(kir::store{.to = record_word(offsetof(launch_record, cancelled)), .value = small(1)});
    write();
  });
}

void launch_protocol::ask_host(const stop_request& request) {
  const kir::operand now = out_.read_clock(word_type);
  const kir::operand age = out_.binary(operation::subtract, now, out_.use(checked_at_));
  out_.only_if(out_.binary(operation::at_most, kir::word(check_interval_nanoseconds), age), [&] {
    out_.add(kir::move{.target = checked_at_, .source = now});
    out_.add(kir::store{.to = state_word(offsetof(run_state, checked_at)), .value = now});
    for (const record_entry& passes : request.progress)
      report_progress(passes);
    if_cancelled([&] { out_.add(kir::move{.target = vote_.cast, .source = kir::flag(true)}); });
  });
}

void launch_protocol::check_for_cancellation(const stop_request& request) {
  if (request.watches_siblings) {
    out_.as_leader([&] {
      const kir::operand stops =
          out_.load(word_type, state_word(offsetof(run_state, stops), kir::memory_use::live));
      out_.add(kir::compute{
          .target = vote_.cast,
          .code = operation::or_bits,
          .operands = {out_.use(vote_.cast), out_.binary(operation::unequal, stops, kir::word(0))}});
    });
  }
  when_due([&] { ask_host(request); });
}

void launch_protocol::when_due(const std::function<void()>& write) {
  // Every thread reads the cycles, so that the leader's warp does not part on the usual iteration.
  const kir::operand cycles = out_.read_clock(unsigned_type);
  const kir::operand is_due = out_.binary(operation::at_most, small(cycles_between_clocks),
                                          out_.binary(operation::subtract, cycles, out_.use(timed_at_)));
  out_.only_if(out_.binary(operation::and_bits, is_due, out_.use(kir::leader)), [&] {
    out_.add(kir::move{.target = timed_at_, .source = cycles});
    write();
  });
}

launch_protocol::check_interval launch_protocol::start_interval() {
  return {.stride = out_.new_register(small(1)),
          .left = out_.new_register(small(1)),
          .started_at = out_.new_register(out_.read_clock(word_type))};
}

/// As many iterations as, at the speed of the latest, end two intervals after the last check. With one, a
/// check that came a little early would be in vain.
kir::operand launch_protocol::next_stride(const check_interval& state) {
  const auto as_real = [&](const kir::operand& whole) {
    return out_.compute(operation::convert, float_type, {whole});
  };
  const kir::operand now = out_.read_clock(word_type);
  const kir::operand age =
      out_.binary(operation::minimum, out_.binary(operation::subtract, now, out_.use(checked_at_)),
                  kir::word(check_interval_nanoseconds));
  const kir::operand left =
      as_real(out_.binary(operation::subtract, kir::word(2 * check_interval_nanoseconds), age));
  const kir::operand taken = as_real(out_.binary(operation::subtract, now, out_.use(state.started_at)));
  const kir::operand fitting = out_.binary(
      operation::divide, out_.binary(operation::multiply, left, as_real(out_.use(state.stride))), taken);
  return out_.compute(
      operation::convert, unsigned_type,
      {out_.binary(operation::minimum, out_.binary(operation::add, fitting, real(1)), real(longest_stride))});
}

void launch_protocol::periodic_check(const stop_request& request, const check_interval& state,
                                     kir::label_id halt) {
  out_.add(kir::compute{
      .target = state.left, .code = operation::subtract, .operands = {out_.use(state.left), small(1)}});
  out_.all_only_if(out_.binary(operation::equal, out_.use(state.left), small(0)), [&] {
    const kir::memory_operand proposal{
        .address = out_.parameter(
            {.space = address_space::arena, .offset = reserve_arena(out_.program(), word_size)})};
    // After this the leader's clock shows the time that the slowest block took.
    out_.add(kir::sync{.among = kir::scope::team});
    out_.as_leader([&] {
      ask_host(request);
      out_.add(kir::store{.to = proposal, .value = next_stride(state)});
    });
    out_.add(kir::sync{.among = kir::scope::team, .votes = vote_});
    out_.all_jump(true, out_.use(vote_.result), halt);
    out_.add(kir::load{.target = state.stride, .from = proposal});
    out_.add(kir::move{.target = state.left, .source = out_.use(state.stride)});
    out_.add(kir::read_clock{state.started_at});
  });
}

} // namespace weft::detail
