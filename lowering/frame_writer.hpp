#pragma once

#include "lowering/ir.hpp"

#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// Assembles one frame. Places are named before the layout is known, and settled by `finish`.
class frame_writer {
public:
  /// Something whose offset is an operand: an instruction, a constant, a cell or scratch.
  struct place {
    enum class section : std::uint8_t { number, code, data, scratch };
    section where = section::number;
    std::size_t offset = 0;

    friend bool operator==(const place&, const place&) = default;
  };

  /// A jump target, which `bind` attaches to the next instruction.
  using label = std::size_t;

  struct entry {
    instruction head{};
    /// A number, or for an open kernel the place of the operation's functions.
    place operation;
    std::vector<place> operands;
    /// The cell that decides between `next` and `otherwise`.
    place test;
    /// These default to the instruction after it.
    std::optional<label> next;
    std::optional<label> otherwise;
    /// Where a stop leads, if not to the halt.
    std::optional<label> on_stop;
    /// Whether the block goes on after a stop, to tell the others at a barrier.
    bool votes = false;
  };

  /// For a kernel of about this many nodes.
  explicit frame_writer(std::size_t nodes);

  label new_label();
  void bind(label target);
  static place at(label target) { return {.where = place::section::code, .offset = target}; }

  place constant(const void* bytes, std::size_t size);
  place zeroed(std::size_t size);
  entry& add(opcode code, statement_id owner, std::vector<place> operands = {});
  /// The instruction that was added last.
  entry& latest() { return entries_.back(); }
  void add_transfer(place word, transfer moved);

  /// The image of the frame. Scratch follows it.
  std::vector<std::byte> finish(frame_header header, label start, label halt) const;

private:
  /// Where an instruction leads, as entries.
  struct exits {
    place test;
    std::size_t next;
    std::size_t otherwise;
  };

  struct constant_place {
    std::size_t offset;
    std::size_t size;
  };

  exits exits_of(std::size_t index) const;
  std::size_t past_jumps(std::size_t index, const place& known, bool set) const;
  exits shortest_exits(std::size_t index) const;

  std::vector<entry> entries_;
  /// The entry that each label is bound to.
  std::vector<std::size_t> labels_;
  std::vector<std::byte> data_;
  std::pmr::monotonic_buffer_resource table_memory_;
  /// By the hash of their bytes.
  std::pmr::unordered_map<std::size_t, constant_place> constants_{&table_memory_};
  std::vector<std::pair<place, transfer>> transfers_;
};

} // namespace weft::detail
