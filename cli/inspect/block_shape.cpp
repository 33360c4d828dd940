#include "inspect/block_shape.hpp"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "common/strings.hpp"

namespace onchip::cli {
namespace {

std::optional<block_shape> parse_shape(std::string_view text) {
  block_shape shape;
  const char* next = text.data();
  const char* const last = next + text.size();
  for (unsigned* const extent : {&shape.x, &shape.y, &shape.z}) {
    const auto [end, error] = std::from_chars(next, last, *extent);
    if (error != std::errc() || *extent < 1 || *extent > max_block_threads) break;
    if (shape.threads() > max_block_threads) break;
    if (end == last) return shape;
    if (*end != ',') break;
    next = end + 1;
  }
  return std::nullopt;
}

}  // namespace

void add_block_option(given_shapes& shapes, std::string_view text) {
  const std::size_t equals = text.rfind('=');
  const std::optional<block_shape> shape = parse_shape(text.substr(equals + 1));
  if (!shape || equals == 0) {
    throw std::runtime_error(
        fmt::format("--block {}: must be [KERNEL=]X[,Y[,Z]], with 1 to {} threads in all",
                    quote(text), max_block_threads));
  }
  if (equals == std::string_view::npos) {
    shapes.for_all = shape;
    return;
  }
  const std::string kernel(text.substr(0, equals));
  std::erase_if(shapes.by_kernel, [&](const auto& earlier) { return earlier.kernel == kernel; });
  shapes.by_kernel.push_back({kernel, *shape});
}

}  // namespace onchip::cli
