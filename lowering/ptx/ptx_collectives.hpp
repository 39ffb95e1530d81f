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

  /// The distances between the partials of a row, and between the parts of one.
  struct row_layout {
    std::size_t next_block;
    std::size_t next_part;
  };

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

  /// What `write` adds runs in the threads whose `number` is below `count`.
  template <class Write>
  void among_first(int count, std::string_view number, const Write& write);
  std::string lane();
  /// If `vote` is a predicate, it becomes whether any thread's was true.
  void block_barrier(std::string* vote);

  /// The shared memory in which each warp posts its total for the next reduction.
  std::string next_half();
  void post_in_block(const totals& all, const values& parts, const std::string& memory);
  /// Gives the first lane the total of the first `warps` warps.
  values combine_warps(const totals& all, const std::string& memory, int warps);
  /// Waits for them, and gives it to every thread.
  values share_warps(const totals& all, const std::string& memory, int warps, std::string* vote);
  /// Only the block's first thread gets the total, and runs what `use` adds.
  template <class Use>
  void with_total_of_block(const totals& all, const Use& use);

  /// Combines in each thread what `fetch` gives for the partials of its share of the blocks, and then over
  /// the block.
  template <class Fetch>
  values gather(const totals& all, const std::string& row, const Fetch& fetch, std::string* vote);
  row_layout layout_of(const totals& all) const;
  std::string partial_of(const totals& all, const std::string& row, std::string_view block);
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
