#include "dsl/flow/flow_stack.hpp"

#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/flow/flow.hpp>

#include <fmt/format.h>

#include <optional>
#include <string>
#include <unordered_set>

namespace weft::detail {
namespace {

// When an exception leaves the call of a coroutine, GCC 14 and earlier free its frame, and GCC 15 does not.
// Such a frame waits here. If the compiler frees it, its promise takes it out. If not, it is freed when the
// thread next starts or ends a flow, or exits.
thread_local flow_call abandoned{};

void free_abandoned_frame() {
  if (const std::coroutine_handle<> frame = std::exchange(abandoned, {}).frame)
    frame.destroy();
}

struct free_at_thread_exit {
  ~free_at_thread_exit() { free_abandoned_frame(); }
};

std::optional<device> first_owner(const value& source, std::unordered_set<const value*>& seen) {
  if (source.memory)
    return source.memory->owner();
  for (const value_ptr& part : source.operands)
    if (const auto inner = seen.insert(part.get()).second ? first_owner(*part, seen) : std::nullopt)
      return inner;
  return std::nullopt;
}

} // namespace

flow_recorder::~flow_recorder() {
  if (abandoned.promise == this)
    abandoned = {};
}

frame_owner::~frame_owner() {
  free_abandoned_frame();
  if (std::uncaught_exceptions() == exceptions_at_call_) {
    call_.frame.destroy();
    return;
  }
  thread_local const free_at_thread_exit last_resort;
  abandoned = call_;
}

syntax_ptr frame_owner::run() const {
  free_abandoned_frame();
  resume_with_room(call_.frame);
  std::vector<syntax_ptr> steps = std::move(call_.promise->steps_);
  if (call_.promise->failure_)
    std::rethrow_exception(std::exchange(call_.promise->failure_, nullptr));
  return make_group(syntax_kind::sequence, std::move(steps));
}

void refuse_missing_result() {
  throw usage_error("a coroutine that returns flow_of<T> ended without a result; end every path through it "
                    "with co_return");
}

device device_for_let(const value& source, std::source_location location) {
  std::unordered_set<const value*> seen;
  if (const std::optional<device> owner = first_owner(source, seen))
    return *owner;
  const std::string path = location.file_name();
  throw usage_error(fmt::format("let ({}:{}): its scalar names no var or buffer, so it does not say which "
                                "device the new var is for; write let(device, scalar)",
                                path.substr(path.rfind('/') + 1), location.line()));
}

} // namespace weft::detail
