// Shows progress on a terminal.
#pragma once

#include <unistd.h>

#include <iostream>
#include <string_view>

namespace onchip::cli {

/// A line of standard error that is overwritten and finally erased. It needs a terminal.
class status_line {
 public:
  status_line() = default;
  status_line(const status_line&) = delete;
  status_line& operator=(const status_line&) = delete;
  ~status_line() { show(""); }

  [[nodiscard]] bool is_visible() const { return on_terminal_; }

  void show(std::string_view text) const {
    if (on_terminal_) std::cerr << "\r\033[K" << text;
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace onchip::cli
