#include "lowering/codegen/build_kernel.hpp"

#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/codegen/band_protocol.hpp"
#include "lowering/codegen/batch_protocol.hpp"
#include "lowering/codegen/element_loops.hpp"
#include "lowering/codegen/launch_protocol.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/find_if.hpp>

#include <set>

// A kernel loads its live-in registers, runs its nodes, and has the leader store those that are live-out. A
// stop skips to the choice of the last block, and from there to what runs always.
namespace weft::detail {
namespace {

constexpr kir::operand no_elements{.type = index_type};

class kernel_builder {
public:
  kernel_builder(ir& program, const node& whole, kir::kernel& made)
      : whole_(whole), content_(whole.as<region_node>()->content), out_(program, made),
        alone_(made.team.blocks == 1) {}

  void build() {
    const auto always = ranges::find_if(content_, runs_always);
    const auto last_block = ranges::find_if(content_, &node::is<last_block_node>);
    load_live_ins();
    load_arrays();
    if (last_block != content_.end()) {
      add_stoppable({content_.begin(), last_block}, [&] { check_stops(); });
      store_arrays();
      out_.add(kir::last_block{.stopped = stopped_, .others = end_});
      alone_ = true;
      add_stoppable({last_block + 1, always}, [&] { finish_reductions(); });
    } else {
      add_stoppable({content_.begin(), always}, [&] { check_stops(); });
      store_arrays();
      // A late thread must not load what the leader is about to store. Even a warp need not keep in step.
      if (out_.kernel().team.threads > 1 && !in_memory({&done_.writes}).empty())
        out_.add(kir::sync{.among = kir::scope::block});
    }
    out_.jump_unless(out_.use(kir::leader), end_);
    add_body({always, content_.end()});
    store_live_outs();
    out_.bind(end_);
    if (last_block != content_.end())
      add_team_state();
  }

  /// A stop skips to the team's departure.
  void build_batch() {
    const node& problems = content_.front();
    load_live_ins();
    load_arrays();
    batch_protocol& teams = batch_.emplace(out_, protocol_, whole_);
    halt_ = out_.new_label();
    if (problems.predicate)
      out_.jump_unless(out_.use(out_.register_for(*problems.predicate)), halt_);
    const kir::label_id again = out_.new_label();
    out_.bind(again);
    teams.take_problem(halt_);
    add_problem(bodies_of(problems).front());
    out_.add(kir::jump{.to = again});
    teams.gather(halt_);
    store_slices();
    teams.depart();
    if (!alone_)
      add_team_state();
  }

private:
  std::set<register_id> in_memory(std::initializer_list<const std::vector<register_id>*> lists) const {
    std::set<register_id> found;
    for (const std::vector<register_id>* list : lists)
      for (const register_id id : *list)
        if (out_.program().registers[id].address)
          found.insert(id);
    return found;
  }

  kir::memory_operand address_of(register_id id) {
    const auto [known, added] = addresses_.try_emplace(id);
    if (const std::optional<address_expr>& address = out_.program().registers[id].address; added && address)
      known->second = {.address = out_.parameter(*address)};
    return known->second;
  }

  /// What is only written is loaded too, since a stop or a predicate may skip that.
  void load_live_ins() {
    for (const register_id id : in_memory({&done_.reads, &done_.writes}))
      out_.add(kir::load{.target = out_.register_for(id), .from = address_of(id)});
  }

  void load_arrays() {
    kir::kernel& made = out_.kernel();
    if (made.team.band != 0)
      bands_.emplace(out_, *whole_.as<region_node>());
    for (const chip_array& array : whole_.as<region_node>()->on_chip) {
      kir::kept_array kept{.array = array,
                           .base = out_.parameter(address_expr{.offset = array.begin}),
                           .offset = made.kept_bytes};
      if (array.slice) {
        kept.base = out_.use(out_.new_register(kept.base));
        kept.count = out_.new_register(no_elements);
      }
      made.on_chip.push_back(std::move(kept));
      made.kept_bytes += shared_size_of(array, made.team);
    }
    made.dynamic_shared_bytes = made.kept_bytes;
    if (!made.on_chip.empty())
      out_.add(kir::load_arrays{});
  }

  void store_arrays() {
    if (bands_)
      bands_->store_bands();
    if (!out_.kernel().on_chip.empty())
      out_.add(kir::store_arrays{});
  }

  void load_slices(std::size_t user) {
    const std::vector<kir::kept_array>& all = out_.kernel().on_chip;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const std::optional<chip_slice>& slice = all[index].array.slice;
      if (!slice || slice->first_user != user)
        continue;
      out_.evaluate_into(static_cast<kir::reg>(all[index].base.value), slice->first);
      out_.evaluate_into(all[index].count.value_or(0), slice->count);
      out_.add(kir::load_arrays{index});
    }
  }

  void add_problem(const body& work) {
    for (std::size_t loops = 0; const node& current : work) {
      if (current.is<parallel_loop>())
        load_slices(loops++);
      add_body({&current, 1});
    }
    store_slices();
  }

  void store_slices() {
    if (!out_.kernel().on_chip.empty())
      out_.add(kir::store_arrays{});
    for (const kir::kept_array& kept : out_.kernel().on_chip)
      if (kept.count)
        out_.add(kir::move{.target = *kept.count, .source = no_elements});
  }

  void store_live_outs() {
    if (bands_)
      bands_->store_mark();
    for (const register_id id : in_memory({&done_.writes}))
      out_.add(kir::store{.to = address_of(id), .value = out_.use(out_.register_for(id))});
    const bool begins = holds<begin_launch_node>(content_);
    if (!begins && !done_.can_stop && whole_.stops.watched == 0)
      return;
    const kir::memory_operand stops = protocol_.state_word(offsetof(run_state, stops));
    const kir::operand own = out_.parameter(word_type, &whole_.stops.own);
    if (begins)
      out_.add(kir::store{
          .to = stops,
          .value = out_.compute(operation::choose, word_type, {out_.use(stopped_), own, kir::word(0)})});
    else
      out_.only_if(out_.use(stopped_), [&] { out_.atomic(kir::atomic::change::set_bits, stops, own); });
  }

  /// A parallel branch can stop the run at any moment, and part of a block must not go on without the rest.
  void check_stops() {
    if (whole_.stops.watched == 0)
      return;
    const kir::operand stops = out_.load(word_type, protocol_.state_word(offsetof(run_state, stops)));
    const kir::operand watched =
        out_.binary(operation::and_bits, stops, out_.parameter(word_type, &whole_.stops.watched));
    const kir::reg seen = out_.new_register(out_.binary(operation::unequal, watched, kir::word(0)));
    out_.add(kir::sync{.among = kir::scope::block, .votes = kir::vote{.cast = seen, .result = stopped_}});
    out_.all_jump(true, out_.use(stopped_), halt_);
  }

  /// Adds what `begin` writes and then `nodes`. A stop in either leads past them, with `stopped_` set.
  template <class Begin>
  void add_stoppable(std::span<const node> nodes, const Begin& begin) {
    const kir::label_id after = out_.new_label();
    halt_ = out_.new_label();
    begin();
    add_body(nodes);
    out_.add(kir::jump{.to = after});
    protocol_.add_reports(halt_);
    out_.bind(halt_);
    out_.add(kir::move{.target = stopped_, .source = kir::flag(true)});
    out_.bind(after);
  }

  void add_team_state() {
    kir::kernel& made = out_.kernel();
    made.state_bytes =
        sizeof(kir::team_state) + 2 * made.partial_stride() * static_cast<std::size_t>(made.team.blocks);
    const std::size_t bytes = made.state_bytes * static_cast<std::size_t>(std::max(made.team.copies, 1));
    made.state =
        out_.parameter({.space = address_space::arena, .offset = reserve_arena(out_.program(), bytes)});
  }

  template <class Write>
  void under_predicate(const node& current, const Write& write) {
    if (current.predicate)
      out_.all_only_if(out_.use(out_.register_for(*current.predicate)), write);
    else
      write();
  }

  void add_body(std::span<const node> nodes) {
    for (const node& current : nodes)
      under_predicate(current,
                      [&] { std::visit([&](const auto& form) { add(form, current); }, current.form); });
  }

  kir::scope team_scope() const { return alone_ ? kir::scope::block : kir::scope::team; }
  std::optional<kir::vote> vote_if(bool votes) const {
    return votes ? std::optional(protocol_.vote()) : std::nullopt;
  }

  kir::memory_operand place(const expr& address, data_type type,
                            kir::memory_use use = kir::memory_use::global) {
    return {.address = out_.evaluate(address), .alignment = type.alignment, .use = use};
  }

  void add(const assign_node& set, const node& /*whole*/) {
    out_.evaluate_into(out_.register_for(set.target), set.value);
  }
  void add(const predicate_node& set, const node& /*whole*/) {
    out_.evaluate_into(out_.register_for(set.target), set.value);
  }
  void add(const check_node& check, const node& whole) { protocol_.check(check, whole.statement); }
  void add(const begin_launch_node& /*begin*/, const node& /*whole*/) { protocol_.begin_launch(); }
  void add(const receive_node& parameters, const node& /*whole*/) { protocol_.receive(parameters); }
  void add(const progress_node& report_progress, const node& /*whole*/) {
    protocol_.report_progress(report_progress.passes);
  }
  void add(const cancellation_check_node& check, const node& /*whole*/) {
    if (batch_)
      batch_->check(check.request);
    else
      protocol_.check_for_cancellation(check.request);
  }
  void add(const leave_node& /*leave*/, const node& /*whole*/) {
    out_.all_jump(true, out_.use(protocol_.vote().result), halt_);
  }
  void add(const periodic_check_node& check, const node& /*whole*/) {
    protocol_.periodic_check(check.request, interval_, halt_);
  }
  void add(const sync_node& sync, const node& /*whole*/) {
    out_.add(
        kir::sync{.among = sync.in_block ? kir::scope::block : team_scope(), .votes = vote_if(sync.votes)});
  }

  void add(const load_node& load, const node& /*whole*/) {
    const kir::reg target = out_.register_for(load.target);
    out_.add(kir::load{.target = target, .from = place(load.address, out_.use(target).type)});
  }

  void add(const store_node& store, const node& /*whole*/) {
    const kir::store made{.to = place(store.address, store.value.type()),
                          .value = out_.evaluate(store.value)};
    out_.only_if(out_.use(store.memory.elements ? owner_of(store, *store.memory.elements) : kir::leader),
                 [&] { out_.add(made); });
  }

  kir::reg owner_of(const store_node& store, const expr& first) {
    const expr distance = binary(operation::subtract, store.address, first);
    const kir::reg owner = out_.new_register(bool_type);
    out_.add(kir::owns{.target = owner,
                       .position = out_.evaluate(binary(operation::divide, distance,
                                                        number(word_type, store.memory.element_size)))});
    return owner;
  }

  void add(const relay_node& relay, const node& /*whole*/) {
    out_.as_leader([&] {
      const kir::operand value = out_.load(relay.type, place(relay.from, relay.type, kir::memory_use::live));
      out_.add(kir::store{.to = place(relay.to, relay.type), .value = value});
    });
  }

  kir::call prepare(const function_call& call) {
    const data_type result = call.target.function->result;
    return {.called = out_.prepare(call.target),
            .arguments = out_.arguments_of(call),
            .result = result.size != 0 ? std::optional(out_.new_register(result)) : std::nullopt};
  }

  void add(const evaluate_node& evaluation, const node& /*whole*/) {
    const kir::call made = prepare(evaluation.call);
    out_.add(made);
    out_.add(kir::move{.target = out_.register_for(evaluation.target),
                       .source = out_.use(made.result.value_or(0))});
  }

  void add(const once_node& once, const node& /*whole*/) {
    const kir::call made = prepare(once.call);
    out_.as_leader([&] {
      out_.add(made);
      if (once.result && made.result)
        out_.add(kir::store{.to = {.address = out_.evaluate(*once.result)}, .value = out_.use(*made.result)});
    });
  }

  void add(const exchange_node& exchange, const node& /*whole*/) {
    const kir::reg first = out_.register_for(exchange.first);
    const kir::reg second = out_.register_for(exchange.second);
    const kir::reg flipped = out_.register_for(exchange.flipped);
    const kir::reg held = out_.new_register(out_.use(first));
    out_.add(kir::move{.target = first, .source = out_.use(second)});
    out_.add(kir::move{.target = second, .source = out_.use(held)});
    out_.add(kir::compute{
        .target = flipped, .code = operation::xor_bits, .operands = {out_.use(flipped), kir::flag(true)}});
  }

  void add(const set_condition_node& set, const node& /*whole*/) {
    const kir::operand none = kernel_writer::immediate(unsigned_type, set.after_stop);
    out_.add(kir::set_condition{out_.compute(operation::choose, unsigned_type,
                                             {out_.use(stopped_), none, out_.evaluate(set.value)})});
  }

  void set_targets(const node& loop, std::span<const kir::total> totals) {
    for (const element_step& step : loop.as<parallel_loop>()->steps) {
      if (!step.reduces)
        continue;
      out_.add(kir::move{.target = out_.register_for(step.reduces->target),
                         .source = out_.use(totals.front().held)});
      totals = totals.subspan(1);
    }
  }

  void add(const parallel_loop& loop, const node& whole) {
    const bool uses_bands = bands_ && bands_->prepare(loop);
    std::vector<kir::total> totals = add_element_loop(out_, whole, calls_);
    if (uses_bands)
      out_.add(kir::sync{.among = kir::scope::block});
    if (totals.empty())
      return;
    kir::kernel& made = out_.kernel();
    if (made.team.threads > 1)
      made.partial_bytes = std::max(made.partial_bytes, kir::partial_size(totals));
    if (made.team.kind == team_kind::spread) {
      out_.add(kir::write_partials{totals});
      unfinished_ = {&whole, std::move(totals)};
      return;
    }
    out_.add(kir::all_reduce{
        .among = team_scope(), .totals = totals, .syncs = loop.syncs, .votes = vote_if(loop.votes)});
    set_targets(whole, totals);
  }

  void finish_reductions() {
    out_.all_jump(true, out_.use(stopped_), halt_);
    if (unfinished_.first == nullptr)
      return;
    under_predicate(*unfinished_.first, [&] {
      out_.add(kir::final_reduction{unfinished_.second});
      set_targets(*unfinished_.first, unfinished_.second);
    });
  }

  void add(const fork_node& fork, const node& /*whole*/) {
    for (const body& branch : fork.branches)
      add_body(branch);
  }

  /// Halves the arms from `first` to `last` until one is left. The one after the last is for no arm.
  void add_arms(const branch_node& branch, const kir::operand& selector, std::size_t first,
                std::size_t last) {
    if (first == last) {
      if (first < branch.arms.size())
        add_body(branch.arms[first]);
      return;
    }
    const std::size_t middle = (first + last) / 2;
    const kir::label_id after = out_.new_label();
    out_.all_only_if(branch.is_switch() ? out_.binary(operation::at_most, selector,
                                                      kernel_writer::immediate(unsigned_type, middle))
                                        : selector,
                     [&] {
                       add_arms(branch, selector, first, middle);
                       out_.add(kir::jump{.to = after});
                     });
    add_arms(branch, selector, middle + 1, last);
    out_.bind(after);
  }

  void add(const branch_node& branch, const node& /*whole*/) {
    add_arms(branch, out_.evaluate(branch.selector), 0, branch.is_switch() ? branch.arms.size() : 1);
  }

  void add(const loop_node& loop, const node& /*whole*/) {
    const kir::operand goes_on = out_.use(out_.register_for(loop.goes_on));
    out_.all_only_if(goes_on, [&] {
      // A loop with such a check holds no other loop.
      if (ranges::find_if(loop.iteration, &node::is<periodic_check_node>) != loop.iteration.end())
        interval_ = protocol_.start_interval();
      const kir::label_id again = out_.new_label();
      out_.bind(again);
      add_body(loop.iteration);
      out_.all_jump(true, goes_on, again);
    });
  }

  template <class Other>
  void add(const Other& /*form*/, const node& whole) {
    throw internal_error(
        fmt::format("{} has a node that no kernel can run", describe(out_.program(), whole.statement)));
  }

  const node& whole_;
  const body& content_;
  effects done_ = effects_of(content_);
  std::size_t calls_ = size_of(whole_).calls;
  kernel_writer out_;
  launch_protocol protocol_{out_, content_};
  std::optional<batch_protocol> batch_;
  std::optional<band_protocol> bands_;
  kir::reg stopped_ = out_.new_register(kir::flag(false));
  kir::label_id end_ = out_.new_label();
  kir::label_id halt_ = 0;
  /// Whether only one block is running.
  bool alone_;
  std::map<register_id, kir::memory_operand> addresses_;
  launch_protocol::check_interval interval_{};
  /// A parallel loop whose blocks have written their partial totals.
  std::pair<const node*, std::vector<kir::total>> unfinished_;
};

std::size_t shared_bytes_of(const kir::kernel& made) {
  // Two halves for the warps' totals.
  std::size_t bytes = 2 * made.partial_bytes * static_cast<std::size_t>(made.team.threads / warp_width);
  for (const kir::register_declaration& held : made.registers)
    bytes += held.is_shared ? round_up(held.type.size, max_alignment) : 0;
  return bytes;
}

} // namespace

kir::kernel build_kernel(ir& program, const node& region, const kernel_setting& setting) {
  kir::kernel made;
  made.team = region.as<region_node>()->team;
  made.starts_early = setting.starts_early;
  made.folds = setting.in_loop || holds<loop_node, batch_node>(region);
  if (region.place.handle)
    made.parameters.add(nullptr, sizeof(kir::condition_parameters), word_size);
  if (kernel_builder builder(program, region, made); made.team.copies != 0)
    builder.build_batch();
  else
    builder.build();
  if (const std::size_t bytes = shared_bytes_of(made); bytes > max_shared_bytes)
    refuse(program, region.statement,
           fmt::format("its scalars take {} bytes, and a step allows {}; put large tables in a buffer and "
                       "pass it with reads(...)",
                       bytes, max_shared_bytes));
  return made;
}

} // namespace weft::detail
