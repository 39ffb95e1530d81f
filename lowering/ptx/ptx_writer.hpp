#pragma once

#include "lowering/codegen/kernel_ir.hpp"
#include "lowering/snippets/snippet.hpp"

#include <fmt/format.h>

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// The PTX registers that hold one value, each of `piece_size` bytes.
using pieces = std::vector<std::string>;

/// The text of one kernel's body, and what it needs around it.
class ptx_writer {
public:
  explicit ptx_writer(const kir::kernel& source);

  const kir::kernel& kernel() const { return source_; }

  template <class... Parts>
  void line(fmt::format_string<Parts...> format, Parts&&... parts) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Parts>(parts)...);
    text_ += '\n';
  }

  /// A new register of 4 or 8 bytes, or for 0 a predicate.
  std::string fresh(std::size_t bytes);
  pieces fresh(data_type type);
  std::string new_label();

  /// Adds `opcode` with a new register as its target, which it returns.
  template <class... Operands>
  std::string emit(std::size_t bytes, std::string_view opcode, const Operands&... operands) {
    std::string target = fresh(bytes);
    fmt::format_to(std::back_inserter(text_), "{} {}", opcode, target);
    (fmt::format_to(std::back_inserter(text_), ", {}", operands), ...);
    text_ += ";\n";
    return target;
  }

  /// Adds a loop through `bytes`, a `unit` at a time, which the threads of the block do `together` or else
  /// each alone. `visit` gets how far into them it is.
  template <class Bytes, class Visit>
  void for_each_unit(const Bytes& bytes, std::size_t unit, bool together, const Visit& visit) {
    const std::string again = new_label();
    const std::string after = new_label();
    const std::string done = together ? emit(8, "mul.wide.u32", thread, unit) : emit(8, "mov.u64", 0);
    line("{}:", again);
    line("@{} bra {};", emit(0, "setp.ge.u64", done, bytes), after);
    visit(done);
    line("add.u64 {0}, {0}, {1};\nbra {2};\n{3}:", done,
         unit * static_cast<std::size_t>(together ? source_.team.threads : 1), again, after);
  }

  /// A new register with the first position that the thread has.
  std::string first_position() { return emit(4, "mad.lo.u32", block, source_.team.run_length(), thread); }

  /// The end of the block's positions among the first `count`. Where there are bands, both have 32 bits.
  std::string end_among(const std::string& count) {
    const index_t band = source_.team.band;
    return band == 0 ? count : emit(4, "min.u32", emit(4, "mad.lo.u32", block, band, band), count);
  }

  /// A new register with the team's number among those of a batch.
  std::string team_number();

  pieces read(const kir::operand& source);
  std::string read_one(const kir::operand& source) { return read(source).front(); }
  pieces read(kir::reg source);
  void write(kir::reg target, const pieces& value);
  /// What a register holds that `read` gave for an immediate.
  std::optional<std::uint64_t> value_in(const std::string& held) const;
  /// As `emit`, for a `div` or `rem` of integers whose divisor may be `known`.
  std::string divide(std::size_t bytes, const std::string& opcode, const std::string& dividend,
                     const std::string& divisor, std::optional<std::uint64_t> known);
  /// A `bool` as a predicate, and back.
  std::string test(const std::string& truth) { return emit(0, "setp.ne.u32", truth, 0); }
  std::string truth_of(const std::string& predicate) { return emit(4, "selp.u32", 1, 0, predicate); }

  /// `space` is such as "global" or "volatile.global". `guard` is nothing, or such as "@%p ".
  pieces load(data_type type, std::string_view space, const std::string& address, std::size_t offset,
              std::size_t alignment, std::string_view guard = {});
  void store(data_type type, std::string_view space, const std::string& address, std::size_t offset,
             std::size_t alignment, const pieces& value, std::string_view guard = {});
  /// The same bytes in the pieces of another type.
  pieces repack(const pieces& value, data_type from, data_type to);

  /// The name of a shared register's memory.
  static std::string shared_name(kir::reg held) { return fmt::format("weft_shared{}", held); }

  /// Pastes a function. It returns the new value of each argument that it sets, and last its result.
  std::vector<pieces> paste(const kir::function& called, const std::vector<pieces>& arguments);

  /// Adds a declaration outside the kernel.
  void declare(std::string_view name, std::string declaration) {
    declarations_.emplace(name, std::move(declaration));
  }

  /// The whole module, in a dialect that `reader` takes. Its kernel is named `generated_kernel_name`.
  std::string finish(const ptx_dialect& reader) const;

  // Registers that every kernel has.
  static constexpr std::string_view thread = "%weft_thread";
  static constexpr std::string_view block = "%weft_block";
  static constexpr std::string_view is_first_thread = "%weft_first";

private:
  void fill(const ptx_template& form, const kir::function& called, const std::vector<pieces>& inputs,
            std::vector<pieces>& outputs, std::string& out);
  /// The member's value, if that goes into the text.
  std::optional<std::uint64_t> folded(const closure_load_hole& member, const kir::function& called) const;
  std::string closure_load(const closure_load_hole& member, const kir::function& called) const;

  const kir::kernel& source_;
  std::string text_;
  std::vector<pieces> registers_;
  std::unordered_map<std::string, std::uint64_t> immediates_;
  /// Of predicates, and of registers of 4 and 8 bytes.
  std::array<int, 3> counts_{};
  int labels_ = 0;
  std::map<std::string, std::string, std::less<>> declarations_;
  std::string definitions_;
  ptx_dialect needed_;
};

} // namespace weft::detail
