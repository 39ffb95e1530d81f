#pragma once

#include <weft/dsl/core/numbers.hpp>
#include <weft/dsl/core/priority.hpp>
#include <weft/dsl/syntax/grid_value.hpp>
#include <weft/dsl/syntax/value.hpp>

#include <initializer_list>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A workflow as it was written. Nodes never change once they are shared, so expressions are values.
namespace weft::detail {

class native_step;
struct syntax;
using syntax_ptr = std::shared_ptr<const syntax>;

enum class syntax_kind : std::uint8_t {
  sequence,
  parallel,
  when,
  match,
  loop_while,
  do_while,
  repeat,
  batched,
  break_if,
  require,
  assign,
  once,
  each,
  reduce,
  copy,
  fill,
  flip,
  native,
};

/// The number of elements that `over` gives a step: `rows`, or `rows * columns`.
struct extent_syntax {
  value_ptr rows;
  value_ptr columns;
};

/// What an argument contributes to its step.
struct argument_syntax {
  enum class role : std::uint8_t { operand, extent, position, row, column, axis, failure, neighbours, draws };

  // Out of line, since a workflow makes many and the compiler would expand each.
  argument_syntax();
  argument_syntax(const argument_syntax& other);
  argument_syntax(argument_syntax&& other) noexcept;
  argument_syntax& operator=(const argument_syntax& other);
  argument_syntax& operator=(argument_syntax&& other) noexcept;
  ~argument_syntax();

  role kind = role::operand;
  operand content;
  /// The axes of `content`, if it has any.
  grid_ptr grid;
  /// The number of an `axis`, the rule of `neighbours`, or the seed of `draws`, whose `content` is its
  /// counter.
  value_ptr setting;
  /// That of `neighbours`.
  int reach = 0;
  /// That of the elements of `content`.
  std::size_t alignment = 1;
  /// Whether a native step takes this scalar as an address on the device, even if it is a constant.
  bool by_address = false;
  /// If this is the function of a native step, its `inspection`.
  const function_type* inspected = nullptr;
  extent_syntax extent;
  /// For a reduction's function, that of its results.
  narrowing narrows;
  std::string message;
  std::source_location location;
};

struct counter_syntax {
  value_ptr target;
  integer_type type;
};

struct loop_syntax {
  /// The loop ends at the smallest of these counts.
  std::vector<value_ptr> limits;
  std::vector<value_ptr> failing_limits;
  std::vector<counter_syntax> counters;
  bool must_reside = false;
};

struct match_key {
  std::uint64_t bits = 0;
  bool is_negative = false;

  friend bool operator==(const match_key&, const match_key&) = default;
};

/// How a step of several stages divides its elements.
enum class grouping : std::uint8_t { rows, columns, segments, chunks, tiles };

struct stage_syntax {
  const function_type* function = nullptr;
  value_ptr closure;
};

/// What a step has besides its own function, which is its first stage. The header of each `grouping`'s stages
/// lists their parameters.
struct staging_syntax {
  grouping by = grouping::rows;
  std::vector<stage_syntax> later;
  /// Those of `segments`.
  value_ptr offsets{};
  /// For `chunks`, the bytes that it keeps between its stages for each element, and for each chunk.
  std::size_t element_bytes = 0;
  std::size_t chunk_bytes = 0;
  /// For `chunks`, whether its function ever calls its `failure`.
  bool can_fail = false;
  /// For `tiles`, whose last argument is its extents: the elements along each axis of one, its threads, and
  /// its shared memory.
  std::vector<int> tile_sizes{};
  int tile_threads = 0;
  std::size_t tile_bytes = 0;
};

struct syntax {
  syntax_kind kind = syntax_kind::sequence;
  std::string name;
  std::source_location location;
  std::vector<syntax_ptr> children;
  std::optional<priority> level;

  /// What a construct tests: a `bool`, the key of a `match`, or the count of a batch.
  value_ptr selector;
  /// The keys of each arm of a `match`.
  std::vector<std::vector<match_key>> arm_keys;
  loop_syntax loop;

  const function_type* function = nullptr;
  std::shared_ptr<const native_step> native;
  std::vector<argument_syntax> arguments;
  std::shared_ptr<const staging_syntax> staging;
  /// For a native step, one that does the same and can be part of a generated kernel.
  syntax_ptr generated;
  /// What `assign` or a reduction sets, or the number of a batch's problem.
  value_ptr target;
  std::string message;
  bool opaque = false;
  /// Whether the user has promised that it touches only what it declares.
  bool declared = false;
  bool unguarded = false;
  bool speculative = false;
};

/// What every expression holds. Its members are out of line, which keeps a long expression quick to compile.
/// It has no move, so that it is never empty.
class syntax_holder {
public:
  explicit syntax_holder(syntax_ptr&& root) noexcept;
  syntax_holder(const syntax_holder& other) noexcept;
  syntax_holder& operator=(const syntax_holder& other) noexcept;
  ~syntax_holder();

  friend const syntax_ptr& syntax_of(const syntax_holder& self) { return self.root_; }

private:
  syntax_ptr root_;
};

/// The arguments of a step that runs a function. Its members are out of line too.
struct argument_list {
  /// `function`, and then a copy of each of `others`.
  argument_list(const value_ptr& function, std::initializer_list<const argument_syntax*> others);
  argument_list(argument_list&& other) noexcept;
  ~argument_list();

  void add(argument_syntax last);

  std::vector<argument_syntax> all;
};

syntax_ptr share(syntax node);
syntax_ptr make_group(syntax_kind kind, std::vector<syntax_ptr> children);
syntax_ptr group_of(syntax_kind kind, std::initializer_list<const syntax_holder*> parts,
                    std::source_location location = {});
/// `node` as a part of what is written at `location`, which may be in another function.
syntax_ptr used_at(const syntax_ptr& node, std::source_location location);
/// Whether both are known, and in one function.
bool in_one_function(std::source_location first, std::source_location second);
syntax_ptr make_construct(syntax_kind kind, value_ptr selector, std::vector<syntax_ptr> children,
                          std::source_location location);
syntax_ptr make_step(syntax_kind kind, const function_type& function, argument_list arguments,
                     const value_ptr& target = {});
syntax_ptr make_batch(value_ptr count, value_ptr number, syntax_ptr work, std::source_location location);
syntax_ptr make_native_step(std::shared_ptr<const native_step> runner, std::vector<argument_syntax> arguments,
                            std::source_location location);
syntax_ptr make_assignment(value_ptr target, argument_syntax source, std::source_location location);
argument_syntax make_argument(value_ptr source, access use = access::none,
                              std::source_location location = {});

/// Gives each of `found` to the next of `arguments` that a function receives.
void set_narrowings(std::span<argument_syntax> arguments, std::span<const narrowing> found);

// Each of these returns a changed copy.
syntax_ptr with_name(const syntax_ptr& node, std::string_view name);
syntax_ptr with_message(const syntax_ptr& node, std::string_view message);
syntax_ptr with_child(const syntax_ptr& node, syntax_ptr child);
syntax_ptr with_opacity(const syntax_ptr& node, bool opaque);
syntax_ptr with_priority(const syntax_ptr& node, priority level);
syntax_ptr without_guard(const syntax_ptr& node);
syntax_ptr with_speculation(const syntax_ptr& node);
syntax_ptr with_residency(const syntax_ptr& node);
syntax_ptr with_generated_form(const syntax_ptr& node, syntax_ptr generated);
syntax_ptr with_counter(const syntax_ptr& node, counter_syntax added);
syntax_ptr with_loop_setting(const syntax_ptr& node, std::vector<value_ptr> loop_syntax::* setting,
                             value_ptr added);

} // namespace weft::detail
