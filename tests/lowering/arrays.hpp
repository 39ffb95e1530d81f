// Two arrays, a var, and steps on them that cannot fuse.
#pragma once

#include "support/lowered.hpp"

namespace weft::testing {

struct shift {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& to, span<const int> from) const { to = from[0]; }
};

struct arrays {
  explicit arrays(index_t size = 1 << 20) : a(cpu(), size), b(cpu(), size) {}

  auto there() const { return each(out(b), reads(a), shift{}); }
  auto back() const { return each(out(a), reads(b), shift{}); }
  /// A copy engine's work.
  auto download() const { return copy(a, pinned_buffer<int>(cpu(), a.size())); }

  buffer<int> a;
  buffer<int> b;
  var<int> v{cpu()};
};

} // namespace weft::testing
