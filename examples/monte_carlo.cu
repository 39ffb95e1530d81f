// Prices an option by simulating its share. The device goes on drawing paths until the error is small enough.
#include "support/choose_device.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

using namespace weft;

// The right to buy the share for `strike` in a year.
constexpr double share_price = 100;
constexpr double strike = 105;
constexpr double interest = 0.05;
constexpr double volatility = 0.2;

constexpr int months = 12;
constexpr int paths_per_pass = 1 << 16;

struct moments {
  double total;
  double squares;
};

WEFT_FN moments operator+(moments left, moments right) {
  return {.total = left.total + right.total, .squares = left.squares + right.squares};
}

/// What the option pays on one path, in today's money.
WEFT_FN double payoff(random_stream& noise) {
  double growth = 0;
  for (int month = 0; month < months; ++month)
    growth += (interest - volatility * volatility / 2) / months +
              volatility * std::sqrt(1.0 / months) * noise.normal<double>();
  return std::exp(-interest) * std::fmax(share_price * std::exp(growth) - strike, 0.0);
}

/// Sets `price` and its standard `error`, which is at most `tolerance`.
flow estimate(device dev, const random_source& noise, double tolerance, const var<double>& price,
              const var<double>& error) {
  const var<moments> latest(dev);
  const var<moments> all(dev);
  const var<double> paths(dev);
  const auto simulate = [] WEFT_FN(random_stream stream) {
    const double paid = payoff(stream);
    return moments{.total = paid, .squares = paid * paid};
  };
  const flow pass =
      sum(latest, over(paths_per_pass), draws(noise), simulate) >> assign(all, all + latest) >>
      assign(paths, paths + paths_per_pass) >> assign(price, all.member(&moments::total) / paths) >>
      assign(error, sqrt((all.member(&moments::squares) / paths - price * price) / (paths - 1)));
  return assign(all, moments{}) >> assign(paths, 0.0) >> do_while(pass, error > tolerance).named("passes");
}

/// By the formula of Black and Scholes.
double exact_price() {
  const auto below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double d = (std::log(share_price / strike) + interest) / volatility + volatility / 2;
  return share_price * below(d) - strike * std::exp(-interest) * below(d - volatility);
}

int run(int argc, char** argv) {
  double tolerance = 0.02;
  int seed = 1;
  bool explain = false;
  examples::command_line line(
      "monte_carlo", "Prices an option from random paths, until the standard error is small enough.");
  line.option("--tolerance", "the standard error to reach", tolerance, 1e-6, 100.0)
      .option("--seed", "of the random numbers", seed, 0, 2'000'000'000)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;

  const device dev = examples::choose_device(line);
  const var<double> price(dev);
  const var<double> error(dev);
  const program pricer = compile(dev, estimate(dev, random_source(dev, seed), tolerance, price, error));
  if (explain)
    std::printf("%s", pricer.explain().c_str());
  const long long paths = examples::run_with_progress(pricer).passes("passes") * paths_per_pass;
  std::printf("paths: %lld\nprice: %.4f\nstandard error: %.4f\nexact price: %.4f\n", paths, price.get(),
              error.get(), exact_price());
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("monte_carlo", run, argc, argv); }
