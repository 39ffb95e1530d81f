#include "runtime/integration/steps.hpp"

#include "support/add_amount.hpp"

using namespace weft;
using namespace weft::testing;

namespace {

__global__ void add_one(int* x) { ++*x; }

} // namespace

void testing::enqueue_increment(int* x, cudaStream_t stream) { add_one<<<1, 1, 0, stream>>>(x); }

flow testing::set_to_one(const buffer<int>& x) { return fill(x, 1); }

flow testing::double_below(const buffer<int>& x, int limit) {
  return loop_while(x[0] < limit, each(inout(x), x[0], add_amount{})).named("double");
}

flow testing::choose_by(const var<int>& key, const flow& arm) {
  return match(key, on<-4>(arm), on<2, 7>(arm));
}
