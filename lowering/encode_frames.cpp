#include "lowering/encode_frames.hpp"

#include "lowering/arena_layout.hpp"
#include "lowering/effects.hpp"
#include "lowering/frame_writer.hpp"
#include "lowering/kernel_needs.hpp"
#include "lowering/node_queries.hpp"
#include "lowering/poll_detour.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/find_if.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace weft::detail {
namespace {

using place = frame_writer::place;
using label = frame_writer::label;

class region_encoder {
public:
  region_encoder(const ir& program, const target& device, arena_layout& arena, node& region)
      : program_(program), device_(device), arena_(arena), region_(region), done_(effects_of(region)) {}

  void encode() {
    const block& content = region_.bodies.front();
    const auto exit = ranges::find_if(
        content, [](const node& inner) { return !inner.actions.empty() && inner.actions.front().always; });
    const label start = frame_.new_label();
    const label leave = frame_.new_label();
    frame_.bind(start);
    add_pass({content.begin(), exit});
    jump(leave);
    frame_.bind(halt_);
    frame_.add(opcode::halt, region_.statement);
    frame_.bind(leave);
    if (must_converge())
      add_converge();
    const bool sets_condition = is_scalar(content.back(), opcode::set_condition);
    add_block({exit, content.end() - (sets_condition ? 1 : 0)});
    add_end(sets_condition ? &content.back().actions.front() : nullptr);

    add_transfers();
    const std::vector<std::byte> image = frame_.finish(header(), start, halt_);
    region_.image_offset = arena_.add(image);
    region_.image_size = image.size();
    region_.frame_size = image.size() + scratch_size_;
    if (region_.frame_size > max_frame_size)
      refuse(program_, region_.statement,
             "its function and scalars take " + std::to_string(region_.frame_size) +
                 " bytes, and a step allows " + std::to_string(max_frame_size) +
                 "; put large tables in a buffer and pass it with reads(...)");
  }

private:
  bool alone() const { return region_.team.kind == team_kind::one_block; }

  bool writes_back() const {
    return done_.uses_record ||
           ranges::any_of(done_.cells_written, [&](cell_id set) { return arena_.lasts(set); });
  }

  /// A block may write back only what no other block is still to load.
  bool must_converge() const {
    return !alone() && (region_.resident || writes_back() || any_action(region_, [](const action& doer) {
                          return doer.code == opcode::converge || doer.total != no_cell;
                        }));
  }

  frame_header header() {
    frame_header made{};
    made.team = region_.team.kind;
    made.polls = any_action(region_, [](const action& doer) { return doer.code == opcode::poll; });
    made.alone = alone();
    made.watched_stops = region_.watched_stops;
    made.own_stop = region_.own_stop;
    if (must_converge())
      made.meeting = arena_.reserve(sizeof(meeting_point));
    return made;
  }

  void add_transfers() {
    const auto add_state = [&](std::size_t in_state, std::size_t in_header) {
      frame_.add_transfer({.offset = in_header},
                          {.address = in_state, .place = 0, .in_arena = true, .written = false});
    };
    if (region_.watched_stops != 0)
      add_state(offsetof(run_state, stops), offsetof(frame_header, stops));
    if (done_.uses_record) {
      add_state(offsetof(run_state, launch), offsetof(frame_header, launch));
      add_state(offsetof(run_state, polled_at), offsetof(frame_header, polled_at));
    }
    const std::set<cell_id> written(done_.cells_written.begin(), done_.cells_written.end());
    for (auto [held, word] : cells_) {
      transfer moved = arena_.home_of(held);
      moved.written = written.contains(held);
      for (std::size_t left = arena_.lasts(held) ? words_for(program_.cells[held].size) : 0; left > 0;
           --left) {
        frame_.add_transfer(word, moved);
        word.offset += word_size;
        moved.address += word_size;
      }
    }
  }

  place place_of(cell_id held) {
    if (held == no_cell)
      return {};
    const auto [known, added] = cells_.try_emplace(held);
    if (added)
      known->second = frame_.zeroed(program_.cells[held].size);
    return known->second;
  }

  place place_of(const argument& given) {
    if (given.constant)
      return frame_.constant(given.constant->bytes.get(), given.constant->size);
    return given.cell != no_cell ? place_of(given.cell) : place{.offset = given.number};
  }

  place place_of(const operation_type& operation) {
    if (!region_.kernel->open)
      return {.offset = number_in(*region_.kernel, &operation)};
    const compiled_operation* const held = &program_.kernels.open_operation_of(*region_.kernel, &operation);
    if (!device_.read_functions)
      return frame_.constant(static_cast<const void*>(&held), sizeof(void*));
    const open_operation functions = device_.read_functions(held->finder);
    return frame_.constant(&functions, sizeof functions);
  }

  void jump(label to) { frame_.add(opcode::nothing, region_.statement).next = to; }

  void jump_on(cell_id condition, label if_set, label if_clear) {
    const place tested = place_of(condition);
    frame_writer::entry& test = frame_.add(opcode::nothing, region_.statement);
    test.test = tested;
    test.next = if_set;
    test.otherwise = if_clear;
  }

  void skip_unless(cell_id guard, label after) {
    if (guard == no_cell)
      return;
    const label guarded = frame_.new_label();
    jump_on(guard, guarded, after);
    frame_.bind(guarded);
  }

  void add_converge() { frame_.add(opcode::converge, region_.statement, {frame_writer::at(end_)}); }

  void add_end(const action* setter) {
    std::vector<place> operands{{.offset = writes_back() || setter != nullptr ? 1U : 0U}};
    if (setter != nullptr)
      operands.insert(operands.end(), {place_of(setter->arguments[0]), place_of(setter->arguments[1])});
    frame_.bind(end_);
    frame_.add(opcode::end, region_.statement, std::move(operands));
  }

  frame_writer::entry& add_barrier(statement_id owner, bool has_arrived = false) {
    return frame_.add(
        opcode::barrier, owner,
        {{.offset = has_arrived ? 1U : 0U}, {.offset = static_cast<std::size_t>(region_.team.kind)}});
  }

  frame_writer::entry& add_action(const action& doer) {
    std::vector<place> operands;
    operands.reserve(doer.arguments.size());
    for (const argument& given : doer.arguments)
      operands.push_back(place_of(given));
    frame_writer::entry& made = frame_.add(doer.code, doer.statement, std::move(operands));
    if (doer.operation != nullptr)
      made.operation = place_of(*doer.operation);
    return made;
  }

  void add_block(std::span<const node> nodes) {
    for (auto current = nodes.begin(); current != nodes.end(); ++current) {
      const label after = frame_.new_label();
      skip_unless(current->guard, after);
      if (!current->actions.empty())
        skip_unless(current->actions.front().guard, after);
      if (current + 1 != nodes.end() && copies_count(*current, current[1])) {
        const action& next_pass = (current++)->actions.front();
        const place counter = place_of(current->actions.front().arguments.front());
        add_action(next_pass).operands.back() = counter;
      } else if (current + 1 != nodes.end() && checks_extent(*current, current[1])) {
        const place room = place_of((current++)->actions.front().arguments[1]);
        add_sweep(*current, room);
      } else {
        add_node(*current);
      }
      frame_.bind(after);
    }
  }

  /// Whether `first` only checks that the extent of `second` fits an array, which planning its tiles can do.
  static bool checks_extent(const node& first, const node& second) {
    if (first.kind != node_kind::scalar || second.kind != node_kind::sweep || first.guard != second.guard)
      return false;
    const action& check = first.actions.front();
    const action& call = second.actions.front();
    return check.code == opcode::check_extent && check.statement == second.statement &&
           check.guard == call.guard && call.extent.cell != no_cell &&
           check.arguments[0].cell == call.extent.cell && check.arguments[2].number == 0;
  }

  void add_node(const node& current) {
    if (current.kind == node_kind::scalar)
      add_scalar(current);
    else if (current.kind == node_kind::sweep)
      add_sweep(current, {});
    else if (current.kind == node_kind::loop)
      add_loop(current);
    else if (current.kind == node_kind::branch)
      add_branch(current);
    else
      std::ranges::for_each(current.bodies, [&](const block& branch) { add_block(branch); });
  }

  void add_scalar(const node& scalar) {
    const action& doer = scalar.actions.front();
    if (doer.code == opcode::converge) {
      add_converge();
      return;
    }
    if (doer.code == opcode::barrier) {
      add_barrier(doer.statement, !doer.arguments.empty());
      return;
    }
    const bool votes = doer.leader_only && doer.can_stop && region_.resident && !alone();
    add_action(doer).votes = votes;
    if (votes && doer.code == opcode::call)
      frame_.add(opcode::report, doer.statement).votes = true;
    // Alone, a barrier waits for nothing. It lets the CPU executor turn to a parallel branch.
    if (is_poll(scalar) && (poll_flags_of(scalar) & watches_siblings) != 0 && alone())
      add_barrier(doer.statement);
  }

  place add_tiling(const node& sweep, place room) {
    const action& first = sweep.actions.front();
    if (first.extent.constant) {
      const tiling known = plan_tiles(first.most_elements, static_cast<unsigned>(region_.team.blocks),
                                      region_.team.threads, sweep.wide);
      return frame_.constant(&known, sizeof known);
    }
    const place planned = frame_.zeroed(sizeof(tiling));
    frame_.add(opcode::plan_tiles, sweep.statement,
               {planned,
                place_of(first.extent),
                {.offset = sweep.wide ? 1U : 0U},
                room,
                frame_.constant(&first.small_elements, sizeof(index_t)),
                place_of(first.while_small)});
    return planned;
  }

  /// The calls that reduce, each with the operands of its `publish` and `collect`.
  using reduction_list = std::vector<std::pair<const action*, std::vector<place>>>;

  void add_combining(opcode code, const reduction_list& reductions) {
    for (const auto& [call, operands] : reductions) {
      frame_writer::entry& made = frame_.add(code, call->statement, operands);
      made.operation = place_of(*call->operation);
      made.votes = !alone();
    }
  }

  /// Adds a sweep up to where its blocks meet.
  reduction_list add_calls(const node& sweep, place room) {
    const label after_calls = frame_.new_label();
    const place tiles = add_tiling(sweep, room);
    frame_.add(opcode::sweep, sweep.statement, {tiles, {.offset = sweep.actions.size()}}).next = after_calls;

    const int threads = region_.team.threads;
    reduction_list reductions;
    std::size_t scratch = 0;
    const label first_call = frame_.new_label();
    frame_.bind(first_call);
    for (const action& call : sweep.actions) {
      frame_writer::entry& made = add_action(call);
      if (&call == &sweep.actions.back())
        made.next = first_call;
      std::vector<place>& operands = made.operands;
      if (call.total == no_cell)
        continue;
      const std::size_t size = call.operation->total_size;
      const place warp_totals{.where = place::section::scratch, .offset = scratch};
      const std::uint64_t block_totals =
          alone() ? 0 : arena_.reserve(2 * size * static_cast<std::size_t>(region_.team.blocks));
      reductions.emplace_back(&call, std::vector{operands.end()[-2],
                                                 operands.back(),
                                                 warp_totals,
                                                 place_of(call.total),
                                                 frame_.constant(&block_totals, sizeof block_totals),
                                                 {.offset = size}});
      operands.push_back(warp_totals);
      operands.push_back({.where = place::section::scratch,
                          .offset = scratch + size * static_cast<std::size_t>(threads / warp_width)});
      scratch += reduction_scratch(sweep, call, threads);
    }
    scratch_size_ = std::max(scratch_size_, scratch);

    frame_.bind(after_calls);
    if (can_stop(sweep))
      frame_.add(opcode::report, sweep.statement).votes = !alone();
    add_combining(opcode::publish, reductions);
    return reductions;
  }

  void add_sweep(const node& sweep, place room) {
    const reduction_list reductions = add_calls(sweep, room);
    if (alone() || (!can_stop(sweep) && reductions.empty()))
      return;
    if (region_.resident)
      add_barrier(sweep.statement);
    else
      add_converge();
    add_combining(opcode::collect, reductions);
  }

  /// A vote to stop still has to wait for the end of the pass, so it leads to a second copy of what is left.
  void add_pass_sharing_barrier(const block& pass) {
    const auto poll = pass.end() - 1;
    const auto rest = std::ranges::find_if(pass.rbegin(), pass.rend(), reduces).base();
    add_block({pass.begin(), rest - 1});
    const reduction_list reductions = add_calls(rest[-1], {});
    const auto add_rest = [&] {
      add_combining(opcode::collect, reductions);
      add_block({rest, poll});
    };
    const label stopping = frame_.new_label();
    const label going = frame_.new_label();
    const bool is_rare = poll_flags_of(*poll) == shares_barrier;
    const label polling = frame_.new_label();
    const label meeting = frame_.new_label();
    if (is_rare) {
      frame_.latest().operands.push_back(frame_writer::at(polling));
      frame_.latest().next = meeting;
    }
    frame_.bind(polling);
    add_node(*poll);
    frame_.bind(meeting);
    frame_writer::entry& barrier = add_barrier(poll->statement);
    barrier.next = going;
    barrier.on_stop = stopping;

    frame_.bind(stopping);
    const place vote{.offset = offsetof(frame_header, problem)};
    frame_.add(opcode::copy, poll->statement, {vote, frame_.zeroed(word_size), {.offset = 1}});
    add_rest();
    jump(halt_);
    frame_.bind(going);
    add_rest();
  }

  /// Adds a loop's pass, or a kernel's share of one.
  void add_pass(std::span<const node> pass) {
    const std::optional<poll_detour> detour = find_detour(pass);
    if (!detour) {
      add_block(pass);
      return;
    }
    const label polling = frame_.new_label();
    const label joined = frame_.new_label();
    add_block(detour->before);
    std::vector<place>& operands = frame_.latest().operands;
    operands.insert(operands.end(), {frame_writer::at(polling), {.offset = detour->is_timed ? 1U : 0U}});
    add_block(detour->shared);
    jump(joined);
    frame_.bind(polling);
    add_block(detour->shared);
    add_block(detour->rare);
    frame_.bind(joined);
    add_block(detour->after);
  }

  void add_loop(const node& loop) {
    const label body = frame_.new_label();
    const label after = frame_.new_label();
    jump_on(loop.selector, body, after);
    frame_.bind(body);
    const block& pass = loop.bodies.front();
    if (is_poll(pass.back()) && (poll_flags_of(pass.back()) & shares_barrier) != 0)
      add_pass_sharing_barrier(pass);
    else
      add_pass(pass);
    jump_on(loop.selector, body, after);
    frame_.bind(after);
  }

  void add_branch(const node& branch) {
    const label after = frame_.new_label();
    std::vector<label> arms(branch.bodies.size());
    std::ranges::generate(arms, [&] { return frame_.new_label(); });
    if (branch.is_switch) {
      std::vector<place> operands{place_of(branch.selector), {.offset = arms.size()}};
      std::ranges::transform(arms, std::back_inserter(operands), frame_writer::at);
      frame_.add(opcode::choose, branch.statement, std::move(operands)).next = after;
    } else {
      jump_on(branch.selector, arms.front(), arms.size() > 1 ? arms.back() : after);
    }
    for (std::size_t arm = 0; arm < arms.size(); ++arm) {
      frame_.bind(arms[arm]);
      add_block(branch.bodies[arm]);
      jump(after);
    }
    frame_.bind(after);
  }

  const ir& program_;
  const target& device_;
  arena_layout& arena_;
  node& region_;
  effects done_;
  frame_writer frame_{region_.bodies.front().size()};
  label halt_ = frame_.new_label();
  label end_ = frame_.new_label();
  std::map<cell_id, place> cells_;
  std::size_t scratch_size_ = 0;
};

} // namespace

std::vector<std::byte> encode_frames(ir& program, const target& device) {
  arena_layout arena(program);
  for_each_node(program.body, [&](node& region) {
    if (region.kind == node_kind::region)
      region_encoder(program, device, arena, region).encode();
  });
  return arena.take();
}

} // namespace weft::detail
