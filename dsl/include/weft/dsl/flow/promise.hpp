#pragma once

#include <weft/dsl/flow/yielding.hpp>
#include <weft/dsl/scalar/scalar.hpp>
#include <weft/dsl/syntax/expression.hpp>

#include <coroutine>
#include <exception>
#include <optional>
#include <source_location>
#include <utility>
#include <vector>

/// Whether this compiler can build a flow as a coroutine. GCC 12 destroys some temporaries of a `co_await`
/// operand twice, and Clang 16 converts a coroutine's result before the coroutine has suspended.
#if defined(__clang__) ? __clang_major__ >= 17 : __GNUC__ >= 13
#define WEFT_HAS_COROUTINE_FLOWS 1
#else
#define WEFT_HAS_COROUTINE_FLOWS 0
#endif

// GCC gives this warning for a lambda in a coroutine outside the main file, and under nvcc no file is the
// main one. It arises in the user's function, so the pragma has to outlast this header.
#if defined(__NVCC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

// A call of a flow's coroutine suspends at once and gives a `flow_call`. The compiler converts that to the
// function's return type, and the conversion runs the body. So the caller sees an ordinary eager call.
namespace weft::detail {

template <class T>
class ready_value : public std::suspend_never {
public:
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a var copies, but other types move.
  explicit ready_value(T given) : value_(std::move(given)) {}

  T await_resume() { return std::move(value_); }

private:
  T value_;
};

/// What the promises of all flows share: the steps awaited so far.
class flow_recorder {
public:
  flow_recorder() = default;
  flow_recorder(const flow_recorder&) = delete;
  flow_recorder& operator=(const flow_recorder&) = delete;
  ~flow_recorder();

  // NOLINTBEGIN(readability-convert-member-functions-to-static): every flow would then be a finding.
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  // NOLINTEND(readability-convert-member-functions-to-static)
  void unhandled_exception() noexcept { failure_ = std::current_exception(); }

  template <class Awaited>
  auto await_transform(Awaited&& awaited, std::source_location location = std::source_location::current()) {
    using plain = std::remove_cvref_t<Awaited>;
    static_assert(!device_scalar<plain>, "weft: a scalar is not a step, and has no value while a flow is "
                                         "recorded; write co_await let(scalar) to keep it in a var");
    static_assert(workflow<plain> || device_scalar<plain>,
                  "weft: a flow can co_await only steps, constructs, flows and let(...), because it records "
                  "work and never waits; await launches and other tasks in a task type of your own");
    if constexpr (workflow<plain>)
      steps_.push_back(used_at(syntax_of(awaited), location));
    if constexpr (yields_value<plain>)
      return ready_value(std::forward<Awaited>(awaited).value());
    else
      return std::suspend_never{};
  }

private:
  friend class frame_owner;

  std::vector<syntax_ptr> steps_;
  std::exception_ptr failure_;
};

/// A coroutine that has been called and has not started. nvcc aborts on one with a destructor.
struct flow_call {
  flow_recorder* promise;
  std::coroutine_handle<> frame;
};

[[noreturn]] void refuse_missing_result();

template <class T>
struct value_call {
  flow_call call;
  std::optional<T>* result;

  T take_result() const {
    if (!*result)
      refuse_missing_result();
    return std::move(**result);
  }
};

/// Owns a coroutine's frame while its flow is constructed.
class frame_owner {
public:
  explicit frame_owner(const flow_call& call) noexcept : call_(call) {}
  frame_owner(const frame_owner&) = delete;
  frame_owner& operator=(const frame_owner&) = delete;
  ~frame_owner();

  /// Runs the body to its end, and returns the sequence of what it awaited or throws what it threw.
  syntax_ptr run() const;

private:
  flow_call call_;
  int exceptions_at_call_ = std::uncaught_exceptions();
};

class flow_promise : public flow_recorder {
public:
  flow_call get_return_object() noexcept {
    return {.promise = this, .frame = std::coroutine_handle<flow_promise>::from_promise(*this)};
  }
  void return_void() const noexcept {}
};

template <class T>
class value_promise : public flow_recorder {
public:
  value_call<T> get_return_object() noexcept {
    return {.call = {.promise = this, .frame = std::coroutine_handle<value_promise>::from_promise(*this)},
            .result = &result_};
  }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a var copies, but other types move.
  void return_value(T result) { result_.emplace(std::move(result)); }

private:
  std::optional<T> result_;
};

/// A template of the coroutine's parameters, so that only a file that defines one is refused.
template <class Promise, class... Parameters>
struct flow_traits {
  static_assert(WEFT_HAS_COROUTINE_FLOWS == 1 || never<Promise>,
                "weft: a flow written as a coroutine needs GCC 13 or Clang 17, since older compilers "
                "miscompile it; use a newer host compiler, or join the steps with >> and return them");
  using promise_type = Promise;
};

} // namespace weft::detail
