// One thread's part of a tile that marches through a volume along z: 3.5-D blocking.
//
// The phases of a round's steps are the stages of a pipeline. In each iteration a slice of the tile
// enters the first stage, and each stage updates one slice and hands it to the next, which trails
// it by as many slices as it reads ahead. So a cell meets global memory once in a round. A stage's
// window is a register queue along z, and its halo within the slice comes through shared memory,
// which takes one block barrier for an iteration of all stages.
//
// Tiles have ghost zones on all three axes. A stage is active only for the slices that the tile's
// result depends on. In a round with fewer steps than the pipeline has, the last stages hand their
// input on unchanged.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/stencil/point_list.cuh>
#include <onchip/detail/stencil/slice_halos.cuh>
#include <onchip/detail/stencil/slice_queue.cuh>
#include <onchip/detail/stencil/slice_transfer.cuh>

namespace onchip::detail {

template <class Traits, int Stage, int... Planes>
__device__ tuple<window<typename Traits::stencil::template cell<Planes>,
                        typename Traits::template reads<Stage, Planes>, Traits::width,
                        Traits::height, window_lead(Traits::stencil::layout, Stage, Planes)>...>
    stage_windows(cuda::std::integer_sequence<int, Planes...>);

template <class Traits, int... Stages>
__device__ tuple<decltype(stage_windows<Traits, Stages>(indices<Traits::stencil::planes>{}))...>
    pipeline_windows(cuda::std::integer_sequence<int, Stages...>);

template <class Traits, int... Planes>
__device__ tuple<slice_halos<Traits, Planes>...> pipeline_halos(
    cuda::std::integer_sequence<int, Planes...>);

/// The slices from `begin` up to `end`, before periodic wrapping.
struct slice_range {
  int begin;
  int end;

  [[nodiscard]] __device__ bool holds(int z) const { return begin <= z && z < end; }

  [[nodiscard]] __device__ slice_range operator&(slice_range other) const {
    return {max_of(begin, other.begin), min_of(end, other.end)};
  }

  /// The range `by` slices on. It is opaque, or the loop would compute it again for each test.
  [[nodiscard]] __device__ slice_range shifted(int by) const {
    return {static_cast<int>(opaque(static_cast<unsigned>(begin + by), 0)),
            static_cast<int>(opaque(static_cast<unsigned>(end + by), 0))};
  }
};

template <class Traits, class Work>
class marching_tile {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;
  static constexpr int stages = Traits::stages;
  using planes = indices<stencil::planes>;
  using cells = patch<stencil, width, height>;

 public:
  using position = patch_position<width, height>;

  /// Once for a run, before any tile.
  __device__ __forceinline__ static void prepare(const Work& work) {
    detail::for_each_index(
        planes{}, [&](auto plane) ONCHIP_INLINED { slice_halos<Traits, plane>::fill_sides(work); });
    __syncthreads();
  }

  /// `layer` is the tile's index along z.
  __device__ __forceinline__ marching_tile(const Work& work, const position& at, int layer)
      : work_(work),
        at_(at),
        memory_(work.run, at),
        owned_{line().first_owned(layer), line().end_owned(layer)} {
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      halos_.template at<plane>().locate(work.run, at);
    });
    at.x.list_cells(columns_);
    detail::for_each_monitor(work_, [&](const auto& monitor, int k) ONCHIP_INLINED {
      if (!work_.run.is_dry_run) ranges_[k] = monitor.range_in(at_, memory_.owned());
    });
  }

  marching_tile(const marching_tile&) = delete;
  marching_tile& operator=(const marching_tile&) = delete;

  /// A round of `steps` steps after the run's first `before`. All threads of the block call it.
  ///
  /// Most iterations are steady: all stages are active, far from the volume's ends, and cells move
  /// in chunks. They have a loop of their own, since jumps over the other cases miss the
  /// instruction cache.
  __device__ __forceinline__ void march(locations from, int to, unsigned before, unsigned steps,
                                        bool& out_of_shape) {
    memory_.route(work_, from, to);
    before_ = before;
    int z = schedule(static_cast<int>(steps));
#pragma unroll 1
    for (int slot = 0; slot < pipeline_slots; ++slot) start_loads<false>(slot, z + slot);
    slot_ = 0;
    if (!memory_.are_chunks()) steady_ = {};
#pragma unroll 1
    while (z < stored_.end) {
      take_turn<false>(z, out_of_shape, slots{});
#pragma unroll 1
      while (steady_.holds(z)) take_turn<true>(z, out_of_shape, slots{});
    }
  }

 private:
  /// The iterations in a turn of either loop.
  static constexpr int turn = Traits::is_compact ? 1 : pipeline_slots;
  using slots = indices<pipeline_slots>;

  template <int Stage, int Plane>
  static constexpr bool has_halo =
      Traits::template reads<Stage, Plane>::as_reach().radius_in_slice() != 0;

  template <int Stage>
  static constexpr int lag = stage_lag(stencil::layout, Stage);

  [[nodiscard]] __device__ __forceinline__ const axis& line() const { return work_.run.tiles.z; }

  /// No plan reaches further past a periodic end than the volume is deep.
  [[nodiscard]] __device__ __forceinline__ int wrapped(int z) const {
    return z + (z < 0 ? line().size : 0) - (z < line().size ? 0 : line().size);
  }

  [[nodiscard]] __device__ __forceinline__ slice_range widened(slice_range range, int front,
                                                               int back) const {
    const slice_range wider{range.begin - front, range.end + back};
    return line().wraps ? wider : wider & slice_range{0, line().size};
  }

  /// The slices that a stage must update in a round of that many steps. A stage that is left out
  /// has an empty range before all slices.
  template <int Stage>
  [[nodiscard]] __device__ __forceinline__ slice_range updated(int steps) const {
    constexpr reach step = stencil::layout.step_reach();
    constexpr reach rest = stencil::layout.step_reach(Stage % stencil::phases + 1);
    const int later = steps - 1 - Stage / stencil::phases;
    if (later < 0) return {-no_slice, -no_slice};
    return widened(owned_, later * step.front + rest.front, later * step.back + rest.back);
  }

  /// An iteration is known by the slice of its first stage. This finds those in which each plane is
  /// loaded, each stage is active, and the result is stored, and returns the first of all.
  __device__ __forceinline__ int schedule(int steps) {
    const slice_range first = updated<0>(max_of(steps, 1));
    int start = first.begin;
    stored_ = owned_.shifted(lag<stages - 1>);
    slice_range steady = stored_;
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      constexpr reach reads = Traits::template reads<0, plane>::as_reach();
      loaded_[plane] = widened(first, reads.front, reads.back).shifted(-lead_of(reads));
      start = min_of(start, loaded_[plane].begin);
    });
    bool has_points = false;
    for (const point_range& range : ranges_) has_points |= !range.is_empty();
    detail::for_each_index(indices<stages>{}, [&](auto stage) ONCHIP_INLINED {
      const slice_range slices = updated<stage>(steps);
      active_[stage] = slices.shifted(lag<stage>);
      steady = steady & (slices & inner<stage>()).shifted(lag<stage>);
      // Each step that has points in the patch visits its first slice, to learn its next.
      next_slices_[stage / stencil::phases] = has_points ? wrapped(slices.begin) : no_slice;
    });
    steady_ = {steady.begin, steady.end - (turn - 1)};
    return start;
  }

  /// The slices at which a stage needs no boundary. That of the front is applied once, at slice 0.
  template <int Stage>
  [[nodiscard]] __device__ __forceinline__ slice_range inner() const {
    constexpr reach reads = stencil::layout.reach_of(Stage % stencil::phases);
    return line().wraps ? slice_range{-no_slice, no_slice}
                        : slice_range{1, line().size - reads.back};
  }

  /// In a pipeline of one stage, a thread with no cells of its own only supplies halos.
  [[nodiscard]] __device__ __forceinline__ bool updates_cells() const {
    return stages > 1 || !memory_.owned().is_empty();
  }

  /// Starts the loads of the iteration in which the first stage is at slice `z`.
  template <bool IsSteady>
  __device__ __forceinline__ void start_loads(int slot, int z) const {
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      constexpr reach reads = Traits::template reads<0, plane>::as_reach();
      if (reads.radius_in_slice() == 0 && !updates_cells()) return;
      if (IsSteady ? z >= loaded_[plane].end : !loaded_[plane].holds(z)) return;
      memory_.template start_load<plane, IsSteady>(slot, wrapped(z + lead_of(reads)));
    });
    commit_copies();
  }

  /// Only a steady turn has a copy of the code for each slot. It expands a pack in place of
  /// `for_each_index`, since nvcc copies an iteration's code once for each function that it is
  /// inlined through.
  template <bool IsSteady, int... Slots>
  __device__ __forceinline__ void take_turn(int& z, bool& out_of_shape,
                                            cuda::std::integer_sequence<int, Slots...> /*all*/) {
    if constexpr (turn == 1) {
      iterate<IsSteady>(slot_, z++, out_of_shape);
      __syncthreads();
      static_assert(pipeline_slots == 2);
      slot_ = 1 - slot_;
    } else if constexpr (IsSteady) {
      ((iterate<true>(Slots, z++, out_of_shape), __syncthreads()), ...);
    } else {
#pragma unroll 1
      for (int slot = 0; slot < pipeline_slots; ++slot) {
        iterate<false>(slot, z++, out_of_shape);
        __syncthreads();
      }
    }
  }

  template <bool IsSteady>
  __device__ __forceinline__ void iterate(int slot, int z, bool& out_of_shape) {
    cells slice;
    wait_for_copies<pipeline_slots - 1>();
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      memory_.template finish_load<plane>(slot, slice.template at<plane>());
    });
    start_loads<IsSteady>(slot, z + pipeline_slots);
    bool has_slice = true;
    detail::for_each_index(indices<stages>{}, [&](auto stage) ONCHIP_INLINED {
      if (has_slice) has_slice = run_stage<stage, IsSteady>(slot, slice, z, out_of_shape);
    });
    if (!IsSteady && !(has_slice && stored_.holds(z))) return;
    detail::for_each_index(indices<stencil::field_planes>{}, [&](auto plane) ONCHIP_INLINED {
      if constexpr (has_plane(stencil::written, decltype(plane)::value)) {
        memory_.template store<plane, IsSteady>(slice.template at<plane>(), z - lag<stages - 1>);
      }
    });
  }

  /// Takes `slice` as the stage's input, and replaces it with its output. It fetches halos from
  /// that `copy` of the records, and publishes in the other. Returns false until its first output.
  template <int Stage, bool IsSteady>
  __device__ __forceinline__ bool run_stage(int copy, cells& slice, int iteration,
                                            bool& out_of_shape) {
    const int unwrapped = iteration - lag<Stage>;
    const int z = wrapped(unwrapped);
    constexpr int phase = Stage % stencil::phases;
    constexpr reach reads = stencil::layout.reach_of(phase);
    auto& all = windows_.template at<Stage>();
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      detail::push_slice(all.template at<plane>(), slice.template at<plane>());
    });
    fetch<Stage, true>(copy);
    if constexpr (!IsSteady) {
      const bool is_active = active_[Stage].holds(iteration);
      const bool is_inner = inner<Stage>().holds(unwrapped);
      if (is_rare(!is_active || !is_inner)) {
        if (is_rare(!is_inner && unwrapped + reads.back >= 0)) apply_boundaries<Stage>(unwrapped);
        if (!is_active) {
          if (reads.corners || iteration + 1 == active_[Stage].begin) publish<Stage>(1 - copy);
          return iteration >= active_[Stage].begin;
        }
      }
    }
    if (!updates_cells()) {
      publish<Stage>(1 - copy);
      return true;
    }
    fetch<Stage, false>(copy);
    const unsigned step = work_.run.number_of(before_ + Stage / stencil::phases);
#pragma unroll
    for (int k = 0; k < width * height; ++k) {
      const int3 at{columns_[k % width], memory_.row(k / width), work_.layers.global(z)};
      update_cell<stencil, phase>(
          work_.phases.template get<phase>(),
          detail::site_in(all, k % width, k / width, at, work_.whole_size(), step, out_of_shape),
          slice);
    }
    // Outside the steady loop a cell has a second origin, in the path of an inactive stage.
    if constexpr (IsSteady && Stage + 1 < stages) {
      prevent_contraction<stencil::template writes<phase>, stencil>(slice, work_.run.zero);
    }
    publish<Stage>(1 - copy);
    if constexpr (Work::monitor_count != 0 && phase + 1 == stencil::phases) {
      int& next = next_slices_[Stage / stencil::phases];
      if (is_rare(z == next)) next = run_monitors(slice, unwrapped, step);
    }
    return true;
  }

  template <int Stage>
  __device__ __forceinline__ void apply_boundaries(int z) {
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      using shape = typename Traits::template reads<Stage, decltype(plane)::value>;
      if constexpr (shape::front + shape::back != 0) {
        detail::fill_past_ends<plane>(work_, windows_.template at<Stage>().template at<plane>(), z);
      }
    });
  }

  /// The halos of the stage's planes that have corners, or of the others.
  template <int Stage, bool Corners>
  __device__ __forceinline__ void fetch(int copy) {
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      constexpr int p = decltype(plane)::value;
      if constexpr (has_halo<Stage, p> && Traits::template reads<Stage, p>::corners == Corners) {
        halos_.template at<plane>().template fetch<Stage>(
            windows_.template at<Stage>().template at<plane>(), copy);
      }
    });
  }

  template <int Stage>
  __device__ __forceinline__ void publish(int copy) {
    detail::for_each_index(planes{}, [&](auto plane) ONCHIP_INLINED {
      if constexpr (has_halo<Stage, decltype(plane)::value>) {
        halos_.template at<plane>().template publish<Stage>(
            windows_.template at<Stage>().template at<plane>(), copy);
      }
    });
  }

  /// Returns the next slice in which a monitor has work, or else 0, to which a periodic axis wraps.
  /// Sources act in the ghost zone too.
  __device__ __forceinline__ int run_monitors(cells& slice, int z, unsigned step) {
    prevent_contraction<stencil::written, stencil>(slice, work_.run.zero);
    int next = no_slice;
    detail::for_each_monitor(work_, [&](const auto& monitor, int k) ONCHIP_INLINED {
      if (ranges_[k].is_empty() || !monitor.is_due(step)) return;
      if (!monitor.is_source && !owned_.holds(z)) {
        // From a ghost slice that has wrapped to the back, slice 0 comes before the first owned.
        next =
            min_of(next, z < owned_.begin && wrapped(z) < owned_.begin ? owned_.begin : no_slice);
        return;
      }
      next = min_of(next, monitor.template visit_patch<stencil>(slice, at_, wrapped(z),
                                                                memory_.owned(), ranges_[k], step));
    });
    return next < line().size ? next : 0;
  }

  const Work& work_;
  const position& at_;
  slice_transfer<Traits> memory_;
  slice_range owned_;
  unsigned before_;
  int slot_;  // of the next iteration, if a turn has only one
  int columns_[width];
  slice_range loaded_[size_t{stencil::planes}];  // see `schedule`
  slice_range active_[stages];
  slice_range stored_;
  slice_range steady_;  // the iterations that start a turn of steady ones
  decltype(pipeline_halos<Traits>(planes{})) halos_;
  point_range ranges_[size_t{Work::monitor_count} + 1];
  int next_slices_[Traits::steps];
  // Initialised, or the previous tile's cells would stay live in registers.
  decltype(pipeline_windows<Traits>(indices<stages>{})) windows_{};
};

}  // namespace onchip::detail
