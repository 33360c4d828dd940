// The bytes of a file or a pipe, either as a stream or mapped into memory.
#pragma once

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "common/files.hpp"

namespace onchip::cli {

/// A failure to read throws `std::system_error`.
class input_file {
 public:
  /// Large enough for any .npy header, and small enough to stay in the CPU's cache.
  static constexpr std::size_t window_bytes = std::size_t{1} << 17;

  explicit input_file(std::FILE* file) : file_(file), origin_(ftello(file)) { advance(0); }
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file() {
    if (mapping_ != MAP_FAILED) munmap(mapping_, mapped_bytes_);
  }

  /// The `window_bytes` that start at `position()`, or fewer at the end of the file.
  [[nodiscard]] std::string_view window() const { return window_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }

  void advance(std::size_t bytes) {
    position_ += bytes;
    const std::size_t kept = window_.erase(0, bytes).size();
    window_.resize(window_bytes);
    window_.resize(kept + std::fread(&window_[kept], 1, window_bytes - kept, file_));
    check(std::ferror(file_) == 0, "cannot read");
  }

  /// The size of a regular file. A pipe has none.
  [[nodiscard]] std::optional<std::uint64_t> size() const {
    struct stat status{};
    if (fstat(fileno(file_), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    return status.st_size - origin_;
  }

  /// Returns the whole file, and invalidates the window. Call it once, and never after `advance`.
  /// A pipe cannot be mapped, so it is first copied to a temporary file.
  std::string_view map() {
    if (window_.size() < window_bytes) return window_;
    if (const auto bytes = size()) return map(file_, static_cast<std::size_t>(origin_), *bytes);
    const open_file copy(std::tmpfile());
    for (; !window_.empty(); advance(window_.size())) {
      check(copy && std::fwrite(window_.data(), window_.size(), 1, copy.get()) == 1 &&
                std::fflush(copy.get()) == 0,
            "cannot copy the pipe to /tmp, so give a file's name");
    }
    return map(copy.get(), 0, position_);
  }

 private:
  static void check(bool succeeded, const char* action) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
  }

  std::string_view map(std::FILE* file, std::size_t offset, std::size_t bytes) {
    mapped_bytes_ = offset + bytes;
    mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    check(mapping_ != MAP_FAILED, "cannot map the file");
    return {static_cast<const char*>(mapping_) + offset, bytes};
  }

  std::FILE* file_;
  off_t origin_;  // standard input need not be at the start of its file
  std::string window_;
  std::uint64_t position_ = 0;
  void* mapping_ = MAP_FAILED;
  std::size_t mapped_bytes_ = 0;
};

[[noreturn]] inline void fail_at_byte(std::uint64_t position, std::string_view problem) {
  throw std::runtime_error(fmt::format("byte {}: {}", position, problem));
}

}  // namespace onchip::cli
