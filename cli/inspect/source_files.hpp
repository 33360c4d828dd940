// Caches the lines of the user's source files, for ignore comments, excerpts and names.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace onchip::cli {

class source_files {
 public:
  /// Empty if there is no such line. PTX may come from another machine, and name any path.
  std::string_view line(const std::string& file, unsigned number) {
    const auto [entry, is_new] = files_.try_emplace(file);
    std::vector<std::string>& lines = entry->second;
    std::error_code no_regular_file;  // on an error, file_size returns the largest number
    if (is_new && std::filesystem::file_size(file, no_regular_file) <= max_bytes) {
      std::ifstream in(file);
      for (std::string text; std::getline(in, text);) lines.push_back(text);
    }
    return number >= 1 && number <= lines.size() ? lines[number - 1] : std::string_view();
  }

 private:
  static constexpr std::uintmax_t max_bytes = std::uintmax_t{64} << 20;

  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace onchip::cli
