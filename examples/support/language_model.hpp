#pragma once

#include <weft/dsl/core/config.hpp>

#include <vector>

namespace examples {

/// A recurrent network with random weights. From the state 0 and `first_token`, each step sets
/// `state = tanh(recurrent * state + embedding[token])`, and takes the token with the best `score` of
/// `output * state`. Matrices are stored row by row.
struct language_model {
  static constexpr int end_token = 0;
  static constexpr int first_token = 1;

  language_model(int hidden_size, int vocabulary_size);

  /// The end grows likelier with each step.
  static WEFT_FN float score(float logit, weft::index_t token, int step) {
    return token == end_token ? logit + 0.02F * static_cast<float>(step) : logit;
  }

  /// Throws `std::runtime_error` unless each token is the best there is, up to rounding, after those before
  /// it, and they go on up to the end token or to `most_tokens`.
  void check(const std::vector<int>& tokens, int most_tokens) const;

  int hidden;
  int vocabulary;
  std::vector<float> recurrent, embedding, output;
};

} // namespace examples
