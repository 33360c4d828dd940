// The registers and the shared memory of the pipeline that marches through a volume, and the patch
// sizes and pipeline lengths for which it is compiled. marching_tile.cuh explains the terms.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/layout.cuh>
#include <onchip/detail/stencil/patch_layout.cuh>

namespace onchip::detail {

/// The slices that are in flight from global memory. Unless a pipeline `is_compact`, its steady
/// loop is unrolled as many times, which makes each slot and each copy of the halos a constant.
inline constexpr int pipeline_slots = 2;

/// A fifth step would double the ghost zone along x, which is whole chunks.
inline constexpr int max_pipeline_steps = 4;

/// The slice of a window whose halo a stage fetches. That of a box then stays in registers.
__host__ __device__ constexpr int halo_slice(const reach& reads) {
  return reads.corners ? reads.back : 0;
}

/// The last slice of a window. A slice is published one iteration before its halo is fetched.
__host__ __device__ constexpr int lead_of(const reach& reads) {
  return max_of(reads.back, reads.radius_in_slice() != 0 ? halo_slice(reads) + 1 : 0);
}

/// The slices by which a stage trails its input.
__host__ __device__ constexpr int stage_lead(const stencil_layout& layout, int stage) {
  int lead = 0;
  for (int plane = 0; plane < layout.planes; ++plane) {
    lead = max_of(lead, lead_of(layout.reads[stage % layout.phases][plane]));
  }
  return lead;
}

/// A stage hands all planes on together, but the first loads each as late as it can.
__host__ __device__ constexpr int window_lead(const stencil_layout& layout, int stage, int plane) {
  return stage == 0 ? lead_of(layout.reads[0][plane]) : stage_lead(layout, stage);
}

/// The slices by which a stage trails the first.
__host__ __device__ constexpr int stage_lag(const stencil_layout& layout, int stage) {
  int lag = 0;
  for (int k = 1; k <= stage; ++k) lag += stage_lead(layout, k);
  return lag;
}

/// How many of the first `stages` stages read a plane's neighbours within a slice.
__host__ __device__ constexpr int exchanges(const stencil_layout& layout, int stages, int plane) {
  int count = 0;
  for (int stage = 0; stage < stages; ++stage) {
    count += layout.reads[stage % layout.phases][plane].radius_in_slice() != 0 ? 1 : 0;
  }
  return count;
}

/// A pipeline of `steps` steps, with a patch of `width` by `height` cells.
struct pipeline_shape {
  int width;
  int height;
  int steps;

  /// The cells of a thread's record for a plane, which has two copies of each slice. An odd number
  /// avoids bank conflicts.
  [[nodiscard]] __host__ __device__ constexpr int record_cells(const stencil_layout& layout,
                                                               int plane) const {
    const int count = exchanges(layout, steps * layout.phases, plane);
    return count == 0 ? 0 : 2 * count * width * height + 1;
  }

  /// The cells that hold one side's fixed value: a record, which may start in any bank.
  [[nodiscard]] __host__ __device__ constexpr int side_cells(const stencil_layout& layout,
                                                             int plane) const {
    const int record = record_cells(layout, plane);
    return record == 0 || plane >= layout.field_planes ? 0 : ceil_div(record + 31, 32) * 32;
  }

  /// An offset in shared memory, for a block of `threads` rounded up to whole warps.
  struct offset {
    unsigned per_thread;
    unsigned fixed;
  };

  /// The slots of the loads come first, and then each plane's records and its four sides. For the
  /// plane after the last, this is the end of all.
  [[nodiscard]] __host__ __device__ constexpr offset records_of(const stencil_layout& layout,
                                                                int plane) const {
    offset end{pipeline_slots * slot_offset(layout, layout.planes), 0};
    for (int k = 0; k < plane; ++k) {
      end.per_thread += static_cast<unsigned>(record_cells(layout, k)) * layout.cell_bytes[k];
      end.fixed += 4 * static_cast<unsigned>(side_cells(layout, k)) * layout.cell_bytes[k];
    }
    return end;
  }

  /// The bytes of a patch of each plane before `plane`.
  [[nodiscard]] __host__ __device__ constexpr unsigned slot_offset(const stencil_layout& layout,
                                                                   int plane) const {
    unsigned bytes = 0;
    for (int k = 0; k < plane; ++k) bytes += layout.cell_bytes[k];
    return bytes * static_cast<unsigned>(width * height);
  }

  /// An estimate: the slices that stay in the windows, those on their way from stage to stage, the
  /// halo of a row and its addresses, and other addresses and counters.
  [[nodiscard]] __host__ __device__ constexpr int registers(const stencil_layout& layout) const {
    const int stages = steps * layout.phases;
    const int overhead = 36 + 5 * stages;
    int kept = 0;
    int halo = 0;
    for (int stage = 0; stage < stages; ++stage) {
      int stage_halo = 0;
      for (int plane = 0; plane < layout.planes; ++plane) {
        const reach& reads = layout.reads[stage % layout.phases][plane];
        const int across = reads.left + reads.right;
        const int down = reads.up + reads.down;
        const int ring = (width + across) * (height + down) - width * height;
        kept += layout.words(plane) *
                (width * height * (reads.front + window_lead(layout, stage, plane)) +
                 (reads.corners ? ring * (reads.front + reads.back) : 0));
        stage_halo += layout.words(plane) * (down * width + across) + across + down;
      }
      halo = max_of(halo, stage_halo);
    }
    return kept + width * height * (layout.all_words() + (stages > 1 ? 3 * layout.words(0) : 0)) +
           halo + overhead;
  }
};

/// The share of a square tile of that many cells that is not ghost zone, in thousandths.
__host__ __device__ constexpr int owned_share(int cells, int ghost) {
  int side = 1;
  while ((side + 1) * (side + 1) <= cells) ++side;
  const int owned = max_of(side - 2 * ghost, 0);
  return 1000 * owned * owned / (side * side);
}

/// The useful steps on a trip through memory, in thousandths.
__host__ __device__ constexpr int gain_of(const patch_layout& patch, const stencil_layout& layout) {
  if (patch.width == 0) return 0;
  return patch.max_steps * owned_share(patch.max_threads * patch.width * patch.height,
                                       patch.max_steps * layout.step_reach().radius_in_slice());
}

/// Picks the pipeline with the highest gain, among those that should fit in that many registers.
__host__ __device__ constexpr patch_layout best_pipeline(const stencil_layout& layout,
                                                         int registers) {
  constexpr int max_stages = 6;  // more take too long to compile
  constexpr unsigned shared_bytes = 224 * 1024;
  int width = 4;
  for (int plane = 0; plane < layout.planes; ++plane) {
    width = min_of(width, chunk_cells(layout.cell_bytes[plane]));
  }
  patch_layout best{};
  for (int steps = 1;
       steps <= max_pipeline_steps && (steps == 1 || steps * layout.phases <= max_stages);
       ++steps) {
    for (int height = 4; height >= 1; --height) {
      const pipeline_shape shape{width, height, steps};
      if (shape.registers(layout) > registers) continue;
      const auto [per_thread, fixed] = shape.records_of(layout, layout.planes);
      const auto room = static_cast<int>((shared_bytes - min_of(fixed, shared_bytes)) / per_thread);
      const int threads = min_of(65536 / registers / 128 * 128, room / 32 * 32);
      const patch_layout patch{width, height, threads, 0, per_thread, fixed, steps};
      if (threads != 0 && gain_of(patch, layout) > gain_of(best, layout)) best = patch;
    }
  }
  return best;
}

/// Stars up to radius 4 and boxes of radius 1 have a pipeline, unless phases repeat.
__host__ __device__ constexpr patch_layout pipeline_for(patch_form form,
                                                        const stencil_layout& layout) {
  if (layout.repeats()) return {};
  for (int phase = 0; phase < layout.phases; ++phase) {
    for (int plane = 0; plane < layout.planes; ++plane) {
      const reach& reads = layout.reads[phase][plane];
      if (reads.radius() > (reads.corners ? 1 : 4)) return {};
    }
  }
  const patch_layout large = best_pipeline(layout, 255);
  if (form == patch_form::large) return large;
  const patch_layout small = best_pipeline(layout, 168);
  // More and lighter threads help a small volume, but repay their compile time only at full gain.
  const bool pays = gain_of(small, layout) >= gain_of(large, layout);
  return pays && small.height != large.height ? small : patch_layout{};  // a plan names its patch
}

/// The patch of either back end with temporal blocking.
__host__ __device__ constexpr patch_layout tiled_patch(patch_form form,
                                                       const stencil_layout& layout) {
  return layout.rank == 3 ? pipeline_for(form, layout) : patch_for(form, layout);
}

/// The result of `pipeline_for` as compile-time constants for device code.
template <class Stencil, patch_form Form>
struct pipeline_traits {
  using stencil = Stencil;
  static constexpr patch_layout layout = pipeline_for(Form, Stencil::layout);
  static constexpr int width = layout.width;
  static constexpr int height = layout.height;
  static constexpr int max_threads = layout.max_threads;
  static constexpr int steps = layout.max_steps;
  static constexpr int stages = steps * Stencil::phases;
  static constexpr pipeline_shape shape{width, height, steps};

  /// With several phases, or halos in several planes, registers and compile time run short. The
  /// tile then unrolls no loop over slots, and keeps no addresses of arrays in registers. That
  /// makes Yee's six volumes up to 1.7 times as fast on an H100, but one volume of heat 7% slower.
  static constexpr bool is_compact =
      Stencil::phases > 1 ||
      (Stencil::layout.read_around(0) & (Stencil::layout.read_around(0) - 1)) != 0;

  template <int Stage, int Plane>
  using reads = typename Stencil::template reads<Stage % Stencil::phases>::template of<Plane>;
};

}  // namespace onchip::detail
