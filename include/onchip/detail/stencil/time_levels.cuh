// A scheme of second order in time has two fields, and its update returns the old `now` as the new
// `before`. A plain solver does not store that copy: it writes the new level over the oldest, and
// swaps two pointers. A volume's per-step back end, and its rounds of one step, do the same, which
// saves a fifth of a wave's traffic. Each field's `second_buffer` is then the other's array.
#pragma once

#include <onchip/detail/stencil/call.cuh>
#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

struct time_levels {
  int now = -1;
  int before = -1;
};

/// The planes that could be time levels: all that the only phase writes. It reads the neighbours in
/// just one, so the other can be overwritten in place.
__host__ __device__ constexpr time_levels time_levels_in(const stencil_layout& layout) {
  time_levels found;
  int written = 0;
  for (int plane = 0; plane < layout.field_planes; ++plane) {
    if (!has_plane(layout.written(), plane)) continue;
    ++written;
    (has_plane(layout.read_around(0), plane) ? found.now : found.before) = plane;
  }
  const bool is_pair = written == 2 && found.now >= 0 && found.before >= 0;
  return layout.rank == 3 && layout.phases == 1 && !layout.repeats() && is_pair &&
                 layout.cell_bytes[found.now] == layout.cell_bytes[found.before]
             ? found
             : time_levels{};
}

}  // namespace onchip::detail

namespace onchip_detail {

/// Like `shape_probe`, it is never launched. It touches shared memory only when "the new `before`
/// has the bits of the old `now`" equals `IsCopy`.
template <bool IsCopy, class Stencil>
__global__ void copy_probe(void* const* unknown, int3 at, int3 size, unsigned step) {
  namespace detail = onchip::detail;
  using packed = detail::packed_phase<typename Stencil::phase_list::template at<0>>;
  constexpr detail::time_levels levels = detail::time_levels_in(Stencil::layout);
  __shared__ volatile int witness;
  bool out_of_shape = false;
  auto cells = *static_cast<detail::windows<Stencil, typename Stencil::template reads<0>, 1, 1>*>(
      unknown[0]);
  const detail::site<decltype(cells)> site{cells, 0, 0, at, size, step, out_of_shape, false};
  detail::patch<Stencil, 1, 1> next;
  detail::update_cell<Stencil, 0>(*static_cast<const packed*>(unknown[1]), site, next);
  const auto old = cells.template at<levels.now>().at(0, 0);
  unsigned words[2][(sizeof old + 3) / 4] = {};
  memcpy(words[0], static_cast<const void*>(&old), sizeof old);
  memcpy(words[1], static_cast<const void*>(next.template at<levels.before>().cells), sizeof old);
  bool is_copy = true;
#pragma unroll
  for (unsigned k = 0; k < (sizeof old + 3) / 4; ++k) is_copy &= words[0][k] == words[1][k];
  if (is_copy == IsCopy) witness = witness + 1;
}

}  // namespace onchip_detail
