// Greedy decoding: two matrix products, an argmax and a test for the end token, for each token.
#pragma once

#include "support/language_model.hpp"

#include <weft/algorithms/argmax.hpp>
#include <weft/weft.hpp>

#ifdef WEFT_WITH_CUBLAS
#include <weft/cublas.hpp>
#endif

#include <cmath>
#include <functional>

namespace examples {

/// Makes the step `target = matrix * source`. Only the rest of the pass reads `target`, so it may run in
/// vain.
using product_maker = std::function<weft::flow(
    const weft::buffer<float>& matrix, const weft::buffer<float>& source, const weft::buffer<float>& target)>;

#ifdef WEFT_WITH_CUBLAS
struct cublas_product {
  weft::cublas_handle blas;

  weft::flow operator()(const weft::buffer<float>& matrix, const weft::buffer<float>& source,
                        const weft::buffer<float>& target) const {
    using namespace weft;
    const auto multiply = [blas = blas](cudaStream_t stream, void* workspace, int rows, int columns,
                                        const float* a, const float* x, float* y) {
      const float one = 1;
      const float zero = 0;
      check_status(cublasSgemv(blas.on(stream, workspace, CUBLAS_POINTER_MODE_HOST), CUBLAS_OP_T, columns,
                               rows, &one, a, columns, x, 1, &zero, y, 1));
    };
    return capture(scratch(cublas_handle::workspace_bytes), static_cast<int>(target.size()),
                   static_cast<int>(source.size()), reads(matrix), reads(source), writes(target), multiply)
        .declared()
        .speculative();
  }
};
#endif

/// Fills `tokens` up to and with the end token, and sets `count` to how many there are.
inline weft::flow decode(weft::device dev, const language_model& model, const product_maker& product,
                         const weft::buffer<int>& tokens, const weft::var<int>& count) {
  using namespace weft;
  const buffer<float> embedding(dev, model.embedding);
  const buffer<float> state(dev, model.hidden);
  const buffer<float> mixed(dev, model.hidden);
  const buffer<float> logits(dev, model.vocabulary);
  const var<extremum<float>> best(dev);

  const int hidden = model.hidden;
  const auto activate = [hidden] WEFT_FN(float& unit, float input, index_t i, extremum<float> token,
                                         span<const float> table) {
    unit = std::tanh(input + table[token.index * hidden + i]);
  };
  const auto score = [] WEFT_FN(float logit, index_t token, int step) {
    return language_model::score(logit, token, step);
  };
  const auto append = [] WEFT_FN(span<int> all, int step, extremum<float> token) {
    all[step] = static_cast<int>(token.index);
  };

  // clang-format off
  const auto step =
         product(buffer<float>(dev, model.recurrent), state, mixed)
      >> each(out(state), in(mixed), position, best, reads(embedding), activate)
      >> product(buffer<float>(dev, model.output), state, logits)
      >> argmax(best, in(logits), position, count, score)
      >> once(writes(tokens), count, best, append);
  // clang-format on
  return fill(state, 0.0F) >> assign(best, extremum<float>{.index = language_model::first_token}) >>
         do_while(step, extremum_index(best) != language_model::end_token)
             .up_to(tokens.size())
             .counting(count)
             .named("decode");
}

} // namespace examples
