#pragma once

#include "lowering/ir/expr.hpp"

#include <cstddef>
#include <vector>

namespace weft::detail {

/// Where a program's own memory has come to be.
struct program_memory {
  std::byte* arena = nullptr;
  std::byte* mailbox = nullptr;
  std::byte* staging = nullptr;
  std::byte* scratch = nullptr;

  std::byte* locate(const address_expr& place) const;
};

/// The bytes of a kernel's parameters, before the program has memory for them to point into.
class parameter_block {
public:
  /// These return an offset.
  std::size_t add(const void* bytes, std::size_t size, std::size_t alignment);
  std::size_t add(const address_expr& place);

  /// Makes the word at `offset` an address.
  void set(std::size_t offset, const address_expr& place);
  void set(std::size_t offset, const void* bytes, std::size_t size);

  std::size_t size() const { return bytes_.size(); }
  std::vector<std::byte> placed_in(const program_memory& memory) const;

private:
  std::vector<std::byte> bytes_;
  std::vector<std::pair<std::size_t, address_expr>> addresses_;
};

} // namespace weft::detail
