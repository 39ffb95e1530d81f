#include <weft/weft.hpp>

using namespace weft;

namespace {

[[maybe_unused]] flow awaits(const flow& work, [[maybe_unused]] const program& compiled) {
#ifdef AWAIT_LAUNCH
  co_await compiled.launch(nullptr);
#endif
  co_await work;
}

} // namespace
