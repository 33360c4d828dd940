// A run without its types. A form of run is a stencil with one kind of convergence check and one
// list of monitors, and has kernels of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cuda/std/span>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/stencil/failure_kernel.cuh>
#include <onchip/detail/stencil/kernel_list.cuh>
#include <type_traits>

namespace onchip::detail {

/// It has static storage, and its address identifies the form.
struct stencil_form {
  std::array<erased_kernel, kernel_slots> kernels;
  erased_kernel poison;  // `poison_if_failed`

  [[nodiscard]] bool has(int slot) const { return at(slot).address != nullptr; }
  [[nodiscard]] erased_kernel at(int slot) const { return kernels[static_cast<std::size_t>(slot)]; }
};

/// The kernels in those slots.
template <class Work, bool HasNans, int... Slots>
static const stencil_form& form_of(cuda::std::integer_sequence<int, Slots...> /*slots*/) {
  // The kernels for a phase or a monitor take a little more than the `Work`.
  static_assert(sizeof(Work) + 8 <= max_parameter_bytes,
                "onchip: a stencil's arguments exceed 32,764 bytes; move a table from place::param "
                "to another place");
  const auto erased = [](auto kernel) {
    if constexpr (std::is_null_pointer_v<decltype(kernel)>) return erased_kernel{};
    if constexpr (!std::is_null_pointer_v<decltype(kernel)>) return detail::erase(kernel);
  };
  static const stencil_form form{{erased(kernel_in_slot<Work, Slots>())...},
                                 detail::erase(poison_if_failed<HasNans>)};
  return form;
}

/// Refers to a `stencil_work`. Its owner has set the members that hold the user's values: `fixed`,
/// `phases`, `stop` and `monitors`. The engine sets the others, before each launch.
struct work_ref {
  const stencil_form* form;
  stencil_extents* extents;  // also the address of the whole, and of its `stencil_data`
  plane_arrays* planes;
  void* ends;
  run_setup* run;
  unsigned check_period;  // 0 unless it has a convergence check
  cuda::std::span<const monitor_schedule> monitors;
};

template <class Work>
work_ref refer_to(Work& work, const stencil_form& form,
                  cuda::std::span<const monitor_schedule> monitors = {}) {
  work_ref erased{&form, &work, work.planes, work.ends, &work.run, 0, monitors};
  if constexpr (Work::stops) erased.check_period = work.stop.period;
  return erased;
}

}  // namespace onchip::detail
