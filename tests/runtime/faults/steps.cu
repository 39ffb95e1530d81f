#include "runtime/faults/steps.hpp"

#include "support/add_amount.hpp"

namespace weft::testing {
namespace {

template <std::size_t Bytes>
struct own_table {
  static constexpr bool runs_on_cpu = true;
  char entries[Bytes];
  WEFT_FN void operator()(int& target) const { target = entries[Bytes - 1] == 'x' ? 1 : 0; }
};

__global__ void add_one(int* total) {
  if (blockIdx.x == 0)
    ++*total;
}

void require_success(cudaError_t status) {
  if (status != cudaSuccess)
    throw error("a recorded call failed");
}

void enqueue_add_one(cudaStream_t stream, int* total) {
  void* argument = static_cast<void*>(&total);
  require_success(cudaLaunchKernel(add_one, 1, 1, &argument, 0, stream));
}

void record_allocation(cudaStream_t stream, int* total) {
  void* room = nullptr;
  require_success(cudaMallocAsync(&room, sizeof(int), stream));
  require_success(cudaFreeAsync(room, stream));
  enqueue_add_one(stream, total);
}

flow recorded_kernels(const var<int>& total, int count) {
  return capture(updates(total), [count](cudaStream_t stream, int* target) {
    for (int kernel = 0; kernel < count; ++kernel)
      enqueue_add_one(stream, target);
  });
}

} // namespace

flow add_to_all(const array_ref<int>& target, int amount) {
  return each(inout(target), amount, add_amount{});
}

flow shift_and_add(const array_ref<int>& to, const array_ref<int>& from) {
  return each(out(to), position, reads(from),
              [] WEFT_FN(int& own, index_t i, span<const int> all) { own = all[(i + 1) % all.size()] + 1; });
}

flow add_to_var(const var<int>& target, int amount) { return assign(target, target + amount); }

flow fail_unless(const var<int>& condition) { return require(condition, "on purpose"); }

flow copy_all(const array_ref<int>& from, const array_ref<int>& to) { return copy(from, to); }

template <std::size_t Bytes>
flow read_own_table(const var<int>& target) {
  own_table<Bytes> table{};
  table.entries[Bytes - 1] = 'x';
  return once(updates(target), table);
}
template flow read_own_table<4'000>(const var<int>&);
template flow read_own_table<40'000>(const var<int>&);
template flow read_own_table<100'000>(const var<int>&);

flow use_scratch(std::size_t bytes) { return launch_kernel(add_one, {}, scratch(bytes)); }

flow write_through_bad_pointer() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is meant to be wrong.
  return each(over(1), position, [] WEFT_FN(index_t i) { *reinterpret_cast<volatile int*>(8 + 8 * i) = 1; });
}

flow every_kind(const array_ref<int>& numbers, const var<int>& total) {
  const var<int> pass(gpu());
  const flow own_steps =
      fill(numbers, 1) >>
      repeat(3, match(pass, on<0, 1>(each(inout(numbers), 3, add_amount{})))).counting(pass) >>
      sum(total, in(numbers));
  const launch_config whole_device{.grid = full_occupancy, .cooperative = true, .priority = priority::high};
  return own_steps >> recorded_kernels(total, 1) >> add_to_var(total, 1) >>
         repeat(1, recorded_kernels(total, 2) >> launch_kernel(add_one, whole_device, total))
             .named("others") >>
         capture(updates(total), [](cudaStream_t stream, int* target) { record_allocation(stream, target); })
             .unguarded() >>
         on_host(total, [](int /*seen*/) {});
}

} // namespace weft::testing
