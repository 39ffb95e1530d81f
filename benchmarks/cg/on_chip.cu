#include "cg/on_chip.hpp"
#include "handwritten/enqueue.hpp"
#include "handwritten/sums.hpp"

#include <cuda/atomic>

#include <memory>

// A block has a run of neighbouring cells. Any operator could stand here, so all of p goes through memory.
namespace bench::cg {
namespace {

/// Half of a block's part of a sum, beside the number of that sum. Its arrival is the barrier.
using marked_half = unsigned long long;
constexpr int most_posting_blocks = 128;

template <int Threads, int Blocks>
class team_sums {
public:
  __device__ explicit team_sums(marked_half* board) : board_(board) {}

  /// With `orders`, it also shows each block what the others wrote.
  __device__ double operator()(double value, bool orders = false) {
    value = in_block<warps>(value);
    if constexpr (Blocks > 1) {
      marked_half* const row = board_ + std::size_t{++round_ % 2} * 2 * Blocks;
      if (threadIdx.x == 0)
        post(row + std::size_t{2} * blockIdx.x, value, orders);
      __syncwarp();
      value = in_block<(Blocks + 31) / 32>(
          threadIdx.x < Blocks ? await(row + std::size_t{2} * threadIdx.x, orders) : 0);
    }
    return value;
  }

private:
  static constexpr int warps = Threads / 32;
  using shared_half = cuda::atomic_ref<marked_half, cuda::thread_scope_device>;

  /// Over the first `Warps` warps, with one barrier.
  template <int Warps>
  __device__ double in_block(double value) {
    double* const parts = warp_parts() + (half_ ^= warps);
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0)
      parts[threadIdx.x / 32] = value;
    __syncthreads();
    if constexpr (Warps > 8)
      return warp_sum(threadIdx.x % 32 < Warps ? parts[threadIdx.x % 32] : 0);
    double total = parts[0];
    for (int warp = 1; warp < Warps; ++warp)
      total += parts[warp];
    return total;
  }

  static __device__ double* warp_parts() {
    __shared__ double parts[2 * warps]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
    return parts;
  }

  __device__ void post(marked_half* halves, double value, bool orders) const {
    if (orders)
      cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_device);
    const marked_half mark = marked_half{round_} << 32;
    shared_half(halves[0]).store(mark | static_cast<unsigned>(__double2hiint(value)),
                                 cuda::memory_order_relaxed);
    shared_half(halves[1]).store(mark | static_cast<unsigned>(__double2loint(value)),
                                 cuda::memory_order_relaxed);
  }

  __device__ double await(marked_half* halves, bool orders) const {
    marked_half high = 0;
    marked_half low = 0;
    do {
      high = shared_half(halves[0]).load(cuda::memory_order_relaxed);
      low = shared_half(halves[1]).load(cuda::memory_order_relaxed);
    } while (high >> 32 != round_ || low >> 32 != round_);
    if (orders)
      cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_device);
    return __hiloint2double(static_cast<int>(high), static_cast<int>(low));
  }

  marked_half* board_;
  unsigned round_ = 0;
  int half_ = 0;
};

template <int Side, int Threads, int Each>
struct on_chip_shape {
  static constexpr int cells = Side * Side;
  static constexpr int share = Threads * Each;
  static constexpr int blocks = cells / share;
  /// One block has p there. Several have x and r, if they would crowd the registers.
  static constexpr bool spills = blocks > 1 && Each > 4;
  static constexpr int shared_cells = (blocks == 1 ? cells : 0) + (spills ? 2 * share : 0);
  static_assert(blocks <= most_posting_blocks && blocks <= Threads);
};

template <int Side, int Threads, int Each>
__global__ void __launch_bounds__(Threads)
    // NOLINTNEXTLINE(readability-non-const-parameter): the sums write it.
    solve_on_chip(linear_system system, progress* state, marked_half* board) {
  using shape = on_chip_shape<Side, Threads, Each>;
  extern __shared__ double chip[]; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  team_sums<Threads, shape::blocks> total(board);
  double* const p = shape::blocks == 1 ? chip : system.p;
  double own_p[Each];
  double q[Each];
  double in_registers[2][Each];
  const auto vector = [&](int which, int k) -> double& {
    return shape::spills ? chip[(which * Each + k) * Threads + threadIdx.x] : in_registers[which][k];
  };
  const auto for_own = [&](const auto& work) {
#pragma unroll
    for (int k = 0; k < Each; ++k)
      work(k, static_cast<int>(blockIdx.x * shape::share + threadIdx.x) + k * Threads, vector(0, k),
           vector(1, k));
  };

  for_own([&](int k, int i, double& x, double& r) {
    x = system.x[i];
    r = system.r[i];
    p[i] = own_p[k] = system.p[i];
  });
  double rr = state->rr;
  int iterations = 0;
  do {
    if constexpr (shape::blocks == 1)
      __syncthreads();
    else
      total(0, true);
    double part = 0;
    for_own([&](int k, int i, double&, double&) {
      part += own_p[k] * (q[k] = laplacian(p, i, Side, shape::cells));
    });
    const double alpha = rr / total(part);
    part = 0;
    for_own([&](int k, int, double& x, double& r) {
      x += alpha * own_p[k];
      r -= alpha * q[k];
      part += r * r;
    });
    const double next = total(part);
    const double beta = next / rr;
    for_own([&](int k, int i, double&, const double& r) { p[i] = own_p[k] = r + beta * own_p[k]; });
    rr = next;
  } while (goes_on(system, ++iterations, rr));
  for_own([&](int, int i, const double& x, double&) { system.x[i] = x; });
  if (blockIdx.x == 0 && threadIdx.x == 0)
    state->iterations = iterations;
}

template <int Side, int Threads, int Each>
void add_on_chip(std::vector<form>& forms, cudaStream_t stream, const linear_system& system,
                 progress* state) {
  using shape = on_chip_shape<Side, Threads, Each>;
  constexpr int bytes = shape::shared_cells * int{sizeof(double)};
  if (system.side != Side || shape::blocks > multiprocessor_count() ||
      bytes >= gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))
    return;
  const auto kernel = solve_on_chip<Side, Threads, Each>;
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  const launch_shape launch{.blocks = shape::blocks,
                            .threads = Threads,
                            .kind = shape::blocks > 1 ? launch_kind::cooperative : launch_kind::plain,
                            .shared_bytes = bytes};
  const auto board = std::make_shared<device_array<marked_half>>(4 * most_posting_blocks);
  forms.push_back(
      {.name = "on chip, " + std::to_string(shape::blocks) + " x " + std::to_string(Threads), .run = [=] {
         if (shape::blocks > 1)
           board->clear(stream);
         enqueue(stream, launch, kernel, system, state, board->data());
       }});
}

} // namespace

std::vector<form> on_chip_forms(cudaStream_t stream, const linear_system& system, progress* state) {
  std::vector<form> forms;
  add_on_chip<32, 128, 8>(forms, stream, system, state);
  add_on_chip<32, 256, 4>(forms, stream, system, state);
  add_on_chip<256, 256, 2>(forms, stream, system, state);
  add_on_chip<256, 256, 4>(forms, stream, system, state);
  add_on_chip<1024, 512, 16>(forms, stream, system, state);
  add_on_chip<1024, 1024, 8>(forms, stream, system, state);
  return forms;
}

} // namespace bench::cg
