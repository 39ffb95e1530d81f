#include "harness/weft_variants.hpp"
#include "heat/problem.hpp"

#include <weft/weft.hpp>

namespace bench::heat {
namespace {

using namespace weft;

struct mean_of_neighbours {
  __device__ void operator()(double& v, neighbourhood<double, 2> at) const {
    v = (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4;
  }
  __device__ void operator()(float& v, neighbourhood<float, 3> at) const {
    v = (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)) * (1.0F / 6);
  }
};

template <class T, int Rank, class... Sides>
void measure_diffusion(trial& current, problem<T, Rank>& solved, Sides... sides) {
  const auto now = view(solved.state(), solved.elements()).shaped(sides...);
  const auto next = buffer<T>(gpu(), solved.elements()).shaped(sides...);
  const auto step = each(out(next), neighbours<1>(now, boundary_rule::zero), mean_of_neighbours{});
  measure_passes(current, solved, repeat(solved.steps, step >> flip(now, next)).named("steps"), "steps");
}

} // namespace

void measure_weft(trial& current, plate& solved) {
  measure_diffusion(current, solved, solved.size, solved.size);
}
void measure_weft(trial& current, cube& solved) {
  measure_diffusion(current, solved, solved.size, solved.size, solved.size);
}

} // namespace bench::heat
