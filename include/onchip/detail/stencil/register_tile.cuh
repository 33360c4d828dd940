// One thread's part of a tile that its block holds in registers, and its time steps.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/stencil/halos.cuh>
#include <onchip/detail/stencil/transfer.cuh>

namespace onchip::detail {

template <class Traits, class Work>
class register_tile {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;

 public:
  using position = patch_position<width, height>;

  /// `copy` is the offset of the copy of the records to publish in first. It persists from tile to
  /// tile, because slower threads may still be reading the other copy for the previous tile.
  __device__ __forceinline__ register_tile(const Work& work, const position& at, int& copy)
      : work_(work),
        at_(at),
        halos_(at, dynamic_shared() + work.run.halo_offset + copy),
        ghost_(at.ghost()),
        border_(at.border()),
        copy_(copy),
        extra_(boundary_work()) {
    at.x.list_cells(columns_);
#pragma unroll
    for (int y = 0; y < height; ++y) {
      rows_[y] =
          static_cast<int>(opaque(static_cast<unsigned>(work.layers.global(at.y.cell(y))), 0));
    }
  }

  register_tile(const register_tile&) = delete;
  register_tile& operator=(const register_tile&) = delete;

  /// Loads the whole patch if `all` is set, and otherwise only the written planes' ghost cells.
  __device__ __forceinline__ void load(locations from, bool all) {
    const cell_set wanted = all ? position::all() : ghost_.ring();
    if (wanted.is_empty()) return;
    const transfer_map map(at_);
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      if (all || has_plane(stencil::written, plane))
        move<false, plane>(from.of(plane), map, wanted);
    });
    if (all && !work_.run.is_dry_run) find_points();  // while the loads are in flight
  }

  /// Stores all owned cells if `all` is set, and otherwise only those in other tiles' ghost zones.
  __device__ __forceinline__ void store(int buffer, bool all) {
    store_cells(buffer, all ? border_.whole() : border_.ring());
  }

  /// The same, but in a run `in_place` only the seam goes to `buffer`, and the rest to the user's
  /// array. One loop serves all cases, since the code of a transfer is long.
  __device__ __forceinline__ void store(int buffer, bool all, bool in_place) {
#pragma unroll 1
    for (int turn = in_place ? 0 : 1; turn < 2; ++turn) {
      const cell_set outer = all && !in_place ? border_.whole() : border_.ring();
      store_cells(turn == 0 ? int{user_array} : buffer, turn == 0 ? border_.hole() : outer);
    }
  }

  /// Takes `count` steps after the run's first `before`. All threads of the block call it.
  __device__ __forceinline__ void take_steps(unsigned before, unsigned count, bool& out_of_shape) {
    extra_ |= unpublished;
    // Unrolling two steps, to save the register moves between them, does not make an H100 faster.
#pragma unroll 1
    for (unsigned done = before;; ++done) {
      if (is_rare(extra_ != 0)) {
        finish_step(done != before, work_.run.number_of(done - 1));
        if (count != 0) prepare_phase<0>();
      }
      if (count-- == 0) return;
      for_each_index<stencil::phases>([&](auto phase) ONCHIP_INLINED {
        if constexpr (decltype(phase)::value != 0) {
          if (is_rare((extra_ & ~monitored) != 0)) {
            // Here it costs most threads nothing, and still gives each cell a second origin.
            prevent_contraction<stencil::template writes<phase - 1>, stencil>(own_, work_.run.zero);
            fill_missing_cells<stencil::template writes<phase - 1>>();
            prepare_phase<phase>();
          }
        }
        run_phase<phase>(work_.run.number_of(done), out_of_shape);
      });
    }
  }

  /// The same if phases repeat: it takes `count` substeps, and starts at that `substep` of a step.
  __device__ __forceinline__ void take_substeps(unsigned before, unsigned substep, unsigned count,
                                                bool& out_of_shape) {
    const substep_schedule& schedule = work_.run.schedule;
    extra_ |= unpublished;
#pragma unroll 1
    for (unsigned done = before;;) {
      finish_step(done != before && substep == 0, work_.run.number_of(done - 1));
      if (count-- == 0) break;
      for_each_index<stencil::phases>([&](auto phase) ONCHIP_INLINED {
        if (!schedule.runs(phase, substep)) return;
        prepare_phase<phase>();
        run_phase<phase>(work_.run.number_of(done), out_of_shape);
        fill_missing_cells<stencil::template writes<phase>>();
      });
      if (++substep != schedule.substeps) continue;
      substep = 0;
      ++done;
      count_ring_fill();
    }
    __syncthreads();  // the block's next tile may start with the phase that ended this one
  }

 private:
  // The bits of `extra_`: work between phases that few threads have. It is all behind one branch,
  // since each branch costs an H100 2% of a step.
  static constexpr unsigned unpublished = 1;  // the record does not hold the patch's edge cells
  static constexpr unsigned staggered = 2;    // a staggered plane ends within the patch
  static constexpr unsigned monitored = 4;    // a monitor has points in the patch
  static constexpr unsigned ring_always = 8;  // the ring takes cells of the patch
  static constexpr unsigned ring_once = 16;   // the ring's other copy lacks its fixed values
  static constexpr unsigned ring_twice = 32;  // both copies do

  [[nodiscard]] __device__ __forceinline__ unsigned boundary_work() const {
    unsigned bits = 0;
#pragma unroll
    for (int side = 0; side < 4; ++side) {
      const int step = side % 2 * 2 - 1;
      if (!(side < top_side ? at_.x.is_at_boundary(step) : at_.y.is_at_boundary(step))) continue;
      bits |= work_.run.sides[side] == boundary::fixed ? ring_twice : ring_always;
      const bool is_short = side == right_side ? work_.run.is_short_x : work_.run.is_short_y;
      if (stencil::may_be_staggered && step > 0 && is_short) bits |= staggered;
    }
    return bits;
  }

  __device__ __forceinline__ void find_points() {
    detail::for_each_monitor(work_, [&](const auto& monitor, int k) ONCHIP_INLINED {
      ranges_[k] = monitor.range_in(at_, border_.whole());
      if (!ranges_[k].is_empty()) extra_ |= monitored;
    });
  }

  /// Runs the monitors of `step`, if the patch `has_stepped` since it was loaded.
  __device__ __forceinline__ void finish_step(bool has_stepped, unsigned step) {
    const auto run_monitors = [&](bool sources) ONCHIP_INLINED {
      detail::for_each_monitor(work_, [&](const auto& monitor, int k) ONCHIP_INLINED {
        if (monitor.is_source != sources || !has_stepped) return;
        if (ranges_[k].is_empty() || !monitor.is_due(step)) return;
        monitor.template visit_patch<stencil>(own_, at_, 0, border_.whole(), ranges_[k], step);
        if (sources) extra_ |= unpublished;
      });
    };
    run_monitors(true);
    fill_missing_cells<~plane_mask{0}>();
    run_monitors(false);
  }

  template <int Phase>
  __device__ __forceinline__ void prepare_phase() {
    if ((extra_ & (unpublished | staggered)) != 0) {
#pragma unroll
      for (int y = 0; y < height; ++y) halos_.template publish_row<Phase>(own_, y);
    }
    if (Traits::alternates) extra_ &= ~unpublished;
    if (extra_ < ring_always) return;
    halos_.template fill_ring<Phase>(work_, own_);
    if (Phase + 1 == stencil::phases && !stencil::repeats) count_ring_fill();
  }

  /// Once in each step. Two are enough even if a tile starts within the first.
  __device__ __forceinline__ void count_ring_fill() {
    if (extra_ >= ring_once) extra_ -= ring_once;
  }

  __device__ __forceinline__ void store_cells(int buffer, cell_set wanted) {
    if (wanted.is_empty()) return;
    const transfer_map map(at_);
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      if constexpr (has_plane(stencil::written, decltype(plane)::value)) {
        move<true, plane>(buffer, map, wanted);
      }
    });
  }

  template <bool Stores, int Plane>
  __device__ __forceinline__ void move(int buffer, const transfer_map<width, height>& map,
                                       cell_set wanted) {
    const plane_arrays& plane = work_.planes[Plane];
    if constexpr (stencil::may_be_staggered) {
      if (at_.x.exceeds(plane.width)) wanted.columns &= ~(1U << (width - 1));
      if (at_.y.exceeds(plane.height)) wanted.rows &= ~(1U << (height - 1));
    }
    transfer<Stores>(own_.template at<Plane>(), plane.buffers[buffer],
                     stencil::may_be_staggered ? plane.width : work_.width, map, wanted);
  }

  /// The last column or row of the patch may be missing from a staggered plane. Updates read the
  /// boundary there, which is fixed or clamped: the planner refuses a mirrored one.
  template <plane_mask Planes>
  __device__ __forceinline__ void fill_missing_cells() {
    if ((extra_ & staggered) == 0) return;
    for_each_index<stencil::may_be_staggered ? stencil::planes : 0>([&](auto plane) ONCHIP_INLINED {
      if (!has_plane(Planes, plane)) return;
      auto& cells = own_.template at<plane>();
      if (at_.x.exceeds(work_.planes[plane].width)) {
#pragma unroll
        for (int y = 0; y < height; ++y) {
          cells.at(width - 1, y) = beyond<plane, right_side>(cells.at(width - 2, y));
        }
      }
      if (at_.y.exceeds(work_.planes[plane].height)) {
#pragma unroll
        for (int x = 0; x < width; ++x) {
          cells.at(x, height - 1) = beyond<plane, bottom_side>(cells.at(x, height - 2));
        }
      }
    });
  }

  template <int Plane, int Side, class T>
  [[nodiscard]] __device__ __forceinline__ T beyond(const T& nearest) const {
    if constexpr (Plane < stencil::field_planes) {
      return detail::select(work_.run.sides[Side] == boundary::fixed,
                            work_.fixed.template get<Plane>().on[Side], nearest);
    } else {
      return nearest;
    }
  }

  template <int Phase>
  __device__ __forceinline__ void run_phase(unsigned step, bool& out_of_shape) {
    __syncthreads();
    const int to_other_copy = Traits::copy_bytes - 2 * copy_;
    if constexpr (Traits::copy_bytes != 0) halos_.move_own_record(to_other_copy);
    update_patch<Phase>(step, out_of_shape);
    if constexpr (Traits::copy_bytes != 0) {
      halos_.move_neighbours(to_other_copy);
      copy_ += to_other_copy;
    }
    constexpr bool follows_itself =
        stencil::repeats ? stencil::layout.repeats_alone(Phase) : !Traits::alternates;
    if constexpr (follows_itself) __syncthreads();  // before the only copy is overwritten
  }

  /// Publishes each row for the next phase as soon as it is done. The next row's loads are issued
  /// before those stores, because the compiler will not reorder the two. Shared memory's latency
  /// then overlaps with arithmetic throughout.
  template <int Phase>
  __device__ __forceinline__ void update_patch(unsigned step, bool& out_of_shape) {
    windows<stencil, typename stencil::template reads<Phase>, width, height> old;
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
#pragma unroll
      for (int k = 0; k < width * height; ++k) {
        old.template at<plane>().at(k % width, k / width) = own_.template at<plane>().cells[k];
      }
    });
#pragma unroll
    for (int y = -2 * stencil::radius; y <= 0; ++y) halos_.template fetch_for_row<Phase>(old, y);
#pragma unroll
    for (int y = 0; y < height; ++y) {
      if (y + 1 < height) halos_.template fetch_for_row<Phase>(old, y + 1);
#pragma unroll
      for (int x = 0; x < width; ++x) {
        update_cell<stencil, Phase>(work_.phases.template get<Phase>(),
                                    detail::site_in(old, x, y, {columns_[x], rows_[y], 0},
                                                    work_.whole_size(), step, out_of_shape),
                                    own_);
      }
      if constexpr (Traits::alternates) {
        halos_.template publish_row<(Phase + 1) % stencil::phases>(own_, y);
      }
    }
  }

  const Work& work_;
  // A reference, because a member that `halos_` pointed to would be placed in local memory.
  const position& at_;
  patch_halos<Traits> halos_;
  // Opaque, or an update that uses its position would recompute it in every step.
  int columns_[width];
  int rows_[height];
  packed_cell_set ghost_;
  packed_cell_set border_;
  int& copy_;
  unsigned extra_;
  point_range ranges_[size_t{Work::monitor_count} + 1];
  // Initialised, or the previous tile's cells would stay live in registers until the first load.
  patch<stencil, width, height> own_{};
};

}  // namespace onchip::detail
