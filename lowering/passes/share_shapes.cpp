#include "lowering/effects.hpp"
#include "lowering/passes/passes.hpp"

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/equal.hpp>
#include <range/v3/algorithm/find_if.hpp>

#include <cstring>

namespace weft::detail {
namespace {

/// Enough for the steps of one fused sweep, and it keeps the pass linear.
constexpr std::size_t most_remembered = 32;

bool same_input(const argument& first, const argument& second) {
  if (first.constant && second.constant)
    return first.constant->size == second.constant->size &&
           std::memcmp(first.constant->bytes.get(), second.constant->bytes.get(), first.constant->size) == 0;
  return !first.constant && !second.constant && first.number == second.number &&
         (first.written ? second.written : first.cell == second.cell);
}

bool repeats(const action& earlier, const action& later) {
  return earlier.code == later.code && earlier.operation == later.operation &&
         ranges::equal(earlier.arguments, later.arguments, same_input);
}

class shape_sharer {
public:
  explicit shape_sharer(const ir& program) : program_(program) {}

  void share(block& nodes) {
    remembered_.clear();
    auto kept = nodes.begin();
    for (node& current : nodes)
      if (!drop_if_repeated(current))
        std::swap(*kept++, current);
    nodes.erase(kept, nodes.end());
  }

private:
  /// Whether `doer` works out or checks something for its own step alone, from cells and constants.
  bool prepares_step(const action& doer) const {
    const syntax_kind kind = program_.statements[doer.statement].source->kind;
    const bool checks = doer.code >= opcode::multiply && doer.code <= opcode::slice;
    return kind >= syntax_kind::each && kind <= syntax_kind::flip && doer.memory.empty() && !doer.barrier &&
           (checks || doer.code == opcode::call);
  }

  bool drop_if_repeated(node& current) {
    if (current.kind != node_kind::scalar && current.kind != node_kind::sweep) {
      remembered_.clear();
      return false;
    }
    rename_cells(current, renamed_);
    const action& doer = current.actions.front();
    const bool prepares = current.kind == node_kind::scalar && prepares_step(doer);
    const auto earlier =
        ranges::find_if(remembered_, [&](const action& known) { return prepares && repeats(known, doer); });
    if (earlier != remembered_.end()) {
      if (doer.arguments.front().written)
        renamed_[doer.arguments.front().cell] = earlier->arguments.front().cell;
      return true;
    }
    for (const cell_id changed :
         remembered_.empty() ? std::vector<cell_id>{} : effects_of(doer).cells_written)
      std::erase_if(remembered_, [&](const action& known) {
        return ranges::any_of(known.arguments, [&](const argument& given) { return given.cell == changed; });
      });
    if (prepares && is_shape(doer)) {
      if (remembered_.size() == most_remembered)
        remembered_.erase(remembered_.begin());
      remembered_.push_back(doer);
    }
    return false;
  }

  /// Any other scalar costs less to work out again than to pass to another kernel.
  bool is_shape(const action& doer) const {
    return doer.code != opcode::call || program_.cells[doer.arguments.front().cell].is_shape;
  }

  const ir& program_;
  std::vector<action> remembered_;
  cell_names renamed_;
};

} // namespace

void share_shapes(ir& program) {
  if (std::ranges::none_of(program.cells, &cell::is_shape))
    return;
  shape_sharer sharer(program);
  for_each_graph_block(program.body, [&](block& nodes) { sharer.share(nodes); });
}

} // namespace weft::detail
