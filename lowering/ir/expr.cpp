#include "lowering/ir/expr.hpp"

#include <range/v3/algorithm/all_of.hpp>

#include <cstring>

namespace weft::detail {
namespace {

bool is_number(const expr& source, std::uint64_t bits) {
  const auto* const known = source.as<number_expr>();
  return known != nullptr && known->bits == bits;
}

/// For a logical or an integer operation that has a constant or the same operand on both sides.
std::optional<expr> simplified(operation code, const expr& left, const expr& right) {
  const bool is_logical = left.type() == bool_type;
  switch (code) {
  case operation::add:
    // An array's address stays in sight, since a sum could be where one array ends and another starts.
    if (const auto* const base = left.as<address_expr>();
        base != nullptr && base->space != address_space::absolute && right.as<number_expr>() != nullptr)
      return address(base->space, base->offset + right.as<number_expr>()->bits);
    [[fallthrough]];
  case operation::subtract:
    return is_number(right, 0) ? std::optional(left) : std::nullopt;
  case operation::multiply:
    return is_number(right, 1) ? std::optional(left) : std::nullopt;
  case operation::and_bits:
  case operation::or_bits: {
    const std::uint64_t neutral = code == operation::and_bits ? 1 : 0;
    if (is_logical && left.as<number_expr>() != nullptr)
      return is_number(left, neutral) ? right : left;
    if (is_logical && right.as<number_expr>() != nullptr)
      return is_number(right, neutral) ? left : right;
    return std::nullopt;
  }
  case operation::equal:
  case operation::unequal:
  case operation::less:
    return left == right ? std::optional(truth(code == operation::equal)) : std::nullopt;
  default:
    return std::nullopt;
  }
}

std::optional<expr> extracted(const expr& whole, std::uint64_t offset, data_type type) {
  if (const auto* const object = whole.as<object_expr>();
      object != nullptr && type.kind != type_kind::object) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(object->source->bytes.get()) + offset, type.size);
    return number(type, bits);
  }
  const auto* const packed = whole.as<operation_expr>();
  if (packed != nullptr && packed->code == operation::pack && offset % word_size == 0 &&
      packed->operands[offset / word_size].type() == type)
    return packed->operands[offset / word_size];
  return std::nullopt;
}

std::optional<expr> folded(operation code, data_type type, const std::vector<expr>& operands) {
  const expr& first = operands.front();
  if (code == operation::choose) {
    if (first.as<number_expr>() != nullptr)
      return operands[is_true(first) ? 1 : 2];
    if (type == bool_type && is_false(operands[2]))
      return first && operands[1];
    return std::nullopt;
  }
  if (code == operation::extract)
    return extracted(first, operands.back().as<number_expr>()->bits, type);
  if (code == operation::pack)
    return std::nullopt;
  if (ranges::all_of(operands, [](const expr& one) { return one.as<number_expr>() != nullptr; }))
    return number(type, apply(code, type, first.type(), first.as<number_expr>()->bits,
                              operands.back().as<number_expr>()->bits));
  if (code == operation::convert && first.type() == type)
    return first;
  if (operands.size() == 2 && first.type().kind != type_kind::floating)
    return simplified(code, first, operands.back());
  return std::nullopt;
}

} // namespace

expr::expr(expr_node made) : node_(std::make_shared<const expr_node>(std::move(made))) {}
data_type expr::type() const { return node_->type; }
int expr::weight() const { return node_->weight; }

bool operator==(const expr& left, const expr& right) {
  return left.node_ == right.node_ || (left.type() == right.type() && left.node_->form == right.node_->form);
}

expr number(data_type type, std::uint64_t bits) { return expr({.type = type, .form = number_expr{bits}}); }
expr truth(bool holds) { return number(bool_type, holds ? 1 : 0); }
expr index_constant(index_t known) { return number(index_type, static_cast<std::uint64_t>(known)); }

expr constant_expr(const value_ptr& source) {
  if (source->type.kind == type_kind::object)
    return expr({.type = source->type, .form = object_expr{source}});
  std::uint64_t bits = 0;
  std::memcpy(&bits, source->bytes.get(), source->type.size);
  return number(source->type, bits);
}

expr address(address_space space, std::uint64_t offset) {
  return expr({.type = word_type, .form = address_expr{.space = space, .offset = offset}});
}

expr address(const void* pointer) {
  return address(address_space::absolute, reinterpret_cast<std::uintptr_t>(pointer));
}

expr register_of(register_id id, data_type type) { return expr({.type = type, .form = register_expr{id}}); }

expr make_operation(operation code, data_type type, std::vector<expr> operands) {
  if (std::optional<expr> simpler = folded(code, type, operands))
    return std::move(*simpler);
  int weight = 1;
  for (const expr& part : operands)
    weight += part.weight();
  return expr({.type = type,
               .form = operation_expr{.code = code, .operands = std::move(operands)},
               .weight = weight});
}

expr binary(operation code, expr left, expr right) {
  const data_type type = code >= operation::equal && code <= operation::at_most ? bool_type : left.type();
  return make_operation(code, type, {std::move(left), std::move(right)});
}

expr convert(expr source, data_type type) {
  return make_operation(operation::convert, type, {std::move(source)});
}

expr choose(expr condition, expr then, expr otherwise) {
  const data_type type = then.type();
  return make_operation(operation::choose, type,
                        {std::move(condition), std::move(then), std::move(otherwise)});
}

expr pair_of(expr first, expr second) {
  return make_operation(operation::pack, data_type_of<raw_array>(), {std::move(first), std::move(second)});
}

expr advanced(expr base, expr count, std::size_t size) {
  return binary(operation::add, std::move(base),
                binary(operation::multiply, convert(std::move(count), word_type), number(word_type, size)));
}

expr operator&&(expr left, expr right) {
  return binary(operation::and_bits, std::move(left), std::move(right));
}
expr operator||(expr left, expr right) {
  return binary(operation::or_bits, std::move(left), std::move(right));
}
expr operator!(expr source) { return binary(operation::xor_bits, std::move(source), truth(true)); }
expr less(expr left, expr right) { return binary(operation::less, std::move(left), std::move(right)); }

std::optional<index_t> known_index(const expr& source) {
  const auto* const known = source.as<number_expr>();
  return known != nullptr ? std::optional(extended(known->bits, source.type())) : std::nullopt;
}

bool is_multiple(const expr& source, index_t factor) {
  if (source.type().kind != type_kind::signed_integer)
    return false;
  if (const auto* const known = source.as<number_expr>())
    return extended(known->bits, source.type()) % factor == 0;
  const auto* const computed = source.as<operation_expr>();
  if (computed == nullptr)
    return false;
  const auto holds = [&](const expr& part) { return is_multiple(part, factor); };
  const std::vector<expr>& parts = computed->operands;
  switch (computed->code) {
  case operation::multiply:
    return holds(parts[0]) || holds(parts[1]);
  case operation::add:
  case operation::subtract:
    return holds(parts[0]) && holds(parts[1]);
  case operation::convert:
    return parts[0].type().size <= source.type().size && holds(parts[0]);
  default:
    return false;
  }
}

bool is_false(const expr& condition) { return is_number(condition, 0); }
bool is_true(const expr& condition) { return is_number(condition, 1); }

bool is_constant(const expr& source) {
  bool reads = false;
  for_each_register(source, [&](register_id /*id*/) { reads = true; });
  return !reads;
}

void for_each_register(const expr& source, const std::function<void(register_id)>& visit) {
  if (const auto* const named = source.as<register_expr>())
    visit(named->id);
  else if (const auto* const computed = source.as<operation_expr>())
    for (const expr& part : computed->operands)
      for_each_register(part, visit);
}

bool reads_register(const expr& source, register_id id) {
  bool reads = false;
  for_each_register(source, [&](register_id used) { reads = reads || used == id; });
  return reads;
}

expr substituted(const expr& source, const std::function<std::optional<expr>(const expr&)>& replace) {
  if (std::optional<expr> other = replace(source))
    return std::move(*other);
  const auto* const computed = source.as<operation_expr>();
  if (computed == nullptr)
    return source;
  std::vector<expr> operands;
  operands.reserve(computed->operands.size());
  for (const expr& part : computed->operands)
    operands.push_back(substituted(part, replace));
  return make_operation(computed->code, source.type(), std::move(operands));
}

} // namespace weft::detail
