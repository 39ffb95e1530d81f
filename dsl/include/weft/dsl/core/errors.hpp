#pragma once

#include <stdexcept>
#include <string>

namespace weft {

/// The base of everything weft throws. The message names the cause and the remedy.
class error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The workflow or an argument is wrong. Nothing has run and nothing has changed.
class usage_error : public error {
public:
  using error::error;
};

/// A step ended the run. Earlier steps took effect, later ones did not, and the program can run again.
class device_error : public error {
public:
  using error::error;
};

/// A loop wanted more passes than its `.fail_after(n)` allows.
class iteration_limit : public device_error {
public:
  using device_error::device_error;
};

/// The CUDA driver or runtime refused a call.
class cuda_error : public error {
public:
  cuda_error(const std::string& message, int code) : error(message), code_(code) {}

  /// The `cudaError_t` value.
  int code() const noexcept { return code_; }

private:
  int code_;
};

/// A fault in weft itself.
class internal_error : public error {
public:
  explicit internal_error(const std::string& cause)
      : error("internal error: " + cause + "; please report it with the workflow that caused it") {}
};

} // namespace weft
