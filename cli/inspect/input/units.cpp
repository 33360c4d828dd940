#include "inspect/input/units.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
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

std::string program_name(const std::filesystem::path& program) { return program.filename(); }

/// Returns an entry's command line, without a leading compiler cache.
word_list command_of(const nlohmann::json& entry) {
  word_list words = entry.contains("arguments")
                        ? entry.at("arguments").get<word_list>()
                        : split_command(entry.at("command").get<std::string>());
  while (!words.empty() && words[0].ends_with("ccache")) words.erase(words.begin());
  if (words.empty()) throw std::runtime_error("the command is empty");
  return words;
}

bool forces_cuda(const word_list& words) {
  for (std::size_t k = 1; k < words.size(); ++k) {
    const bool apart = words[k - 1] == "-x" || words[k - 1] == "--x";
    const std::string flag = apart ? "-x=" + words[k] : words[k];
    if (flag == "-x=cu" || flag == "--x=cu" || flag == "-x=cuda" || flag == "-xcuda") return true;
  }
  return false;
}

std::optional<unit> unit_of(const nlohmann::json& entry, const std::filesystem::path& database) {
  const auto directory = database.parent_path() / entry.at("directory").get<std::string>();
  const auto file = directory / entry.at("file").get<std::string>();
  const word_list words = command_of(entry);
  if (file.extension() != ".cu" && !forces_cuda(words)) return std::nullopt;

  unit result{unit_kind::source, file, directory};
  try {
    if (program_name(words[0]) != "nvcc") {
      throw std::runtime_error(
          fmt::format("is compiled by {}, and only nvcc is run; name a .ptx file made from it",
                      quote(words[0])));
    }
    if (words[0] != "nvcc") result.nvcc = directory / words[0];
    result.flags = sort_flags({words.begin() + 1, words.end()}, flag_origin::database, directory);
  } catch (const std::runtime_error& problem) {
    result.kind = unit_kind::refused;
    result.refusal = problem.what();
  }
  return result;
}

/// Reads the CUDA entries of a compilation database. Throws if the file as a whole is unusable.
std::vector<unit> read_compile_commands(const std::filesystem::path& database) {
  const nlohmann::json entries = read_json(database);
  if (!entries.is_array()) {
    throw std::runtime_error("is not a compilation database, which is an array of entries");
  }
  std::vector<unit> units;
  for (std::size_t k = 0; k < entries.size(); ++k) {
    try {
      if (std::optional<unit> found = unit_of(entries[k], database)) units.push_back(*found);
    } catch (const std::exception& problem) {
      throw std::runtime_error(fmt::format("entry {}: {}", k + 1, cause_of(problem)));
    }
  }
  if (units.empty()) throw std::runtime_error("has no entry that compiles CUDA");
  return units;
}

}  // namespace

std::vector<unit> units_of(const std::string& name) {
  const std::filesystem::path here = std::filesystem::current_path();
  const std::filesystem::path file = here / name;
  try {
    if (is_binary(first_bytes(file))) return {{unit_kind::binary, file, here}};
    if (has_extension(file, ".cu")) return {{unit_kind::source, file, here}};
    if (has_extension(file, ".ptx")) return {{unit_kind::ptx, file, here}};
    if (has_extension(file, ".json")) return read_compile_commands(file);
    throw std::runtime_error(
        "is not a .cu or .ptx file, a compile_commands.json, an object, a library or a program");
  } catch (const std::runtime_error& problem) {
    return {
        {.kind = unit_kind::refused, .file = file, .directory = here, .refusal = problem.what()}};
  }
}

}  // namespace onchip::cli::input
