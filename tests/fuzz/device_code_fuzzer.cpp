#include "device_code.hpp"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weft::testing::read_as_fat_binary(std::as_bytes(std::span(data, size)));
  weft::testing::read_as_ptx({reinterpret_cast<const char*>(data), size});
  return 0;
}
