#include "lowering/ptx/ptx_sums.hpp"

namespace weft::detail {
namespace {

/// Once the whole block is here, its threads share `count` items of `size` bytes. `visit` gets the number and
/// the address of each.
template <class Count, class Visit>
void share_items(ptx_writer& out, std::size_t offset, std::size_t size, const Count& count,
                 const Visit& visit) {
  const std::string again = out.new_label();
  const std::string after = out.new_label();
  const std::string item = out.emit(4, "mov.u32", ptx_writer::thread);
  const std::string first = out.emit(4, "add.u32", out.emit(4, "mov.u32", "weft_arrays"), offset);
  out.line("bar.sync 0;\n{}:", again);
  out.line("@{} bra {};", out.emit(0, "setp.ge.u32", item, count), after);
  visit(item, out.emit(4, "mad.lo.u32", item, size, first));
  out.line("add.u32 {0}, {0}, {1};\nbra {2};\n{3}:", item, out.kernel().team.threads, again, after);
}

} // namespace

void print_sums(ptx_writer& out, const kir::clear_sums& sums) {
  share_items(out, sums.offset, word_size, sums.bytes / word_size,
              [&](const std::string& /*item*/, const std::string& address) {
                out.line("st.shared.u64 [{}], 0;", address);
              });
  out.line("bar.sync 0;");
}

void print_sums(ptx_writer& out, const kir::hand_on_sums& sums) {
  const std::size_t size = sums.type.size;
  const std::string array = out.read_one(sums.array);
  share_items(out, sums.offset, size, out.emit(4, "cvt.u32.u64", out.read_one(sums.count)),
              [&](const std::string& item, const std::string& address) {
                const std::string sum = out.load(sums.type, "shared", address, 0, size).front();
                const std::string place = out.emit(8, "mad.wide.u32", item, size, array);
                out.line("@{} red.global.add.{}{} [{}], {};",
                         out.emit(0, fmt::format("setp.ne.b{}", 8 * size), sum, 0),
                         sums.type.kind == type_kind::floating ? 'f' : 'u', 8 * size, place, sum);
              });
}

} // namespace weft::detail
