#include "dsl/flow/flow_stack.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>

namespace weft::detail {

// AddressSanitizer has to be told of a change of stack. These are null in a program without it.
[[gnu::weak]] void start_stack_switch(void** saved, const void* bottom,
                                      std::size_t size) asm("__sanitizer_start_switch_fiber");
[[gnu::weak]] void finish_stack_switch(void* saved, const void** left_bottom,
                                       std::size_t* left_size) asm("__sanitizer_finish_switch_fiber");

namespace {

/// What nested flows may take of their caller's stack, whose size is not known.
constexpr std::size_t borrowed_bytes = std::size_t{128} << 10;
/// Nested flows take half, which leaves the innermost as much as a main thread has.
constexpr std::size_t stack_bytes = std::size_t{16} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

struct nesting {
  int depth = 0;
  /// A flow that would start below this address gets a fresh stack.
  std::uintptr_t floor = 0;
};

thread_local nesting current;
/// `makecontext` cannot pass a pointer.
thread_local std::coroutine_handle<> starting;

struct unmap_stack {
  void operator()(void* stack) const { munmap(stack, stack_bytes); }
};

std::unique_ptr<void, unmap_stack> map_stack() {
  void* const mapped = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED)
    throw std::bad_alloc();
  std::unique_ptr<void, unmap_stack> stack(mapped);
  if (mprotect(mapped, guard_bytes, PROT_NONE) != 0)
    throw std::bad_alloc();
  return stack;
}

void run_starting_flow() {
  const void* left_bottom = nullptr;
  std::size_t left_size = 0;
  if (finish_stack_switch != nullptr)
    finish_stack_switch(nullptr, &left_bottom, &left_size);
  std::exchange(starting, {}).resume();
  if (start_stack_switch != nullptr)
    start_stack_switch(nullptr, left_bottom, left_size);
}

// Inlined, its two contexts would cost every level of a recursion 2 KB.
[[gnu::noinline]] void resume_on_fresh_stack(std::coroutine_handle<> body) {
  const auto stack = map_stack();
  ucontext_t caller{};
  ucontext_t callee{};
  if (getcontext(&callee) != 0)
    throw internal_error("getcontext failed for a deeply nested flow");
  callee.uc_stack = {.ss_sp = stack.get(), .ss_flags = 0, .ss_size = stack_bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_starting_flow, 0);
  starting = body;
  current.floor = reinterpret_cast<std::uintptr_t>(stack.get()) + stack_bytes / 2;
  void* saved = nullptr;
  if (start_stack_switch != nullptr)
    start_stack_switch(&saved, stack.get(), stack_bytes);
  const int status = swapcontext(&caller, &callee);
  if (finish_stack_switch != nullptr)
    finish_stack_switch(saved, nullptr, nullptr);
  if (status != 0)
    throw internal_error("swapcontext failed for a deeply nested flow");
}

/// One level of nesting, for as long as it lives.
class level {
public:
  level() { ++current.depth; }
  level(const level&) = delete;
  level& operator=(const level&) = delete;
  ~level() { current = outer_; }

private:
  nesting outer_ = current;
};

} // namespace

void resume_with_room(std::coroutine_handle<> body) {
  if (current.depth == max_flow_depth)
    throw usage_error(fmt::format(
        "flows call each other more than {} deep; a flow is recorded on the host, so only a host `if` can "
        "end its recursion, and not when(...); repeat on a device value with loop_while(...)",
        max_flow_depth));
  const level entered;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (current.depth == 1)
    current.floor = here - borrowed_bytes;
  if (here > current.floor)
    body.resume();
  else
    resume_on_fresh_stack(body);
}

} // namespace weft::detail
