// The onchip command: parses the arguments, runs the job and sets the exit status.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "advise/advise.hpp"
#include "advise/indices.hpp"

namespace onchip::cli {
namespace {

constexpr int could_not_be_done = 2;

/// Decimal only. Left alone, CLI11 reads 0100 as octal and wraps a negative number.
CLI::Validator count_up_to(std::uint64_t most) {
  const auto normalise = [most](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const char* const last = text.data() + text.size();
    if (std::from_chars(text.data(), last, value).ptr != last || value < 1 || value > most) {
      return "must be a whole number from 1 to " + std::to_string(most);
    }
    text = std::to_string(value);
    return {};
  };
  return {normalise, ""};
}

class advise_command {
 public:
  explicit advise_command(CLI::App& app) {
    std::vector<std::string> types;
    types.reserve(entry_types.size());
    for (const entry_type& type : entry_types) types.emplace_back(type.name);

    CLI::App& command = *app.add_subcommand("advise", "Say where a read-only table should live");
    command.add_option("--entries", asked_.entries, "Entries in the table")
        ->required()
        ->transform(count_up_to(max_entries));
    command.add_option("--type", type_, "Type of an entry")
        ->check(CLI::IsMember(types))
        ->capture_default_str();
    auto* pattern =
        command.add_option("--pattern", asked_.pattern, "How the lanes of a warp read it")
            ->check(
                CLI::IsMember(std::vector<std::string>(pattern_names.begin(), pattern_names.end())))
            ->default_val("random");
    command.add_option("--indices", asked_.file, "A .npy file of indices, 32 to a warp")
        ->type_name("FILE")
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; })
        ->excludes(pattern);
    command
        .add_option("--reads-per-block", asked_.reads_per_block,
                    "Reads by all threads of a block; by default enough to repay staging")
        ->transform(count_up_to(max_block_reads));
    command.add_option("--format", format_, "Form of the report")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
    command.footer("Example: onchip advise --entries 256 --type u8 --indices photograph.npy");
  }

  [[nodiscard]] std::string run() {
    asked_.type = *std::ranges::find(entry_types, type_, &entry_type::name);
    const advice answer = advise(asked_);
    return format_ == "json" ? json_report(answer) : text_report(answer);
  }

 private:
  question asked_;
  std::string type_ = "f32";
  std::string format_ = "text";
};

int run(int argc, char** argv) {
  CLI::App app("onchip keeps a CUDA kernel's hot data on the chip.", "onchip");
  app.set_version_flag("--version", "onchip " ONCHIP_VERSION);
  app.require_subcommand(0, 1);  // at least one is checked below, so that a typo is named first
  advise_command advise(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, such as advise,");
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : could_not_be_done;
  }
  if (!(std::cout << advise.run() << std::flush)) {
    throw std::runtime_error("cannot write the report");
  }
  return 0;
}

}  // namespace
}  // namespace onchip::cli

int main(int argc, char** argv) {
  try {
    return onchip::cli::run(argc, argv);
  } catch (const std::exception& problem) {
    const std::string_view message = problem.what();  // the library's errors carry the name already
    std::cerr << (message.starts_with("onchip: ") ? "" : "onchip: ") << message << '\n';
    return onchip::cli::could_not_be_done;
  }
}
