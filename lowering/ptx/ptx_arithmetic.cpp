#include "lowering/ptx/ptx_arithmetic.hpp"

#include "lowering/ir/print_ir.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

/// Such as "s8". A `bool` is an `unsigned` that is 0 or 1.
std::string type_name(data_type type) { return type == bool_type ? "u32" : print_type(type); }

std::string print_conversion(ptx_writer& out, const std::string& source, data_type from, data_type to) {
  const bool from_real = from.kind == type_kind::floating;
  const std::size_t bytes = piece_size(to);
  if (to == bool_type) {
    const std::string zero = out.emit(piece_size(from), fmt::format("mov.b{}", 8 * piece_size(from)), 0);
    return out.truth_of(out.emit(
        0, from_real ? "setp.neu." + type_name(from) : fmt::format("setp.ne.b{}", 8 * piece_size(from)),
        source, zero));
  }
  if (to.kind == type_kind::floating)
    return out.emit(bytes,
                    fmt::format("cvt{}.{}.{}", from_real && from.size < to.size ? "" : ".rn", type_name(to),
                                type_name(from)),
                    source);
  const data_type whole{.kind = to.kind, .size = static_cast<std::uint32_t>(bytes)};
  const std::string converted = out.emit(
      bytes, fmt::format("cvt{}.{}.{}", from_real ? ".rzi" : "", type_name(whole), type_name(from)), source);
  return to.size < bytes ? out.emit(bytes, "and.b32", converted, (1U << (8 * to.size)) - 1) : converted;
}

std::string print_real_extreme(ptx_writer& out, bool larger, data_type type, const std::string& left,
                               const std::string& right) {
  const std::string name = type_name(type);
  const std::string beats = out.emit(0, "setp.lt." + name, larger ? left : right, larger ? right : left);
  return out.emit(type.size, "selp." + name, right, left,
                  out.emit(0, "setp.nan.or." + name, right, right, beats));
}

pieces print_extraction(ptx_writer& out, const pieces& whole, data_type from, std::size_t offset,
                        data_type to) {
  const pieces words = out.repack(whole, from, {.size = from.size, .alignment = 4});
  const data_type in_words{.size = to.size, .alignment = 4};
  pieces made;
  for (std::size_t done = 0; done < to.size; done += 4) {
    const std::size_t first = (offset + done) / 4;
    const std::string word = out.emit(4, "shf.r.wrap.b32", words[first],
                                      words[std::min(first + 1, words.size() - 1)], 8 * (offset % 4));
    made.push_back(to.size - done < 4 ? out.emit(4, "and.b32", word, (1U << (8 * (to.size - done))) - 1)
                                      : word);
  }
  return out.repack(made, in_words, to);
}

std::string opcode_of(operation code, data_type type) {
  const bool real = type.kind == type_kind::floating;
  const std::string name = type_name(type);
  const std::string rounded = real ? "rn." + name : name;
  const std::size_t bits = 8 * piece_size(type);
  switch (code) {
  case operation::add:
    return "add." + rounded;
  case operation::subtract:
    return "sub." + rounded;
  case operation::multiply:
    return real ? "mul." + rounded : "mul.lo." + name;
  case operation::divide:
    return "div." + rounded;
  case operation::remainder:
    return "rem." + name;
  case operation::shift_left:
    return fmt::format("shl.b{}", bits);
  case operation::shift_right:
    return "shr." + name;
  case operation::minimum:
    return "min." + name;
  case operation::maximum:
    return "max." + name;
  case operation::equal:
    return "setp.eq." + name;
  case operation::unequal:
    return (real ? "setp.neu." : "setp.ne.") + name;
  case operation::less:
    return "setp.lt." + name;
  case operation::at_most:
    return "setp.le." + name;
  case operation::negate:
    return fmt::format("neg.{}{}", real ? 'f' : 's', bits);
  case operation::absolute:
    return "abs." + name;
  case operation::square_root:
    return "sqrt." + rounded;
  default:
    return fmt::format("{}.b{}", name_of(code), bits);
  }
}

} // namespace

pieces print_compute(ptx_writer& out, const kir::compute& instruction) {
  const operation code = instruction.code;
  const data_type result = out.kernel().registers[instruction.target].type;
  const data_type given = instruction.operands.front().type;
  const std::size_t bytes = piece_size(result);
  std::vector<pieces> operands;
  pieces firsts;
  for (const kir::operand& source : instruction.operands)
    firsts.push_back(operands.emplace_back(out.read(source)).front());

  if (code == operation::pack)
    return firsts;
  if (code == operation::extract)
    return print_extraction(out, operands[0], given, instruction.operands[1].value, result);
  if (code == operation::choose) {
    const std::string condition = out.test(firsts[0]);
    for (std::size_t piece = 0; piece < operands[1].size(); ++piece)
      operands[1][piece] = out.emit(bytes, fmt::format("selp.b{}", 8 * bytes), operands[1][piece],
                                    operands[2][piece], condition);
    return operands[1];
  }
  if (code == operation::convert)
    return {print_conversion(out, firsts[0], given, result)};
  if ((code == operation::minimum || code == operation::maximum) && given.kind == type_kind::floating)
    return {print_real_extreme(out, code == operation::maximum, given, firsts[0], firsts[1])};
  if (firsts.size() == 1)
    return {out.emit(bytes, opcode_of(code, given), firsts[0])};
  if (code >= operation::equal && code <= operation::at_most)
    return {out.truth_of(out.emit(0, opcode_of(code, given), firsts[0], firsts[1]))};
  if ((code == operation::divide || code == operation::remainder) && given.kind != type_kind::floating)
    return {out.divide(bytes, opcode_of(code, given), firsts[0], firsts[1], out.value_in(firsts[1]))};
  return {out.emit(bytes, opcode_of(code, given), firsts[0], firsts[1])};
}

} // namespace weft::detail
