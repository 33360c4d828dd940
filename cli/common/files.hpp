// Reads and writes whole files. An error in reading gives the cause, and the caller adds the name.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace onchip::cli {

inline constexpr std::size_t max_json_bytes = std::size_t{128} << 20;
inline constexpr int max_json_depth = 64;

struct file_closer {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using open_file = std::unique_ptr<std::FILE, file_closer>;

std::string read_file(const std::filesystem::path& file, std::size_t max_bytes);

/// For a file that nothing else uses yet.
void write_file(const std::filesystem::path& file, std::string_view text);

nlohmann::json read_json(const std::filesystem::path& file, std::size_t max_bytes = max_json_bytes);

/// Returns an error's message. One from nlohmann-json loses its error code and is cut to 200 bytes.
std::string cause_of(const std::exception& problem);

/// A file that is replaced atomically. Errors give its name and the cause.
class output_file {
 public:
  /// Checks that the file can be written, so that no work is done in vain. It changes nothing.
  explicit output_file(std::string name);

  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  /// Writes a new file beside the old, with its permissions. A device or pipe is written directly.
  void prepare(std::string_view text);

  /// Renames the new file over the old. Without this call, the new file is removed.
  void commit();

 private:
  void check(bool succeeded) const;

  std::string name_;
  std::string target_;  // the name with symbolic links resolved; empty for a device or a pipe
  std::string temporary_;
};

/// Normalises an absolute path, and makes it relative if it lies under the current directory.
std::string display_path(const std::filesystem::path& file);

}  // namespace onchip::cli
