#include "lowering/ptx/ptx_arrays.hpp"

namespace weft::detail {

array_printer::array_printer(ptx_writer& out) : out_(out), kernel_(out.kernel()) {
  for (const kir::kept_array& kept : kernel_.on_chip) {
    std::vector<pieces>& turns = registers_.emplace_back();
    while (kept.array.in_registers && std::ssize(turns) < kernel_.team.share_of(kept.array.size))
      turns.push_back(out_.fresh(kept.array.element));
  }
}

std::string array_printer::shared_address(const kir::kept_array& kept, const std::string& cell) {
  return out_.emit(4, "mad.lo.u32", cell, kept.array.element.size, out_.emit(4, "mov.u32", "weft_arrays"));
}

std::size_t array_printer::shared_offset(const kir::kept_array& kept, index_t turn) const {
  return kept.offset + static_cast<std::size_t>(turn * kernel_.team.threads) * kept.array.element.size;
}

pieces array_printer::read(std::size_t kept, const std::string& cell, index_t turn, std::string_view guard) {
  const kir::kept_array& place = kernel_.on_chip[kept];
  const data_type type = place.array.element;
  if (place.array.in_registers)
    return registers_[kept][static_cast<std::size_t>(turn)];
  return out_.load(type, "shared", shared_address(place, cell), shared_offset(place, turn), type.alignment,
                   guard);
}

void array_printer::write(std::size_t kept, const std::string& cell, index_t turn, const pieces& value,
                          std::string_view guard) {
  const kir::kept_array& place = kernel_.on_chip[kept];
  const data_type type = place.array.element;
  if (!place.array.in_registers) {
    out_.store(type, "shared", shared_address(place, cell), shared_offset(place, turn), type.alignment, value,
               guard);
    return;
  }
  for (std::size_t piece = 0; piece < value.size(); ++piece)
    out_.line("{}mov.b{} {}, {};", guard, 8 * piece_size(type),
              registers_[kept][static_cast<std::size_t>(turn)][piece], value[piece]);
}

template <class Visit>
void array_printer::for_each_element(const kir::kept_array& kept, index_t count, const Visit& visit) {
  const std::string end = out_.end_among(
      kept.count ? out_.emit(4, "cvt.u32.u64", out_.read(*kept.count).front()) : std::to_string(count));
  const std::string position = out_.first_position();
  const std::string cell = out_.emit(4, "mov.u32", ptx_writer::thread);
  const std::string base = out_.read_one(kept.base);
  const auto visit_next = [&](index_t turn) {
    std::string exists = out_.emit(0, "setp.lt.u32", position, end);
    visit(out_.emit(8, "mad.wide.u32", position, kept.array.element.size, base), cell, turn,
          fmt::format("@{} ", exists));
    out_.line("add.u32 {0}, {0}, {1};", position, kernel_.team.stride());
    return exists;
  };
  if (kept.array.in_registers) {
    for (index_t turn = 0; turn < kernel_.team.share_of(count); ++turn)
      visit_next(turn);
    return;
  }
  const std::string again = out_.new_label();
  out_.line("{}:", again);
  const std::string existed = visit_next(0);
  out_.line("add.u32 {0}, {0}, {1};\n@{2} bra {3};", cell, kernel_.team.threads, existed, again);
}

void array_printer::print(const kir::load_arrays& which) {
  for (std::size_t index = 0; index < kernel_.on_chip.size(); ++index) {
    const kir::kept_array& kept = kernel_.on_chip[index];
    const data_type type = kept.array.element;
    if (which.slice ? index != *which.slice : kept.array.is_private || kept.count)
      continue;
    for_each_element(
        kept, kept.array.size,
        [&](const std::string& address, const std::string& cell, index_t turn, const std::string& guard) {
          write(index, cell, turn, out_.load(type, "global", address, 0, type.alignment, guard), guard);
        });
  }
}

void array_printer::print(const kir::store_arrays& /*all*/) {
  for (std::size_t index = 0; index < kernel_.on_chip.size(); ++index) {
    const kir::kept_array& kept = kernel_.on_chip[index];
    const data_type type = kept.array.element;
    if (kept.array.writes_through || kept.array.written == 0)
      continue;
    for_each_element(
        kept, kept.array.written,
        [&](const std::string& address, const std::string& cell, index_t turn, const std::string& guard) {
          out_.store(type, "global", address, 0, type.alignment, read(index, cell, turn, guard), guard);
        });
  }
}

} // namespace weft::detail
