#pragma once

#include "harness/trial.hpp"

namespace bench::tiled {

/// Transposes a square matrix of `size` a side.
class transpose_problem final : public workload {
public:
  explicit transpose_problem(int side);

  void reset() override { target.clear(); }
  void check() const override;

  const device_array<float> source;
  const device_array<float> target;
  /// Whether `target` is to be a plain copy of `source`, as for the baseline that only moves the same bytes.
  bool copies = false;
};

/// Multiplies square matrices of `size` a side.
class product_problem final : public workload {
public:
  explicit product_problem(int side);

  void reset() override { product.clear(); }
  void check() const override;

  const device_array<float> left;
  const device_array<float> right;
  const device_array<float> product;
};

inline transpose_problem make_transpose(const input& given) { return transpose_problem(given.size); }
inline product_problem make_product(const input& given) { return product_problem(given.size); }

/// `copy`: the faster of a copy by the runtime and one by a kernel.
void measure_copy(trial& current, transpose_problem& matrix);
/// `hand_plain`: the example's tiling as a raw kernel.
void measure_raw_product(trial& current, product_problem& matrices);

// `weft` and `weft_unoptimised`, with the code of the examples.
void measure_transpose(trial& current, transpose_problem& matrix);
void measure_product(trial& current, product_problem& matrices);

} // namespace bench::tiled
