#include <weft/dsl/steps/arguments.hpp>

#include <utility>

namespace weft::detail {

argument_syntax make_coordinate(argument_syntax::role kind) {
  argument_syntax made;
  made.kind = kind;
  return made;
}

argument_syntax make_extent(value_ptr rows, value_ptr columns, std::source_location location) {
  argument_syntax made = make_coordinate(argument_syntax::role::extent);
  made.extent = {.rows = std::move(rows), .columns = std::move(columns)};
  made.location = location;
  return made;
}

argument_syntax with_role(argument_syntax given, argument_syntax::role kind, value_ptr setting) {
  given.kind = kind;
  given.setting = std::move(setting);
  return given;
}

argument_syntax make_failure(std::string_view message, std::source_location location) {
  argument_syntax made = make_coordinate(argument_syntax::role::failure);
  made.message = message;
  made.location = location;
  return made;
}

} // namespace weft::detail
