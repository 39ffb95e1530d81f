#pragma once

#include <weft/dsl/syntax/value.hpp>

#include <memory>
#include <span>
#include <vector>

// An array with axes, as it was written. What does not fit is a `usage_error` here if the host knows it, and
// else a `device_error` of the step that uses it.
namespace weft::detail {

inline constexpr int max_axes = 4;

struct grid_value {
  /// All from the first element to the last.
  value_ptr elements;
  std::vector<value_ptr> extents;
  /// In elements. There are none if the elements lie row by row with no gaps.
  std::vector<value_ptr> strides{};
};

using grid_ptr = std::shared_ptr<const grid_value>;

grid_ptr shape_array(const value_ptr& array, std::vector<value_ptr> extents);
/// With one axis.
grid_ptr as_line(const value_ptr& array);
/// What has the index `index` on the first axis.
grid_ptr row_of(const grid_value& whole, const value_ptr& index);
grid_ptr window_of(const grid_value& whole, const std::vector<value_ptr>& offsets,
                   std::vector<value_ptr> extents);
/// `strides` may be empty, as a `grid_value`'s.
grid_ptr view_grid(const void* data, std::size_t element_size, std::span<const index_t> extents,
                   std::span<const index_t> strides);
/// Throws `usage_error` if there is no such axis.
const value_ptr& extent_of(const grid_value& whole, int axis);

} // namespace weft::detail
