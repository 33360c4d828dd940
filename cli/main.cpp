// The onchip command: parses the arguments, runs the job and sets the exit status.
#include <algorithm>
#include <csignal>
#include <iostream>
#include <stdexcept>

#include "commands/advise_command.hpp"
#include "commands/inspect_command.hpp"
#include "commands/probe_command.hpp"
#include "common/strings.hpp"

namespace onchip::cli {
namespace {

/// CLI11 reports unknown arguments in reverse order, and only if nothing else is wrong, so the
/// message is built here.
std::string usage_error(const CLI::App& app, const std::string& first,
                        const CLI::ParseError& problem) {
  const std::vector<CLI::App*> commands = app.get_subcommands();
  if (commands.empty() || commands[0]->get_name() != first) {
    return "the first argument must be advise, inspect or probe" +
           (first.empty() ? "" : ", not " + quote(first)) + "\nSee onchip --help.";
  }
  std::string cause = printable(problem.what());
  if (const std::vector<std::string> unknown = app.remaining(true); !unknown.empty()) {
    cause = first + " does not take " + quote(unknown[0]) +
            (first == "inspect" ? "; flags for nvcc follow --" : "");
  }
  return cause + "\nSee onchip " + first + " --help.";
}

int run(int argc, char** argv) {
  CLI::App app("onchip keeps a CUDA kernel's hot data on the chip.", "onchip");
  app.set_version_flag("--version", "onchip " ONCHIP_VERSION_TEXT);
  app.require_subcommand(1);
  advise_command advise(app);
  inspect_command inspect(app);
  probe_command probe(app);

  // Parsing stops at `--`, because CLI11 would take the flags for nvcc after it for file names.
  char** const last = argv + argc;
  const std::string first = argc > 1 ? argv[1] : "";
  char** const dashes = first == "inspect" ? std::find(argv, last, std::string_view("--")) : last;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& problem) {
    throw std::runtime_error(usage_error(app, first, problem));
  }
  const command_result result = [&] {
    if (app.got_subcommand("inspect"))
      return inspect.run({dashes == last ? last : dashes + 1, last});
    return app.got_subcommand("probe") ? probe.run() : advise.run();
  }();
  if (!(std::cout << result.output << std::flush)) {
    throw std::runtime_error("cannot write the report");
  }
  return result.exit_status;
}

}  // namespace
}  // namespace onchip::cli

int main(int argc, char** argv) {
  (void)std::signal(SIGXFSZ, SIG_IGN);  // past a file size limit, a write then fails with an error
  try {
    return onchip::cli::run(argc, argv);
  } catch (const std::exception& problem) {
    const std::string_view message = problem.what();  // the library's errors have the prefix
    std::cerr << (message.starts_with("onchip: ") ? "" : "onchip: ") << message << '\n';
    return onchip::cli::could_not_be_done;
  }
}
