#include "dsl/spelling/parts.hpp"

namespace weft::testing::WEFT_TEST_CODE {
namespace {

flow smooth(const array_ref<double>& to, const array_ref<double>& from) {
  return each(out(to), position, reads(from), [] WEFT_FN(double& y, index_t i, span<const double> x) {
    y = (x[i] + x[x.size() - 1 - i]) / 8;
  });
}

flow dot(const var<double>& total, const array_ref<double>& left, const array_ref<double>& right) {
  // The linker keeps one copy of the operator of `sum`, which could be that of a build with no PTX.
  return reduce(
      total, [] WEFT_FN(double x, double y) { return x + y; }, 0.0, in(left), in(right),
      [] WEFT_FN(double x, double y) { return x * y; });
}

flow add_scaled(const array_ref<double>& to, const var<double>& factor, const array_ref<double>& from) {
  return each(inout(to), factor, in(from), [] WEFT_FN(double& y, double a, double x) { y += a * x; });
}

} // namespace

solver_parts parts() { return {.smooth = smooth, .dot = dot, .add_scaled = add_scaled}; }

} // namespace weft::testing::WEFT_TEST_CODE
