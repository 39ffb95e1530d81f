#pragma once

#include <cstdint>
#include <type_traits>

// A GPU adds in a tree, where a rounding error grows with the logarithm of the count. One running total, as a
// single thread would keep, loses far more. So the CPU combines neighbouring runs of equal length.
namespace weft::detail {

/// Takes in `part`, after `count` others. `runs[k]` holds a run of 2^k parts where bit `k` of the count is
/// set.
template <class T, class Combine>
void add_to_runs(T* runs, std::uint64_t count, T part, const Combine& combine) {
  for (; count % 2 == 1; count /= 2)
    part = static_cast<T>(combine(*runs++, part));
  *runs = part;
}

/// All `count` parts, and then `last`.
template <class T, class Combine>
T total_of_runs(const T* runs, std::uint64_t count, T last, const Combine& combine) {
  for (; count != 0; count /= 2, ++runs)
    if (count % 2 == 1)
      last = static_cast<T>(combine(*runs, last));
  return last;
}

/// Combines values in the order given. Integers do not round, so they simply accumulate.
template <class T, class Combine>
class pairwise_total {
public:
  pairwise_total(const Combine& combine, const T& first) : combine_(combine), last_(first) {}

  void add(const T& part) {
    if constexpr (std::is_integral_v<T>) {
      last_ = static_cast<T>(combine_(last_, part));
    } else {
      add_to_runs(runs_.values, count_++, last_, combine_);
      last_ = part;
    }
  }

  T total() const { return total_of_runs(runs_.values, count_, last_, combine_); }

private:
  static constexpr int levels = std::is_integral_v<T> ? 1 : 64;

  /// `T` need have no default value.
  union room {
    room() : unset{} {}

    char unset[sizeof(T) * levels];
    T values[levels];
  };

  const Combine& combine_;
  T last_;
  std::uint64_t count_ = 0;
  room runs_;
};

} // namespace weft::detail
