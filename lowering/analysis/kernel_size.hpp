#pragma once

#include "lowering/ir/ir.hpp"
#include "lowering/ir/target.hpp"

// How much of a kernel some nodes take.
namespace weft::detail {

struct kernel_size {
  std::size_t calls = 0;
  /// Nodes, and the operations of their expressions.
  std::size_t operations = 0;
  std::size_t parameter_bytes = 0;
  std::size_t shared_bytes = 0;

  bool fits(const kernel_size& limit) const;
  kernel_size& operator+=(const kernel_size& other);
  friend kernel_size operator+(kernel_size left, const kernel_size& right) { return left += right; }
};

/// The driver's time to assemble a kernel grows faster than its length, so a run of steps is cut at this
/// size.
inline constexpr kernel_size usual_kernel{
    .calls = 48, .operations = 2048, .parameter_bytes = 8192, .shared_bytes = 24 << 10};
/// One loop or branch may be this large and stay resident.
inline constexpr kernel_size largest_kernel{
    .calls = 256, .operations = 8192, .parameter_bytes = 24 << 10, .shared_bytes = 24 << 10};

/// What every device gives a block unasked.
inline constexpr std::size_t max_shared_bytes = std::size_t{48} << 10;

/// A value that is too large for registers is in shared memory, once for each block.
constexpr bool is_large(data_type type) { return type.size > max_scalar_in_registers; }

/// What each block of `team` needs of shared memory for `array`.
std::size_t shared_size_of(const chip_array& array, const team_shape& team);

/// No less than what `holder` takes without its bodies.
kernel_size own_size(const node& holder);
kernel_size size_of(const node& root);

/// About how many instructions a thread runs for each element. A loop inside a function counts once, since
/// its PTX does not tell how often it turns.
double instructions_per_element(const parallel_loop& loop);
/// How often the loops of a stage turn for each element. They are unrolled, so each turn covers several
/// trips.
index_t turns_of(const element_step& step);

/// No less than the shared memory that `whole`, a region, needs for its large scalars and its reductions.
std::size_t own_shared_bytes(const ir& program, const node& whole);

/// What a block may have for those and its arrays. The rest is for `adds`, `tiles`, and the cache that
/// gathers go through.
std::size_t shared_for_arrays(const target& device);
/// The rest, which the sums of `adds` and the tiles of each step use in turn.
std::size_t shared_for_steps(const target& device);

/// What a block takes for its band of one grid with the halos, and for those of all.
std::size_t shared_size_of(const chip_grid& grid, const region_node& region);
std::size_t shared_size_of_grids(const region_node& region);

/// Whether the functions of `whole` still work when their accesses are made generic.
bool allows_shared(const node& whole);

/// Whether every function in `root` is short and straight, so that a thread can take several elements at a
/// time and do with 64 registers.
bool is_light(const node& root);
bool is_light(const body& nodes);

} // namespace weft::detail
