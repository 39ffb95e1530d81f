#include "lowering/codegen/element_loops.hpp"

#include "lowering/analysis/kernel_size.hpp"
#include "lowering/analysis/teams.hpp"

#include <range/v3/algorithm/find.hpp>

namespace weft::detail {
namespace {

/// The bytes of elements that a thread with 64 registers may hold at once.
constexpr std::size_t room_in_small_thread = 96;

int depth_of(const node& source, const kir::element_loop& loop, const team_shape& team,
             std::size_t kernel_calls) {
  if (loop.vectorised)
    return loop.streams.size() == 1 ? 2 : 1;
  // Each further element in a batch pastes every function twice more.
  if (!is_light(source) || kernel_calls > 2 * usual_kernel.calls)
    return 1;
  std::size_t bytes = 0;
  for (const kir::stream& one : loop.streams)
    bytes += one.type.size;
  const std::size_t room =
      team.threads * team.blocks_per_multiprocessor > 512 ? room_in_small_thread : 2 * room_in_small_thread;
  const index_t deepest =
      bytes * batch_depth > room || kernel_calls > usual_kernel.calls / 2 ? batch_depth / 2 : batch_depth;
  const index_t share = team.share_of(source.as<parallel_loop>()->bounds.likely);
  return static_cast<int>(std::clamp(share, index_t{1}, deepest));
}

std::optional<std::size_t> find_kept(const kir::kernel& made, const expr& base, data_type element) {
  for (std::size_t index = 0; index < made.on_chip.size(); ++index)
    if (const chip_array& array = made.on_chip[index].array;
        base == array.first() && element.size == array.element.size)
      return index;
  return std::nullopt;
}

/// Gives `step` sums in shared memory in place of its arrays, from `end` on. It adds what has to follow the
/// loop to `endings`.
void start_sums(kernel_writer& out, const function_call& call, kir::loop_step& step, std::size_t& end,
                std::vector<kir::hand_on_sums>& endings) {
  for (const sums_argument& sums : call.sums) {
    if (!sums.in_shared)
      continue;
    const kir::operand& given = step.arguments[sums.index];
    const auto word = [&](std::size_t offset) {
      return out.compute(operation::extract, word_type,
                         {given, kernel_writer::immediate(unsigned_type, offset)});
    };
    const std::size_t offset = std::exchange(end, end + round_up(sums.bytes, max_alignment));
    endings.push_back({.offset = offset,
                       .type = call.target.function->parameters[sums.index].type,
                       .array = word(offsetof(sums_place, data)),
                       .count = word(offsetof(sums_place, size))});
    constexpr std::size_t outside = offsetof(sums_place, outside);
    step.arguments[sums.index] = out.compute(
        operation::pack, given.type,
        {out.locate_dynamic(offset), endings.back().count, word(outside), word(outside + word_size)});
  }
}

/// Gives `step` the shared memory from `end` on, which other steps may have used in another way.
void start_tiles(kernel_writer& out, const tile_needs& tile, kir::loop_step& step, std::size_t& end) {
  const auto at_once = static_cast<std::size_t>(out.kernel().team.threads / tile.threads);
  out.add(kir::sync{.among = kir::scope::block});
  step.arguments.back() = out.compute(
      operation::pack, step.arguments.back().type,
      {out.locate_dynamic(end), kir::word(at_once), out.parameter(word_type, &tile.shuffle_seed)});
  end += at_once * tile.shared_bytes;
}

} // namespace

std::vector<kir::total> add_element_loop(kernel_writer& out, const node& source, std::size_t kernel_calls) {
  const parallel_loop& loop = *source.as<parallel_loop>();
  kir::element_loop made{.extent = out.evaluate(loop.extent),
                         .most = loop.bounds.most,
                         .is_exact = known_index(loop.extent) == loop.bounds.most,
                         .vectorised = loop.vectorised,
                         .by_warps = loop.by_warps,
                         .streams = {},
                         .steps = {}};
  std::vector<expr> bases;
  const std::size_t shared_start = out.kernel().kept_bytes;
  std::size_t shared_end = shared_start;
  std::vector<kir::hand_on_sums> endings;
  std::vector<kir::total> totals;
  for (const element_step& step : loop.steps) {
    kir::loop_step& added = made.steps.emplace_back(
        kir::loop_step{.called = out.prepare(step.call.target), .arguments = out.arguments_of(step.call)});
    for (std::size_t index = 0; index < added.arguments.size(); ++index) {
      const parameter_type& parameter = step.call.target.function->parameters[index];
      if (parameter.kind > parameter_kind::element_out)
        continue;
      // Arrays that differ in the size of their elements are only read, and may well have a stream each.
      const expr key = pair_of(step.call.arguments[index], index_constant(parameter.type.size));
      const auto known = static_cast<std::size_t>(ranges::find(bases, key) - bases.begin());
      if (known == bases.size()) {
        bases.push_back(key);
        made.streams.push_back({.base = out.use(out.new_register(added.arguments[index])),
                                .type = parameter.type,
                                .kept = find_kept(out.kernel(), step.call.arguments[index], parameter.type)});
      }
      kir::stream& stream = made.streams[known];
      stream.type.alignment = std::min(stream.type.alignment, parameter.type.alignment);
      stream.is_written = stream.is_written || parameter.kind == parameter_kind::element_out;
      added.arguments[index] = stream.base;
    }
    start_sums(out, step.call, added, shared_end, endings);
    if (const std::optional<tile_needs>& tile = step.call.tile)
      start_tiles(out, *tile, added, shared_end);
    if (const std::optional<reduction_target>& reduces = step.reduces) {
      const data_type type = reduces->identity.type();
      const auto* const object = reduces->identity.as<object_expr>();
      const kir::operand identity = object != nullptr ? out.parameter(type, object->source->bytes.get())
                                                      : out.evaluate(reduces->identity);
      added.reduces = totals.emplace_back(kir::total{.held = out.new_register(identity),
                                                     .combine = out.prepare(reduces->combine),
                                                     .identity = identity});
    }
  }
  made.depth = depth_of(source, made, out.kernel().team, kernel_calls);
  out.kernel().dynamic_shared_bytes = std::max(out.kernel().dynamic_shared_bytes, shared_end);
  if (!endings.empty())
    out.add(kir::clear_sums{.offset = shared_start, .bytes = shared_end - shared_start});
  out.add(std::move(made));
  for (const kir::hand_on_sums& ending : endings)
    out.add(ending);
  return totals;
}

} // namespace weft::detail
