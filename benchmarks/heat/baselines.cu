#include "handwritten/copy.hpp"
#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "heat/problem.hpp"

namespace bench::heat {
namespace {

__global__ void average_neighbours(int side, const double* from, double* to, bool programmatic) {
  await_previous_kernel(programmatic);
  for_each_index(side * side, [&](int i) {
    const int row = i / side;
    const int column = i - row * side;
    to[i] = ((row > 0 ? from[i - side] : 0) + (row + 1 < side ? from[i + side] : 0) +
             (column > 0 ? from[i - 1] : 0) + (column + 1 < side ? from[i + 1] : 0)) /
            4;
  });
}

class copied_floats final : public workload {
public:
  copied_floats(int side, std::size_t count)
      : workload(side), source(std::vector(count, 1.0F)), target(count) {}

  void reset() override { target.clear(); }
  void check() const override { require_equal(target.download(), source.download()); }

  device_array<float> source;
  device_array<float> target;
};

} // namespace

void measure_captured(trial& current, plate& solved) {
  cudaStream_t stream = current.stream();
  const device_array<double> other(solved.elements());
  std::vector<form> forms;
  for (const bool programmatic : {false, true}) {
    if (programmatic && !built_for_sm_90(address_of(average_neighbours)))
      continue;
    for (const launch_shape shape : {shape_for(solved.elements()), covering(solved.elements())}) {
      const action all = captured(stream, [&] {
        for (int step = 0; step < solved.steps; ++step)
          enqueue(stream, with_early_start(shape, programmatic), average_neighbours, solved.size,
                  step % 2 == 0 ? solved.state() : other.data(),
                  step % 2 == 0 ? other.data() : solved.state(), programmatic);
      });
      forms.push_back(
          {.name = std::to_string(shape.blocks) + (programmatic ? " blocks, programmatic" : " blocks"),
           .run = [&solved, all] {
             all();
             solved.report_passes(solved.steps);
           }});
    }
  }
  current.measure_best("hand_captured", solved, forms);
}

void measure_copy(trial& current, int side, std::size_t bytes) {
  copied_floats copied(side, bytes / sizeof(float));
  current.measure_best("copy", copied, copy_forms(current.stream(), copied.source, copied.target));
}

} // namespace bench::heat
