#include "harness/weft_variants.hpp"
#include "programs/denoise/problem.hpp"

#include <weft/weft.hpp>

namespace bench::denoise {
namespace {

using namespace weft;

flow remove_noise(device dev, picture shape, const array_ref<float>& noisy, const array_ref<float>& u) {
  const buffer<float2> p(dev, shape.pixels());
  const var<float> change(dev);
  const auto pixels = sum(
      change, over(shape.rows, shape.columns), inout(u), in(noisy), reads(p), row_position, column_position,
      [shape] WEFT_FN(float& pixel, float given, span<const float2> dual, int row, int column) {
        return shape.update_pixel(pixel, given, dual, row, column);
      });
  const auto field = each(over(shape.rows, shape.columns), inout(p), reads(u), row_position, column_position,
                          [shape] WEFT_FN(float2 & dual, span<const float> all, int row, int column) {
                            shape.update_dual(dual, all, row, column);
                          });
  return fill(p, float2{}) >>
         do_while(pixels >> field, change > shape.tolerance()).up_to(most_passes).named("passes");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  const int n = solved.elements();
  measure_passes(current, solved,
                 remove_noise(gpu(), solved.shape, view(solved.noisy.data(), n), view(solved.state(), n)),
                 "passes");
}

} // namespace bench::denoise
