// Parallel branches that need conditional nodes, and so cannot run at once.
#include "support/add_amount.hpp"
#include "support/workflows.hpp"

#include <chrono>

using namespace weft;
using namespace weft::testing;

namespace {

struct lane {
  flow pass() const { return each(inout(counts), 1, add_amount{}); }
  /// After a loop, a copy node needs a conditional node of its own.
  flow download() const { return copy(counts, downloaded); }

  buffer<int> counts{test_device(), 3000};
  pinned_buffer<int> downloaded{test_device(), 3000};
  var<int> outer{test_device()};
  var<int> inner{test_device()};
};

struct two_lanes {
  lane left;
  lane right;
};

} // namespace

TEST_CASE_FIXTURE(two_lanes, "of two loops with no bound, the one that fails stops the other") {
  const flow endless = loop_while(true, require(left.inner >= 0, "never") >> left.pass())
                           .up_to(param<std::size_t>(SIZE_MAX)) >>
                       left.download();
  flow failing;
  SUBCASE("in its loop") {
    failing = loop_while(true, require(right.outer < 5, "sibling failed") >> right.download())
                  .counting(right.outer);
  }
  SUBCASE("after its loop") {
    failing = loop_while(right.outer < 5, right.pass()).counting(right.outer) >> right.download() >>
              require(right.outer < 5, "sibling failed");
  }
  SUBCASE("whose bound no loop reaches") {
    failing = repeat(SIZE_MAX, require(right.outer < 5, "sibling failed") >> right.download())
                  .counting(right.outer);
  }
  SUBCASE("whose bound only the launch gives") {
    failing = repeat(param<index_t>(100), require(right.outer < 5, "sibling failed") >> right.download())
                  .counting(right.outer);
  }
  for (const flow& both : {flow(parallel(endless, failing)), flow(when(true, parallel(failing, endless)))}) {
    under_each_setting(both, [&](const program& compiled) {
      CHECK_ERROR(compiled.run(timeout(std::chrono::seconds(30))), device_error, "sibling failed");
      CHECK(right.outer.get() == 5);
      CHECK(left.downloaded.to_host().back() == 0);
    });
  }
}

TEST_CASE_FIXTURE(two_lanes, "loops that take turns keep their nests, branches, breaks and counts") {
  const auto nest = [](const lane& own, int rounds) {
    const flow odd = loop_while(own.inner < 3, own.pass() >> own.download()).counting(own.inner);
    const flow even = loop_while(true, break_if(own.inner >= 10) >> own.pass()).counting(own.inner);
    const flow round =
        match(own.outer % 3, on<0>(when(own.outer % 2 == 1, odd).otherwise(even)), on<1>(own.pass()));
    return flow(fill(own.counts, 0) >> loop_while(own.outer < rounds, round).counting(own.outer) >>
                own.download());
  };
  const lane third;
  under_each_setting(parallel(nest(left, 7), parallel(nest(right, 4), nest(third, 0))),
                     [&](const program& all) {
                       CHECK(all.run().outcome == run_outcome::completed);
                       CHECK(left.downloaded.to_host() == std::vector<int>(3000, 10 + 1 + 3 + 1 + 10));
                       CHECK(right.downloaded.to_host() == std::vector<int>(3000, 10 + 1 + 3));
                       CHECK(third.downloaded.to_host() == std::vector<int>(3000, 0));
                       CHECK(left.outer.get() == 7);
                     });
}

TEST_CASE_FIXTURE(two_lanes, "two endless loops that take turns both make progress") {
  const flow both = parallel(loop_while(true, left.pass() >> left.download()).named("left"),
                             loop_while(true, right.pass() >> right.download()).named("right"));
  under_each_setting(fill(left.counts, 0) >> both, [&](const program& compiled) {
    const launch_handle launch = compiled.launch(timeout(std::chrono::seconds(30)));
    while (!launch.wait_for(std::chrono::milliseconds(1)) && launch.progress().passes("left") < 3 &&
           launch.progress().passes("right") < 3) {
    }
    launch.cancel();
    const run_report report = launch.wait();
    CHECK(report.outcome == run_outcome::cancelled);
    CHECK(report.passes("left") >= 2);
    CHECK(report.passes("right") >= 2);
    CHECK(left.counts.to_host() == std::vector<int>(3000, static_cast<int>(report.passes("left"))));
  });
}
