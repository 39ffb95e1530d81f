#pragma once

#include <weft/dsl/data/var.hpp>

#include <cstdint>

namespace weft {

/// All that decides a source's later numbers.
struct random_state {
  std::uint64_t seed = 0;
  /// The steps that have drawn from it. A batch counts as one.
  std::uint64_t counter = 0;

  friend bool operator==(const random_state&, const random_state&) = default;
};

/// Random numbers for `draws`. A copy of the handle names the same source, whose state lasts between
/// launches.
class random_source {
public:
  random_source(device owner, std::uint64_t seed) : seed_(owner, seed), counter_(owner) {}

  /// These wait for launches in flight, as a var's `get` and `set` do.
  random_state state() const { return {.seed = seed_.get(), .counter = counter_.get()}; }
  void set_state(const random_state& resumed) const {
    seed_.set(resumed.seed);
    counter_.set(resumed.counter);
  }

  friend const detail::value_ptr& seed_of(const random_source& self) { return value_of(self.seed_); }
  friend const detail::value_ptr& counter_of(const random_source& self) { return value_of(self.counter_); }

private:
  var<std::uint64_t> seed_;
  var<std::uint64_t> counter_;
};

} // namespace weft
