// The planes of a stencil on the host: their checks, and the buffers that a run needs beside them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/boundaries.hpp>
#include <onchip/detail/stencil/fields.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/work.cuh>
#include <vector>

namespace onchip::detail {

/// Whether every row starts at the alignment of a chunk.
inline bool is_aligned(const plane_view& view) {
  const auto chunk = static_cast<std::size_t>(chunk_cells(view.cell_bytes)) * view.cell_bytes;
  const auto alignment = min_of<std::size_t>(chunk & (~chunk + 1), 16);
  return (reinterpret_cast<std::uintptr_t>(view.data) | view.pitch_bytes | view.slice_bytes) %
             alignment ==
         0;
}

inline pitched_array array_of(const plane_view& view) {
  return {view.data, view.pitch_bytes, view.slice_bytes, is_aligned(view)};
}

/// A plane like `view` in new memory. Its rows are whole chunks, and for floats whole sectors,
/// unless a volume would then be larger than `view`.
inline plane_view allocate_like(plane_view view, suballocator& memory) {
  const auto rows = static_cast<std::size_t>(view.height);
  const auto slices = static_cast<std::size_t>(view.depth);
  const std::size_t padded =
      static_cast<std::size_t>(ceil_div(view.width, 8) * 8) * view.cell_bytes;
  view.pitch_bytes = view.rank == 3 ? min_of(padded, view.pitch_bytes) : padded;
  if (view.pitch_bytes > (std::size_t{1} << 50) / rows / slices) {
    throw error(cudaErrorMemoryAllocation, text("no device has room for ", view.size(), " cells"));
  }
  view.slice_bytes = view.pitch_bytes * rows;
  view.data = memory.take<unsigned char>(view.slice_bytes * slices);
  return view;
}

/// Throws if a plane that is written shares memory with another.
inline void check_overlaps(const std::vector<plane_view>& planes, const stencil_layout& layout) {
  for (int written = 0; written < layout.field_planes; ++written) {
    for (int other = 0; other < layout.planes && has_plane(layout.written(), written); ++other) {
      const auto at = [&](int plane) { return planes[static_cast<std::size_t>(plane)]; };
      if (other == written || !at(written).overlaps(at(other))) continue;
      throw error(cudaErrorInvalidValue,
                  text(other < layout.field_planes ? "a field" : "a coefficient field",
                       " overlaps a field that the stencil writes. Give it memory of its own"));
    }
  }
}

/// The members of a `run_setup` that describe the domain, whose size is that of the largest fields.
/// With several fields, a plane may be a cell shorter along an axis that is not periodic.
inline run_setup domain_of(const std::vector<plane_view>& planes, const stencil_layout& layout,
                           const side_kinds& sides, bool may_be_staggered) {
  for (const plane_view& plane : planes) plane.check();
  run_setup domain{};
  for (std::size_t side = 0; side < side_count; ++side)
    check_boundary(domain.sides[side] = sides[side]);
  const auto fields = static_cast<std::size_t>(layout.field_planes);
  for (std::size_t k = 0; k < fields; ++k) {
    domain.width = max_of(domain.width, planes[k].width);
    domain.height = max_of(domain.height, planes[k].height);
    domain.depth = max_of(domain.depth, planes[k].depth);
  }
  const auto allows = [&](int missing, side_index side) {
    return missing == 0 || (missing == 1 && may_be_staggered && sides[side] != boundary::periodic);
  };
  for (std::size_t k = 0; k < planes.size(); ++k) {
    const plane_view& one = planes[k];
    domain.is_short_x |= one.width != domain.width;
    domain.is_short_y |= one.height != domain.height;
    domain.is_short_z |= one.depth != domain.depth;
    if ((one.width != domain.width && sides[right_side] != boundary::fixed) ||
        (one.height != domain.height && sides[bottom_side] != boundary::fixed) ||
        (one.depth != domain.depth && sides[back_side] != boundary::fixed)) {
      domain.read_past_end |= plane_mask{1} << k;
    }
    if (allows(domain.width - one.width, right_side) &&
        allows(domain.height - one.height, bottom_side) &&
        allows(domain.depth - one.depth, back_side)) {
      continue;
    }
    throw error(
        cudaErrorInvalidValue,
        text(k < fields ? "a field" : "a coefficient field", " has ", one.size(),
             " cells, but the stencil has ",
             size_text(layout.rank, domain.width, domain.height, domain.depth),
             may_be_staggered ? ". It may have one less, but only on an axis that is not periodic"
                              : ""));
  }
  check_overlaps(planes, layout);
  return domain;
}

inline stencil_extents extents_of(const run_setup& domain, int radius) {
  const auto whole = [&](int size, bool is_short) {
    const int shortest = size - (is_short ? 1 : 0);
    return shortest > radius ? shortest : 0;
  };
  return {domain.width,
          domain.height,
          domain.depth,
          whole(domain.width, domain.is_short_x),
          whole(domain.height, domain.is_short_y),
          whole(domain.depth, domain.is_short_z),
          1};
}

/// The contents of a `stencil_data`'s `ends`, with which a kernel applies the boundary conditions.
inline std::vector<resolved_cell> resolve_boundaries(const std::vector<plane_view>& planes,
                                                     const run_setup& domain, int radius,
                                                     bool may_be_staggered) {
  std::vector<resolved_cell> ends;
  for (const plane_view& plane : planes) {
    const int sizes[] = {plane.width, plane.height, plane.depth};
    const auto axes = static_cast<std::size_t>(plane.rank);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const auto add = [&](int place) {
        ends.emplace_back(place, sizes[axis], domain.sides[2 * axis], domain.sides[2 * axis + 1]);
      };
      for (int k = 0; k <= radius; ++k) add(-1 - k);
      for (int k = 0; k < radius + 4; ++k) add(sizes[axis] + k);
    }
    if (!may_be_staggered) break;
  }
  return ends;
}

inline stencil_problem problem_of(const std::vector<plane_view>& planes, const run_setup& domain,
                                  const stencil_layout& layout, std::size_t table_bytes,
                                  const substep_schedule& schedule = {}) {
  stencil_profile profile = profile_of(layout, schedule);
  if ((domain.is_short_x && domain.sides[right_side] == boundary::mirrored) ||
      (domain.is_short_y && domain.sides[bottom_side] == boundary::mirrored)) {
    profile.why_no_tiles = "a staggered field ends at a mirrored boundary";
  }
  profile.is_staggered = domain.is_short_x || domain.is_short_y || domain.is_short_z;
  if (layout.rank == 3 && profile.is_staggered) profile.why_no_tiles = "its volumes differ in size";
  if (layout.rank == 3 && !layout.is_even_along_z() &&
      (domain.sides[front_side] == boundary::mirrored ||
       domain.sides[back_side] == boundary::mirrored)) {
    profile.why_no_tiles = "a one-sided shape meets a mirrored front or back";
  }
  // With a ghost zone, the last tile owns the cell that stands in for a missing one.
  if (domain.is_short_x) profile.step_reach.left = max_of(profile.step_reach.left, 1);
  if (domain.is_short_y) profile.step_reach.up = max_of(profile.step_reach.up, 1);
  unsigned bytes[2] = {};  // of fields, and of coefficient fields
  for (int plane = 0; plane < layout.planes; ++plane) {
    const plane_view& one = planes[static_cast<std::size_t>(plane)];
    if (one.pitch_bytes + 8 * one.cell_bytes > ~0U)
      profile.why_no_tiles = "a pitch is 4 GB or more";
    const std::size_t in_buffer = one.pitch_bytes * static_cast<std::size_t>(one.height);
    if (layout.rank == 3 && max_of(one.slice_bytes, in_buffer) > ~0U)
      profile.why_no_tiles = "a slice is 4 GB or more";
    bytes[plane < layout.field_planes ? 0 : 1] += layout.cell_bytes[plane];
  }
  const reach widest = layout.widest_reach();
  return {domain.width,
          domain.height,
          bytes[0],
          {widest.radius(), widest.corners},
          domain.sides[left_side],
          domain.sides[top_side],
          bytes[1],
          table_bytes,
          layout.rank == 3 ? domain.depth : 0,
          domain.sides[front_side],
          profile};
}

}  // namespace onchip::detail
