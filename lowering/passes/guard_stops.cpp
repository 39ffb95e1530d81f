#include "lowering/guards.hpp"
#include "lowering/node_queries.hpp"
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
  std::uint64_t guard(block& nodes, std::uint64_t watched, std::uint64_t own) {
    block out;
    out.reserve(nodes.size());
    bool in_guard = false;
    for (node& current : nodes) {
      const bool unguarded = !current.actions.empty() && (current.actions.front().unguarded ||
                                                          may_run_in_vain(program_, current.actions.front()));
      current.watched_stops = unguarded ? 0 : watched;
      current.own_stop = own;
      if (current.kind == node_kind::native && current.watched_stops != 0 &&
          !tests_gate(current.actions.front())) {
        in_guard = add_native(out, std::move(current), in_guard);
        continue;
      }
      in_guard = false;
      watched |= guard_inside(current);
      out.push_back(std::move(current));
    }
    nodes = std::move(out);
    return watched;
  }

private:
  std::uint64_t guard_inside(node& current) {
    if (current.kind == node_kind::region || current.bodies.empty())
      return can_stop(current) ? current.own_stop : 0;
    std::uint64_t added = 0;
    for (block& body : current.bodies) {
      const bool parallel = current.kind == node_kind::parallel;
      const bool needs_bit = parallel && can_stop(body);
      // After a stop, a conditional's setter chooses no body, except that an IF cannot avoid its ELSE.
      const bool is_else =
          current.kind == node_kind::branch && !current.is_switch && &body != &current.bodies.front();
      added |= guard(body, parallel || is_else ? current.watched_stops : 0,
                     needs_bit ? std::uint64_t{1} << (bits_used_++ % stop_bits) : current.own_stop);
    }
    return added;
  }

  /// Returns whether `out` now ends in an IF that the next native node can join.
  bool add_native(block& out, node native, bool in_guard) {
    const action& work = native.actions.front();
    if (std::holds_alternative<host_node>(work.native)) {
      guard_host_node(out, std::move(native));
      return false;
    }
    if (ranges::contains(work.memory, memory_kind::pageable, &memory_access::kind)) {
      stage_copy(out, std::move(native));
      return false;
    }
    if (!in_guard)
      open_guard(out, native);
    native.watched_stops = 0;
    out.back().bodies.front().push_back(std::move(native));
    return true;
  }

  void open_guard(block& out, const node& guarded) {
    const cell_id yes = add_temporary(program_, sizeof(unsigned));
    out.push_back(scalar_beside(guarded, copy_action(program_, guarded.statement, yes, literal(1U))));
    node& branch = out.emplace_back(construct_node(node_kind::branch, guarded.statement, yes, {block{}}));
    branch.watched_stops = guarded.watched_stops;
    branch.own_stop = guarded.own_stop;
  }

  /// A host node cannot be under an IF, so it is sent the stops and tests them itself.
  void guard_host_node(block& out, node native) {
    const std::size_t flags = reserve_staging(program_, sizeof(run_state::stops));
    const action& work = native.actions.front();
    host_function& function = program_.host_functions[std::get<host_node>(work.native).function];
    function = [flags, watched = native.watched_stops, guarded = function](std::byte* staging) {
      std::uint64_t stops = 0;
      std::memcpy(&stops, staging + flags, sizeof stops);
      if ((stops & watched) == 0)
        guarded(staging);
    };
    out.push_back(native);
    out.back().actions.front().native =
        copy_node{.target = {.base = address::space::staging, .offset = flags},
                  .source = {.base = address::space::arena, .offset = offsetof(run_state, stops)},
                  .bytes = sizeof(run_state::stops)};
    out.push_back(std::move(native));
  }

  /// Pageable memory cannot be under an IF either, so the copy passes through pinned memory.
  void stage_copy(block& out, node native) {
    const action whole = native.actions.front();
    const auto copy = std::get<copy_node>(whole.native);
    const std::size_t staged = reserve_staging(program_, copy.bytes);
    const address staging{.base = address::space::staging, .offset = staged};
    const std::uint64_t range = reserve_addresses(program_, copy.bytes);

    const auto part = [&](native_work work) {
      node made = native;
      made.actions.front().native = std::move(work);
      made.actions.front().memory.push_back({.begin = range, .end = range + 1, .writes = true});
      return made;
    };
    // NOLINTBEGIN(performance-no-int-to-ptr): these addresses were pointers.
    if (whole.memory.front().kind != memory_kind::pageable) {
      out.push_back(part(add_host_function(program_, [=](std::byte* base) {
        std::memcpy(base + staged, reinterpret_cast<const void*>(copy.source.offset), copy.bytes);
      })));
      open_guard(out, native);
      native.watched_stops = 0;
      out.back().bodies.front().push_back(
          part(copy_node{.target = copy.target, .source = staging, .bytes = copy.bytes}));
      return;
    }
    out.push_back(part(copy_node{.target = staging, .source = copy.source, .bytes = copy.bytes}));
    guard_host_node(out, part(add_host_function(program_, [=](std::byte* base) {
                      std::memcpy(reinterpret_cast<void*>(copy.target.offset), base + staged, copy.bytes);
                    })));
    // NOLINTEND(performance-no-int-to-ptr)
  }

  ir& program_;
  int bits_used_ = 1;
};

} // namespace

void guard_stops(ir& program) { stop_guard(program).guard(program.body, 0, 1); }

} // namespace weft::detail
