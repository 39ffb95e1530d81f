// Device code for the readers to start from: a closure, a variable, a call, a loop and a string.
#include "device_code_sample.hpp"

#include <weft/weft.hpp>

#include <cstdio>

namespace weft::testing {
namespace {

__constant__ int bias;

__device__ __noinline__ int triangle(const int* from, int count) {
  int total = 0;
#pragma unroll 1
  for (int index = 0; index < count; ++index)
    total += from[index];
  return total;
}

struct sample_function {
  const int* table;
  int count;

  __device__ void operator()(int& to, index_t i, span<const int> from) const {
    to = triangle(table, count) + from[i] + bias;
    if (to < 0)
      std::printf("%d\n", to);
  }
};

} // namespace

const void* sample_fat_binary() {
  using namespace detail;
  const function_type& function = function_of<
      element_call<sample_function, element_output<int>, position_input, whole_array<const int>>>();
  return function.find(function.snippet).fat_binary;
}

} // namespace weft::testing
