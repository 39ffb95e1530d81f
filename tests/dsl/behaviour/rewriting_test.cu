// What pasting rewrites in a function's PTX: divisions by known numbers, small stack frames, and indices.
#include "support/assembly.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <random>

using namespace weft;
using namespace weft::testing;

namespace {

template <class T>
struct divide_twice {
  static constexpr bool runs_on_cpu = true;
  T held;
  WEFT_FN void operator()(T& quotient, T& remainder, T dividend, T given) const {
    quotient = dividend / held;
    remainder = dividend % given;
  }
};

/// Both ends of the range, zero, and multiples of `divisor`, each with its neighbours.
template <class T>
std::vector<T> dividends_for(T divisor) {
  std::vector<T> all;
  std::mt19937_64 random(divisor); // NOLINT(cert-msc51-cpp): a failure has to repeat.
  std::vector<T> centres{0, std::numeric_limits<T>::min(), std::numeric_limits<T>::max(),
                         static_cast<T>(std::numeric_limits<T>::max() / divisor * divisor)};
  while (centres.size() < 100)
    centres.push_back(static_cast<T>(random() >> (random() % 2 * 40)) / divisor * divisor);
  for (const T centre : centres)
    for (const int step : {-1, 0, 1})
      all.push_back(static_cast<T>(static_cast<std::uint64_t>(centre) + static_cast<std::uint64_t>(step)));
  return all;
}

template <class T>
struct triple {
  T of[3];
};

/// One index is known at `compile`, and the other differs from thread to thread.
template <class T>
struct move_member {
  static constexpr bool runs_on_cpu = true;
  int from;
  WEFT_FN void operator()(triple<T>& element, int position) const {
    element.of[position % 3] += element.of[from];
  }
};

struct add_neighbours {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(double& total, int position, span<const double> all) const {
    total = (position >= 5 ? all[position - 5] : 0) + (position < 99 ? all[position + 1] : 0);
  }
};

} // namespace

TEST_CASE_TEMPLATE("a division by a known number is exact", T, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  const device dev = test_device();
  for (const T divisor : {T{1}, T{2}, T{3}, T{7}, T{32}, T{641}, T{1023}, T{1} << 30, T{0x7fffffff},
                          std::numeric_limits<T>::max()}) {
    INFO("divisor: ", divisor);
    const std::vector<T> given = dividends_for(divisor);
    const buffer<T> dividends(dev, given);
    const buffer<T> quotients(dev, given.size());
    const buffer<T> remainders(dev, given.size());
    const var<T> lowest(dev, std::numeric_limits<T>::min());
    const var<T> quotient(dev);
    const var<T> remainder(dev);
    compile(dev, repeat(2, each(out(quotients), out(remainders), in(dividends), divisor,
                                divide_twice<T>{divisor}) >>
                               assign(quotient, (lowest + 100) / divisor) >>
                               assign(remainder, (lowest + 100) % divisor)))
        .run();
    CHECK(quotients.to_host() ==
          tabulate<T>(std::ssize(given), [&](index_t i) { return given[i] / divisor; }));
    CHECK(remainders.to_host() ==
          tabulate<T>(std::ssize(given), [&](index_t i) { return given[i] % divisor; }));
    CHECK(quotient.get() == (lowest.get() + 100) / divisor);
    CHECK(remainder.get() == (lowest.get() + 100) % divisor);
  }
}

TEST_CASE("no such division is left in the PTX, nor one for a row or a column" * cpu_only() * with_ptx()) {
  const buffer<index_t> first(cpu(), 1023 * 5);
  const buffer<index_t> second(cpu(), first.size());
  const flow work = repeat(9, each(over(5, 1023), out(first), out(second), column_position, index_t{10},
                                   divide_twice<index_t>{7}));
  for (const std::string& text : print_kernels(lowered(work).plan, large_gpu()))
    for (const char* const opcode : {"div.s", "div.u", "rem.s", "rem.u"})
      CHECK(text.find(opcode) == std::string::npos);
  CHECK(!assemble_all(work, {}, 75).empty());
}

TEST_CASE_TEMPLATE("a function may index the members of its element", T, float, index_t) {
  const auto start = [](index_t i) { return triple<T>{{static_cast<T>(i), 1, 1000}}; };
  const buffer<triple<T>> elements(test_device(), tabulate<triple<T>>(100, start));
  const flow work = repeat(2, each(inout(elements), position, move_member<T>{1}));
  compile(test_device(), work).run();
  for (int i = 0; const triple<T>& found : elements.to_host()) {
    triple<T> expected = start(i);
    for (int pass = 0; pass < 2; ++pass)
      move_member<T>{1}(expected, i);
    CHECK(std::ranges::equal(found.of, expected.of));
    ++i;
  }
}

TEST_CASE("that takes no stack" * cpu_only() * with_ptx()) {
  const buffer<triple<double>> elements(cpu(), 100);
  for (const std::string& report :
       assemble_all(repeat(9, each(inout(elements), position, move_member<double>{1})), {}, 90))
    CHECK(report.find(" 0 bytes stack frame") != std::string::npos);
}

TEST_CASE("an index may be an int position plus a constant") {
  const buffer<double> source(test_device(),
                              tabulate<double>(100, [](index_t i) { return static_cast<double>(i * i); }));
  const buffer<double> totals(test_device(), 100);
  compile(test_device(), repeat(2, each(out(totals), position, reads(source), add_neighbours{}))).run();
  CHECK(totals.to_host() == tabulate<double>(100, [](index_t i) {
          return static_cast<double>((i >= 5 ? (i - 5) * (i - 5) : 0) + (i < 99 ? (i + 1) * (i + 1) : 0));
        }));
}
