#pragma once

#include "lowering/ir/ir.hpp"

#include <weft/runtime/run_report.hpp>

namespace weft::detail {

/// The passes that the named loops have published in `record`, or zeros if that is null.
inline std::vector<run_progress::loop_passes> read_passes(const ir& program, launch_record* record) {
  std::vector<run_progress::loop_passes> loops;
  loops.reserve(program.counted_loops.size());
  for (const statement_id loop : program.counted_loops) {
    const std::uint64_t passes = record != nullptr ? load_shared_word(words_of(*record)[loops.size()]) : 0;
    loops.push_back({.name = program.statements[loop].source->name, .passes = static_cast<index_t>(passes)});
  }
  return loops;
}

} // namespace weft::detail
