#pragma once

#include <weft/dsl/control/when.hpp>
#include <weft/dsl/scalar/scalar.hpp>

#include <array>
#include <source_location>
#include <span>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

template <class T>
concept key_like = std::is_integral_v<T> || std::is_enum_v<T>;

/// The integer that a key stands for, so that keys of different types compare by value.
template <key_like T>
constexpr match_key key_of(T key) {
  if constexpr (std::is_enum_v<T>)
    return key_of(static_cast<std::underlying_type_t<T>>(key));
  else
    return {.bits = static_cast<std::uint64_t>(key), .is_negative = is_negative(key)};
}

template <class T>
using representation =
    typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;

template <auto... Keys>
struct key_list {
  static constexpr std::array<match_key, sizeof...(Keys)> all{key_of(Keys)...};

  template <class T>
  static constexpr bool fits =
      ((key_of(Keys) == key_of(static_cast<representation<T>>(Keys)) &&
        (!std::is_enum_v<T> || !std::is_enum_v<decltype(Keys)> || std::is_same_v<T, decltype(Keys)>)) &&
       ...);
};

// With lists and a hash table, and no fold, a match of a thousand arms stays within the compiler's limits.
template <class T>
constexpr T total_of(std::initializer_list<T> parts) {
  T total{};
  for (const T part : parts)
    total += part;
  return total;
}

template <std::size_t Count>
constexpr bool are_distinct(std::initializer_list<std::span<const match_key>> lists) {
  constexpr std::size_t size = 2 * Count + 1;
  std::array<match_key, size> table{};
  std::array<bool, size> is_taken{};
  for (const std::span<const match_key> keys : lists) {
    for (const match_key& key : keys) {
      std::size_t place = key.bits % size;
      for (; is_taken[place]; place = (place + 1) % size)
        if (table[place] == key)
          return false;
      table[place] = key;
      is_taken[place] = true;
    }
  }
  return true;
}

/// All that the library needs of an arm.
struct untyped_arm : syntax_holder {
  std::span<const match_key> keys;
  std::source_location location;
};

template <class Keys, bool Breaks>
struct [[nodiscard]] arm : untyped_arm {};

syntax_ptr make_match(value_ptr key, const std::vector<const untyped_arm*>& arms);

} // namespace detail

/// The arm of a `match` that runs `body` for any of `Keys`.
template <auto... Keys, workflow Body>
  requires(sizeof...(Keys) > 0 && (detail::key_like<decltype(Keys)> && ...))
detail::arm<detail::key_list<Keys...>, detail::breaks<Body>>
on(const Body& body, std::source_location location = std::source_location::current()) {
  return {{body, detail::key_list<Keys...>::all, location}};
}

/// Runs the arm whose keys hold `key`, else the `otherwise` if there is one, else nothing.
template <scalar_like Key, class... Keys, bool... Breaks>
auto match(const Key& key, const detail::arm<Keys, Breaks>&... arms) {
  using namespace detail;
  static_assert(key_like<type_of<Key>>,
                "weft: match needs an integer or an enum; for other types use when(...)");
  static_assert(are_distinct<total_of<std::size_t>({Keys::all.size()...})>({Keys::all...}),
                "weft: a key appears twice in this match; give each key to one arm");
  static_assert(
      total_of<int>({int{!Keys::template fits<type_of<Key>>}...}) == 0,
      "weft: a key of this match is no value of the matched type; remove it, or cast<T>(...) the scalar");
  return branch<total_of<int>({int{Breaks}...}) != 0>(make_match(to_value(key), {&arms...}));
}

} // namespace weft
