#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// What a case's problem is made from.
struct input {
  int size = 0;
  std::string matrix_path;
};

/// The data that every variant of a case works on, and the answer that each must reach.
class workload {
public:
  explicit workload(int reported_size) : size(reported_size) {}
  workload(const workload&) = delete;
  workload& operator=(const workload&) = delete;
  virtual ~workload() = default;

  /// Restores the starting state. Runs before every run, untimed.
  virtual void reset() = 0;

  /// Throws `std::runtime_error` unless the last run left the right answer.
  virtual void check() const = 0;

  /// What the last run's time is divided by: its iterations, its branches, or 1.
  virtual int units() const { return 1; }

  /// The length of its arrays.
  virtual int elements() const { return size; }

  /// Whether it is a batch, whose problems would take minutes in turn, as they run under other options.
  virtual bool is_batch() const { return false; }

  /// The report's `size` column.
  const int size;
};

/// Throws for the first element that differs. The two are equally long.
template <class T>
void require_equal(const std::vector<T>& actual, const std::vector<T>& expected) {
  const auto [found, wanted] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (found != actual.end())
    throw std::runtime_error("wrong result: element " + std::to_string(found - actual.begin()) + " is " +
                             std::to_string(*found) + ", and should be " + std::to_string(*wanted));
}

} // namespace bench
