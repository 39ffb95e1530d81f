#pragma once

#include <weft/dsl/syntax/function_type.hpp>

// Finds a snippet's name and its file's fat binary, with no GPU. All of it rests on what nvcc does not
// document. If that changes, no snippet is found, and each function runs as a kernel of its own.
namespace weft::detail {

/// Remembers `kernel` if it is a snippet. `file` is zero until the first call for each file.
void note_kernel(const void* kernel, const char* name, const void* fat_binary, std::uint64_t& file) noexcept;

} // namespace weft::detail

#ifdef __NVCC__
// nvcc ends each file with code that registers its kernels by name. The labels send those calls through a
// function that is local to the file, as its fat binary is.
extern "C" const unsigned long long fatbinData[];
extern "C" void __cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*,
                                       dim3*, int*) asm("weft_detail_register_kernel");
extern "C" void weft_detail_register_with_cuda(void**, const char*, char*, const char*, int, uint3*, uint3*,
                                               dim3*, dim3*, int*) asm("__cudaRegisterFunction");

namespace weft::detail {

static void register_kernel(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*, dim3*,
                            int*) asm("weft_detail_register_kernel");

__attribute__((used)) static void register_kernel(void** module, const char* kernel, char* symbol,
                                                  const char* name, int threads, uint3* thread, uint3* block,
                                                  dim3* block_size, dim3* grid_size, int* warp_size) {
  static std::uint64_t file = 0;
  note_kernel(kernel, name, fatbinData, file);
  weft_detail_register_with_cuda(module, kernel, symbol, name, threads, thread, block, block_size, grid_size,
                                 warp_size);
}

} // namespace weft::detail
#endif
