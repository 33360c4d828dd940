#include "inspect/input/nvcc_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <utility>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/input/nvcc_options.hpp"

namespace onchip::cli::input {
namespace {

constexpr std::size_t max_options_bytes = std::size_t{1} << 20;
constexpr int max_options_depth = 16;

/// Parses `-name`, `-name=value` and, for macros and folders, `-namevalue`.
std::pair<const nvcc_option*, std::optional<std::string>> recognise(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  for (const nvcc_option& option : nvcc_options) {
    if (name == option.name || name == option.long_name) {
      return {&option, name == word ? std::nullopt : std::optional(word.substr(name.size() + 1))};
    }
    const bool joins = option.treated == treatment::macro || option.treated == treatment::folder;
    if (joins && word.starts_with(option.name)) return {&option, word.substr(option.name.size())};
  }
  return {};
}

/// Orders `native` before `sm_90`, that before `sm_90a`, and that before `compute_100`.
std::pair<long, std::string> architecture_order(const std::string& architecture) {
  char* suffix = nullptr;
  const long number = std::strtol(architecture.c_str() + architecture.find('_') + 1, &suffix, 10);
  return {number, suffix};
}

// NOLINTBEGIN(misc-no-recursion): options files and -Xcompiler hold options, to a limited depth
class flag_sorter {
 public:
  flag_sorter(flag_origin origin, std::filesystem::path directory)
      : origin_(origin), directory_(std::move(directory)) {}

  void add(const word_list& words) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      auto [option, value] = recognise(*word);
      if (option == nullptr) {
        add_unknown(*word);
        continue;
      }
      if (option->has_value && !value) {
        if (++word == words.end()) throw std::runtime_error(words.back() + " needs a value");
        value = *word;
      }
      add_known(*option, value.value_or(""));
    }
  }

  /// An option and its value may come in separate lists, so the lists are sorted together.
  nvcc_flags finish() && {
    const word_list for_nvcc = flags_.for_nvcc;  // the host compiler's -std must not reach nvcc
    for (word_list words; !host_words_.empty(); words.clear()) {
      words.swap(host_words_);
      if (++depth_ > max_options_depth)
        throw std::runtime_error("options files include each other");
      origin_ == flag_origin::user ? add_users_host_words(words) : add(words);
    }
    flags_.for_nvcc = for_nvcc;
    return std::move(flags_);
  }

 private:
  void add_unknown(const std::string& word) {
    const auto starts_word = [&](std::string_view start) { return word.starts_with(start); };
    if (std::ranges::any_of(preprocessor_options, starts_word)) {
      flags_.for_host.push_back(word);
    } else if (origin_ == flag_origin::user) {
      flags_.for_nvcc.push_back(word);
    }
  }

  void add_known(const nvcc_option& option, const std::string& value) {
    const std::string name(option.name);
    switch (option.treated) {
      case treatment::keep:
        flags_.for_nvcc.push_back(
            option.has_value
                ? name + '=' + (name == "-std" ? replace_all(value, "gnu++", "c++") : value)
                : name);
        break;
      case treatment::drop: flags_.is_cuda |= name == "-x" && value == "cu"; break;
      case treatment::macro:
        for (const std::string& macro :
             origin_ == flag_origin::wrapper ? word_list{value} : split_list(value))
          flags_.for_host.push_back(name + macro);
        break;
      case treatment::folder:
        for (const std::string& folder : paths_in(value)) flags_.for_host.push_back(name + folder);
        break;
      case treatment::header:
        for (const std::string& header : paths_in(value)) flags_.headers.push_back(header);
        break;
      case treatment::host_list:
        std::ranges::move(split_command(fmt::to_string(fmt::join(split_list(value), " "))),
                          std::back_inserter(host_words_));
        break;
      case treatment::options_file:
        for (const std::string& file : paths_in(value)) add_nested(options_in(file));
        break;
      case treatment::architecture: add_architecture(value); break;
      case treatment::relocatable: flags_.for_nvcc.emplace_back("-rdc=true"); break;
    }
  }

  void add_nested(const word_list& words) {
    if (++depth_ > max_options_depth) throw std::runtime_error("options files include each other");
    add(words);
    --depth_;
  }

  /// Passes everything on, but joins each folder to its option and makes it absolute.
  void add_users_host_words(const word_list& words) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      const auto [option, value] = recognise(*word);
      if (option == nullptr || option->treated != treatment::folder ||
          (!value && word + 1 == words.end())) {
        flags_.for_host.push_back(*word);
      } else {
        add_known(*option, value ? *value : *++word);
      }
    }
  }

  /// Takes `sm_90` as well as `arch=compute_90,code=[compute_90,sm_90]`.
  void add_architecture(std::string name) {
    if (const std::size_t at = name.find("arch="); at != std::string::npos) {
      name = name.substr(at + 5, name.find_first_of(",\"", at) - at - 5);
    }
    if (name.starts_with("lto_")) name.replace(0, 3, "compute");
    if (name == "all" || name == "all-major") return;
    if (architecture_order(name) >= architecture_order(flags_.architecture))
      flags_.architecture = name;
  }

  /// Paths that exist become absolute. Others are kept, since a header may be on the include path.
  [[nodiscard]] word_list paths_in(const std::string& list) const {
    std::error_code missing;
    if (exists(directory_ / list, missing)) return {directory_ / list};
    word_list paths = split_list(list);
    for (std::string& path : paths) {
      std::erase(path, '"');
      if (exists(directory_ / path, missing)) path = directory_ / path;
    }
    return paths;
  }

  [[nodiscard]] word_list options_in(const std::string& file) const {
    try {
      return split_command(read_file(directory_ / file, max_options_bytes));
    } catch (const std::runtime_error& problem) {
      throw std::runtime_error(fmt::format("options file {}: {}", quote(file), problem.what()));
    }
  }

  flag_origin origin_;
  std::filesystem::path directory_;
  int depth_ = 0;
  word_list host_words_;  // from -Xcompiler
  nvcc_flags flags_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void nvcc_flags::append(const nvcc_flags& later) {
  for_nvcc.insert(for_nvcc.end(), later.for_nvcc.begin(), later.for_nvcc.end());
  for_host.insert(for_host.end(), later.for_host.begin(), later.for_host.end());
  headers.insert(headers.end(), later.headers.begin(), later.headers.end());
  if (!later.architecture.empty()) architecture = later.architecture;
}

nvcc_flags sort_flags(const word_list& words, flag_origin origin,
                      const std::filesystem::path& directory) {
  flag_sorter sorter(origin, directory);
  sorter.add(words);
  const nvcc_flags flags = std::move(sorter).finish();
  for (const std::string& word : flags.for_nvcc) refuse_shell_syntax(word, " =,:@%");
  refuse_shell_syntax(flags.architecture, "");
  return flags;
}

void refuse_shell_syntax(const std::string& word, std::string_view harmless) {
  for (const char c : word) {
    if (is_plain(c) || is_one_of(c, harmless)) continue;
    throw std::runtime_error(fmt::format("nvcc would hand the character {} in {} to a shell",
                                         quote({&c, 1}), quote(word)));
  }
}

}  // namespace onchip::cli::input
