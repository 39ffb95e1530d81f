// A batch gives what its problems give one by one, with a thread, a warp, a block or a cluster for each, or
// in turn.
#include "support/add_amount.hpp"
#include "support/assembly.hpp"

#include <cuda/atomic>

#include <algorithm>
#include <array>
#include <cmath>

using namespace weft;
using namespace weft::testing;

namespace {

/// Solves (2 + shift) x[i] - x[i - 1] - x[i + 1] = b[i].
flow chain_cg(device dev, const array_ref<const double>& b, const array_ref<double>& x,
              const var<double>& shift, const array_ref<double>& r, const array_ref<double>& p,
              const array_ref<double>& q) {
  const var<double> rr(dev);
  const var<double> old(dev);
  const var<double> pq(dev);
  const auto start = sum(rr, in(b), out(x), out(r), out(p),
                         [] WEFT_FN(double given, double& solution, double& residual, double& direction) {
                           solution = 0;
                           residual = direction = given;
                           return given * given;
                         });
  const auto multiply = sum(pq, out(q), reads(p), position, shift,
                            [] WEFT_FN(double& product, span<const double> v, index_t i, double extra) {
                              const auto size = static_cast<index_t>(v.size());
                              product =
                                  (2 + extra) * v[i] - (i > 0 ? v[i - 1] : 0) - (i + 1 < size ? v[i + 1] : 0);
                              return product * v[i];
                            });
  const auto advance =
      sum(rr, inout(x), inout(r), in(p), in(q), old / pq,
          [] WEFT_FN(double& solution, double& residual, double direction, double product, double step) {
            solution += step * direction;
            residual -= step * product;
            return residual * residual;
          });
  const auto turn =
      each(inout(p), in(r), rr / old, [] WEFT_FN(double& direction, double residual, double weight) {
        direction = residual + weight * direction;
      });
  return start >>
         loop_while(rr > 1e-20, multiply >> assign(old, rr) >> advance >> turn).fail_after(500).named("cg");
}

double shift_of(index_t problem) { return 0.5 + static_cast<double>(problem % 7); }

/// The largest residual of the problems that start at `starts`.
double worst_residual(const std::vector<double>& b, const std::vector<double>& x,
                      const std::vector<index_t>& starts) {
  double worst = 0;
  for (index_t k = 0; k + 1 < std::ssize(starts); ++k) {
    for (index_t i = starts[k]; i < starts[k + 1]; ++i) {
      const double product =
          (2 + shift_of(k)) * x[i] - (i > starts[k] ? x[i - 1] : 0) - (i + 1 < starts[k + 1] ? x[i + 1] : 0);
      worst = std::abs(product - b[i]) <= worst ? worst : std::abs(product - b[i]);
    }
  }
  return worst;
}

struct solver_batch {
  solver_batch(index_t problems, index_t unknowns) : count(problems), n(unknowns) {}

  template <class Count>
  flow solve(const Count& solved) const {
    return batched(solved, [&](const var<index_t>& k) {
      const var<double> shift(dev);
      return assign(shift, shifts[k]) >> chain_cg(dev, b.slice(k * n, n), x.slice(k * n, n), shift,
                                                  buffer<double>(dev, n), buffer<double>(dev, n),
                                                  buffer<double>(dev, n));
    });
  }

  double residual() const {
    return worst_residual(b.to_host(), x.to_host(),
                          tabulate<index_t>(count + 1, [&](index_t k) { return k * n; }));
  }

  index_t count;
  index_t n;
  device dev = test_device();
  buffer<double> b{dev, tabulate<double>(count* n, [this](index_t i) { return 1 + i % n % 5; })};
  buffer<double> x{dev, count* n};
  buffer<double> shifts{dev, tabulate<double>(count, shift_of)};
};

template <class T>
void clear(const buffer<T>& results) {
  results.copy_from(std::vector<T>(static_cast<std::size_t>(results.size())));
}

/// Runs `work` under each setting, and expects these `results` each time.
template <class T>
void check_results(const flow& work, const buffer<T>& results, const std::vector<T>& expected) {
  under_each_setting(work, [&](const program& ready) {
    for (int launch = 0; launch < unless_instrumented(2, 1); ++launch) {
      clear(results);
      ready.run();
      CHECK(results.to_host() == expected);
    }
  });
}

struct wide_record {
  int parts[25];
};

} // namespace

TEST_CASE("one solver runs on many problems of each size") {
  for (const auto& [usual, n] :
       std::vector<std::pair<index_t, index_t>>{{150, 3}, {40, 29}, {11, 700}, {3, 2500}, {5, 9001}}) {
    const auto count = unless_instrumented<index_t>(usual, 2);
    INFO(count, " problems of ", n);
    const solver_batch all(count, n);
    under_each_setting(all.solve(count), [&](const program& ready) {
      clear(all.x);
      ready.run();
      CHECK(all.residual() < 1e-9);
    });
    clear(all.x);
    compile(all.dev, all.solve(count), {.arrays_on_chip = false}).run();
    CHECK(all.residual() < 1e-9);
  }
}

TEST_CASE("problems may differ in size") {
  const device dev = test_device();
  const index_t count = unless_instrumented(30, 4);
  std::vector<index_t> ends{0};
  for (index_t k = 0; k < count; ++k)
    ends.push_back(ends.back() + k * 37 % 90);
  const buffer<index_t> starts(dev, ends);
  const buffer<double> b(
      dev, tabulate<double>(ends.back(), [](index_t i) { return static_cast<double>(i % 3) - 1.5; }));
  const buffer<double> x(dev, ends.back());
  const flow work = batched(count, [&](const var<index_t>& k) {
    const var<index_t> first(dev);
    const var<index_t> n(dev);
    const var<double> shift(dev);
    const auto own = [&] { return buffer<double>(dev, 90).slice(0, n); };
    return assign(first, starts[k]) >> assign(n, starts[k + 1] - first) >>
           assign(shift, 0.5 + cast<double>(k % 7)) >>
           chain_cg(dev, b.slice(first, n), x.slice(first, n), shift, own(), own(), own());
  });
  under_each_setting(work, [&](const program& ready) {
    clear(x);
    ready.run();
    CHECK(worst_residual(b.to_host(), x.to_host(), ends) < 1e-9);
  });
}

TEST_CASE("a problem's bits and passes do not depend on the count, which the device may decide" *
          uninstrumented()) {
  const solver_batch all(20, 100);
  const var<int> count(all.dev);
  const program ready = compile(all.dev, all.solve(count), {.shuffle_seed = 5});
  std::vector<std::vector<double>> firsts;
  std::vector<index_t> passes;
  for (const int solved : {20, 7, 14, 0, -3}) {
    clear(all.x);
    count.set(solved);
    passes.push_back(ready.run().passes("cg"));
    const std::vector<double> x = all.x.to_host();
    firsts.emplace_back(x.begin(), x.begin() + 700);
    CHECK(std::count(x.begin(), x.end(), 0.0) == 2000 - 100 * std::max(solved, 0));
  }
  CHECK(firsts[0] == firsts[1]);
  // The problems repeat after seven.
  CHECK(passes[1] > 7);
  CHECK(passes[2] == 2 * passes[1]);
  CHECK(passes[3] == 0);
}

TEST_CASE("a named batch counts its problems, and a loop inside it the passes of all") {
  const device dev = test_device();
  const index_t count = unless_instrumented(100, 8);
  const flow work = repeat(3, batched(count,
                                      [&](const var<index_t>& k) {
                                        const var<int> n(dev);
                                        return repeat(k, assign(n, n + 1)).named("inner");
                                      })
                                  .named("batch"))
                        .named("outer");
  under_each_setting(work, [&](const program& ready) {
    const run_report report = ready.run();
    CHECK(report.passes("outer") == 3);
    CHECK(report.passes("batch") == 3 * count);
    CHECK(report.passes("inner") == 3 * count * (count - 1) / 2);
  });
}

TEST_CASE("each problem starts with its private storage as it was constructed") {
  const device dev = test_device();
  const index_t count = unless_instrumented(70, 3);
  for (const index_t n : {3, 50, 3000}) {
    const buffer<index_t> results(dev, count);
    const flow work = batched(count, [&](const var<index_t>& k) {
      const buffer<int> counted(dev, iota<int>(n));
      const buffer<int> zeros(dev, n);
      const buffer<int> table(dev, iota<int>(n, 5));
      const buffer<wide_record> records(dev, 2);
      const var<index_t> total(dev, 1000);
      const var<index_t> part(dev);
      const auto take = [&](const buffer<int>& from) {
        return sum(part, in(from)) >> assign(total, total + part);
      };
      return take(counted) >> take(zeros) >> take(table) >> each(inout(counted), k, add_amount{}) >>
             fill(zeros, 9) >>
             sum(part, inout(records), [] WEFT_FN(wide_record & one) { return ++one.parts[24]; }) >>
             assign(results[k], total + part + counted[n - 1]);
    });
    check_results(work, results, tabulate<index_t>(count, [=](index_t k) {
                    return 1000 + n * (n - 1) + 5 * n + 2 + n - 1 + k;
                  }));
  }
}

TEST_CASE("a problem may branch, break, flip, and take a private var by address") {
  const device dev = test_device();
  const buffer<int> results(dev, unless_instrumented(60, 15));
  const flow work = batched(results.size(), [&](const var<index_t>& k) {
    const buffer<int> now(dev, 40);
    const buffer<int> next(dev, 40);
    const var<int> hits(dev);
    const var<int> passes(dev);
    const auto step = each(out(next), in(now), updates(hits), [] WEFT_FN(int& after, int before, int& count) {
      after = before + 1;
      cuda::atomic_ref<int, cuda::thread_scope_device>(count).fetch_add(1, cuda::memory_order_relaxed);
    });
    return repeat(100, break_if(passes == k % 5) >> step >> flip(now, next)).counting(passes) >>
           match(k % 3, on<0>(assign(results[k], hits)), on<1>(assign(results[k], now[39])))
               .otherwise(
                   once(writes(results), k, [] WEFT_FN(span<int> all, index_t own) { all[own] = -1; }));
  });
  check_results(work, results, tabulate<int>(results.size(), [](index_t k) {
                  return std::array<index_t, 3>{40 * (k % 5), k % 5, -1}[k % 3];
                }));
}

TEST_CASE("batches nest, and stand in loops, branches and parallel branches") {
  const device dev = test_device();
  const buffer<int> cells(dev, 2 * 12 * 5);
  const var<int> pass(dev);
  const auto grid = [&](const array_ref<int>& half) {
    return batched(12, [&](const var<index_t>& row) {
      const var<int> base(dev, 100);
      return assign(base, base + cast<int>(row)) >> batched(row % 6, [&](const var<index_t>& column) {
               const var<int> one(dev, 1);
               return assign(one, one + base) >> assign(half[row * 5 + column], half[row * 5 + column] + one);
             });
    });
  };
  const flow work = repeat(5, when(pass % 2 == 0, grid(cells.slice(0, 60)))).counting(pass) >>
                    parallel(grid(cells.slice(0, 60)), grid(cells.slice(60, 60)));
  check_results(work, cells, tabulate<int>(120, [](index_t i) {
                  const index_t row = i % 60 / 5;
                  return i % 5 < row % 6 ? (i < 60 ? 4 : 1) * (101 + row) : 0;
                }));
}

TEST_CASE("a batch takes params, slots, pinned memory and large scalars") {
  const device dev = test_device();
  const param<int> count;
  const slot<int> target(50);
  const pinned_buffer<int> offset(dev, {7});
  const buffer<int> results(dev, 50);
  const flow work = batched(count, [&](const var<index_t>& k) {
    wide_record first{};
    first.parts[24] = 100;
    const var<wide_record> record(dev, first);
    const auto last = call([] WEFT_FN(const wide_record& one) { return one.parts[24]; }, record);
    return assign(target[k], last + offset[0] + cast<int>(k)) >> assign(record, wide_record{});
  });
  under_each_setting(work, [&](const program& ready) {
    clear(results);
    ready.run(bind(count, 50), bind(target, results));
    CHECK(results.to_host() == iota<int>(50, 107));
  });
}

TEST_CASE("a problem may reduce into arrays") {
  const device dev = test_device();
  const buffer<int> numbers(dev, iota<int>(index_t{20} * 600));
  const buffer<int> starts(dev, {0, 0, 1, 599, 600});
  const buffer<int> results(dev, 20);
  const buffer<int> bins(dev, 2);
  const flow work = fill(bins, 0) >> batched(20, [&](const var<index_t>& k) {
                      const auto own = numbers.slice(k * 600, 600);
                      const buffer<int> rows(dev, 3);
                      const buffer<int> segments(dev, 4);
                      const buffer<int> odd(dev, 2);
                      return sum(by_row(rows), over(3, 200), in(own)) >>
                             maximum(by_segment(segments, starts), in(own)) >>
                             each(in(own), adds(odd), adds(bins),
                                  [] WEFT_FN(int n, keyed_sums<int> mine, keyed_sums<int> all) {
                                    mine.add(n % 2, 1);
                                    all.add(n % 2, 1);
                                  }) >>
                             assign(results[k], rows[2] + segments[2] + odd[1]);
                    });
  check_results(work, results, tabulate<int>(20, [](index_t k) {
                  return 200 * (600 * k + 400) + 19900 + 600 * k + 598 + 300;
                }));
  CHECK(bins.to_host() == std::vector{6000, 6000});
}

TEST_CASE("what cannot run side by side runs in turn, and explain says why") {
  const device dev = test_device();
  const buffer<int> results(dev, 9);
  const var<index_t> found(dev);
  const flow sets_shared = batched(
      9, [&](const var<index_t>& k) { return assign(results[k], 1) >> when(k == 4, assign(found, k)); });
  check_results(sets_shared, results, std::vector<int>(9, 1));
  CHECK(found.get() == 4);

  const index_t count = unless_racechecked(9, 2);
  const buffer<int> totals(dev, count);
  const flow large = batched(count, [&](const var<index_t>& k) {
    const buffer<int> own(dev, 300'000);
    return each(inout(own), k, add_amount{}) >> sum(totals[k], in(own));
  });
  check_results(large, totals, tabulate<int>(count, [](index_t k) { return 300'000 * k; }));
  CHECK(compile(dev, large).explain().find("runs one problem after another, since") != std::string::npos);
}

TEST_CASE("problems take turns to set a shared var that a function also takes by address") {
  const device dev = test_device();
  const index_t count = unless_instrumented(500, 20);
  const buffer<int> scores(dev, tabulate<int>(count, [=](index_t k) { return k * 37 % count; }));
  const var<int> best(dev);
  const flow work =
      once(updates(best), [] WEFT_FN(int& start) { start = -1; }) >>
      batched(count, [&](const var<index_t>& k) { return when(scores[k] > best, assign(best, scores[k])); });
  const program ready = compile(dev, work);
  ready.run();
  CHECK(best.get() == count - 1);
  CHECK(ready.explain().find("it sets a var that all problems share") != std::string::npos);
}

TEST_CASE("a team agrees on a shared var that other problems change") {
  const device dev = test_device();
  const var<int> found(dev);
  const auto search = [&](const var<index_t>& /*k*/) {
    const buffer<int> own(dev, 600);
    const var<int> total(dev);
    const auto step = each(inout(own), updates(found), [] WEFT_FN(int& tried, int& flag) {
      if (++tried == 7)
        cuda::atomic_ref<int, cuda::thread_scope_device>(flag).store(1, cuda::memory_order_relaxed);
    });
    return loop_while(found == 0, step >> sum(total, in(own)));
  };
  const flow work = assign(found, 0) >> batched(unless_instrumented(300, 4), search);
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(found.get() == 1);
  });
  if (!on_gpu())
    CHECK(lowered(work).count<detail::relay_node>() != 0);
}

TEST_CASE("a problem's team follows its size, and its arrays stay on chip" * cpu_only() * with_ptx()) {
  const auto explains = [](index_t n, std::string_view words) {
    return lowered(solver_batch(4, n).solve(4)).explains(words);
  };
  CHECK(explains(4, "each problem has one thread"));
  CHECK(explains(32, "each problem has one warp"));
  CHECK(explains(
      1024, "each problem has one block of 128 threads\n  3 arrays in registers, 1 array in shared memory"));
  CHECK(explains(20'000, "each problem has a cluster of 5 blocks of 512 threads"));
  CHECK(explains(300'000, "has use for the whole device"));
}

TEST_CASE("a batch's plan does not grow with its count, and its kernel spills nothing" * cpu_only() *
          with_ptx()) {
  for (const index_t n : {4, 32, 1024, 20'000}) {
    const solver_batch all(2, n);
    const lowered many(all.solve(1'000'000));
    const lowered more(all.solve(1'000'000'000));
    CHECK(many.plan.arena_size() == more.plan.arena_size());
    CHECK(many.plan.kernels.size() == more.plan.kernels.size());
    for (const int architecture : {75, 90})
      for (const std::string& report : assemble_all(all.solve(1'000'000), {}, architecture))
        CHECK(report.find(" 0 bytes spill stores") != std::string::npos);
  }
}

TEST_CASE("batches inside batches take turns with a branch that may be endless") {
  const device dev = test_device();
  const var<int> inner_count(dev, 3);
  const auto branch = [&](const buffer<int>& marks) {
    const var<int> left(dev);
    const auto mark = [&](const var<index_t>& outer) {
      return batched(inner_count,
                     [&](const var<index_t>& inner) { return assign(marks[3 * outer + inner], 7); });
    };
    return batched(2, mark) >> assign(left, 2) >>
           loop_while(left > 0, assign(marks[5 + left], left).opaque() >> assign(left, left - 1));
  };
  const buffer<int> first(dev, 8);
  const buffer<int> second(dev, 8);
  compile(dev, parallel(branch(first), branch(second))).run();
  CHECK(first.to_host() == std::vector{7, 7, 7, 7, 7, 7, 1, 2});
  CHECK(second.to_host() == first.to_host());
}
