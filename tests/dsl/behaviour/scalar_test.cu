#include "support/workflows.hpp"

#include <cmath>
#include <limits>

using namespace weft;
using namespace weft::testing;

TEST_CASE("scalar operators mean what they do in C++") {
  const var<int> a(test_device(), -17);
  const var<int> b(test_device(), 5);
  const var<int> lowest(test_device(), std::numeric_limits<int>::min());
  const buffer<std::int64_t> results(test_device(), 8);
  const auto work = assign(results[0], a + b * 2 - (-b)) >> assign(results[1], a / b * 10 + a % b) >>
                    assign(results[2], ((b << 3 | 3) ^ (~a & 24)) >> 1) >>
                    assign(results[3], (a < b) + (a <= b) * 2 + (a > b) * 4 + (b >= 5) * 8 + (a == b) * 16 +
                                           (a != b) * 32) >>
                    assign(results[4], cast<int>(where(!(a > 0) || b == 0, min(a, b), max(a, 7.0)))) >>
                    assign(results[5], cast<std::int64_t>(abs(a)) << 40) >> assign(results[6], lowest % -1) >>
                    assign(results[7], cast<int>(b / 2.0 * 10));
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(results.to_host() ==
          std::vector<std::int64_t>{-2, -32, 29, 43, -17, std::int64_t{17} << 40, 0, 25});
  });
}

TEST_CASE("maths functions and call work on scalars") {
  const var<double> x(test_device(), 2.25);
  const var<double> y(test_device());
  const var<bool> finite(test_device());
  const double shift = 0.5;
  const auto shifted = [=] WEFT_FN(double value, int times) { return value + shift * times; };
  const auto work = assign(y, call(shifted, sqrt(x) + pow(x, 2) + floor(log(exp(x))), 3)) >>
                    assign(finite, isfinite(y) && !isnan(y));
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(y.get() == doctest::Approx(1.5 + 5.0625 + 2 + 1.5));
    CHECK(finite.get());
  });
}

TEST_CASE("&&, || and where evaluate only what they need") {
  const buffer<int> a(test_device(), {1, 2, 3});
  const var<int> outside(test_device(), 3);
  const var<int> result(test_device());
  const auto work = assign(result, (outside < 3 && a[outside] > 0) + (outside >= 3 || a[outside] > 0) * 10 +
                                       where(outside < 3, a[outside], 100));
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(result.get() == 110);
  });
}

TEST_CASE("values last between launches, a copied var is the same var, and once runs once") {
  const var<int> total(test_device());
  const var<int> same = total; // NOLINT(performance-unnecessary-copy-initialization): the copy is the point.
  const buffer<int> wide(test_device(), 5000);
  const auto add = once(updates(same), 10, [] WEFT_FN(int& target, int amount) { target += amount; });
  under_each_setting(repeat(3, fill(wide, total) >> add >> assign(total, total + 1) >> add),
                     [&](const program& compiled) {
                       total.set(0);
                       compiled.run();
                       compiled.run();
                       CHECK(total.get() == 126);
                       CHECK(wide.to_host() == std::vector<int>(5000, 105));
                     });
}

TEST_CASE("a NaN in a convergence test behaves as it does in C++") {
  const buffer<double> errors(test_device(), 3000);
  const var<double> residual(test_device());
  const var<int> until_small(test_device());
  const var<int> until_converged(test_device());
  const var<int> arms(test_device());
  const auto spoil =
      assign(errors[2999], std::numeric_limits<double>::quiet_NaN()) >> sum(residual, in(errors));
  const auto work =
      assign(residual, 1.0) >> loop_while(residual > 1e-9, spoil).up_to(9).counting(until_small) >>
      loop_while(!(residual <= 1e-9), spoil).up_to(9).counting(until_converged) >> assign(arms, 0) >>
      when(residual, assign(arms, arms + 1)) >> when(residual == residual + 0, assign(arms, arms + 10));
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(until_small.get() == 1);
    CHECK(until_converged.get() == 9);
    CHECK(arms.get() == 1);
  });
}
