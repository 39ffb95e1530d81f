#pragma once

#include <weft/dsl/syntax/function_type.hpp>

#include <cstdint>

// How a running kernel hands a step's arguments to a host thread. Each step has a channel: in pinned memory,
// a `channel_head` and then a ring of messages. A message is a `message_head` and then the arguments.
namespace weft::detail {

/// The host writes it.
struct alignas(16) channel_head {
  /// Twice the number of messages that it is done with, and one more if the call for the latest threw or was
  /// dropped.
  std::uint64_t answer;
};

/// The device writes it, and the `ticket` last.
struct alignas(16) message_head {
  /// Counts the messages of all channels of a program, from 1.
  std::uint64_t ticket;
  std::uint64_t launch;
};

/// In device memory. It lasts from launch to launch.
struct channel_state {
  std::uint64_t sent;
  /// The latest `answer` that the device has read.
  std::uint64_t answer;
};

/// What the first two functions below give when they have waited a moment in vain.
inline constexpr index_t host_is_busy = -1;

/// One thread calls each. They are the library's, since a .cpp file can make such a step.
struct channel_functions {
  /// Of the state, the head, and the number of places in the ring: gives the place for the next message.
  const function_type* find_room;
  /// The same, for a ring of one place: gives 1 if the latest call threw or was dropped, and else 0.
  const function_type* await_answer;
  /// Of the state, the program's count of tickets, the message, and the launch's number.
  const function_type* post;
};

channel_functions functions_of_channels();

} // namespace weft::detail
