// The grid, block and stream of a call of `launch`.
#pragma once

#include <cuda_runtime.h>

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <type_traits>

namespace onchip {

struct one_wave_t {
  explicit one_wave_t() = default;
};

/// A grid size: as many blocks as can be resident at once, so that tables are staged only once for
/// each resident block. The functor must loop over its work, as with a grid-stride loop.
inline constexpr one_wave_t one_wave{};

namespace detail {

struct launcher;

}  // namespace detail

/// `{grid, block, stream}` or `{grid, block, stream, user_bytes}`. A size is any integer or a
/// `dim3`, and the grid may be `one_wave`. The first `user_bytes` of dynamic shared memory are left
/// to the functor's own `extern __shared__` array.
class launch_config {
 public:
  template <class Grid, class Block, class Bytes = int>
  launch_config(Grid grid, Block block, stream_ref stream, Bytes user_bytes = 0)
      : one_wave_(std::is_same_v<Grid, one_wave_t>),
        block_(detail::checked_block(block)),
        stream_(stream),
        user_bytes_(detail::checked_size(user_bytes, 0, 0x7fffffff, "user_bytes")) {
    if constexpr (!std::is_same_v<Grid, one_wave_t>) {
      grid_ = detail::checked_grid(grid, 0);
    }
  }

  /// Rejects the argument order of `<<<>>>` with a readable error.
  template <
      class Grid, class Block, class Bytes, class Stream,
      std::enable_if_t<
          std::is_integral_v<Bytes> && std::is_convertible_v<const Stream&, stream_ref>, int> = 0>
  launch_config(Grid grid, Block block, Bytes /*as_in_chevrons*/, const Stream& stream)
      : launch_config(grid, block, stream) {
    static_assert(sizeof(Bytes) == 0,
                  "onchip: write {grid, block, stream}; launch counts the shared bytes of tables "
                  "and arrays itself");
  }

 private:
  friend struct detail::launcher;

  bool one_wave_;
  dim3 grid_;
  dim3 block_;
  cudaStream_t stream_;
  unsigned user_bytes_;
};

}  // namespace onchip
