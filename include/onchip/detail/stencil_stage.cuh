// The stage that runs a stencil, by any method.
//
// It works in rounds. In each, a block loads what it lacks of a tile, takes as many steps as the
// halo lasts, stores what others will need and meets them at a grid barrier. Rounds write to two
// images in turn, so that a quick block never overwrites what a slow one has yet to load.
#pragma once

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
  int rim_copies;  // with 2, one barrier a step is enough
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

template <class Traits, int MaxThreads, bool Exchanges, class Update, class Measure, class Observer>
struct stencil_stage {
  using T = typename Traits::cell;
  using neighbours = rims<Traits, Exchanges>;
  using chunk = typename neighbours::chunk;
  static constexpr bool measures = !std::is_same_v<Measure, nobody>;
  static constexpr int max_threads_per_block = MaxThreads;
  static constexpr int min_blocks_per_sm = 1;

  stencil_run<T> run;
  Update update;
  stop_rule<Measure> stop;
  watch<Observer> watcher;

  template <class... Arguments>
  __device__ __forceinline__ void operator()(grid& blocks, cuda::std::span<uint4> shared,
                                             const Arguments&... arguments) const {
    auto* const memory = reinterpret_cast<chunk*>(shared.data());
    neighbours::prepare(memory, run.tiles, run.rim_copies, run.fixed_value);
    [[maybe_unused]] auto* room = reinterpret_cast<unsigned char*>(shared.data()) + run.rim_bytes;
    constexpr bool copies = (coefficient_bytes_of<Arguments> + ... + 0) != 0;
    run_rounds<copies>(blocks, memory, feed<Traits, Arguments>(arguments, run.tiles, room)...);
  }

 private:
  /// What a thread carries from step to step.
  struct thread_state {
    patch<Traits> own;
    int rim_copy = 0;  // where the current one starts
    double change = 0;
    bool strayed = false;
  };

  template <bool CopiesFields, class... Feeds>
  __device__ __forceinline__ void run_rounds(grid& blocks, chunk* memory,
                                             const Feeds&... feeds) const {
    const tiling& tiles = run.tiles;
    const auto count = static_cast<unsigned>(tiles.tiles_x * tiles.tiles_y);
    const bool stays = Exchanges || count <= blocks.blocks_in_grid();
    thread_state mine;
    stencil_log log{};
    for (int from = 0;; from = from == 1 ? 2 : 1) {
      const unsigned steps = log.converged != 0 ? 0 : steps_from(log.steps);
      const unsigned done = log.steps + steps;
      const bool checks =
          measures && steps != 0 && (done % stop.check_every == 0 || done == run.steps);
      // Only a field that nobody reads in this round can take the result.
      const bool reads_field = !Exchanges && steps != 0 && is_field(from);
      const bool last = steps == 0 || (!measures && done == run.steps && !reads_field);
      if (steps == 0 && !stays && is_field(from)) break;

      const bool fresh = !stays || log.steps == 0;
      for (unsigned tile = blocks.block_in_grid(); tile < count; tile += blocks.blocks_in_grid()) {
        const placement<Traits> at = place(static_cast<int>(tile));
        if (is_active(at) && (fresh || (!Exchanges && steps != 0))) {
          mine.own.load(image_at(from), at, fresh ? cell_set{} : halo_of(at));
        }
        if (CopiesFields && fresh && steps != 0) {
          __syncthreads();
          (feeds.copy_tile(at), ...);
        }
        take_steps(blocks, mine, at, memory, run.first_step + log.steps, steps, checks, feeds...);
        if (is_active(at) && (last || !Exchanges)) {
          mine.own.store(image_at(last ? 0 : from == 1 ? 2 : 1), at,
                         last || !stays ? cell_set{at.x.owned(), at.y.owned()} : rim_of(at));
        }
      }
      log.steps = done;
      if (last) break;
      if (checks) {
        log.change = blocks.reduce(mine.change, larger_change{});
        log.converged = log.change <= stop.tolerance ? 1 : 0;
        mine.change = 0;
      }
      if (!Exchanges) blocks.sync();
    }
    if (mine.strayed) atomicOr(&run.log->strayed, 1U);
    if (blocks.block_in_grid() == 0 && blocks.thread_in_block() == 0) {
      run.log->change = log.change;
      run.log->steps = log.steps;
      run.log->converged = log.converged;
    }
  }

  template <class... Feeds>
  __device__ __forceinline__ void take_steps(grid& blocks, thread_state& mine,
                                             const placement<Traits>& at, chunk* memory,
                                             unsigned first, unsigned count, bool checks,
                                             const Feeds&... feeds) const {
    const bool active = is_active(at);
    const bool straddles = at.x.inside() < Traits::width || at.y.inside() < Traits::height;
    const int other_copy =
        (run.rim_copies - 1) * Traits::rim().all_rims(run.tiles.x.threads, run.tiles.y.threads);
    neighbours others(at, memory + mine.rim_copy);
#pragma unroll 1
    for (unsigned step = first; step != first + count; ++step) {
      if (active) {
        if (straddles) mine.own.mend(at, run.fixed_value);
        others.show(mine.own);
      }
      if constexpr (Exchanges) neighbours::exchange(blocks, run.tiles, memory);
      if constexpr (!Exchanges) __syncthreads();
      if (active) {
        cell_window<Traits, Exchanges> cells(mine.own, others);
        if (measures && checks && step + 1 == first + count) {
          advance<measures>(mine, at, step, cells, feeds.open(at)...);
        } else {
          advance<false>(mine, at, step, cells, feeds.open(at)...);
        }
        if constexpr (!std::is_same_v<Observer, nobody>) report(mine.own, at, step);
      }
      others.move_by(other_copy - 2 * mine.rim_copy);
      mine.rim_copy = other_copy - mine.rim_copy;
      if (run.rim_copies == 1) __syncthreads();
    }
  }

  template <bool Measures, class... Views>
  __device__ __forceinline__ void advance(thread_state& mine, const placement<Traits>& at,
                                          unsigned step, cell_window<Traits, Exchanges>& cells,
                                          Views&&... views) const {
    int xs[Traits::width];
    int ys[Traits::height];
    at.x.list_cells(xs);
    at.y.list_cells(ys);
    [[maybe_unused]] const cell_set owned{at.x.owned(), at.y.owned()};
    [[maybe_unused]] std::conditional_t<(sizeof(T) > 4), double, float> change = 0;
#pragma unroll
    for (int row = -2 * Traits::radius; row < Traits::height; ++row) {
      cells.fetch(row + Traits::radius);
      (views.fetch(row + Traits::radius), ...);
      if (row < 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        const update_site site{column, row, xs[column], ys[row], step};
        const T next = update(cells.around(site, mine.strayed), views.around(site, mine.strayed)...);
        if constexpr (Measures) {
          if ((owned.in_row(row) >> column & 1) != 0) {
            const auto moved = stop.measure(T(cells.at(column, row)), next);
            mine.change = larger_change{}(mine.change, static_cast<double>(moved));
          }
        }
        mine.own.cells[row][column] = next;
      }
    }
  }

  __device__ __forceinline__ void report(const patch<Traits>& own, const placement<Traits>& at,
                                         unsigned step) const {
    const watch_window& wanted = watcher.window;
    const cell_set seen{at.x.owned() & at.x.between(wanted.left, wanted.right),
                        at.y.owned() & at.y.between(wanted.top, wanted.bottom)};
    if (seen.is_empty() || step % wanted.every != wanted.every - 1) return;
#pragma unroll
    for (int row = 0; row < Traits::height; ++row) {
      if (seen.in_row(row) == 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        if ((seen.columns >> column & 1) == 0) continue;
        watcher.functor(at.x.start() + column, at.y.start() + row, step, T(own.cells[row][column]));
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
    return which == 0 ? image<T>(run.images[0])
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

  /// A block is whole warps, and the last tiles reach past the field.
  [[nodiscard]] __device__ bool is_active(const placement<Traits>& at) const {
    const tiling& tiles = run.tiles;
    if (at.y.thread() >= tiles.y.threads) return false;
    if (Exchanges) return at.x.start() < tiles.x.size && at.y.start() < tiles.y.size;
    return at.x.inside() > 0 && at.y.inside() > 0;
  }

  /// What a tile that stays on the chip takes from its neighbours.
  [[nodiscard]] __device__ cell_set halo_of(const placement<Traits>& at) const {
    const auto within = [](const auto& along) {
      const unsigned in_field = (1U << along.inside()) - 1;
      return along.owned(along.line().halo) & in_field;
    };
    return {within(at.x), within(at.y), at.x.owned(), at.y.owned()};
  }

  /// What it gives them.
  [[nodiscard]] __device__ cell_set rim_of(const placement<Traits>& at) const {
    return {at.x.owned(), at.y.owned(), at.x.owned(-run.tiles.x.halo),
            at.y.owned(-run.tiles.y.halo)};
  }
};

}  // namespace onchip::detail
