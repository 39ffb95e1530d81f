#include <weft/weft.hpp>

using namespace weft;

namespace {

[[maybe_unused]] void mistakes([[maybe_unused]] const var<int>& key, [[maybe_unused]] const flow& body,
                               [[maybe_unused]] const array_ref<const int>& table,
                               [[maybe_unused]] const buffer<int>& a) {
#ifdef ASSIGN_ELEMENT
  a[0] = a[1];
#endif
#ifdef ASSIGN_LITERAL_TO_ELEMENT
  a[key] = 5;
#endif
#ifdef ASSIGN_SLICE
  a.slice(0, 1) = a.slice(1, 1);
#endif
#ifdef ASSIGN_DEVICE_SLICE
  a.slice(0, key) = a.slice(1, key);
#endif
#ifdef FRACTION_IN_ASSIGN
  static_cast<void>(assign(key, key * 0.5));
#endif
#ifdef FRACTION_IN_FILL
  static_cast<void>(fill(a, 0.5F));
#endif
#ifdef FRACTION_IN_BIND
  static_cast<void>(bind(param<long>(), 1e-8));
#endif
#ifdef FRACTION_IN_VAR
  const var<short> made(cpu(), 0.5);
#endif
#ifdef FRACTION_IN_PARAM
  param<unsigned>().set(0.5);
#endif
#ifdef FRACTION_IN_RANGE
  const buffer<char> made(cpu(), std::vector<double>(1));
#endif
#ifdef FRACTION_IN_LIST
  const buffer<unsigned long> made(cpu(), {0.5, 1.5});
#endif
#ifdef FRACTION_IN_HOST_PARAMETER
  static_cast<void>(on_host(0.5, [](int /*cut*/) {}));
#endif
#ifdef CONDITION_IS_ARRAY
  static_cast<void>(when(table, body));
#endif
#ifdef DUPLICATE_KEYS
  static_cast<void>(match(key, on<1, 2>(body), on<2>(body)));
#endif
#ifdef WRITE_TO_CONST
  static_cast<void>(fill(table, 1));
#endif
#ifdef OTHERWISE_TWICE
  static_cast<void>(when(key, body).otherwise(body).otherwise(body));
#endif
#ifdef BREAK_IN_BATCH
  static_cast<void>(batched(2, [](const var<index_t>& k) { return break_if(k); }));
#endif
#ifdef BATCH_WITHOUT_WORKFLOW
  static_cast<void>(batched(2, [](const var<index_t>& /*k*/) {}));
#endif
#ifdef FIVE_AXES
  static_cast<void>(buffer<int>(cpu(), 1).shaped(1, 1, 1, 1, 1));
#endif
#ifdef SEND_TAKES_BACK
  static_cast<void>(send_to_host(updates(buffer<int>(cpu(), 1)), [](span<int> /*all*/) {}));
#endif
#ifdef GRID_ON_HOST
  static_cast<void>(on_host(reads(buffer<int>(cpu(), 1).shaped(1, 1)), [](span<const int> /*all*/) {}));
#endif
#ifdef BREAK_OUTSIDE_LOOP
  static_cast<void>(compile(cpu(), body >> break_if(key)));
#endif
}

} // namespace
