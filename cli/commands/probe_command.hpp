// The arguments of `onchip probe`.
#pragma once

#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "commands/command.hpp"
#include "common/files.hpp"
#include "common/status_line.hpp"
#include "measure/measure.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {

class probe_command {
 public:
  explicit probe_command(CLI::App& app) {
    constexpr unsigned last_device = 1023;
    CLI::App& command = *app.add_subcommand("probe", "Find out by experiment what a GPU can do");
    auto* device =
        command.add_option("--device", device_, "The GPU, as CUDA numbers them; by default 0")
            ->type_name("N")
            ->transform(whole_number(0, last_device));
    add_profile_option(command, profile_, "Show this instead of measuring")->excludes(device);
    command
        .add_option("--format", format_, "Form of the report; by default text, or as --output ends")
        ->check(CLI::IsMember({"text", "json", "svg"}));
    add_file_option(command, "--output", output_, "Write the report here, whole or not at all");
    command.footer("Example: onchip probe --output my-gpu.json");
  }

  [[nodiscard]] command_result run() const {
    if (profile_ && writes_to(*profile_) && !wants("json")) {
      throw std::runtime_error(
          "--output would replace the profile with its report; name another file");
    }
    std::optional<output_file> file;
    if (output_ && output_ != "-" && !writes_to("/dev/stdout")) file.emplace(*output_);
    const profile found = profile_ ? load_profile(*profile_) : measured();
    const std::string report = wants("json")  ? as_json(found)
                               : wants("svg") ? as_svg(found)
                                              : as_text(found);
    if (!file) return {report};
    file->prepare(report);
    file->commit();
    return {};
  }

 private:
  [[nodiscard]] profile measured() const {
    select_gpu(device_);
    if (const std::string cause = why_no_gpu(); !cause.empty()) {
      throw std::runtime_error("there is no GPU to probe (" + cause +
                               "). --profile shows a stored profile, such as h100 or h200");
    }
    const status_line status;
    std::string last_subject;  // without a terminal, each new subject is printed as a line
    return probe_gpu([&](const std::string& subject, double done) {
      const std::string text =
          "onchip: " + std::to_string(static_cast<int>(100 * done)) + "%, measuring " + subject;
      status.show(text);
      if (!status.is_visible() && subject != last_subject) std::cerr << text << '\n';
      last_subject = subject;
    });
  }

  [[nodiscard]] bool wants(const std::string& format) const {
    return format_ ? format_ == format
                   : CLI::detail::to_lower(output_.value_or("")).ends_with('.' + format);
  }

  [[nodiscard]] bool writes_to(const std::string& name) const {
    std::error_code no_such_file;
    return output_ && std::filesystem::equivalent(*output_, name, no_such_file);
  }

  unsigned device_ = 0;
  std::optional<std::string> profile_;
  std::optional<std::string> format_;
  std::optional<std::string> output_;
};

}  // namespace onchip::cli
