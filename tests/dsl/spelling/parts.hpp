// The steps of one solver. parts.cu is compiled in several ways, into a namespace for each.
#pragma once

#include <weft/weft.hpp>

namespace weft::testing {

struct solver_parts {
  flow (*smooth)(const array_ref<double>& to, const array_ref<double>& from);
  flow (*dot)(const var<double>& total, const array_ref<double>& left, const array_ref<double>& right);
  flow (*add_scaled)(const array_ref<double>& to, const var<double>& factor, const array_ref<double>& from);
};

namespace other_file {
solver_parts parts();
}
namespace shared_library {
solver_parts parts();
}
namespace relocatable {
solver_parts parts();
}
namespace no_ptx {
solver_parts parts();
}
namespace debug_build {
solver_parts parts();
}

} // namespace weft::testing
