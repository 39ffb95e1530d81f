// Damaged device code counts as none, or is read as something, and never ends the process. The sanitizers
// watch.
#include "fuzz/device_code.hpp"
#include "fuzz/device_code_sample.hpp"
#include "lowering/snippets/fat_binary.hpp"
#include "support/harness.hpp"

#include <random>

using namespace weft::detail;
using namespace weft::testing;

namespace {

constexpr int damaged_copies = 1500;

/// Changes, cuts out or repeats a few bytes, most often among the first `head`.
std::string damaged(std::string bytes, std::size_t head, std::mt19937& random) {
  constexpr std::string_view marks = "{}[]();,:%.@+-\n 0_\xff";
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t at = random() % (random() % 2 == 0 ? std::min(head, bytes.size()) : bytes.size());
    const auto kind = random() % 8;
    if (kind == 0)
      bytes.erase(at, random() % 40);
    else if (kind == 1)
      bytes.insert(at, bytes.substr(random() % bytes.size(), 30));
    else
      bytes[at] = kind < 5 ? static_cast<char>(random()) : marks[random() % marks.size()];
  }
  return bytes;
}

/// Some damage must leave the snippet readable and some must not, or the test reaches too little.
template <class Read>
void check_survives(const std::string& whole, std::size_t head, const Read& read) {
  REQUIRE(read(whole) == 1);
  std::mt19937 random(
      1); // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp): runs repeat.
  int readable = 0;
  for (int copy = 0; copy < damaged_copies; ++copy)
    readable += read(damaged(whole, head, random)) > 0 ? 1 : 0;
  CHECK(readable > 0);
  CHECK(readable < damaged_copies);
  for (std::size_t size = 0; size < std::min(head, whole.size() / 2); ++size)
    CHECK(read(whole.substr(0, size)) == 0);
}

} // namespace

TEST_CASE("a damaged fat binary") {
  const std::span<const std::byte> bytes = fat_binary_at(sample_fat_binary());
  check_survives({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, 160,
                 [](const std::string& given) {
                   // With no room to spare, a read past the end shows.
                   const std::vector<char> exact(given.begin(), given.end());
                   return read_as_fat_binary(std::as_bytes(std::span(exact)));
                 });
}

TEST_CASE("damaged PTX") {
  const std::string text = unpack(ptx_entries(fat_binary_at(sample_fat_binary())).at(0)).value_or("");
  check_survives(text, 200, read_as_ptx);
}
