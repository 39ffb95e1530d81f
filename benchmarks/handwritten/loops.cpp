#include "handwritten/loops.hpp"

#include "handwritten/graph.hpp"

#include <memory>
#include <utility>

namespace bench {
namespace {

constexpr int unrolled_passes = 16;

action while_node(cudaStream_t stream, int passes, bool programmatic, const pass_function& pass) {
  return graph_launcher(stream, [&](chain& root) {
    const cudaGraphConditionalHandle handle = root.make_handle(1);
    root.add_conditional(handle, cudaGraphCondTypeWhile, 1).front().capture(stream, [&] {
      for (int copy = 1; copy <= passes; ++copy)
        pass({.handle = handle,
              .sets_condition = copy == passes,
              .guarded = passes > 1,
              .programmatic = programmatic});
    });
  });
}

} // namespace

action host_loop(cudaStream_t stream, const int* running, pass_function pass) {
  return [still_running = reader_of(stream, running), pass = std::move(pass)] {
    do {
      pass({});
    } while (still_running() != 0);
  };
}

action while_loop(cudaStream_t stream, const pass_function& pass) {
  return while_node(stream, 1, false, pass);
}

form unrolled_loop(cudaStream_t stream, bool programmatic, const pass_function& pass) {
  return {.name = programmatic ? "unrolled, programmatic" : "unrolled",
          .run = while_node(stream, unrolled_passes, programmatic, pass)};
}

action captured(cudaStream_t stream, const action& work) {
  return graph_launcher(stream, [&](const chain& root) { root.capture(stream, work); });
}

std::vector<form> captured_loops(cudaStream_t stream, const int* running, const pass_function& pass) {
  std::vector<form> forms;
  for (const int passes : {1, 4, 16, 64}) {
    const action launch = captured(stream, [&] {
      for (int copy = 0; copy < passes; ++copy)
        pass({.guarded = passes > 1});
    });
    forms.push_back({.name = std::to_string(passes) + " a graph",
                     .run = host_loop(stream, running, [=](pass_role) { launch(); })});
  }
  return forms;
}

} // namespace bench
