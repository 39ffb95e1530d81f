#pragma once

#include "lowering/graph/node_parameters.hpp"
#include "lowering/ir/target.hpp"
#include "runtime/core/completion.hpp"

#include <weft/dsl/core/device.hpp>
#include <weft/lowering/options.hpp>
#include <weft/runtime/run_profile.hpp>

#include <memory>
#include <optional>

namespace weft::detail {

/// Runs one graph. Its executions never overlap, and calls on it must not either.
class executor {
public:
  virtual ~executor() = default;
  /// Starts once all of `after` have ended. With no stream, it uses a blocking one of its own. If this
  /// throws, nothing was started. `words` are those of the launch's record, if it has one.
  virtual std::unique_ptr<completion> start(std::optional<cudaStream_t> stream, completion_list after,
                                            const std::uint64_t* words) = 0;

  /// Whether a host thread carries out an execution. Then `start` ignores its stream, and no stream can wait.
  virtual bool uses_thread() const { return true; }

  /// These are null unless an execution is one launch of a CUDA graph.
  virtual cudaGraph_t graph() const { return nullptr; }
  virtual cudaGraphExec_t executable() const { return nullptr; }
  /// Only the host-driven executor has one. Any thread may ask at any time.
  virtual std::optional<run_profile> profile() const { return std::nullopt; }
};

/// All that differs between a GPU and the CPU. Backends last as long as the process.
class device_backend : public memory_backend {
public:
  /// As the calling thread's context has it, which must be in scope on a GPU.
  virtual target describe() = 0;
  /// `program` names the statements of `graph` in errors.
  virtual std::unique_ptr<executor> instantiate(graph_description graph, const ir& program,
                                                const compile_options& options) = 0;
  /// Whether a node that is no conditional may stand in the body of one.
  virtual bool allows_in_body(const graph_node& held, const ir& program) = 0;
};

} // namespace weft::detail
