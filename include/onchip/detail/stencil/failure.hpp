// Keeps the field of a failed stencil from passing for a result, and puts the failure in words.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/grid/message_memory.hpp>
#include <onchip/detail/core/words.cuh>
#include <onchip/error.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/neighbourhood.cuh>
#include <string>
#include <type_traits>

struct __half;
struct __nv_bfloat16;

namespace onchip::detail {

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

/// Whether a cell with all bits set is a NaN in each of its parts.
template <class T>
inline constexpr bool has_nan = is_one_of<T, float, double, __half, __nv_bfloat16, __half2,
                                          __nv_bfloat162, float2, float3, float4, double2, double3>;

/// A field as rows of 16-bit words.
struct field_words {
  unsigned short* start;
  std::size_t pitch;
  std::size_t width;
  unsigned rows;
};

/// It follows a run that could fail. Within the stencil's own kernel, the same loop cost every run
/// 4% to 10% on an H100, by the registers that it took.
template <bool HasNan>
__global__ void spoil_if_failed(const mail_header* header, [[maybe_unused]] field_words words) {
  if (header->failure_bits == 0) return;
  if constexpr (HasNan) {
    for (unsigned row = blockIdx.x; row < words.rows; row += gridDim.x) {
      for (std::size_t k = threadIdx.x; k < words.width; k += blockDim.x) {
        words.start[row * words.pitch + k] = 0xffff;
      }
    }
  } else if (blockIdx.x == 0 && threadIdx.x == 0) {
    fail("a stencil read outside its shape or timed out, and its cells have no NaN to show that");
  }
}

template <class T>
static void enqueue_spoiling(const mail_header* header, const field<T>& cells, unsigned blocks,
                             cudaStream_t stream) {
  constexpr std::size_t per_cell = sizeof(T) / 2;
  const field_words words{reinterpret_cast<unsigned short*>(cells.data()),
                          per_cell * static_cast<unsigned>(cells.pitch()),
                          per_cell * static_cast<unsigned>(cells.width()),
                          static_cast<unsigned>(cells.height())};
  check(enqueue(spoil_if_failed<has_nan<T>>, blocks, 32, 0, stream, header, words),
        "launch the stencil");
}

inline std::string outside_shape_remedy(stencil_shape shape) {
  return text(", a ", shape.corners ? "box" : "star", " of radius ", shape.radius,
              ". Give the stencil ",
              shape.corners ? "a larger radius" : "a box, or a larger radius");
}

template <class T>
inline constexpr const char* spoiled_outcome =
    has_nan<T> ? ". The field is all NaNs, and later runs did not start"
               : ". The cells have no NaN, so a device assertion followed";

struct stencil_error {
  stencil_shape shape;
  const char* outcome;

  error operator()(failure why) const {
    return error_of(why,
                    (why.why == cause::outside_shape ? outside_shape_remedy(shape) : "") + outcome);
  }
};

}  // namespace onchip::detail
