#include "common/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <system_error>

#include "common/strings.hpp"

namespace onchip::cli {
namespace {

/// nlohmann-json has no limit on nesting, and allocates some fifty bytes for each level.
void check_depth(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > max_json_depth) {
      throw std::runtime_error(fmt::format("nested more than {} deep", max_json_depth));
    }
  }
}

}  // namespace

std::string read_file(const std::filesystem::path& file, std::size_t max_bytes) {
  const auto checked = [max_bytes](std::uintmax_t bytes) {
    if (bytes <= max_bytes) return bytes;
    throw std::runtime_error(fmt::format("larger than the limit of {} MiB", max_bytes >> 20));
  };
  std::string text;
  if (std::filesystem::is_regular_file(file)) text.reserve(checked(file_size(file)));

  std::ifstream in(file, std::ios::binary);
  for (std::array<char, 1 << 16> piece{}; in.good(); checked(text.size())) {
    in.read(piece.data(), piece.size());
    text.append(piece.data(), static_cast<std::size_t>(in.gcount()));
  }
  if (!in.is_open() || in.bad()) throw std::system_error(errno, std::generic_category());
  return text;
}

void write_file(const std::filesystem::path& file, std::string_view text) {
  if (!(std::ofstream(file) << text << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

nlohmann::json read_json(const std::filesystem::path& file, std::size_t max_bytes) {
  const std::string text = read_file(file, max_bytes);
  check_depth(text);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& problem) {
    throw std::runtime_error("not JSON in UTF-8: " + cause_of(problem));
  }
}

std::string cause_of(const std::exception& problem) {
  const std::string text = problem.what();
  return text.starts_with("[json.") ? text.substr(text.find(' ') + 1, 200) : text;
}

output_file::output_file(std::string name) : name_(std::move(name)) {
  namespace fs = std::filesystem;
  check(access(name_.c_str(), W_OK) == 0 || errno == ENOENT);
  errno = EISDIR;
  check(!name_.ends_with('/') && !fs::is_directory(name_));
  if (fs::is_other(name_)) return;
  fs::path target = fs::absolute(name_);
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  check(access(target.parent_path().c_str(), W_OK | X_OK) == 0);
  target_ = target;
}

output_file::~output_file() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void output_file::prepare(std::string_view text) {
  const auto fill = [&](std::FILE* file) {
    check(file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
          std::fflush(file) == 0);
  };
  if (target_.empty()) {
    fill(open_file(std::fopen(name_.c_str(), "wb")).get());
    return;
  }

  static std::atomic<unsigned> count;
  const std::string name = std::filesystem::path(target_).replace_filename(
      fmt::format(".onchip-{}-{}-{}", getpid(), std::time(nullptr), ++count));
  const open_file file(std::fopen(name.c_str(), "wbx"));
  check(file != nullptr);
  temporary_ = name;
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    std::ignore = fchown(fileno(file.get()), old.st_uid, old.st_gid);  // only root may always
    check(fchmod(fileno(file.get()), old.st_mode & 0777) == 0);
  }
  fill(file.get());
  check(fsync(fileno(file.get())) == 0);
}

void output_file::commit() {
  check(temporary_.empty() || std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void output_file::check(bool succeeded) const {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + quote(name_));
}

std::string display_path(const std::filesystem::path& file) {
  const std::filesystem::path normal = file.lexically_normal();
  const std::filesystem::path relative = normal.lexically_relative(std::filesystem::current_path());
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

}  // namespace onchip::cli
