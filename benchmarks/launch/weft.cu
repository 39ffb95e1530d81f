#include "harness/weft_variants.hpp"
#include "launch/problem.hpp"

#include <weft/weft.hpp>

#include <chrono>
#include <optional>
#include <stop_token>
#include <utility>

namespace bench::launch {
namespace {

using namespace weft;

struct set_to_ramp {
  __device__ void operator()(float& element, index_t i, float offset) const {
    element = ramp(static_cast<int>(i), offset);
  }
};

template <class Offset>
flow write_if_enabled(const int* enabled, const array_ref<float>& target, const Offset& offset) {
  return when(view(enabled, 1)[0] != 0, each(out(target), position, offset, set_to_ramp{}));
}

} // namespace

void measure_weft(trial& current, problem& request) {
  const binding given = request.view();
  measure_flow(current, request,
               write_if_enabled(given.enabled, view(given.target, given.count), given.offset));
}

void measure_weft_rebinding(trial& current, problem& request) {
  const slot<float> target(request.size);
  const param<float> offset;
  const flow work = write_if_enabled(request.view().enabled, target, offset);
  for (const auto& [name, options] : {std::pair{"weft", compile_options{}},
                                      std::pair{"weft_unoptimised", compile_options::unoptimised()}}) {
    if (!current.wants(name))
      continue;
    const program compiled = compile(gpu(), work, options);
    current.measure(name, request, [&] {
      const binding given = request.view();
      compiled.launch(current.stream(), bind(target, view(given.target, given.count)),
                      bind(offset, given.offset));
    });
  }
}

void measure_repetition(trial& current, problem& request) {
  constexpr int passes = 1000;
  const binding given = request.view();
  measure_flow(
      current, request,
      repeat(passes, each(out(view(given.target, given.count)), position, given.offset, set_to_ramp{})));
}

void measure_cancellation(trial& current, problem& request) {
  const binding given = request.view();
  const flow endless =
      loop_while(true, write_if_enabled(given.enabled, view(given.target, given.count), given.offset))
          .named("endless");
  for (const auto& [name, form] :
       {std::pair{"weft", loop_form::automatic}, std::pair{"weft_one_block", loop_form::one_block},
        std::pair{"weft_cluster", loop_form::cluster}, std::pair{"weft_grid", loop_form::grid},
        std::pair{"weft_unrolled", loop_form::unrolled},
        std::pair{"weft_conditional", loop_form::conditional}}) {
    if (!current.wants(name))
      continue;
    const program compiled = compile(gpu(), endless, {.loops = form});
    std::stop_source source;
    std::optional<launch_handle> running;
    // A loop publishes its passes just as it looks for a cancellation, so this gives the longest wait.
    const auto start = [&] {
      source = {};
      running = compiled.launch(current.stream(), source.get_token(), timeout(std::chrono::seconds(1)));
      while (running->progress().passes("endless") == 0 && !running->ready()) {
      }
    };
    const auto check = [&] {
      if (running->wait().outcome != run_outcome::cancelled)
        throw std::runtime_error("the loop was not stopped by its token");
    };
    current.measure(name, request, [&] { source.request_stop(); }, {.start = start, .after = check});
  }
}

} // namespace bench::launch
