#pragma once

#include "harness/iterated.hpp"

#include <weft/dsl/flow/flow.hpp>
#include <weft/runtime/program.hpp>
#include <weft/runtime/run_report.hpp>

namespace bench {

/// Measures `work` with default options as `weft`, and with the passes off as `weft_unoptimised`.
void measure_flow(trial& current, workload& problem, const weft::flow& work, const hooks& around = {},
                  const std::function<void(const weft::run_report&)>& report = nullptr);

/// The same for a time for each pass of the loop named `loop`.
template <class T>
void measure_passes(trial& current, iterated<T>& problem, const weft::flow& work, const char* loop) {
  measure_flow(current, problem, work, {}, [&](const weft::run_report& report) {
    problem.report_passes(static_cast<int>(report.passes(loop)));
  });
}

/// Measures all of `compile`: as `new_kernel` where the driver has to assemble one, and as `known_kernel`
/// where it has done so. `make` builds the workflow afresh, and adds its argument to a bound that no run
/// reaches. `solve` runs the program, untimed.
void measure_compiling(trial& current, workload& problem, const std::function<weft::flow(int)>& make,
                       const std::function<void(const weft::program&)>& solve);

} // namespace bench
