#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/contains.hpp>

#include <algorithm>
#include <cstdlib>

// Only what every problem does counts, since a branch may well choose one of them. What a function does with
// a whole array does not show.
namespace weft::detail {
namespace {

/// `constant + stride * problem`, and the sum of `terms`, which are the same for all problems.
struct linear_form {
  std::uint64_t constant = 0;
  std::uint64_t stride = 0;
  std::vector<expr> terms{};
};

/// The bytes that each problem reaches from a place that is linear in its number.
struct problem_access {
  linear_form start;
  index_t bytes = 0;
  memory_access memory;
  statement_id statement = 0;
};

class batch_checker {
public:
  batch_checker(const ir& program, const node& whole)
      : program_(program), whole_(whole), batch_(*whole.as<batch_node>()),
        varying_(effects_of(batch_.work).writes), count_(known_index(batch_.count).value_or(2)) {}

  void run() {
    if (count_ < 2)
      return;
    gather(batch_.work);
    for (const problem_access& written : accesses_)
      for (const problem_access& other : accesses_)
        if (written.memory.writes && collide(written, other))
          refuse_collision(written, other);
  }

private:
  std::optional<linear_form> linear(const expr& source) const {
    if (const auto* const place = source.as<address_expr>();
        place != nullptr && place->space == address_space::absolute)
      return linear_form{.constant = place->offset};
    if (const std::optional<index_t> known = is_integer(source.type()) ? known_index(source) : std::nullopt)
      return linear_form{.constant = static_cast<std::uint64_t>(*known)};
    if (source == read(program_, batch_.problem))
      return linear_form{.stride = 1};
    if (const auto* const computed = source.as<operation_expr>();
        computed != nullptr && is_integer(source.type()))
      if (std::optional<linear_form> found = linear(*computed, source.type()))
        return found;
    bool varies = false;
    for_each_register(source, [&](register_id id) {
      varies = varies || id == batch_.problem || ranges::contains(varying_, id);
    });
    return varies ? std::nullopt : std::optional(linear_form{.terms = {source}});
  }

  std::optional<linear_form> linear(const operation_expr& computed, data_type type) const {
    const operation code = computed.code;
    if (code == operation::convert && type.size >= sizeof(int))
      return is_integer(computed.operands[0].type()) ? linear(computed.operands[0]) : std::nullopt;
    if (code != operation::add && code != operation::subtract && code != operation::multiply)
      return std::nullopt;
    std::optional<linear_form> left = linear(computed.operands[0]);
    const std::optional<linear_form> right = linear(computed.operands[1]);
    if (!left || !right)
      return std::nullopt;
    if (code == operation::add) {
      left->terms.insert(left->terms.end(), right->terms.begin(), right->terms.end());
      return linear_form{.constant = left->constant + right->constant,
                         .stride = left->stride + right->stride,
                         .terms = left->terms};
    }
    if (code == operation::subtract && right->terms.empty())
      return linear_form{.constant = left->constant - right->constant,
                         .stride = left->stride - right->stride,
                         .terms = left->terms};
    if (code == operation::subtract || !left->terms.empty() || !right->terms.empty() ||
        (left->stride != 0 && right->stride != 0))
      return std::nullopt;
    return linear_form{.constant = left->constant * right->constant,
                       .stride = left->stride * right->constant + right->stride * left->constant};
  }

  void add_access(const expr& first, index_t count, const memory_access& memory, statement_id owner) {
    const bool is_users = memory.element_size != 0 && !is_scratch(program_, memory);
    if (const std::optional<linear_form> start = linear(first);
        start && is_users && !is_private(batch_, {.offset = memory.begin}))
      accesses_.push_back({.start = *start,
                           .bytes = count * static_cast<index_t>(memory.element_size),
                           .memory = memory,
                           .statement = owner});
  }

  void gather(const body& nodes) {
    for (const node& current : nodes) {
      visit_operands(current, {.writes = [&](register_id set) { check_var(set, current.statement); }});
      if (const auto* const load = current.as<load_node>(); load != nullptr && !current.predicate)
        add_access(load->address, 1, load->memory, current.statement);
      if (const auto* const store = current.as<store_node>())
        add_access(store->address, 1, store->memory, current.statement);
      if (const auto* const loop = current.as<parallel_loop>())
        for (const memory_access& used : loop->steps.front().call.memory)
          if (const std::optional<linear_form> extent = linear(loop->extent);
              used.elements && extent && extent->stride == 0)
            add_access(*used.elements, known_index(loop->extent).value_or(1), used, current.statement);
      if (!current.is<branch_node>())
        for (const body& inner : bodies_of(current))
          gather(inner);
    }
  }

  void check_var(register_id set, statement_id owner) const {
    if (is_shared_var(program_, batch_, set))
      refuse(program_, whole_.statement,
             fmt::format("{} sets a var that all problems share; make the var inside the batch's function, "
                         "or give each problem "
                         "an element, as in results[k]",
                         describe(program_, owner)));
  }

  /// Whether some problem's `first` overlaps another problem's `second`.
  bool collide(const problem_access& first, const problem_access& second) const {
    if (first.start.terms != second.start.terms || first.bytes == 0 || second.bytes == 0 ||
        !conflict(first.memory, second.memory))
      return false;
    const auto gap = static_cast<index_t>(first.start.constant - second.start.constant);
    const auto own_stride = static_cast<index_t>(first.start.stride);
    const auto other_stride = static_cast<index_t>(second.start.stride);
    if (own_stride == 0 && other_stride == 0)
      return -first.bytes < gap && gap < second.bytes;
    if (own_stride != other_stride && own_stride != 0 && other_stride != 0)
      return false;
    // The starts are `gap + step * stride` apart. With equal strides, `step` is a difference of two problems'
    // numbers.
    const bool are_alike = own_stride == other_stride;
    const index_t stride = own_stride != 0 ? own_stride : -other_stride;
    const index_t nearest = std::clamp(-gap / stride, are_alike ? 1 - count_ : 0, count_ - 1);
    for (index_t step = nearest - 1; step <= nearest + 1; ++step) {
      const bool exists = are_alike ? step != 0 && std::abs(step) < count_ : step >= 0 && step < count_;
      if (const index_t apart = gap + step * stride; exists && -first.bytes < apart && apart < second.bytes)
        return true;
    }
    return false;
  }

  [[noreturn]] void refuse_collision(const problem_access& written, const problem_access& other) const {
    const std::string writer = describe(program_, written.statement);
    refuse(program_, whole_.statement,
           fmt::format("{} writes elements that {} in another problem; give each problem its own, as in "
                       "b.slice(k * n, n), or make "
                       "the buffer inside the batch's function",
                       writer,
                       written.statement == other.statement ? "it also uses"
                                                            : describe(program_, other.statement) + " uses"));
  }

  const ir& program_;
  const node& whole_;
  const batch_node& batch_;
  std::vector<register_id> varying_;
  /// No more than there may be.
  index_t count_;
  std::vector<problem_access> accesses_;
};

} // namespace

void check_batches(const ir& program) {
  for_each_node(program.nodes, [&](const node& inner) {
    if (inner.is<batch_node>())
      batch_checker(program, inner).run();
  });
}

} // namespace weft::detail
