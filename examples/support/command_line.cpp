#include "command_line.hpp"

#include "text_reader.hpp"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace examples {
namespace {

std::string spell(double number) {
  std::ostringstream text;
  // Enough digits for any int.
  text.precision(10);
  text << number;
  return text.str();
}

template <class Number>
bool parse_number(std::string_view text, double lowest, double highest, Number& target) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool valid =
      error == std::errc{} && end == text.data() + text.size() && number >= lowest && number <= highest;
  if (valid)
    target = number;
  return valid;
}

} // namespace

command_line::command_line(std::string program, std::string summary)
    : program_(std::move(program)), summary_(std::move(summary)) {}

command_line& command_line::flag(std::string name, std::string help, bool& value) {
  parameters_.push_back({.name = std::move(name), .help = std::move(help), .target = &value});
  return *this;
}

command_line& command_line::option(std::string name, std::string help, int& value, int lowest, int highest) {
  parameters_.push_back({.name = std::move(name),
                         .help = std::move(help) + " (default " + spell(value) + ")",
                         .target = &value,
                         .lowest = static_cast<double>(lowest),
                         .highest = static_cast<double>(highest)});
  return *this;
}

command_line& command_line::option(std::string name, std::string help, double& value, double lowest,
                                   double highest) {
  parameters_.push_back({.name = std::move(name),
                         .help = std::move(help) + " (default " + spell(value) + ")",
                         .target = &value,
                         .lowest = lowest,
                         .highest = highest});
  return *this;
}

command_line& command_line::instead_of_file() {
  parameters_.back().excludes_file = true;
  return *this;
}

command_line& command_line::file(std::string name, std::string help, std::string& path) {
  file_name_ = std::move(name);
  file_help_ = std::move(help);
  file_path_ = &path;
  return *this;
}

bool command_line::parse(int argc, const char* const* argv) {
  const std::vector<std::string_view> arguments(argv + std::min(argc, 1), argv + argc);
  const auto options_end = std::ranges::find(arguments, "--");
  if (std::any_of(arguments.begin(), options_end,
                  [](auto word) { return word == "--help" || word == "-h"; })) {
    std::cout << help();
    return false;
  }

  bool has_file = false;
  std::string without_file;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (argument == options_end)
      continue;
    if (argument > options_end || !argument->starts_with('-')) {
      set_file(*argument, std::exchange(has_file, true));
      continue;
    }
    const std::size_t equals = argument->find('=');
    const std::string name(argument->substr(0, equals));
    const auto take_value = [&] {
      if (equals != std::string_view::npos)
        return argument->substr(equals + 1);
      if (++argument == options_end)
        refuse(name + " needs a value");
      return *argument;
    };
    const auto declared = std::ranges::find(parameters_, name, &parameter::name);
    if (name == "--device")
      set_device(take_value());
    else if (declared == parameters_.end())
      refuse("unknown option " + quote(*argument));
    else if (!std::holds_alternative<bool*>(declared->target))
      set_number(*declared, take_value());
    else if (equals != std::string_view::npos)
      refuse(name + " takes no value");
    else
      *std::get<bool*>(declared->target) = true;
    if (declared != parameters_.end() && declared->excludes_file)
      without_file = name;
  }
  if (has_file && !without_file.empty())
    refuse(without_file + " sizes the built-in problem, and a file has its own size; leave one of them out");
  return true;
}

std::string command_line::help() const {
  std::vector<std::pair<std::string, std::string>> rows;
  if (file_path_ != nullptr)
    rows.emplace_back(file_name_, file_help_);
  rows.emplace_back("--device gpu|cpu", "where to run (default: the GPU if there is one)");
  for (const parameter& each : parameters_)
    rows.emplace_back(each.name + (std::holds_alternative<bool*>(each.target) ? "" : " N"), each.help);
  rows.emplace_back("--help", "print this and exit");

  std::size_t width = 0;
  for (const auto& row : rows)
    width = std::max(width, row.first.size());
  std::ostringstream text;
  text << "usage: " << program_ << " [options]" << (file_path_ != nullptr ? " [" + file_name_ + "]" : "")
       << "\n\n"
       << summary_ << "\n\n";
  for (const auto& [name, meaning] : rows)
    text << "  " << name << std::string(width - name.size() + 2, ' ') << meaning << '\n';
  return text.str();
}

void command_line::refuse(const std::string& cause) const {
  throw std::invalid_argument(cause + "; see '" + program_ + " --help'");
}

void command_line::set_file(std::string_view path, bool already_set) {
  if (file_path_ == nullptr || already_set)
    refuse("unexpected argument " + quote(path));
  // An unset shell variable must not silently select the built-in problem.
  if (path.empty())
    refuse("the file name is empty");
  *file_path_ = path;
}

void command_line::set_device(std::string_view value) {
  if (value != "gpu" && value != "cpu")
    refuse("--device takes gpu or cpu, not " + quote(value));
  device_ = value == "gpu" ? device_choice::gpu : device_choice::cpu;
}

void command_line::set_number(const parameter& option, std::string_view value) const {
  const bool whole = std::holds_alternative<int*>(option.target);
  const bool valid =
      whole ? parse_number(value, option.lowest, option.highest, *std::get<int*>(option.target))
            : parse_number(value, option.lowest, option.highest, *std::get<double*>(option.target));
  if (!valid)
    refuse(option.name + " takes a " + (whole ? "whole number" : "number") + " from " + spell(option.lowest) +
           " to " + spell(option.highest) + ", not " + quote(value));
}

} // namespace examples
