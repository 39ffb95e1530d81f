#include "runtime/cpu/cpu_executor.hpp"

#include "runtime/core/conditional_run.hpp"
#include "runtime/core/thread_completion.hpp"
#include "runtime/cpu/cpu_task.hpp"

#include <cstring>

namespace weft::detail {
namespace {

std::unique_ptr<cpu_task> start_node(const graph_node& started, cpu_context& context);

class graph_task final : public cpu_task {
public:
  graph_task(const graph_description& graph, cpu_context& context)
      : graph_(graph), context_(context), unmet_(graph.size()), followers_(graph.size()) {
    for (std::size_t index = 0; index < graph.size(); ++index) {
      unmet_[index] = graph[index].after.size();
      for (const graph_edge& edge : graph[index].after)
        followers_[edge.from].push_back(index);
      if (unmet_[index] == 0)
        ready_.emplace_back(index, nullptr);
    }
  }

  bool advance() override {
    if (ready_.empty())
      return true;
    turn_ = (context_.shuffles ? context_.random() : turn_ + 1) % ready_.size();
    auto& [index, task] = ready_[turn_];
    if (!task)
      task = start_node(graph_[index], context_);
    if (task->advance())
      finish(index);
    return ready_.empty();
  }

private:
  void finish(std::size_t index) {
    std::swap(ready_[turn_], ready_.back());
    ready_.pop_back();
    for (const std::size_t follower : followers_[index])
      if (--unmet_[follower] == 0)
        ready_.emplace_back(follower, nullptr);
  }

  const graph_description& graph_;
  cpu_context& context_;
  std::vector<std::size_t> unmet_;
  std::vector<std::vector<std::size_t>> followers_;
  std::vector<std::pair<std::size_t, std::unique_ptr<cpu_task>>> ready_;
  std::size_t turn_ = 0;
};

class conditional_task final : public cpu_task {
public:
  conditional_task(const graph_node& conditional, cpu_context& context)
      : node_(conditional), context_(context),
        run_(conditional.parameters.conditional.type, conditional.bodies.size()) {}

  bool advance() override {
    if (!body_) {
      const std::optional<std::size_t> chosen = run_.next_body(context_.handles[node_.handle.value_or(0)]);
      if (!chosen)
        return true;
      body_ = std::make_unique<graph_task>(node_.bodies[*chosen], context_);
    }
    if (body_->advance())
      body_.reset();
    return false;
  }

private:
  const graph_node& node_;
  cpu_context& context_;
  conditional_run run_;
  std::unique_ptr<graph_task> body_;
};

class native_task final : public cpu_task {
public:
  native_task(const graph_node& native, cpu_context& context) : node_(native), context_(context) {}

  bool advance() override {
    const cudaGraphNodeParams& parameters = node_.parameters;
    if (node_.step != nullptr) {
      native_call call = node_.call;
      call.shuffle_seed = context_.shuffles ? context_.random() : 0;
      if (call.entry.holds())
        node_.step->run_on_host(call);
    } else if (parameters.type == cudaGraphNodeTypeMemcpy) {
      const cudaMemcpy3DParms& copy = parameters.memcpy.copyParams;
      std::memcpy(copy.dstPtr.ptr, copy.srcPtr.ptr, copy.extent.width);
    } else if (parameters.type == cudaGraphNodeTypeMemset) {
      const cudaMemsetParamsV2& fill = parameters.memset;
      for (std::size_t index = 0; index < fill.width; ++index)
        std::memcpy(static_cast<std::byte*>(fill.dst) + index * fill.elementSize, &fill.value,
                    fill.elementSize);
    } else if (parameters.type == cudaGraphNodeTypeHost) {
      node_.host_function();
    }
    return true;
  }

private:
  const graph_node& node_;
  cpu_context& context_;
};

std::unique_ptr<cpu_task> start_node(const graph_node& started, cpu_context& context) {
  if (started.kernel != nullptr)
    return start_kernel(started, context);
  if (started.parameters.type == cudaGraphNodeTypeConditional)
    return std::make_unique<conditional_task>(started, context);
  return std::make_unique<native_task>(started, context);
}

class cpu_executor final : public executor {
public:
  cpu_executor(graph_description graph, std::uint64_t shuffle_seed)
      : graph_(std::move(graph)),
        context_{.handles = {}, .shuffles = shuffle_seed != 0, .random = std::minstd_rand(shuffle_seed)} {}

  std::unique_ptr<completion> start(std::optional<cudaStream_t> /*stream*/, completion_list after,
                                    const std::uint64_t* /*words*/) override {
    return start_after(latest_, std::move(after), [this] {
      for (graph_task whole(graph_, context_); !whole.advance();) {
      }
    });
  }

private:
  graph_description graph_;
  cpu_context context_;
  std::shared_future<void> latest_;
};

} // namespace

std::unique_ptr<executor> make_cpu_executor(graph_description graph, std::uint64_t shuffle_seed) {
  return std::make_unique<cpu_executor>(std::move(graph), shuffle_seed);
}

} // namespace weft::detail
