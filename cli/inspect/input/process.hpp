// Runs other programs without a shell, each with a temporary folder that is removed afterwards.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace onchip::cli::input {

class temporary_folder {
 public:
  /// Creates the folder under TMPDIR, or under /tmp if TMPDIR has characters that a shell acts on.
  temporary_folder();
  ~temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// From now on SIGINT, SIGTERM and SIGHUP end the process only once all folders are removed.
  static void delay_signals();

 private:
  std::filesystem::path path_;
};

/// The absolute path of a program. A name without a slash is looked up on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct finished_program {
  bool succeeded = false;
  std::filesystem::path output;  ///< a file in `scratch`, since it may be huge
  std::string errors;
  std::uint64_t peak_bytes = 0;  ///< the peak resident memory
};

/// Runs the program at the path `words[0]` in `directory`, with `scratch` as its TMPDIR.
finished_program run_program(std::vector<std::string> words, const std::filesystem::path& directory,
                             const temporary_folder& scratch);

}  // namespace onchip::cli::input
