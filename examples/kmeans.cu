// Lloyd's k-means on points in the plane. `adds` sums the points of each cluster.
#include "support/choose_device.hpp"
#include "support/run_main.hpp"
#include "support/run_with_progress.hpp"

#include <weft/weft.hpp>

#include <cinttypes>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

using namespace weft;

struct point {
  double x;
  double y;
};

WEFT_FN int nearest(const point& p, span<const point> centres) {
  const auto distance = [&](const point& c) { return (p.x - c.x) * (p.x - c.x) + (p.y - c.y) * (p.y - c.y); };
  int best = 0;
  for (int k = 1; k < static_cast<int>(centres.size()); ++k)
    if (distance(centres[k]) < distance(centres[best]))
      best = k;
  return best;
}

/// The centres start at the first points, and move until no point changes its cluster.
flow kmeans(device dev, const buffer<point>& points, const buffer<point>& centres) {
  const index_t clusters = centres.size();
  const buffer<int> labels(dev, points.size());
  const buffer<int> counts(dev, clusters);
  const buffer<double> xs(dev, clusters);
  const buffer<double> ys(dev, clusters);
  const var<int> moved(dev);

  const auto classify =
      sum(moved, in(points), inout(labels), reads(centres), adds(xs), adds(ys), adds(counts),
          [] WEFT_FN(point p, int& label, span<const point> all, keyed_sums<double> x, keyed_sums<double> y,
                     keyed_sums<int> count) {
            const int before = label;
            label = nearest(p, all);
            x.add(label, p.x);
            y.add(label, p.y);
            count.add(label, 1);
            return label != before ? 1 : 0;
          });
  const auto recentre = each(inout(centres), in(xs), in(ys), in(counts),
                             [] WEFT_FN(point & centre, double x, double y, int count) {
                               if (count != 0)
                                 centre = {.x = x / count, .y = y / count};
                             });
  const auto pass = fill(xs, 0) >> fill(ys, 0) >> fill(counts, 0) >> classify >> recentre;
  return copy(points.slice(0, clusters), centres) >> fill(labels, -1) >>
         do_while(pass, moved > 0).fail_after(10'000).named("lloyd");
}

/// Square clouds of side 1, whose middles are 2 apart on a line. They are the same on every run.
std::vector<point> clouds(int count, int clusters) {
  std::mt19937 random(
      1); // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp): it has to repeat.
  const auto offset = [&] { return static_cast<double>(random() % 1001) / 1000 - 0.5; };
  std::vector<point> points(count);
  for (int i = 0; i < count; ++i)
    points[i] = {.x = 2 * (i % clusters) + offset(), .y = offset()};
  return points;
}

int run(int argc, char** argv) {
  int count = 100'000;
  int clusters = 4;
  bool explain = false;
  examples::command_line line("kmeans", "Finds the centres of some clouds of random points.");
  line.option("--points", "how many points", count, 1, 100'000'000)
      .option("--clusters", "how many clouds and centres", clusters, 1, 1000)
      .flag("--explain", "print what the optimiser chose", explain);
  if (!line.parse(argc, argv))
    return 0;
  if (count < clusters)
    throw std::invalid_argument("there are more clusters than points; raise --points");

  const device dev = examples::choose_device(line);
  const buffer<point> centres(dev, clusters);
  const program solver = compile(dev, kmeans(dev, buffer<point>(dev, clouds(count, clusters)), centres));
  if (explain)
    std::printf("%s", solver.explain().c_str());
  std::printf("passes: %" PRId64 "\n", examples::run_with_progress(solver).passes("lloyd"));
  for (const point& centre : centres.to_host())
    std::printf("centre: %.3f %.3f\n", centre.x, centre.y);
  return 0;
}

} // namespace

int main(int argc, char** argv) { return examples::run_main("kmeans", run, argc, argv); }
