#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/contains.hpp>

#include <cstddef>
#include <cstring>

// A graph has no abort. weft's own kernels look at `run_state::stops` as they start, and other nodes are put
// under an IF. Each parallel branch has a bit of its own, so that a failure does not tear a sibling's step.
namespace weft::detail {
namespace {

class stop_guard {
public:
  explicit stop_guard(ir& program) : program_(program) {}

  /// Returns `watched` with the bits that `nodes` can set.
  std::uint64_t guard(body& nodes, std::uint64_t watched, std::uint64_t own) {
    bool in_guard = false;
    rewrite_nodes(nodes, [&](node current, body& out) {
      current.stops = {.watched = current.unguarded || may_run_in_vain(program_, current) ? 0 : watched,
                       .own = own};
      if (current.is_native() && current.stops.watched != 0 && !tests_predicate(current)) {
        in_guard = add_native(out, std::move(current), in_guard);
        return;
      }
      in_guard = false;
      watched |= guard_inside(current);
      out.push_back(std::move(current));
    });
    return watched;
  }

private:
  std::uint64_t guard_inside(node& current) {
    if (!current.is<fork_node, branch_node, loop_node>())
      return can_stop(current) ? current.stops.own : 0;
    const bool forks = current.is<fork_node>();
    const auto* const branch = current.as<branch_node>();
    std::uint64_t added = 0;
    for (body& inner : bodies_of(current)) {
      // After a stop, a conditional's setter chooses no body, except that an IF cannot avoid its ELSE.
      const bool is_else = branch != nullptr && !branch->is_switch() && &inner != branch->arms.data();
      added |= guard(inner, forks || is_else ? current.stops.watched : 0,
                     forks && can_stop(inner) ? std::uint64_t{1} << (bits_used_++ % stop_bit_count)
                                              : current.stops.own);
    }
    return added;
  }

  /// Returns whether `out` now ends in an IF that the next native node can join.
  bool add_native(body& out, node native, bool in_guard) {
    if (native.is<host_node>()) {
      guard_host_node(out, std::move(native));
      return false;
    }
    if (const auto* const copy = native.as<copy_node>();
        copy != nullptr && ranges::contains(copy->memory, memory_kind::pageable, &memory_access::kind)) {
      stage_copy(out, native);
      return false;
    }
    add_under_if(out, std::move(native), in_guard);
    return true;
  }

  static void add_under_if(body& out, node native, bool is_open) {
    if (!is_open)
      out.push_back(beside(native, branch_node{.selector = truth(true), .arms = {body{}}}));
    native.stops.watched = 0;
    bodies_of(out.back()).front().push_back(std::move(native));
  }

  /// A host node cannot be under an IF, so it is sent the stops and tests them itself.
  void guard_host_node(body& out, node native) {
    const std::size_t flags = reserve_staging(program_, sizeof(run_state::stops));
    const host_node& call = *native.as<host_node>();
    host_function& function = program_.host_functions[call.function];
    function = [flags, watched = native.stops.watched, guarded = function](const host_context& context) {
      std::uint64_t stops = 0;
      std::memcpy(&stops, context.staging + flags, sizeof stops);
      if ((stops & watched) == 0)
        guarded(context);
    };
    out.push_back(
        beside(native, copy_node{.target = address(address_space::staging, flags),
                                 .source = address(address_space::arena, offsetof(run_state, stops)),
                                 .bytes = sizeof(run_state::stops),
                                 .memory = call.memory}));
    out.push_back(std::move(native));
  }

  /// Pageable memory cannot be under an IF either, so the copy passes through pinned memory.
  void stage_copy(body& out, const node& native) {
    const copy_node& whole = *native.as<copy_node>();
    const std::size_t staged = reserve_staging(program_, whole.bytes);
    const expr staging = address(address_space::staging, staged);
    std::vector<memory_access> memory = whole.memory;
    memory.push_back(reserve_addresses(program_, 1));

    const auto copy = [&](const expr& target, const expr& source) {
      return beside(native,
                    copy_node{.target = target, .source = source, .bytes = whole.bytes, .memory = memory});
    };
    const bool downloads = whole.memory.front().kind == memory_kind::pageable;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer.
    auto* const pageable = reinterpret_cast<std::byte*>(whole.memory[downloads ? 0 : 1].begin);
    const auto move = [=, bytes = whole.bytes](const host_context& context) {
      std::byte* const pinned = context.staging + staged;
      std::memcpy(downloads ? pageable : pinned, downloads ? pinned : pageable, bytes);
    };
    node on_host = beside(native, host_node{.function = add_host_function(program_, move), .memory = memory});
    if (downloads) {
      out.push_back(copy(staging, whole.source));
      guard_host_node(out, std::move(on_host));
    } else {
      out.push_back(std::move(on_host));
      add_under_if(out, copy(whole.target, staging), false);
    }
  }

  ir& program_;
  int bits_used_ = 1;
};

} // namespace

void guard_stops(ir& program) { stop_guard(program).guard(program.nodes, 0, 1); }

} // namespace weft::detail
