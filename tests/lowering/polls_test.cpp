// When a loop looks for a cancellation.
#include <weft/lowering/detail/interpreter.hpp>

#include <doctest/doctest.h>

using namespace weft;

namespace {

struct set_clocks {
  std::uint64_t nanoseconds;
  std::uint32_t cycle_count;

  std::uint64_t now() const { return nanoseconds; }
  std::uint32_t cycles() const { return cycle_count; }
};

} // namespace

TEST_CASE("a kernel's first poll is due at once only if the launch's last is an interval ago") {
  constexpr std::uint64_t polled_at = 7'000'000;
  // The cycle counter starts anywhere, and wraps.
  for (const std::uint32_t cycles : {0U, 12'345U, ~0U}) {
    CAPTURE(cycles);
    detail::frame_header header{};
    header.polled_at = polled_at;
    set_clocks clocks{.nanoseconds = polled_at + detail::poll_interval_nanoseconds, .cycle_count = cycles};
    detail::date_polls(header, clocks);
    CHECK(detail::poll_is_due(header, clocks));

    --clocks.nanoseconds;
    detail::date_polls(header, clocks);
    clocks.cycle_count += detail::due_age - 1;
    CHECK_FALSE(detail::poll_is_due(header, clocks));
    ++clocks.cycle_count;
    CHECK(detail::poll_is_due(header, clocks));
  }
}
