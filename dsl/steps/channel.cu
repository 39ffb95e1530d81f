#include <weft/dsl/function/operations.hpp>
#include <weft/dsl/steps/channel.hpp>

#include <thread>

// The step's other threads reach a message on the far side of a sync with the thread that runs these. So its
// fences order their accesses against the host's too.
namespace weft::detail {
namespace {

/// Each takes about a microsecond on a GPU. Between such runs, the step looks for a stop.
constexpr int polls_in_a_run = 32;

WEFT_DETAIL_INLINE std::uint64_t acquire_from_host(const std::uint64_t& word) {
#ifdef __CUDA_ARCH__
  const std::uint64_t found = *static_cast<const volatile std::uint64_t*>(&word);
  __threadfence_system();
  return found;
#else
  std::this_thread::yield();
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
#endif
}

WEFT_DETAIL_INLINE void release_to_host(std::uint64_t& word, std::uint64_t stored) {
#ifdef __CUDA_ARCH__
  __threadfence_system();
  *static_cast<volatile std::uint64_t*>(&word) = stored;
#else
  __atomic_store_n(&word, stored, __ATOMIC_RELEASE);
#endif
}

/// Parallel branches may take tickets at once.
WEFT_DETAIL_INLINE std::uint64_t take_ticket(std::uint64_t& count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&count), 1ULL) + 1;
#else
  return ++count;
#endif
}

WEFT_DETAIL_INLINE bool has_room(channel_state& state, const channel_head& head, std::uint64_t places) {
  WEFT_DETAIL_ROLLED
  for (int poll = 0; state.sent - state.answer / 2 >= places; ++poll) {
    if (poll == polls_in_a_run)
      return false;
    state.answer = acquire_from_host(head.answer);
  }
  return true;
}

template <bool WantsAnswer>
struct poll_host {
  static constexpr bool runs_on_cpu = true;

  WEFT_DETAIL_INLINE index_t operator()(channel_state& state, const channel_head& head,
                                        std::uint64_t places) const {
    if (!has_room(state, head, places))
      return host_is_busy;
    return static_cast<index_t>(WantsAnswer ? state.answer % 2 : state.sent % places);
  }
};

struct post_message {
  static constexpr bool runs_on_cpu = true;

  WEFT_DETAIL_INLINE void operator()(channel_state& state, std::uint64_t& tickets, message_head& message,
                                     std::uint64_t launch) const {
    ++state.sent;
    message.launch = launch;
    release_to_host(message.ticket, take_ticket(tickets));
  }
};

template <bool WantsAnswer>
using poll_call = value_call_of<index_t, poll_host<WantsAnswer>, scalar_reference<channel_state>,
                                scalar_reference<const channel_head>, scalar_input<std::uint64_t>>;
using post_call = single_call<post_message, scalar_reference<channel_state>, scalar_reference<std::uint64_t>,
                              scalar_reference<message_head>, scalar_input<std::uint64_t>>;

} // namespace

channel_functions functions_of_channels() {
  return {.find_room = &function_of<poll_call<false>>(),
          .await_answer = &function_of<poll_call<true>>(),
          .post = &function_of<post_call>()};
}

} // namespace weft::detail
