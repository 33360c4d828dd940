// The stencil kernel: temporal blocking with overlapped tiles and register tiling. It runs as the
// one stage of a persistent chain kernel.
//
// The field is cut into tiles, which a block processes one at a time. Each thread keeps a rectangle
// of the tile, its patch, in registers. In every time step a thread publishes the edge cells of its
// patch, its halo, in shared memory, passes a block barrier, and computes its new cells from its
// patch and its neighbours' halos. Tiles overlap by a ghost zone that is computed redundantly. Each
// step invalidates `radius` more of its layers, so a zone of k * radius layers allows k steps with
// no communication between blocks. Those steps are a round: a block loads cells from global memory,
// takes the steps, stores cells, and waits at a grid barrier. Rounds alternate between two
// ping-pong buffers, so that a fast block never overwrites cells that a slow one has yet to load.
//
// One loop serves three methods. Overlapped: each block keeps one tile in registers for the whole
// run, and a round moves only ghost zones. Streamed: there are more tiles than blocks, and a round
// loads and stores whole tiles. Exchange: tiles stay in registers but do not overlap, and adjacent
// blocks exchange their outer halos in every step.
//
//   register_tile.cuh     one time step of one thread
//   patch.cuh             a patch's loads from and stores to global memory
//   halos.cuh             halos in shared memory, boundary conditions, and the exchange method
//   windows.cuh           the update's inputs, including coefficient fields
//   tiling.cuh            the geometry of tiles; patch_position.cuh, that of a thread's patch
//   patch_layout.cuh      patch sizes, and the layout of shared memory
//   fit.hpp               validates a plan, which onchip/stencil_planner.cuh chooses
//   memory.hpp            allocates the buffers and launches a run
//   shape_probe.cuh       finds reads outside the shape; failure*.* report a failed run
//   monitors.cuh          the kernel's observer and stopping rule; functor_checks.cuh, signatures
// The other files define public argument types.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/chain/kernel.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/functor_checks.cuh>
#include <onchip/detail/stencil/monitors.cuh>
#include <onchip/detail/stencil/register_tile.cuh>
#include <onchip/grid.cuh>

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace onchip::detail {

/// The outcome of a run, in device memory, from where `stencil::check` copies it.
struct stencil_log {
  double change;
  unsigned steps;
  unsigned converged;
};

/// The kernel's parameters for one run.
template <class T>
struct stencil_run {
  tiling tiles;
  /// The user's field, then the two ping-pong buffers. The last may be the user's field again.
  field_buffer<T> buffers[3];
  T fixed_value;
  unsigned first_step;
  unsigned steps;
  unsigned steps_in_round;  // unlimited in the exchange method, which has no ghost zones to use up
  unsigned halo_bytes;      // of shared memory; the tiles of the coefficient fields follow
  stencil_log* log;
};

/// A maximum that propagates NaN, so that a field that has diverged never counts as converged.
struct larger_change {
  template <class Real>
  __device__ Real operator()(Real a, Real b) const {
    return b > a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
  }
};

template <class Argument>
inline constexpr unsigned coefficient_bytes_of = 0;
template <class T>
inline constexpr unsigned coefficient_bytes_of<field<T>> = sizeof(T);

template <class Traits, class Update, class Measure, class Observer>
struct stencil_stage {
  using T = typename Traits::cell;
  using slot = typename patch_halos<Traits>::slot;
  static constexpr bool exchanges = Traits::exchanges;
  static constexpr bool measures = !cuda::std::is_same_v<Measure, no_functor>;
  static constexpr int max_threads_per_block = Traits::max_threads;
  static constexpr int min_blocks_per_sm = 1;

  stencil_run<T> run;
  Update update;
  stop_rule<Measure> stop;
  observer_state<Observer> observing;

  template <class... Arguments>
  __device__ __forceinline__ void operator()(grid& blocks, cuda::std::span<uint4> shared,
                                             const Arguments&... arguments) const {
    auto* const memory = reinterpret_cast<slot*>(shared.data());
    patch_halos<Traits>::prepare(memory, run.tiles, run.fixed_value);
    [[maybe_unused]] auto* coefficients =
        reinterpret_cast<unsigned char*>(shared.data()) + run.halo_bytes;
    run_progress progress;
    run_rounds(blocks, progress, memory,
               argument_input<Traits, Arguments>(arguments, run.tiles, coefficients)...);

    chain_runner::fail_if(blocks, progress.out_of_shape, cause::outside_shape);
    if (blocks.block_in_grid() != 0 || blocks.thread_in_block() != 0) return;
    run.log->change = progress.log.change;
    run.log->steps = progress.log.steps;
    run.log->converged = progress.log.converged;
  }

 private:
  /// The state that a thread keeps across tiles and rounds.
  struct run_progress {
    stencil_log log{};  // the same in all threads
    int from = 0;       // the index of the buffer that this round reads
    double change = 0;
    bool out_of_shape = false;
  };

  /// A round with no steps only writes the result to the user's field.
  struct round {
    unsigned steps;
    bool checks;  // whether its last step measures convergence
    bool last;    // whether it writes the result and ends the run
    int to;       // the index of the buffer that it writes
  };

  /// Every block has at least one tile. If no block has a second, tiles stay in registers between
  /// rounds. For streamed tiles, prefetching the next tile into L2 does not make an H100 faster.
  /// Staggering the blocks' starts, so that they do not all load at once, gains 4% at best.
  template <class... Inputs>
  __device__ __forceinline__ void run_rounds(grid& blocks, run_progress& progress, slot* memory,
                                             const Inputs&... inputs) const {
    const auto count = static_cast<unsigned>(run.tiles.tiles_x * run.tiles.tiles_y);
    const bool stays_on_chip = exchanges || count == blocks.blocks_in_grid();
    int halo_buffer = 0;
    for (unsigned tile = blocks.block_in_grid();;) {
      const auto at = patch_position<Traits>::in(run.tiles, static_cast<int>(tile));
      register_tile<Traits> registers(at, run.fixed_value, memory, halo_buffer);
      copy_coefficients(at, inputs...);
      const bool ends_round = tile + blocks.blocks_in_grid() >= count;
      tile = ends_round ? blocks.block_in_grid() : tile + blocks.blocks_in_grid();
      do {
        const round current = next_round(progress);
        if (current.steps == 0 && registers.is_fresh() && is_user_field(progress.from)) return;
        if (current.steps != 0 || registers.is_fresh()) registers.load(buffer_at(progress.from));
        take_steps(blocks, progress, registers, current, memory, inputs...);
        registers.store(buffer_at(current.to), current.last || !stays_on_chip);
        if (!ends_round) break;
        if (!end_round(blocks, progress, current)) return;
      } while (stays_on_chip);
    }
  }

  /// A round ends when the ghost zone is used up, at a convergence check, or with the run. The
  /// result can be written to the user's field only in a round in which no block reads another's
  /// cells from that field. Otherwise, and after the final check, a round with no steps writes it.
  [[nodiscard]] __device__ __forceinline__ round next_round(const run_progress& progress) const {
    const unsigned before = progress.log.steps;
    unsigned steps =
        progress.log.converged != 0 ? 0 : min_of(run.steps_in_round, run.steps - before);
    if (measures) steps = min_of(steps, stop.check_every - before % stop.check_every);
    const bool ends = before + steps == run.steps;
    const bool checks =
        measures && steps != 0 && (ends || (before + steps) % stop.check_every == 0);
    const bool last =
        steps == 0 || (!measures && ends && (exchanges || !is_user_field(progress.from)));
    return {steps, checks, last, last ? 0 : progress.from == 1 ? 2 : 1};
  }

  /// Checks convergence if due, synchronises the grid unless the blocks exchange halos, and swaps
  /// the buffers. Returns whether another round follows.
  __device__ __forceinline__ bool end_round(grid& blocks, run_progress& progress,
                                            const round& current) const {
    progress.log.steps += current.steps;
    if (current.last) return false;
    if (current.checks) {
      progress.log.change = blocks.reduce(progress.change, larger_change{});
      progress.log.converged = progress.log.change <= stop.tolerance ? 1 : 0;
      progress.change = 0;
    }
    if (!exchanges) blocks.sync();
    progress.from = current.to;
    return true;
  }

  template <class... Inputs>
  __device__ __forceinline__ static void copy_coefficients(
      [[maybe_unused]] const patch_position<Traits>& at, [[maybe_unused]] const Inputs&... inputs) {
    if constexpr (Traits::has_coefficients) {
      __syncthreads();  // slower threads may still be reading the previous tile's coefficients
      (inputs.copy_tile(at), ...);
    }
  }

  template <class... Inputs>
  __device__ __forceinline__ void take_steps(grid& blocks, run_progress& progress,
                                             register_tile<Traits>& registers, const round& current,
                                             slot* memory, const Inputs&... inputs) const {
    const unsigned first = run.first_step + progress.log.steps;
    registers.begin_steps();
    // Unrolling two steps, to save the register moves between them, does not make an H100 faster.
#pragma unroll 1
    for (unsigned step = first; step != first + current.steps; ++step) {
      if constexpr (exchanges) patch_halos<Traits>::exchange(blocks, run.tiles, memory);
      if constexpr (!exchanges) __syncthreads();
      if (registers.computes()) {
        if (current.checks && step + 1 == first + current.steps) {
          take_step<measures>(progress, registers, step, inputs...);
        } else {
          take_step<false>(progress, registers, step, inputs...);
        }
        if constexpr (check_observer<T, Observer>()) call_observer(registers, step);
      }
      registers.end_step();
    }
  }

  template <bool Measures, class... Inputs>
  __device__ __forceinline__ void take_step(run_progress& progress,
                                            register_tile<Traits>& registers, unsigned step,
                                            const Inputs&... inputs) const {
    const patch_position<Traits>& at = registers.at();
    int xs[Traits::width];
    int ys[Traits::height];
    at.x.list_cells(xs);
    at.y.list_cells(ys);
    const auto next = [&](int column, int row, cell_window<Traits>& cells,
                          auto&... views) ONCHIP_INLINED {
      const update_site site{column, row, xs[column], ys[row], step};
      T value = call_update(cells.around(site, progress.out_of_shape),
                            views.around(site, progress.out_of_shape)...);
      if constexpr (Measures) {
        if ((at.owned().in_column(column) >> row & 1) != 0) {
          progress.change =
              larger_change{}(progress.change, call_measure(cells.at(column, row), value));
        }
      }
      return value;
    };
    registers.advance(next, inputs.view_at(at)...);
  }

  template <class... Given>
  [[nodiscard]] __device__ __forceinline__ T call_update(const Given&... given) const {
    if constexpr (check_update<T, Update, Given...>()) {
      return update(given...);
    } else {
      return T{};
    }
  }

  [[nodiscard]] __device__ __forceinline__ double call_measure(const T& before,
                                                               const T& after) const {
    if constexpr (check_measure<T, Measure>()) {
      return fabs(static_cast<double>(stop.measure(opaque_cell(before, 0), opaque_cell(after, 0))));
    } else {
      return 0;
    }
  }

  __device__ __forceinline__ void call_observer(const register_tile<Traits>& registers,
                                                unsigned step) const {
    const patch_position<Traits>& at = registers.at();
    const observer_window& wanted = observing.window;
    const cell_set seen{at.x.owned() & at.x.between(wanted.left, wanted.right),
                        at.y.owned() & at.y.between(wanted.top, wanted.bottom)};
    if (seen.is_empty() || step % wanted.every != wanted.every - 1) return;
#pragma unroll
    for (int row = 0; row < Traits::height; ++row) {
      if ((seen.rows >> row & 1) == 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        if ((seen.columns >> column & 1) == 0) continue;
        observing.functor(at.x.start() + column, at.y.start() + row, step,
                          opaque_cell(registers.cell(column, row), 0));
      }
    }
  }

  /// Selects with conditionals: indexing the array dynamically would put the stage in local memory.
  [[nodiscard]] __device__ __forceinline__ field_buffer<T> buffer_at(int which) const {
    return which == 0   ? field_buffer<T>(run.buffers[0])
           : which == 1 ? field_buffer<T>(run.buffers[1])
                        : field_buffer<T>(run.buffers[2]);
  }

  /// Whether that buffer is the user's field.
  [[nodiscard]] __device__ bool is_user_field(int which) const {
    return buffer_at(which).cells.data() == run.buffers[0].cells.data();
  }
};

template <class Traits, class Update, class Measure, class Observer>
inline constexpr bool is_builtin_stage<stencil_stage<Traits, Update, Measure, Observer>> = true;

}  // namespace onchip::detail
