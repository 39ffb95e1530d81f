#include "runtime/cpu/cpu_block.hpp"

#include "lowering/codegen/launch_protocol.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <utility>

namespace weft::detail {
namespace {

const void* object_of(const callee& function) {
  static const std::max_align_t none{};
  return function.closure ? static_cast<const void*>(function.closure->bytes.get()) : &none;
}

/// The host uses words of the mailbox while a kernel runs.
template <class Word>
bool copy_live_word(void* to, const void* from, const kir::memory_operand& place, std::size_t size) {
  if (place.use != kir::memory_use::live || size != sizeof(Word) || place.alignment < size)
    return false;
  const auto is_aligned = [](const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % sizeof(Word) == 0;
  };
  if (!is_aligned(to) || !is_aligned(from))
    return false;
  store_shared_word(*static_cast<Word*>(to), load_shared_word(*static_cast<const Word*>(from)));
  return true;
}

void copy_value(void* to, const void* from, const kir::memory_operand& place, std::size_t size) {
  if (!copy_live_word<std::uint32_t>(to, from, place, size) &&
      !copy_live_word<std::uint64_t>(to, from, place, size))
    std::memmove(to, from, size);
}

} // namespace

cpu_launch::cpu_launch(const graph_node& launched, cpu_context& shared)
    : node(launched), kernel(std::get<kir::kernel>(*launched.kernel)), context(shared),
      parameters(launched.arguments.size()), labels(static_cast<std::size_t>(kernel.label_count)) {
  std::memcpy(parameters.data(), node.arguments.data(), node.arguments.size());
  std::size_t end = 0;
  offsets.reserve(kernel.registers.size() + 1);
  for (const kir::register_declaration& held : kernel.registers) {
    offsets.push_back(round_up(end, std::max<std::size_t>(held.type.alignment, word_size)));
    end = offsets.back() + held.type.size;
  }
  offsets.push_back(end);
  for (std::size_t index = 0; index < kernel.code.size(); ++index)
    if (const auto* const label = std::get_if<kir::label>(&kernel.code[index]))
      labels[label->id] = index;
}

void cpu_total::combine(const std::byte* left, std::byte* right) const {
  const function_operand operands[] = {{.place = left, .words = {}}, {.place = right, .words = {}}};
  aligned_bytes result(size_);
  combine_.function->run_on_host({.closure = object_of(combine_),
                                  .operands = operands,
                                  .begin = 0,
                                  .end = 1,
                                  .combine = nullptr,
                                  .result = result.data()});
  std::memcpy(right, result.data(), size_);
}

void cpu_total::add(const std::byte* part) {
  aligned_bytes carried(size_);
  std::memcpy(carried.data(), part, size_);
  std::size_t level = 0;
  for (std::uint64_t count = count_++; count % 2 == 1; count /= 2)
    combine(runs_[level++].data(), carried.data());
  if (level == runs_.size())
    runs_.push_back(std::move(carried));
  else
    runs_[level] = std::move(carried);
}

void cpu_total::add_to(std::byte* total) const {
  for (std::size_t level = 0; level < runs_.size(); ++level)
    if ((count_ >> level) % 2 == 1)
      combine(runs_[level].data(), total);
}

cpu_block::cpu_block(const cpu_launch& launch, int number)
    : launch_(&launch), number_(number), registers_(launch.offsets.back()),
      shared_(launch.kernel.dynamic_shared_bytes /
              static_cast<std::size_t>(launch.kernel.team.teams_in_block())) {
  set_flag(kir::leader, number % launch.kernel.team.blocks == 0);
}

const kir::instruction* cpu_block::run() {
  for (const std::vector<kir::instruction>& code = launch_->kernel.code; next_ < code.size();) {
    const kir::instruction& current = code[next_++];
    if (!std::visit([this](const auto& form) { return this->execute(form); }, current))
      return &current;
  }
  return nullptr;
}

const std::byte* cpu_block::bytes_of(const kir::operand& source) {
  if (source.from == kir::operand::source::immediate)
    return reinterpret_cast<const std::byte*>(&source.value);
  return source.from == kir::operand::source::reg ? bytes_of(static_cast<kir::reg>(source.value))
                                                  : launch_->parameters.data() + source.value;
}

std::uint64_t cpu_block::bits_of(const kir::operand& source) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes_of(source), std::min<std::size_t>(source.type.size, sizeof bits));
  return bits;
}

void cpu_block::set(kir::reg target, const void* bytes) {
  std::memmove(bytes_of(target), bytes, launch_->kernel.registers[target].type.size);
}

std::byte* cpu_block::address_of(const kir::memory_operand& place) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a register holds it.
  return reinterpret_cast<std::byte*>(bits_of(place.address) + place.offset);
}

/// A kernel of one block stops at each vote too, so that the nodes beside its loop get their turn.
bool cpu_block::sync_with(kir::scope among, const std::optional<kir::vote>& votes) {
  if (votes)
    set_flag(votes->result, flag(votes->cast));
  return among == kir::scope::team || (votes && launch_->kernel.team.blocks == 1);
}

bool cpu_block::execute(const kir::move& move) {
  set(move.target, bytes_of(move.source));
  return true;
}

bool cpu_block::execute(const kir::compute& compute) {
  const std::vector<kir::operand>& given = compute.operands;
  if (compute.code == operation::choose) {
    set(compute.target, bytes_of(given[bits_of(given[0]) != 0 ? 1 : 2]));
  } else if (compute.code == operation::extract) {
    set(compute.target, bytes_of(given[0]) + bits_of(given[1]));
  } else if (compute.code == operation::pack) {
    for (std::size_t index = 0; index < given.size(); ++index)
      std::memmove(bytes_of(compute.target) + index * word_size, bytes_of(given[index]), word_size);
  } else {
    const std::uint64_t bits = apply(compute.code, launch_->kernel.registers[compute.target].type,
                                     given.front().type, bits_of(given.front()), bits_of(given.back()));
    set(compute.target, &bits);
  }
  return true;
}

bool cpu_block::execute(const kir::locate& locate) {
  const auto address = reinterpret_cast<std::uintptr_t>(bytes_of(locate.shared));
  set(locate.target, &address);
  return true;
}

bool cpu_block::execute(const kir::locate_dynamic& locate) {
  const auto address = reinterpret_cast<std::uintptr_t>(shared_.data() + locate.offset);
  set(locate.target, &address);
  return true;
}

bool cpu_block::execute(const kir::team_number& number) {
  const auto word = static_cast<std::uint64_t>(number_ / launch_->kernel.team.blocks);
  set(number.target, &word);
  return true;
}

bool cpu_block::execute(const kir::block_number& number) {
  const auto word = static_cast<std::uint64_t>(number_ % launch_->kernel.team.blocks);
  set(number.target, &word);
  return true;
}

bool cpu_block::execute(const kir::block_copy& copy) {
  std::memcpy(address_of({.address = copy.to}), address_of({.address = copy.from}), bits_of(copy.bytes));
  return true;
}

/// The blocks of a team all post before any collects, so the mail needs no marks.
bool cpu_block::execute(const kir::trade_halos& trade) {
  if (bits_of(trade.begin) != bits_of(trade.end)) {
    std::byte* const mailbox = address_of({.address = trade.own_mailbox});
    std::memcpy(mailbox, address_of({.address = trade.begin}), trade.bytes);
    std::memcpy(mailbox + trade.side_bytes, address_of({.address = trade.end}) - trade.bytes, trade.bytes);
  }
  return false;
}

void cpu_block::collect(const kir::trade_halos& trade) {
  if (bits_of(trade.begin) == bits_of(trade.end))
    return;
  std::memcpy(address_of({.address = trade.begin}) - trade.bytes,
              address_of({.address = trade.mailbox_before, .offset = trade.side_bytes}), trade.bytes);
  std::memcpy(address_of({.address = trade.end}), address_of({.address = trade.mailbox_after}), trade.bytes);
}

bool cpu_block::execute(const kir::clear_sums& sums) {
  std::memset(shared_.data() + sums.offset, 0, sums.bytes);
  return true;
}

bool cpu_block::execute(const kir::hand_on_sums& sums) {
  const std::size_t size = sums.type.size;
  for (std::size_t done = 0; done < bits_of(sums.count) * size; done += size) {
    std::byte* const place = address_of({.address = sums.array, .offset = done});
    std::array<std::uint64_t, 2> terms{};
    std::memcpy(terms.data(), place, size);
    std::memcpy(&terms[1], shared_.data() + sums.offset + done, size);
    const std::uint64_t sum =
        terms[1] != 0 ? apply(operation::add, sums.type, sums.type, terms[0], terms[1]) : terms[0];
    std::memcpy(place, &sum, size);
  }
  return true;
}

bool cpu_block::execute(const kir::owns& owns) {
  const team_shape& team = launch_->kernel.team;
  set_flag(owns.target,
           std::cmp_equal(bits_of(owns.position) / team.run_length() % team.blocks, number_ % team.blocks));
  return true;
}

template <class Visit>
void cpu_block::for_each_row(index_t extent, int of_warp, const Visit& visit) const {
  const team_shape& team = launch_->kernel.team;
  const index_t row = team.run_length() * of_warp / warp_width;
  for (index_t begin = number_ % team.blocks * row; begin < extent; begin += team.blocks * row)
    visit(begin, std::min(begin + row, extent));
}

index_t cpu_block::loaded_count(const kir::kept_array& kept) {
  if (kept.count)
    return static_cast<index_t>(bits_of({.from = kir::operand::source::reg,
                                         .type = index_type,
                                         .value = static_cast<std::uint64_t>(*kept.count)}));
  return kept.array.is_private ? 0 : kept.array.size;
}

bool cpu_block::execute(const kir::load_arrays& which) {
  const std::vector<kir::kept_array>& all = launch_->kernel.on_chip;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const std::size_t size = all[index].array.element.size;
    if (!which.slice)
      on_chip_.emplace_back(all[index].array.size * size);
    else if (index != *which.slice)
      continue;
    for_each_row(loaded_count(all[index]), warp_width, [&](index_t begin, index_t end) {
      std::memcpy(on_chip_[index].data() + begin * size,
                  address_of({.address = all[index].base}) + begin * size, (end - begin) * size);
    });
  }
  return true;
}

void cpu_block::write_back(std::size_t kept, index_t begin, index_t end) {
  const kir::kept_array& place = launch_->kernel.on_chip[kept];
  const std::size_t size = place.array.element.size;
  std::memcpy(address_of({.address = place.base}) + begin * size, on_chip_[kept].data() + begin * size,
              (end - begin) * size);
}

bool cpu_block::execute(const kir::store_arrays& /*all*/) {
  for (std::size_t kept = 0; kept < on_chip_.size(); ++kept)
    if (const kir::kept_array& place = launch_->kernel.on_chip[kept]; !place.array.writes_through)
      for_each_row(std::min(place.array.written, loaded_count(place)), warp_width,
                   [&](index_t begin, index_t end) { write_back(kept, begin, end); });
  return true;
}

bool cpu_block::execute(const kir::load& load) {
  copy_value(bytes_of(load.target), address_of(load.from), load.from,
             launch_->kernel.registers[load.target].type.size);
  return true;
}

bool cpu_block::execute(const kir::store& store) {
  copy_value(address_of(store.to), bytes_of(store.value), store.to, store.value.type.size);
  return true;
}

bool cpu_block::execute(const kir::atomic& atomic) {
  auto& word = *reinterpret_cast<std::uint64_t*>(address_of(atomic.at));
  const std::uint64_t before = word;
  const std::uint64_t given = bits_of(atomic.value);
  word = std::array{given, before | given, before + given, before + given, std::max(before, given)}.at(
      static_cast<std::size_t>(atomic.how));
  set(atomic.target, &before);
  // The other teams of a batch get their turn once this has taken a ticket.
  return atomic.how != kir::atomic::change::add || launch_->kernel.team.blocks > 1;
}

/// In a shuffled run each clock jumps now and then, so that a check for cancellation goes every way.
bool cpu_block::execute(const kir::read_clock& clock) {
  cpu_context& context = launch_->context;
  const bool jumps = context.shuffles && context.random() % 2 == 0;
  if (launch_->kernel.registers[clock.target].type == unsigned_type) {
    cycles_ += jumps || !context.shuffles ? cycles_between_clocks : 0;
    set(clock.target, &cycles_);
    return true;
  }
  context.clock_lead += jumps ? check_interval_nanoseconds : 0;
  const std::chrono::nanoseconds real = std::chrono::steady_clock::now().time_since_epoch();
  const std::uint64_t now = static_cast<std::uint64_t>(real.count()) + context.clock_lead;
  set(clock.target, &now);
  return true;
}

bool cpu_block::execute(const kir::jump& jump) {
  if (!jump.condition || (bits_of(*jump.condition) != 0) == jump.when)
    go_to(jump.to);
  return true;
}

bool cpu_block::execute(const kir::set_condition& set) {
  kir::condition_parameters aim{};
  std::memcpy(&aim, launch_->parameters.data(), sizeof aim);
  unsigned& condition =
      aim.for_host != nullptr ? *aim.for_host : launch_->context.handles[launch_->node.handle.value_or(0)];
  condition = static_cast<unsigned>(bits_of(set.value));
  return true;
}

std::vector<function_operand> cpu_block::operands_of(const kir::function& called,
                                                     std::span<const kir::operand> arguments) {
  std::vector<function_operand> all;
  all.reserve(arguments.size());
  for (const kir::operand& given : arguments) {
    const parameter_type& parameter = called.code.function->parameters[all.size()];
    const bool is_address = parameter.kind == parameter_kind::scalar && parameter.by_address;
    all.push_back({.place = is_address ? address_of({.address = given}) : bytes_of(given), .words = {}});
  }
  return all;
}

bool cpu_block::execute(const kir::call& call) {
  call.called.code.function->run_on_host({.closure = object_of(call.called.code),
                                          .operands = operands_of(call.called, call.arguments).data(),
                                          .begin = 0,
                                          .end = 1,
                                          .combine = nullptr,
                                          .result = call.result ? bytes_of(*call.result) : nullptr});
  return true;
}

/// The block takes the elements that its threads would, a row of neighbours at a time.
bool cpu_block::execute(const kir::element_loop& loop) {
  std::vector<std::size_t> written_through;
  for (const kir::stream& stream : loop.streams) {
    if (!stream.kept)
      continue;
    const auto copy = reinterpret_cast<std::uintptr_t>(on_chip_[*stream.kept].data());
    set(static_cast<kir::reg>(stream.base.value), &copy);
    if (stream.is_written && launch_->kernel.on_chip[*stream.kept].array.writes_through)
      written_through.push_back(*stream.kept);
  }
  std::vector<std::vector<function_operand>> operands;
  std::vector<cpu_total> totals;
  for (const kir::loop_step& step : loop.steps) {
    operands.push_back(operands_of(step.called, step.arguments));
    if (step.reduces)
      totals.emplace_back(*step.reduces);
  }
  const int of_warp = (loop.by_warps ? 1 : warp_width) * (loop.vectorised ? vector_width : 1);
  for_each_row(static_cast<index_t>(bits_of(loop.extent)), of_warp, [&](index_t begin, index_t end) {
    auto total = totals.begin();
    for (std::size_t index = 0; index < loop.steps.size(); ++index) {
      const kir::loop_step& step = loop.steps[index];
      const std::optional<kir::total>& reduces = step.reduces;
      step.called.code.function->run_on_host({.closure = object_of(step.called.code),
                                              .operands = operands[index].data(),
                                              .begin = begin,
                                              .end = end,
                                              .combine = reduces ? object_of(reduces->combine.code) : nullptr,
                                              .result = reduces ? bytes_of(reduces->held) : nullptr});
      if (reduces) {
        (total++)->add(bytes_of(reduces->held));
        set(reduces->held, bytes_of(reduces->identity));
      }
    }
    for (const std::size_t kept : written_through)
      write_back(kept, begin, end);
  });
  auto total = totals.begin();
  for (const kir::loop_step& step : loop.steps)
    if (step.reduces)
      (total++)->add_to(bytes_of(step.reduces->held));
  return true;
}

} // namespace weft::detail
