// An expression's type holds only the set of its operations, and its shape is data. So a tree chosen at run
// time, given the type that holds every operation used here, is what a user's typed expression would be.
// Statements that are erased by themselves get the kernel of their family, and cannot fuse with the others.
#include "proof/translate.hpp"

#include "proof/functions.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <variant>

namespace weft::proof {
namespace {

using detail::expression;
using detail::operations_of;
using detail::syntax_ptr;
using detail::united;
using kind = statement_kind;

template <class T>
using any_scalar = detail::scalar<detail::leaf<T>>;
using word_scalar = any_scalar<word>;

/// One formula of each kind, in the order of `formula_kind`. None is a step, so making them all does no harm.
auto each_formula(const array_ref<word>& array, word index, const word_scalar& a, const word_scalar& b,
                  const word_scalar& c) {
  return std::tuple(a, a * b + c, a % b, a % b < c, array[a % b], array[index] % b,
                    where(a % b < c, array[a % b], a));
}

template <class Tuple>
struct formula_types;

template <class... Scalars>
struct formula_types<std::tuple<Scalars...>> {
  using any = std::variant<Scalars...>;
  using values = united<detail::operations_for<detail::code_as<word, Scalars>>...>;
  using conditions = united<detail::condition_operations<Scalars>...>;

  static any choose(formula_kind chosen, const std::tuple<Scalars...>& all) {
    return std::array{any(std::get<Scalars>(all))...}[static_cast<std::size_t>(chosen)];
  }
};

using formulas =
    formula_types<decltype(each_formula(std::declval<array_ref<word>>(), 0, std::declval<word_scalar>(),
                                        std::declval<word_scalar>(), std::declval<word_scalar>()))>;
using remainder_scalar = decltype(std::declval<word_scalar>() % word{});
using fixed_element_scalar = decltype(std::declval<array_ref<word>>()[0] % word{});
using device_slice = decltype(std::declval<array_ref<word>>().slice(std::declval<remainder_scalar>(),
                                                                    std::declval<remainder_scalar>()));

/// What the scalars and arrays of any statement may need.
using argument_operations = united<formulas::values, detail::index_operations<remainder_scalar>,
                                   detail::index_operations<fixed_element_scalar>,
                                   decltype(in(std::declval<device_slice>()))::operations>;

/// What the maker numbered `chosen` returns, in a type that has the operations of them all.
template <class... Makers>
auto pick(int chosen, const Makers&... makers) {
  syntax_ptr made;
  static_cast<void>(((chosen-- == 0 && (made = syntax_of(makers()))) || ...));
  return expression<united<operations_of<std::invoke_result_t<Makers>>...>>(made);
}

int distance(kind first, kind last) { return static_cast<int>(last) - static_cast<int>(first); }

/// The scalars and arrays of statements. Their types forget the operations that work them out.
class arguments {
public:
  arguments(const script& program, const workspace& place) : program_(program), place_(place) {}

  formulas::any typed(const formula& given) const {
    const word index = given.kind == formula_kind::fixed_element ? given.a.literal : 0;
    return formulas::choose(given.kind, each_formula(place_.array(program_, given.array), index,
                                                     leaf(given.a), leaf(given.b), leaf(given.c)));
  }

  remainder_scalar remainder(const formula& given) const { return leaf(given.a) % leaf(given.b); }

  word_scalar value(const formula& given) const {
    return std::visit([](const auto& scalar) { return as<word>(scalar); }, typed(given));
  }

  any_scalar<index_t> count(const formula& given) const {
    if (given.kind == formula_kind::remainder)
      return as<index_t>(remainder(given));
    if (given.kind == formula_kind::fixed_element)
      return as<index_t>(std::get<fixed_element_scalar>(typed(given)));
    return given.a.variable == no_variable ? as<index_t>(given.a.literal)
                                           : as<index_t>(place_.count(given.a.variable));
  }

  array_ref<word> array(const std::optional<window>& wanted) const {
    const window& given = wanted.value(); // NOLINT(bugprone-unchecked-optional-access): it throws.
    return remembered(windows_, given, [&] { return make_array(given); });
  }

  const workspace& place() const { return place_; }
  bool reuses() const { return program_.reuses; }
  span<const word> raw(int array) const { return {place_.address(program_, array), program_.array_size}; }

private:
  template <class Key, class Made, class Make>
  Made remembered(std::vector<std::pair<Key, Made>>& known, const Key& key, const Make& make) const {
    if (!reuses())
      return make();
    const auto found = std::ranges::find(known, key, &std::pair<Key, Made>::first);
    return found != known.end() ? found->second : known.emplace_back(key, make()).second;
  }

  array_ref<word> make_array(const window& given) const {
    array_ref<word> part = place_.array(program_, given.array);
    if (given.on_device)
      part = array_ref<word>(detail::array_value(
          part.slice(remainder(given.on_device->offset), remainder(given.on_device->count))));
    return given.on_host ? part.slice(given.on_host->offset, given.on_host->count) : part;
  }

  template <class T, class Scalar>
  static any_scalar<T> as(const Scalar& scalar) {
    return any_scalar<T>(detail::leaf_term(detail::value_as<T>(scalar)));
  }

  word_scalar leaf(const operand& given) const {
    if (given.variable == param_variable && program_.has_param)
      return as<word>(place_.parameter());
    if (given.variable != no_variable)
      return as<word>(place_.variable(given.variable));
    return remembered(literals_, given.literal, [&] { return as<word>(given.literal); });
  }

  const script& program_;
  const workspace& place_;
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
  const var<word>& variable() const { return given.place().variable(source.variable); }

  auto extent(const any_scalar<index_t>& count) const {
    return source.columns != 0 ? over(count, source.columns) : over(count);
  }

  /// Calls `make` with the step's `over`, if it has one.
  template <class Make>
  auto sweep(const Make& make) const {
    const auto made = source.count ? make(extent(given.count(*source.count))) : make();
    return source.opaque ? made.opaque() : made;
  }

  template <class Make>
  expression<formulas::conditions> testing(const Make& make) const {
    return expression<formulas::conditions>(std::visit(
        [&](const auto& condition) { return syntax_of(make(condition)); }, given.typed(source.value)));
  }
};

auto elementwise_step(const parts& step) {
  return pick(
      distance(kind::blend, step.source.kind),
      [&] {
        return step.sweep([&](const auto&... extent) {
          return each(extent..., in(step.from()), step.source.variant ? inout(step.to()) : out(step.to()),
                      step.value(), functions::blend{{}, step.source.variant});
        });
      },
      [&] {
        return step.sweep([&](const auto&... extent) {
          return each(extent..., inout(step.to()), position, step.value(), functions::stir{});
        });
      },
      [&] { return copy(step.from(), step.to()); }, [&] { return fill(step.to(), step.value()); },
      [&] { return flip(step.from(), step.to()); });
}

auto checked_step(const parts& step) {
  const auto plain = [&](const auto&... extent) {
    return each(extent..., inout(step.to()), position, step.value(), may_fail("as planned"),
                functions::checked_in_place{});
  };
  const auto summed = [&](const auto&... extent) {
    return sum(step.variable(), extent..., inout(step.to()), position, step.value(), may_fail("as planned"),
               functions::checked{});
  };
  return pick(
      step.source.variable == no_variable ? 0 : 1, [&] { return step.sweep(plain); },
      [&] { return step.sweep(summed); });
}

auto reaching_step(const parts& step) {
  const auto over_positions = [&](const auto& first, const auto& second, const auto& function) {
    return step.sweep([&](const auto&... extent) {
      return each(extent..., first, second, position, step.value(), function);
    });
  };
  return pick(
      distance(kind::gather, step.source.kind),
      [&] {
        const bool raw = step.source.variant;
        const int array = step.source.source.value_or(window{}).array;
        return over_positions(reads(raw ? step.from().slice(0, 0) : step.from()), out(step.to()),
                              functions::gather{{}, raw ? step.given.raw(array) : span<const word>{}});
      },
      [&] { return over_positions(in(step.from()), writes(step.to()), functions::scatter{}); },
      [&] { return over_positions(in(step.from()), updates(step.to()), functions::histogram{}); },
      [&] { return over_positions(in(step.from()), updates(step.variable()), functions::tally{}); },
      [&] { return checked_step(step); },
      [&] {
        return step.sweep([&](const auto&... extent) {
          return sum(step.variable(), extent..., in(step.from()), step.value(), functions::scaled{});
        });
      },
      [&] {
        return step.sweep([&](const auto&... extent) {
          return maximum(step.variable(), extent..., inout(step.to()), step.value(), functions::advanced{});
        });
      });
}

auto single_step(const parts& step) {
  const statement& source = step.source;
  const formula index = source.count.value_or(formula{});
  return pick(
      distance(kind::assign, source.kind),
      [&] {
        return source.variable < word_variables
                   ? assign(step.variable(), step.value())
                   : assign(step.given.place().count(source.variable), step.given.count(source.value));
      },
      [&] {
        return pick(
            index.kind == formula_kind::plain ? 0 : 1,
            [&] { return assign(step.to()[index.a.literal], step.value()); },
            [&] { return assign(step.to()[step.given.remainder(index)], step.value()); });
      },
      [&] { return once(updates(step.variable()), step.value(), functions::once_variable{}); },
      [&] {
        return pick(
            source.variant ? 1 : 0,
            [&] { return once(updates(step.to()), step.value(), functions::once_array{}); },
            [&] {
              return once(updates(step.to()), step.value(), may_fail("as planned"), functions::once_array{});
            });
      });
}

template <class Branch>
auto with_fallback(const Branch& branch, const std::vector<flow>& bodies, std::size_t arms) {
  return expression<operations_of<Branch>>(bodies.size() > arms ? syntax_of(branch.otherwise(bodies.back()))
                                                                : syntax_of(branch));
}

template <class Loop>
Loop with_settings(const Loop& plain, const parts& loop) {
  const statement& source = loop.source;
  const Loop limited = source.up_to ? plain.up_to(loop.given.count(*source.up_to)) : plain;
  const Loop checked = source.fail_after ? limited.fail_after(loop.given.count(*source.fail_after)) : limited;
  return source.variable != no_variable ? checked.counting(loop.variable()) : checked;
}

auto construct(const parts& made) {
  const std::vector<flow>& bodies = made.bodies;
  const auto finish_loop = [&](const auto& loop) {
    return with_settings(detail::loop<detail::operation_set<>>(syntax_of(loop)), made);
  };
  return pick(
      distance(kind::require, made.source.kind),
      [&] { return made.testing([](const auto& holds) { return require(holds, "as planned"); }); },
      [&] { return made.testing([](const auto& holds) { return break_if(holds); }); },
      [&] {
        return made.testing(
            [&](const auto& holds) { return with_fallback(when(holds, bodies[0]), bodies, 1); });
      },
      [&] {
        return with_fallback(match(made.given.remainder(made.source.value), on<0>(bodies[0]),
                                   on<1, 4>(bodies[1]), on<3>(bodies[2])),
                             bodies, 3);
      },
      [&] {
        return bodies.size() == 2 ? parallel(bodies[0], bodies[1])
                                  : parallel(bodies[0], bodies[1], bodies[2]);
      },
      [&] {
        return made.testing([&](const auto& holds) { return finish_loop(loop_while(holds, bodies[0])); });
      },
      [&] {
        return made.testing([&](const auto& holds) { return finish_loop(do_while(bodies[0], holds)); });
      },
      [&] {
        return finish_loop(repeat(made.given.count(made.source.count.value_or(formula{})), bodies[0]));
      });
}

// GCC 12 cannot parse what nvcc makes of the two in one alias.
template <class... Steps>
struct able_to_run {
  using type = expression<united<argument_operations, operations_of<Steps>...>>;
};
template <auto... Families>
using expression_of = able_to_run<std::invoke_result_t<decltype(Families), parts&>...>::type;

template <class Expression, class Step>
flow finish(const Step& step, const statement& source) {
  const Expression typed = Expression(syntax_of(step)).named(source.name);
  return source.erased ? flow(typed) : flow(syntax_of(typed));
}

flow translate_body(const statements& body, const arguments& given);

flow translate_statement(const statement& source, const arguments& given) {
  parts made{.source = source, .given = given, .bodies = {}};
  for (const statements& body : source.bodies)
    made.bodies.push_back(translate_body(body, given));
  // Each family is one more kernel to compile, and two are enough to keep steps apart.
  using elementwise = expression_of<elementwise_step, construct>;
  using reaching = expression_of<reaching_step, single_step>;
  if (source.kind < kind::gather)
    return finish<elementwise>(elementwise_step(made), source);
  if (source.kind < kind::assign)
    return finish<reaching>(reaching_step(made), source);
  if (source.kind < kind::require)
    return finish<reaching>(single_step(made), source);
  return finish<elementwise>(construct(made), source);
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
  const flow untyped = translate_body(program.body, arguments(program, place));
  using everything = expression_of<elementwise_step, reaching_step, single_step, construct>;
  return program.piecemeal ? untyped : flow(everything(syntax_of(untyped)));
}

} // namespace weft::proof
