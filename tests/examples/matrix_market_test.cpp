#include "support/harness.hpp"
#include "support/matrix_market.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace {

using examples::csr_matrix;
using examples::read_matrix_market;
using indices = std::vector<std::int32_t>;
using numbers = std::vector<double>;

std::string file_of(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n" + body;
}

std::string real_file(const std::string& body) { return file_of("real general", body); }

std::string array_of(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix array " + kind + "\n" + body;
}

csr_matrix parse_graph(const std::string& text) {
  std::istringstream input(text);
  return examples::read_graph(input, "m.mtx");
}

csr_matrix parse(const std::string& text) {
  std::istringstream input(text);
  return read_matrix_market(input, "m.mtx");
}

void check_refused(const std::string& text, int line, const std::string& cause) {
  std::string message = "accepted";
  try {
    parse(text);
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  CAPTURE(cause);
  CAPTURE(message);
  CHECK(message.starts_with("m.mtx:" + std::to_string(line) + ": "));
  CHECK(message.find(cause) != std::string::npos);
  CHECK_MESSAGE(message.find("; ") != std::string::npos, "a remedy follows the cause");
}

} // namespace

TEST_CASE("entries in any order become sorted rows, empty ones included") {
  const csr_matrix matrix = parse(real_file("4 4 4\n3 4 5\n1 2 -2\n3 1 4\n1 1 1.5\n"));
  CHECK(matrix.rows == 4);
  CHECK(matrix.row_starts == indices{0, 2, 2, 4, 4});
  CHECK(matrix.columns == indices{0, 1, 0, 3});
  CHECK(matrix.values == numbers{1.5, -2, 4, 5});
}

TEST_CASE("a symmetric file fills both triangles from either, and the diagonal once") {
  for (const char* body : {"2 2 2\n1 1 4\n2 1 -1\n", "2 2 2\n1 1 4\n1 2 -1\n"}) {
    const csr_matrix matrix = parse(file_of("integer symmetric", body));
    CHECK(matrix.row_starts == indices{0, 2, 3});
    CHECK(matrix.columns == indices{0, 1, 0});
    CHECK(matrix.values == numbers{4, -1, -1});
  }
}

TEST_CASE("a pattern's entries are ones") {
  const csr_matrix matrix = parse(file_of("pattern symmetric", "3 3 1\n3 1\n"));
  CHECK(matrix.columns == indices{2, 0});
  CHECK(matrix.values == numbers{1, 1});
}

TEST_CASE("a skew-symmetric file's other triangle is negated, and its diagonal is zero") {
  const csr_matrix matrix = parse(file_of("double skew-symmetric", "3 3 2\n2 1 1.5\n2 3 4\n"));
  CHECK(matrix.columns == indices{1, 0, 2, 1});
  CHECK(matrix.values == numbers{-1.5, 1.5, 4, -4});
  check_refused(file_of("real skew-symmetric", "2 2 1\n1 1 3\n"), 3, "zeros on its diagonal");
}

TEST_CASE("an array is read column by column, without its zeros") {
  const csr_matrix general = parse(array_of("real general", "2 2\n1\n0\n3\n4\n"));
  CHECK(general.row_starts == indices{0, 2, 3});
  CHECK(general.columns == indices{0, 1, 1});
  CHECK(general.values == numbers{1, 3, 4});
  CHECK(parse(array_of("integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")).values ==
        numbers{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(parse(array_of("real skew-symmetric", "3 3\n1\n2\n3\n")).values == numbers{-1, -2, 1, -3, 2, 3});
  CHECK(parse(array_of("real skew-symmetric", "1 1\n")).row_starts == indices{0, 0});
}

TEST_CASE("a bad array is refused with its line") {
  check_refused(array_of("pattern general", "1 1\n"), 1, "cannot be a pattern");
  check_refused(array_of("real general", "2 2 4\n"), 2, "3 fields, not 2");
  check_refused(array_of("real general", "2000000000 2000000000\n"), 2, "too large");
  check_refused(array_of("real general", "2 2\n1 2\n3 4\n"), 3, "one value on each line");
  check_refused(array_of("real general", "2 2\n1\n2\n3\n"), 5, "after 3 of the 4 entries");
  check_refused(array_of("real symmetric", "2 2\n1\n2\n2\n3\n"), 6, "more than the 3 entries");
}

TEST_CASE("a value that underflows is the nearest double") {
  CHECK(parse(real_file("2 2 3\n1 1 1e-999\n1 2 -1D-99999999999999999999\n2 2 1e-320\n")).values ==
        numbers{0, 0, 1e-320});
}

TEST_CASE("a graph ignores its weights, and may list an edge in both triangles") {
  const csr_matrix graph =
      parse_graph(file_of("integer symmetric", "3 3 5\n2 1 nan\n1 2 -inf\n3 2 0\n3 3 1e999\n3 3 0.5\n"));
  CHECK(graph.row_starts == indices{0, 1, 3, 5});
  CHECK(graph.columns == indices{1, 0, 2, 1, 2});
  CHECK(graph.values == numbers(5, 1));
  CHECK(parse_graph(array_of("real general", "2 2\n0\nnan\n-0.0\n1e-999\n")).row_starts == indices{0, 0, 2});
  CHECK_THROWS_WITH(parse_graph(real_file("1 1 1\n1 1 one\n")), doctest::Contains("is not a number"));
}

TEST_CASE("duplicates are summed, even beyond the matrix's size") {
  CHECK(parse(real_file("1 1 3\n1 1 1\n1 1 2\n1 1 4\n")).values == numbers{7});
  CHECK(parse(file_of("real symmetric", "2 2 3\n2 1 1\n2 2 9\n2 1 2\n")).values == numbers{3, 3, 9});
}

TEST_CASE("a matrix may have no entries") {
  CHECK(parse(real_file("2 2 0\n")).row_starts == indices{0, 0, 0});
}

TEST_CASE("the way a file was saved does not change the matrix") {
  for (const std::string& text : {
           std::string("%%MATRIXMARKET Matrix COORDINATE Real GENERAL\n2 2 1\n2 1 3\n"),
           std::string("%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 3\n"),
           std::string("%%MatrixMarket matrix coordinate real general\r\n2 2 1\r\n2 1 3\r\n"),
           std::string("%%MatrixMarket matrix coordinate real general\r2 2 1\r2 1 3\r"),
           "\xEF\xBB\xBF" + real_file("2 2 1\n2 1 3\n"),
           "\n \n" + real_file("2 2 1\n2 1 3"),
           real_file("\t2\t2  1 \n  +2 \t01\t3\t\n\x1A"),
           real_file("2 2 1\n2\xC2\xA0 1 3\n"),
           real_file("% caf\xE9\n\n%\n2 2 1 % size\n\n  % between\n2 1 3 %after\n% end\n\n"),
       }) {
    CAPTURE(text);
    const csr_matrix matrix = parse(text);
    CHECK(matrix.row_starts == indices{0, 0, 1});
    CHECK(matrix.columns == indices{0});
    CHECK(matrix.values == numbers{3});
  }
}

TEST_CASE("numbers are read as C and Fortran write them") {
  for (const std::string word : {".5", "+.5", "0.50", "5e-1", "5.E-01", "0.5D+00", "5d-1"}) {
    CAPTURE(word);
    CHECK(parse(real_file("1 1 1\n1 1 " + word)).values == numbers{0.5});
  }
}

TEST_CASE("other kinds of Matrix Market file are refused by name") {
  check_refused(file_of("complex general", ""), 1, "field 'complex' is not supported");
  check_refused(file_of("real hermitian", ""), 1, "symmetry 'hermitian' is not supported");
  check_refused("%%MatrixMarket matrix banded real general\n", 1, "format 'banded' is not supported");
  check_refused("%%MatrixMarket vector coordinate real general\n", 1, "object 'vector' is not supported");
  check_refused(file_of("real", ""), 1, "4 words, not 5");
}

TEST_CASE("other kinds of file are recognised") {
  check_refused("", 1, "empty");
  check_refused("2 2 1\n1 1 1\n", 1, "banner");
  check_refused("\x1F\x8B\x08", 1, "gzip");
  check_refused("PK\x03\x04", 1, "zip");
  check_refused("\xFF\xFE%", 1, "UTF-16");
  check_refused(std::string("%\0%\0M\0", 6), 1, "UTF-16");
  check_refused(std::string(std::size_t{3} << 20, 'x'), 1, "longer than");
}

TEST_CASE("a truncated file is refused wherever it is cut") {
  check_refused(real_file("% only a comment\n"), 2, "ends before the size line");
  check_refused(real_file("2 2 3\n1 1 1\n2 2 1\n"), 4, "after 2 of the 3 entries that line 2 declares");
  const std::string whole = real_file("2 2 2\n1 1 1\n2 2 1");
  for (std::size_t length = 0; length < whole.size(); ++length)
    CHECK_THROWS_AS(parse(whole.substr(0, length)), std::runtime_error);
}

TEST_CASE("a bad size line is refused") {
  check_refused(real_file("2 3 1\n"), 2, "2 by 3, not square");
  check_refused(real_file("2 2\n"), 2, "2 fields, not 3");
  check_refused(real_file("0 0 0\n"), 2, "no rows");
  check_refused(real_file("-2 -2 1\n"), 2, "negative");
  check_refused(real_file("1,000 1,000 1\n"), 2, "'1,000' is not a whole number");
}

TEST_CASE("sizes that the file does not back are refused before memory is taken") {
  check_refused(real_file("2147483648 2147483648 1\n"), 2, "too large");
  check_refused(real_file("2 2 99999999999999999999999\n"), 2, "too large");
  check_refused(real_file("2000000000 2000000000 1\n1 1 1\n"), 2, "too large for 1 entries");
  check_refused(real_file("2147483647 2147483647 2147483647\n1 1 1\n"), 3, "truncated");
  CHECK(parse(real_file("1048584 1048584 1\n1 1 1\n")).rows == 1048584);
}

TEST_CASE("a bad entry is refused with its line") {
  check_refused(real_file("2 2 1\n3 1 1\n"), 3, "row index 3 is out of range 1 to 2");
  check_refused(real_file("2 2 1\r\n\r\n% note\r\n1 3 1\r\n"), 5, "column index 3 is out of range");
  check_refused(real_file("2 2 1\n0 1 1\n"), 3, "counts from 1");
  check_refused(real_file("2 2 1\n1.5 1 1\n"), 3, "not a whole number");
  check_refused(real_file("2 2 1\n1 1 1 0\n"), 3, "4 fields, not 3");
  check_refused(file_of("pattern general", "2 2 1\n1 1 5\n"), 3, "3 fields, not 2");
  check_refused(real_file("2 2 1\n1 1 1\n2 2 1\n"), 4, "more than the 1 entries");
}

TEST_CASE("a bad value is refused with its line") {
  for (const std::string word : {"1,5", "1.5x", "+-1", "+", "1e", "0x10", "one"})
    check_refused(real_file("1 1 1\n1 1 " + word), 3, "'" + word + "' is not a number");
  for (const std::string word : {"nan", "NaN", "inf", "-Infinity"})
    check_refused(real_file("1 1 1\n1 1 " + word), 3, "not finite");
  check_refused(real_file("1 1 1\n1 1 1e999\n"), 3, "range of a double");
  check_refused(real_file("1 1 2\n1 1 1e308\n1 1 1e308\n"), 4, "overflows");
  check_refused(file_of("integer general", "1 1 1\n1 1 1.5\n"), 3, "not an integer");
}

TEST_CASE("a symmetric file with both triangles is refused, not doubled") {
  check_refused(file_of("real symmetric", "2 2 2\n2 1 1\n1 2 1\n"), 4, "mirrors the one on line 3");
}

TEST_CASE("messages show input shortened and without control characters") {
  check_refused(real_file("1 1 1\n1 1 \x1B[2J\n"), 3, R"('\x1B[2J')");
  check_refused(real_file("1 1 1\n1 1 " + std::string(500, 'z')), 3, "'" + std::string(40, 'z') + "...'");
}

TEST_CASE("a path is read, or named in the refusal") {
  const std::string directory = std::filesystem::temp_directory_path().string();
  const std::string path = directory + "/weft_matrix_" + std::to_string(getpid()) + ".mtx";
  std::ofstream(path) << real_file("1 1 1\n1 1 2\n");
  CHECK(read_matrix_market(path).values == numbers{2});
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(read_matrix_market(path),
                    doctest::Contains((path + ": cannot open the file (No such").c_str()));
  CHECK_THROWS_WITH(read_matrix_market(directory), doctest::Contains("is a directory"));
}
