#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "handwritten/sums.hpp"
#include "programs/denoise/problem.hpp"

namespace bench::denoise {
namespace {

__global__ void update_pixels(picture shape, float* u, const float* noisy, const float2* p, float* change) {
  float part = 0;
  for_each_index(shape.pixels(), [&](int i) {
    part += shape.update_pixel(u[i], noisy[i], p, i / shape.columns, i % shape.columns);
  });
  add_to_total(change, part);
}

__global__ void update_field(picture shape, float2* p, const float* u) {
  for_each_index(shape.pixels(),
                 [&](int i) { shape.update_dual(p[i], u, i / shape.columns, i % shape.columns); });
}

} // namespace

void measure_captured(trial& current, problem& solved) {
  constexpr int passes = 16;
  cudaStream_t stream = current.stream();
  const device_array<float2> p(solved.elements());
  const device_array<float> changes(passes);
  const launch_shape shape = shape_for(solved.elements());
  const action some = captured(stream, [&] {
    changes.clear(stream);
    for (int pass = 0; pass < passes; ++pass) {
      enqueue(stream, shape, update_pixels, solved.shape, solved.state(), solved.noisy.data(), p.data(),
              changes.data() + pass);
      enqueue(stream, shape, update_field, solved.shape, p.data(), solved.state());
    }
  });
  const auto solve =
      until_small(stream, some, passes, changes.data() + passes - 1, solved.shape.tolerance(), most_passes);
  current.measure("hand_captured", solved, [&] {
    p.clear(stream);
    solved.report_passes(solve());
  });
}

} // namespace bench::denoise
