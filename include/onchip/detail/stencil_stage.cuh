// The stage that runs a stencil, by any method.
//
// It works in rounds. In each, a block loads what it lacks of a tile, takes as many steps as the
// halo lasts, stores what others will need and meets them at a grid barrier. Rounds write to two
// images in turn, so that a quick block never overwrites what a slow one has yet to load.
#pragma once

#include <cmath>
#include <onchip/detail/windows.cuh>
#include <onchip/grid.cuh>
#include <onchip/observe.cuh>
#include <type_traits>

namespace onchip::detail {

/// What a run leaves for the host.
struct stencil_log {
  double change;
  unsigned steps;
  unsigned converged;
  unsigned strayed;  // stays set until it is reported
};

template <class Measure>
struct stop_rule {
  Measure measure;
  double tolerance;
  unsigned check_every;
};

template <class T>
struct stencil_run {
  tiling tiles;
  image<T> images[3];  // the user's field, then the two of the rounds; the last may be the first
  T fixed_value;
  unsigned first_step;
  unsigned steps;
  unsigned steps_in_round;

  unsigned rim_bytes;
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
  using neighbours = rims<Traits>;
  using slot = typename neighbours::slot;
  static constexpr bool exchanges = Traits::exchanges;
  static constexpr bool measures = !std::is_same_v<Measure, nobody>;
  static constexpr int max_threads_per_block = Traits::max_threads;
  static constexpr int min_blocks_per_sm = 1;

  stencil_run<T> run;
  Update update;
  stop_rule<Measure> stop;
  watch<Observer> watcher;

  template <class... Arguments>
  __device__ __forceinline__ void operator()(grid& blocks, cuda::std::span<uint4> shared,
                                             const Arguments&... arguments) const {
    auto* const memory = reinterpret_cast<slot*>(shared.data());
    neighbours::prepare(memory, run.tiles, run.fixed_value);
    [[maybe_unused]] auto* room = reinterpret_cast<unsigned char*>(shared.data()) + run.rim_bytes;
    run_rounds(blocks, memory, feed<Traits, Arguments>(arguments, run.tiles, room)...);
  }

 private:
  /// What a thread carries from tile to tile.
  struct thread_state {
    int rim_copy = 0;  // where the current one starts
    double change = 0;
    bool strayed = false;
  };

  /// Every block has a tile. If none has a second, they stay in registers from round to round.
  template <class... Feeds>
  __device__ __forceinline__ void run_rounds(grid& blocks, slot* memory,
                                             const Feeds&... feeds) const {
    const auto count = static_cast<unsigned>(run.tiles.tiles_x * run.tiles.tiles_y);
    const bool stays = exchanges || count == blocks.blocks_in_grid();
    thread_state mine;
    stencil_log log{};
    int from = 0;
    for (unsigned tile = blocks.block_in_grid();;) {
      const placement<Traits> at = place(static_cast<int>(tile));
      neighbours others(at, memory, mine.rim_copy);
      if constexpr (Traits::has_coefficients) {
        __syncthreads();
        (feeds.copy_tile(at), ...);
      }
      tile += blocks.blocks_in_grid();
      const bool ends_round = tile >= count;
      if (ends_round) tile = blocks.block_in_grid();

      patch<Traits> own{};  // or the last tile's cells would hold registers all through the copy
      const kept_set halo(at.halo());
      const kept_set border(at.border());
      bool fresh = true;
      do {
        const unsigned steps = log.converged != 0 ? 0 : steps_from(log.steps);
        const unsigned done = log.steps + steps;
        const bool checks =
            measures && steps != 0 && (done % stop.check_every == 0 || done == run.steps);
        // The field can only take the result in a round in which nobody else reads it.
        const bool last =
            steps == 0 || (!measures && done == run.steps && (exchanges || !is_field(from)));
        const int to = last ? 0 : from == 1 ? 2 : 1;
        if (steps == 0 && fresh && is_field(from)) return finish(blocks, mine, log);

        if (fresh && (at.is_active() ? at.straddles() : !exchanges)) {
          own.fill(image_at(from), at);
        }
        if (at.is_active() && (fresh || (!exchanges && steps != 0))) {
          own.load(image_at(from), at, fresh ? at.inside() : halo.ring());
        }
        take_steps(blocks, mine, own, at, others, memory, run.first_step + log.steps, steps, checks,
                   feeds...);

        if (at.is_active() && (last || !exchanges)) {
          own.store(image_at(to), at, last || !stays ? border.whole() : border.ring());
        }
        if (!ends_round) break;

        log.steps = done;
        if (last) return finish(blocks, mine, log);
        if (checks) {
          log.change = blocks.reduce(mine.change, larger_change{});
          log.converged = log.change <= stop.tolerance ? 1 : 0;
          mine.change = 0;
        }
        if (!exchanges) blocks.sync();
        from = to;
        fresh = false;
      } while (stays);
    }
  }

  __device__ __forceinline__ void finish(const grid& blocks, const thread_state& mine,
                                         const stencil_log& log) const {
    if (mine.strayed) atomicOr(&run.log->strayed, 1U);
    if (blocks.block_in_grid() != 0 || blocks.thread_in_block() != 0) return;
    run.log->change = log.change;
    run.log->steps = log.steps;
    run.log->converged = log.converged;
  }

  template <class... Feeds>
  __device__ __forceinline__ void take_steps(grid& blocks, thread_state& mine, patch<Traits>& own,
                                             const placement<Traits>& at, neighbours& others,
                                             slot* memory, unsigned first, unsigned count,
                                             bool checks, const Feeds&... feeds) const {
    const bool active = !exchanges || at.is_active();
    const bool unusual =
        at.is_active() && (exchanges || at.straddles() || others.needs_flattening());
    const int copy = Traits::rim().all_rims(run.tiles.x.threads, run.tiles.y.threads);
    if (active) {
      if (unusual && at.straddles()) own.mend(at, run.fixed_value);
      others.show(own);
      if (unusual && others.needs_flattening()) others.flatten(own);
      if constexpr (exchanges) others.post();
    }
#pragma unroll 1
    for (unsigned step = first; step != first + count; ++step) {
      if constexpr (exchanges) neighbours::exchange(blocks, run.tiles, memory);
      if constexpr (!exchanges) __syncthreads();
      const int flip = Traits::rim_copies == 2 ? copy - 2 * mine.rim_copy : 0;
      others.move_showing(flip);
      if (active) {
        if (measures && checks && step + 1 == first + count) {
          advance<measures>(mine, own, at, others, step, feeds.open(at)...);
        } else {
          advance<false>(mine, own, at, others, step, feeds.open(at)...);
        }
        if constexpr (!std::is_same_v<Observer, nobody>) report(own, at, step);
      }
      if constexpr (Traits::rim_copies == 1) {
        __syncthreads();
        if (active) others.show(own);
      }
      if (__builtin_expect(unusual, exchanges)) settle(own, at, others);
      others.move_reading(flip);
      mine.rim_copy += flip;
    }
  }

  /// What only the threads at an edge do, after they have shown their rims. A cell past the end of
  /// the field is read from a rim only by way of a corner, or from more than one cell away.
  __device__ __forceinline__ void settle(patch<Traits>& own, const placement<Traits>& at,
                                         const neighbours& others) const {
    if (at.straddles()) {
      own.mend(at, run.fixed_value);
      if (Traits::radius > 1 || Traits::corners) others.show(own);
    }
    if (others.needs_flattening()) others.flatten(own);
    if constexpr (exchanges) others.post();
  }

  /// The loads for the next row come before the stores of this one, since the compiler keeps the
  /// two in order. So shared memory works all through the step, and nothing waits for it.
  template <bool Measures, class... Views>
  __device__ __forceinline__ void advance(thread_state& mine, patch<Traits>& own,
                                          const placement<Traits>& at, const neighbours& others,
                                          unsigned step, Views&&... views) const {
    static_assert(cuda::std::is_invocable_r_v<T, const Update&, neighbourhood<T>,
                                              decltype(views.around({}, mine.strayed))...>,
                  "onchip: an update's operator() is const, takes a neighbourhood<T> and then the "
                  "stencil's arguments, and returns the new cell");
    cell_window<Traits> cells(own, others);
    int xs[Traits::width];
    int ys[Traits::height];
    at.x.list_cells(xs);
    at.y.list_cells(ys);

#pragma unroll
    for (int row = -2 * Traits::radius - 1; row < Traits::height; ++row) {
      if (row + 1 < Traits::height) {
        cells.fetch(row + 1 + Traits::radius);
        (views.fetch(row + 1 + Traits::radius), ...);
      }
      if (row < 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        const update_site site{column, row, xs[column], ys[row], step};
        const T next =
            update(cells.around(site, mine.strayed), views.around(site, mine.strayed)...);
        if constexpr (Measures) {
          if ((at.owned().in_column(column) >> row & 1) != 0) {
            mine.change = larger_change{}(mine.change, measured(cells.at(column, row), next));
          }
        }
        own.cells[row][column] = next;
      }
      if constexpr (Traits::rim_copies == 2) others.show_row(own, row);
    }
  }

  [[nodiscard]] __device__ __forceinline__ double measured(const T& before, const T& after) const {
    static_assert(cuda::std::is_invocable_r_v<double, const Measure&, T, T>,
                  "onchip: a measure's operator() is const, takes a cell before and after a step, "
                  "and returns a number");
    return fabs(static_cast<double>(stop.measure(anonymous(before, 0), anonymous(after, 0))));
  }

  __device__ __forceinline__ void report(const patch<Traits>& own, const placement<Traits>& at,
                                         unsigned step) const {
    static_assert(
        cuda::std::is_invocable_v<const Observer&, int, int, unsigned, T>,
        "onchip: an observer's operator() is const, and takes x, y, the step and the cell");
    const watch_window& wanted = watcher.window;
    const cell_set seen{at.x.owned() & at.x.between(wanted.left, wanted.right),
                        at.y.owned() & at.y.between(wanted.top, wanted.bottom)};
    if (seen.is_empty() || step % wanted.every != wanted.every - 1) return;
#pragma unroll
    for (int row = 0; row < Traits::height; ++row) {
      if ((seen.rows >> row & 1) == 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        if ((seen.columns >> column & 1) == 0) continue;
        watcher.functor(at.x.start() + column, at.y.start() + row, step,
                        anonymous(own.cells[row][column], 0));
      }
    }
  }

  /// A round ends where the halo is used up, at a check, and at the end.
  [[nodiscard]] __device__ unsigned steps_from(unsigned done) const {
    const unsigned steps = least_of(run.steps_in_round, run.steps - done);
    return measures ? least_of(steps, stop.check_every - done % stop.check_every) : steps;
  }

  /// By choice, since an index that varies would move the whole stage to the stack.
  [[nodiscard]] __device__ __forceinline__ image<T> image_at(int which) const {
    return which == 0   ? image<T>(run.images[0])
           : which == 1 ? image<T>(run.images[1])
                        : image<T>(run.images[2]);
  }

  [[nodiscard]] __device__ bool is_field(int which) const {
    return image_at(which).cells.data() == run.images[0].cells.data();
  }

  [[nodiscard]] __device__ __forceinline__ placement<Traits> place(int tile) const {
    const tiling& tiles = run.tiles;
    const auto thread = static_cast<int>(threadIdx.x);
    return {{tiles.x, tile % tiles.tiles_x, thread % tiles.x.threads},
            {tiles.y, tile / tiles.tiles_x, thread / tiles.x.threads}};
  }
};

}  // namespace onchip::detail
