// How the matrix product is divided: a block makes a square of it, `depth` terms at a time, and each thread a
// `share` by `share` part of that.
#pragma once

#include <weft/dsl/tiles/tile_block.hpp>

#include <cstdint>

namespace examples::product_tiling {

inline constexpr int side = 128;
inline constexpr int depth = 16;
inline constexpr int share = 8;
inline constexpr int across = side / share;
inline constexpr int threads = across * across;
inline constexpr int resident_blocks = 2;

/// The strips of both factors that `depth` terms need. The left one is transposed, and padded across banks.
struct alignas(16) strips {
  float left[depth][side + 4];
  float right[depth][side];
};

/// The `k`th row or column of the thread at `place`. Runs of four make 16-byte reads that share no bank.
WEFT_FN constexpr int line(int place, int k) { return k / 4 * (4 * across) + place * 4 + k % 4; }

/// One thread's part in fetching `Rows` by `Columns` elements of a matrix, from `corner` on. Zeros stand for
/// those beyond `rows` and `columns`, so that the arithmetic needs no tests.
template <int Rows, int Columns, class Store>
WEFT_FN void fetch(int thread, const float* corner, int pitch, int rows, int columns, const Store& store) {
  constexpr int step = threads / Columns;
  const int row = thread / Columns;
  const int column = thread % Columns;
  const int inside = column < columns ? rows - row : 0;
  const float* from = corner + std::int64_t{row} * pitch + column;
  WEFT_UNROLL
  for (int down = 0; down < Rows; down += step, from += std::int64_t{step} * pitch)
    store(row + down, column, down < inside ? *from : 0.0F);
}

/// Adds the staged terms to a thread's sums.
WEFT_FN inline void accumulate(int thread, const strips& staged, float (&sums)[share][share]) {
  WEFT_UNROLL
  for (int k = 0; k < depth; ++k)
    for (int i = 0; i < share; ++i)
      for (int j = 0; j < share; ++j)
        sums[i][j] += staged.left[k][line(thread / across, i)] * staged.right[k][line(thread % across, j)];
}

/// Writes those of a thread's sums that lie within `rows` and `columns` of `corner`.
WEFT_FN inline void deliver(int thread, const float (&sums)[share][share], float* corner, int pitch, int rows,
                            int columns) {
  WEFT_UNROLL
  for (int i = 0; i < share; ++i) {
    const int row = line(thread / across, i);
    WEFT_UNROLL
    for (int j = 0; j < share; ++j)
      if (const int column = line(thread % across, j); row < rows && column < columns)
        (corner + std::int64_t{row} * pitch)[column] = sums[i][j];
  }
}

} // namespace examples::product_tiling
