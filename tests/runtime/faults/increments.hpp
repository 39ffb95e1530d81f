// increments.cu is compiled for several GPUs, into a namespace for each.
#pragma once

#include <weft/dsl/data/array.hpp>
#include <weft/dsl/flow/flow.hpp>

namespace weft::testing {

enum class increment_by : std::uint8_t { each, tiles, raw_kernel };

/// Sets `to[i]` to `from[size - 1 - i] + 1`, through `__restrict__` pointers.
using increment_maker = flow(increment_by how, const array_ref<int>& to, const array_ref<int>& from);

namespace own_code {
increment_maker increment;
}
namespace ptx_80 {
increment_maker increment;
}
namespace sm_75 {
increment_maker increment;
}

} // namespace weft::testing
