#include "doubling.hpp"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>

// These share names such as copy, fill, reduce and min.
using namespace std;
using namespace weft;

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test.
int main() {
  const device dev = best_device();
  const buffer<int> values(dev, 10);
  const buffer<int> result(dev, 10);
  const var<int> total(dev);
  const program doubling = compile(
      dev, fill(values, 1) >> double_until(dev, values, 1000) >> copy(values, result) >>
               reduce(total, cuda::std::plus<int>{}, 0, in(result)) >> assign(total, min(total, 5000)));
  doubling.run();
  printf("weft %d on %s: %d\n", WEFT_VERSION, dev.name().c_str(), total.get());
  fputs(doubling.explain().c_str(), stdout);
}
