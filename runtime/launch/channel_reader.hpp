#pragma once

#include "lowering/ir/ir.hpp"
#include "runtime/core/completion.hpp"

#include <weft/dsl/steps/channel.hpp>

#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace weft::detail {

/// The thread that calls the host functions of one program's channels, in the order of their tickets. It
/// never calls CUDA, and touches the program only while a launch is open.
class channel_reader : public std::enable_shared_from_this<channel_reader> {
public:
  channel_reader(const ir& program, std::byte* staging);
  ~channel_reader();

  /// Calls `start` for the launch `number`. The end that it gives also waits for the launch's calls, and
  /// throws what one of them threw.
  std::shared_ptr<const completion> attend(std::uint64_t number, launch_record& record,
                                           const std::function<std::unique_ptr<completion>()>& start);

  /// Waits for the calls of all messages that have been posted.
  void catch_up();

private:
  class attended_launch;

  struct ring {
    const host_channel* channel;
    std::byte* start;
    /// How many of its messages the host is done with.
    std::uint64_t answered = 0;

    message_head& message(std::uint64_t number) const;
  };

  void read();
  void deliver(ring& from, std::unique_lock<std::mutex>& lock);
  /// The ring that has the next ticket, if that has been posted.
  ring* next_ring();
  /// For a launch that has ended on the device: whether all its calls have too. If so, it is closed.
  bool close_if_served(std::uint64_t number);

  bool works_in_place_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable delivered_;
  std::vector<ring> rings_;
  std::map<std::uint64_t, attended_launch*> open_;
  std::uint64_t next_ticket_ = 1;
  /// The launch whose function is running, or zero.
  std::uint64_t calling_ = 0;
  bool is_closing_ = false;
  std::thread thread_;
};

} // namespace weft::detail
