// All that device code may do works in a step's function, whether that is pasted or runs as a kernel of its
// own.
#include "support/assembly.hpp"
#include "support/increment.hpp"

#include <cuda/atomic>
#include <cuda/std/array>

#include <cassert>
#include <cmath>
#include <cstdio>

using namespace weft;
using namespace weft::testing;

namespace {

__constant__ int constant_addend;
__device__ int device_counter;
__device__ int device_table[4] = {3, 5, 7, 11};

WEFT_FN __noinline__ int rabbits(int n) {
  return n < 2 ? n : rabbits(n - 1) + rabbits(n - 2);
} // NOLINT(misc-no-recursion)
WEFT_FN __noinline__ int doubled(int x) { return 2 * x; }
WEFT_FN __noinline__ int negated(int x) { return -x; }

struct any_device {
  static constexpr bool runs_on_cpu = true;
};

// Each adds something to its element. The CPU has no device variable, and only assembles the first three.
struct add_constant : any_device {
  WEFT_FN void operator()([[maybe_unused]] int& x) const {
    NV_IF_TARGET(NV_IS_DEVICE, (x += constant_addend;))
  }
};
struct add_from_table : any_device {
  WEFT_FN void operator()([[maybe_unused]] int& x) const {
    NV_IF_TARGET(NV_IS_DEVICE, (x += device_table[x & 3] + device_counter;))
  }
};
struct bump_counter : any_device {
  WEFT_FN void operator()(int& /*x*/) const { NV_IF_TARGET(NV_IS_DEVICE, (atomicAdd(&device_counter, 1);)) }
};
struct print_if_negative : any_device {
  WEFT_FN void operator()(int& x) const {
    assert(x != -5);
    if (x++ < 0)
      std::printf("# an element was %d\n", x - 1);
  }
};
struct add_recursively : any_device {
  WEFT_FN void operator()(int& x) const { x += rabbits(x & 7); }
};
struct add_by_pointer : any_device {
  WEFT_FN void operator()(int& x) const {
    int (*volatile chosen)(int) = x % 2 == 0 ? doubled : negated;
    x += chosen(3);
  }
};
struct add_from_heap : any_device {
  WEFT_FN void operator()(int& x) const {
    auto* const room = static_cast<volatile int*>(std::malloc(sizeof(int)));
    if (room == nullptr)
      return;
    *room = 4;
    x += *room;
    std::free(const_cast<int*>(room));
  }
};
struct add_maths : any_device {
  WEFT_FN void operator()(int& x) const {
    x += static_cast<int>(std::lround(std::hypot(3.0 * x, 4.0 * x) - 5 * x + 10 * std::sin(x * 1e6)));
  }
};
struct add_from_stack : any_device {
  WEFT_FN void operator()(int& x) const {
    int squares[40];
    for (int k = 0; k < 40; ++k)
      squares[k] = k * k + x;
    x += squares[x % 40] % 5;
  }
};
template <std::size_t Count>
struct add_from_closure : any_device {
  cuda::std::array<int, Count> entries;

  WEFT_FN void operator()(int& x) const {
    x += entries[static_cast<std::size_t>(x) % Count] + entries[Count - 1];
  }
};
struct add_warp_size : any_device {
  WEFT_FN void operator()(int& x) const {
    NV_IF_ELSE_TARGET(NV_IS_DEVICE, (x += __popc(__ballot_sync(~0U, 1));), (x += 32;))
  }
};
struct add_own_index : any_device {
  WEFT_FN void operator()(int& x) const {
    NV_IF_ELSE_TARGET(NV_IS_DEVICE, (x += threadIdx.x < blockDim.x ? 1 : 0;), (x += 1;))
  }
};
struct count_lanes : any_device {
  WEFT_FN void operator()(int& x) const {
    NV_IF_ELSE_TARGET(NV_IS_DEVICE, (x += __ballot_sync(__activemask(), 1) != 0 ? 1 : 0;), (x += 1;))
  }
};
/// Each element becomes the position of the first in its warp.
struct take_first_lane : any_device {
  WEFT_FN void operator()(int& x, index_t i) const {
    NV_IF_ELSE_TARGET(NV_IS_DEVICE,
                      (x = __shfl_sync(~0U, static_cast<int>(i), 0) + (threadIdx.x < blockDim.x ? 0 : 1);),
                      (x = static_cast<int>(i / 32 * 32);))
  }
};
struct reverse_by_ldg : any_device {
  WEFT_FN void operator()(int& to, index_t i, span<const int> from) const {
    const int* const place = &from[from.size() - 1 - static_cast<std::size_t>(i)];
    NV_IF_ELSE_TARGET(NV_IS_DEVICE, (to = __ldg(place) + 1;), (to = *place + 1;))
  }
};

template <std::size_t Count>
add_from_closure<Count> closure_of() {
  add_from_closure<Count> made{};
  for (std::size_t index = 0; index < Count; ++index)
    made.entries[index] = static_cast<int>(index % 13);
  return made;
}

constexpr index_t element_count = 2048;
constexpr int pass_count = 3;

/// Runs `function` between two other steps in a loop, and compares with what `on_host` makes of each element.
template <class Function, class Reference>
void check_in_loop(const Function& function, const Reference& on_host) {
  const buffer<int> numbers(test_device(), element_count);
  const flow step = each(inout(numbers), increment{});
  const std::vector<int> wanted = tabulate<int>(element_count, [&](index_t i) {
    auto x = static_cast<int>(i);
    for (int pass = 0; pass < pass_count; ++pass) {
      on_host(++x);
      ++x;
    }
    return x;
  });
  under_each_setting(repeat(pass_count, step >> each(inout(numbers), function) >> step),
                     [&](const program& compiled) {
                       numbers.copy_from(iota<int>(element_count));
                       compiled.run();
                       CHECK(numbers.to_host() == wanted);
                     });
}

template <class... Functions>
void check_each_in_loop(const Functions&... functions) {
  (check_in_loop(functions, functions), ...);
}

template <class Function>
flow looped(const Function& function) {
  const buffer<int> numbers(cpu(), element_count);
  return repeat(100, each(inout(numbers), increment{}) >> each(inout(numbers), function) >>
                         each(inout(numbers), function));
}

template <class... Functions>
void check_pasted(const Functions&... functions) {
  for (const flow& work : {looped(functions)...}) {
    const lowered made(work);
    INFO(explain(made.plan.program));
    CHECK(outline(made.graph) == "kernel");
    CHECK(assemble_all(work, {}, 90).size() == 1);
  }
}

} // namespace

TEST_CASE("a function may print, call through a pointer, allocate and use the maths library") {
  check_each_in_loop(print_if_negative{}, add_by_pointer{}, add_from_heap{}, add_maths{}, add_from_stack{});
}

// synccheck reports divergent threads at the barrier after a recursive call, in a plain CUDA kernel too.
TEST_CASE("a function may recurse" * uninstrumented()) { check_each_in_loop(add_recursively{}); }

TEST_CASE("a function may hold a table of any size") {
  check_each_in_loop(closure_of<5>(), closure_of<120>(), closure_of<3000>());
}

TEST_CASE("a function may use its warp and its thread's index") {
  check_each_in_loop(add_warp_size{}, add_own_index{});
}

TEST_CASE("a warp has neighbouring elements however many there are, and may be partly empty") {
  for (const index_t size :
       {index_t{1000}, on_gpu() && !is_instrumented() ? index_t{3'000'000} : index_t{20'000}}) {
    const buffer<int> numbers(test_device(), size);
    under_each_setting(
        repeat(2, each(out(numbers), position, take_first_lane{})), [&](const program& compiled) {
          compiled.run();
          CHECK(numbers.to_host() == tabulate<int>(size, [](index_t i) { return i / 32 * 32; }));
        });
  }
}

TEST_CASE("a function is pasted beside idle lanes only if it waits for none of them" * cpu_only()) {
  const buffer<int> ragged(cpu(), 1000);
  const buffer<int> large(cpu(), 1 << 22);
  CHECK(
      lowered(repeat(9, each(inout(ragged), add_warp_size{}))).explains("its own: it waits for whole warps"));
  CHECK(lowered(repeat(9, each(inout(ragged), count_lanes{}))).explains("  resident in"));
  CHECK_FALSE(any_node(
      lowered(each(out(large), position, take_first_lane{})).plan.program.nodes, [](const detail::node& one) {
        return one.is<detail::parallel_loop>() && one.as<detail::parallel_loop>()->vectorised;
      }));
}

TEST_CASE("a function sees the variables of its own module, as the host last set them" * gpu_only()) {
  for (const int addend : {2, 9}) {
    REQUIRE(cudaMemcpyToSymbol(constant_addend, &addend, sizeof addend) == cudaSuccess);
    REQUIRE(cudaMemcpyToSymbol(device_counter, &addend, sizeof addend) == cudaSuccess);
    check_in_loop(add_constant{}, [=](int& x) { x += addend; });
    check_in_loop(add_from_table{}, [=](int& x) { x += std::array{3, 5, 7, 11}[x & 3] + addend; });
  }
}

TEST_CASE("a step sees what the step before it wrote to a __device__ variable" * gpu_only()) {
  const buffer<int> numbers(gpu(), element_count);
  const flow pass =
      fill(numbers, 0) >> each(inout(numbers), bump_counter{}) >> each(inout(numbers), add_from_table{});
  under_each_setting(repeat(pass_count, pass), [&](const program& compiled) {
    int counted = 0;
    REQUIRE(cudaMemcpyToSymbol(device_counter, &counted, sizeof counted) == cudaSuccess);
    compiled.run();
    REQUIRE(cudaMemcpyFromSymbol(&counted, device_counter, sizeof counted) == cudaSuccess);
    CHECK(counted == pass_count * element_count);
    CHECK(numbers.to_host() == std::vector<int>(element_count, counted + 3));
  });
}

TEST_CASE("__ldg sees what an earlier step of the same loop wrote") {
  const buffer<int> a(test_device(), element_count);
  const buffer<int> b(test_device(), element_count);
  const flow pass = each(out(b), position, reads(a), reverse_by_ldg{}) >>
                    each(out(a), position, reads(b), reverse_by_ldg{});
  under_each_setting(repeat(50, pass), [&](const program& compiled) {
    a.copy_from(iota<int>(element_count));
    compiled.run();
    CHECK(a.to_host() == iota<int>(element_count, 100));
  });
}

TEST_CASE("most of these are pasted into one kernel that assembles" * cpu_only()) {
  check_pasted(add_constant{}, add_from_table{}, bump_counter{}, print_if_negative{}, add_recursively{},
               add_from_heap{}, add_maths{}, add_from_stack{}, closure_of<120>(), closure_of<3000>(),
               add_warp_size{});
  CHECK(lowered(looped(add_maths{})).explains("  fused with each 2"));
  CHECK(lowered(looped(add_constant{})).explains("  fused with each 2"));
}

TEST_CASE("explain says why a function is not pasted" * cpu_only()) {
  CHECK(lowered(looped(add_own_index{}))
            .explains("runs as a kernel of its own: it reads a thread's or a block's index"));
  CHECK(lowered(looped(add_by_pointer{})).explains("runs as a kernel of its own: it"));
}

TEST_CASE("the function of once, and one in a scalar, runs a single time in a kernel of its own too") {
  const buffer<int> calls(test_device(), 1);
  const var<int> before(test_device());
  const auto count = [] WEFT_FN(int* counter) {
    return cuda::atomic_ref<int, cuda::thread_scope_device>(*counter).fetch_add(1);
  };
  const flow alone = once(updates(calls), [count] WEFT_FN(span<int> all) { count(all.data()); });
  for (const flow& work : {alone, flow(repeat(1, alone)), flow(assign(before, call(count, calls.data())))})
    under_each_setting(work, [&](const program& compiled) {
      calls.copy_from(std::vector{0});
      compiled.run();
      CHECK(calls.to_host().front() == 1);
    });
}
