#include "doubling.hpp"

using namespace weft;

flow double_until(device where, const buffer<int>& values, int goal) {
  const var<int> total(where);
  return do_while(sum(total, inout(values), [] WEFT_FN(int& value) { return value *= 2; }), total < goal);
}
