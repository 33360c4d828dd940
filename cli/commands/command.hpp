// Each subcommand is a class whose constructor declares its options to CLI11, and whose `run`
// returns the report and the exit status. This file has the option types that they share.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

namespace onchip::cli {

inline constexpr int has_warnings = 1;
inline constexpr int could_not_be_done = 2;

struct command_result {
  std::string output;
  int exit_status = 0;
};

/// Accepts only decimal. By default CLI11 would read 0100 as octal and wrap a negative number.
inline CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
  const auto normalise = [least, most](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const char* const last = text.data() + text.size();
    const auto [end, problem] = std::from_chars(text.data(), last, value);
    if (end != last || problem != std::errc{} || value < least || value > most) {
      return "must be a whole number from " + std::to_string(least) + " to " + std::to_string(most);
    }
    text = std::to_string(value);
    return {};
  };
  return {normalise, ""};
}

inline CLI::Option* add_file_option(CLI::App& command, const std::string& option,
                                    std::optional<std::string>& name, const std::string& help) {
  return command.add_option(option, name, help)
      ->type_name("FILE")
      ->check([](const std::string& given) { return given.empty() ? "the name is empty" : ""; });
}

inline CLI::Option* add_profile_option(CLI::App& command, std::optional<std::string>& name,
                                       const std::string& use) {
  return add_file_option(command, "--profile", name,
                         use + ": a file from onchip probe, h100 or h200");
}

}  // namespace onchip::cli
