#include "runtime/cpu_task.hpp"

#include <weft/dsl/errors.hpp>
#include <weft/lowering/detail/interpreter.hpp>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <numeric>

namespace weft::detail {
namespace {

/// The blocks of one kernel, as the interpreter sees them.
struct host_machine {
  const graph_node& kernel;
  cpu_context& context;
  const kernel_arguments& launch = kernel.arguments;
  thread_place me{.rank = 0,
                  .threads = static_cast<int>(kernel.parameters.kernel.blockDim.x),
                  .block = 0,
                  .blocks = kernel.parameters.kernel.gridDim.x};
  std::uint32_t clock = 0;
  unsigned departures = 0;
  bool stop_voted = false;
  bool early_vote = false;

  const compiled_operation& operation(const site& here) const {
    if (kernel.kernel->open)
      return *here.place<const compiled_operation*>(static_cast<unsigned>(here.operation()));
    return kernel.kernel->operations[here.operation()];
  }
  void call(const site& here) const { operation(here).call(here); }
  void sweep(const site& here, const tile_cursor& tiles, unsigned /*planned*/) const {
    operation(here).sweep(here, tiles);
  }
  template <int Lanes>
  void combine(const site& here, const combination& work) const {
    operation(here).combine(here, work);
  }

  static int warps() { return 1; }
  /// In tests a poll is not always due, so that both ways through a pass are taken.
  std::uint32_t cycles() { return clock += !context.shuffles || context.random() % 2 == 0 ? due_age : 0; }
  std::uint32_t next_stride(const frame_header& /*header*/) const {
    return context.shuffles ? static_cast<std::uint32_t>(context.random() % 3) + 1 : 1;
  }
  void arrive(const frame_header& /*header*/, bool stops) { early_vote = early_vote || stops; }
  void set_condition(unsigned chosen) const { context.handles[kernel.handle] = chosen; }

  bool converge(frame_header& header) {
    stop_voted = stop_voted || header.problem.mark != 0 || header.stopped;
    return after_converging(header, ++departures == me.blocks, stop_voted);
  }

  static std::uint64_t now() {
    return static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
  }
};

class kernel_task final : public cpu_task {
public:
  kernel_task(const graph_node& kernel, cpu_context& context)
      : machine_{.kernel = kernel, .context = context}, frames_(machine_.me.blocks), places_(frames_.size()),
        order_(frames_.size()) {
    std::iota(order_.begin(), order_.end(), 0U);
  }

  bool advance() override {
    if (machine_.context.shuffles)
      std::ranges::shuffle(order_, machine_.context.random);
    for (const unsigned block : order_)
      run_to_barrier(block);
    if (std::ranges::count(places_, places_.front()) != std::ssize(places_))
      throw internal_error("the blocks of a kernel wait at different barriers");
    if (places_.front() == ended)
      return true;
    pass_barrier();
    return false;
  }

private:
  static constexpr unsigned ended = 0;

  frame_view frame_of(unsigned block) {
    return frame_view(reinterpret_cast<std::uintptr_t>(frames_[block].data()));
  }

  void load(unsigned block) {
    frames_[block].resize(machine_.kernel.parameters.kernel.sharedMemBytes / sizeof(instruction) + 1);
    std::memcpy(frames_[block].data(), machine_.launch.image, machine_.launch.image_size);
    const frame_view frame = frame_of(block);
    load_scalars(frame, machine_.launch, 0, 1);
    frame.header().leader = block == 0;
    if (frame.header().polls)
      date_polls(frame.header(), machine_);
    places_[block] = first_instruction(frame.header());
  }

  void run_to_barrier(unsigned block) {
    if (frames_[block].empty())
      load(block);
    machine_.me.block = block;
    for (unsigned& at = places_[block]; at != ended;) {
      const site here(frame_of(block), at);
      at = here.successor();
      switch (here.code()) {
      case opcode::barrier:
        at = here.at();
        return;
      case opcode::sweep:
        prepared_sweep(here, machine_.me).run(machine_);
        break;
      case opcode::collect:
        run_collect(here, machine_);
        break;
      case opcode::end:
        run_end(here, machine_, 0, 1);
        at = ended;
        break;
      default:
        at = run_serial(here, machine_);
      }
    }
  }

  void pass_barrier() {
    const bool stops = machine_.early_vote ||
                       std::ranges::any_of(order_, [&](unsigned block) { return frame_of(block).failed(); });
    for (const unsigned block : order_) {
      const site here(frame_of(block), places_[block]);
      ++here.header().barriers_passed;
      places_[block] = stops ? here.on_stop() : here.successor();
    }
  }

  host_machine machine_;
  std::vector<std::vector<instruction>> frames_;
  /// Each block's next instruction.
  std::vector<unsigned> places_;
  std::vector<unsigned> order_;
};

} // namespace

std::unique_ptr<cpu_task> start_kernel(const graph_node& kernel, cpu_context& context) {
  return std::make_unique<kernel_task>(kernel, context);
}

} // namespace weft::detail
