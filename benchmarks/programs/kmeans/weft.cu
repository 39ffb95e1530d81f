#include "harness/weft_variants.hpp"
#include "programs/kmeans/problem.hpp"

#include <weft/weft.hpp>

#include <cuda/atomic>

namespace bench::kmeans {
namespace {

using namespace weft;

template <cuda::thread_scope Scope, class T>
WEFT_FN void add(T& to, T value) {
  cuda::atomic_ref<T, Scope>(to).fetch_add(value, cuda::memory_order_relaxed);
}

flow recentre(const array_ref<point>& centres, const buffer<float>& sums) {
  return each(inout(centres), position, reads(sums),
              [] WEFT_FN(point & centre, index_t k, span<const float> total) {
                if (const float count = total[k * sums_each + dimensions]; count > 0)
                  for (int d = 0; d < dimensions; ++d)
                    centre.x[d] = total[k * sums_each + d] / count;
              });
}

flow cluster_by_key(device dev, const array_ref<point>& points, const array_ref<point>& centres) {
  const buffer<int> labels(dev, points.max_size());
  const buffer<float> sums(dev, all_sums);
  const var<int> moved(dev);
  const auto classify = sum(moved, in(points), inout(labels), reads(centres), adds(sums),
                            [] WEFT_FN(point p, int& label, span<const point> now, keyed_sums<float> total) {
                              const int before = label;
                              label = nearest(p, now);
                              for (int d = 0; d < dimensions; ++d)
                                total.add(label * sums_each + d, p.x[d]);
                              total.add(label * sums_each + dimensions, 1.0F);
                              return label != before ? 1 : 0;
                            });
  return fill(labels, -1) >> do_while(fill(sums, 0.0F) >> classify >> recentre(centres, sums), moved > 0)
                                 .fail_after(most_passes)
                                 .named("lloyd");
}

flow cluster_in_tiles(device dev, const array_ref<point>& points, const array_ref<point>& centres) {
  const buffer<int> labels(dev, points.max_size());
  const buffer<float> sums(dev, all_sums);
  const var<int> moved(dev);
  using block = tile_block<tile_shape<256>, 256>;
  const auto classify =
      tiles(block::over(points.max_size()), shared_memory<stage>, reads(points), reads(centres),
            updates(labels), updates(sums), updates(moved),
            [] WEFT_FN(block tile, stage & staged, span<const point> all, span<const point> now,
                       span<int> label, span<float> total, int& changes) {
              tile.each_thread([&](tile_thread t) {
                if (t < clusters)
                  staged.centres[t] = now[t];
                if (t == 0)
                  staged.moved = 0;
                for (int i = t; i < all_sums; i += block::threads)
                  staged.sums[i] = 0;
              });
              tile.each_element([&](block::element at) {
                const point p = all[at.position];
                const int k = nearest(p, staged.centres);
                if (k != label[at.position]) {
                  label[at.position] = k;
                  add<cuda::thread_scope_block>(staged.moved, 1);
                }
                for (int d = 0; d < dimensions; ++d)
                  add<cuda::thread_scope_block>(staged.sums[k * sums_each + d], p.x[d]);
                add<cuda::thread_scope_block>(staged.sums[k * sums_each + dimensions], 1.0F);
              });
              tile.each_thread([&](tile_thread t) {
                if (t == 0)
                  add<cuda::thread_scope_device>(changes, staged.moved);
                for (int i = t; i < all_sums; i += block::threads)
                  add<cuda::thread_scope_device>(total[i], staged.sums[i]);
              });
            });
  return fill(labels, -1) >>
         do_while(fill(sums, 0.0F) >> assign(moved, 0) >> classify >> recentre(centres, sums), moved > 0)
             .fail_after(most_passes)
             .named("lloyd");
}

} // namespace

void measure_weft(trial& current, problem& solved) {
  measure_passes(
      current, solved,
      cluster_by_key(gpu(), view(solved.points.data(), solved.size), view(solved.state(), clusters)),
      "lloyd");
}

void measure_tiles(trial& current, problem& solved) {
  measure_passes(
      current, solved,
      cluster_in_tiles(gpu(), view(solved.points.data(), solved.size), view(solved.state(), clusters)),
      "lloyd");
}

} // namespace bench::kmeans
