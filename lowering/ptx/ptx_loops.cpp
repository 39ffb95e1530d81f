#include "lowering/ptx/ptx_loops.hpp"

#include <fmt/ranges.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/find.hpp>

#include <limits>

namespace weft::detail {
namespace {

/// One element of a thread's batch.
struct batch_element {
  /// From the thread's current position.
  index_t distance = 0;
  /// For each stream.
  std::vector<pieces> values{};
};

class loop_printer {
public:
  loop_printer(ptx_writer& out, array_printer& arrays, const kir::element_loop& loop)
      : out_(out), arrays_(arrays), loop_(loop),
        threads_(out.kernel().team.stride() / (loop.by_warps ? warp_width : 1)), most_(loop.most),
        is_exact_(loop.is_exact),
        // A position may pass the extent by a batch, and 32 bits are much quicker to work with.
        bytes_(loop.most < std::numeric_limits<int>::max() - 4 * threads_ * vector_width ? 4 : 8) {
    if (const team_shape& team = out.kernel().team; team.band != 0) {
      is_exact_ = is_exact_ && most_ == team.blocks * team.band;
      most_ = std::min(most_, team.band);
    }
  }

  void print() {
    extent_ = out_.end_among(as_position(out_.read_one(loop_.extent)));
    const std::string first = loop_.by_warps ? first_of_warp() : out_.first_position();
    if (ranges::any_of(loop_.streams, [](const kir::stream& one) { return one.kept.has_value(); }))
      cell_ = out_.emit(4, "mov.u32", ptx_writer::thread);
    position_ = out_.emit(bytes_, bytes_ == 8 ? "mul.wide.u32" : "mul.lo.u32", first,
                          loop_.vectorised ? vector_width : 1);
    for (const kir::loop_step& step : loop_.steps) {
      std::vector<pieces>& given = arguments_.emplace_back();
      for (const kir::operand& argument : step.arguments)
        given.push_back(out_.read(argument));
    }
    if (loop_.vectorised) {
      for (int depth = loop_.depth; depth > 0; depth /= 2)
        add_full_batches(depth, vector_width, threads_ * vector_width);
      // What is left is part of one thread's group.
      if (!is_exact_ || most_ % vector_width != 0)
        add_full_batches(1, 1, 1);
      return;
    }
    if (ranges::any_of(loop_.streams,
                       [&](const kir::stream& one) { return one.kept && kept_by(one).in_registers; })) {
      add_unrolled();
      return;
    }
    // With no test before it, the assembler can move work out of the loop around.
    if (is_exact_ && !loop_.by_warps && most_ == loop_.depth * threads_) {
      add_batch(0, loop_.depth, 1, threads_);
      return;
    }
    add_full_batches(loop_.depth, 1, threads_);
    if (loop_.depth > 1 && (!is_exact_ || most_ % (loop_.depth * threads_) != 0))
      add_partial_batch(0, loop_.depth - 1);
  }

private:
  std::string opcode(std::string_view name) const { return fmt::format("{}.u{}", name, 8 * bytes_); }
  std::string as_position(const std::string& index) {
    return bytes_ == 8 ? index : out_.emit(4, "cvt.u32.u64", index);
  }
  std::string as_index(const std::string& position) {
    return bytes_ == 8 ? position : out_.emit(8, "cvt.u64.u32", position);
  }
  /// The other lanes start past the end.
  std::string first_of_warp() {
    const std::string own = out_.first_position();
    return out_.emit(4, "selp.u32", most_, out_.emit(4, "shr.u32", own, 5),
                     out_.test(out_.emit(4, "and.b32", own, warp_width - 1)));
  }
  std::string position_at(index_t distance) { return out_.emit(bytes_, opcode("add"), position_, distance); }
  std::string exists(index_t distance) {
    return out_.emit(0, opcode("setp.lt"), position_at(distance), extent_);
  }

  const chip_array& kept_by(const kir::stream& stream) const {
    return out_.kernel().on_chip[stream.kept.value_or(0)].array;
  }
  static bool is_staged(const kir::stream& stream) { return stream.type.size <= max_staged_size; }

  /// For as long as the thread has `depth` more groups of `width` neighbours, each `step` after the one
  /// before.
  void add_full_batches(int depth, int width, index_t step) {
    const std::string again = out_.new_label();
    const std::string after = out_.new_label();
    const index_t last = (depth - 1) * step + width - 1;
    out_.line("@!{} bra {};\n{}:\n.pragma \"nounroll\";", exists(last), after, again);
    add_batch(0, depth, width, step);
    out_.line("{} {}, {}, {};", opcode("add"), position_, position_, depth * step);
    if (!cell_.empty())
      out_.line("add.u32 {0}, {0}, {1};", cell_, depth * out_.kernel().team.threads);
    if (most_ > depth * step)
      out_.line("@{} bra {};", exists(last), again);
    out_.line("{}:", after);
  }

  /// The groups from number `first` to before `last`, which all exist.
  void add_batch(index_t first, index_t last, int width, index_t step) {
    find_addresses();
    std::vector<batch_element> batch;
    for (index_t group = first; group < last; ++group)
      for (int neighbour = 0; neighbour < width; ++neighbour)
        batch.push_back({.distance = group * step + neighbour});
    const auto for_each_group = [&](const auto& visit) {
      for (std::size_t start = 0; start < batch.size(); start += static_cast<std::size_t>(width))
        visit(std::span(batch).subspan(start, static_cast<std::size_t>(width)));
    };
    for_each_group([&](std::span<batch_element> group) { load(group, {}); });
    for (batch_element& element : batch)
      call_steps(element);
    for_each_group([&](std::span<batch_element> group) { store(group); });
  }

  /// A register cannot be indexed, so each of the thread's elements gets code of its own.
  void add_unrolled() {
    const index_t certain = is_exact_ ? most_ / threads_ : 0;
    const index_t share = out_.kernel().team.share_of(most_);
    for (index_t first = 0; first < certain; first += loop_.depth)
      add_batch(first, std::min(first + loop_.depth, certain), 1, threads_);
    for (index_t first = certain; first < share; first += loop_.depth)
      add_partial_batch(first, std::min(first + loop_.depth, share));
  }

  /// The thread's elements from number `first` to before `last`, as far as they exist. Their loads are still
  /// in flight together.
  void add_partial_batch(index_t first, index_t last) {
    const std::string after = out_.new_label();
    find_addresses();
    std::vector<batch_element> batch(static_cast<std::size_t>(last - first));
    pieces there;
    for (batch_element& element : batch) {
      element.distance = (first + std::ssize(there)) * threads_;
      load({&element, 1}, fmt::format("@{} ", there.emplace_back(exists(element.distance))));
    }
    for (std::size_t index = 0; index < batch.size(); ++index) {
      out_.line("@!{} bra {};", there[index], after);
      call_steps(batch[index]);
      store({&batch[index], 1});
    }
    out_.line("{}:", after);
  }

  void find_addresses() {
    addresses_.clear();
    for (const kir::stream& stream : loop_.streams)
      addresses_.push_back(out_.emit(8, bytes_ == 8 ? "mad.lo.u64" : "mad.wide.u32", position_,
                                     stream.type.size, out_.read_one(stream.base)));
  }

  std::size_t offset_of(const batch_element& element, std::size_t stream) const {
    return static_cast<std::size_t>(element.distance) * loop_.streams[stream].type.size;
  }

  /// The assembler drops the load of an output that the function always overwrites.
  void load(std::span<batch_element> group, std::string_view guard) {
    for (std::size_t stream = 0; stream < loop_.streams.size(); ++stream) {
      const data_type type = loop_.streams[stream].type;
      const std::size_t offset = offset_of(group.front(), stream);
      if (const std::optional<std::size_t> kept = loop_.streams[stream].kept) {
        group.front().values.push_back(
            out_.repack(arrays_.read(*kept, cell_, group.front().distance / threads_, guard),
                        kept_by(loop_.streams[stream]).element, type));
      } else if (!is_staged(loop_.streams[stream])) {
        group.front().values.push_back({out_.emit(8, "add.u64", addresses_[stream], offset)});
      } else if (group.size() == 1) {
        group.front().values.push_back(
            out_.load(type, "global", addresses_[stream], offset, type.alignment, guard));
      } else {
        pieces all;
        for (batch_element& element : group)
          all.push_back(element.values.emplace_back(out_.fresh(type)).front());
        out_.line("ld.global.v4.u{} {{{}}}, [{}+{}];", 8 * type.size, fmt::join(all, ", "),
                  addresses_[stream], offset);
      }
    }
  }

  void store(std::span<batch_element> group) {
    for (std::size_t stream = 0; stream < loop_.streams.size(); ++stream) {
      const data_type type = loop_.streams[stream].type;
      const std::size_t offset = offset_of(group.front(), stream);
      if (!loop_.streams[stream].is_written || !is_staged(loop_.streams[stream]))
        continue;
      if (const std::optional<std::size_t> kept = loop_.streams[stream].kept) {
        const chip_array& array = kept_by(loop_.streams[stream]);
        arrays_.write(*kept, cell_, group.front().distance / threads_,
                      out_.repack(group.front().values[stream], type, array.element));
        if (!array.writes_through)
          continue;
      }
      if (group.size() == 1) {
        out_.store(type, "global", addresses_[stream], offset, type.alignment, group.front().values[stream]);
        continue;
      }
      pieces all;
      for (const batch_element& element : group)
        all.push_back(element.values[stream].front());
      out_.line("st.global.v4.u{} [{}+{}], {{{}}};", 8 * type.size, addresses_[stream], offset,
                fmt::join(all, ", "));
    }
  }

  std::size_t stream_of(const kir::operand& base) const {
    return static_cast<std::size_t>(ranges::find(loop_.streams, base, &kir::stream::base) -
                                    loop_.streams.begin());
  }

  pieces argument_for(const parameter_type& parameter, const kir::operand& source, const pieces& given,
                      const batch_element& element) {
    switch (parameter.kind) {
    case parameter_kind::element_in:
    case parameter_kind::element_out: {
      const std::size_t stream = stream_of(source);
      return parameter.by_address
                 ? element.values[stream]
                 : out_.repack(element.values[stream], loop_.streams[stream].type, parameter.type);
    }
    case parameter_kind::position:
      return {as_index(position_at(element.distance))};
    case parameter_kind::row:
    case parameter_kind::column:
      // If there is any element, the columns are no more than the extent.
      return {as_index(out_.divide(bytes_, opcode(parameter.kind == parameter_kind::row ? "div" : "rem"),
                                   position_at(element.distance), as_position(given.front()),
                                   out_.value_in(given.front())))};
    default:
      return given;
    }
  }

  void call_steps(batch_element& element) {
    for (std::size_t number = 0; number < loop_.steps.size(); ++number) {
      const kir::loop_step& step = loop_.steps[number];
      const parameter_type* const parameters = step.called.code.function->parameters;
      std::vector<pieces> given = arguments_[number];
      for (std::size_t index = 0; index < given.size(); ++index)
        given[index] = argument_for(parameters[index], step.arguments[index], given[index], element);
      const std::vector<pieces> set = out_.paste(step.called, given);
      for (std::size_t index = 0; index < given.size(); ++index)
        if (const std::size_t stream = stream_of(step.arguments[index]); !set[index].empty())
          element.values[stream] =
              out_.repack(set[index], parameters[index].type, loop_.streams[stream].type);
      if (const std::optional<kir::total>& total = step.reduces)
        out_.write(total->held, out_.paste(total->combine, {out_.read(total->held), set.back()}).back());
    }
  }

  ptx_writer& out_;
  array_printer& arrays_;
  const kir::element_loop& loop_;
  /// Those that share the positions: the team's, or with bands a block's. They have at most `most_`.
  index_t threads_;
  index_t most_;
  bool is_exact_;
  /// Of a position.
  std::size_t bytes_;
  std::string extent_;
  std::string position_;
  /// Where the element at `position_` is in an array in shared memory.
  std::string cell_;
  std::vector<std::vector<pieces>> arguments_;
  /// Of each stream's element at `position_`.
  pieces addresses_;
};

} // namespace

void print_element_loop(ptx_writer& out, array_printer& arrays, const kir::element_loop& loop) {
  loop_printer(out, arrays, loop).print();
}

} // namespace weft::detail
