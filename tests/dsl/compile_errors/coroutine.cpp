#ifdef OLD_COMPILER
// The standard library must see the real version, and then weft an old one.
#include <weft/dsl/control/sequence.hpp>
#include <weft/dsl/steps/assign.hpp>

#include <coroutine>
#pragma GCC diagnostic ignored "-Wbuiltin-macro-redefined"
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12
#endif

#include <weft/dsl/flow/flow.hpp>

using namespace weft;

namespace {

[[maybe_unused]] flow awaits(const var<int>& count) {
#ifdef AWAIT_SCALAR
  co_await count;
#endif
  co_await let(count);
}

#ifdef FLOW_OF_REFERENCE
flow_of<const var<int>&> same(const var<int>& count) { co_return count; }
#endif

} // namespace
