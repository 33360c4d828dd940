// The host's side of a failed run: poisoning the field with NaNs, the error text, and the query of
// shape_probe.cuh, which tells whether the update can read outside its shape.
#pragma once

#include <cstddef>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/grid/message_memory.hpp>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/failure_kernel.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/shape_probe.cuh>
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

template <class T>
static void enqueue_poisoning(const sync_header* header, const field<T>& cells, unsigned blocks,
                              cudaStream_t stream) {
  constexpr std::size_t per_cell = sizeof(T) / 2;
  const field_words words{reinterpret_cast<unsigned short*>(cells.data()),
                          per_cell * static_cast<unsigned>(cells.pitch()),
                          per_cell * static_cast<unsigned>(cells.width()),
                          static_cast<unsigned>(cells.height())};
  check(enqueue(poison_if_failed<has_nan<T>>, {blocks, 32, 0, stream}, header, words),
        "launch the stencil");
}

inline std::string outside_shape_remedy(stencil_shape shape) {
  return text(", a ", shape.corners ? "box" : "star", " of radius ", shape.radius,
              ". Give the stencil ",
              shape.corners ? "a larger radius" : "a box, or a larger radius");
}

template <class T>
inline constexpr const char* poisoned_outcome =
    has_nan<T> ? ". The field is all NaNs, and later runs did not start"
               : ". The cells have no NaN, so a device assertion followed";

/// Turns a failure on the device into an exception. `outcome` says what became of the field.
struct stencil_error {
  stencil_shape shape;
  const char* outcome;

  error operator()(failure why) const {
    return error_of(why,
                    (why.why == cause::outside_shape ? outside_shape_remedy(shape) : "") + outcome);
  }
};

enum class reads_outside : unsigned char { never, maybe, always };

template <class... Stencil>
static reads_outside probe_shape() {
  if (lacks_static_shared(onchip_detail::shape_probe<true, Stencil...>))
    return reads_outside::never;
  return lacks_static_shared(onchip_detail::shape_probe<false, Stencil...>) ? reads_outside::always
                                                                            : reads_outside::maybe;
}

}  // namespace onchip::detail
