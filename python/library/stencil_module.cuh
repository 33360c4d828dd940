// What the library needs to know of a stencil that NVRTC has compiled. Both sides include this.
#pragma once

#include <onchip/detail/stencil/kernel_list.cuh>

namespace onchip::python {

/// The kernels of a module follow those of its form of run. Each probe is a pair: `shape_probe`
/// with `true`, and then with `false`.
enum module_slot : unsigned char {
  first_probe_slot = detail::kernel_slots,  // a probe for each phase
  residual_probe_slot = first_probe_slot + 2 * detail::max_phases,
  scale_probe_slot = residual_probe_slot + 2,
  describe_slot = scale_probe_slot + 2,
  absent_slot = describe_slot + 1,  // a kernel that stands in for all that the module lacks
  module_slots = absent_slot + 1
};

// The functors of a module have no members, and a monitor's samples are only an address and sizes.
// So these have the layout of every module's types.
using any_stop_rule = detail::stop_rule<detail::no_functor, detail::no_functor>;
using any_source = detail::point_monitor<0, const char>;
using any_receiver = detail::point_monitor<0, char>;

/// The stencil's layout, and the offset in bytes of each member of its `stencil_work`.
struct module_description {
  detail::stencil_layout layout;
  bool may_be_staggered;
  size_t work_bytes;
  size_t fixed;
  size_t parameters[detail::max_phases];  // the first argument of each phase
  size_t planes;
  size_t ends;
  size_t run;
  size_t stop;
  size_t monitors;
};

}  // namespace onchip::python
