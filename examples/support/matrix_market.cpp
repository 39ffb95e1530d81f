#include "matrix_market.hpp"

#include "text_reader.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <numeric>
#include <span>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace examples {
namespace {

using std::to_string;
using word_list = std::span<const std::string_view>;

constexpr std::int64_t largest_count = std::numeric_limits<std::int32_t>::max();
// Rows cost memory even when empty. Graphs have isolated vertices, so some are allowed, but only in
// proportion to the entries, which the file must back with real bytes.
constexpr std::int64_t free_rows = std::int64_t{1} << 20;
constexpr std::int64_t rows_per_entry = 8;

enum class value_kind : std::uint8_t { real, integer, pattern };

enum class symmetry : std::uint8_t { general, symmetric, skew };

/// What the caller wants of the values. A graph needs only to know where the entries are.
enum class weights : std::uint8_t { kept, ignored };

struct banner {
  /// The format `array`: every value, column by column, with no indices.
  bool dense;
  value_kind kind;
  symmetry shape;
};

struct dimensions {
  std::int32_t rows;
  std::int64_t entries;
  std::int64_t line_number;
};

struct entry {
  std::int32_t row;
  std::int32_t column;
  double value;
  std::int64_t line_number;
  bool mirrored;
};

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& character : lower)
    if (character >= 'A' && character <= 'Z')
      character = static_cast<char>(character - 'A' + 'a');
  return lower;
}

// The words of the next line that has any before its comment; none at the end of the file.
word_list next_data(text_reader& reader) {
  while (reader.next_line()) {
    const auto& words = reader.words();
    const auto comment = std::ranges::find_if(words, [](std::string_view word) { return word[0] == '%'; });
    if (comment != words.begin())
      return {words.begin(), comment};
  }
  return {};
}

std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

template <class Number>
std::errc parse_whole_word(std::string_view word, Number& number) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return end == word.data() + word.size() ? error : std::errc::invalid_argument;
}

std::int64_t parse_count(const text_reader& reader, std::string_view word, const char* what) {
  std::int64_t count = 0;
  const std::errc error = parse_whole_word(without_plus(word), count);
  if (error == std::errc{} && count >= 0 && count <= largest_count)
    return count;
  const std::string subject = std::string("the ") + what + ' ' + quote(word);
  if (error == std::errc::invalid_argument)
    reader.fail(subject + " is not a whole number; write it in digits only");
  if (word.starts_with('-'))
    reader.fail(subject + " is negative, and so out of range; correct it");
  reader.fail(subject + " is too large, and so out of range; the limit is " + to_string(largest_count));
}

std::int32_t parse_index(const text_reader& reader, std::string_view word, const char* what,
                         std::int32_t rows) {
  const std::int64_t index = parse_count(reader, word, what);
  if (index < 1 || index > rows)
    reader.fail(std::string("the ") + what + ' ' + to_string(index) + " is out of range 1 to " +
                to_string(rows) +
                (index == 0 ? "; Matrix Market counts from 1" : "; correct it or the size line"));
  return static_cast<std::int32_t>(index - 1);
}

double parse_value(const text_reader& reader, std::string_view word, value_kind kind, weights wanted) {
  // Fortran writes the exponent of a double with a D.
  std::string spelling = lower_case(without_plus(word));
  std::ranges::replace(spelling, 'd', 'e');
  double value = 0;
  const std::errc error = parse_whole_word(spelling, value);
  const auto refuse = [&](const char* cause) { reader.fail("the value " + quote(word) + cause); };
  if (error == std::errc::invalid_argument)
    refuse(" is not a number; write it like -1.5 or 2e-3, with a decimal point and no separators");
  const bool out_of_range = error == std::errc::result_out_of_range;
  if (wanted == weights::ignored)
    return out_of_range || value != 0 ? 1 : 0;
  // Unlike from_chars, strtod tells a value that rounds to zero from one that is too large.
  if (out_of_range)
    value = std::strtod(spelling.c_str(), nullptr);
  if (out_of_range && std::isinf(value))
    refuse(" is outside the range of a double; rescale the matrix");
  if (!std::isfinite(value))
    refuse(" is not finite; replace it with a number");
  if (kind == value_kind::integer && value != std::trunc(value))
    refuse(" is not an integer; change 'integer' to 'real' in the banner");
  return value;
}

banner read_banner(text_reader& reader) {
  const std::string example = "'%%MatrixMarket matrix coordinate real general'";
  if (!reader.next_line())
    reader.fail("the file is empty; a Matrix Market file starts with a line like " + example);
  const word_list words = reader.words();
  // A banner written with printf often loses one of its percent signs.
  if (const std::string tag = lower_case(words[0]); tag != "%%matrixmarket" && tag != "%matrixmarket")
    reader.fail("found " + quote(words[0]) +
                " in place of the Matrix Market banner; start the file with a line like " + example);
  if (words.size() < 5 || (words.size() > 5 && words[5][0] != '%'))
    reader.fail("the banner has " + to_string(words.size()) + " words, not 5; write it like " + example);

  const auto choose = [&](std::string_view word, const char* what,
                          std::initializer_list<std::string_view> choices) {
    const auto* const found = std::ranges::find(choices, lower_case(word));
    if (found == choices.end()) {
      std::string message =
          std::string("the ") + what + ' ' + quote(word) + " is not supported; save the matrix as";
      for (const std::string_view& choice : choices)
        message += (&choice == choices.begin() ? " " : " or ") + quote(choice);
      reader.fail(message);
    }
    return *found;
  };
  choose(words[1], "object", {"matrix"});
  const bool dense = choose(words[2], "format", {"coordinate", "array"}) == "array";
  const std::string_view field = choose(words[3], "field", {"real", "double", "integer", "pattern"});
  const std::string_view shape = choose(words[4], "symmetry", {"general", "symmetric", "skew-symmetric"});
  banner format{.dense = dense, .kind = value_kind::real, .shape = symmetry::general};
  if (field == "integer" || field == "pattern")
    format.kind = field == "integer" ? value_kind::integer : value_kind::pattern;
  if (shape != "general")
    format.shape = shape == "symmetric" ? symmetry::symmetric : symmetry::skew;
  if (dense && format.kind == value_kind::pattern)
    reader.fail("an array lists values, so it cannot be a pattern; correct the banner's format or field");
  return format;
}

/// The row at which a dense file's `column` starts.
std::int32_t first_row(symmetry shape, std::int32_t column) {
  if (shape == symmetry::general)
    return 0;
  return shape == symmetry::skew ? column + 1 : column;
}

std::int64_t dense_entries(symmetry shape, std::int64_t rows) {
  if (shape == symmetry::general)
    return rows * rows;
  return rows * (shape == symmetry::skew ? rows - 1 : rows + 1) / 2;
}

dimensions read_dimensions(text_reader& reader, const banner& format) {
  const word_list words = next_data(reader);
  if (words.empty())
    reader.fail("the file is truncated: it ends before the size line; fetch or write it again");
  if (words.size() != (format.dense ? 2 : 3))
    reader.fail("the size line has " + to_string(words.size()) + " fields, not " +
                (format.dense ? "2; write 'rows columns' for an array" : "3; write 'rows columns entries'") +
                ", and start comments with %");
  const std::int64_t rows = parse_count(reader, words[0], "row count");
  const std::int64_t columns = parse_count(reader, words[1], "column count");
  const std::int64_t entries =
      format.dense ? dense_entries(format.shape, rows) : parse_count(reader, words[2], "entry count");
  if (rows != columns)
    reader.fail("the matrix is " + to_string(rows) + " by " + to_string(columns) +
                ", not square; give one with as many rows as columns");
  if (rows == 0)
    reader.fail("the matrix has no rows; give one with at least one");
  if (entries > largest_count)
    reader.fail("an array of " + to_string(rows) + " rows is too large; save it in the format 'coordinate'");
  if (const std::int64_t limit = free_rows + rows_per_entry * entries; rows > limit)
    reader.fail("the row count " + to_string(rows) + " is too large for " + to_string(entries) +
                " entries, which allow " + to_string(limit) +
                "; correct the size line or drop the empty rows");
  return {.rows = static_cast<std::int32_t>(rows), .entries = entries, .line_number = reader.line_number()};
}

void check_fields(const text_reader& reader, const banner& format, std::size_t found) {
  const bool pattern = format.kind == value_kind::pattern;
  const std::size_t fields = (format.dense ? 0 : 2) + (pattern ? 0 : 1);
  if (found == fields)
    return;
  const std::string count = "the entry has " + to_string(found) + " fields, not " + to_string(fields);
  if (format.dense)
    reader.fail(count + "; write one value on each line, column by column, and check the banner's format");
  reader.fail(count + "; write " + (pattern ? "'row column'" : "'row column value'") +
              " with spaces between, and check " +
              (found < fields ? "that the file is not truncated" : "the banner's field"));
}

/// Adds `next`, and its mirror image if the file leaves that out.
void add_entry(const text_reader& reader, symmetry shape, weights wanted, entry next,
               std::vector<entry>& entries) {
  const bool negates = shape == symmetry::skew && wanted == weights::kept;
  if (negates && next.row == next.column && next.value != 0)
    reader.fail("a skew-symmetric matrix has zeros on its diagonal; remove the entry, or correct the banner");
  entries.push_back(next);
  if (shape != symmetry::general && next.row != next.column) {
    std::swap(next.row, next.column);
    next.value = negates ? -next.value : next.value;
    next.mirrored = true;
    entries.push_back(next);
  }
  if (std::cmp_greater(entries.size(), largest_count))
    reader.fail("the matrix is too large; with both triangles, the limit is " + to_string(largest_count) +
                " entries");
}

std::vector<entry> read_entries(text_reader& reader, const banner& format, const dimensions& size,
                                weights wanted) {
  const std::string promise =
      to_string(size.entries) + " entries that line " + to_string(size.line_number) + " declares";
  // Nothing is reserved: the declared count is only a claim.
  std::vector<entry> entries;
  entry next{.row = first_row(format.shape, 0), .column = 0, .value = 1, .line_number = 0, .mirrored = false};
  for (std::int64_t count = 0; count < size.entries; ++count) {
    const word_list words = next_data(reader);
    if (words.empty())
      reader.fail("the file is truncated: it ends after " + to_string(count) + " of the " + promise +
                  "; fetch it again or correct the size line");
    check_fields(reader, format, words.size());
    next.line_number = reader.line_number();
    if (!format.dense) {
      next.row = parse_index(reader, words[0], "row index", size.rows);
      next.column = parse_index(reader, words[1], "column index", size.rows);
    }
    if (format.kind != value_kind::pattern)
      next.value = parse_value(reader, words.back(), format.kind, wanted);
    if (!format.dense || next.value != 0)
      add_entry(reader, format.shape, wanted, next, entries);
    if (format.dense && ++next.row == size.rows)
      next.row = first_row(format.shape, ++next.column);
  }
  if (!next_data(reader).empty())
    reader.fail("there is more than the " + promise + "; remove the rest or correct the size line");
  return entries;
}

std::pair<std::int32_t, std::int32_t> position(const entry& item) { return {item.row, item.column}; }

csr_matrix compress(const text_reader& reader, std::int32_t rows, std::vector<entry> entries,
                    weights wanted) {
  // Stable, so that duplicates are summed in the file's order and both triangles round alike.
  std::ranges::stable_sort(entries, {}, position);
  csr_matrix matrix;
  matrix.rows = rows;
  matrix.row_starts.resize(static_cast<std::size_t>(rows) + 1);
  const entry* previous = nullptr;
  for (const entry& item : entries) {
    if (previous == nullptr || position(*previous) != position(item)) {
      ++matrix.row_starts[item.row + 1];
      matrix.columns.push_back(item.column);
      matrix.values.push_back(wanted == weights::kept ? item.value : 1);
    } else if (wanted == weights::ignored) {
      continue;
    } else if (previous->mirrored != item.mirrored) {
      // Summing would silently double a full matrix that was labelled symmetric.
      reader.fail(item.line_number, "the entry mirrors the one on line " + to_string(previous->line_number) +
                                        ", but a symmetric or skew-symmetric file holds one triangle; remove "
                                        "the other, or change the banner's symmetry to 'general'");
    } else {
      matrix.values.back() += item.value;
      if (!std::isfinite(matrix.values.back()))
        reader.fail(item.line_number,
                    "the sum of this entry and its duplicates overflows; rescale the matrix");
    }
    previous = &item;
  }
  std::partial_sum(matrix.row_starts.begin(), matrix.row_starts.end(), matrix.row_starts.begin());
  return matrix;
}

csr_matrix read(std::istream& input, const std::string& name, weights wanted) {
  text_reader reader(input, name);
  const banner format = read_banner(reader);
  const dimensions size = read_dimensions(reader, format);
  return compress(reader, size.rows, read_entries(reader, format, size, wanted), wanted);
}

csr_matrix read(const std::string& path, weights wanted) {
  // A stream opens a directory without complaint.
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode))
    throw std::runtime_error(path + ": this is a directory; name the .mtx file inside it");
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    throw std::runtime_error(path + ": cannot open the file (" + cause +
                             "); check the path and its permissions");
  }
  return read(file, path, wanted);
}

} // namespace

csr_matrix read_matrix_market(const std::string& path) { return read(path, weights::kept); }

csr_matrix read_matrix_market(std::istream& input, const std::string& name) {
  return read(input, name, weights::kept);
}

csr_matrix read_graph(const std::string& path) { return read(path, weights::ignored); }

csr_matrix read_graph(std::istream& input, const std::string& name) {
  return read(input, name, weights::ignored);
}

} // namespace examples
