// Conjugate gradients with a diagonal preconditioner, one statement of the textbook to a step. The whole
// solve is one graph launch.
#include "support/choose_device.hpp"
#include "support/linear_system.hpp"
#include "support/matrix_market.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace weft;

/// Sets y = Ax. A thread for each row needs the fewest barriers, but all threads wait for the longest row.
/// `by_segment` gives each thread an equal share of the entries.
flow multiply(device dev, const examples::csr_matrix& a, const buffer<double>& x, const buffer<double>& y) {
  constexpr int long_row = 64;
  const buffer<int> starts(dev, a.row_starts);
  const buffer<int> columns(dev, a.columns);
  const buffer<double> values(dev, a.values);
  if (examples::longest_row(a) > long_row)
    return sum(by_segment(y, starts), in(values), in(columns), reads(x),
               [] WEFT_FN(double value, int column, span<const double> v) { return value * v[column]; });
  return each(out(y), position, reads(starts), reads(columns), reads(values), reads(x),
              [] WEFT_FN(double& total, index_t row, span<const int> start, span<const int> column,
                         span<const double> value, span<const double> v) {
                total = 0;
                for (int k = start[row]; k < start[row + 1]; ++k)
                  total += value[k] * v[column[k]];
              });
}

/// Solves Ax = b from x = 0, until ‖r‖ ≤ tolerance ‖b‖ or for at most `limit` iterations.
flow conjugate_gradients(device dev, const examples::csr_matrix& a, const buffer<double>& b,
                         const buffer<double>& x, double tolerance, int limit, const var<int>& iterations) {
  const buffer<double> inverse(dev, examples::inverse_diagonal(a));
  // NOLINTBEGIN(readability-isolate-declaration): the textbook's names read best side by side.
  const buffer<double> r(dev, a.rows), z(dev, a.rows), p(dev, a.rows), q(dev, a.rows);
  const var<double> bb(dev), rr(dev), rz(dev), pq(dev), next(dev);
  // NOLINTEND(readability-isolate-declaration)

  const auto times = [] WEFT_FN(double u, double v) { return u * v; };
  const auto scale = [] WEFT_FN(double& y, double u, double v) { y = u * v; };
  const auto axpy = [] WEFT_FN(double& y, double v, double alpha) { y += alpha * v; };
  const auto xpby = [] WEFT_FN(double& y, double v, double beta) { y = v + beta * y; };

  // clang-format off
  const auto start =
         fill(x, 0.0)
      >> copy(b, r)
      >> each(out(z), in(inverse), in(r), scale)
      >> copy(z, p)
      >> sum(rz, in(r), in(z), times)
      >> sum(bb, in(b), in(b), times)
      >> assign(rr, bb);
  const auto iteration =
         multiply(dev, a, p, q)
      >> sum(pq, in(p), in(q), times)
      >> each(inout(x), in(p), rz / pq, axpy)
      >> each(inout(r), in(q), -(rz / pq), axpy)
      >> each(out(z), in(inverse), in(r), scale)
      >> sum(rr, in(r), in(r), times)
      >> sum(next, in(r), in(z), times)
      >> each(inout(p), in(z), next / rz, xpby)
      >> assign(rz, next);
  // clang-format on
  return start >> loop_while(rr > tolerance * tolerance * bb, iteration)
                      .up_to(limit)
                      .counting(iterations)
                      .named("solve");
}

int run(int argc, char** argv) {
  std::string path;
  int side = 64;
  int limit = 100'000;
  double tolerance = 1e-8;
  bool unoptimised = false;
  bool explain = false;
  bool profile = false;
  examples::command_line line("cg", "Solves Ax = b, with b all ones, by preconditioned conjugate gradients.");
  line.file("FILE.mtx", "a symmetric positive definite matrix; without one, a Poisson problem", path)
      .option("--side", "points along each side of the Poisson grid", side, 1, 8192)
      .instead_of_file()
      .option("--tolerance", "the relative residual to reach", tolerance, 1e-16, 1.0)
      .option("--max-iterations", "give up after this many", limit, 0, 1'000'000'000)
      .flag("--unoptimised", "turn the passes off", unoptimised)
      .flag("--explain", "print what the optimiser chose", explain)
      .flag("--profile", "let the host drive each step, and print their times", profile);
  if (!line.parse(argc, argv))
    return 0;
  const device dev = examples::choose_device(line);

  const examples::csr_matrix a =
      path.empty() ? examples::poisson_matrix(side) : examples::read_matrix_market(path);
  const std::vector<double> ones(a.rows, 1.0);
  const buffer<double> x(dev, a.rows);
  const var<int> iterations(dev);
  compile_options options = unoptimised ? compile_options::unoptimised() : compile_options{};
  options.host_drives = profile ? host_control::everything : host_control::none;
  const program solver = compile(
      dev, conjugate_gradients(dev, a, buffer<double>(dev, ones), x, tolerance, limit, iterations), options);
  if (explain)
    std::printf("%s", solver.explain().c_str());
  examples::run_with_progress(solver);
  if (profile)
    std::printf("%s", solver.profile().table().c_str());

  const std::vector<double> solution = x.to_host();
  const examples::residual left = examples::residual_of(a, solution, ones);
  const int made = iterations.get();
  std::printf("iterations: %d\nrelative residual: %.3e\nsolution norm: %.8e\n", made, left.relative,
              examples::norm(solution));
  // The true residual drifts from the recurrence's by about one rounding error for each iteration.
  const double drift = made < limit ? std::fmin(left.rounding * made, std::sqrt(tolerance)) : 0;
  if (std::isnan(left.relative) || left.relative > 1.01 * tolerance + drift)
    throw std::runtime_error(
        made == limit
            ? "did not converge in " + std::to_string(limit) +
                  " iterations; raise --max-iterations or --tolerance"
            : "did not converge; the matrix is singular, not positive definite or too ill-conditioned");
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("cg", run, argc, argv); }
