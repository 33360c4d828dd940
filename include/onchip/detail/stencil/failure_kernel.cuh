// The kernel that fills the field of a failed run with NaNs, so that it is not taken for a result.
#pragma once

#include <onchip/detail/core/words.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// An array as rows of 16-bit words.
struct array_words {
  unsigned short* start;
  size_t pitch;
  size_t slice_pitch;
  size_t width;
  unsigned rows;
  unsigned slices;
};

/// This kernel is enqueued after each run that could fail. It is separate because, inside the
/// stencil kernel, the loop's registers cost every run 4% to 10% on an H100.
template <bool HasNan>
__global__ void poison_if_failed(const sync_header* header, [[maybe_unused]] array_words words) {
  if (header->failure_bits == 0) return;
  if constexpr (HasNan) {
    for (size_t row = blockIdx.x; row < size_t{words.rows} * words.slices; row += gridDim.x) {
      unsigned short* const first =
          words.start + row / words.rows * words.slice_pitch + row % words.rows * words.pitch;
      for (size_t k = threadIdx.x; k < words.width; k += blockDim.x) first[k] = 0xffff;
    }
  } else if (blockIdx.x == 0 && threadIdx.x == 0) {
    fail("a stencil read outside its shape or timed out, and its cells have no NaN to show that");
  }
}

}  // namespace onchip::detail
