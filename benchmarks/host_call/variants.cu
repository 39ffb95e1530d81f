#include "handwritten/enqueue.hpp"
#include "handwritten/kernel.hpp"
#include "harness/weft_variants.hpp"
#include "host_call/cases.hpp"

#include <weft/weft.hpp>

namespace bench::host_call {
namespace {

using namespace weft;

constexpr int exchanges = 500;

int amount_after(int seen) { return seen % 7 + 1; }

int total_on_host() {
  int total = 0;
  for (int pass = 0, amount = 1; pass < exchanges; ++pass) {
    total += amount;
    amount = amount_after(total);
  }
  return total;
}

__global__ void add_amount(int count, int* values, int amount) {
  for_each_index(count, [&](int i) { values[i] += amount; });
}

flow steered(const array_ref<int>& values) {
  const var<int> amount(gpu());
  const auto add = each(inout(values), amount, [] WEFT_FN(int& value, int added) { value += added; });
  const auto choose =
      on_host(values[0], updates(amount), [](int seen, int& next) { next = amount_after(seen); });
  return assign(amount, 1) >> repeat(exchanges, add >> choose).named("passes");
}

} // namespace

void measure(trial& current, const input& given) {
  iterated<int> problem(given.size, std::vector<int>(given.size),
                        distance_from(std::vector(given.size, total_on_host())), 0);
  measure_passes(current, problem, steered(view(problem.state(), given.size)), "passes");
  const auto read_first = reader_of(current.stream(), problem.state());
  const launch_shape shape = shape_for(given.size);
  current.measure("host_loop", problem, [&] {
    for (int pass = 0, amount = 1; pass < exchanges; ++pass) {
      enqueue(current.stream(), shape, add_amount, given.size, problem.state(), amount);
      amount = amount_after(read_first());
    }
    problem.report_passes(exchanges);
  });
}

} // namespace bench::host_call
