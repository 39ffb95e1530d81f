#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace examples {

/// What `--device` asked for; `automatic` means the GPU if there is one.
enum class device_choice : std::uint8_t { automatic, gpu, cpu };

/// An example's arguments. `--help` and `--device gpu|cpu` are built in, and `--name=value` works wherever
/// `--name value` does. Declared variables hold their defaults, and must live until `parse` returns.
class command_line {
public:
  command_line(std::string program, std::string summary);

  /// `name` includes its dashes.
  command_line& flag(std::string name, std::string help, bool& value);

  /// Both bounds are allowed.
  command_line& option(std::string name, std::string help, int& value, int lowest, int highest);
  command_line& option(std::string name, std::string help, double& value, double lowest, double highest);

  /// Marks the latest option as shaping the built-in problem, so that it is refused together with a file.
  command_line& instead_of_file();

  /// Allows one positional argument, which the help calls `name`.
  command_line& file(std::string name, std::string help, std::string& path);

  /// Returns false after printing the help, when the program should stop with status 0. Throws
  /// `std::invalid_argument` on bad usage.
  [[nodiscard]] bool parse(int argc, const char* const* argv);

  device_choice device() const { return device_; }
  std::string help() const;

private:
  struct parameter {
    std::string name;
    std::string help;
    std::variant<bool*, int*, double*> target;
    double lowest = 0;
    double highest = 0;
    bool excludes_file = false;
  };

  [[noreturn]] void refuse(const std::string& cause) const;
  void set_file(std::string_view path, bool already_set);
  void set_device(std::string_view value);
  void set_number(const parameter& option, std::string_view value) const;

  std::string program_;
  std::string summary_;
  std::vector<parameter> parameters_;
  std::string file_name_;
  std::string file_help_;
  std::string* file_path_ = nullptr;
  device_choice device_ = device_choice::automatic;
};

} // namespace examples
