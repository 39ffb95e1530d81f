#pragma once

#include "harness/iterated.hpp"

#include <weft/dsl/flow/flow.hpp>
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

} // namespace bench
