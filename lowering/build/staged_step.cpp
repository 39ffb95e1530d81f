#include "lowering/analysis/address_set.hpp"
#include "lowering/build/step_call.hpp"
#include "lowering/build/steps.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>

#include <algorithm>
#include <limits>

// How the elements are divided depends only on their numbers, and never on the device or the team. So the
// results have the same bits in every form.
namespace weft::detail {
namespace {

/// A thread takes at least this many elements of a line, where it has that many.
constexpr index_t shortest_part = 16;
/// A line is shared by this many threads, or by more where there would be fewer than `enough_threads` in all.
constexpr index_t usual_parts = warp_width;
constexpr index_t enough_threads = index_t{1} << 17;
/// The totals that a thread of a later stage combines.
constexpr index_t longest_fold = 64;

/// A warp does a whole line if that has such a length, or a row of any greater one if there are enough.
constexpr index_t shortest_warp_line = index_t{2} * warp_width;
constexpr index_t longest_warp_line = index_t{32} * warp_width;
/// Its lanes read a column from different cache lines, which only pays for a matrix this small.
constexpr index_t most_warp_column_elements = index_t{1} << 19;

constexpr index_t most_segment_chunks = 4096;
/// Each warp of a scan goes through the totals of all before it.
constexpr index_t most_scan_chunks = 1024;

expr times(const expr& left, const expr& right) { return binary(operation::multiply, left, right); }
expr at_least(index_t least, const expr& count) {
  return binary(operation::maximum, count, index_constant(least));
}

expr divided_up(const expr& count, const expr& part) {
  return binary(operation::divide,
                binary(operation::add, count, binary(operation::subtract, part, index_constant(1))), part);
}

/// A number that the device may decide.
struct bounded_count {
  expr exact;
  index_t most = 0;
  index_t likely = 0;

  bounded_count(expr given, index_t bound, index_t estimate)
      : exact(std::move(given)), most(known_index(exact).value_or(bound)),
        likely(known_index(exact).value_or(std::min(estimate, bound))) {}
};

class staged_builder {
public:
  staged_builder(value_builder& values, const syntax& step, const insertion& at)
      : values_(values), step_(step), at_(at), staging_(*step.staging), built_(values, step, at),
        target_arrays_(values, at) {}

  void run() {
    if (staging_.by == grouping::tiles) {
      add_tiles();
      return;
    }
    if (staging_.by != grouping::chunks) {
      built_.settle_extent();
      built_.arrays().check_overlaps();
      built_.number_draws();
    }
    for (expr& given : built_.call.arguments)
      given = values_.stable(given, at_);
    for (memory_access& used : built_.call.memory) {
      used.elements.reset();
      used.slice_bytes = 0;
    }
    if (staging_.by == grouping::chunks)
      add_chunks();
    else if (staging_.by == grouping::segments)
      add_segments();
    else
      add_lines();
  }

private:
  expr identity() const { return constant_expr(step_.arguments.back().content.source); }
  std::size_t total_size() const { return step_.target->element_size; }

  function_call later_stage(std::size_t number) const {
    const stage_syntax& stage = staging_.later[number];
    return {.target = values_.function(*stage.function, stage.closure, at_.statement),
            .arguments = {},
            .memory = {}};
  }

  void add_stage(const function_call& call, const bounded_count& threads, index_t trips,
                 std::optional<std::size_t> warp_results = std::nullopt) const {
    built_.add(
        parallel_loop{.extent = threads.exact,
                      .bounds = {.most = threads.most, .ample = threads.most, .likely = threads.likely},
                      .steps = {{.statement = at_.statement,
                                 .call = call,
                                 .trips = std::max<index_t>(trips, 1),
                                 .warp_results = warp_results}}});
  }

  /// Adds `array` as the next argument, of whatever kind the function takes.
  static void pass(function_call& call, const array_place& array, bool writes) {
    const parameter_kind kind = call.target.function->parameters[call.arguments.size()].kind;
    call.arguments.push_back(kind == parameter_kind::array ? pair_of(array.data, array.size) : array.data);
    memory_access& used = call.memory.emplace_back(array.memory);
    used.writes = writes;
    used.elements = kind == parameter_kind::element_out ? std::optional(array.data) : std::nullopt;
    used.slice_bytes = used.elements ? used.slice_bytes : 0;
  }

  static void pass(function_call& call, std::initializer_list<expr> scalars) {
    call.arguments.insert(call.arguments.end(), scalars);
  }

  array_place own_array(const value_ptr& source, access use) {
    array_place place = target_arrays_.add(make_argument(source, use), 0).place;
    place.data = values_.stable(place.data, at_);
    place.size = values_.stable(place.size, at_);
    return place;
  }

  static bounded_count count_of(const array_place& array, const value& source) {
    const bool is_work_list = source.kind == value_kind::slice;
    return {array.size, source.capacity, is_work_list ? likely_work_list(source.capacity) : source.capacity};
  }

  array_place scratch(const bounded_count& size, std::size_t element_size) const {
    return values_.scratch_array(size.exact, size.most, element_size);
  }

  // By row or column.

  void add_lines() {
    const bool by_row = staging_.by == grouping::rows;
    if (!built_.columns)
      built_.fail("by_row and by_column need over(rows, columns), or an element argument with two axes");
    const array_place target = own_array(step_.target, access::out);
    at_.forbid(
        binary(operation::unequal, by_row ? built_.rows : *built_.columns, target.size), values_.program(),
        fmt::format("its target does not have one element for each {}; slice it, or check the order of "
                    "over(rows, columns)",
                    by_row ? "row" : "column"));
    const bounded_count lines = count_of(target, *step_.target);
    const index_t fewest_lines = std::max<index_t>(known_index(lines.exact).value_or(1), 1);
    bounded_count length(values_.stable(by_row ? *built_.columns : built_.rows, at_),
                         built_.bounds.most / fewest_lines,
                         built_.bounds.likely / std::max<index_t>(lines.likely, 1));
    if (suits_warps(lines, length) && !may_fail() && !reaches(target)) {
      add_warp_lines(target, lines, length);
      return;
    }
    const auto parts_for = [](const expr& count, const expr& elements) {
      const expr wanted = at_least(
          usual_parts, binary(operation::divide, index_constant(enough_threads), at_least(1, count)));
      return at_least(1, binary(operation::minimum,
                                binary(operation::divide, elements, index_constant(shortest_part)), wanted));
    };
    const auto known_parts = [&](index_t count, index_t elements) {
      return known_index(parts_for(index_constant(count), index_constant(elements))).value_or(1);
    };
    bounded_count parts(parts_for(lines.exact, length.exact), known_parts(fewest_lines, length.most),
                        known_parts(lines.likely, length.likely));
    index_t most_threads =
        std::min({lines.most * parts.most, std::max(lines.most * usual_parts, enough_threads),
                  std::max(lines.most, built_.bounds.most / shortest_part)});

    function_call later = later_stage(0);
    for (bool is_first = true;; is_first = false) {
      function_call& call = is_first ? built_.call : later;
      // The target is set only once all is read, and nothing has failed.
      const bool is_last = parts.most == 1 && (!is_first || !(may_fail() || reaches(target)));
      const bounded_count threads(parts.most == 1 ? lines.exact : times(lines.exact, parts.exact),
                                  most_threads, lines.likely * parts.likely);
      const array_place totals = is_last ? target : scratch(threads, total_size());
      pass(call, totals, true);
      pass(call, {index_constant(0), lines.exact, length.exact,
                  parts.most == 1 ? index_constant(1) : parts.exact, identity()});
      if (is_first)
        built_.add_misfit();
      else
        pass(call, {pair_of(number(word_type, 0), number(word_type, 0))});
      add_stage(call, threads, length.likely / parts.likely);
      if (is_last)
        return;
      if (is_first)
        built_.check_failures();
      later = later_stage(0);
      pass(later, totals, false);
      length = parts;
      parts = {divided_up(parts.exact, index_constant(longest_fold)), divide_up(parts.most, longest_fold),
               divide_up(parts.likely, longest_fold)};
      most_threads = std::min(lines.most * parts.most, most_threads / longest_fold + lines.most);
    }
  }

  bool suits_warps(const bounded_count& lines, const bounded_count& length) const {
    if (!is_constant(lines.exact) || !is_constant(length.exact) || length.most < shortest_warp_line)
      return false;
    if (staging_.by == grouping::rows)
      return length.most <= longest_warp_line || lines.most * warp_width >= enough_threads;
    return length.most <= longest_warp_line && lines.most * length.most <= most_warp_column_elements;
  }

  void add_warp_lines(const array_place& target, const bounded_count& lines, const bounded_count& length) {
    function_call& call = built_.call;
    call.target = later_stage(1).target;
    const std::size_t results = call.arguments.size();
    pass(call, target, true);
    call.memory.back().is_warp_result = true;
    pass(call, {index_constant(0), length.exact, identity()});
    built_.add_misfit();
    const index_t threads = lines.most * warp_width;
    add_stage(call, {index_constant(threads), threads, threads}, length.most / warp_width, results);
  }

  bool may_fail() const {
    return built_.may_fail() || values_.narrower_type(step_.arguments.front().narrows).size != 0;
  }

  bool reaches(const array_place& target) const {
    return ranges::any_of(built_.call.memory,
                          [&](const memory_access& used) { return conflict(used, target.memory); });
  }

  // A warp for each chunk.

  struct chunking {
    expr length;
    bounded_count count;
  };

  /// At least one chunk, and no more than `limit`. There are enough for `others` elements too, as far as that
  /// allows.
  chunking chunks_of(const bounded_count& elements, const bounded_count& others, index_t limit) const {
    const expr granule = index_constant(chunk_granule);
    const expr length = values_.shortened(
        times(at_least(1, divided_up(elements.exact, index_constant(limit * chunk_granule))), granule), at_);
    const expr for_others =
        binary(operation::minimum, divided_up(others.exact, granule), index_constant(limit));
    const expr count =
        at_least(1, binary(operation::maximum, divided_up(elements.exact, length), for_others));
    const auto bound = [&](index_t first, index_t second) {
      return std::clamp(divide_up(std::max(first, second), chunk_granule), index_t{1}, limit);
    };
    return {.length = length,
            .count = {is_constant(count) ? count : values_.keep(count, at_),
                      bound(elements.most, others.most), bound(elements.likely, others.likely)}};
  }

  void add_warps(const function_call& call, const chunking& chunks, index_t elements) const {
    const bounded_count threads(times(chunks.count.exact, index_constant(warp_width)),
                                chunks.count.most * warp_width, chunks.count.likely * warp_width);
    add_stage(call, threads, elements / threads.likely);
  }

  void add_segments() {
    const array_place target = own_array(step_.target, access::out);
    const array_place offsets = own_array(staging_.offsets, access::reads);
    if (conflict(target.memory, offsets.memory) ||
        ranges::any_of(built_.call.memory,
                       [&](const memory_access& used) { return conflict(used, offsets.memory); }))
      built_.fail("it writes to the array that holds its offsets; keep those in an array of their own");
    const std::string rule =
        "its offsets do not fit; give it one more offset than the target has elements, never "
        "decreasing, and from 0 to the number of elements";
    const std::optional<index_t> given = known_index(offsets.size);
    const std::optional<index_t> targets = known_index(target.size);
    const std::string sizes =
        given && targets ? fmt::format(". It has {} offsets for {} elements", *given, *targets) : "";
    at_.forbid(
        binary(operation::unequal, offsets.size, binary(operation::add, target.size, index_constant(1))),
        values_.program(), rule + sizes);
    const bounded_count segments = count_of(target, *step_.target);
    const bounded_count elements(values_.stable(built_.extent, at_), built_.bounds.most,
                                 built_.bounds.likely);
    const chunking chunks = chunks_of(elements, segments, most_segment_chunks);
    const bounded_count run_count(
        binary(operation::divide, chunks.count.exact, index_constant(chunks_in_run)),
        chunks.count.most / chunks_in_run, chunks.count.likely / chunks_in_run);
    const array_place ends = scratch(segments, total_size());
    const array_place carries = scratch(chunks.count, total_size());
    const array_place carried = scratch(chunks.count, sizeof(index_t));
    const array_place runs = scratch(run_count, total_size());

    pass(built_.call, {index_constant(0), elements.exact, chunks.length});
    pass(built_.call, offsets, false);
    for (const array_place& written : {ends, carries, carried})
      pass(built_.call, written, true);
    pass(built_.call, {identity()});
    built_.add_failure(rule);
    built_.add_misfit();
    add_warps(built_.call, chunks, elements.likely);
    built_.check_failures();

    if (chunks.count.most > chunks_in_run) {
      function_call call = later_stage(0);
      pass(call, runs, true);
      pass(call, {index_constant(0)});
      pass(call, carries, false);
      pass(call, carried, false);
      add_stage(call, run_count, 1);
    }

    function_call call = later_stage(1);
    pass(call, target, true);
    pass(call, {index_constant(0), chunks.length});
    for (const array_place& read : {offsets, ends, carries, runs})
      pass(call, read, false);
    pass(call, {identity()});
    add_stage(call, segments, 1);
  }

  void add_tiles() {
    built_.arrays().check_overlaps();
    function_call& call = built_.call;
    expr tiles = index_constant(1);
    index_t elements = 1;
    for (std::size_t axis = 0; const int size : staging_.tile_sizes) {
      const expr extent = make_operation(operation::extract, index_type,
                                         {call.arguments.back(), number(unsigned_type, word_size * axis++)});
      tiles = times(divided_up(extent, index_constant(size)), tiles);
      elements *= size;
    }
    pass(call, {index_constant(0), make_operation(operation::pack, data_type_of<tile_place>(),
                                                  std::vector(3, number(word_type, 0)))});
    call.tile = {.threads = staging_.tile_threads,
                 .shared_bytes = staging_.tile_bytes,
                 .shuffle_seed = values_.program().shuffle_seed};
    call.minds_lanes = true;
    const expr threads = times(tiles, index_constant(staging_.tile_threads));
    const index_t likely =
        known_index(tiles).value_or(divide_up(largest_array(step_), elements)) * staging_.tile_threads;
    built_.add(
        parallel_loop{.extent = threads,
                      .bounds = {.most = known_index(threads).value_or(std::numeric_limits<index_t>::max()),
                                 .ample = likely,
                                 .likely = likely},
                      .steps = {{.statement = at_.statement, .call = call}}});
    built_.check_failures();
  }

  /// Both stages take the same arguments. The first is the array to divide.
  void add_chunks() {
    const array_use& source = built_.arrays().all().front();
    array_place place = source.place;
    place.size = values_.stable(place.size, at_);
    const bounded_count elements = count_of(place, *source.source);
    const chunking chunks = chunks_of(elements, elements, most_scan_chunks);
    function_call& call = built_.call;
    pass(call, {index_constant(0), chunks.length});
    pass(call, scratch(elements, staging_.element_bytes), true);
    pass(call, scratch(chunks.count, staging_.chunk_bytes), true);
    add_warps(call, chunks, elements.likely);
    call.target = later_stage(0).target;
    add_warps(call, chunks, elements.likely);
    if (staging_.can_fail)
      built_.check_failures();
  }

  value_builder& values_;
  const syntax& step_;
  const insertion& at_;
  const staging_syntax& staging_;
  step_call built_;
  step_arrays target_arrays_;
};

} // namespace

void build_staged_step(value_builder& values, const syntax& step, const insertion& at) {
  staged_builder(values, step, at).run();
}

} // namespace weft::detail
