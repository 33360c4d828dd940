#include "inspect/input/units.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "common/files.hpp"
#include "common/strings.hpp"

namespace onchip::cli::input {
namespace {

std::string first_bytes(const std::filesystem::path& file) {
  if (is_directory(file)) {
    throw std::runtime_error("is a folder; name its files, or a compile_commands.json");
  }
  if (is_other(file)) throw std::runtime_error("is not a regular file");
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category());
  std::string bytes(8, '\0');
  if (in.read(bytes.data(), std::ssize(bytes)).gcount() == 0) throw std::runtime_error("is empty");
  return bytes;
}

bool has_extension(const std::filesystem::path& file, const char* extension) {
  return strcasecmp(file.extension().c_str(), extension) == 0;
}

bool is_binary(const std::string& start) {
  constexpr std::string_view elf = "\177ELF";
  constexpr std::string_view fatbin = "\x50\xed\x55\xba";
  return start.starts_with(elf) || start.starts_with(fatbin) || start == "!<arch>\n" ||
         start == "!<thin>\n";
}

unit refused(const std::filesystem::path& file, const std::string& why) {
  return {
      .kind = unit_kind::refused, .file = file, .directory = file.parent_path(), .refusal = why};
}

/// Kokkos and Trilinos compile C++ as CUDA through the script `nvcc_wrapper`. It may hide behind
/// mpicxx or a compiler launcher, and then only nvcc's flags give it away.
bool is_wrapped(const word_list& words, const std::filesystem::path& file) {
  constexpr std::array extensions{".cpp", ".cxx", ".cc", ".C", ".c++", ".cu"};
  const auto is_nvccs = [](const std::string& word) {
    return word.starts_with("-arch=sm_") || (word.starts_with("sm_") && !is_one_of('.', word)) ||
           word.starts_with("-gencode") || word.ends_with("-extended-lambda") ||
           std::filesystem::path(word).filename() == "nvcc_wrapper";
  };
  const std::string program = std::filesystem::path(words[0]).filename();
  return program != "nvcc" && std::ranges::count(extensions, file.extension().string()) > 0 &&
         std::ranges::count(words, "--host-only") == 0 && std::ranges::any_of(words, is_nvccs);
}

/// Whether the flags make any file CUDA, as nvcc or clang spells it.
bool forces_cuda(const word_list& words) {
  const std::string line = fmt::format("{} ", fmt::join(words, " "));
  return std::ranges::any_of(
      std::array{"-x cu ", "-x=cu ", "-x cuda ", "-xcuda "},
      [&](const char* flag) { return line.find(flag) != std::string::npos; });
}

std::optional<unit> unit_of(const nlohmann::json& entry, const std::filesystem::path& database) {
  const auto directory = database.parent_path() / entry.at("directory").get<std::string>();
  const auto file = directory / entry.at("file").get<std::string>();
  word_list words;
  std::string problem;
  try {
    words = entry.contains("arguments") ? entry.at("arguments").get<word_list>()
                                        : split_command(entry.at("command").get<std::string>());
  } catch (const std::runtime_error& unsplittable) {  // it matters only if the entry is CUDA
    problem = fmt::format("its command cannot be read: {}", unsplittable.what());
    std::istringstream command(entry.at("command").get<std::string>());
    words.assign(std::istream_iterator<std::string>(command), {});
  }
  while (!words.empty() && words[0].ends_with("ccache")) words.erase(words.begin());
  if (words.empty()) throw std::runtime_error("the command is empty");
  const bool wrapped = is_wrapped(words, file);
  const bool is_cuda = file.extension() == ".cu" || forces_cuda(words) || wrapped;
  const bool by_nvcc = std::filesystem::path(words[0]).filename() == "nvcc";
  if (!is_cuda && (!by_nvcc || !problem.empty())) return std::nullopt;
  if (!problem.empty()) return refused(file, problem);
  if (!wrapped && !by_nvcc) {
    return refused(
        file, fmt::format("is compiled by {}, and only nvcc is run; name a .ptx file made from it",
                          quote(words[0])));
  }
  try {
    const flag_origin origin = wrapped ? flag_origin::wrapper : flag_origin::database;
    const nvcc_flags flags = sort_flags({words.begin() + 1, words.end()}, origin, directory);
    if (!is_cuda && !flags.is_cuda) return std::nullopt;  // an options file may have -x cu
    const std::string nvcc = wrapped || words[0] == "nvcc" ? "" : directory / words[0];
    return unit{unit_kind::source, file, directory, nvcc, flags, /*is_from_database=*/true};
  } catch (const std::runtime_error& bad_flags) {
    return refused(file, bad_flags.what());
  }
}

/// Reads the CUDA entries of a compilation database. Throws if the file as a whole is unusable.
std::vector<unit> read_compile_commands(const std::filesystem::path& database) {
  constexpr std::size_t max_damaged = 100;
  const nlohmann::json entries = read_json(database);
  if (!entries.is_array()) {
    throw std::runtime_error("is not a compilation database, which is an array of entries");
  }
  std::vector<unit> units;
  for (std::size_t k = 0, damaged = 0; k < entries.size(); ++k) {
    try {
      if (std::optional<unit> found = unit_of(entries[k], database)) units.push_back(*found);
    } catch (const std::exception& problem) {
      units.push_back(refused(database, fmt::format("entry {}: {}", k + 1, cause_of(problem))));
      if (++damaged > max_damaged)
        throw std::runtime_error(units.back().refusal + ", and 100 more are damaged");
    }
  }
  if (units.empty()) throw std::runtime_error("has no entry that compiles CUDA");
  return units;
}

}  // namespace

std::vector<unit> units_of(const std::string& name, bool is_cuda) {
  const std::filesystem::path here = std::filesystem::current_path();
  const std::filesystem::path file = here / name;
  try {
    if (is_binary(first_bytes(file))) return {{unit_kind::binary, file, here}};
    if (has_extension(file, ".ptx")) return {{unit_kind::ptx, file, here}};
    if (has_extension(file, ".json")) return read_compile_commands(file);
    if (has_extension(file, ".cu") || is_cuda) return {{unit_kind::source, file, here}};
    throw std::runtime_error(
        "is not a .cu or .ptx file, a compile_commands.json, an object, a library or a program; "
        "for CUDA under another name, add -- -x cu");
  } catch (const std::runtime_error& problem) {
    return {refused(file, problem.what())};
  }
}

}  // namespace onchip::cli::input
