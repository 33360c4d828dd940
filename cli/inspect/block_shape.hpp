// Block shapes, and the --block option that gives them.
#pragma once

#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <stdexcept>

#include "common/strings.hpp"

namespace onchip::cli {

inline constexpr unsigned max_block_threads = 1024;

struct block_shape {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

  [[nodiscard]] unsigned threads() const { return x * y * z; }
  bool operator==(const block_shape&) const = default;
};

enum class shape_origin : std::uint8_t { guess, option, attribute, launch };

inline const char* name_of(shape_origin origin) {
  constexpr std::array names{"guess", "option", "attribute", "launch"};
  return names.at(static_cast<std::size_t>(origin));
}

/// The distinct shapes with which the host code launches each kernel, by its demangled name. A
/// launch whose shape is not a constant has 0 threads.
using launch_shapes = std::map<std::string, std::vector<block_shape>>;

struct given_shapes {
  struct named {
    std::string kernel;  ///< a name, or a pattern with * and ?
    block_shape shape;
  };

  std::optional<block_shape> for_all;
  std::vector<named> by_kernel;
};

/// `text` is `[KERNEL=]X[,Y[,Z]]`. It overrides an earlier shape for the same kernels.
inline void add_block_option(given_shapes& shapes, std::string_view text) {
  const std::size_t start = text.rfind('=') + 1;
  block_shape shape;
  const char* next = text.data() + start;
  for (unsigned* const extent : {&shape.x, &shape.y, &shape.z}) {
    const auto [end, error] = std::from_chars(next, text.end(), *extent);
    const bool fits = *extent > 0 && std::max(*extent, shape.threads()) <= max_block_threads;
    if (error != std::errc() || !fits || start == 1 || (end != text.end() && *end != ',')) break;
    next = end + 1;
    if (end != text.end()) continue;
    if (start == 0) shapes.for_all = shape;
    if (start != 0) shapes.by_kernel.push_back({std::string(text.substr(0, start - 1)), shape});
    return;
  }
  throw std::runtime_error("--block " + quote(text) +
                           ": must be [KERNEL=]X[,Y[,Z]], with 1 to 1024 threads in all");
}

}  // namespace onchip::cli
