#include "runtime/launch/slow_steps.hpp"

#include <chrono>
#include <thread>

namespace weft::testing {
namespace {

WEFT_FN void take_20_ms() {
#ifdef __CUDA_ARCH__
  for (int millisecond = 0; millisecond < 20; ++millisecond)
    __nanosleep(1'000'000);
#else
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
#endif
}

__global__ void slow_store(int* target, int value) {
  take_20_ms();
  *target = value;
}

} // namespace

flow slow_copy(const array_ref<const int>& from, const array_ref<int>& to) {
  return once(reads(from), writes(to), [] WEFT_FN(span<const int> source, span<int> target) {
    take_20_ms();
    target[0] = source[0];
  });
}

flow slow_increment(const var<int>& target) {
  return once(updates(target), [] WEFT_FN(int& number) {
    take_20_ms();
    ++number;
  });
}

flow quick_copy(const array_ref<const int>& from, const array_ref<int>& to) { return copy(from, to); }

void enqueue_slow_store(int* target, int value, cudaStream_t stream) {
  slow_store<<<1, 1, 0, stream>>>(target, value);
}

} // namespace weft::testing
