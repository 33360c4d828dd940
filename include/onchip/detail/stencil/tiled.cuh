// The tiled back end: temporal blocking with overlapped tiles and register tiling.
//
// The field is cut into tiles, which a block processes one at a time. Each thread keeps a rectangle
// of the tile, its patch, in registers, for every plane. Before each phase the threads exchange
// halos through shared memory. Tiles overlap by a ghost zone that is computed redundantly. Each
// step invalidates as many of its layers as the step reaches, so a zone k times that deep allows k
// steps with no communication between blocks. Those steps are a round: a block loads cells from
// global memory, takes the steps, stores cells, and waits at a grid barrier. Rounds alternate
// between two buffers, so that a fast block never overwrites cells that a slow one has yet to load.
//
// One loop serves two methods. Overlapped: each block keeps one tile in registers, and a round
// moves only ghost zones. Streamed: there are more tiles than blocks, and a round loads and stores
// whole tiles. A short run may be a single such round, which seams.cuh describes.
//
// In a volume tiles are always streamed, and marching_tile.cuh takes the place of
// register_tile.cuh.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/stencil/marching_tile.cuh>
#include <onchip/detail/stencil/register_tile.cuh>
#include <onchip/detail/stencil/seams.cuh>
#include <onchip/detail/stencil/stop_rule.cuh>

namespace onchip::detail {

template <patch_form Form, class Work>
class tiled_backend {
  using stencil = typename Work::stencil;
  static constexpr bool marches = stencil::rank == 3;
  static constexpr bool may_be_in_place =
      Form == patch_form::small && !Work::stops && stencil::layout.plane_in_place() >= 0;
  using traits = cuda::std::conditional_t<marches, pipeline_traits<stencil, Form>,
                                          patch_traits<stencil, Form>>;
  using tile =
      cuda::std::conditional_t<marches, marching_tile<traits, Work>, register_tile<traits, Work>>;

 public:
  static constexpr int max_threads = traits::max_threads;
  static constexpr int min_blocks = 1;

  __device__ __forceinline__ tiled_backend(const Work& work, run_state& state)
      : work_(work), state_(state) {}

  /// Every block has at least one tile. Prefetching its next one into L2 makes an H100 slower.
  __device__ __forceinline__ void run() {
    assume_one_dimension();
    const auto count =
        tiles_in_layer() * (marches ? static_cast<unsigned>(work_.run.tiles.tiles_z) : 1);
    if constexpr (marches) tile::prepare(work_);
    while (!is_finished() || from_ != user_array) {
      if (work_.run.stagger != 0) pause_for(work_.run.stagger * blockIdx.x);
#pragma unroll 1
      for (unsigned k = blockIdx.x; k < count; k += gridDim.x) run_tile(k, count == gridDim.x);
      const round current = next_round();
      [[maybe_unused]] const locations before{stencil::written, from_};
      end_round(current);
      if (current.is_last) return;
      grid_barrier(state_.buffers, wait_kind::barrier);
      if constexpr (may_be_in_place) {
        if (work_.run.is_in_place) return detail::copy_seams<traits::width>(work_);
      }
      if constexpr (Work::stops) {
        if (!current.checks) continue;
        convergence_check<Work>(work_, state_, before, {stencil::written, from_}).run();
      }
    }
  }

 private:
  /// A round with no steps only moves the result to the user's arrays.
  struct round {
    unsigned steps;  // substeps, if phases repeat
    int to;          // the buffer that it writes
    bool is_last;    // whether it writes the result and ends the run
    bool checks;     // whether a convergence check follows
    bool needs_all;  // whether a check or the user needs all cells in global memory after it
  };

  [[nodiscard]] __device__ __forceinline__ bool is_finished() const {
    return state_.steps == work_.run.steps || (Work::stops && state_.has_converged);
  }

  [[nodiscard]] __device__ __forceinline__ unsigned tiles_in_layer() const {
    return static_cast<unsigned>(work_.run.tiles.tiles_x * work_.run.tiles.tiles_y);
  }

  /// The tiles of a layer are adjacent and march side by side, so L2 serves their ghost zones.
  __device__ __forceinline__ tile make_tile(const typename tile::position& at, unsigned index) {
    if constexpr (marches) return tile(work_, at, static_cast<int>(index / tiles_in_layer()));
    if constexpr (!marches) return tile(work_, at, copy_);
  }

  /// Runs one round or, if the tile `stays` with its block, all until its cells are needed. The
  /// caller ends the last of them.
  __device__ __forceinline__ void run_tile(unsigned index, bool stays) {
    const auto at = tile::position::in(work_.run.tiles, marches ? index % tiles_in_layer() : index);
    tile registers = make_tile(at, index);
    for (bool is_first = true;; is_first = false) {
      const round current = next_round();
      const bool leaves = !stays || current.needs_all;
      const locations from{stencil::written, from_};
      if constexpr (marches) {
        registers.march(from, current.to, state_.steps, current.steps, state_.out_of_shape);
      } else {
        if (is_first || current.steps != 0) registers.load(from, is_first);
        if constexpr (stencil::repeats) {
          registers.take_substeps(state_.steps, substep_, current.steps, state_.out_of_shape);
        } else {
          registers.take_steps(state_.steps, current.steps, state_.out_of_shape);
        }
        if constexpr (may_be_in_place) registers.store(current.to, leaves, work_.run.is_in_place);
        if constexpr (!may_be_in_place) registers.store(current.to, leaves);
      }
      if (leaves) return;
      end_round(current);
      grid_barrier(state_.buffers, wait_kind::barrier);
    }
  }

  /// A round ends when the ghost zone is used up, at a convergence check, or with the run. A check
  /// that compares with the step before makes that step a round of its own. The result can be
  /// written to the user's arrays only in a round in which no block loads ghost cells from them, or
  /// as seams.cuh describes.
  [[nodiscard]] __device__ __forceinline__ round next_round() const {
    if (is_finished()) return {0, user_array, true, false, true};
    const unsigned done = state_.steps;
    const unsigned left = work_.run.steps - done;
    if (marches && !Work::stops && work_.run.swaps_levels) {
      if (from_ == second_buffer) return {1, user_array, left == 1, false, left == 1};
      if (left > 1) return {1, second_buffer, false, false, false};
    }
    const int to = from_ == first_buffer ? work_.run.even_buffer : int{first_buffer};
    if constexpr (Work::stops) {
      const auto to_check = substeps_in(min_of(work_.stop.period - done % work_.stop.period, left));
      const bool splits = needs_previous_step<typename Work::stop_type> && to_check > 1;
      const auto wanted = splits ? to_check - 1 : to_check;
      const unsigned steps = round_length(wanted);
      return {steps, to, false, steps == to_check, steps == wanted};
    } else {
      const unsigned steps = round_length(substeps_in(left));
      const bool is_last = steps == substeps_in(left) && from_ == first_buffer;
      return {steps, is_last ? int{user_array} : to, is_last, false, is_last};
    }
  }

  /// The substeps that are left of the next `steps` steps.
  __device__ __forceinline__ auto substeps_in(unsigned steps) const {
    if constexpr (stencil::repeats) return 1ULL * steps * work_.run.schedule.substeps - substep_;
    if constexpr (!stencil::repeats) return steps;
  }

  template <class Count>
  [[nodiscard]] __device__ __forceinline__ unsigned round_length(Count wanted) const {
    return static_cast<unsigned>(min_of<Count>(work_.run.steps_per_round, wanted));
  }

  __device__ __forceinline__ void end_round(const round& current) {
    if constexpr (stencil::repeats) {
      const unsigned substeps = work_.run.schedule.substeps;
      const unsigned next = substep_ + current.steps % substeps;
      state_.steps += current.steps / substeps + next / substeps;
      substep_ = next % substeps;
    } else {
      state_.steps += current.steps;
    }
    from_ = current.to;
  }

  const Work& work_;
  run_state& state_;
  int from_ = user_array;  // the buffer that this round reads
  unsigned substep_ = 0;   // the next one, within its step
  int copy_ = 0;           // see `register_tile`
};

}  // namespace onchip::detail
