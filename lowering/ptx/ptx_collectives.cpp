#include "lowering/ptx/ptx_collectives.hpp"

#include "lowering/analysis/teams.hpp"

#include <bit>

// A grid's sync is a counter that only grows. Its low two bits hold the votes of odd and of even syncs, since
// a slow block may see the arrivals for the next sync, though no later one.
//
// A team's reduction takes one trip through memory: each block writes a partial, and reads everybody's. Every
// word of a partial carries the round, so none needs a flag of its own. Two rows alternate, since a fast
// block may write again while a slow one still reads.
namespace weft::detail {
namespace {

constexpr int one_arrival = 4;
/// Up to this many warps' totals, each thread reads them all.
constexpr int most_serial_warps = 8;
/// What one load or store moves of a partial.
constexpr std::size_t part_bytes = 2 * word_size;
constexpr std::string_view everyone = "0xffffffff";

std::size_t padded_size(data_type type) { return round_up(type.size, word_size); }

} // namespace

collective_printer::collective_printer(ptx_writer& out)
    : out_(out), kernel_(out.kernel()), warps_(kernel_.team.threads / warp_width) {
  if (kernel_.partial_bytes != 0) {
    out_.declare("weft_warps", fmt::format(".shared .align 16 .b8 weft_warps[{}];\n",
                                           2 * kernel_.partial_bytes * static_cast<std::size_t>(warps_)));
    half_ = out_.emit(4, "mov.u32", 0);
  }
  if (!kernel_.state)
    return;
  state_ = out_.read_one(*kernel_.state);
  if (kernel_.team.copies != 0)
    state_ = out_.emit(8, "mad.wide.u32", out_.team_number(), kernel_.state_bytes, state_);
  goal_ = out_.emit(8, "mov.u64", 0);
  ballot_ = out_.emit(8, "mov.u64", 1);
  if (kernel_.partial_bytes != 0 && kernel_.team.kind != team_kind::spread)
    round_ = out_.load(unsigned_type, "global", state_, offsetof(kir::team_state, round), 4).front();
}

template <class Write>
void collective_printer::among_first(int count, std::string_view number, const Write& write) {
  const std::string after = out_.new_label();
  const bool is_uniform = number == ptx_writer::thread && count % warp_width == 0;
  out_.line("@{} bra{} {};", out_.emit(0, "setp.ge.u32", number, count), is_uniform ? ".uni" : "", after);
  write();
  out_.line("{}:", after);
}

std::string collective_printer::lane() { return out_.emit(4, "and.b32", ptx_writer::thread, warp_width - 1); }

void collective_printer::block_barrier(std::string* vote) {
  if (kernel_.team.threads == 1)
    return;
  if (vote != nullptr)
    *vote = out_.emit(0, "bar.red.or.pred", 0, *vote);
  else
    out_.line("bar.sync 0;");
}

void collective_printer::grid_sync(const std::optional<kir::vote>& votes) {
  const std::string spin = out_.new_label();
  const std::string after = out_.new_label();
  std::string voted = out_.emit(0, "mov.pred", 0);
  out_.line("add.u64 {0}, {0}, {1};\nxor.b64 {2}, {2}, 3;", goal_, one_arrival * kernel_.team.blocks,
            ballot_);
  out_.line("bar.sync 0;\n@!{} bra {};", ptx_writer::is_first_thread, after);
  if (votes)
    out_.line("@{} red.relaxed.gpu.global.or.b64 [{}], {};", out_.test(out_.read(votes->cast).front()),
              state_, ballot_);
  out_.line("red.release.gpu.global.add.u64 [{}], {};\n{}:", state_, one_arrival, spin);
  const std::string seen = out_.emit(8, "ld.acquire.gpu.global.u64", "[" + state_ + "]");
  out_.line("@{} bra {};", out_.emit(0, "setp.lt.u64", seen, goal_), spin);
  out_.line("setp.ne.u64 {}, {}, 0;\n{}:", voted, out_.emit(8, "and.b64", seen, ballot_), after);
  block_barrier(votes ? &voted : nullptr);
  if (votes)
    out_.write(votes->result, {out_.truth_of(voted)});
}

void collective_printer::print(const kir::sync& sync) {
  if (sync.among == kir::scope::team && kernel_.team.kind == team_kind::cluster && !sync.votes) {
    out_.line("barrier.cluster.arrive.release;\nbarrier.cluster.wait.acquire;");
  } else if (sync.among == kir::scope::team) {
    grid_sync(sync.votes);
  } else if (sync.votes) {
    std::string voted = out_.test(out_.read(sync.votes->cast).front());
    block_barrier(&voted);
    out_.write(sync.votes->result, {out_.truth_of(voted)});
  } else {
    block_barrier(nullptr);
  }
}

collective_printer::values collective_printer::own_parts(const totals& all) {
  values parts;
  for (const kir::total& total : all)
    parts.push_back(out_.read(total.held));
  return parts;
}

collective_printer::values collective_printer::identities(const totals& all) {
  values parts;
  for (const kir::total& total : all)
    parts.push_back(out_.read(total.identity));
  return copy_of(all, parts);
}

collective_printer::values collective_printer::copy_of(const totals& all, const values& source) {
  values copy;
  for (const kir::total& total : all)
    copy.push_back(out_.fresh(total.identity.type));
  assign(all, copy, source);
  return copy;
}

void collective_printer::assign(const totals& all, const values& target, const values& source) {
  for (std::size_t index = 0; index < all.size(); ++index)
    for (std::size_t piece = 0; piece < target[index].size(); ++piece)
      out_.line("mov.b{} {}, {};", 8 * piece_size(all[index].identity.type), target[index][piece],
                source[index][piece]);
}

void collective_printer::finish(const totals& all, const values& result) {
  for (std::size_t index = 0; index < all.size(); ++index)
    out_.write(all[index].held, result[index]);
}

collective_printer::values collective_printer::combine(const totals& all, const values& left,
                                                       const values& right) {
  values both;
  for (std::size_t index = 0; index < all.size(); ++index)
    both.push_back(out_.paste(all[index].combine, {left[index], right[index]}).back());
  return both;
}

collective_printer::values collective_printer::shuffle(const totals& all, const values& source,
                                                       std::string_view mode, int lanes) {
  values moved;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const data_type type = all[index].identity.type;
    const data_type in_halves{.size = type.size, .alignment = 4};
    pieces halves = out_.repack(source[index], type, in_halves);
    for (std::string& half : halves)
      half = out_.emit(4, fmt::format("shfl.sync.{}.b32", mode), half, lanes, warp_width - 1, everyone);
    moved.push_back(out_.repack(halves, in_halves, type));
  }
  return moved;
}

collective_printer::values collective_printer::reduce_in_warp(const totals& all, values parts, int lanes) {
  for (int distance = static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes))) / 2; distance > 0;
       distance /= 2)
    parts = combine(all, parts, shuffle(all, parts, "bfly", distance));
  return parts;
}

collective_printer::values collective_printer::load_all(const totals& all, std::string_view space,
                                                        const std::string& address, std::size_t offset) {
  values loaded;
  for (const kir::total& total : all) {
    loaded.push_back(out_.load(total.identity.type, space, address, offset, word_size));
    offset += padded_size(total.identity.type);
  }
  return loaded;
}

void collective_printer::store_all(const totals& all, std::string_view space, const std::string& address,
                                   const values& source, const std::string& guard) {
  std::size_t offset = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    out_.store(all[index].identity.type, space, address, offset, word_size, source[index], "@" + guard + " ");
    offset += padded_size(all[index].identity.type);
  }
}

std::string collective_printer::next_half() {
  out_.line("xor.b32 {0}, {0}, {1};", half_, static_cast<std::size_t>(warps_) * kernel_.partial_bytes);
  return out_.emit(4, "add.u32", out_.emit(4, "mov.u32", "weft_warps"), half_);
}

void collective_printer::post_in_block(const totals& all, const values& parts, const std::string& memory) {
  const std::string own = out_.emit(4, "mad.lo.u32", out_.emit(4, "shr.u32", ptx_writer::thread, 5),
                                    kernel_.partial_bytes, memory);
  store_all(all, "shared", own, reduce_in_warp(all, parts, warp_width),
            out_.emit(0, "setp.eq.u32", lane(), 0));
}

collective_printer::values collective_printer::combine_warps(const totals& all, const std::string& memory,
                                                             int warps) {
  const std::size_t stride = kernel_.partial_bytes;
  if (warps <= most_serial_warps) {
    std::vector<values> level;
    level.reserve(2 * static_cast<std::size_t>(warps));
    for (int warp = 0; warp < warps; ++warp)
      level.push_back(load_all(all, "shared", memory, static_cast<std::size_t>(warp) * stride));
    for (std::size_t next = 0; next + 1 < level.size(); next += 2)
      level.push_back(combine(all, level[next], level[next + 1]));
    return level.back();
  }
  const values held = identities(all);
  const std::string own = lane();
  among_first(warps, own, [&] {
    assign(all, held, load_all(all, "shared", out_.emit(4, "mad.lo.u32", own, stride, memory), 0));
  });
  return reduce_in_warp(all, held, warps);
}

collective_printer::values collective_printer::share_warps(const totals& all, const std::string& memory,
                                                           int warps, std::string* vote) {
  block_barrier(vote);
  const values result = combine_warps(all, memory, warps);
  // Lanes combine in different orders, and an operator need not give the same bits for both.
  return warps <= most_serial_warps ? result : shuffle(all, result, "idx", 0);
}

template <class Use>
void collective_printer::with_total_of_block(const totals& all, const Use& use) {
  const std::string memory = next_half();
  post_in_block(all, own_parts(all), memory);
  block_barrier(nullptr);
  among_first(warp_width, ptx_writer::thread, [&] {
    const values result = combine_warps(all, memory, warps_);
    among_first(1, ptx_writer::thread, [&] { use(result); });
    // Or the other lanes could wait for a partial that this one has not yet written.
    out_.line("bar.warp.sync {};", everyone);
  });
}

/// A warp would ask for each part of a long partial from 32 cache lines, so those go part by part.
collective_printer::row_layout collective_printer::layout_of(const totals& all) const {
  if (kernel_.team.kind == team_kind::spread || kir::partial_size(all) <= 2 * part_bytes)
    return {.next_block = kernel_.partial_stride(), .next_part = part_bytes};
  return {.next_block = part_bytes, .next_part = part_bytes * static_cast<std::size_t>(kernel_.team.blocks)};
}

std::string collective_printer::partial_of(const totals& all, const std::string& row,
                                           std::string_view block) {
  return out_.emit(8, "mad.wide.u32", block, layout_of(all).next_block, row);
}

template <class Fetch>
collective_printer::values collective_printer::gather(const totals& all, const std::string& row,
                                                      const Fetch& fetch, std::string* vote) {
  const team_shape& team = kernel_.team;
  const int warps = std::min(warps_, static_cast<int>(divide_up(team.blocks, warp_width)));
  const std::string memory = next_half();
  among_first(warps * warp_width, ptx_writer::thread, [&] {
    const values held = identities(all);
    const std::string again = out_.new_label();
    const std::string done = out_.emit(4, "mov.u32", 0);
    out_.line("{}:", again);
    const std::string block = out_.emit(4, "add.u32", done, ptx_writer::thread);
    // Spare lanes fetch the last one too, so that whole warps do.
    const values fetched = fetch(partial_of(all, row, out_.emit(4, "min.u32", block, team.blocks - 1)));
    among_first(team.blocks, block, [&] {
      assign(all, held, team.blocks > team.threads ? combine(all, held, fetched) : fetched);
    });
    if (team.blocks > team.threads) {
      out_.line("add.u32 {0}, {0}, {1};", done, team.threads);
      out_.line("@{} bra.uni {};", out_.emit(0, "setp.lt.u32", done, team.blocks), again);
    }
    post_in_block(all, held, memory);
  });
  return share_warps(all, memory, warps, vote);
}

void collective_printer::write_partial(const totals& all, const values& source, const std::string& partial,
                                       const std::string& mark) {
  pieces words;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const data_type type = all[index].identity.type;
    for (const std::string& half : out_.repack(source[index], type, {.size = type.size, .alignment = 4}))
      words.push_back(out_.emit(8, "mov.b64", fmt::format("{{{}, {}}}", half, mark)));
  }
  for (std::size_t word = 0; word < words.size(); word += 2)
    out_.line("st.relaxed.gpu.global.v2.b64 [{}+{}], {{{}, {}}};", partial,
              word / 2 * layout_of(all).next_part, words[word], words[std::min(word + 1, words.size() - 1)]);
}

collective_printer::values collective_printer::read_partial(const totals& all, const std::string& partial,
                                                            bool acquires, const std::string& voted) {
  const std::string spin = out_.new_label();
  const std::string is_stale = out_.emit(0, "mov.pred", 1);
  out_.line("{}:", spin);
  pieces halves;
  std::string mark;
  std::string differs = out_.emit(4, "mov.u32", 0);
  const std::size_t bytes = kir::partial_size(all);
  for (std::size_t offset = 0; offset < bytes; offset += part_bytes) {
    const pieces words{out_.fresh(8), out_.fresh(8)};
    // A load that acquires holds up those after it, and one is enough.
    const bool is_last = offset + part_bytes == bytes;
    out_.line("@{} ld.{}.gpu.global.v2.b64 {{{}, {}}}, [{}+{}];", is_stale,
              acquires && is_last ? "acquire" : "relaxed", words[0], words[1], partial,
              offset / part_bytes * layout_of(all).next_part);
    for (const std::string& word : words) {
      mark = out_.fresh(4);
      out_.line("mov.b64 {{{}, {}}}, {};", halves.emplace_back(out_.fresh(4)), mark, word);
      differs = out_.emit(4, "or.b32", differs, out_.emit(4, "xor.b32", mark, round_));
    }
  }
  // The lowest bit of a mark is the vote.
  out_.line("setp.gt.u32 {}, {}, 1;", is_stale, differs);
  // Lanes that left one by one would stay apart, and their shuffles be many times slower.
  out_.line("@{} bra.uni {};", out_.emit(0, "vote.sync.any.pred", is_stale, everyone), spin);
  out_.line("setp.ne.or.u32 {0}, {1}, 0, {0};", voted, differs);
  values collected;
  auto next = halves.begin();
  for (const kir::total& total : all) {
    const data_type in_halves{.size = total.identity.type.size, .alignment = 4};
    const auto end = next + static_cast<std::ptrdiff_t>(piece_count(in_halves));
    collected.push_back(out_.repack({std::exchange(next, end), end}, in_halves, total.identity.type));
  }
  return collected;
}

void collective_printer::print(const kir::all_reduce& reduction) {
  const totals& all = reduction.totals;
  const std::string cast =
      reduction.votes ? out_.read(reduction.votes->cast).front() : out_.emit(4, "mov.u32", 0);
  std::string voted = out_.test(cast);
  std::string* const vote = reduction.votes ? &voted : nullptr;
  values result = own_parts(all);
  if (reduction.among == kir::scope::team) {
    out_.line("add.u32 {0}, {0}, 2;", round_);
    const std::string row =
        out_.emit(8, "mad.wide.u32", out_.emit(4, "bfe.u32", round_, 1, 1),
                  kernel_.partial_stride() * static_cast<std::size_t>(kernel_.team.blocks),
                  out_.emit(8, "add.u64", state_, sizeof(kir::team_state)));
    with_total_of_block(all, [&](const values& total) {
      if (reduction.syncs)
        out_.line("fence.acq_rel.gpu;");
      write_partial(all, total, partial_of(all, row, ptx_writer::block),
                    out_.emit(4, "or.b32", round_, cast));
    });
    result = gather(
        all, row,
        [&](const std::string& partial) { return read_partial(all, partial, reduction.syncs, voted); }, vote);
  } else if (kernel_.team.threads == warp_width) {
    result = shuffle(all, reduce_in_warp(all, result, warp_width), "idx", 0);
    if (reduction.syncs || reduction.votes)
      block_barrier(vote);
  } else if (kernel_.team.threads > 1) {
    const std::string memory = next_half();
    post_in_block(all, result, memory);
    result = share_warps(all, memory, warps_, vote);
  }
  finish(all, result);
  if (reduction.votes)
    out_.write(reduction.votes->result, {out_.truth_of(voted)});
}

void collective_printer::print(const kir::write_partials& partials) {
  const std::string row = out_.emit(8, "add.u64", state_, sizeof(kir::team_state));
  with_total_of_block(partials.totals, [&](const values& total) {
    store_all(partials.totals, "global", partial_of(partials.totals, row, ptx_writer::block), total,
              std::string(ptx_writer::is_first_thread));
  });
}

void collective_printer::print(const kir::final_reduction& reduction) {
  const totals& all = reduction.totals;
  const std::string row = out_.emit(8, "add.u64", state_, sizeof(kir::team_state));
  finish(all, gather(
                  all, row, [&](const std::string& partial) { return load_all(all, "global", partial, 0); },
                  nullptr));
}

/// The low half of the counter has the blocks that have got here, and the high half those of them that
/// stopped.
void collective_printer::print(const kir::last_block& last_block) {
  const std::string after = out_.new_label();
  std::string is_last = out_.emit(0, "mov.pred", 0);
  std::string any_stopped = out_.emit(0, "mov.pred", 0);
  out_.line("bar.sync 0;\n@!{} bra {};", ptx_writer::is_first_thread, after);
  const std::string added =
      out_.emit(8, "mov.b64",
                fmt::format("{{{}, {}}}", out_.emit(4, "mov.u32", 1), out_.read(last_block.stopped).front()));
  const std::string before =
      out_.emit(8, "atom.acq_rel.gpu.global.add.u64",
                fmt::format("[{}+{}]", state_, offsetof(kir::team_state, departures)), added);
  const pieces counts =
      out_.repack({out_.emit(8, "add.u64", before, added)}, word_type, {.size = 8, .alignment = 4});
  out_.line("setp.eq.u32 {}, {}, {};\nsetp.ne.u32 {}, {}, 0;", is_last, counts[0], kernel_.team.blocks,
            any_stopped, counts[1]);
  out_.line("@{} st.global.v2.u64 [{}], {{0, 0}};", is_last, state_);
  if (!round_.empty())
    out_.line("@{} st.global.u32 [{}+{}], {};", is_last, state_, offsetof(kir::team_state, round), round_);
  out_.line("{}:", after);
  block_barrier(&is_last);
  out_.line("@!{} bra weft_at{};", is_last, last_block.others);
  block_barrier(&any_stopped);
  out_.write(last_block.stopped, {out_.truth_of(any_stopped)});
  out_.write(kir::leader, {out_.truth_of(std::string(ptx_writer::is_first_thread))});
}

} // namespace weft::detail
