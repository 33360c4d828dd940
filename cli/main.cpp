// The onchip command: parses the arguments, runs the job and sets the exit status.
#include <algorithm>
#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include "commands/advise_command.hpp"
#include "commands/inspect_command.hpp"
#include "commands/probe_command.hpp"

namespace onchip::cli {
namespace {

int run(int argc, char** argv) {
  CLI::App app("onchip keeps a CUDA kernel's hot data on the chip.", "onchip");
  app.set_version_flag("--version", "onchip " ONCHIP_VERSION_TEXT);
  app.require_subcommand(0, 1);  // at least one is checked below, so that a typo is named first
  advise_command advise(app);
  inspect_command inspect(app);
  probe_command probe(app);

  // CLI11 would take nvcc's flags for files.
  char** const last = argv + argc;
  const bool inspects = argc > 1 && argv[1] == std::string_view("inspect");
  char** const dashes = inspects ? std::find(argv, last, std::string_view("--")) : last;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command, advise, inspect or probe,");
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : could_not_be_done;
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
  (void)std::signal(SIGXFSZ, SIG_IGN);  // so that a file past a size limit is an error to report
  try {
    return onchip::cli::run(argc, argv);
  } catch (const std::exception& problem) {
    const std::string_view message = problem.what();  // the library's errors carry the name already
    std::cerr << (message.starts_with("onchip: ") ? "" : "onchip: ") << message << '\n';
    return onchip::cli::could_not_be_done;
  }
}
