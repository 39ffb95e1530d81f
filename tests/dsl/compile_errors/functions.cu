#include <weft/weft.hpp>

using namespace weft;

namespace {

using block = tile_block<tile_shape<32>>;

#ifdef TILES_HUGE_FUNCTION
struct huge_table {
  int entries[10'000];
  WEFT_FN void operator()(block /*tile*/) const {}
};
#endif

[[maybe_unused]] void mistakes([[maybe_unused]] const buffer<int>& a,
                               [[maybe_unused]] const buffer<double>& x,
                               [[maybe_unused]] const var<int>& total) {
#ifdef DROPPED_RESULT
  static_cast<void>(flow(each(inout(a), [] WEFT_FN(int& v) { return v * 10; })));
#endif
#ifdef DROPPED_RESULT_OF_ONCE
  static_cast<void>(flow(once(updates(total), [] __device__(int& v) { return v + 1; })));
#endif
#ifdef FRACTION_IN_PARAMETER
  static_cast<void>(flow(each(out(a), in(x), position, [] __device__(int&, int, index_t) {})));
#endif
#ifdef FRACTION_IN_SUM
  static_cast<void>(flow(sum(total, in(x))));
#endif
#ifdef FRACTION_IN_ADDS
  static_cast<void>(flow(each(in(x), adds(a), [] WEFT_FN(double v, keyed_sums<int> to) { to.add(0, v); })));
#endif
#ifdef SUM_INTO_ARRAY
  static_cast<void>(flow(sum(x, in(x))));
#endif
#ifdef FRACTION_IN_CALL
  static_cast<void>(flow(assign(total, call([] WEFT_FN(int v) { return v; }, x[0]))));
#endif
#ifdef NARROW_ELEMENT
  static_cast<void>(flow(each(in(a), [] WEFT_FN(const short&) {})));
#endif
#ifdef TILES_FRACTION
  static_cast<void>(flow(tiles(block::over(1), 0.5, [] WEFT_FN(block, int) {})));
#endif
#ifdef WRONG_FUNCTION
  static_cast<void>(flow(each(in(a), [] WEFT_FN(int, int) {})));
#endif
#ifdef OUT_BY_VALUE
  static_cast<void>(flow(each(out(a), [] WEFT_FN(int) {})));
#endif
#ifdef TILES_SHARED_BY_VALUE
  static_cast<void>(flow(tiles(block::over(1), shared_memory<int>, [] WEFT_FN(block, int) {})));
#endif
#ifdef TILES_HUGE_FUNCTION
  static_cast<void>(flow(tiles(block::over(1), huge_table{})));
#endif
#ifdef TILES_WRONG_FUNCTION
  static_cast<void>(flow(tiles(block::over(1), reads(a), [] WEFT_FN(block, span<int>) {})));
#endif
#ifdef OFFSET_FOR_EACH_AXIS
  static_cast<void>(flow(sum(total, neighbours<1>(a.shaped(2, 2), boundary_rule::zero),
                             [] WEFT_FN(neighbourhood<int, 2> at) { return at(1); })));
#endif
#ifdef WINDOW_BY_VALUE
  static_cast<void>(flow(each(out(a.shaped(2, 2).window({0, 0}, {1, 1})), [] WEFT_FN(int) {})));
#endif
#ifdef SPAN_FOR_GRID
  static_cast<void>(flow(once(reads(a.shaped(2, 2)), [] WEFT_FN(span<const int>) {})));
#endif
#ifdef TILES_DRAWS
  static_cast<void>(
      flow(tiles(block::over(1), draws(random_source(cpu(), 1)), [] WEFT_FN(block, random_stream) {})));
#endif
#ifdef TILES_ELEMENT_ARGUMENT
  static_cast<void>(flow(tiles(block::over(1), in(a), [] WEFT_FN(block, int) {})));
#endif
}

} // namespace
