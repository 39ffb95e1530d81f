#include "decoder/cases.hpp"

#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "harness/weft_variants.hpp"

#include <decoder.hpp>

#include <cub/block/block_reduce.cuh>

namespace bench::decoder {
namespace {

using examples::language_model;

constexpr int vocabulary = 4096;
constexpr int most_tokens = 256;
constexpr int argmax_threads = 1024;

class problem final : public workload {
public:
  explicit problem(int hidden) : workload(hidden), model(hidden, vocabulary) {}

  void reset() override { tokens.copy_from(std::vector(most_tokens, -1)); }
  void check() const override { model.check(decoded(), most_tokens); }
  int units() const override { return static_cast<int>(decoded().size()); }

  const language_model model;
  const weft::buffer<int> tokens{weft::gpu(), most_tokens};

private:
  std::vector<int> decoded() const {
    std::vector<int> all = tokens.to_host();
    std::erase(all, -1);
    return all;
  }
};

struct progress {
  int token;
  int count;
  int running;
};

__global__ void activate(float* state, const float* mixed, const float* embedding, int hidden,
                         const progress* made) {
  for_each_index(hidden, [&](int i) { state[i] = tanhf(mixed[i] + embedding[made->token * hidden + i]); });
}

/// For the first thread.
__device__ int best_token(const float* logits, int count) {
  using candidate = cub::KeyValuePair<int, float>;
  using reducer = cub::BlockReduce<candidate, argmax_threads>;
  __shared__ reducer::TempStorage room; // NOLINT(bugprone-dynamic-static-initializers): it has none.
  candidate best{0, -INFINITY};
  for_each_index(vocabulary, [&](int i) {
    best = cub::ArgMax{}(best, candidate{i, language_model::score(logits[i], i, count)});
  });
  return reducer(room).Reduce(best, cub::ArgMax{}).key;
}

__device__ void count_token(progress& made, const pass_role& role) {
  end_pass(role, made.running, ++made.count < most_tokens && made.token != language_model::end_token);
}

__global__ void __launch_bounds__(argmax_threads) choose_token(const float* logits, progress* made) {
  const int token = best_token(logits, made->count);
  if (is_first_thread())
    made->token = token;
}

__global__ void __launch_bounds__(argmax_threads)
    finish_token(const float* logits, int* tokens, progress* made) {
  const int token = best_token(logits, made->count);
  if (is_first_thread() && made->running != 0) {
    tokens[made->count] = made->token = token;
    count_token(*made, {});
  }
}

__global__ void append(int* tokens, const progress* made) { tokens[made->count] = made->token; }

__global__ void decide(progress* made, pass_role role) { count_token(*made, role); }

void measure_baselines(trial& current, problem& sequence, const weft::cublas_handle& blas) {
  cudaStream_t stream = current.stream();
  const int hidden = sequence.size;
  const device_array<float> recurrent(sequence.model.recurrent);
  const device_array<float> embedding(sequence.model.embedding);
  const device_array<float> output(sequence.model.output);
  const device_array<float> state(hidden);
  const device_array<float> mixed(hidden);
  const device_array<float> logits(vocabulary);
  const device_array<std::byte> workspace(weft::cublas_handle::workspace_bytes);
  const device_array<progress> made(1);
  cublasHandle_t handle = blas.on(stream, workspace.data(), CUBLAS_POINTER_MODE_HOST);

  const auto multiply = [&](const device_array<float>& matrix, const device_array<float>& target) {
    const float one = 1;
    const float zero = 0;
    weft::check_status(cublasSgemv(handle, CUBLAS_OP_T, hidden, static_cast<int>(target.size()), &one,
                                   matrix.data(), hidden, state.data(), 1, &zero, target.data(), 1));
  };
  const auto find_logits = [&] {
    multiply(recurrent, mixed);
    enqueue(stream, shape_for(hidden), activate, state.data(), mixed.data(), embedding.data(), hidden,
            made.data());
    multiply(output, logits);
  };
  const auto fused_step = [&](pass_role /*role*/) {
    find_logits();
    enqueue(stream, {.threads = argmax_threads}, finish_token, logits.data(), sequence.tokens.data(),
            made.data());
  };
  const auto step = [&](pass_role role) {
    find_logits();
    enqueue(stream, {.threads = argmax_threads}, choose_token, logits.data(), made.data());
    enqueue(stream, one_thread, append, sequence.tokens.data(), made.data());
    enqueue(stream, one_thread, decide, made.data(), role);
  };
  const hooks around{.before = [&] {
    state.clear();
    made.upload({{.token = language_model::first_token, .count = 0, .running = 1}});
  }};
  current.measure("host_loop", sequence, host_loop(stream, &made.data()->running, step), around);
  current.measure("hand_plain", sequence, while_loop(stream, step), around);
  current.measure_best("hand_captured", sequence, captured_loops(stream, &made.data()->running, fused_step),
                       around);
}

} // namespace

void measure(trial& current, const input& given) {
  problem sequence(given.size);
  const weft::cublas_handle blas(weft::gpu());
  measure_flow(current, sequence,
               examples::decode(weft::gpu(), sequence.model, examples::cublas_product{blas}, sequence.tokens,
                                weft::var<int>(weft::gpu())));
  measure_baselines(current, sequence, blas);
}

} // namespace bench::decoder
