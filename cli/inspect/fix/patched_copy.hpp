// A copy of a unit that compiles edited files in place of the user's, which stay untouched.
#pragma once

#include "inspect/fix/fix.hpp"
#include "inspect/input/nvcc_options.hpp"

namespace onchip::cli::fix {

/// The path by which edits know a file: with links resolved, and relative if it is under the
/// current directory.
inline std::string real_path(const std::filesystem::path& file) {
  std::error_code missing;
  return display_path(weakly_canonical(absolute(file), missing));
}

/// Mirrors the unit's files under a temporary folder, the edited ones as new files and the others
/// as links, so that relative includes stay within it. Each include folder is searched there first.
class patched_copy {
 public:
  patched_copy(input::unit original, const std::vector<std::filesystem::path>& files,
               const file_edits& edited)
      : unit_(std::move(original)) {
    for (const std::filesystem::path& file : files) {
      if (file.is_relative() || !exists(file)) continue;
      const std::filesystem::path copy = mirrored(file);
      create_directories(copy.parent_path());
      if (exists(symlink_status(copy))) continue;  // under another spelling
      if (const auto found = edited.find(real_path(file)); found != edited.end()) {
        write_file(copy, found->second.after);
      } else {
        create_symlink(file, copy);
      }
    }
    unit_.file = mirrored(unit_.file);
    for (std::string& header : unit_.flags.headers) {
      if (header.starts_with('/')) header = mirrored(header);
    }
    input::word_list for_host;
    for (const std::string& word : unit_.flags.for_host) {
      for (const input::nvcc_option& option : input::nvcc_options) {
        if (option.treated != input::treatment::folder || !word.starts_with(option.name)) continue;
        for_host.push_back(std::string(option.name) +
                           mirrored(unit_.directory / word.substr(option.name.size())).string());
      }
      for_host.push_back(word);
    }
    unit_.flags.for_host = for_host;
  }

  [[nodiscard]] const input::unit& unit() const { return unit_; }

 private:
  /// The path keeps its spelling, but a `..` at the root stays there, and so within the folder.
  [[nodiscard]] std::filesystem::path mirrored(const std::filesystem::path& file) const {
    std::filesystem::path copy = folder_.path();
    int depth = 0;
    for (const std::filesystem::path& part : file.relative_path()) {
      if (part == "." || (part == ".." && depth == 0)) continue;
      depth += part == ".." ? -1 : 1;
      copy /= part;
    }
    return copy;
  }

  input::temporary_folder folder_;
  input::unit unit_;
};

}  // namespace onchip::cli::fix
