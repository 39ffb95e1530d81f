#pragma once

#include "lowering/ptx/ptx_writer.hpp"

namespace weft::detail {

/// Prints what the threads of a kernel do together.
class collective_printer {
public:
  /// Adds what those instructions start from, so it has to come first.
  explicit collective_printer(ptx_writer& out);

  void print(const kir::sync& sync);
  void print(const kir::all_reduce& reduction);
  void print(const kir::write_partials& partials);
  void print(const kir::final_reduction& reduction);
  void print(const kir::last_block& last_block);

private:
  /// One for each total.
  using values = std::vector<pieces>;
  using totals = std::vector<kir::total>;

  values own_parts(const totals& all);
  values identities(const totals& all);
  values copy_of(const totals& all, const values& source);
  void assign(const totals& all, const values& target, const values& source);
  void finish(const totals& all, const values& result);
  values combine(const totals& all, const values& left, const values& right);
  values shuffle(const totals& all, const values& source, std::string_view mode, int lanes);
  values reduce_in_warp(const totals& all, values parts, int lanes);
  values load_all(const totals& all, std::string_view space, const std::string& address, std::size_t offset);
  void store_all(const totals& all, std::string_view space, const std::string& address, const values& source,
                 const std::string& guard);
  /// Of the first `warps` warps. If `vote` is a predicate, it becomes whether any thread's was true.
  values reduce_in_block(const totals& all, const values& parts, int warps, std::string* vote = nullptr);
  void block_barrier(std::string* vote);

  /// Combines in each thread what `fetch` gives for the partials of its share of the blocks, and then over
  /// the block.
  template <class Fetch>
  values gather(const totals& all, const std::string& row, const Fetch& fetch, std::string* vote);
  std::string partial_of(const std::string& row, std::string_view block);
  void write_partial(const totals& all, const values& source, const std::string& partial,
                     const std::string& mark);
  values read_partial(const totals& all, const std::string& partial, bool acquires, const std::string& voted);
  void grid_sync(const std::optional<kir::vote>& votes);

  ptx_writer& out_;
  const kir::kernel& kernel_;
  int warps_;
  std::string state_;
  /// The counter's value once every block has reached the latest sync, and that sync's bit for a vote.
  std::string goal_;
  std::string ballot_;
  std::string round_;
  /// The half of the warps' memory that the latest reduction used.
  std::string half_;
};

} // namespace weft::detail
