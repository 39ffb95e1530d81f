#include "lowering/frame_writer.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace weft::detail {

frame_writer::frame_writer(std::size_t nodes) {
  // A sweep takes a heading and a call, and every frame a few instructions to end with.
  const std::size_t usual_count = 2 * nodes + 8;
  entries_.reserve(usual_count);
  labels_.reserve(2 * usual_count);
  constants_.reserve(usual_count);
}

frame_writer::label frame_writer::new_label() {
  labels_.push_back(0);
  return labels_.size() - 1;
}

void frame_writer::bind(label target) { labels_[target] = entries_.size(); }

frame_writer::place frame_writer::zeroed(std::size_t size) {
  const std::size_t offset = round_up(data_.size(), size >= max_alignment ? max_alignment : word_size);
  data_.resize(offset + round_up(size, word_size));
  return {.where = place::section::data, .offset = offset};
}

frame_writer::place frame_writer::constant(const void* bytes, std::size_t size) {
  const std::string_view contents(static_cast<const char*>(bytes), size);
  const auto [known, added] = constants_.try_emplace(std::hash<std::string_view>{}(contents));
  constant_place& held = known->second;
  if (added || held.size != size || std::memcmp(&data_[held.offset], bytes, size) != 0) {
    held = {.offset = zeroed(size).offset, .size = size};
    std::memcpy(&data_[held.offset], bytes, size);
  }
  return {.where = place::section::data, .offset = held.offset};
}

frame_writer::entry& frame_writer::add(opcode code, statement_id owner, std::vector<place> operands) {
  entry& made = entries_.emplace_back();
  made.head.code = code;
  made.head.statement = owner;
  made.operands = std::move(operands);
  return made;
}

void frame_writer::add_transfer(place word, transfer moved) { transfers_.emplace_back(word, moved); }

frame_writer::exits frame_writer::exits_of(std::size_t index) const {
  const entry& written = entries_[index];
  const std::size_t next = written.next ? labels_[*written.next] : std::min(index + 1, entries_.size() - 1);
  return {.test = written.test,
          .next = next,
          .otherwise = written.otherwise ? labels_[*written.otherwise] : next};
}

/// Skips plain jumps, and tests of the cell `known` to be `set` or not.
std::size_t frame_writer::past_jumps(std::size_t index, const place& known, bool set) const {
  // Every loop counts its passes, so no cycle is made of jumps alone.
  while (entries_[index].head.code == opcode::nothing &&
         (entries_[index].test == place{} || entries_[index].test == known))
    index = set ? exits_of(index).next : exits_of(index).otherwise;
  return index;
}

/// A jump costs as much as any instruction, so the one before it makes its test.
frame_writer::exits frame_writer::shortest_exits(std::size_t index) const {
  exits found = exits_of(index);
  if (const std::size_t next = past_jumps(found.next, {}, true);
      found.test == place{} && entries_[next].head.code == opcode::nothing)
    found = exits_of(next);
  return {.test = found.test,
          .next = past_jumps(found.next, found.test, true),
          .otherwise = past_jumps(found.otherwise, found.test, false)};
}

std::vector<std::byte> frame_writer::finish(frame_header header, label start, label halt) const {
  constexpr std::size_t operands_start = offsetof(instruction, operands);
  std::vector<std::size_t> offsets;
  offsets.reserve(entries_.size() + 1);
  offsets.push_back(sizeof(frame_header));
  for (const entry& written : entries_)
    offsets.push_back(offsets.back() +
                      std::max(sizeof(instruction),
                               round_up(operands_start + written.operands.size() * sizeof(frame_offset),
                                        alignof(instruction))));
  const std::size_t data_start = offsets.back();
  const std::size_t transfers_start = data_start + round_up(data_.size(), max_alignment);
  std::vector<std::byte> image(transfers_start + transfers_.size() * sizeof(transfer));

  const auto entry_offset = [&](std::size_t index) {
    return static_cast<frame_offset>(offsets[past_jumps(index, {}, true)]);
  };
  const auto offset_of = [&](const place& named) {
    if (named.where == place::section::code)
      return entry_offset(labels_[named.offset]);
    if (named.where == place::section::number)
      return static_cast<frame_offset>(named.offset);
    return static_cast<frame_offset>(named.offset +
                                     (named.where == place::section::data ? data_start : image.size()));
  };
  const auto put = [&](std::size_t offset, const auto& object) {
    std::memcpy(&image[offset], &object, sizeof object);
  };

  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const entry& written = entries_[index];
    instruction head = written.head;
    const exits found = shortest_exits(index);
    head.operation = offset_of(written.operation);
    head.test = offset_of(found.test);
    head.next = entry_offset(found.next);
    head.otherwise = entry_offset(found.otherwise);
    head.on_stop = entry_offset(written.votes ? index + 1 : labels_[written.on_stop.value_or(halt)]);
    put(offsets[index], head);
    for (std::size_t operand = 0; operand < written.operands.size(); ++operand)
      put(offsets[index] + operands_start + operand * sizeof(frame_offset),
          offset_of(written.operands[operand]));
  }
  std::ranges::copy(data_, image.begin() + static_cast<std::ptrdiff_t>(data_start));
  for (std::size_t index = 0; index < transfers_.size(); ++index) {
    transfer moved = transfers_[index].second;
    moved.place = offset_of(transfers_[index].first);
    put(transfers_start + index * sizeof(transfer), moved);
  }
  header.truth = 1;
  header.start = offset_of(at(start));
  header.halt = offset_of(at(halt));
  header.transfers = static_cast<frame_offset>(transfers_start);
  header.transfer_count = static_cast<std::uint16_t>(transfers_.size());
  put(0, header);
  return image;
}

} // namespace weft::detail
