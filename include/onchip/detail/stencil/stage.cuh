// The stage that runs a stencil, by any method.
//
// It works in rounds. In each, a block loads what it lacks of a tile, takes as many steps as the
// halo lasts, stores what others will need and meets them at a grid barrier. Rounds write to two
// images in turn, so that a quick block never overwrites what a slow one has yet to load.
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

/// What a run leaves for the host.
struct stencil_log {
  double change;
  unsigned steps;
  unsigned converged;
};

template <class T>
struct stencil_run {
  tiling tiles;
  field_buffer<T>
      buffers[3];  // the user's field, then the two of the rounds; the last may be the first
  T fixed_value;
  unsigned first_step;
  unsigned steps;
  unsigned steps_in_round;

  unsigned halo_bytes;
  stencil_log* log;
};

/// A NaN wins, so that a field that has blown up never counts as converged.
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
    [[maybe_unused]] auto* room = reinterpret_cast<unsigned char*>(shared.data()) + run.halo_bytes;
    progress made;
    run_rounds(blocks, made, memory,
               argument_input<Traits, Arguments>(arguments, run.tiles, room)...);

    chain_runner::fail_if(blocks, made.strayed, cause::outside_shape);
    if (blocks.block_in_grid() != 0 || blocks.thread_in_block() != 0) return;
    run.log->change = made.log.change;
    run.log->steps = made.log.steps;
    run.log->converged = made.log.converged;
  }

 private:
  /// What a thread carries from tile to tile.
  struct progress {
    stencil_log log{};  // the same in all threads
    int from = 0;       // the image that the round reads
    double change = 0;
    bool strayed = false;
  };

  /// It may have no steps, and then only brings the result to the field.
  struct round {
    unsigned steps;
    bool checks;
    bool last;
    int to;
  };

  /// Every block has a tile. If none has a second, they stay in registers from round to round.
  template <class... Inputs>
  __device__ __forceinline__ void run_rounds(grid& blocks, progress& made, slot* memory,
                                             const Inputs&... inputs) const {
    const auto count = static_cast<unsigned>(run.tiles.tiles_x * run.tiles.tiles_y);
    const bool stays = exchanges || count == blocks.blocks_in_grid();
    int halo_buffer = 0;
    for (unsigned tile = blocks.block_in_grid();;) {
      const auto at = patch_position<Traits>::in(run.tiles, static_cast<int>(tile));
      register_tile<Traits> held(at, run.fixed_value, memory, halo_buffer);
      copy_coefficients(at, inputs...);
      const bool ends_round = tile + blocks.blocks_in_grid() >= count;
      tile = ends_round ? blocks.block_in_grid() : tile + blocks.blocks_in_grid();
      do {
        const round now = next_round(made);
        if (now.steps == 0 && held.is_fresh() && is_field(made.from)) return;
        if (now.steps != 0 || held.is_fresh()) held.load(buffer_at(made.from));
        take_steps(blocks, made, held, now, memory, inputs...);
        held.store(buffer_at(now.to), now.last || !stays);
        if (!ends_round) break;
        if (!end_round(blocks, made, now)) return;
      } while (stays);
    }
  }

  /// A round ends where the halo is used up, at a check, and at the end. The field can only take
  /// the result in a round in which no other block reads it.
  [[nodiscard]] __device__ __forceinline__ round next_round(const progress& made) const {
    const unsigned before = made.log.steps;
    unsigned steps = made.log.converged != 0 ? 0 : min_of(run.steps_in_round, run.steps - before);
    if (measures) steps = min_of(steps, stop.check_every - before % stop.check_every);
    const bool ends = before + steps == run.steps;
    const bool checks =
        measures && steps != 0 && (ends || (before + steps) % stop.check_every == 0);
    const bool last = steps == 0 || (!measures && ends && (exchanges || !is_field(made.from)));
    return {steps, checks, last, last ? 0 : made.from == 1 ? 2 : 1};
  }

  /// Whether another follows.
  __device__ __forceinline__ bool end_round(grid& blocks, progress& made, const round& now) const {
    made.log.steps += now.steps;
    if (now.last) return false;
    if (now.checks) {
      made.log.change = blocks.reduce(made.change, larger_change{});
      made.log.converged = made.log.change <= stop.tolerance ? 1 : 0;
      made.change = 0;
    }
    if (!exchanges) blocks.sync();
    made.from = now.to;
    return true;
  }

  template <class... Inputs>
  __device__ __forceinline__ static void copy_coefficients(
      [[maybe_unused]] const patch_position<Traits>& at, [[maybe_unused]] const Inputs&... inputs) {
    if constexpr (Traits::has_coefficients) {
      __syncthreads();
      (inputs.copy_tile(at), ...);
    }
  }

  template <class... Inputs>
  __device__ __forceinline__ void take_steps(grid& blocks, progress& made,
                                             register_tile<Traits>& held, const round& now,
                                             slot* memory, const Inputs&... inputs) const {
    const unsigned first = run.first_step + made.log.steps;
    held.begin_steps();
#pragma unroll 1
    for (unsigned step = first; step != first + now.steps; ++step) {
      if constexpr (exchanges) patch_halos<Traits>::exchange(blocks, run.tiles, memory);
      if constexpr (!exchanges) __syncthreads();
      if (held.steps()) {
        if (now.checks && step + 1 == first + now.steps) {
          take_step<measures>(made, held, step, inputs...);
        } else {
          take_step<false>(made, held, step, inputs...);
        }
        if constexpr (check_observer<T, Observer>()) report(held, step);
      }
      held.end_step();
    }
  }

  template <bool Measures, class... Inputs>
  __device__ __forceinline__ void take_step(progress& made, register_tile<Traits>& held,
                                            unsigned step, const Inputs&... inputs) const {
    const patch_position<Traits>& at = held.at();
    int xs[Traits::width];
    int ys[Traits::height];
    at.x.list_cells(xs);
    at.y.list_cells(ys);
    const auto next = [&](int column, int row, cell_window<Traits>& cells,
                          auto&... views) ONCHIP_INLINED {
      const update_site site{column, row, xs[column], ys[row], step};
      T value = updated(cells.around(site, made.strayed), views.around(site, made.strayed)...);
      if constexpr (Measures) {
        if ((at.owned().in_column(column) >> row & 1) != 0) {
          made.change = larger_change{}(made.change, measured(cells.at(column, row), value));
        }
      }
      return value;
    };
    held.advance(next, inputs.open(at)...);
  }

  template <class... Given>
  [[nodiscard]] __device__ __forceinline__ T updated(const Given&... given) const {
    if constexpr (check_update<T, Update, Given...>()) {
      return update(given...);
    } else {
      return T{};
    }
  }

  [[nodiscard]] __device__ __forceinline__ double measured(const T& before, const T& after) const {
    if constexpr (check_measure<T, Measure>()) {
      return fabs(static_cast<double>(stop.measure(opaque_cell(before, 0), opaque_cell(after, 0))));
    } else {
      return 0;
    }
  }

  __device__ __forceinline__ void report(const register_tile<Traits>& held, unsigned step) const {
    const patch_position<Traits>& at = held.at();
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
                          opaque_cell(held.cell(column, row), 0));
      }
    }
  }

  /// By choice, since an index that varies would move the whole stage to the stack.
  [[nodiscard]] __device__ __forceinline__ field_buffer<T> buffer_at(int which) const {
    return which == 0   ? field_buffer<T>(run.buffers[0])
           : which == 1 ? field_buffer<T>(run.buffers[1])
                        : field_buffer<T>(run.buffers[2]);
  }

  [[nodiscard]] __device__ bool is_field(int which) const {
    return buffer_at(which).cells.data() == run.buffers[0].cells.data();
  }
};

template <class Traits, class Update, class Measure, class Observer>
inline constexpr bool is_builtin_stage<stencil_stage<Traits, Update, Measure, Observer>> = true;

}  // namespace onchip::detail
