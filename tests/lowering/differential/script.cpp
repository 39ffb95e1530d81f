#include "lowering/differential/script.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace weft::differential {
namespace {

std::ostream& operator<<(std::ostream& out, const operand& shown) {
  return shown.variable == no_variable ? out << shown.literal : out << 'v' << shown.variable;
}

std::ostream& operator<<(std::ostream& out, const formula& shown) {
  const auto& [kind, a, b, c, array] = shown;
  switch (kind) {
  case formula_kind::plain:
    return out << a;
  case formula_kind::product:
    return out << a << " * " << b << " + " << c;
  case formula_kind::remainder:
    return out << a << " % " << b;
  case formula_kind::less:
    return out << a << " % " << b << " < " << c;
  case formula_kind::members:
    return out << "members(" << a << ", " << b << ", " << c << ')';
  case formula_kind::element:
    return out << 'a' << array << '[' << a << " % " << b << ']';
  case formula_kind::fixed_element:
    return out << 'a' << array << '[' << a << "] % " << b;
  default:
    return out << "where(" << a << " % " << b << " < " << c << ", a" << array << '[' << a << " % " << b
               << "], " << a << ')';
  }
}

std::ostream& operator<<(std::ostream& out, const window& shown) {
  out << 'a' << shown.array;
  if (shown.on_device)
    out << ".slice(" << shown.on_device->offset << ", " << shown.on_device->count << ')';
  if (shown.on_host)
    out << ".slice(" << shown.on_host->offset << ", " << shown.on_host->count << ')';
  return out;
}

bool has_value(statement_kind kind) {
  using enum statement_kind;
  return kind != copy && kind != flip && kind != scan && kind != select_if && kind != segmented_sum &&
         kind != parallel && kind != repeat;
}

void print_heading(std::ostream& out, const statement& shown) {
  const auto field = [&](const char* label, const auto& content) {
    if (content)
      out << ' ' << label << '(' << *content << ')';
  };
  out << (shown.name.empty() ? "" : shown.name + ": ") << name_of(shown.kind);
  if (has_value(shown.kind))
    out << '(' << shown.value << ')';
  field("from", shown.source);
  field("to", shown.target);
  if (shown.variable != no_variable)
    out << (shown.bodies.empty() ? " to(v" : " counting(v") << shown.variable << ')';
  field(shown.kind == statement_kind::store ? "at" : "count", shown.count);
  if (shown.columns != 0)
    out << " columns(" << shown.columns << ')';
  field("up_to", shown.up_to);
  field("fail_after", shown.fail_after);
  out << (shown.variant ? " variant" : "") << (shown.opaque ? " opaque" : "")
      << std::array{"", " by a captured pointer", " by a loaded pointer"}.at(
             static_cast<std::size_t>(shown.reaches));
}

void print(std::ostream& out, const statements& body, const std::string& indent) {
  for (const statement& shown : body) {
    print_heading(out << indent, shown);
    for (const statements& inner : shown.bodies) {
      print(out << " {\n", inner, indent + "  ");
      out << indent << '}';
    }
    out << '\n';
  }
}

} // namespace

bool uses_array(const statements& body, int array) {
  const auto reads = [&](const std::optional<formula>& given) {
    return given && given->kind >= formula_kind::element && given->array == array;
  };
  const auto views = [&](const std::optional<window>& given) { return given && given->array == array; };
  return std::ranges::any_of(body, [&](const statement& one) {
    return views(one.source) || views(one.target) || (has_value(one.kind) && reads(one.value)) ||
           reads(one.count) || reads(one.up_to) || reads(one.fail_after) ||
           (one.kind != statement_kind::batch &&
            std::ranges::any_of(one.bodies,
                                [&](const statements& inner) { return uses_array(inner, array); }));
  });
}

std::string name_of(statement_kind kind) {
  static constexpr std::array<const char*, statement_kinds> names{
      "blend",        "stir",     "copy",           "fill",       "flip",
      "gather",       "scatter",  "histogram",      "tally",      "checked",
      "sum",          "maximum",  "sum_to_element", "sum_rows",   "sum_columns",
      "sum_segments", "stencil",  "patch",          "draw",       "send",
      "ask",          "scan",     "scan_exclusive", "select_if",  "segmented_sum",
      "assign",       "store",    "once_variable",  "once_array", "require",
      "break_if",     "when",     "match",          "parallel",   "batch",
      "loop_while",   "do_while", "repeat"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string to_text(const script& program) {
  std::ostringstream out;
  out << "arrays of " << program.array_size << (program.pinned ? ", the last one pinned" : "")
      << (program.has_slots ? ", the first two slots" : "") << (program.has_param ? "; v0 is a param" : "")
      << (program.reuses ? "; equal parts are one object; " : "; ") << program.launches << " launches\n";
  print(out, program.body, "  ");
  return out.str();
}

} // namespace weft::differential
