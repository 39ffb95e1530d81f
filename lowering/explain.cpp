#include "lowering/plan.hpp"

namespace weft::detail {

std::string explain(const ir& program) {
  std::string text;
  for (statement_id which = 0; which < program.statements.size(); ++which) {
    text += describe(program, which) + "\n";
    const statement& explained = program.statements[which];
    if (explained.fusion_partner) {
      const std::string other = describe(program, *explained.fusion_partner);
      text += explained.fusion_obstacle.empty()
                  ? "  shares a sweep with " + other + "\n"
                  : "  not fused with " + other + ": " + std::string(explained.fusion_obstacle) + "\n";
    }
    for (const std::string& note : explained.notes)
      text += "  " + note + "\n";
  }
  return text;
}

} // namespace weft::detail
