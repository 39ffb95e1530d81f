#include "support/lowered.hpp"

using namespace weft;
using namespace weft::testing;
using detail::team_kind;

namespace {

constexpr compile_options passes_off = compile_options::unoptimised();
constexpr compile_options conditional_nodes{.loops = loop_form::conditional,
                                            .branches = branch_form::conditional};

struct axpy {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(double& y, double x, double a) const { y += a * x; }
};

struct gather {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(double& y, span<const double> x) const { y = x[0]; }
};

/// The shape of conjugate gradients, on `size` elements.
flow solver(index_t size) {
  const buffer<double> x(cpu(), size);
  const buffer<double> p(cpu(), size);
  const buffer<double> q(cpu(), size);
  const var<double> rr(cpu());
  const var<double> pq(cpu());
  return loop_while(rr > 1.0, each(out(q), reads(p), gather{}) >> sum(pq, in(q)) >>
                                  each(inout(x), in(p), rr / pq, axpy{}) >> sum(rr, in(x)) >>
                                  each(inout(p), in(x), rr, axpy{}));
}

} // namespace

TEST_CASE("with the passes off, each construct is a conditional node after its setter") {
  const buffer<int> a(cpu(), 100);
  const buffer<int> b(cpu(), 100);
  const var<int> v(cpu());
  const flow one = fill(a, 1);
  const flow two = copy(a, b);
  CHECK(outline(lowered(when(v, one), passes_off).graph) == "kernel if[memset]");
  CHECK(outline(lowered(when(v, one).otherwise(two), passes_off).graph) == "kernel if[memset|memcpy]");
  CHECK(outline(lowered(match(v, on<1>(one), on<-4, 9>(two)).otherwise(flow()), passes_off).graph) ==
        "kernel switch[memset|memcpy|]");
  CHECK(outline(lowered(loop_while(v, when(v, one)), passes_off).graph) ==
        "kernel while[kernel if[memset] kernel]");
  CHECK(outline(lowered(solver(1000), passes_off).graph) ==
        "kernel while[kernel kernel kernel kernel kernel kernel]");
}

TEST_CASE("each conditional node has a handle of its own, set before it and at the end of a loop's body") {
  const lowered result(repeat(3, repeat(4, sequence())), passes_off);
  REQUIRE(outline(result.graph) == "kernel while[kernel while[kernel] kernel]");
  const detail::graph_node& outer = result.graph[1];
  const detail::graph_description& body = outer.bodies[0];
  CHECK(outer.parameters.conditional.size == 1);
  CHECK(outer.handle != body[1].handle);
  CHECK(result.graph[0].handle == outer.handle);
  CHECK(body[2].handle == outer.handle);
  CHECK(body[0].handle == body[1].handle);
  CHECK(body[1].bodies[0][0].handle == body[1].handle);
  CHECK(body[1].after.at(0).from == 0);
}

TEST_CASE("copy and fill nodes carry their addresses and sizes") {
  const buffer<float> a(cpu(), 100);
  std::vector<float> host(100);
  const lowered result(fill(a, 1.0F) >> copy(a, view(host)));
  REQUIRE(outline(result.graph) == "memset memcpy");
  const cudaMemsetParamsV2& set = result.graph[0].parameters.memset;
  CHECK(set.dst == a.data());
  CHECK(set.value == 0x3F800000);
  CHECK(set.width * set.elementSize == 400);
  const cudaMemcpy3DParms& moved = result.graph[1].parameters.memcpy.copyParams;
  CHECK(moved.srcPtr.ptr == a.data());
  CHECK(moved.dstPtr.ptr == host.data());
  CHECK(moved.extent.width == 400);
}

TEST_CASE("fusion and folding leave one kernel for each parallel loop that needs a barrier") {
  const lowered result(solver(1 << 20), conditional_nodes);
  REQUIRE(outline(result.graph) == "kernel while[kernel kernel kernel]");
  CHECK(result.graph[1].bodies[0][2].handle == result.graph[1].handle);
  CHECK(result.explains("  fused with each 2"));
}

TEST_CASE("a loop is resident in a team that suits its size") {
  const auto team_of = [](index_t size) {
    const lowered result(solver(size));
    REQUIRE(outline(result.graph) == "kernel");
    return result.graph[0].team;
  };
  CHECK(team_of(256) == team_kind::one_block);
  CHECK(team_of(1 << 20) == team_kind::grid);
  CHECK(lowered(solver(1 << 21)).graph[0].parameters.kernel.gridDim.x <= 264);

  detail::target without_grids = large_gpu();
  without_grids.cooperative_launch = false;
  CHECK(lowered(solver(1 << 14), {}, without_grids).graph[0].team == team_kind::cluster);
  CHECK(lowered(solver(1 << 14), {.loops = loop_form::cluster}, large_gpu(80)).graph[0].team !=
        team_kind::cluster);
}

TEST_CASE("a resident pass needs no barrier beyond its reductions' and one at its end") {
  CHECK(lowered(solver(1 << 20)).count<detail::sync_node>() == 1);
  CHECK(lowered(solver(256)).count<detail::sync_node>() == 1);
}

TEST_CASE("parallel branches have no edge between them, and the next step waits for both") {
  const buffer<int> a(cpu(), 100);
  const buffer<int> b(cpu(), 100);
  const lowered result(parallel(fill(a, 1), fill(b, 2)) >> copy(a, b), passes_off);
  REQUIRE(outline(result.graph) == "memset memset memcpy");
  CHECK(result.graph[1].after.empty());
  CHECK(result.graph[2].after.size() == 2);
}
