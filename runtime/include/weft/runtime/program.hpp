#pragma once

#include <weft/dsl/core/device.hpp>
#include <weft/dsl/flow/flow.hpp>
#include <weft/dsl/syntax/expression.hpp>
#include <weft/lowering/options.hpp>
#include <weft/runtime/launch_handle.hpp>
#include <weft/runtime/launch_setting.hpp>
#include <weft/runtime/run_profile.hpp>
#include <weft/runtime/run_report.hpp>

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace weft {

/// Which picture `program::picture` draws.
enum class picture_of : std::uint8_t { workflow, graph };

/// A compiled workflow. It keeps alive the buffers and vars that it names. Copies name the same program, and
/// any thread may use it. The last copy or `launch_handle` to go waits for launches still in flight, and if
/// an exception destroys it, cancels them first.
class program {
public:
  explicit program(std::shared_ptr<detail::program_state> state) : state_(std::move(state)) {}

  /// `launch(settings...).wait()`.
  template <launch_setting... Settings>
  run_report run(const Settings&... settings) const {
    return launch(settings...).wait();
  }

  /// Launches on `stream`, after the work already there. `cpu()` ignores the stream. Whatever their streams,
  /// it follows the earlier launches of this program, and of any other whose memory overlaps its own where
  /// one writes. This returns at once, unless 64 launches of the program are in flight, or it has to follow
  /// one that a host thread carries out. If it throws, nothing was launched. Where the host drives a program
  /// on a GPU, this waits for the launch.
  template <launch_setting... Settings>
  launch_handle launch(cudaStream_t stream, const Settings&... settings) const {
    return launch_on(stream, settings...);
  }

  /// The same on a blocking stream of the program's own, after the caller's work on the legacy stream and on
  /// its per-thread stream.
  template <launch_setting... Settings>
  launch_handle launch(const Settings&... settings) const {
    return launch_on(std::nullopt, settings...);
  }

  /// For each step and construct, what the optimiser chose and why.
  std::string explain() const;

  /// Graphviz source for the workflow as it was written, or for the graph that it was lowered to.
  std::string picture(picture_of subject = picture_of::workflow) const;

  /// Throws `usage_error` unless the host drives the program.
  run_profile profile() const;

  /// The program's own handles, to inspect. Launch it only through weft, which keeps a record for each
  /// launch. These throw `usage_error` on `cpu()`, and where the host drives the program.
  cudaGraph_t native_graph() const;
  cudaGraphExec_t native_executable() const;

private:
  template <class... Settings>
  launch_handle launch_on(std::optional<cudaStream_t> stream, const Settings&... settings) const {
    detail::launch_request request;
    request.stream = stream;
    (request.add(settings), ...);
    return start(request);
  }
  launch_handle start(const detail::launch_request& request) const;

  std::shared_ptr<detail::program_state> state_;
};

namespace detail {

program compile_syntax(device where, const syntax_ptr& workflow, const compile_options& options);

template <class Workflow>
syntax_ptr whole_workflow(const Workflow& source) {
  static_assert(
      !breaks<Workflow>,
      "weft: this break_if has no loop to leave; put it in the body of loop_while, do_while or repeat");
  return syntax_of(flow(source));
}

} // namespace detail

/// Checks, optimises and instantiates `source` for `where`. Nothing runs yet. Throws `usage_error`, naming
/// the step and the remedy, for what is wrong or what CUDA cannot run.
template <workflow Workflow>
[[nodiscard]] program compile(device where, const Workflow& source, const compile_options& options = {}) {
  return detail::compile_syntax(where, detail::whole_workflow(source), options);
}

} // namespace weft
