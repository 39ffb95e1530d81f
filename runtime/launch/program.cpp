#include "lowering/report/explain.hpp"
#include "lowering/report/picture.hpp"
#include "runtime/cuda/gpu_context.hpp"
#include "runtime/cuda/retired.hpp"
#include "runtime/launch/lower.hpp"
#include "runtime/launch/program_state.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/runtime/program.hpp>

#include <optional>

namespace weft {
namespace detail {
namespace {

/// Lets `work` call CUDA, if there is a `context`.
template <class Work>
auto on_device(const gpu_context& context, const Work& work) {
  return context.handle() != nullptr ? in_context(context, work) : work();
}

compile_options with_environment(compile_options options) {
  if (switch_is("WEFT_HOST_DRIVEN", true))
    options.host_drives = host_control::everything;
  return options;
}

template <class Handle>
Handle existing(Handle native) {
  if (native == nullptr)
    throw usage_error("the program is not one CUDA graph; compile it for a GPU, without host_drives or "
                      "WEFT_HOST_DRIVEN");
  return native;
}

} // namespace

program compile_syntax(device where, const syntax_ptr& workflow, const compile_options& options) {
  const compile_options chosen = with_environment(options);
  // The work below may run on another thread.
  const int uncaught = std::uncaught_exceptions();
  return on_device(where.is_gpu() ? gpu_context::of_caller(where.ordinal()) : gpu_context(), [&] {
    release_retired();
    const target description = runtime_of(where).describe();
    return program(std::make_shared<program_state>(description, lower(where, workflow, description, chosen),
                                                   chosen, uncaught));
  });
}

} // namespace detail

launch_handle program::start(const detail::launch_request& request) const {
  return {state_, state_->launch(request)};
}

std::string program::explain() const {
  const std::string text = detail::explain(state_->program());
  return state_->where().is_gpu() ? text
                                  : text + "\nThis plan is for cpu(), which stands for a tiny GPU. A real "
                                           "one gets other teams, and has more room on chip.\n";
}

std::string program::picture(picture_of subject) const {
  using namespace detail;
  if (subject == picture_of::workflow)
    return picture_as_written(state_->program());
  state_->loaded().check_exists();
  return on_device(state_->context(), [&] {
    return picture_as_lowered(state_->program(),
                              state_->loaded().describe(runtime_of(state_->where()).describe()));
  });
}

run_profile program::profile() const {
  if (std::optional<run_profile> kept = state_->runner().profile())
    return std::move(*kept);
  throw usage_error("only a program that the host drives has a profile; compile it with host_drives set to "
                    "host_control::everything, or set WEFT_HOST_DRIVEN=1");
}

cudaGraph_t program::native_graph() const { return detail::existing(state_->runner().graph()); }
cudaGraphExec_t program::native_executable() const { return detail::existing(state_->runner().executable()); }

} // namespace weft
