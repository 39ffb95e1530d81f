#pragma once

#include "lowering/ir/arithmetic.hpp"

#include <weft/dsl/syntax/value.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

// Scalars in the IR. An expression is a pure function of registers and constants: what reads memory, calls a
// function or can fail is a node instead. So it may be worked out anywhere, and two that are alike are equal.
namespace weft::detail {

/// A var, or a temporary of the program.
using register_id = int;

/// The program's own memory does not exist until lowering is over. An address in `band` is the place in a
/// block's copy of a `chip_grid` that stands for the absolute address, so it never leaves its kernel.
enum class address_space : std::uint8_t { absolute, arena, mailbox, staging, scratch, band };

struct expr_node;

class expr {
public:
  explicit expr(expr_node made);

  data_type type() const;
  /// The number of nodes in it, as a tree.
  int weight() const;
  const expr_node& node() const { return *node_; }

  template <class Form>
  const Form* as() const;

  friend bool operator==(const expr& left, const expr& right);

private:
  std::shared_ptr<const expr_node> node_;
};

/// A constant of a built-in type.
struct number_expr {
  std::uint64_t bits = 0;

  friend bool operator==(const number_expr&, const number_expr&) = default;
};

/// Any other constant.
struct object_expr {
  value_ptr source;

  friend bool operator==(const object_expr&, const object_expr&) = default;
};

/// It never goes into a kernel's text, so that the text repeats.
struct address_expr {
  address_space space = address_space::absolute;
  std::uint64_t offset = 0;

  friend bool operator==(const address_expr&, const address_expr&) = default;
};

struct register_expr {
  register_id id = 0;

  friend bool operator==(const register_expr&, const register_expr&) = default;
};

struct operation_expr {
  operation code = operation::add;
  std::vector<expr> operands;

  friend bool operator==(const operation_expr&, const operation_expr&) = default;
};

struct expr_node {
  data_type type;
  std::variant<number_expr, object_expr, address_expr, register_expr, operation_expr> form;
  int weight = 1;
};

template <class Form>
const Form* expr::as() const {
  return std::get_if<Form>(&node_->form);
}

expr number(data_type type, std::uint64_t bits);
expr truth(bool holds);
expr index_constant(index_t known);
expr constant_expr(const value_ptr& source);
expr address(address_space space, std::uint64_t offset);
expr address(const void* pointer);
expr register_of(register_id id, data_type type);

/// It folds constants, and drops operands that change nothing.
expr make_operation(operation code, data_type type, std::vector<expr> operands);
/// The same for two operands of one type, which decides that of the result.
expr binary(operation code, expr left, expr right);
expr convert(expr source, data_type type);
expr choose(expr condition, expr then, expr otherwise);
/// An object of two words, such as a `raw_array`.
expr pair_of(expr first, expr second);
/// `base` moved on by `count` things of `size` bytes.
expr advanced(expr base, expr count, std::size_t size);

// These do not short-circuit, which makes no difference to a pure expression.
expr operator&&(expr left, expr right);
expr operator||(expr left, expr right);
expr operator!(expr source);
expr less(expr left, expr right);

std::optional<index_t> known_index(const expr& source);
/// Whether that can be seen. A signed integer is taken not to overflow.
bool is_multiple(const expr& source, index_t factor);
bool is_false(const expr& condition);
bool is_true(const expr& condition);
/// Whether it reads no register.
bool is_constant(const expr& source);

void for_each_register(const expr& source, const std::function<void(register_id)>& visit);
bool reads_register(const expr& source, register_id id);

/// `source` with each part that `replace` has another for exchanged, outer parts first.
expr substituted(const expr& source, const std::function<std::optional<expr>(const expr&)>& replace);

} // namespace weft::detail
