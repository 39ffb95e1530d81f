#include "runtime/host_driven/host_executor.hpp"

#include "lowering/report/labels.hpp"
#include "runtime/core/conditional_run.hpp"
#include "runtime/core/thread_completion.hpp"

#include <fmt/format.h>

#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <mutex>
#include <set>

// The graph is cut at each conditional node that the host drives, and each piece has an executor of its own.
// Setters write to pinned memory instead of a handle.
namespace weft::detail {
namespace {

/// A piece of the graph, or else a construct that the host drives.
struct stage {
  std::size_t row = 0;
  std::unique_ptr<executor> piece;
  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
  const unsigned* condition = nullptr;
  std::vector<std::vector<stage>> bodies;
};

class nvtx_range {
public:
  explicit nvtx_range(const std::string& name) { nvtxRangePushA(name.c_str()); }
  nvtx_range(const nvtx_range&) = delete;
  nvtx_range& operator=(const nvtx_range&) = delete;
  ~nvtx_range() { nvtxRangePop(); }
};

/// Or -1, which no construct has.
int handle_of(const graph_node& held) { return held.handle.value_or(-1); }

/// Adds to `driven` the handles of the constructs that the host drives. Returns whether `nodes` hold one, or
/// a node that may not be `in_body`.
bool find_driven(device_backend& backend, const graph_description& nodes, bool in_body, const ir& program,
                 bool everything, std::set<int>& driven) {
  bool found = false;
  for (const graph_node& held : nodes) {
    bool drives = everything && !held.bodies.empty();
    for (const graph_description& body : held.bodies)
      drives = find_driven(backend, body, true, program, everything, driven) || drives;
    if (drives)
      driven.insert(handle_of(held));
    found = found || drives ||
            (in_body && !everything && held.bodies.empty() && !backend.allows_in_body(held, program));
  }
  return found;
}

class host_executor final : public executor {
public:
  host_executor(device_backend& backend, graph_description graph, const ir& program,
                const compile_options& options, std::set<int> driven)
      : backend_(backend), program_(program), options_(options), driven_(std::move(driven)),
        conditions_(device(backend), program.handle_count, sizeof(unsigned), memory_space::pinned) {
    stages_ = cut(std::move(graph), 0);
  }

  /// Only a kernel that spins could hold up a stream for a thread, and under a profiler that would never end.
  std::unique_ptr<completion> start(std::optional<cudaStream_t> /*stream*/, completion_list after,
                                    const std::uint64_t* words) override {
    return start_after(latest_, std::move(after), [this, words] { run(stages_, words); });
  }

  std::optional<run_profile> profile() const override {
    const std::scoped_lock lock(mutex_);
    return profile_;
  }

private:
  unsigned* condition_of(int handle) const { return static_cast<unsigned*>(conditions_.data()) + handle; }

  stage new_stage(const graph_node& first, std::size_t others, int depth) {
    std::string name;
    for (const std::string& label : labels_of(program_, first))
      name += (name.empty() ? "" : " + ") + label;
    if (others > 0)
      name += fmt::format(", and {} more of the graph's nodes", others);
    profile_.rows.push_back({.name = std::move(name), .depth = depth});
    stage made;
    made.row = profile_.rows.size() - 1;
    return made;
  }

  void add_piece(graph_description piece, int depth, std::vector<stage>& stages) {
    if (piece.empty())
      return;
    stages.push_back(new_stage(piece.front(), piece.size() - 1, depth));
    stages.back().piece = backend_.instantiate(std::move(piece), program_, options_);
  }

  void add_construct(graph_node conditional, int depth, std::vector<stage>& stages) {
    stage& made = stages.emplace_back(new_stage(conditional, 0, depth));
    made.type = conditional.parameters.conditional.type;
    made.condition = condition_of(handle_of(conditional));
    for (graph_description& body : conditional.bodies)
      made.bodies.push_back(cut(std::move(body), depth + 1));
  }

  std::vector<stage> cut(graph_description nodes, int depth) {
    std::vector<stage> stages;
    graph_description piece;
    for (int index = 0; index < std::ssize(nodes); ++index) {
      graph_node& current = nodes[index];
      const bool is_driven = driven_.contains(handle_of(current)) && !current.bodies.empty();
      if (is_driven || options_.host_drives == host_control::everything)
        add_piece(std::exchange(piece, {}), depth, stages);
      if (is_driven) {
        add_construct(std::move(current), depth, stages);
        continue;
      }
      if (driven_.contains(handle_of(current))) {
        aim_setter(current, 0, condition_of(handle_of(current)));
        current.handle.reset();
      }
      for (graph_edge& edge : current.after)
        edge.from -= index - static_cast<int>(piece.size());
      std::erase_if(current.after, [](const graph_edge& edge) { return edge.from < 0; });
      piece.push_back(std::move(current));
    }
    add_piece(std::move(piece), depth, stages);
    return stages;
  }

  void run(const std::vector<stage>& stages, const std::uint64_t* words) {
    for (const stage& current : stages) {
      run_profile::row& row = profile_.rows[current.row];
      const nvtx_range range(row.name);
      const auto start = std::chrono::steady_clock::now();
      const index_t runs = run_stage(current, words);
      const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
      const std::scoped_lock lock(mutex_);
      row.runs += runs;
      row.microseconds += taken.count();
    }
  }

  /// Returns how often the piece or a body ran.
  index_t run_stage(const stage& current, const std::uint64_t* words) {
    if (current.piece) {
      current.piece->start(std::nullopt, {}, words)->wait();
      return 1;
    }
    index_t runs = 0;
    for (conditional_run construct(current.type, current.bodies.size());
         const std::optional<std::size_t> chosen = construct.next_body(*current.condition); ++runs)
      run(current.bodies[*chosen], words);
    return runs;
  }

  device_backend& backend_;
  const ir& program_;
  compile_options options_;
  std::set<int> driven_;
  storage conditions_;
  mutable std::mutex mutex_;
  run_profile profile_;
  std::vector<stage> stages_;
  std::shared_future<void> latest_;
};

} // namespace

std::unique_ptr<executor> make_executor(device_backend& backend, graph_description graph, const ir& program,
                                        const compile_options& options) {
  const bool everything = options.host_drives == host_control::everything;
  std::set<int> driven;
  if (options.host_drives != host_control::none)
    find_driven(backend, graph, false, program, everything, driven);
  if (driven.empty() && !everything)
    return backend.instantiate(std::move(graph), program, options);
  return std::make_unique<host_executor>(backend, std::move(graph), program, options, std::move(driven));
}

} // namespace weft::detail
