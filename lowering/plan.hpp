#pragma once

#include "lowering/codegen/kernel_ir.hpp"
#include "lowering/codegen/precompiled.hpp"
#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

#include <weft/lowering/options.hpp>

#include <cstddef>
#include <functional>
#include <string_view>
#include <variant>
#include <vector>

namespace weft::detail {

/// The CPU has no precompiled kernel, and runs the kernel IR of such a region too.
using kernel_code = std::variant<kir::kernel, precompiled_kernel>;

/// An optimised program, which needs only memory, and its kernels assembled, to run.
struct plan {
  ir program;
  std::vector<kernel_code> kernels;
  bool programmatic_edges = false;

  /// The program's device memory is its arena, and then its steps' scratch.
  std::size_t scratch_offset() const { return round_up(program.arena.size(), scratch_alignment); }
  std::size_t arena_size() const { return scratch_offset() + program.scratch_size; }
  /// The program's pinned memory is its ring of launch records, and then its staging.
  std::size_t staging_offset() const {
    return program.keeps_records ? launch_ring_size * program.record_size() : 0;
  }
  std::size_t mailbox_size() const { return staging_offset() + program.staging_size; }
};

/// Sees the program as it is built, under the name "build_ir", and after each pass that runs.
using pass_observer = std::function<void(std::string_view pass, ir&)>;

plan make_plan(const syntax_ptr& workflow, const target& device, const compile_options& options,
               const pass_observer& observer = {});

/// The PTX for each of `lowered.kernels`, and nothing for one that is precompiled.
std::vector<std::string> print_kernels(const plan& lowered, const target& device);

} // namespace weft::detail
