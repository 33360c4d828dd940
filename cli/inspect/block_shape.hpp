// Block shapes, and the --block option that gives them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onchip::cli {

inline constexpr unsigned max_block_threads = 1024;

struct block_shape {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

  [[nodiscard]] unsigned threads() const { return x * y * z; }
};

struct given_shapes {
  struct named {
    std::string kernel;
    block_shape shape;
  };

  std::optional<block_shape> for_all;
  std::vector<named> by_kernel;
};

/// `text` is `[KERNEL=]X[,Y[,Z]]`. It replaces an earlier shape for the same kernels.
void add_block_option(given_shapes& shapes, std::string_view text);

}  // namespace onchip::cli
