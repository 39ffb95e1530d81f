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

[[maybe_unused]] void mistakes([[maybe_unused]] const buffer<int>& a) {
#ifdef WRONG_FUNCTION
  const flow step = each(in(a), [] WEFT_FN(int, int) {});
#endif
#ifdef OUT_BY_VALUE
  const flow step = each(out(a), [] WEFT_FN(int) {});
#endif
#ifdef TILES_SHARED_BY_VALUE
  const flow step = tiles(block::over(1), shared_memory<int>, [] WEFT_FN(block, int) {});
#endif
#ifdef TILES_HUGE_FUNCTION
  const flow step = tiles(block::over(1), huge_table{});
#endif
#ifdef TILES_WRONG_FUNCTION
  const flow step = tiles(block::over(1), reads(a), [] WEFT_FN(block, span<int>) {});
#endif
#ifdef TILES_ELEMENT_ARGUMENT
  const flow step = tiles(block::over(1), in(a), [] WEFT_FN(block, int) {});
#endif
}

} // namespace
