#pragma once

#include <weft/dsl/core/config.hpp>

namespace weft::testing {

struct increment {
  static constexpr bool runs_on_cpu = true;

  template <class Number>
  WEFT_FN void operator()(Number& x) const {
    ++x;
  }
};

} // namespace weft::testing
