#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/grid_value.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

using counts = std::vector<value_ptr>;

/// An `add`, `subtract`, `multiply` or `minimum`. Constants give a constant, so that a part of a fixed array
/// is fixed too.
value_ptr on_counts(operation code, const value_ptr& left, const value_ptr& right) {
  const std::optional<index_t> first = known_index(*left);
  const std::optional<index_t> second = known_index(*right);
  if (!first || !second)
    return combined(code, data_type_of<index_t>(), left, right);
  if (code == operation::minimum)
    return constant(std::min(*first, *second));
  const auto one = static_cast<std::uint64_t>(*first);
  const auto other = static_cast<std::uint64_t>(*second);
  return constant(static_cast<index_t>(
      code == operation::multiply ? one * other : one + (code == operation::add ? other : 0 - other)));
}

value_ptr plus_steps(const value_ptr& start, const value_ptr& count, const value_ptr& stride) {
  return on_counts(operation::add, start, on_counts(operation::multiply, count, stride));
}

value_ptr size_of_array(const value_ptr& array) {
  return derived(value_kind::size, data_type_of<index_t>(), {array});
}

value_ptr both_hold(const value_ptr& first, const value_ptr& second) {
  return combined(operation::and_bits, data_type_of<bool>(), first, second);
}

/// Empty unless all are constants.
std::vector<index_t> known_counts(const counts& all) {
  std::vector<index_t> known;
  for (const value_ptr& count : all)
    if (const std::optional<index_t> found = known_index(*count))
      known.push_back(*found);
  return known.size() == all.size() ? known : std::vector<index_t>{};
}

/// `offset`, from which `count` elements have to lie within an axis of `extent`.
value_ptr within_axis(const value_ptr& offset, const value_ptr& count, const value_ptr& extent,
                      std::size_t axis, std::string_view part) {
  constexpr std::string_view remedy = "keep it within the array's shape";
  const value_ptr room = on_counts(operation::subtract, extent, offset);
  if (const std::vector<index_t> known = known_counts({offset, count, extent, room}); !known.empty()) {
    if (known[0] < 0 || known[1] < 0 || known[1] > known[3])
      throw usage_error(fmt::format("a {} of {} from {} on leaves axis {}, which has {} elements; {}", part,
                                    known[1], known[0], axis, known[2], remedy));
    return offset;
  }
  // As unsigned, a negative number is too large.
  const auto at_most = [](const value_ptr& left, const value_ptr& right) {
    return combined(operation::at_most, data_type_of<std::uint64_t>(), left, right);
  };
  return required(offset, both_hold(at_most(offset, extent), at_most(count, room)),
                  fmt::format("a {} leaves axis {} of its array; {}", part, axis, remedy));
}

counts strides_of(const grid_value& grid) {
  if (!grid.strides.empty())
    return grid.strides;
  counts strides(grid.extents.size(), constant(index_t{1}));
  for (std::size_t axis = strides.size() - 1; axis > 0; --axis)
    strides[axis - 1] = on_counts(operation::multiply, strides[axis], grid.extents[axis]);
  return strides;
}

/// 1 if a grid with these extents has any element, and else 0.
value_ptr one_unless_empty(const counts& extents) {
  value_ptr least = constant(index_t{1});
  for (const value_ptr& extent : extents)
    least = on_counts(operation::minimum, least, extent);
  return least;
}

/// The elements from its first to its last.
value_ptr length_of(const counts& extents, const counts& strides) {
  const value_ptr one = constant(index_t{1});
  value_ptr length = one;
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    length = plus_steps(length, on_counts(operation::subtract, extents[axis], one), strides[axis]);
  return on_counts(operation::multiply, length, one_unless_empty(extents));
}

grid_ptr strided_part(const value_ptr& array, const value_ptr& offset, counts extents, counts strides) {
  // An empty part may start past the array's end.
  value_ptr elements = slice_of(array, on_counts(operation::multiply, offset, one_unless_empty(extents)),
                                length_of(extents, strides));
  return std::make_shared<const grid_value>(grid_value{
      .elements = std::move(elements), .extents = std::move(extents), .strides = std::move(strides)});
}

} // namespace

grid_ptr shape_array(const value_ptr& array, counts extents) {
  constexpr std::string_view remedy = "give extents whose product is the size, or slice the array first";
  // Products are compared as doubles, which do not wrap.
  if (const std::vector<index_t> known = known_counts(extents);
      !known.empty() && array->kind == value_kind::constant) {
    double product = 1;
    for (const index_t extent : known)
      product *= static_cast<double>(extent);
    if (std::ranges::min(known) < 0 || product != static_cast<double>(array->capacity))
      throw usage_error(fmt::format("shaped({}) does not fit an array of {} elements; {}",
                                    fmt::join(known, ", "), array->capacity, remedy));
  } else {
    constexpr data_type real = data_type_of<double>();
    value_ptr product = constant(1.0);
    for (const value_ptr& extent : extents)
      product = combined(operation::multiply, real, product, extent);
    const value_ptr size = size_of_array(array);
    const value_ptr fits =
        both_hold(combined(operation::at_most, size->type, constant(index_t{0}), one_unless_empty(extents)),
                  combined(operation::equal, real, product, size));
    // Every use of the shape works out its first extent.
    extents.front() =
        required(extents.front(), fits, fmt::format("a shape does not fit its array; {}", remedy));
  }
  return std::make_shared<const grid_value>(grid_value{.elements = array, .extents = std::move(extents)});
}

grid_ptr as_line(const value_ptr& array) {
  return std::make_shared<const grid_value>(grid_value{.elements = array, .extents = {size_of_array(array)}});
}

grid_ptr row_of(const grid_value& whole, const value_ptr& index) {
  const counts strides = strides_of(whole);
  const value_ptr offset =
      on_counts(operation::multiply,
                within_axis(index, constant(index_t{1}), whole.extents.front(), 0, "row"), strides.front());
  counts extents(whole.extents.begin() + 1, whole.extents.end());
  if (!whole.strides.empty())
    return strided_part(whole.elements, offset, std::move(extents), {strides.begin() + 1, strides.end()});
  return std::make_shared<const grid_value>(grid_value{
      .elements = slice_of(whole.elements, offset, strides.front()), .extents = std::move(extents)});
}

grid_ptr window_of(const grid_value& whole, const counts& offsets, counts extents) {
  counts strides = strides_of(whole);
  value_ptr offset = constant(index_t{0});
  for (std::size_t axis = 0; axis < strides.size(); ++axis)
    offset =
        plus_steps(offset, within_axis(offsets[axis], extents[axis], whole.extents[axis], axis, "window"),
                   strides[axis]);
  return strided_part(whole.elements, offset, std::move(extents), std::move(strides));
}

grid_ptr view_grid(const void* data, std::size_t element_size, std::span<const index_t> extents,
                   std::span<const index_t> strides) {
  grid_value made;
  for (const index_t extent : extents)
    made.extents.push_back(constant(extent));
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] < 1 && std::ranges::min(extents) > 0 && extents[axis] > 1)
      throw usage_error(fmt::format("axis {} of an mdspan has the stride {}; give strides of 1 or more", axis,
                                    strides[axis]));
    made.strides.push_back(constant(std::max<index_t>(strides[axis], 1)));
  }
  made.elements =
      constant_array(data, known_index(*length_of(made.extents, strides_of(made))).value_or(0), element_size);
  return std::make_shared<const grid_value>(std::move(made));
}

const value_ptr& extent_of(const grid_value& whole, int axis) {
  if (axis < 0 || axis >= std::ssize(whole.extents))
    throw usage_error(
        fmt::format("an array with {} axes has no axis {}; count them from 0", whole.extents.size(), axis));
  return whole.extents[static_cast<std::size_t>(axis)];
}

} // namespace weft::detail
