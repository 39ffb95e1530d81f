#include "command_line.hpp"

#include "text_reader.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <charconv>
#include <iostream>
#include <stdexcept>

namespace examples {
namespace {

/// CLI11's own conversion would take a NaN for within any range, and 010 for eight.
template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, const std::string& help, Number& value,
                        Number lowest, Number highest) {
  const auto is_allowed = [=](Number number) { return number >= lowest && number <= highest; };
  const auto set = [=, &value](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !is_allowed(value))
      throw CLI::ValidationError(fmt::format("{} takes a {} from {} to {}, not {}", name,
                                             std::is_integral_v<Number> ? "whole number" : "number", lowest,
                                             highest, quote(text)));
  };
  const std::string described = is_allowed(value) ? fmt::format("{} (default {})", help, value) : help;
  return app.add_option_function<std::string>(name, set, described)->type_name("N");
}

/// An unset shell variable must not silently select a default.
CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& help, std::string& value) {
  return app.add_option(name, value, help)->type_name("")->check([](const std::string& text) {
    return text.empty() ? "it is empty" : "";
  });
}

} // namespace

struct command_line::parser {
  CLI::App app;
  std::string device;
  const CLI::Option* file = nullptr;
  const CLI::Option* latest = nullptr;
  std::vector<const CLI::Option*> without_file;
};

command_line::command_line(const std::string& program, const std::string& summary, bool gpu_only)
    : parser_(std::make_unique<parser>()) {
  CLI::App& app = parser_->app;
  app.name(program)->description(summary)->option_defaults()->take_last();
  if (!gpu_only)
    app.add_option("--device", parser_->device, "where to run (default: the GPU if there is one)")
        ->check(CLI::IsMember({"gpu", "cpu"}));
}

command_line::~command_line() = default;

command_line& command_line::flag(const std::string& name, const std::string& help, bool& value) {
  parser_->app.add_flag(name, value, help)->disable_flag_override();
  return *this;
}

command_line& command_line::option(const std::string& name, const std::string& help, std::string& value) {
  parser_->latest = add_text(parser_->app, name, help, value)->type_name("TEXT");
  return *this;
}

command_line& command_line::option(const std::string& name, const std::string& help, int& value, int lowest,
                                   int highest) {
  parser_->latest = add_number(parser_->app, name, help, value, lowest, highest);
  return *this;
}

command_line& command_line::option(const std::string& name, const std::string& help, double& value,
                                   double lowest, double highest) {
  parser_->latest = add_number(parser_->app, name, help, value, lowest, highest);
  return *this;
}

command_line& command_line::instead_of_file() {
  parser_->without_file.push_back(parser_->latest);
  return *this;
}

command_line& command_line::file(const std::string& name, const std::string& help, std::string& path) {
  parser_->file =
      add_text(parser_->app, name, help, path)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  return *this;
}

command_line& command_line::words(const std::string& name, const std::string& help,
                                  std::vector<std::string>& all) {
  parser_->app.add_option(name, all, help)->type_name("")->take_all();
  return *this;
}

bool command_line::parse(int argc, const char* const* argv) try {
  parser_->app.parse(argc, argv);
  for (const CLI::Option* sizing : parser_->without_file)
    if (sizing->count() > 0 && parser_->file->count() > 0)
      throw CLI::ValidationError(
          fmt::format("{} sizes the built-in problem, and a file has its own size; leave one of them out",
                      sizing->get_name()));
  return true;
} catch (const CLI::CallForHelp&) {
  std::cout << parser_->app.help();
  return false;
} catch (const CLI::ParseError& wrong) {
  throw std::invalid_argument(fmt::format("{}; see '{} --help'", wrong.what(), parser_->app.get_name()));
}

device_choice command_line::device() const {
  if (parser_->device.empty())
    return device_choice::automatic;
  return parser_->device == "gpu" ? device_choice::gpu : device_choice::cpu;
}

} // namespace examples
