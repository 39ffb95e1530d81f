#include "lowering/ptx/print_ptx.hpp"

#include "lowering/ptx/ptx_arithmetic.hpp"
#include "lowering/ptx/ptx_bands.hpp"
#include "lowering/ptx/ptx_collectives.hpp"
#include "lowering/ptx/ptx_loops.hpp"
#include "lowering/ptx/ptx_sums.hpp"

#include <bit>

namespace weft::detail {
namespace {

std::string_view space_of(kir::memory_use use) {
  constexpr std::array spaces{"global", "volatile.global", ""};
  return spaces[static_cast<std::size_t>(use)];
}

/// One end of a copy that goes by a loop.
struct copy_end {
  std::string_view space;
  std::string address;
  std::size_t alignment = max_alignment;
};

class kernel_printer {
public:
  explicit kernel_printer(const kir::kernel& source)
      : out_(source), collectives_(started(out_)), arrays_(out_) {}

  std::string print_all(const ptx_dialect& reader) {
    for (const kir::instruction& next : out_.kernel().code)
      std::visit([&](const auto& instruction) { print(instruction); }, next);
    return out_.finish(reader);
  }

private:
  static ptx_writer& started(ptx_writer& out) {
    if (out.kernel().starts_early)
      out.line("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;");
    out.write(kir::leader, {out.truth_of(out.emit(0, "setp.eq.and.u32", ptx_writer::block, 0,
                                                  ptx_writer::is_first_thread))});
    return out;
  }

  data_type type_of(kir::reg held) const { return out_.kernel().registers[held].type; }
  bool is_shared(kir::reg held) const { return out_.kernel().registers[held].is_shared; }
  bool is_shared(const kir::operand& source) const {
    return source.from == kir::operand::source::reg && is_shared(static_cast<kir::reg>(source.value));
  }

  copy_end end_in(std::uint64_t shared) {
    return {.space = "shared",
            .address = out_.emit(8, "mov.u64", ptx_writer::shared_name(static_cast<kir::reg>(shared)))};
  }

  copy_end end_in(const kir::memory_operand& place) {
    return {.space = space_of(place.use),
            .address = out_.emit(8, "add.u64", out_.read_one(place.address), place.offset),
            .alignment = place.alignment};
  }

  /// By the whole block, which has to wait before and after, or else by each thread that gets here.
  void copy(const copy_end& from, const copy_end& to, std::size_t bytes, bool together) {
    const std::size_t unit =
        std::min({from.alignment, to.alignment, word_size, std::size_t{1} << std::countr_zero(bytes)});
    if (together)
      out_.line("bar.sync 0;");
    out_.for_each_unit(bytes, unit, together, [&](const std::string& done) {
      const std::string part = out_.emit(8, fmt::format("ld.{}.u{}", from.space, 8 * unit),
                                         "[" + out_.emit(8, "add.u64", from.address, done) + "]");
      out_.line("st.{}.u{} [{}], {};", to.space, 8 * unit, out_.emit(8, "add.u64", to.address, done), part);
    });
    if (together)
      out_.line("bar.sync 0;");
  }

  void print(const kir::move& move) {
    if (is_shared(move.target) && is_shared(move.source))
      copy(end_in(move.source.value), end_in(static_cast<std::uint64_t>(move.target)), move.source.type.size,
           true);
    else
      out_.write(move.target, out_.read(move.source));
  }

  void print(const kir::compute& compute) { out_.write(compute.target, print_compute(out_, compute)); }

  void print(const kir::locate& locate) {
    out_.write(locate.target, {out_.emit(8, "cvta.shared.u64", ptx_writer::shared_name(locate.shared))});
  }

  void print(const kir::locate_dynamic& locate) {
    std::string place =
        out_.emit(8, "add.u64", out_.emit(8, "cvta.shared.u64", "weft_arrays"), locate.offset);
    if (out_.kernel().team.teams_in_block() > 1)
      place =
          out_.emit(8, "mad.wide.u32", out_.emit(4, "mov.u32", "%tid.x"), out_.kernel().kept_bytes, place);
    out_.write(locate.target, {place});
  }

  void print(const kir::team_number& number) {
    out_.write(number.target, {out_.emit(8, "cvt.u64.u32", out_.team_number())});
  }

  void print(const kir::block_number& number) {
    out_.write(number.target, {out_.emit(8, "cvt.u64.u32", ptx_writer::block)});
  }

  void print(const kir::block_copy& copy) { print_bands(out_, copy); }
  void print(const kir::trade_halos& trade) { print_bands(out_, trade); }
  void print(const kir::clear_sums& sums) { print_sums(out_, sums); }
  void print(const kir::hand_on_sums& sums) { print_sums(out_, sums); }

  void print(const kir::load& load) {
    const kir::memory_operand& from = load.from;
    if (is_shared(load.target))
      copy(end_in(from), end_in(static_cast<std::uint64_t>(load.target)), type_of(load.target).size, true);
    else
      out_.write(load.target, out_.load(type_of(load.target), space_of(from.use), out_.read_one(from.address),
                                        from.offset, from.alignment));
  }

  void print(const kir::store& store) {
    const kir::memory_operand& to = store.to;
    if (is_shared(store.value))
      copy(end_in(store.value.value), end_in(to), store.value.type.size, false);
    else
      out_.store(store.value.type, space_of(to.use), out_.read_one(to.address), to.offset, to.alignment,
                 out_.read(store.value));
  }

  void print(const kir::atomic& atomic) {
    const std::string place = fmt::format("[{}+{}]", out_.read_one(atomic.at.address), atomic.at.offset);
    constexpr std::array opcodes{"atom.global.exch.b64", "atom.global.or.b64", "atom.global.add.u64",
                                 "atom.acq_rel.gpu.global.add.u64", "atom.global.max.u64"};
    out_.write(atomic.target, {out_.emit(8, opcodes.at(static_cast<std::size_t>(atomic.how)), place,
                                         out_.read_one(atomic.value))});
  }

  void print(const kir::read_clock& clock) {
    out_.write(clock.target, {type_of(clock.target) == word_type ? out_.emit(8, "mov.u64", "%globaltimer")
                                                                 : out_.emit(4, "mov.u32", "%clock")});
  }

  /// The assembler, the driver's too, can crash on a conditional jump to the very next statement. The spare
  /// label stands between them.
  void print(const kir::label& label) { out_.line("weft_before{0}:\nweft_at{0}:", label.id); }

  void print(const kir::jump& jump) {
    // Then the assembler need not provide for a warp that has parted.
    const bool is_uniform = jump.is_uniform && out_.kernel().team.teams_in_block() == 1;
    if (jump.condition)
      out_.line("@{}{} bra{} weft_at{};", jump.when ? "" : "!", out_.test(out_.read_one(*jump.condition)),
                is_uniform ? ".uni" : "", jump.to);
    else
      out_.line("bra weft_at{};", jump.to);
  }

  void print(const kir::call& call) {
    std::vector<pieces> arguments;
    arguments.reserve(call.arguments.size());
    for (const kir::operand& given : call.arguments)
      arguments.push_back(out_.read(given));
    const std::vector<pieces> set = out_.paste(call.called, arguments);
    if (call.result)
      out_.write(*call.result, set.back());
  }

  void print(const kir::element_loop& loop) { print_element_loop(out_, arrays_, loop); }
  void print(const kir::load_arrays& all) { arrays_.print(all); }
  void print(const kir::store_arrays& all) { arrays_.print(all); }

  void print(const kir::owns& owns) {
    const team_shape& team = out_.kernel().team;
    const auto round = static_cast<std::uint64_t>(team.blocks * team.run_length());
    std::string first =
        out_.emit(4, "cvt.u32.u64",
                  out_.divide(8, "rem.u64", out_.read_one(owns.position), std::to_string(round), round));
    if (team.band != 0) {
      const std::string in_band = out_.emit(4, "rem.u32", first, team.band);
      first = out_.emit(4, "add.u32", out_.emit(4, "sub.u32", first, in_band),
                        out_.emit(4, "rem.u32", in_band, team.threads));
    }
    const std::string is_own = out_.emit(0, "setp.eq.u32", first, out_.first_position());
    // In a short band, a thread's first position may be one of the next band.
    if (team.run_length() < team.threads)
      out_.line("setp.lt.and.u32 {0}, {1}, {2}, {0};", is_own, ptx_writer::thread, team.band);
    out_.write(owns.target, {out_.truth_of(is_own)});
  }

  void print(const kir::set_condition& set) {
    out_.declare("cudaGraphSetConditional",
                 ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n");
    const auto parameter = [&](std::size_t offset) {
      return out_.read_one({.from = kir::operand::source::parameter, .type = word_type, .value = offset});
    };
    const std::string value = out_.read_one(set.value);
    const std::string for_host = parameter(offsetof(kir::condition_parameters, for_host));
    const std::string handle = parameter(offsetof(kir::condition_parameters, handle));
    const std::string after = out_.new_label();
    out_.line("@{0} st.global.u32 [{1}], {2};\n@{0} bra {3};", out_.emit(0, "setp.ne.u64", for_host, 0),
              for_host, value, after);
    out_.line(
        "{{\n.param .b64 handle;\n.param .b32 value;\nst.param.b64 [handle], {};\nst.param.b32 [value], {};\n"
        "call cudaGraphSetConditional, (handle, value);\n}}\n{}:",
        handle, value, after);
  }

  template <class Collective>
  void print(const Collective& instruction) {
    collectives_.print(instruction);
  }

  ptx_writer out_;
  collective_printer collectives_;
  array_printer arrays_;
};

} // namespace

std::string print_ptx(const kir::kernel& source, const ptx_dialect& reader) {
  return kernel_printer(source).print_all(reader);
}

} // namespace weft::detail
