#include "cases.hpp"

#include "batch/problem.hpp"
#include "bfs/problem.hpp"
#include "branch/problem.hpp"
#include "cg/problem.hpp"
#include "decoder/cases.hpp"
#include "heat/problem.hpp"
#include "host_call/cases.hpp"
#include "launch/problem.hpp"
#include "long_program/cases.hpp"
#include "loop/problem.hpp"
#include "primitives/problem.hpp"
#include "programs/denoise/problem.hpp"
#include "programs/gmres/problem.hpp"
#include "programs/kmeans/problem.hpp"
#include "programs/mixture/problem.hpp"
#include "programs/molecules/problem.hpp"
#include "programs/multigrid/problem.hpp"
#include "programs/oscillators/problem.hpp"
#include "programs/pagerank/problem.hpp"
#include "programs/policy/problem.hpp"
#include "programs/scaling/problem.hpp"
#include "side_by_side/cases.hpp"
#include "spmv/cases.hpp"
#include "tiled/problem.hpp"

#include <weft/weft.hpp>

#include <cmath>

namespace bench {
namespace {

/// Makes the problem once, and hands it to each function that measures variants of it.
template <auto Make, auto... Measure>
void run(trial& current, const input& given) {
  auto problem = Make(given);
  (Measure(current, problem), ...);
}

template <class Problem>
Problem make_program(const input& given) {
  return Problem(given);
}

template <class Problem>
void run_program(trial& current, const input& given) {
  Problem problem(given);
  measure_weft(current, problem);
  measure_captured(current, problem);
}

template <class Problem>
void run_beside_copy(trial& current, const input& given) {
  Problem problem(given);
  measure_weft(current, problem);
  heat::measure_copy(current, given.size, sizeof(*problem.state()) * problem.elements());
}

void run_molecules_with_output(trial& current, const input& given) {
  molecules::problem problem(given, molecules::drawn_noise);
  molecules::measure_output(current, problem);
}

/// Sizes for 2^8 to 2^24 elements, doubling: the lengths of arrays, or with 2 `dimensions` the sides of
/// squares.
std::vector<int> swept_sizes(int dimensions) {
  std::vector<int> sizes;
  for (int power = 8; power <= 24; ++power)
    sizes.push_back(static_cast<int>(std::lround(std::exp2(static_cast<double>(power) / dimensions))));
  return sizes;
}

} // namespace

const std::vector<bench_case>& all_cases() {
  static const std::vector<bench_case> cases{
      {.name = "cg",
       .summary = "conjugate gradients on a Poisson grid of this side; per iteration",
       .sizes = {32, 256, 1024, 4096},
       .run = run<cg::make, cg::measure_weft, cg::measure_plain, cg::measure_fused>},
      {.name = "cg_flow",
       .summary = "the same with one co_await a statement; per iteration",
       .sizes = {256},
       .run = run<cg::make, cg::measure_weft_flow, cg::measure_plain, cg::measure_fused>},
#if WEFT_HAS_COROUTINE_FLOWS
      {.name = "gmres",
       .summary = "GMRES(30) on a grid of this side, in doubles; per iteration",
       .sizes = {256},
       .run = run_program<gmres::problem>},
      {.name = "multigrid",
       .summary = "V-cycles on a grid of this side, in doubles; per cycle",
       .sizes = {1023},
       .run = run_program<multigrid::problem>},
#endif
      {.name = "kmeans",
       .summary = "this many points of 16 floats in 32 clusters, with adds; per pass",
       .sizes = {100'000},
       .run = run_program<kmeans::problem>},
      {.name = "kmeans_tiles",
       .summary = "the same with tiles; per pass",
       .sizes = {100'000},
       .run = run<make_program<kmeans::problem>, kmeans::measure_tiles, kmeans::measure_captured>},
      {.name = "pagerank",
       .summary = "PageRank on a power-law graph of this many vertices, in doubles; per sweep",
       .sizes = {200'000},
       .run = run_program<pagerank::problem>},
      {.name = "scaling",
       .summary = "row and column sums of a dense matrix of this side, in doubles; per pass",
       .sizes = {512},
       .run = run_program<scaling::problem>},
      {.name = "batch",
       .summary = "this many solves by conjugate gradients on 32 x 32 points; for all",
       .sizes = {2000},
       .run = run<batch::make_grids, batch::measure_weft_grids, batch::measure_hand_grids>},
      {.name = "batch_tiny",
       .summary = "the same on chains of 1 to 32 points; for all",
       .sizes = {100'000},
       .run = run<batch::make_chains, batch::measure_weft_chains, batch::measure_hand_chains>},
#ifdef WEFT_WITH_CUSPARSE
      {.name = "spmv",
       .summary = "a sparse matrix of this many short, even rows times a vector; per launch and wait",
       .sizes = {1 << 22},
       .run = spmv::measure_even},
      {.name = "spmv_power_law",
       .summary = "the same with rows whose lengths follow a power law",
       .sizes = {1 << 21},
       .run = spmv::measure_power_law},
#endif
      {.name = "molecules",
       .summary = "a square of soft discs of this side, in doubles; per step",
       .sizes = {256},
       .run = run_program<molecules::problem>},
      {.name = "molecules_output",
       .summary = "the same with draws, and with and without a snapshot every 100 steps; per step",
       .sizes = {256},
       .run = run_molecules_with_output},
      {.name = "heat",
       .summary = "a five-point stencil on a square of this side, in doubles; per step",
       .sizes = {256, 512, 1024},
       .run = run_program<heat::plate>},
      {.name = "heat_large",
       .summary = "the same beside a copy of as many bytes",
       .sizes = {8192},
       .run = run_beside_copy<heat::plate>},
      {.name = "heat_cube",
       .summary = "the same with seven points on a cube, in floats",
       .sizes = {512},
       .run = run_beside_copy<heat::cube>},
      {.name = "on_host",
       .summary = "a step on this many elements and a call of the host, in a loop; per pass",
       .sizes = {4096},
       .run = host_call::measure},
      {.name = "denoise",
       .summary = "total variation on a picture of this many rows, in floats; per pass",
       .sizes = {500},
       .run = run_program<denoise::problem>},
      {.name = "policy",
       .summary = "value iteration over this many states, in doubles; per pass",
       .sizes = {60'000},
       .run = run_program<policy::problem>},
      {.name = "oscillators",
       .summary = "this many coupled oscillators, in floats; per step",
       .sizes = {900'000},
       .run = run_program<oscillators::problem>},
      {.name = "mixture",
       .summary = "a fit of three normal distributions to this many doubles; per pass",
       .sizes = {150'000},
       .run = run_program<mixture::problem>},
      {.name = "loop",
       .summary = "up to 1,000 passes of two dependent stencil steps; per pass",
       .sizes = {4096, 65536},
       .run = run<loop::make_long, loop::measure_weft, loop::measure_baselines>},
      {.name = "short_loop",
       .summary = "the same loop ending after one pass; per launch and wait",
       .sizes = {4096},
       .run = run<loop::make_short, loop::measure_weft, loop::measure_baselines>},
      {.name = "branch",
       .summary = "100 data-dependent if/else in a row; per branch",
       .sizes = {4096},
       .run = run<branch::make, branch::measure_weft, branch::measure_baselines>},
      {.name = "overlap",
       .summary = "four slow steps of this many elements; per launch and wait",
       .sizes = {1024},
       .run = side_by_side::measure_overlap},
      {.name = "priority",
       .summary = "four brief steps beside a slow one of this many elements; until the brief ones end",
       .sizes = {1 << 24},
       .run = side_by_side::measure_priority},
      {.name = "launch",
       .summary = "one IF around a small kernel; per launch and wait",
       .sizes = {4096},
       .run = run<launch::make_fixed, launch::measure_weft, launch::measure_baselines>},
      {.name = "rebind",
       .summary = "the same with a new scalar and array each time; per launch and wait",
       .sizes = {4096},
       .run = run<launch::make_rebinding, launch::measure_weft_rebinding, launch::measure_baselines>},
      {.name = "cancel",
       .summary = "an endless loop of that IF, in each form; from a stop request to its end",
       .sizes = {4096},
       .run = run<launch::make_fixed, launch::measure_cancellation>},
      {.name = "vec_add",
       .summary = "c = a + b over floats; per launch and wait",
       .sizes = {1 << 28},
       .run = run<primitives::make_addition, primitives::measure_weft_addition, primitives::measure_copy>},
      {.name = "sum",
       .summary = "the sum of floats; per launch and wait",
       .sizes = {1 << 28},
       .run = run<primitives::make_summation, primitives::measure_weft_sum, primitives::measure_cub_sum>},
      {.name = "sort",
       .summary = "32-bit keys in the order of a lambda; per launch and wait",
       .sizes = {1 << 24},
       .run = run<primitives::make_ordering, primitives::measure_weft_sort, primitives::measure_cub_sort>},
      {.name = "bfs",
       .summary = "breadth-first search from the first vertex; per search",
       .sizes = {},
       .run = run<bfs::make, bfs::measure_weft, bfs::measure_baselines>},
      {.name = "transpose",
       .summary = "the example's transpose of a float matrix of this side; per launch and wait",
       .sizes = {8192},
       .run = run<tiled::make_transpose, tiled::measure_transpose, tiled::measure_copy>},
      {.name = "matmul",
       .summary = "the example's product of float matrices of this side; per launch and wait",
       .sizes = {2048},
       .run = run<tiled::make_product, tiled::measure_product, tiled::measure_raw_product>},
      {.name = "example_merge_sort",
       .summary = "the example's merge sort of 32-bit keys; per launch and wait",
       .sizes = {1 << 24},
       .run = run<primitives::make_ordering, primitives::measure_example_sort, primitives::measure_cub_sort>},
#ifdef WEFT_WITH_CUBLAS
      {.name = "decoder",
       .summary = "the example's decoding with cuBLAS, at this hidden size; per token",
       .sizes = {512},
       .run = decoder::measure},
#endif
      {.name = "lowering",
       .summary = "the host's work on a chain of this many steps; per program",
       .sizes = {1000, 10'000, 100'000},
       .run = long_program::measure_lowering},
      {.name = "compile_cg",
       .summary = "all of compile for cg; per program (set CUDA_CACHE_DISABLE=1)",
       .sizes = {32},
       .run = run<cg::make, cg::measure_compile>},
#if WEFT_HAS_COROUTINE_FLOWS
      {.name = "compile_gmres",
       .summary = "the same for gmres",
       .sizes = {256},
       .run = run<make_program<gmres::problem>, gmres::measure_compile>},
#endif
      {.name = "nesting",
       .summary = "all of compile for loops inside each other, this deep; per program",
       .sizes = {6, 60},
       .run = long_program::measure_nesting},
      {.name = "arms",
       .summary = "the same for a match with this many arms",
       .sizes = {100, 1000},
       .run = long_program::measure_arms},
      {.name = "sweep_cg",
       .summary = "cg in every form",
       .sizes = swept_sizes(2),
       .run = run<cg::make, cg::measure_weft>,
       .sweeps = true},
      {.name = "sweep_loop",
       .summary = "loop in every form",
       .sizes = swept_sizes(1),
       .run = run<loop::make_long, loop::measure_weft>,
       .sweeps = true},
      {.name = "sweep_repeat",
       .summary = "1,000 passes of a step that needs no barrier, in every form; per launch and wait",
       .sizes = {1 << 8, 1 << 12, 1 << 16, 1 << 20},
       .run = run<launch::make_fixed, launch::measure_repetition>,
       .sweeps = true},
      {.name = "sweep_branch",
       .summary = "branch in every form",
       .sizes = {1 << 8, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24},
       .run = run<branch::make, branch::measure_weft>,
       .sweeps = true},
  };
  return cases;
}

} // namespace bench
