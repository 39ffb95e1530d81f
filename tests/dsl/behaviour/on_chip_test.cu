// Whatever a resident loop keeps on chip, memory holds what its steps say wherever anything else can look.
#include "support/add_amount.hpp"
#include "support/workflows.hpp"

#include <array>
#include <chrono>

using namespace weft;
using namespace weft::testing;

namespace {

/// One element for each thread or fewer, a few in registers, more than those hold, and more than any chip.
std::vector<index_t> chip_sizes() {
  if (on_gpu() && !is_instrumented())
    return {1, 100, 1000, 5003, 20'011, 300'007};
  return {1, 100, 1000, 1801, 5003};
}

struct add_element {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& to, int from) const { to += from; }
};

struct take_mirrored {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& to, index_t i, span<const int> from) const { to = from[from.size() - 1 - i]; }
};

template <class T, int Count>
struct bundle {
  T parts[Count];

  friend bool operator==(const bundle&, const bundle&) = default;
};

struct count_in_last_part {
  static constexpr bool runs_on_cpu = true;
  template <class T, int Count>
  WEFT_FN void operator()(bundle<T, Count>& one) const {
    one.parts[Count - 1] += 1;
  }
};

template <class T, int Count>
void check_bundles(index_t size) {
  using element = bundle<T, Count>;
  const auto made = [&](int added) {
    return tabulate<element>(size, [=](index_t i) {
      element one{};
      for (int part = 0; part < Count; ++part)
        one.parts[part] = static_cast<T>(i % 50 + part + (part == Count - 1 ? added : 0));
      return one;
    });
  };
  const buffer<element> all(test_device(), made(0));
  compile(test_device(), repeat(9, each(inout(all), count_in_last_part{})).resident()).run();
  CHECK(all.to_host() == made(9));
}

/// Runs `work` under each setting with `a` counting from 0 and `b` zeroed, and calls `test` with the program.
template <class Work, class Test>
void for_each_size(const Work& work, const Test& test) {
  for (const index_t size : chip_sizes()) {
    INFO("size: ", size);
    const buffer<int> a(test_device(), size);
    const buffer<int> b(test_device(), size);
    under_each_setting(work(a, b), [&](const program& compiled) {
      a.copy_from(iota<int>(size));
      b.copy_from(std::vector<int>(size));
      test(compiled, a, b);
    });
  }
}

flow add_one(const array_ref<int>& to) { return each(inout(to), 1, add_amount{}); }
flow add_to(const array_ref<int>& to, const array_ref<int>& from) {
  return each(inout(to), in(from), add_element{});
}
flow mirror(const array_ref<int>& to, const array_ref<int>& from) {
  return each(out(to), position, reads(from), take_mirrored{});
}

} // namespace

TEST_CASE("elements of any size stay whole on chip" * with_ptx()) {
  for (const index_t size : chip_sizes()) {
    check_bundles<char, 1>(size);
    check_bundles<char, 7>(size);
    check_bundles<float, 3>(size);
    check_bundles<double, 4>(size);
  }
}

TEST_CASE("a failure leaves in memory what the steps before it did") {
  const var<int> pass(test_device());
  for_each_size(
      [&](const buffer<int>& a, const buffer<int>& b) {
        return repeat(9, add_one(a) >> require(pass < 3, "late") >> add_to(b, a)).counting(pass);
      },
      [](const program& compiled, const buffer<int>& a, const buffer<int>& b) {
        CHECK_ERROR(compiled.run(), device_error, "late");
        CHECK(a.to_host() == iota<int>(a.size(), 4));
        CHECK(b.to_host() == tabulate<int>(a.size(), [](index_t i) { return 3 * i + 6; }));
      });
}

TEST_CASE("a cancellation leaves in memory the passes that were counted") {
  for_each_size([](const buffer<int>& a,
                   const buffer<int>& /*b*/) { return loop_while(true, add_one(a)).named("loop"); },
                [](const program& compiled, const buffer<int>& a, const buffer<int>& /*b*/) {
                  const index_t passes = compiled.run(timeout(std::chrono::milliseconds(5))).passes("loop");
                  CHECK(a.to_host() == iota<int>(a.size(), passes));
                });
}

TEST_CASE("other threads see each change to an array that they gather from") {
  for_each_size([](const buffer<int>& a,
                   const buffer<int>& b) { return repeat(3, add_one(a) >> mirror(b, a) >> add_to(a, b)); },
                [](const program& compiled, const buffer<int>& a, const buffer<int>& b) {
                  compiled.run();
                  CHECK(a.to_host() == std::vector(a.size(), static_cast<int>(4 * a.size() + 10)));
                  CHECK(b.to_host() == std::vector(a.size(), static_cast<int>(2 * a.size() + 5)));
                });
}

TEST_CASE("slices that overlap, at the same start or another, are one memory") {
  for_each_size(
      [](const buffer<int>& a, const buffer<int>& b) {
        const index_t n = a.size();
        return repeat(5,
                      add_one(a) >> add_one(a.slice(0, n / 2)) >> add_one(b) >> add_one(b.slice(1, n - 1)));
      },
      [](const program& compiled, const buffer<int>& a, const buffer<int>& b) {
        compiled.run();
        CHECK(a.to_host() ==
              tabulate<int>(a.size(), [&](index_t i) { return i + (i < a.size() / 2 ? 10 : 5); }));
        CHECK(b.to_host() == tabulate<int>(b.size(), [](index_t i) { return i == 0 ? 5 : 10; }));
      });
}

TEST_CASE("a flip, and stores to single elements, reach the arrays of a resident loop") {
  const var<int> pass(test_device());
  for_each_size(
      [&](const buffer<int>& a, const buffer<int>& b) {
        return repeat(5,
                      add_one(a) >> assign(a[a.size() - 1 - pass % a.size()], -7) >> add_one(a) >> flip(a, b))
            .counting(pass);
      },
      [](const program& compiled, const buffer<int>& a, const buffer<int>& b) {
        std::array expected{a.to_host(), b.to_host()};
        for (index_t made = 0; made < 5; ++made) {
          for (int& element : expected[0])
            element += 2;
          expected[0][a.size() - 1 - made % a.size()] = -6;
          std::swap(expected[0], expected[1]);
        }
        compiled.run();
        CHECK(a.to_host() == expected[0]);
        CHECK(b.to_host() == expected[1]);
      });
}

TEST_CASE("a slot may be bound to an array that the loop also reads") {
  const slot<const int> given(chip_sizes().back());
  for_each_size(
      [&](const buffer<int>& a, const buffer<int>& b) {
        return repeat(4, add_to(b, a) >> each(inout(b), in(given), add_element{}));
      },
      [&](const program& compiled, const buffer<int>& a, const buffer<int>& b) {
        compiled.run(bind(given, a));
        CHECK(b.to_host() == tabulate<int>(b.size(), [](index_t i) { return 8 * i; }));
      });
}

TEST_CASE("a pointer, captured or hidden, sees and changes an array between a loop's steps") {
  const var<int*> hidden(test_device());
  const auto check = [&](const program& compiled, const buffer<int>& a, const buffer<int>& /*b*/) {
    hidden.set(a.data());
    compiled.run();
    std::vector expected = iota<int>(a.size(), 3);
    expected.back() = 8 * static_cast<int>(a.size()) + 6;
    CHECK(a.to_host() == expected);
  };
  const auto double_at = [] WEFT_FN(int* data, index_t i) { data[i] *= 2; };
  for_each_size(
      [&](const buffer<int>& a, const buffer<int>& /*b*/) {
        return repeat(3, add_one(a) >> once(hidden, a.size() - 1, double_at));
      },
      check);
  for_each_size(
      [&](const buffer<int>& a, const buffer<int>& /*b*/) {
        return repeat(3, add_one(a) >> once(a.data(), a.size() - 1, double_at));
      },
      check);
}

TEST_CASE("rows that the device chooses may be the same or apart, and other slices may overlap in any way") {
  const var<int> k(test_device());
  for (const index_t n : {33, 1000}) {
    for (const index_t stride : {n, n - 1}) {
      const buffer<int> all(test_device(), 5 * n);
      const auto part = [&](const auto& number) { return all.slice(number * stride, n); };
      std::vector expected = iota<int>(all.size());
      for (index_t made = 0; made < 4; ++made)
        for (const index_t number : {made, made + 1, index_t{1}})
          for (index_t i = 0; i < n; ++i)
            ++expected[number * stride + i];
      under_each_setting(repeat(4, add_one(part(k)) >> add_one(part(k + 1)) >> add_one(part(1))).counting(k),
                         [&](const program& compiled) {
                           all.copy_from(iota<int>(all.size()));
                           compiled.run();
                           CHECK(all.to_host() == expected);
                         });
    }
  }
}
