#include "inspect/input/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "common/files.hpp"
#include "inspect/input/shell_words.hpp"

namespace onchip::cli::input {
namespace {

std::atomic<int> live_folders;
std::atomic<int> delayed_signal;

void end_if_signalled_and_clean() {
  if (delayed_signal == 0 || live_folders > 0) return;
  std::signal(delayed_signal, SIG_DFL);
  std::raise(delayed_signal);
}

void count_out() {
  --live_folders;
  end_if_signalled_and_clean();
}

constexpr std::size_t max_error_bytes = std::size_t{64} << 20;

std::optional<std::filesystem::path> if_runnable(const std::filesystem::path& file) {
  if (access(file.c_str(), X_OK) != 0 || is_directory(file)) return std::nullopt;
  return absolute(file);
}

}  // namespace

temporary_folder::temporary_folder() {
  const std::string preferred = canonical(std::filesystem::temp_directory_path());
  std::string name = (std::ranges::all_of(preferred, is_plain) ? preferred : "/tmp");
  name += "/onchip-XXXXXX";
  ++live_folders;  // before mkdtemp, so that a signal cannot leave the folder behind
  if (delayed_signal != 0 || mkdtemp(name.data()) == nullptr) {
    const int error = delayed_signal != 0 ? EINTR : errno;
    count_out();
    throw std::system_error(error, std::generic_category(), "cannot make a temporary folder");
  }
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code nothing_to_be_done;
  remove_all(path_, nothing_to_be_done);
  count_out();
}

void temporary_folder::delay_signals() {
  const auto on_signal = [](int number) {
    delayed_signal = number;
    end_if_signalled_and_clean();
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return if_runnable(name);
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (auto found = if_runnable(std::filesystem::path(folder) / name)) return found;
  }
  return std::nullopt;
}

finished_program run_program(std::vector<std::string> words, const std::filesystem::path& directory,
                             const temporary_folder& scratch) {
  const std::filesystem::path output = scratch.path() / "stdout";
  const std::filesystem::path errors = scratch.path() / "stderr";
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::string tmpdir = "TMPDIR=" + scratch.path().string();
  std::vector<char*> variables{tmpdir.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  constexpr int anew = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), anew, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), anew, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  pid_t child = 0;
  int error =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  rusage used{};
  if (error == 0 && wait4(child, &status, 0, &used) != child) error = errno;
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot run {} in {}", words[0], directory.string()));
  }
  std::string text = read_file(errors, max_error_bytes);
  if (WIFSIGNALED(status)) text += fmt::format("ended by signal {}", WTERMSIG(status));
  text.erase(text.find_last_not_of('\n') + 1);
  return {status == 0, output, text, static_cast<std::uint64_t>(used.ru_maxrss) * 1024};
}

}  // namespace onchip::cli::input
