#include "runtime/launch/channel_reader.hpp"

#include "runtime/core/host_errors.hpp"
#include "runtime/core/polling.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {
namespace {

std::uint64_t ticket_of(message_head& message) {
  return std::atomic_ref(message.ticket).load(std::memory_order_acquire);
}

} // namespace

class channel_reader::attended_launch final : public completion {
public:
  attended_launch(std::shared_ptr<channel_reader> reader, std::uint64_t number, launch_record& record)
      : reader_(std::move(reader)), number_(number), record_(record) {
    const std::scoped_lock lock(reader_->mutex_);
    reader_->open_[number_] = this;
    reader_->has_work_.notify_one();
  }

  ~attended_launch() override {
    const std::scoped_lock lock(reader_->mutex_);
    if (const auto found = reader_->open_.find(number_);
        found != reader_->open_.end() && found->second == this)
      reader_->open_.erase(found);
  }

  bool ready() const noexcept override {
    if (!on_device->ready())
      return false;
    const bool is_gone = is_lost();
    const std::scoped_lock lock(reader_->mutex_);
    return is_served(is_gone);
  }

  void wait() const override {
    on_device->wait_quietly();
    const bool is_gone = is_lost();
    std::unique_lock lock(reader_->mutex_);
    // The reader may be pausing, with the last message unread.
    reader_->has_work_.notify_one();
    reader_->delivered_.wait(lock, [&] { return is_served(is_gone); });
    if (thrown)
      std::rethrow_exception(thrown);
    lock.unlock();
    on_device->wait();
  }

  cudaEvent_t event() const noexcept override {
    return reader_->works_in_place_ ? nullptr : on_device->event();
  }
  bool is_lost() const noexcept override { return on_device->is_lost(); }

  void cancel() const { store_shared_word(record_.cancel_requested, std::uint32_t{1}); }

  std::unique_ptr<completion> on_device;
  std::exception_ptr thrown;

private:
  /// A reset takes the rings with it.
  bool is_served(bool is_gone) const {
    if (is_gone && reader_->calling_ == 0)
      reader_->open_.clear();
    return reader_->close_if_served(number_);
  }

  std::shared_ptr<channel_reader> reader_;
  std::uint64_t number_;
  launch_record& record_;
};

message_head& channel_reader::ring::message(std::uint64_t number) const {
  return *reinterpret_cast<message_head*>(start + sizeof(channel_head) +
                                          number % channel->places * channel->message_bytes);
}

channel_reader::channel_reader(const ir& program, std::byte* staging)
    : works_in_place_(program.calls_host_in_place) {
  for (const host_channel& channel : program.channels)
    rings_.push_back({.channel = &channel, .start = staging + channel.offset});
  thread_ = std::thread([this] { read(); });
}

channel_reader::~channel_reader() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  has_work_.notify_one();
  lock.unlock();
  thread_.join();
}

std::shared_ptr<const completion>
channel_reader::attend(std::uint64_t number, launch_record& record,
                       const std::function<std::unique_ptr<completion>()>& start) {
  const auto launch = std::make_shared<attended_launch>(shared_from_this(), number, record);
  launch->on_device = start();
  return launch;
}

void channel_reader::catch_up() {
  std::unique_lock lock(mutex_);
  std::uint64_t latest = 0;
  for (const ring& one : rings_)
    for (std::size_t place = 0; place < one.channel->places; ++place)
      latest = std::max(latest, ticket_of(one.message(place)));
  delivered_.wait(lock, [&] { return next_ticket_ > latest; });
}

channel_reader::ring* channel_reader::next_ring() {
  const auto found = std::ranges::find(rings_, next_ticket_,
                                       [](const ring& one) { return ticket_of(one.message(one.answered)); });
  return found != rings_.end() ? &*found : nullptr;
}

bool channel_reader::close_if_served(std::uint64_t number) {
  if (!open_.contains(number))
    return true;
  // Launches run one after another, so the tickets of one all come before those of the next.
  const ring* const next = calling_ == 0 ? next_ring() : nullptr;
  const std::uint64_t behind = next != nullptr ? next->message(next->answered).launch : calling_;
  if (behind != 0 && behind <= number)
    return false;
  open_.erase(number);
  return true;
}

void channel_reader::deliver(ring& from, std::unique_lock<std::mutex>& lock) {
  message_head& message = from.message(from.answered);
  calling_ = message.launch;
  attended_launch& launch = *open_.at(calling_);
  if (!launch.thrown) {
    std::exception_ptr thrown;
    lock.unlock();
    try {
      from.channel->deliver(reinterpret_cast<std::byte*>(&message));
    } catch (...) {
      thrown = std::current_exception();
      // A cancellation could overtake the answer, and with it what the function wrote.
      if (!from.channel->is_awaited)
        launch.cancel();
    }
    lock.lock();
    launch.thrown = std::move(thrown);
  }
  std::atomic_ref(reinterpret_cast<channel_head*>(from.start)->answer)
      .store(2 * ++from.answered + (launch.thrown ? 1 : 0), std::memory_order_release);
  ++next_ticket_;
  calling_ = 0;
  delivered_.notify_all();
}

void channel_reader::read() {
  in_host_step = true;
  std::unique_lock lock(mutex_);
  for (host_clock::time_point busy_at = host_clock::now(); !is_closing_;) {
    if (open_.empty()) {
      has_work_.wait(lock);
      busy_at = host_clock::now();
    } else if (ring* const next = next_ring()) {
      deliver(*next, lock);
      busy_at = host_clock::now();
    } else if (const host_clock::duration pause = pause_after(host_clock::now() - busy_at);
               pause.count() > 0) {
      has_work_.wait_for(lock, pause);
    } else {
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
}

} // namespace weft::detail
