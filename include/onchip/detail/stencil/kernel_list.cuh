// The kernels that a form of run needs, for nvcc and NVRTC alike.
#pragma once

#include <onchip/detail/stencil/branch_probe.cuh>
#include <onchip/detail/stencil/kernel.cuh>
#include <onchip/detail/stencil/shape_probe.cuh>
#include <onchip/detail/stencil/time_levels.cuh>

namespace onchip::detail {

/// The list starts with two kernels for each phase: one for any patches, and one for whole patches.
inline constexpr int first_phase_slot = 0;

/// The other positions in the list. A single step needs none after `copy_slot`.
enum kernel_slot : unsigned char {
  copy_slot = 2 * max_phases,
  monitor_slot,
  per_step_slot,
  small_tiles_slot,
  large_tiles_slot,
  branch_probe_slot,
  is_copy_slot,  // `copy_probe<true>`
  is_no_copy_slot,
  kernel_slots
};

template <int Plane, class Monitor>
inline constexpr bool adds_to = false;
template <int Plane, class T>
inline constexpr bool adds_to<Plane, source_monitor<Plane, T>> = true;

/// Whether time levels can be swapped, if one field is a copy of the other's last step. A
/// convergence check may need both levels as they were. A tile's ghost cells read the older level
/// while their owners overwrite it. Their results are discarded, but they must not see half of a
/// cell.
template <class Stencil, class Stop, class... Monitors>
__host__ __device__ constexpr bool may_swap_levels(
    const stencil_work<Stencil, Stop, Monitors...>* /*form*/) {
  constexpr time_levels levels = time_levels_in(Stencil::layout);
  using now = typename Stencil::template cell<max_of(levels.now, 0)>;
  using before = typename Stencil::template cell<max_of(levels.before, 0)>;
  return levels.before >= 0 && cuda::std::is_same_v<now, before> && sizeof(now) == alignof(now) &&
         cuda::std::is_same_v<Stop, no_functor> && !(adds_to<levels.before, Monitors> || ...);
}

/// Whether a stencil gets a `branch_probe`. If not, there is no patch size to choose, and its cells
/// may take so many registers that they would mislead the probe.
__host__ __device__ constexpr bool has_both_patches(const stencil_layout& layout) {
  return tiled_patch(patch_form::small, layout).width != 0 &&
         tiled_patch(patch_form::large, layout).width != 0;
}

/// The address of a kernel, or `nullptr` if that form of run has none in that slot. It is `static`
/// for the reason that core/attributes.cuh gives.
template <class Work, int Slot>
__host__ __device__ static constexpr auto kernel_in_slot() {
  using stencil = typename Work::stencil;
  constexpr bool launches_phases = !Work::stops && (Work::monitor_count == 0 || stencil::rank == 3);
  // A volume with monitors has no cooperative per-step kernel. It would take a tenth of the time to
  // compile, and help only where tiles cannot be used: in a small volume, or in a long capture.
  constexpr bool only_launches = launches_phases && Work::monitor_count != 0;
  constexpr patch_form form = Slot == small_tiles_slot ? patch_form::small : patch_form::large;
  if constexpr (Slot < 2 * stencil::phases && launches_phases) {
    constexpr bool is_whole = Slot % 2 == 1 && global_patch_size<stencil>::width > 1;
    return &onchip_detail::phase_kernel<Slot / 2, stencil, is_whole>;
  } else if constexpr (Slot == copy_slot && launches_phases) {
    return &onchip_detail::phase_kernel<copy_phase, stencil>;
  } else if constexpr (Slot == monitor_slot && only_launches) {
    return &onchip_detail::monitor_kernel<Work>;
  } else if constexpr (Slot == per_step_slot && !only_launches) {
    return &onchip_detail::stencil_kernel<per_step_backend<Work>, Work>;
  } else if constexpr ((Slot == small_tiles_slot || Slot == large_tiles_slot) &&
                       tiled_patch(form, stencil::layout).width != 0) {
    return &onchip_detail::stencil_kernel<tiled_backend<form, Work>, Work>;
  } else if constexpr (Slot == branch_probe_slot && has_both_patches(stencil::layout)) {
    return &onchip_detail::branch_probe<stencil>;
  } else if constexpr (Slot >= is_copy_slot && may_swap_levels(static_cast<Work*>(nullptr))) {
    return &onchip_detail::copy_probe<Slot == is_copy_slot, stencil>;
  } else {
    return nullptr;
  }
}

}  // namespace onchip::detail
