#include <weft/weft.hpp>

using namespace weft;

namespace {

struct is_even {
  WEFT_FN bool operator()(int number) const { return number % 2 == 0; }
};

[[maybe_unused]] flow mistakes(const var<int>& count, const flow& body) {
#ifdef DEVICE_CODE_IN_CPP
  return when(call<bool>(is_even{}, count), body);
#endif
#ifdef LET_OF_LITERAL
  return let(1);
#endif
  return when(count % 2 == 0, body);
}

} // namespace
