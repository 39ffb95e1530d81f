#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace examples {

/// What `--device` asked for; `automatic` means the GPU if there is one.
enum class device_choice : std::uint8_t { automatic, gpu, cpu };

/// A program's arguments, read by CLI11. This class keeps its headers from nvcc, which is slow on them.
/// Declared variables hold their defaults, and must live until `parse` returns.
class command_line {
public:
  /// It has `--help`, and `--device gpu|cpu` unless the program is `gpu_only`.
  command_line(const std::string& program, const std::string& summary, bool gpu_only = false);
  ~command_line();

  /// `name` includes its dashes.
  command_line& flag(const std::string& name, const std::string& help, bool& value);
  command_line& option(const std::string& name, const std::string& help, std::string& value);

  /// Both bounds are allowed. The help gives the default, if that is within them.
  command_line& option(const std::string& name, const std::string& help, int& value, int lowest, int highest);
  command_line& option(const std::string& name, const std::string& help, double& value, double lowest,
                       double highest);

  /// Marks the latest option as shaping the built-in problem, so that it is refused together with a file.
  command_line& instead_of_file();

  /// These allow one positional argument, or any number, which the help calls `name`.
  command_line& file(const std::string& name, const std::string& help, std::string& path);
  command_line& words(const std::string& name, const std::string& help, std::vector<std::string>& all);

  /// Returns false after printing the help, when the program should stop with status 0. Throws
  /// `std::invalid_argument` on bad usage.
  [[nodiscard]] bool parse(int argc, const char* const* argv);

  device_choice device() const;

private:
  struct parser;
  std::unique_ptr<parser> parser_;
};

} // namespace examples
