// Steps that reach memory which they do not declare give what they would give one after another.
#include "support/increment.hpp"
#include "support/lowered.hpp"

#include <cuda/std/mdspan>

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

struct __attribute__((packed)) packed_pointer {
  char tag;
  const int* data;
};

struct linked_node {
  const linked_node* next;
  const int* data;
};

struct reversal {
  /// In each of three passes, adds 1 to `source`, and then has `reverse` copy it to `result` back to front.
  template <class... Bindings>
  void check(const flow& reverse, const Bindings&... bindings) const {
    check_with(source, reverse, bindings...);
  }

  template <class... Bindings>
  void check_with(const array_ref<int>& written, const flow& reverse, const Bindings&... bindings) const {
    const flow pass = each(inout(written), increment{}) >> reverse;
    for (const flow& work : {flow(pass >> pass >> pass), flow(repeat(3, pass))}) {
      under_each_setting(work, [&](const program& compiled) {
        source.copy_from(iota<int>(size));
        compiled.run(bindings...);
        CHECK(result.to_host() == tabulate<int>(size, [&](index_t i) { return size + 2 - i; }));
      });
    }
  }

  /// No allocation starts where one of this size ends.
  index_t size = on_gpu() && !is_instrumented() ? 1'000'003 : 1003;
  buffer<int> source{test_device(), size};
  buffer<int> result{test_device(), size};
};

} // namespace

TEST_CASE(
    "a captured pointer may point to the start of an array, to its end or outside the part that is named") {
  const reversal data;
  const int* const start = data.source.data();
  const index_t size = data.size;
  const auto from_start = [=] WEFT_FN(int& to, index_t i) { to = start[size - 1 - i]; };
  const int* const end = start + size;
  const auto from_end = [=] WEFT_FN(int& to, index_t i) { to = end[-1 - i]; };
  data.check(each(out(data.result), position, from_start));
  data.check(each(out(data.result), position, from_end));
  data.check_with(data.source.slice(1, size - 1), each(inout(data.source.slice(0, 1)), increment{}) >>
                                                      each(out(data.result), position, from_start));
}

TEST_CASE("a pointer may be in a packed struct, an mdspan or an integer") {
  const reversal data;
  const index_t size = data.size;
  const packed_pointer packed{.tag = 'p', .data = data.source.data()};
  const cuda::std::mdspan<const int, cuda::std::dextents<index_t, 2>> grid(data.source.data(), 1, size);
  const std::uintptr_t inverted = ~reinterpret_cast<std::uintptr_t>(data.source.data());
  data.check(
      each(out(data.result), position, [=] WEFT_FN(int& to, index_t i) { to = packed.data[size - 1 - i]; }));
  data.check(each(out(data.result), position, packed,
                  [=] WEFT_FN(int& to, index_t i, packed_pointer given) { to = given.data[size - 1 - i]; }));
  data.check(
      each(out(data.result), position, [=] WEFT_FN(int& to, index_t i) { to = grid(0, size - 1 - i); }));
  data.check(each(out(data.result), position, [=] WEFT_FN(int& to, index_t i) {
    to = reinterpret_cast<const int*>(~inverted)[size - 1 - i]; // NOLINT(performance-no-int-to-ptr)
  }));
}

TEST_CASE("a pointer may be a literal, a var, a param or an element, or be found through linked nodes") {
  const reversal data;
  const index_t size = data.size;
  const int* const start = data.source.data();
  const auto through = [=] WEFT_FN(int& to, index_t i, const int* from) { to = from[size - 1 - i]; };
  const param<const int*> given(nullptr);
  const buffer<const int*> pointers(test_device(), std::vector(static_cast<std::size_t>(size), start));
  data.check(each(out(data.result), position, start, through));
  data.check(each(out(data.result), position, var<const int*>(test_device(), start), through));
  data.check(each(out(data.result), position, given, through), bind(given, start));
  data.check(each(out(data.result), position, in(pointers), through));

  const buffer<linked_node> tail(test_device(), std::vector{linked_node{.next = nullptr, .data = start}});
  const buffer<linked_node> head(test_device(),
                                 std::vector{linked_node{.next = tail.data(), .data = nullptr}});
  const linked_node* const first = head.data();
  data.check(each(out(data.result), position, [=] WEFT_FN(int& to, index_t i) {
    const linked_node* last = first;
    while (last->next != nullptr)
      last = last->next;
    to = last->data[size - 1 - i];
  }));
}

TEST_CASE("a pointer sees what a step wrote through a slot that is bound to its memory") {
  const reversal data;
  const slot<int> bound(data.size);
  const int* const start = data.source.data();
  const index_t size = data.size;
  const auto reverse = [=] WEFT_FN(int& to, index_t i) { to = start[size - 1 - i]; };
  data.check_with(bound, each(out(data.result), position, reverse), bind(bound, data.source));
}

TEST_CASE("a pointer sees the contents of its array after each flip") {
  const reversal data;
  const buffer<int> next(test_device(), data.size);
  const buffer<const int*> table(test_device(), std::vector<const int*>{data.source.data()});
  const index_t size = data.size;
  const int* const start = data.source.data();
  const auto captured = [=] WEFT_FN(int& to, index_t i) { to = start[size - 1 - i]; };
  const auto loaded = [size] WEFT_FN(int& to, index_t i, span<const int* const> all) {
    to = all[0][size - 1 - i];
  };
  const flow advance = each(in(data.source), out(next), [] WEFT_FN(int from, int& to) { to = from + 1; }) >>
                       flip(data.source, next);
  for (const flow& reverse : {flow(each(out(data.result), position, captured)),
                              flow(each(out(data.result), position, reads(table), loaded))}) {
    under_each_setting(repeat(3, advance >> reverse), [&](const program& compiled) {
      data.source.copy_from(iota<int>(size));
      compiled.run();
      CHECK(data.result.to_host() == tabulate<int>(size, [&](index_t i) { return size + 2 - i; }));
    });
  }
}

TEST_CASE("a scalar's function reads through its pointer after the steps before it") {
  const buffer<int> counts(test_device(), 1000);
  const var<int> passes(test_device());
  const int* const last = counts.data() + 999;
  const auto is_below = [=] WEFT_FN(int limit) { return *last < limit; };
  under_each_setting(fill(counts, 0) >>
                         loop_while(call<bool>(is_below, passes * 0 + 7), each(inout(counts), increment{}))
                             .up_to(100)
                             .counting(passes),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(passes.get() == 7);
                     });
}

TEST_CASE("the function of tiles may hold a pointer, or load one") {
  using strip = tile_block<tile_shape<128>>;
  const reversal data;
  const buffer<int> next(test_device(), data.size);
  const buffer<const int*> table(test_device(), std::vector<const int*>{data.source.data()});
  const int* const start = data.source.data();
  const index_t last = data.size - 1;
  const auto captured = [=] WEFT_FN(strip tile, span<int> to) {
    tile.each_element([&](strip::element at) { to[at.position] = start[last - at.position]; });
  };
  const auto loaded = [=] WEFT_FN(strip tile, span<int> to, span<const int* const> all) {
    tile.each_element([&](strip::element at) { to[at.position] = all[0][last - at.position]; });
  };
  for (const flow& reverse :
       {flow(tiles(strip::over(data.size), writes(data.result), captured)),
        flow(tiles(strip::over(data.size), writes(data.result), reads(table), loaded))}) {
    data.check(reverse);
    data.check(copy(data.source, next) >> fill(data.source, 0) >> flip(data.source, next) >> reverse);
  }
}

TEST_CASE("a pointer is followed through a loop counter that starts at zero, and through a 64-bit element") {
  const index_t size = 4096;
  const buffer<char> bytes(test_device(), size);
  const buffer<char> other(test_device(), 1);
  const buffer<int> seen(test_device(), size);
  char* const start = bytes.data();
  char* const aside = other.data();
  const auto address = [&](index_t i) { return reinterpret_cast<std::uintptr_t>(start + i); };
  const buffer<std::uintptr_t> addresses(test_device(), tabulate<std::uintptr_t>(size, address));
  const std::size_t field = 0;
  const auto by_counter = [=] WEFT_FN(int& /*unused*/, index_t i) {
    WEFT_DETAIL_ROLLED
    for (std::size_t k = 0; k < static_cast<std::size_t>(i == 0 ? size : 0); ++k)
      *(k != static_cast<std::size_t>(size + i) ? start + k : aside) = 1;
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): under test.
  const auto by_element = [=] WEFT_FN(std::uintptr_t at) { *reinterpret_cast<char*>(at + field) = 1; };
  const flow look =
      each(out(seen), position, reads(bytes),
           [=] WEFT_FN(int& to, index_t i, span<const char> all) { to = all[size - 1 - i] == 1 ? 1 : 0; });
  for (const flow& write :
       {flow(each(out(seen), position, by_counter)), flow(each(in(addresses), by_element))}) {
    under_each_setting(fill(bytes, char{0}) >> write >> look, [&](const program& compiled) {
      compiled.run();
      CHECK(seen.to_host() == std::vector(size, 1));
    });
  }
}

TEST_CASE("a step reaches a var through an address that another program has saved") {
  const var<int> total(test_device());
  const var<int*> saved(test_device());
  compile(test_device(), once(updates(total), updates(saved), [] WEFT_FN(int& x, int*& at) { at = &x; }))
      .run();
  under_each_setting(assign(total, 0) >> repeat(3, once(saved, [] WEFT_FN(int* at) { *at += 10; }) >>
                                                       assign(total, total + 1)),
                     [&](const program& compiled) {
                       compiled.run();
                       CHECK(total.get() == 33);
                     });
}

TEST_CASE("an address that a step saves after a flip is the array's own") {
  const reversal data;
  const var<const int*> saved(test_device());
  const auto save = once(reads(data.source), updates(saved),
                         [] WEFT_FN(span<const int> all, const int*& at) { at = all.data(); });
  under_each_setting(repeat(21, flip(data.source, data.result) >> save), [&](const program& compiled) {
    compiled.run();
    CHECK(saved.get() == data.source.data());
  });
}

TEST_CASE("a function that writes its own element through a pointer, or asks for its address, gets the "
          "element itself") {
  const reversal data;
  int* const start = data.source.data();
  const auto through_pointer = [=] WEFT_FN(int& x, index_t i) { start[i] = x + 1; };
  const auto by_address = [=] WEFT_FN(int& x) { x += &x - start < 0 || &x - start >= 1 << 24 ? 100 : 1; };
  for (const flow& step : {flow(each(inout(data.source), position, through_pointer)),
                           flow(each(inout(data.source), by_address))}) {
    under_each_setting(fill(data.source, 0) >> repeat(3, step), [&](const program& compiled) {
      compiled.run();
      CHECK(data.source.to_host() == std::vector(static_cast<std::size_t>(data.size), 3));
      CHECK(compiled.explain().c_str() == Contains("runs as a kernel of its own"));
    });
  }
}

TEST_CASE("a pointer into what a parallel branch declares is refused if either writes" * with_ptx()) {
  const reversal data;
  int* const start = data.source.data();
  const auto write = [=] WEFT_FN(index_t i) { start[i] = 1; };
  const auto read = [=] WEFT_FN(int& to, index_t i) { to = start[i]; };
  const buffer<int> other(test_device(), data.size);
  CHECK(refusal(parallel(each(over(data.size), position, write), copy(data.source, data.result))) ==
        Contains("pointer"));
  CHECK(refusal(parallel(each(out(other), position, read), fill(data.source, 1))) == Contains("pointer"));
  CHECK(refusal(parallel(each(out(other), position, read), copy(data.source, data.result))) == "accepted");
}

TEST_CASE("a read-only table stops no fusion, and a step that hides its accesses fuses once it is declared" *
          with_ptx()) {
  const reversal data;
  const buffer<int> table(test_device(), 16);
  const buffer<int*> links(test_device(), std::vector{table.data()});
  const int* const entries = table.data();
  int* const* const link = links.data();
  const flow first = each(inout(data.source), increment{});
  const auto looked_up = each(inout(data.source), [=] WEFT_FN(int& x) { x = entries[x & 15]; });
  const auto hidden = each(inout(data.source), [=] WEFT_FN(int& x) { x = (*link)[x & 15]; });
  const auto explained = [&](const flow& second) {
    return doctest::String(compile(test_device(), first >> second).explain().c_str());
  };
  CHECK(explained(looked_up) == Contains("  fused with each 1"));
  CHECK(explained(hidden) == Contains("is opaque: it reaches memory through a pointer"));
  CHECK(explained(hidden.declared()) == Contains("  fused with each 1"));
}
