// The arguments of `onchip inspect`.
#pragma once

#include <algorithm>
#include <thread>
#include <vector>

#include "commands/command.hpp"
#include "inspect/fix/fix.hpp"
#include "inspect/input/process.hpp"
#include "inspect/inspect.hpp"

namespace onchip::cli {

class inspect_command {
 public:
  explicit inspect_command(CLI::App& app) {
    constexpr unsigned max_jobs = 1024;
    request_.jobs = std::max(std::thread::hardware_concurrency(), 1U);

    CLI::App& command = *app.add_subcommand("inspect", "Find slow table reads in CUDA code");
    command
        .add_option("FILE", request_.files,
                    ".cu, .ptx, compile_commands.json, or an object, library or program")
        ->type_name("")
        ->required();
    command
        .add_option("--block", blocks_,
                    "Shape of a block, for all kernels or those that match; may repeat")
        ->type_name("[KERNEL=]X[,Y[,Z]]")
        ->allow_extra_args(false);
    command.add_option("--format", format_, "Form of the report; diff gives only the fixes")
        ->check(CLI::IsMember({"text", "json", "sarif", "diff"}))
        ->capture_default_str();
    command.add_flag("--fix", request_.applies_edits, "Apply the fixes, and report what remains");
    add_file_option(command, "--baseline", request_.baseline,
                    "An earlier JSON report, whose findings are silenced");
    add_profile_option(command, request_.profile, "Give costs for this GPU");
    command.add_option("--jobs", request_.jobs, "Files at a time; by default one for each core")
        ->type_name("N")
        ->transform(whole_number(1, max_jobs));
    command.footer(
        "Flags for nvcc follow --. The exit status is 1 after a warning and 2 after a failure.\n\n"
        "Example: onchip inspect kernels.cu --block 256 -- -arch=sm_90 -Iinclude");
  }

  [[nodiscard]] command_result run(std::vector<std::string> nvcc_flags) {
    for (const std::string& block : blocks_) add_block_option(request_.shapes, block);
    request_.nvcc_flags = std::move(nvcc_flags);
    if (request_.applies_edits && format_ == "diff") {
      throw std::runtime_error("--format diff changes nothing, so it cannot go with --fix");
    }
    request_.finds_edits = request_.applies_edits || format_ == "diff" || format_ == "sarif";
    input::temporary_folder::delay_signals();

    const report::summary all = inspect(request_);
    const int status = all.count(level::warning) > 0 ? has_warnings : 0;
    return {format_ == "sarif"  ? as_sarif(all, ONCHIP_VERSION_TEXT)
            : format_ == "diff" ? fix::as_diff(fix::edited_files(all.findings))
            : format_ == "json" ? as_json(all)
                                : as_text(all),
            all.failures.empty() ? status : could_not_be_done};
  }

 private:
  inspect_request request_;
  std::vector<std::string> blocks_;
  std::string format_ = "text";
};

}  // namespace onchip::cli
