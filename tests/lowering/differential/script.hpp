// A random program as plain data. Nothing here, in the generator or in the interpreter uses the library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft::differential {

/// Unsigned arithmetic wraps, so every result is defined and no order of adding up can change one.
using word = std::uint32_t;

inline constexpr int array_count = 6;
inline constexpr int most_problems = 6;
inline constexpr int word_variables = 8;
/// These two are `index_t`, which a step or a loop takes with no conversion in between.
inline constexpr int extent_variable = word_variables;
inline constexpr int passes_variable = word_variables + 1;
inline constexpr int variable_count = word_variables + 2;
inline constexpr int no_variable = -1;
/// Where a script says so, this variable is a `param`, and this many of the first arrays are slots.
inline constexpr int param_variable = 0;
inline constexpr int slot_count = 2;

inline constexpr std::uint64_t random_seed = 0x1234567800000007;

struct operand {
  int variable = no_variable;
  word literal = 0;

  friend bool operator==(const operand&, const operand&) = default;
};

enum class formula_kind : std::uint8_t {
  /// `a`
  plain,
  /// `a * b + c`
  product,
  /// `a % b`
  remainder,
  /// `a % b < c`
  less,
  /// `3 * (a ^ b) + c`, by way of a struct's members
  members,
  /// `array[a % b]`
  element,
  /// `array[a] % b`, where `a` is a literal.
  fixed_element,
  /// `a % b < c ? array[a % b] : a`
  guarded_element,
};

struct formula {
  formula_kind kind = formula_kind::plain;
  operand a{};
  operand b{};
  operand c{};
  int array = 0;

  friend bool operator==(const formula&, const formula&) = default;
};

template <class Number>
struct cut {
  Number offset;
  Number count;

  friend bool operator==(const cut&, const cut&) = default;
};

/// An array, sliced first at remainders that the device works out and then at numbers that the host knows.
struct window {
  int array = 0;
  std::optional<cut<formula>> on_device{};
  std::optional<cut<word>> on_host{};

  friend bool operator==(const window&, const window&) = default;
};

/// The interpreter says what each does.
enum class statement_kind : std::uint8_t {
  blend,
  stir,
  copy,
  fill,
  flip,
  gather,
  scatter,
  histogram,
  tally,
  checked,
  sum,
  maximum,
  sum_to_element,
  sum_rows,
  sum_columns,
  sum_segments,
  stencil,
  patch,
  draw,
  send,
  ask,
  scan,
  scan_exclusive,
  select_if,
  segmented_sum,
  assign,
  store,
  once_variable,
  once_array,
  require,
  break_if,
  when,
  match,
  parallel,
  batch,
  loop_while,
  do_while,
  repeat,
};
inline constexpr int statement_kinds = static_cast<int>(statement_kind::repeat) + 1;

/// Whether it is a step of `<weft/algorithms.hpp>`.
constexpr bool is_algorithm(statement_kind kind) {
  return kind >= statement_kind::scan && kind <= statement_kind::segmented_sum;
}

/// Whether its source and its target may overlap in any way.
constexpr bool allows_overlap(statement_kind kind) {
  return is_algorithm(kind) && kind != statement_kind::segmented_sum;
}

/// How a function gets at an array: as an argument, by a pointer that it holds, or by one that it loads.
enum class reach : std::uint8_t { declared, captured, linked };

struct statement;
using statements = std::vector<statement>;

struct statement {
  statement_kind kind = statement_kind::assign;
  /// Empty for some loops, since a name makes a loop count its passes.
  std::string name{};
  /// A step's scalar, a condition, or the key of a `match`.
  formula value{};
  /// What a step sets or updates, or a loop's counter.
  int variable = no_variable;
  std::optional<window> source{};
  std::optional<window> target{};
  /// A step's `over`, the index of a `store`, or the count of a `repeat` or a `batch`.
  std::optional<formula> count{};
  /// If not zero, the step is `over(count, columns)`. For a sum into an array, it is also the number of
  /// groups. A `stencil` and a `patch` have that shape instead.
  word columns = 0;
  std::optional<formula> up_to{};
  std::optional<formula> fail_after{};
  /// A `match` has one for the key 0, one for 1 and 4, one for 3, and maybe one for the rest.
  std::vector<statements> bodies{};
  /// A `blend` takes its target with `inout` instead of `out`, a `histogram` uses `adds`, a `stencil` has its
  /// source from an `mdspan`, a `patch` is one row, and a `once_array` may fail.
  bool variant = false;
  /// For the source of a `gather`, and the target of a `scatter`.
  reach reaches = reach::declared;
  bool opaque = false;

  friend bool operator==(const statement&, const statement&) = default;
};

struct script {
  std::uint64_t seed = 0;
  word array_size = 1;
  /// Whether the last array is in pinned host memory.
  bool pinned = false;
  bool has_param = false;
  bool has_slots = false;
  /// Whether equal literals, slices and statements are one object used twice.
  bool reuses = false;
  int launches = 1;
  statements body{};

  /// The distance between arrays. It keeps them aligned, and leaves a gap in which a stray write shows.
  std::size_t stride() const { return (std::size_t{array_size} + 7) / 4 * 4; }
};

/// All that a program can change.
struct state {
  /// The arrays, `stride()` apart, and then the variables.
  std::vector<word> words;
  /// The counter of the random source, and a hash of all that has been sent to the host.
  std::uint64_t draws = 0;
  word heard = 0;

  std::size_t place_of(int variable) const { return words.size() - variable_count + variable; }
};

bool uses_array(const statements& body, int array);

std::string name_of(statement_kind kind);
std::string to_text(const script& program);

} // namespace weft::differential
