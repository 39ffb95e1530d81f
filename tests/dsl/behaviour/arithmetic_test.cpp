// Scalars give what C++ gives. This is no .cu file, so it also shows that none of them needs nvcc.
#include "support/workflows.hpp"

#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

using namespace weft;
using namespace weft::testing;

namespace {

template <class T>
std::vector<T> samples() {
  using limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<T, bool>)
    return {false, true};
  else if constexpr (std::is_floating_point_v<T>)
    return {0,
            -T{0},
            1,
            T{-2.5},
            T{100.75},
            T{1} / 3,
            limits::denorm_min(),
            limits::max(),
            limits::infinity(),
            limits::quiet_NaN()};
  else if constexpr (std::is_unsigned_v<T> && sizeof(T) != 2)
    return {0, 1, 7, 100, limits::max() / 2 + 1, limits::max()};
  else
    return {0,
            1,
            7,
            100,
            static_cast<T>(std::is_signed_v<T> ? -1 : 255),
            static_cast<T>(std::is_signed_v<T> ? -128 : 4000)};
}

template <class T>
bool is_same_number(T left, T right) {
  if constexpr (std::is_floating_point_v<T>)
    return std::isnan(left) ? std::isnan(right) : left == right && std::signbit(left) == std::signbit(right);
  else
    return left == right;
}

/// Collects formulas of two scalars, and works out each for every pair of samples, on the device and here.
template <class T>
class comparison {
public:
  /// `is_defined` says for which operands C++ has a result.
  template <class OnDevice, class OnHost, class Defined>
  void add(const char* name, const OnDevice& on_device, const OnHost& on_host, const Defined& is_defined) {
    using result = std::conditional_t<std::is_same_v<decltype(on_host(T{}, T{})), bool>, char,
                                      decltype(on_host(T{}, T{}))>;
    const buffer<result> results(test_device(), pairs_);
    const auto defined =
        tabulate<char>(pairs_, [&](index_t pair) { return is_defined(left_of(pair), right_of(pair)); });
    const buffer<char> wanted(test_device(), defined);
    const auto size = std::ssize(samples_);
    pass_ = pass_ >> when(wanted[pair_] != 0,
                          assign(results[pair_], cast<result>(on_device(cast<T>(held_[pair_ / size]),
                                                                        cast<T>(held_[pair_ % size])))));
    checks_.emplace_back([=, this] {
      const std::vector<result> found = results.to_host();
      for (index_t pair = 0; pair < pairs_; ++pair) {
        INFO(doctest::String(name), " of ", +left_of(pair), " and ", +right_of(pair), " in ", sizeof(T),
             " bytes is ", +found[pair]);
        if (defined[pair] != 0)
          CHECK(is_same_number(found[pair], static_cast<result>(on_host(left_of(pair), right_of(pair)))));
      }
    });
  }

  template <class Formula>
  void add(const char* name, const Formula& formula) {
    add(name, formula, formula, [](T /*left*/, T /*right*/) { return true; });
  }

  template <class... Targets>
  void add_casts() {
    (add(
         "a cast", [](const auto& from, const auto& /*unused*/) { return cast<Targets>(from); },
         [](T from, T /*unused*/) { return static_cast<Targets>(from); },
         [](T from, T /*unused*/) {
           return !std::is_floating_point_v<T> || !std::is_integral_v<Targets> ||
                          std::is_same_v<Targets, bool>
                      ? true
                      : from >= T{0} && static_cast<double>(from) < 127;
         }),
     ...);
  }

  void check() const {
    // The host would drive a launch for each formula and pair.
    const loop_form form = unless_instrumented(loop_form::automatic, loop_form::one_block);
    compile(test_device(), repeat(pairs_, pass_).counting(pair_), {.loops = form}).run();
    for (const std::function<void()>& check_one : checks_)
      check_one();
  }

private:
  using stored = std::conditional_t<std::is_same_v<T, bool>, char, T>;

  T left_of(index_t pair) const { return samples_[pair / std::ssize(samples_)]; }
  T right_of(index_t pair) const { return samples_[pair % std::ssize(samples_)]; }

  std::vector<T> samples_ = samples<T>();
  index_t pairs_ = std::ssize(samples_) * std::ssize(samples_);
  buffer<stored> held_{test_device(), std::vector<stored>(samples_.begin(), samples_.end())};
  var<index_t> pair_{test_device()};
  flow pass_;
  std::vector<std::function<void()>> checks_;
};

template <class T>
void check_operators() {
  comparison<T> all;
  all.add("+", std::plus{});
  all.add("-", std::minus{});
  all.add("*", std::multiplies{});
  all.add("==", std::equal_to{});
  all.add("!=", std::not_equal_to{});
  all.add("<", std::less{});
  all.add(">=", std::greater_equal{});
  all.add("&&", std::logical_and{});
  all.add("- and !", [](const auto& left, const auto& right) { return -left * !right; });
  const auto divides = [](T /*left*/, T right) { return std::is_floating_point_v<T> || right != T{0}; };
  all.add("/", std::divides{}, std::divides{}, divides);
  if constexpr (std::is_floating_point_v<T>) {
    all.add("sqrt and abs", [](const auto& left, const auto& right) {
      using std::abs, std::sqrt, weft::abs, weft::sqrt;
      return sqrt(left) - abs(right);
    });
  } else {
    all.add("%", std::modulus{}, std::modulus{}, divides);
    all.add("& | ^", [](const auto& left, const auto& right) {
      return (left & right) + (left | right) / 2 - (left ^ right) / 4;
    });
    all.add("<< >>", [](const auto& left, const auto& right) {
      return (left << (right & 7)) + (left >> (right & 3));
    });
  }
  all.template add_casts<bool, std::int8_t, std::uint16_t, int, unsigned, index_t, std::uint64_t, float,
                         double>();
  all.check();
}

template <std::size_t... Key>
flow match_on(const var<int>& key, const var<int>& chosen, std::index_sequence<Key...> /*all*/) {
  const auto arm = [&](int number) { return flow(assign(chosen, number)); };
  return match(key, on<int{Key} * 3>(arm(Key))...).otherwise(arm(-1));
}

} // namespace

TEST_CASE("operators and casts on integers") {
  check_operators<bool>();
  check_operators<std::int8_t>();
  check_operators<std::uint16_t>();
  check_operators<int>();
  check_operators<unsigned>();
  check_operators<index_t>();
  check_operators<std::uint64_t>();
}

TEST_CASE("operators and casts on floating-point numbers") {
  check_operators<float>();
  check_operators<double>();
}

TEST_CASE("a maths function needs no nvcc either") {
  const var<double> x(test_device(), 0.5);
  const var<float> y(test_device(), 2.0F);
  under_each_setting(repeat(3, assign(x, exp(log(x)) * pow(y, 3.0F) / 4)), [&](const program& compiled) {
    x.set(0.5);
    compiled.run();
    CHECK(x.get() == doctest::Approx(4));
  });
}

TEST_CASE("a match of 1,000 arms chooses any of them") {
  const var<int> key(test_device());
  const var<int> chosen(test_device());
  const program compiled = compile(test_device(), match_on(key, chosen, std::make_index_sequence<1000>{}));
  for (const auto& [given, wanted] : {std::pair{0, 0}, {1497, 499}, {2997, 999}, {1498, -1}, {-3, -1}}) {
    key.set(given);
    compiled.run();
    CHECK(chosen.get() == wanted);
  }
}
