// Which form each construct gets, and what `explain` says about it.
#include "lowering/arrays.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

using namespace weft;
using namespace weft::testing;

namespace {

constexpr compile_options guarded{.loops = loop_form::unrolled, .branches = branch_form::guarded};

bool explains(const lowered& result, std::string_view words) { return result.explains(words); }

int count_programmatic_edges(const lowered& result) {
  int count = 0;
  for (const detail::graph_node& node : result.graph)
    count += static_cast<int>(
        std::ranges::count(node.after, detail::edge_kind::programmatic, &detail::graph_edge::kind));
  return count;
}

struct long_work {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(float& x) const {
    WEFT_UNROLL
    for (int term = 0; term < 1000; ++term)
      x = x * x + 0.25F;
  }
};

} // namespace

TEST_CASE_FIXTURE(arrays, "a guarded branch has no conditional node, unless an arm cannot test a guard") {
  const lowered own(when(v, there()).otherwise(back()), guarded);
  CHECK(outline(own.graph) == "kernel kernel");
  CHECK(explains(own, "guarded: its kernels test the condition themselves"));

  const lowered foreign(when(v, download()));
  CHECK(outline(foreign.graph) == "kernel if[memcpy]");
  CHECK(explains(foreign, "not guarded: copy 1"));
}

TEST_CASE_FIXTURE(arrays, "a branch with long arms keeps its conditional node") {
  flow arm;
  for (int step = 0; step < 20; ++step)
    arm = arm >> there().opaque();
  CHECK(explains(lowered(when(v, arm)), "would cost more than a conditional node"));
  CHECK(outline(lowered(when(v, there().opaque())).graph).find("if") == std::string::npos);
}

TEST_CASE_FIXTURE(arrays, "an unrolled loop makes its first pass before the conditional node") {
  const lowered result(loop_while(v, there() >> back()), guarded);
  REQUIRE(result.graph.size() >= 3);
  const detail::graph_node& loop = result.graph.back();
  REQUIRE(loop.bodies.size() == 1);
  CHECK(loop.bodies.front().size() == 16);
  CHECK(explains(result, "unrolled: 8 guarded passes share each turn"));
}

TEST_CASE_FIXTURE(arrays, "a loop of a few passes known at compile needs no conditional node") {
  const lowered result(repeat(3, there().opaque()));
  CHECK(outline(result.graph).find("while") == std::string::npos);
  CHECK(explains(result, "not resident: each 1"));
  CHECK(explains(result, "unrolled whole"));
}

TEST_CASE_FIXTURE(arrays, "programmatic edges join kernels whose code is new enough") {
  const flow work = there().opaque() >> back().opaque();
  CHECK(count_programmatic_edges(lowered(work)) == 1);
  CHECK(count_programmatic_edges(lowered(work, {}, large_gpu(80))) == 0);
  CHECK(count_programmatic_edges(lowered(work, {.programmatic_edges = false})) == 0);
}

TEST_CASE_FIXTURE(arrays, "a flip in a loop exchanges pointers, unless a step has frozen them") {
  const lowered moving(loop_while(v, there() >> flip(a, b)));
  CHECK(moving.count<detail::exchange_node>() == 1);
  CHECK(explains(moving, "exchanges pointers"));

  const lowered frozen(loop_while(v, download() >> flip(a, b)));
  CHECK(frozen.count<detail::exchange_node>() == 0);
  CHECK(explains(frozen, "has their addresses fixed at compile"));
}

TEST_CASE_FIXTURE(arrays, "steps that the device sizes alike fuse") {
  const var<int> total(cpu());
  const auto part = a.slice(0, v);
  CHECK(explains(lowered(fill(part, 1) >> sum(total, in(part))), "  fused with fill 1"));
  CHECK(explains(lowered(fill(part, 1) >> assign(v, 3) >> sum(total, in(part))), "not fused with fill 1"));
}

TEST_CASE_FIXTURE(arrays, "a pass that ends with a reduction needs no other barrier to be cancellable") {
  const lowered result(loop_while(v, sum(v, in(a))), {.loops = loop_form::grid});
  CHECK(result.graph.front().team == detail::team_kind::grid);
  CHECK(result.count<detail::sync_node>() == 0);
}

TEST_CASE_FIXTURE(arrays, "a loop that the device sizes has a form for large extents and one for small") {
  const lowered result(loop_while(v, each(over(v), out(b), reads(a), shift{}) >> sum(v, over(v), in(b))));
  REQUIRE(outline(result.graph) == "kernel while[kernel kernel]");
  CHECK(result.graph[0].team == detail::team_kind::grid);
  CHECK(result.graph[1].bodies[0][0].team == detail::team_kind::one_block);
  CHECK(result.graph[1].bodies[0][1].team == detail::team_kind::grid);
}

TEST_CASE("large independent steps of a sequence have no edge between them") {
  const arrays one(1 << 24);
  const arrays other(1 << 24);
  const lowered result(one.there() >> other.there().named("apart") >> one.back(),
                       {.fuse_steps = false, .loops = loop_form::conditional});
  REQUIRE(outline(result.graph) == "kernel kernel kernel");
  CHECK(result.graph[1].after.empty());
  REQUIRE(result.graph[2].after.size() == 1);
  CHECK(result.graph[2].after.front().from == 0);
}

TEST_CASE_FIXTURE(arrays, "loads are wide only where every element argument is aligned") {
  const arrays large(1 << 22);
  const auto is_wide = [&](index_t offset) {
    const lowered result(sum(v, in(large.a.slice(offset, 1 << 21))));
    return any_node(result.plan.program.nodes, [](const detail::node& inner) {
      return inner.is<detail::parallel_loop>() && inner.as<detail::parallel_loop>()->vectorised;
    });
  };
  CHECK(is_wide(4));
  CHECK_FALSE(is_wide(1));
}

TEST_CASE_FIXTURE(arrays, "a loop that needs barriers only to be cancelled has one every few passes") {
  const auto paces = [](const flow& body) {
    return lowered(repeat(1000, body), {.loops = loop_form::grid}).count<detail::periodic_check_node>() > 0;
  };
  CHECK(paces(fill(a, v)));
  CHECK_FALSE(paces(there() >> back()));
  CHECK_FALSE(paces(when(v, fill(a, v))));
}

TEST_CASE("a small loop takes a grid if its blocks need no barrier, and else one block") {
  const arrays small(4096);
  CHECK(explains(lowered(repeat(1000, fill(small.a, small.v))), "resident in a grid"));
  CHECK(explains(lowered(repeat(2, fill(small.a, small.v))), "resident in one block"));
  CHECK(explains(lowered(repeat(1000, small.there() >> small.back())), "resident in one block"));
}

TEST_CASE_FIXTURE(arrays, "a conditional body holds one conditional node at a time, and ends in one kernel") {
  const arrays other;
  const auto body_of = [](const flow& body) {
    return lowered(when(var<int>(cpu()), body)).graph.back().bodies;
  };
  const lowered branches(when(v, parallel(when(v, download()), when(v, other.download()))));
  CHECK(explains(branches, "take turns"));
  const auto copies = body_of(parallel(download(), other.download()));
  REQUIRE(outline(copies.front()) == "memcpy memcpy kernel");
  CHECK(copies.front()[1].after.empty());
  CHECK(copies.front()[2].after.size() == 2);
}

TEST_CASE_FIXTURE(arrays, "top-level branches take turns too, but only those that need conditional nodes") {
  const arrays second;
  const arrays third;
  const auto branch = [&](const arrays& own) { return flow(when(v, own.download())); };
  const lowered two(parallel(branch(*this), branch(second), third.download()));
  REQUIRE(outline(two.graph) == "memcpy kernel if[memcpy] kernel if[memcpy]");
  CHECK(explains(two, "take turns"));
  CHECK(two.graph[1].after.empty());
  CHECK(std::ranges::count(two.graph[4].after, 2, &detail::graph_edge::from) == 1);
  CHECK_FALSE(explains(lowered(parallel(branch(*this) >> branch(second), third.download())), "take turns"));
}

TEST_CASE_FIXTURE(arrays, "branches with no bound share a loop, unless they can stay resident side by side") {
  const arrays other;
  const auto solve = [](const arrays& own) { return flow(loop_while(own.v, own.there() >> own.back())); };
  const lowered copied(parallel(solve(*this) >> download(), solve(other) >> other.download()));
  CHECK(outline(copied.graph).find("while") == std::string::npos);
  CHECK(explains(copied, "resident in a grid"));

  const lowered failing(
      parallel(solve(*this) >> download(), solve(other) >> other.download() >> require(other.v, "")));
  const std::string shape = outline(failing.graph);
  CHECK(shape.find("while") != std::string::npos);
  CHECK(shape.find("while") == shape.rfind("while"));
  CHECK(explains(failing, "a pass each in turn"));
  CHECK(explains(failing, "shares a conditional node with a parallel branch"));
}

TEST_CASE_FIXTURE(arrays, "under MPS no grid is resident inside a conditional node") {
  detail::target shared = large_gpu();
  shared.cooperates_in_bodies = false;
  const flow solve = repeat(1000, there() >> back());
  CHECK(explains(lowered(solve, {}, shared), "resident in a grid"));
  const flow in_branch = when(v, download() >> solve);
  const arrays other;
  const flow interleaved =
      parallel(solve >> loop_while(v, download()), loop_while(other.v, other.download()));
  for (const flow& placed : {in_branch, interleaved}) {
    CHECK(explains(lowered(placed), "resident in a grid"));
    const lowered result(placed, {}, shared);
    CHECK_FALSE(explains(result, "resident in a grid"));
    CHECK(explains(result, "MPS allows none"));
  }
}

TEST_CASE_FIXTURE(arrays, "a workflow for a caller's conditional body keeps the rules of one") {
  detail::target body = large_gpu();
  body.in_body = body.is_embedded = true;
  const arrays other;
  CHECK(outline(lowered(parallel(download(), other.download()), {}, body).graph) == "memcpy memcpy kernel");
  CHECK_ERROR(lowered(on_host([] {}), {}, body), usage_error, "cannot call the host inside");
}

TEST_CASE_FIXTURE(arrays, "of branches that take turns, an urgent one goes first") {
  const arrays other;
  const lowered result(
      when(v, parallel(when(v, download()), when(v, fill(other.a, v)).priority(priority::high))),
      compile_options::unoptimised());
  const std::string body = outline(result.graph.back().bodies.front());
  REQUIRE(body.find("if[memcpy]") != std::string::npos);
  CHECK(body.find("if[kernel]") < body.find("if[memcpy]"));
}

TEST_CASE("a loop over many small steps and a few large ones gives each phase its own team") {
  const arrays fine(1 << 20);
  const arrays coarse(200);
  flow cycle = fine.there() >> fine.back();
  for (int level = 0; level < 12; ++level)
    cycle = cycle >> coarse.there() >> coarse.back();
  const lowered phased(loop_while(fine.v, cycle));
  CHECK(explains(phased, "not resident: separate kernels are predicted"));
  CHECK(any_node(phased.plan.program.nodes, [](const detail::node& one) {
    const auto* const region = one.as<detail::region_node>();
    return region != nullptr && region->form == detail::region_form::resident && region->team.blocks == 1;
  }));
}

TEST_CASE("a long function gets the whole device where a short one gets a block") {
  const buffer<float> few(cpu(), 2000);
  const var<float> total(cpu());
  CHECK(explains(lowered(repeat(100, fill(few, total) >> sum(total, in(few)))), "resident in one block"));
  CHECK(explains(lowered(repeat(100, each(inout(few), long_work{}) >> sum(total, in(few)))),
                 "resident in a grid"));
}

TEST_CASE("the loop inside a sine is not taken for one through an array") {
  const buffer<float> y(cpu(), 500);
  const buffer<float> table(cpu(), 100'000);
  const var<float> total(cpu());
  const auto look_up =
      each(inout(y), position, reads(table),
           [] WEFT_FN(float& to, index_t i, span<const float> all) { to = std::sin(to + all[i]); });
  CHECK(explains(lowered(repeat(100, look_up >> sum(total, in(y)))), "resident in one block"));
}

TEST_CASE("an assert is not taken for a loop, which would need more threads") {
  const buffer<float> table(cpu(), 1024);
  const buffer<float> y(cpu(), 4096);
  const auto look_up = [] WEFT_FN(float& to, index_t i, span<const float> all) {
    // With this hint, which the checks in libcu++ also give, nvcc puts the failure after the return.
    assert(__builtin_expect(static_cast<long>(i < static_cast<index_t>(all.size())), 1));
    to += all[i];
  };
  const flow work = batched(4, [&](const var<index_t>& k) {
    return each(inout(y.slice(k * 1024, 1024)), position, reads(table), look_up);
  });
  CHECK(explains(lowered(work), "each problem has one block of 128 threads"));
}

TEST_CASE("a loop through long rows gets the whole device where one through short rows gets a block") {
  constexpr index_t rows = 1000;
  const buffer<double> y(cpu(), rows);
  const var<double> total(cpu());
  const auto add_row = [] WEFT_FN(double& to, index_t row, index_t length, span<const double> entries) {
    for (index_t k = row * length; k < (row + 1) * length; ++k)
      to += entries[k];
  };
  const auto with_rows_of = [&](index_t length) {
    const buffer<double> entries(cpu(), rows * length);
    return lowered(
        repeat(100, each(inout(y), position, length, reads(entries), add_row) >> sum(total, in(y))));
  };
  CHECK(explains(with_rows_of(3), "resident in one block"));
  CHECK(explains(with_rows_of(40), "resident in a grid"));

  const buffer<double> large(cpu(), 100 * rows);
  const var<int> pass(cpu());
  const auto of_slice = each(inout(y), position, 1, reads(large.slice(pass * rows, rows)), add_row);
  CHECK(
      explains(lowered(repeat(100, of_slice >> sum(total, in(y))).counting(pass)), "resident in one block"));
}
