// One case of each outcome, failures included, for the tests of the harness itself.
#include "harness.hpp"

#include <stdexcept>

using weft::testing::on_gpu;

TEST_CASE("passes") { CHECK(1 + 1 == 2); }

TEST_CASE("fails") {
  INFO("a hint");
  SUBCASE("inner") { CHECK(1 + 1 == 3); }
}

TEST_CASE("throws") { throw std::runtime_error("on purpose"); }

TEST_CASE("needs a GPU" * weft::testing::gpu_only() * weft::testing::with_ptx()) { CHECK(on_gpu()); }

TEST_CASE("needs the CPU" * weft::testing::cpu_only()) { CHECK_FALSE(on_gpu()); }
