#include "lowering/plan.hpp"

#include <array>
#include <sstream>

namespace weft::detail {
namespace {

const char* name_of(opcode code) {
  constexpr std::array names{
      "call",           "publish", "copy",       "next_pass",     "poll",         "nothing",
      "exchange",       "load",    "store",      "select",        "choose",       "fail_at_limit",
      "fail_if",        "require", "multiply",   "size_of",       "check_extent", "check_integer",
      "check_disjoint", "slice",   "plan_tiles", "begin_launch",  "receive",      "publish_passes",
      "pace",           "report",  "halt",       "set_condition", "converge",     "sweep",
      "barrier",        "collect", "end"};
  static_assert(names.size() == static_cast<std::size_t>(opcode::end) + 1);
  return names[static_cast<std::size_t>(code)];
}

void print_action(std::ostream& out, const action& doer) {
  out << ' ' << name_of(doer.code) << '(';
  for (const argument& given : doer.arguments) {
    out << (&given == doer.arguments.data() ? "" : ", ");
    if (given.cell != no_cell)
      out << (given.written ? "&c" : "c") << given.cell;
    else if (given.constant)
      out << '#';
    else
      out << given.number;
  }
  out << ')';
  if (doer.total != no_cell)
    out << " into c" << doer.total;
  if (doer.guard != no_cell)
    out << " if c" << doer.guard;
}

void print_block(std::ostream& out, const ir& program, const block& nodes, std::size_t depth) {
  constexpr std::array kinds{"scalar", "sweep", "native", "parallel", "branch", "loop", "region"};
  for (const node& current : nodes) {
    const std::string indent(2 * depth, ' ');
    out << indent << kinds[static_cast<std::size_t>(current.kind)];
    for (const action& doer : current.actions)
      print_action(out, doer);
    if (current.selector != no_cell)
      out << " on c" << current.selector;
    if (current.guard != no_cell)
      out << " under c" << current.guard;
    if (current.kind == node_kind::region)
      out << (current.resident ? " resident " : " ") << current.team.blocks << " x " << current.team.threads;
    for (const int earlier : current.after)
      out << " after " << earlier;
    out << "  // " << describe(program, current.statement) << '\n';
    for (const block& body : current.bodies) {
      if (&body != current.bodies.data())
        out << indent << "or\n";
      print_block(out, program, body, depth + 1);
    }
  }
}

} // namespace

std::string print_ir(const ir& program) {
  std::ostringstream out;
  print_block(out, program, program.body, 0);
  return out.str();
}

} // namespace weft::detail
