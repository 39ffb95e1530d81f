#include "dsl/flow/device_steps.hpp"

namespace weft::testing {

flow append(const var<index_t>& trace, int digit) { co_await assign(trace, trace * 10 + digit); }

flow add(const var<int>& total, int amount) { return assign(total, total + amount); }

flow_of<var<int>> raise_and_total(device dev, const buffer<int>& values) {
  const var<int> total(dev);
  co_await sum(total, inout(values), [] WEFT_FN(int& element) { return ++element; });
  co_return total;
}

flow when_positive(const var<int>& tested, const flow& body) { return when(tested > 0, body); }

} // namespace weft::testing
