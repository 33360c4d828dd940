// Uses dead-code elimination to learn, without a launch, whether a functor reads outside its shape.
#pragma once

#include <onchip/detail/stencil/call.cuh>
#include <onchip/detail/stencil/windows.cuh>

namespace onchip_detail {

/// This kernel is never launched. It calls an update or a residual on unknown values, and touches
/// shared memory only when "it read outside its shape" equals `Outside`. If the optimiser proves
/// that this never happens, the kernel has no static shared memory, which the host can query.
template <bool Outside, class Stencil, int Phase, class Reads, class Functor>
__global__ void shape_probe(void* const* unknown, int3 at, int3 size, unsigned step) {
  namespace detail = onchip::detail;
  using packed = detail::packed_phase<typename Stencil::phase_list::template at<Phase>>;
  __shared__ volatile int witness;
  bool out_of_shape = false;
  auto& cells = *static_cast<detail::windows<Stencil, Reads, 1, 1>*>(unknown[0]);
  (void)detail::call<Stencil, Phase>(*static_cast<const Functor*>(unknown[1]),
                                     detail::site_in(cells, 0, 0, at, size, step, out_of_shape),
                                     *static_cast<const packed*>(unknown[2]));
  if (out_of_shape == Outside) witness = witness + 1;
}

}  // namespace onchip_detail
