#include "runtime/integration/steps.hpp"

#include <algorithm>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

TEST_CASE("pictures show nesting, and label arms") {
  const buffer<int> x(test_device(), 1);
  const var<int> key(test_device());
  const flow work = when(key, choose_by(key, double_below(x, 9))).otherwise(repeat(2, break_if(key)));
  const program compiled = compile(test_device(), work.named("whole"), compile_options::unoptimised());
  for (const picture_of subject : {picture_of::workflow, picture_of::graph}) {
    const std::string text = compiled.picture(subject);
    for (const char* const words : {"then", "else", "-4", "2, 7", "pass"})
      CHECK(text.c_str() == Contains(("[label=\"" + std::string(words) + '"').c_str()));
    CHECK(text.c_str() == Contains(R"(loop_while \"double\")"));
    CHECK(text.c_str() == Contains("subgraph cluster"));
    CHECK(std::ranges::count(text, '{') == std::ranges::count(text, '}'));
  }
  CHECK(compiled.picture().c_str() == Contains("[label=\"break\""));
  CHECK(compiled.picture(picture_of::graph).c_str() == Contains("SWITCH"));
}

TEST_CASE("a name in a picture stays text") {
  const buffer<int> x(test_device(), 1);
  const program compiled = compile(test_device(), set_to_one(x).named("\"]; \\N &lt;\n\x1b\xff é"));
  for (const picture_of subject : {picture_of::workflow, picture_of::graph})
    CHECK(compiled.picture(subject).c_str() == Contains(R"(\"\"]; \\N &amp;lt;\\x0a\\x1b\\xff é\")"));
}
