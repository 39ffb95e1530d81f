#pragma once

#include <weft/dsl/core/config.hpp>

namespace weft::testing {

struct add_amount {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& x, int amount) const { x += amount; }
};

} // namespace weft::testing
