#pragma once

#include "harness/trial.hpp"

#include <cmath>
#include <functional>
#include <utility>

namespace bench {

/// An array that a loop improves. Variants may take different numbers of passes, so times are for one pass.
template <class T>
class iterated : public workload {
public:
  /// A result is right if `error` gives at most `allowed` for it.
  iterated(int reported_size, std::vector<T> start, std::function<double(const std::vector<T>&)> error,
           double allowed)
      : workload(reported_size), start_(std::move(start)), state_(start_.size()), error_(std::move(error)),
        allowed_(allowed) {}

  T* state() const { return state_.data(); }
  int elements() const override { return static_cast<int>(state_.size()); }

  /// Every variant calls this.
  void report_passes(int passes) { passes_ = passes; }
  int units() const override { return passes_; }

  void reset() override {
    state_.upload(start_);
    passes_ = 0;
  }

  void check() const override {
    const double error = error_(state_.download());
    if (passes_ < 1 || std::isnan(error) || error > allowed_)
      throw std::runtime_error("wrong result: its error is " + std::to_string(error / allowed_) +
                               " times what is allowed, after " + std::to_string(passes_) + " passes");
  }

private:
  std::vector<T> start_;
  device_array<T> state_;
  std::function<double(const std::vector<T>&)> error_;
  double allowed_;
  int passes_ = 0;
};

/// Gives the largest difference from `expected`, or a NaN.
template <class T>
auto distance_from(std::vector<T> expected) {
  return [expected = std::move(expected)](const std::vector<T>& actual) {
    double largest = 0;
    for (std::size_t i = 0; i < expected.size(); ++i)
      if (const double difference = std::abs(actual[i] - expected[i]);
          std::isnan(difference) || difference > largest)
        largest = difference;
    return largest;
  };
}

/// A right-hand side with both smooth and rough parts.
inline std::vector<double> rippled(int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = 1 + std::sin(0.37 * i);
  return values;
}

/// The cells of a square of that side.
inline int cells_of(int side) {
  if (side > 1 << 13)
    throw std::invalid_argument("the size is a grid's side, at most 8192");
  return side * side;
}

} // namespace bench
