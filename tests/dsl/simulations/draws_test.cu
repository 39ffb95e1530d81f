// Random numbers.
#include "support/assembly.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <set>

using namespace weft;
using namespace weft::testing;

namespace {

using word = std::uint64_t;

struct take_bits {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(word& target, random_stream stream) const { target = stream.bits<word>(); }
  WEFT_FN word operator()(random_stream stream) const { return stream.bits<word>(); }
};

/// The first 64 bits of an element, as the manual defines them.
word first_bits(word seed, word step, index_t element) {
  const auto block =
      detail::philox({{0, static_cast<std::uint32_t>(element), static_cast<std::uint32_t>(step),
                       static_cast<std::uint32_t>(step >> 32U)}},
                     seed);
  return block.words[0] | word{block.words[1]} << 32U;
}

/// Checks that no word repeats, and that half the bits agree between words that are `distance` apart.
void check_independent(const std::vector<word>& all, std::size_t distance) {
  INFO("distance ", distance);
  CHECK(std::set(all.begin(), all.end()).size() == all.size());
  double differing = 0;
  for (std::size_t index = distance; index < all.size(); ++index)
    differing += std::popcount(all[index] ^ all[index - distance]);
  const double bits = 64.0 * static_cast<double>(all.size() - distance);
  CHECK(std::fabs(differing - bits / 2) < 5 * std::sqrt(bits) / 2);
}

/// The same words under each setting, from the source's first state.
std::vector<word> drawn_alike(const flow& work, const random_source& source, const buffer<word>& results) {
  const random_state start = source.state();
  std::vector<word> first;
  under_each_setting(work, [&](const program& ready) {
    source.set_state(start);
    ready.run();
    first = first.empty() ? results.to_host() : first;
    CHECK(results.to_host() == first);
  });
  return first;
}

template <class T>
struct take_normals {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(T& first, T& second, T& third, random_stream stream) const {
    first = stream.normal<T>();
    second = stream.normal<T>();
    third = stream.normal<T>();
  }
};

template <class T>
void check_normal() {
  constexpr index_t count = 50'000;
  const auto sample = [&](device dev) {
    const buffer<T> all(dev, 3 * count);
    const auto rows = all.shaped(3, count);
    compile(dev, each(out(rows.row(0)), out(rows.row(1)), out(rows.row(2)), draws(random_source(dev, 3)),
                      take_normals<T>{}))
        .run();
    return all.to_host();
  };
  std::vector<T> all = sample(test_device());
  const std::vector<T> on_cpu = sample(cpu());
  double apart = 0;
  double products = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    apart = std::max<double>(apart, std::fabs(all[index] - on_cpu[index]));
    products += all[index] * all[(index + count) % all.size()];
  }
  const auto size = static_cast<double>(all.size());
  CHECK(apart < 64 * std::numeric_limits<T>::epsilon());
  CHECK(std::fabs(products) < 5 * std::sqrt(size));
  // Kolmogorov's distance. A true sample is past this bound once in a thousand.
  std::ranges::sort(all);
  double distance = 0;
  for (double below = 0; const T x : all)
    distance = std::max(distance, std::fabs(std::erfc(-x / std::numbers::sqrt2) / 2 - ++below / size));
  CHECK(distance < 1.95 / std::sqrt(size));
}

} // namespace

TEST_CASE("Philox4x32-10 gives the known answers of its authors' Random123") {
  using block = std::array<std::uint32_t, 4>;
  const auto answer = [](block counter, word key) {
    const var<detail::philox_block> held(test_device(), {{counter[0], counter[1], counter[2], counter[3]}});
    compile(test_device(), once(updates(held), key,
                                [] WEFT_FN(detail::philox_block & x, word k) { x = detail::philox(x, k); }))
        .run();
    return std::to_array(held.get().words);
  };
  CHECK(answer({}, 0) == block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(answer({~0U, ~0U, ~0U, ~0U}, ~word{0}) == block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(answer({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822) ==
        block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("steps, passes and elements get independent numbers, which no option changes") {
  const device dev = test_device();
  constexpr index_t size = 1001;
  const random_source source(dev, 0xABCDEF0123456789);
  const buffer<word> all(dev, index_t{3} * 2 * size);
  const var<index_t> pass(dev);
  const auto step = [&](int number) {
    return each(out(all.shaped(3, 2, size).row(pass).row(number)), draws(source), take_bits{});
  };
  const std::vector<word> found =
      drawn_alike(repeat(3, step(0) >> when(pass > 5, step(0)) >> step(1)).counting(pass), source, all);
  CHECK(found == tabulate<word>(all.size(), [](index_t i) {
          return first_bits(0xABCDEF0123456789, i / size, i % size);
        }));
  CHECK(source.state() == random_state{.seed = 0xABCDEF0123456789, .counter = 6});
  for (const index_t distance : {index_t{1}, size, 2 * size})
    check_independent(found, distance);
}

TEST_CASE("a reduction and a once draw as each does") {
  const device dev = test_device();
  const random_source source(dev, 5);
  const buffer<word> results(dev, 4);
  const var<word> single(dev);
  const flow work = sum(results[0], over(600), draws(source), take_bits{}) >>
                    sum(by_row(results.slice(1, 2)), over(2, 300), draws(source), take_bits{}) >>
                    once(updates(single), draws(source), take_bits{}) >> assign(results[3], single);
  std::vector<word> expected{0, 0, 0, first_bits(5, 2, 0)};
  for (index_t element = 0; element < 600; ++element) {
    expected[0] += first_bits(5, 0, element);
    expected[1 + element / 300] += first_bits(5, 1, element);
  }
  CHECK(drawn_alike(work, source, results) == expected);
}

TEST_CASE("a run can be resumed from a source's state") {
  const device dev = test_device();
  const buffer<word> all(dev, 50);
  const random_source first(dev, 9);
  const random_source second(dev, 0);
  const program original = compile(dev, each(out(all), draws(first), take_bits{}));
  original.run();
  const std::vector<word> before = all.to_host();
  second.set_state(first.state());
  original.run();
  const std::vector<word> after = all.to_host();
  CHECK(after != before);
  compile(dev, fill(all, 0) >> each(out(all), draws(second), take_bits{})).run();
  CHECK(all.to_host() == after);
}

TEST_CASE("the problems of a batch get independent numbers") {
  const device dev = test_device();
  const random_source shared(dev, 1);
  const buffer<word> all(dev, 2 * 40 * 6 * 30);
  const var<index_t> turn(dev);
  const flow work =
      repeat(
          2,
          batched(40,
                  [&](const var<index_t>& problem) {
                    const auto rows = all.shaped(2, 40, 6, 30).row(turn).row(problem);
                    const random_source own(dev, 2);
                    const var<index_t> pass(dev);
                    const auto mix_in_turn = [] WEFT_FN(word & x, index_t salt) {
                      x += static_cast<word>(salt) * 0x9E3779B97F4A7C15;
                    };
                    return repeat(2, each(out(rows.row(pass)), draws(shared), take_bits{})).counting(pass) >>
                           batched(3,
                                   [&](const var<index_t>& inner) {
                                     return each(out(rows.row(2 + inner)), draws(shared), take_bits{});
                                   }) >>
                           each(out(rows.row(5)), draws(own), take_bits{}) >>
                           each(inout(rows.row(5)), turn, mix_in_turn);
                  }))
          .counting(turn);
  const std::vector<word> found = drawn_alike(work, shared, all);
  CHECK(shared.state().counter == 2);
  for (const std::size_t distance : {1, 30, 60, 180})
    check_independent(found, distance);
}

TEST_CASE("uniform and integer draws keep to their ranges, are even, and have the CPU's bits") {
  constexpr int draws_made = 60'000;
  const auto tally = [&](device dev) {
    const buffer<int> counts(dev, 6 * 6);
    const var<word> digest(dev);
    const auto draw = [] WEFT_FN(random_stream stream, keyed_sums<int> to) {
      constexpr index_t third = 0x3000'0000'0000'0000;
      const auto single = stream.uniform<float>();
      const double wide = stream.uniform(-3.0, 3.0);
      to.add(static_cast<int>(single * 6), 1);
      to.add(6 + static_cast<int>(wide + 3), 1);
      to.add(12 + stream.integer(-2, 3) + 2, 1);
      // Of these two, a remainder or a plain product would favour some.
      to.add(18 + stream.integer(0U, 0xBFFF'FFFFU) % 6, 1);
      to.add(24 + (stream.integer(-2 * third, 2 * third - 1) % 6 + 6) % 6, 1);
      to.add(30 + stream.integer(word{0}, ~word{0}) % 6 + stream.integer<short>(0, 0), 1);
      return static_cast<word>(single * 0x1p24F) + static_cast<word>((wide + 3) * 0x1p60);
    };
    compile(dev, sum(digest, over(draws_made), draws(random_source(dev, 11)), adds(counts), draw)).run();
    return std::pair(counts.to_host(), digest.get());
  };
  const auto found = tally(test_device());
  CHECK(found == tally(cpu()));
  for (const int count : found.first)
    CHECK(std::abs(count - draws_made / 6) < 5 * std::sqrt(draws_made * 5 / 36.0));
}

TEST_CASE("normal draws are normal and uncorrelated, and are the CPU's but for rounding") {
  check_normal<float>();
  check_normal<double>();
}

TEST_CASE("numbers that would depend on the order of steps are refused") {
  const device dev = test_device();
  const random_source source(dev, 1);
  const buffer<word> all(dev, 8);
  const auto both = [&](const auto& first) {
    return flow(parallel(each(out(all.slice(first, 2)), draws(source), take_bits{}),
                         repeat(2, each(out(buffer<word>(dev, 2)), draws(source), take_bits{}))));
  };
  CHECK(refusal(both(0)) == doctest::Contains("draw from one source in different branches"));
  CHECK(refusal(batched(4, [&](const var<index_t>& problem) { return both(2 * problem); })) ==
        doctest::Contains("draw from one source"));
  CHECK(refusal(each(out(all), draws(source), draws(source),
                     [] WEFT_FN(word&, random_stream, random_stream) {})) == doctest::Contains("twice"));
}

TEST_CASE("steps that draw fuse, and keep their streams in registers" * cpu_only() * with_ptx()) {
  const random_source source(cpu(), 1);
  const buffer<float> x(cpu(), 100'000);
  const auto kick = each(inout(x), draws(source), [] WEFT_FN(float& v, random_stream r) {
    v += r.normal<float>() * static_cast<float>(r.integer(1, 6));
  });
  const flow work = repeat(100, kick >> kick);
  CHECK(lowered(work).count<detail::parallel_loop>() == 1);
  CHECK(lowered(work).explains("1 array in registers"));
  for (const int architecture : {75, 90})
    for (const std::string& report : assemble_all(work, {}, architecture))
      CHECK(report.find(" 0 bytes stack frame") != std::string::npos);
}
