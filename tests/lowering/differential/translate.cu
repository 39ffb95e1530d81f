#include "lowering/differential/translate.hpp"

#include "lowering/differential/functions.hpp"
#include "lowering/differential/generator.hpp"

#include <weft/algorithms/scan.hpp>
#include <weft/algorithms/segmented_reduce.hpp>
#include <weft/algorithms/select_if.hpp>

#include <algorithm>

namespace weft::differential {
namespace {

using kind = statement_kind;
using word_scalar = detail::scalar<word>;
using count_scalar = detail::scalar<index_t>;

/// The scalars and arrays of statements.
class arguments {
public:
  arguments(const script& program, const workspace& place) : program_(program), place_(place) {}

  /// Those of a batch's problem, which has arrays and variables of its own.
  arguments of_problem() const {
    arguments own(program_, place_);
    const state first = initial_state(program_);
    for (std::size_t number = 0; number < array_count; ++number)
      own.own_arrays_.emplace_back(
          place_.owner(), std::span(first.words).subspan(number * program_.stride(), program_.array_size));
    for (int number = 0; number < variable_count; ++number) {
      if (const word initial = first.words[first.place_of(number)]; number < word_variables)
        own.own_variables_.emplace_back(place_.owner(), initial);
      else
        own.own_counts_.emplace_back(place_.owner(), initial);
    }
    return own;
  }

  /// Moves a problem's first array to `slice`, a part of a shared one. A loop that changes nothing makes it
  /// worth keeping in registers.
  flow move_first(const array_ref<word>& slice) {
    moved_ = slice;
    return each(out(slice), in(own_arrays_.front()), [] WEFT_FN(word & to, word from) { to = from; }) >>
           repeat(2, each(inout(slice), [] WEFT_FN(word & bits) { bits = ~bits; }));
  }

  const script& program() const { return program_; }

  array_ref<word> whole(int number) const {
    if (number == 0 && moved_)
      return *moved_;
    return own_arrays_.empty() ? place_.array(program_, number) : view(own_arrays_.at(number));
  }
  const var<word>& variable(int number) const {
    return own_arrays_.empty() ? place_.variable(number) : own_variables_.at(number);
  }
  const var<index_t>& count_variable(int number) const {
    return own_arrays_.empty() ? place_.count(number) : own_counts_.at(number - word_variables);
  }

  word_scalar value(const formula& given) const {
    const array_ref<word> array = whole(given.array);
    word_scalar a = leaf(given.a);
    const word_scalar b = leaf(given.b);
    const word_scalar c = leaf(given.c);
    switch (given.kind) {
    case formula_kind::plain:
      return a;
    case formula_kind::product:
      return a * b + c;
    case formula_kind::remainder:
      return a % b;
    case formula_kind::less:
      return cast<word>(a % b < c);
    case formula_kind::members: {
      const auto both = call(functions::paired{}, a, b, c);
      return 3U * both.member(&functions::two_words::first) + both.member(&functions::two_words::second);
    }
    case formula_kind::element:
      return array[a % b];
    case formula_kind::fixed_element:
      return array[given.a.literal] % b;
    default:
      return where(a % b < c, array[a % b], a);
    }
  }

  detail::scalar<bool> condition(const formula& given) const {
    return given.kind == formula_kind::less ? leaf(given.a) % leaf(given.b) < leaf(given.c)
                                            : cast<bool>(value(given));
  }

  count_scalar count(const formula& given) const {
    // `compile` would work out a remainder of literals, and refuse a count that is meant to fail at the
    // launch.
    if (given.kind == formula_kind::remainder && given.a.variable == no_variable)
      return as<index_t>(call(functions::unchanged{}, value(given)));
    if (given.kind != formula_kind::plain)
      return as<index_t>(value(given));
    return given.a.variable == no_variable ? as<index_t>(given.a.literal)
                                           : as<index_t>(count_variable(given.a.variable));
  }

  array_ref<word> array(const std::optional<window>& wanted) const {
    const window& given = wanted.value(); // NOLINT(bugprone-unchecked-optional-access): it throws.
    return remembered(windows_, given, [&] { return make_array(given); });
  }

  /// Calls `make` with what the function holds to reach `wanted`, and the array that the step declares.
  template <class Make>
  flow reaching(const std::optional<window>& wanted, reach how, const Make& make) const {
    const int number = wanted.value_or(window{}).array;
    if (how == reach::declared)
      return make(functions::declared_array{}, array(wanted));
    const array_ref<word> nothing = array(wanted).slice(0, 0);
    if (how == reach::captured)
      return make(functions::captured_array{{place_.address(program_, number), program_.array_size}},
                  nothing);
    return make(functions::linked_array{.link = place_.link(number), .size = program_.array_size}, nothing);
  }

  const workspace& place() const { return place_; }
  bool reuses() const { return program_.reuses; }

private:
  template <class Key, class Made, class Make>
  Made remembered(std::vector<std::pair<Key, Made>>& known, const Key& key, const Make& make) const {
    if (!reuses())
      return make();
    const auto found = std::ranges::find(known, key, &std::pair<Key, Made>::first);
    return found != known.end() ? found->second : known.emplace_back(key, make()).second;
  }

  array_ref<word> make_array(const window& given) const {
    array_ref<word> part = whole(given.array);
    if (given.on_device)
      part = part.slice(value(given.on_device->offset), value(given.on_device->count));
    return given.on_host ? part.slice(given.on_host->offset, given.on_host->count) : part;
  }

  template <class T, class Scalar>
  static detail::scalar<T> as(const Scalar& scalar) {
    return detail::scalar<T>(detail::value_as<T>(scalar));
  }

  word_scalar leaf(const operand& given) const {
    if (given.variable == param_variable && program_.has_param)
      return as<word>(place_.parameter());
    if (given.variable >= 0 && given.variable < word_variables)
      return as<word>(variable(given.variable));
    return remembered(literals_, given.literal, [&] { return as<word>(given.literal); });
  }

  const script& program_;
  const workspace& place_;
  std::vector<buffer<word>> own_arrays_;
  std::optional<array_ref<word>> moved_;
  std::vector<var<word>> own_variables_;
  std::vector<var<index_t>> own_counts_;
  mutable std::vector<std::pair<word, word_scalar>> literals_;
  mutable std::vector<std::pair<window, array_ref<word>>> windows_;
};

/// One statement, with its bodies already translated.
struct parts {
  const statement& source;
  const arguments& given;
  std::vector<flow> bodies;

  array_ref<word> from() const { return given.array(source.source); }
  array_ref<word> to() const { return given.array(source.target); }
  word_scalar value() const { return given.value(source.value); }
  detail::scalar<bool> condition() const { return given.condition(source.value); }
  const var<word>& variable() const { return given.variable(source.variable); }

  template <class Made>
  flow named(const Made& made) const {
    return flow(syntax_of(made.named(source.name)));
  }

  /// Calls `make` with the step's `over`, if it has one.
  template <class Make>
  flow over_elements(const Make& make) const {
    const auto extent = [&](const count_scalar& count) {
      return source.columns != 0 ? over(count, source.columns) : over(count);
    };
    const auto made = source.count ? make(extent(given.count(*source.count))) : make();
    return named(source.opaque ? made.opaque() : made);
  }

  template <class First, class Second, class Function>
  flow over_positions(const First& first, const Second& second, const Function& function) const {
    return over_elements(
        [&](const auto&... extent) { return each(extent..., first, second, position, value(), function); });
  }

  template <class Branch>
  flow with_fallback(const Branch& branch, std::size_t arms) const {
    return bodies.size() > arms ? named(branch.otherwise(bodies.back())) : named(branch);
  }

  flow with_settings(const detail::loop& plain) const {
    const detail::loop limited = source.up_to ? plain.up_to(given.count(*source.up_to)) : plain;
    const detail::loop checked =
        source.fail_after ? limited.fail_after(given.count(*source.fail_after)) : limited;
    return named(source.variable != no_variable ? checked.counting(variable()) : checked);
  }
};

flow checked_step(const parts& step) {
  if (step.source.variable == no_variable)
    return step.over_elements([&](const auto&... extent) {
      return each(extent..., inout(step.to()), position, step.value(), may_fail("as planned"),
                  functions::checked_in_place{});
    });
  return step.over_elements([&](const auto&... extent) {
    return sum(step.variable(), extent..., inout(step.to()), position, step.value(), may_fail("as planned"),
               functions::checked{});
  });
}

flow element_step(const parts& step) {
  const statement& source = step.source;
  switch (source.kind) {
  case kind::blend:
    return step.over_elements([&](const auto&... extent) {
      return each(extent..., in(step.from()), source.variant ? inout(step.to()) : out(step.to()),
                  step.value(), functions::blend{{}, source.variant});
    });
  case kind::stir:
    return step.over_elements([&](const auto&... extent) {
      return each(extent..., inout(step.to()), position, step.value(), functions::stir{});
    });
  case kind::copy:
    return step.named(copy(step.from(), step.to()));
  case kind::fill:
    return step.named(fill(step.to(), step.value()));
  case kind::flip:
    return step.named(flip(step.from(), step.to()));
  case kind::gather:
    return step.given.reaching(
        source.source, source.reaches, [&]<class Array>(Array held, const array_ref<word>& declared) {
          return step.over_positions(reads(declared), out(step.to()), functions::gather<Array>{{}, held});
        });
  case kind::scatter:
    return step.given.reaching(
        source.target, source.reaches, [&]<class Array>(Array held, const array_ref<word>& declared) {
          return step.over_positions(in(step.from()), writes(declared), functions::scatter<Array>{{}, held});
        });
  case kind::histogram:
    return source.variant ? step.over_positions(in(step.from()), adds(step.to()), functions::keyed{})
                          : step.over_positions(in(step.from()), updates(step.to()), functions::histogram{});
  case kind::tally:
    return step.over_positions(in(step.from()), updates(step.variable()), functions::tally{});
  case kind::checked:
    return checked_step(step);
  case kind::sum:
    return step.over_elements([&](const auto&... extent) {
      return sum(step.variable(), extent..., in(step.from()), step.value(), functions::scaled{});
    });
  default:
    return step.over_elements([&](const auto&... extent) {
      return maximum(step.variable(), extent..., inout(step.to()), step.value(), functions::advanced{});
    });
  }
}

flow grouped_step(const parts& step) {
  const index_t groups = step.source.columns;
  const count_scalar rows = step.given.count(step.source.count.value_or(formula{}));
  const auto into = [&](const auto& target, const auto& extent) {
    return step.named(sum(target, extent, in(step.from()), step.value(), functions::scaled{}));
  };
  const array_ref<word> results = step.to().slice(0, groups);
  if (step.source.kind == kind::sum_to_element)
    return into(results[groups - 1], over(rows, groups));
  if (step.source.kind == kind::sum_rows)
    return into(by_row(results), over(groups, rows));
  if (step.source.kind == kind::sum_columns)
    return into(by_column(results), over(rows, groups));
  const buffer<index_t> starts(step.given.place().owner(), groups + 1);
  return step.named(each(out(starts), position, rows, groups, functions::segment_start{})) >>
         (step.source.kind == kind::segmented_sum ? step.named(segmented_sum(step.from(), starts, results))
                                                  : into(by_segment(results, starts), over(rows, groups)));
}

flow grid_step(const parts& step) {
  const index_t columns = step.source.columns;
  const count_scalar rows = step.given.count(step.source.count.value_or(formula{}));
  const std::optional<index_t> known = detail::known_index(*value_of(rows));
  const auto shaped = [&](const array_ref<word>& whole) {
    return (known ? whole.slice(0, *known * columns) : whole.slice(0, rows * columns)).shaped(rows, columns);
  };
  const auto from_mdspan = [&] {
    word* const first =
        step.given.place().address(step.given.program(), step.source.source.value_or(window{}).array);
    return view(shaped_span<word, 2>(first, known.value_or(0), columns));
  };
  if (step.source.kind == kind::patch && step.source.variant)
    return step.named(
        each(inout(shaped(step.to()).row(step.value() % rows)), position, step.value(), functions::stir{}));
  if (step.source.kind == kind::patch)
    return step.named(each(inout(shaped(step.to()).window({0, 1}, {rows, columns - 1})), position,
                           step.value(), functions::stir{}));
  return step.named(each(out(shaped(step.to())),
                         neighbours<1>(step.source.variant ? from_mdspan() : shaped(step.from()),
                                       static_cast<boundary_rule>(columns % 3)),
                         step.value(), functions::stencil{}));
}

flow simulation_step(const parts& step) {
  const workspace& place = step.given.place();
  switch (step.source.kind) {
  case kind::draw:
    return step.named(each(inout(step.to()), draws(place.source()), step.value(), functions::draw{}));
  case kind::send:
    return step.named(send_to_host(reads(step.from()), step.value(),
                                   [&place](span<const word> all, word s) { place.hear(all, s); }));
  case kind::ask:
    return step.named(on_host(updates(step.to()), step.value(), [](span<word> all, word s) {
                        functions::once_array{}(all, s);
                      }).declared());
  default:
    return grid_step(step);
  }
}

flow algorithm_step(const parts& step) {
  switch (step.source.kind) {
  case kind::scan:
    return step.named(scan(step.from(), step.to()));
  case kind::scan_exclusive:
    return step.named(scan_exclusive(step.from(), step.to(), step.value()));
  case kind::select_if:
    return step.named(select_if(step.from(), step.to(), step.variable(), functions::no_multiple_of_three{}));
  default:
    return grouped_step(step);
  }
}

flow single_step(const parts& step) {
  const statement& source = step.source;
  const formula index = source.count.value_or(formula{});
  switch (source.kind) {
  case kind::assign:
    return source.variable < word_variables ? step.named(assign(step.variable(), step.value()))
                                            : step.named(assign(step.given.count_variable(source.variable),
                                                                step.given.count(source.value)));
  case kind::store:
    return index.kind == formula_kind::plain
               ? step.named(assign(step.to()[index.a.literal], step.value()))
               : step.named(assign(step.to()[step.given.value(index)], step.value()));
  case kind::once_variable:
    return step.named(once(updates(step.variable()), step.value(), functions::once_variable{}));
  default:
    return source.variant ? step.named(once(updates(step.to()), step.value(), may_fail("as planned"),
                                            functions::once_array{}))
                          : step.named(once(updates(step.to()), step.value(), functions::once_array{}));
  }
}

flow construct(const parts& made) {
  const std::vector<flow>& bodies = made.bodies;
  switch (made.source.kind) {
  case kind::require:
    return made.named(require(made.condition(), "as planned"));
  case kind::break_if:
    return made.named(break_if(made.condition()));
  case kind::when:
    return made.with_fallback(when(made.condition(), bodies[0]), 1);
  case kind::match:
    return made.with_fallback(match(made.value(), on<0>(bodies[0]), on<1, 4>(bodies[1]), on<3>(bodies[2])),
                              3);
  case kind::parallel:
    return bodies.size() == 2 ? made.named(parallel(bodies[0], bodies[1]))
                              : made.named(parallel(bodies[0], bodies[1], bodies[2]));
  case kind::loop_while:
    return made.with_settings(loop_while(made.condition(), bodies[0]));
  case kind::do_while:
    return made.with_settings(do_while(bodies[0], made.condition()));
  default:
    return made.with_settings(repeat(made.given.count(made.source.count.value_or(formula{})), bodies[0]));
  }
}

flow translate_body(const statements& body, const arguments& given);

flow translate_batch(const parts& made) {
  const auto length = static_cast<index_t>(made.given.program().array_size);
  const buffer<word> shared(made.given.place().owner(), most_problems * length);
  return made.named(
      batched(made.given.count(made.source.count.value_or(formula{})), [&](const var<index_t>& k) {
        arguments own = made.given.of_problem();
        const var<word> result(own.place().owner());
        const var<word> part(own.place().owner());
        flow all = assign(own.variable(1), made.value() + cast<word>(k));
        if (own.program().seed % 3 != 0)
          all = all >> own.move_first(shared.slice(k * length, length));
        all = all >> translate_body(made.source.bodies.front(), own);
        for (int number = 1; number < word_variables; ++number)
          all = all >> assign(result, result * 3U + own.variable(number));
        for (int number = 0; number < array_count; ++number)
          all = all >> sum(part, in(own.whole(number)), position, functions::weighed{}) >>
                assign(result, result + part);
        return all >> assign(made.to()[k], result);
      }));
}

flow translate_statement(const statement& source, const arguments& given) {
  parts made{.source = source, .given = given, .bodies = {}};
  if (source.kind == kind::batch)
    return translate_batch(made);
  for (const statements& body : source.bodies)
    made.bodies.push_back(translate_body(body, given));
  if (source.kind < kind::stencil)
    return source.kind <= kind::maximum ? element_step(made) : grouped_step(made);
  if (is_algorithm(source.kind))
    return algorithm_step(made);
  if (source.kind < kind::assign)
    return simulation_step(made);
  return source.kind < kind::require ? single_step(made) : construct(made);
}

flow translate_body(const statements& body, const arguments& given) {
  flow all;
  std::vector<flow> made;
  for (const statement& next : body) {
    const auto first = static_cast<std::size_t>(std::ranges::find(body, next) - body.begin());
    made.push_back(given.reuses() && first < made.size() ? made[first] : translate_statement(next, given));
    all = all >> made.back();
  }
  return all;
}

} // namespace

flow translate(const script& program, const workspace& place) {
  return translate_body(program.body, arguments(program, place));
}

} // namespace weft::differential
