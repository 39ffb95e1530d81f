#include "lowering/codegen/batch_protocol.hpp"

#include "lowering/analysis/effects.hpp"

namespace weft::detail {
namespace {

using change = kir::atomic::change;

/// It is above every problem, and below what `batch_state::failure` gives for none.
kir::operand no_problem() { return kernel_writer::immediate(index_type, max_problems); }

} // namespace

batch_protocol::batch_protocol(kernel_writer& out, launch_protocol& launch, const node& whole)
    : out_(out), launch_(launch), whole_(whole), region_(*whole.as<region_node>()),
      batch_(*region_.content.front().as<batch_node>()),
      state_(reserve_arena(out.program(), sizeof(batch_state))), team_(out.new_register(word_type)),
      problem_(out.register_for(batch_.problem)) {
  out_.add(kir::team_number{team_});
  scratch_ = scratch_of(out_.use(team_));
  kir::kernel& made = out_.kernel();
  made.is_generic = region_.own.shared_bytes != 0;
  made.kept_bytes = region_.own.shared_bytes;
  made.dynamic_shared_bytes = made.kept_bytes * static_cast<std::size_t>(made.team.teams_in_block());
  const kir::operand shared = made.is_generic ? out_.locate_dynamic(0) : scratch_;
  for (const private_range& memory : batch_.memory)
    out_.relocate(memory, memory.in_shared ? shared : scratch_);
  for (const register_id set : effects_of(batch_.work).writes)
    if (out_.program().registers[set].address && totals_.insert(set).second)
      out_.add(
          kir::move{.target = out_.register_for(set), .source = kernel_writer::immediate(index_type, 0)});
  if (whole.stops.watched != 0) {
    const kir::operand stops = out_.load(word_type, launch_.state_word(offsetof(run_state, stops)));
    const kir::operand stopped =
        is_set(out_.binary(operation::and_bits, stops, out_.parameter(word_type, &whole.stops.watched)));
    out_.as_leader([&] { out_.add(kir::move{.target = launch_.vote().cast, .source = stopped}); });
  }
}

kir::memory_operand batch_protocol::state_word(std::size_t offset) {
  return {.address = out_.parameter({.space = address_space::arena, .offset = state_ + offset}),
          .use = kir::memory_use::live};
}

kir::memory_operand batch_protocol::total_word(register_id total) {
  return {.address = out_.parameter(out_.program().registers[total].address.value_or(address_expr{})),
          .use = kir::memory_use::live};
}

kir::operand batch_protocol::scratch_of(const kir::operand& team) {
  return out_.binary(operation::add,
                     out_.parameter({.space = address_space::scratch, .offset = region_.own.scratch_offset}),
                     out_.binary(operation::multiply, team, kir::word(region_.own.scratch_bytes)));
}

kir::operand batch_protocol::is_set(const kir::operand& word) {
  return out_.binary(operation::unequal, word, kir::word(0));
}

void batch_protocol::take_problem(kir::label_id none) {
  out_.add(kir::move{.target = problem_, .source = no_problem()});
  check(batch_.request);
  out_.as_leader([&] {
    out_.only_if(out_.binary(operation::xor_bits, out_.use(launch_.vote().cast), kir::flag(true)), [&] {
      const kir::operand ticket =
          out_.atomic(change::add, state_word(offsetof(batch_state, tickets)), kir::word(1));
      out_.add(kir::compute{.target = problem_, .code = operation::convert, .operands = {ticket}});
    });
  });
  if (region_.team.threads > 1)
    tell_team();
  out_.all_jump(false, out_.binary(operation::less, out_.use(problem_), out_.evaluate(batch_.count)), none);
}

/// The syncs also part this problem from the last.
void batch_protocol::tell_team() {
  if (region_.team.blocks == 1) {
    // A shared register takes the first thread's value.
    const kir::reg told = out_.new_shared(index_type);
    out_.add(kir::move{.target = told, .source = out_.use(problem_)});
    out_.add(kir::move{.target = problem_, .source = out_.use(told)});
    return;
  }
  const kir::memory_operand place{.address = scratch_, .offset = offsetof(team_notes, problem)};
  out_.add(kir::sync{.among = kir::scope::team});
  out_.as_leader([&] { out_.add(kir::store{.to = place, .value = out_.use(problem_)}); });
  out_.add(kir::sync{.among = kir::scope::team});
  out_.add(kir::load{.target = problem_, .from = place});
}

void batch_protocol::halt_teams() {
  out_.add(kir::store{.to = state_word(offsetof(batch_state, halted)), .value = kir::word(1)});
}

void batch_protocol::hand_on_totals() {
  for (const register_id total : totals_) {
    const kir::reg held = out_.register_for(total);
    out_.atomic(change::add, total_word(total), out_.use(held));
    out_.add(kir::move{.target = held, .source = kernel_writer::immediate(index_type, 0)});
  }
}

/// Of all teams, one asks in each interval.
void batch_protocol::ask_host(const stop_request& request) {
  const kir::memory_operand checked_at =
      launch_.state_word(offsetof(run_state, checked_at), kir::memory_use::live);
  const kir::operand last = out_.load(word_type, checked_at);
  const kir::operand now = out_.read_clock(word_type);
  out_.only_if(
      out_.binary(operation::at_most,
                  out_.binary(operation::add, last, kir::word(check_interval_nanoseconds)), now),
      [&] {
        out_.only_if(
            out_.binary(operation::equal, out_.atomic(change::exchange, checked_at, now), last), [&] {
              for (const record_entry& passes : request.progress)
                launch_.report_progress(passes.word, totals_.contains(passes.held)
                                                         ? out_.load(index_type, total_word(passes.held))
                                                         : out_.use(out_.register_for(passes.held)));
              launch_.if_cancelled([&] { halt_teams(); });
            });
      });
}

void batch_protocol::check(const stop_request& request) {
  launch_.when_due([&] {
    hand_on_totals();
    ask_host(request);
    if (request.watches_siblings)
      out_.only_if(
          is_set(out_.load(word_type, launch_.state_word(offsetof(run_state, stops), kir::memory_use::live))),
          [&] { halt_teams(); });
    const kir::operand failure =
        out_.binary(operation::xor_bits, out_.load(word_type, state_word(offsetof(batch_state, failure))),
                    kir::word(~std::uint64_t{0}));
    const kir::operand lowest = out_.compute(operation::shift_right, word_type,
                                             {failure, kernel_writer::immediate(unsigned_type, team_bits)});
    const kir::operand is_above = out_.binary(
        operation::less, lowest, out_.compute(operation::convert, word_type, {out_.use(problem_)}));
    out_.only_if(out_.binary(operation::or_bits, is_above,
                             is_set(out_.load(word_type, state_word(offsetof(batch_state, halted))))),
                 [&] { out_.add(kir::move{.target = launch_.vote().cast, .source = kir::flag(true)}); });
  });
}

void batch_protocol::gather(kir::label_id departure) {
  if (launch_.has_failures()) {
    report_ = launch_.add_failure_exits();
    out_.jump_unless(out_.use(kir::leader), departure);
    for (std::size_t word = 0; word < report_.size(); ++word)
      out_.add(kir::store{.to = {.address = scratch_, .offset = word * word_size},
                          .value = out_.use(report_[word])});
    const kir::operand problem = out_.compute(operation::convert, word_type, {out_.use(problem_)});
    const kir::operand key =
        out_.binary(operation::or_bits,
                    out_.compute(operation::shift_left, word_type,
                                 {problem, kernel_writer::immediate(unsigned_type, team_bits)}),
                    out_.use(team_));
    out_.atomic(change::maximum, state_word(offsetof(batch_state, failure)),
                out_.binary(operation::xor_bits, key, kir::word(~std::uint64_t{0})));
  }
  out_.bind(departure);
}

void batch_protocol::depart() {
  const kir::label_id end = out_.new_label();
  out_.as_leader([&] { hand_on_totals(); });
  if (region_.team.blocks > 1)
    out_.add(kir::last_block{.stopped = out_.new_register(kir::flag(false)), .others = end});
  out_.jump_unless(out_.use(kir::leader), end);
  const kir::operand earlier =
      out_.atomic(change::arrive, state_word(offsetof(batch_state, departures)), kir::word(1));
  const auto others = static_cast<std::uint64_t>(region_.team.copies - 1);
  out_.jump_unless(out_.binary(operation::equal, earlier, out_.parameter(word_type, &others)), end);
  report_end(report_);
  out_.bind(end);
}

void batch_protocol::report_end(std::span<const kir::reg> words) {
  const kir::label_id after = out_.new_label();
  const kir::operand failure = out_.load(word_type, state_word(offsetof(batch_state, failure)));
  const kir::operand halted = out_.load(word_type, state_word(offsetof(batch_state, halted)));
  for (std::size_t offset = 0; offset < sizeof(batch_state); offset += word_size)
    out_.add(kir::store{.to = state_word(offset), .value = kir::word(0)});
  out_.jump_unless(is_set(out_.binary(operation::or_bits, failure, halted)), after);
  out_.atomic(change::set_bits, launch_.state_word(offsetof(run_state, stops)),
              out_.parameter(word_type, &whole_.stops.own));
  if (!words.empty()) {
    out_.jump_unless(is_set(failure), after);
    const kir::operand mask = kir::word((std::uint64_t{1} << team_bits) - 1);
    const kir::operand report =
        scratch_of(out_.binary(operation::xor_bits, out_.binary(operation::and_bits, failure, mask), mask));
    for (std::size_t word = 0; word < words.size(); ++word)
      out_.add(
          kir::load{.target = words[word],
                    .from = {.address = report, .offset = word * word_size, .use = kir::memory_use::live}});
    launch_.report(words, after);
  }
  out_.bind(after);
}

} // namespace weft::detail
