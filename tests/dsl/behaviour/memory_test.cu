#include "support/workflows.hpp"

#include <array>
#include <list>
#include <span>

using namespace weft;
using namespace weft::testing;

TEST_CASE("buffers start zeroed or copied, and vars at their value") {
  const device dev = test_device();
  CHECK(buffer<double>(dev, 3).to_host() == std::vector<double>(3));
  CHECK(buffer<int>(dev, 0).to_host().empty());
  CHECK(buffer<double>(dev, std::list{1, 2}).to_host() == std::vector{1.0, 2.0});
  CHECK(buffer<bool>(dev, std::vector{true, false}).to_host() == std::vector{true, false});
  CHECK(var<char>(dev, 'x').get() == 'x');
  CHECK(var<double>(dev).get() == 0);

  CHECK_ERROR(buffer<int>(dev, -1), usage_error, "cannot have -1 elements");
  CHECK_ERROR(buffer<int>(dev, 2).copy_from({1, 2, 3}), usage_error, "3 elements for a buffer of 2");
  CHECK_ERROR(buffer<int>(dev, 2).slice(1, 2), usage_error, "slice(1, 2) leaves an array of 2");
  CHECK_ERROR(buffer<int>(dev, 2)[2], usage_error, "index 2 is outside");
  CHECK_ERROR(view(static_cast<int*>(nullptr), 4), usage_error, "null pointer");
  CHECK_ERROR(buffer<char>(dev, index_t{1} << 50), error, "use a smaller problem");
}

TEST_CASE("fill sets elements of any size, from a literal or a device scalar") {
  using triple = std::array<std::uint16_t, 3>;
  const buffer<char> bytes(test_device(), 1001);
  const buffer<double> reals(test_device(), 1001);
  const buffer<triple> triples(test_device(), 1001);
  const var<double> level(test_device(), 4);
  const auto work = fill(bytes, 'a') >> fill(bytes.slice(1, 1000), 'b') >> fill(reals, 0.0) >>
                    fill(reals.slice(1, 1000), 1.5) >> fill(reals.slice(2, 999), level / 2) >>
                    fill(triples, triple{7, 7, 7}) >> fill(triples.slice(1, 1000), triple{1, 2, 3});
  under_each_setting(work, [&](const program& compiled) {
    compiled.run();
    CHECK(bytes.to_host() == tabulate<char>(1001, [](index_t i) { return i == 0 ? 'a' : 'b'; }));
    CHECK(reals.to_host() ==
          tabulate<double>(1001, [](index_t i) { return std::min(static_cast<double>(i) * 1.5, 2.0); }));
    CHECK(triples.to_host() ==
          tabulate<triple>(1001, [](index_t i) { return i == 0 ? triple{7, 7, 7} : triple{1, 2, 3}; }));
  });
}

TEST_CASE("copies read and write host memory at each launch, around a loop and inside it") {
  for (const index_t size : {10, 50'000}) {
    std::vector<int> input(size);
    std::vector<int> later(size);
    std::vector<int> output(size);
    const buffer<int> a(test_device(), size);
    const buffer<int> b(test_device(), size);
    const pinned_buffer<int> inside(test_device(), size);
    const auto twice = each(inout(a), [] WEFT_FN(int& x) { x *= 2; });
    const auto work = copy(view(std::as_const(input)), a) >> repeat(3, copy(a, inside) >> twice) >>
                      copy(a, view(std::span(output))) >> copy(view(later), b);
    int first = 0;
    under_each_setting(work, [&](const program& compiled) {
      ++first;
      std::ranges::copy(iota<int>(size, first), input.begin());
      std::ranges::fill(later, first);
      compiled.run();
      CHECK(output == tabulate<int>(size, [&](index_t i) { return 8 * (i + first); }));
      CHECK(std::vector(inside.begin(), inside.end()) ==
            tabulate<int>(size, [&](index_t i) { return 4 * (i + first); }));
      CHECK(b.to_host() == later);
    });
  }
}

TEST_CASE("device scalars size steps and place slices, also through array_ref") {
  const buffer<int> a(test_device(), 5000);
  const var<int> row(test_device());
  const var<int> count(test_device());
  const auto add = [] WEFT_FN(int& x, int amount) { x += amount; };
  const array_ref<int> erased = a.slice(row * 1000, count);
  const auto pass = each(inout(a.slice(row * 1000, count)), row + 1, add) >>
                    each(inout(erased.slice(0, 2)), 10, add) >> each(over(count), inout(a), 100, add);
  under_each_setting(fill(a, 0) >> repeat(5, pass).counting(row), [&](const program& compiled) {
    for (const int width : {2, 777, 1000}) {
      count.set(width);
      compiled.run();
      CHECK(a.to_host() == tabulate<int>(5000, [&](index_t i) {
              return (i % 1000 < width ? i / 1000 + 1 : 0) + (i % 1000 < 2 ? 10 : 0) + (i < width ? 500 : 0);
            }));
    }
  });
}

TEST_CASE("a program keeps alive the buffers whose handles are gone") {
  const var<int> total(test_device());
  for (const setting& one : settings()) {
    const program compiled =
        compile(test_device(), sum(total, in(buffer<int>(test_device(), iota<int>(1000, 1)))), one.options);
    for (int launch = 0; launch < 3; ++launch) {
      const buffer<int> reuses_freed_memory(test_device(), 1000);
      total.set(0);
      compiled.run();
      CHECK(total.get() == 500'500);
    }
  }
}

TEST_CASE("launches on the caller's stream queue behind its work" * gpu_only()) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  const buffer<int> a(gpu(), unless_instrumented(1 << 22, 1 << 10));
  const program twice = compile(gpu(), repeat(2, each(inout(a), [] WEFT_FN(int& x) { ++x; })));
  REQUIRE(cudaMemsetAsync(a.data(), 1, sizeof(int) * a.size(), stream) == cudaSuccess);
  for (int launch = 0; launch < 199; ++launch)
    twice.launch(stream);
  const launch_handle last = twice.launch(stream);
  last.wait();
  CHECK(last.ready());
  CHECK(a.to_host() == std::vector<int>(a.size(), 0x01010101 + 400));
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}

TEST_CASE("a launch that follows at once on a non-blocking stream sees what new buffers start with") {
  cudaStream_t stream = nullptr;
  if (on_gpu())
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  const index_t size = ragged_sizes().back();
  const std::vector<int> ones(size, 1);
  const slot<int> zeroed(size);
  const slot<int> copied(size);
  const var<int> total(test_device());
  const var<int> part(test_device());
  // Each launch spoils its buffers, whose memory the next ones reuse.
  under_each_setting(sum(total, in(zeroed)) >> sum(part, in(copied)) >> fill(zeroed, 7) >> fill(copied, 7),
                     [&](const program& compiled) {
                       for (int launch = 0; launch < 2; ++launch) {
                         compiled
                             .launch(stream, bind(copied, buffer<int>(test_device(), ones)),
                                     bind(zeroed, buffer<int>(test_device(), size)))
                             .wait();
                         CHECK(total.get() == 0);
                         CHECK(part.get() == size);
                       }
                     });
  if (on_gpu())
    CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}

TEST_CASE("a view of a buffer, and a slice of that, keep the buffer alive") {
  std::weak_ptr<const detail::storage> memory;
  const array_ref<int> part = [&] {
    const buffer<int> whole(test_device(), {1, 2, 3});
    memory = value_of(whole)->memory;
    return view(whole).slice(1, 2);
  }();
  REQUIRE_FALSE(memory.expired());
  const buffer<int> copied(test_device(), 2);
  compile(test_device(), copy(part, copied)).run();
  CHECK(copied.to_host() == std::vector{2, 3});
}
