#pragma once

#include <weft/dsl/syntax/value.hpp>

#include <source_location>
#include <string>

// The untyped side of `param` and `slot`.
namespace weft::detail {

value_ptr make_param(data_type type, std::source_location declared);
value_ptr make_slot(index_t capacity, std::size_t element_size, std::source_location declared);

/// The constant that launches use unless they bind another. Any thread may call these two.
void set_standing_value(const value& parameter, value_ptr content);
/// Throws if there is none, as for every slot.
value_ptr standing_value(const value& parameter);

/// Such as "the slot declared at server.cu:12".
std::string describe_parameter(const value& parameter);

/// Throws unless `array` has a place known on the host, aligned to `alignment`, and fits `target`.
void check_fits_slot(const value& target, const value& array, std::size_t alignment);

} // namespace weft::detail
