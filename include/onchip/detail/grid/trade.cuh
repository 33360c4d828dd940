// The public argument types of `grid::exchange`: what a block sends to and receives from a side.
#pragma once

#include <cuda/std/span>
#include <cuda/std/type_traits>
#include <onchip/detail/core/words.cuh>

namespace onchip {

/// West is `blockIdx.x - 1` and north is `blockIdx.y - 1`. A line of blocks runs from west to east.
enum class side : unsigned char {
  north_west,
  north,
  north_east,
  west,
  east,
  south_west,
  south,
  south_east
};

/// Whether the grid ends at its last block (`open`) or wraps around to the first (`periodic`).
enum class edges : unsigned char { open, periodic };

template <side Side, class T>
struct trade_spans {
  cuda::std::span<const T> send;
  cuda::std::span<T> receive;
};

/// Sends `send` to the block on that side, and fills `receive` with what it sends back. The two may
/// differ in length, and either may be empty.
template <side Side, class Sent, detail::size_t SentExtent, class T, detail::size_t Extent>
[[nodiscard]] __device__ __forceinline__ trade_spans<Side, T> trade(
    cuda::std::span<Sent, SentExtent> send, cuda::std::span<T, Extent> receive) {
  static_assert(cuda::std::is_same_v<cuda::std::remove_const_t<Sent>, T>,
                "onchip: a trade takes two spans of one type, and writes to the second");
  static_assert(detail::copies_bitwise<T>, "onchip: only trivially copyable types can be traded");
  return {{reinterpret_cast<const T*>(send.data()), send.size()}, receive};
}

}  // namespace onchip
