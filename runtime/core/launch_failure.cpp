#include "runtime/core/launch_failure.hpp"

#include "lowering/report/labels.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <string>

namespace weft::detail {
namespace {

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    return printable(thrown.what());
  } catch (...) {
    return "an on_host function threw";
  }
}

} // namespace

launch_failure::~launch_failure() {
  if (seen_)
    return;
  try {
    const std::string others = repeats_ == 0 ? "" : fmt::format(" (as did {} later ones)", repeats_.load());
    std::fprintf(stderr, "weft: a launch that nobody waited for failed%s: %s\n", others.c_str(),
                 message_of(error_).c_str());
  } catch (const std::exception&) {
    std::fputs("weft: a launch that nobody waited for failed\n", stderr);
  }
}

std::shared_ptr<launch_failure> failure_log::add(std::exception_ptr error,
                                                 const std::weak_ptr<const void>& handles) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(failures_, [](const auto& failure) { return failure->is_seen(); });
  std::size_t abandoned = 0;
  for (const auto& failure : failures_)
    if (handles.expired() && failure->is_abandoned() && ++abandoned == most_abandoned) {
      failure->add_repeat();
      return failure;
    }
  return failures_.emplace_back(std::make_shared<launch_failure>(std::move(error), handles));
}

std::shared_ptr<launch_failure> failure_log::see_next(const launch_failure* own) {
  const std::scoped_lock lock(mutex_);
  for (const auto& failure : failures_)
    if ((failure.get() == own || failure->is_abandoned()) && failure->mark_as_seen())
      return failure;
  return nullptr;
}

} // namespace weft::detail
