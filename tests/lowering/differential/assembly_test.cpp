#include "lowering/differential/generator.hpp"
#include "lowering/differential/translate.hpp"
#include "support/assembly.hpp"

using namespace weft;
using namespace weft::differential;
using namespace weft::testing;

TEST_CASE("the kernels of random programs assemble for the oldest GPU and for Hopper") {
  const profile sizes{.sizes = {{.weight = 3, .smallest = 0, .largest = 9000},
                                {.weight = 1, .smallest = 9001, .largest = 1'500'000}}};
  const std::vector<setting> all = settings();
  workspace place(cpu());
  std::size_t kernels = 0;
  for (std::uint64_t seed = 0; seed < 10 * all.size(); ++seed) {
    INFO("seed: ", seed);
    const script source = generate(seed, sizes);
    place.load(source, initial_state(source));
    kernels += assemble_all(translate(source, place), all[seed % all.size()].options, seed % 2 == 0 ? 75 : 90)
                   .size();
  }
  CHECK(kernels > 100);
}
