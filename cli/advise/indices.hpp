// Where indices come from. A source pushes them, in order and in pieces, into a sink.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

namespace onchip::cli {

using index_sink = std::function<void(std::span<const std::uint32_t>)>;

inline constexpr std::array<std::string_view, 3> pattern_names{"uniform", "linear", "random"};

/// In `uniform` a warp reads one random entry, in `linear` 32 consecutive ones, and in `random`
/// each lane its own. The indices are the same on every run and every platform.
void generate_pattern(std::string_view pattern, unsigned entries, const index_sink& sink);

/// Reads a NumPy array of integers in row-major order. Throws `std::runtime_error`, with the
/// position, if it is damaged or holds an index that is not below `entries`.
void read_npy(std::istream& in, unsigned entries, const index_sink& sink);

}  // namespace onchip::cli
