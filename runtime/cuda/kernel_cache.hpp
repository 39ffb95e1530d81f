#pragma once

#include <weft/dsl/core/errors.hpp>

#include <memory>
#include <string>
#include <vector>

// The generated kernels that the driver has assembled, by their text. Loading or unloading one waits for
// every running kernel, so only a call that misses the cache does either.
namespace weft::detail {

/// The driver cannot assemble some PTX. The message has its log.
class assembly_error : public error {
public:
  using error::error;
};

/// What a kernel node takes as its function. The kernel stays loaded while one of these is left.
using assembled_kernel = std::shared_ptr<const void>;

/// One for each of `texts`, on the GPU that is in scope, and null for each that is empty.
std::vector<assembled_kernel> assemble(std::vector<std::string> texts);

/// How many kernels that no program uses the cache keeps.
inline constexpr std::size_t max_spare_kernels = 256;

} // namespace weft::detail
