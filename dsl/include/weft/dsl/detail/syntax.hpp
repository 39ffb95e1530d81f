#pragma once

#include <weft/dsl/detail/numbers.hpp>
#include <weft/dsl/detail/value.hpp>
#include <weft/dsl/priority.hpp>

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

/// An integer that a function takes as a type which cannot hold every value of it.
struct narrowing {
  integer_type given;
  /// The parameter's type, or none if nothing can be lost.
  integer_type narrower;
  /// If not null, `narrower` is what the most threads of this kernel stand for.
  const void* kernel = nullptr;
};

WEFT_FN constexpr int threads_standing_for(integer_type type) {
  return 32 * (1 + 2 * type.size + (type.is_signed ? 1 : 0));
}

constexpr integer_type type_standing_for(int threads) {
  const int code = threads / 32 - 1;
  return {.size = static_cast<std::uint8_t>(code / 2), .is_signed = code % 2 != 0};
}

/// What an argument contributes to its step.
struct argument_syntax {
  enum class role : std::uint8_t { operand, extent, position, row, column, failure };

  // Out of line, since a workflow makes many and the compiler would expand each.
  argument_syntax();
  argument_syntax(const argument_syntax& other);
  argument_syntax(argument_syntax&& other) noexcept;
  argument_syntax& operator=(const argument_syntax& other);
  argument_syntax& operator=(argument_syntax&& other) noexcept;
  ~argument_syntax();

  role kind = role::operand;
  operand content;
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
};

struct syntax {
  syntax_kind kind = syntax_kind::sequence;
  std::string name;
  std::source_location location;
  std::vector<syntax_ptr> children;
  /// Device code for this node and those below it, where a type was erased.
  kernel_list kernels;
  std::optional<priority> urgency;

  /// What a construct tests: an `unsigned` that is 0 or 1, or for `match` the number of the arm.
  value_ptr selector;
  /// The keys of each arm of a `match`, in words.
  std::vector<std::string> arm_keys;
  loop_syntax loop;

  const operation_type* operation = nullptr;
  std::shared_ptr<const native_step> native;
  std::vector<argument_syntax> arguments;
  /// The var that `assign` or a reduction sets.
  value_ptr target;
  std::string message;
  bool opaque = false;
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

syntax_ptr make_group(syntax_kind kind, std::vector<syntax_ptr> children);
syntax_ptr group_of(syntax_kind kind, std::initializer_list<const syntax_holder*> parts);
syntax_ptr make_construct(syntax_kind kind, value_ptr selector, std::vector<syntax_ptr> children,
                          std::source_location location);
syntax_ptr make_step(syntax_kind kind, const operation_type& operation, argument_list arguments,
                     const value_ptr& target = {});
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
syntax_ptr with_arm_keys(const syntax_ptr& node, std::vector<std::string> keys);
syntax_ptr with_child(const syntax_ptr& node, syntax_ptr child);
syntax_ptr with_kernels(const syntax_ptr& node, const kernel_list& kernels);
syntax_ptr with_opacity(const syntax_ptr& node, bool opaque);
syntax_ptr with_priority(const syntax_ptr& node, priority urgency);
syntax_ptr without_guard(const syntax_ptr& node);
syntax_ptr with_speculation(const syntax_ptr& node);
syntax_ptr with_counter(const syntax_ptr& node, counter_syntax added);
syntax_ptr with_loop_setting(const syntax_ptr& node, std::vector<value_ptr> loop_syntax::* setting,
                             value_ptr added);

} // namespace weft::detail
