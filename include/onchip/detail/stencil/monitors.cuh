// What a run does after each step: sources add to cells, receivers record them, and observers pass
// them to a functor. Each kind has the same members:
//
//   is_due(step)     whether it has work in that step
//   cell_count()     how many cells it visits in such a step
//   schedule()       both of those as plain data, for the host
//   range_in         its points in a patch of the tiled back end; an empty range means no work
//   visit_patch      does a step's work in that patch, in registers. In a volume it does that in
//                    one slice, and returns the next slice in which it has work, or `no_slice`
//   visit_arrays     does all of a step's work in global memory, for the per-step back end
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/call.cuh>
#include <onchip/detail/stencil/global_patch.cuh>
#include <onchip/detail/stencil/layer_map.cuh>
#include <onchip/detail/stencil/patch_position.cuh>
#include <onchip/detail/stencil/point_list.cuh>

namespace onchip::detail {

struct monitor_schedule {
  bool is_source;
  unsigned every;
  unsigned end;  // the first step in which it has no more work
  size_t cell_count;

  [[nodiscard]] __host__ __device__ bool is_due(unsigned step) const {
    return cell_count != 0 && step < end && step % every == every - 1;
  }
};

/// Copies a row of a patch, whose number is known only at run time, to a window of one row.
template <class Window, class Row>
__device__ __forceinline__ void copy_row(Window& from, int row, Row& to) {
#pragma unroll
  for (int x = 0; x < Window::pitch; ++x) {
    to.cells[x] = from.at(x, 0);
#pragma unroll
    for (int y = 1; y < Window::rows; ++y)
      to.cells[x] = detail::select(y == row, from.at(x, y), to.cells[x]);
  }
}

template <class Window>
__device__ __forceinline__ typename Window::cell cell_of(Window& from, int column, int row) {
  window<typename Window::cell, star_t<0>, Window::pitch, 1> line;
  detail::copy_row(from, row, line);
  auto cell = line.cells[0];
#pragma unroll
  for (int x = 1; x < Window::pitch; ++x) cell = detail::select(x == column, line.cells[x], cell);
  return cell;
}

template <class Action>
__device__ __forceinline__ void for_each_in_grid(size_t count, Action action) {
  const size_t threads = size_t{block_count()} * thread_count();
#pragma unroll 1
  for (size_t k = size_t{block_index()} * thread_count() + thread_index(); k < count; k += threads)
    action(k);
}

/// The common part of sources and receivers: `samples` has a column for each point, and a row for
/// each step.
template <int Plane, class Sample>
struct point_monitor {
  point_list list;
  field<Sample> samples;

  [[nodiscard]] __device__ bool is_due(unsigned step) const {
    return step < static_cast<unsigned>(samples.height());
  }

  [[nodiscard]] __host__ __device__ size_t cell_count() const {
    return static_cast<size_t>(list.count);
  }

  [[nodiscard]] __host__ __device__ monitor_schedule schedule() const {
    return {cuda::std::is_const_v<Sample>, 1, static_cast<unsigned>(samples.height()),
            cell_count()};
  }

  /// A source adds to every copy of a cell, in ghost zones too. Only its owner records a cell.
  template <class Position>
  [[nodiscard]] __device__ __forceinline__ point_range range_in(const Position& at,
                                                                cell_set owned) const {
    return list.range_in(at, cuda::std::is_const_v<Sample> ? Position::all() : owned);
  }

  [[nodiscard]] __device__ __forceinline__ Sample& sample(unsigned step, int index) const {
    return as_global(samples.row(static_cast<int>(step)))[index];
  }

  template <class Work>
  __device__ __forceinline__ static auto& cell_at(const Work& work, locations where,
                                                  const listed_point& point) {
    const pitched_array& array = work.planes[Plane].buffers[where.of(Plane)];
    return array.row<cuda::std::remove_const_t<Sample>>(
        point.y, Work::stencil::rank == 3 ? point.z : 0)[point.x];
  }
};

/// Equal points add in the list's order.
template <int Plane, class T>
struct source_monitor : point_monitor<Plane, const T> {
  static constexpr bool is_source = true;

  template <class Stencil, class Patch, class Position>
  __device__ __forceinline__ int visit_patch(Patch& own, const Position& at, int z,
                                             cell_set /*owned*/, point_range range,
                                             unsigned step) const {
    auto& cells = own.template at<Plane>();
    return this->list.template walk<Stencil::rank == 3>(
        range, at, z, [&](int /*position*/, int column, int row, int index) ONCHIP_INLINED {
          const T sum = add(detail::cell_of(cells, column, row), this->sample(step, index));
#pragma unroll
          for (int k = 0; k < Position::width * Position::height; ++k) {
            cells.cells[k] =
                detail::select(k == row * Position::width + column, sum, cells.cells[k]);
          }
        });
  }

  template <class Work>
  __device__ __forceinline__ void visit_arrays(const Work& work, locations where,
                                               unsigned step) const {
    const listed_point* const points = as_global(this->list.points);
    const auto count = this->cell_count();
    detail::for_each_in_grid(count, [&](size_t k) ONCHIP_INLINED {
      const listed_point point = points[k];
      const auto is_here = [&](size_t i) {
        return points[i].x == point.x && points[i].y == point.y && points[i].z == point.z;
      };
      if (k != 0 && is_here(k - 1)) return;
      T& cell = this->cell_at(work, where, point);
      for (; k < count && is_here(k); ++k) cell = add(cell, this->sample(step, points[k].index));
    });
  }

 private:
  /// The cell is opaque, so that the sum is never contracted with the update's last product.
  __device__ __forceinline__ static T add(const T& cell, const T& signal) {
    return static_cast<T>(detail::opaque_cell(cell, 0) + signal);
  }
};

template <int Plane, class T>
struct receiver_monitor : point_monitor<Plane, T> {
  static constexpr bool is_source = false;

  template <class Stencil, class Patch, class Position>
  __device__ __forceinline__ int visit_patch(Patch& own, const Position& at, int z, cell_set owned,
                                             point_range range, unsigned step) const {
    return this->list.template walk<Stencil::rank == 3>(
        range, at, z, [&](int /*position*/, int column, int row, int index) ONCHIP_INLINED {
          if (!owned.spans(column, row)) return;
          this->sample(step, index) = detail::cell_of(own.template at<Plane>(), column, row);
        });
  }

  template <class Work>
  __device__ __forceinline__ void visit_arrays(const Work& work, locations where,
                                               unsigned step) const {
    detail::for_each_in_grid(this->cell_count(), [&](size_t k) ONCHIP_INLINED {
      const listed_point point = as_global(this->list.points)[k];
      this->sample(step, point.index) = this->cell_at(work, where, point);
    });
  }
};

/// The steps and the box of cells for which an observer is called.
struct observer_window {
  unsigned every = 1;
  int left = 0;
  int top = 0;
  int front = 0;
  int right = field<char>::max_size;  // one past the last
  int bottom = field<char>::max_size;
  int back = field<char>::max_size;
};

template <class Functor, class Layers = whole_field>
struct observer_monitor {
  static constexpr bool is_source = false;

  Functor functor;
  observer_window wanted;  // within the arrays
  Layers layers{};

  [[nodiscard]] __device__ bool is_due(unsigned step) const {
    return step % wanted.every == wanted.every - 1;
  }

  [[nodiscard]] __host__ __device__ size_t cell_count() const {
    return static_cast<size_t>(1LL * (wanted.right - wanted.left) * (wanted.bottom - wanted.top) *
                               (wanted.back - wanted.front));
  }

  [[nodiscard]] __host__ __device__ monitor_schedule schedule() const {
    return {false, wanted.every, ~0U, cell_count()};
  }

  template <class Position>
  [[nodiscard]] __device__ __forceinline__ point_range range_in(const Position& at,
                                                                cell_set owned) const {
    return {0, seen_in(at, owned).is_empty() ? 0 : 1};
  }

  template <class Stencil, class Patch, class Position>
  __device__ __forceinline__ int visit_patch(Patch& own, const Position& at, int z, cell_set owned,
                                             point_range /*range*/, unsigned step) const {
    if (Stencil::rank == 3 && z < wanted.front) return wanted.front;
    if (Stencil::rank == 3 && z >= wanted.back) return no_slice;
    const cell_set seen = seen_in(at, owned);
#pragma unroll 1
    for (unsigned rows = seen.rows; rows != 0; rows &= rows - 1) {
      const int row = __popc(~rows & (rows - 1));
      patch<Stencil, Position::width, 1> line;
      for_each_index<Stencil::field_planes>([&](auto plane) ONCHIP_INLINED {
        detail::copy_row(own.template at<plane>(), row, line.template at<plane>());
      });
#pragma unroll
      for (int column = 0; column < Position::width; ++column) {
        if ((seen.columns >> column & 1) == 0) continue;
        observe<Stencil>(line, column, {at.x.cell(column), at.y.cell(row), z}, step);
      }
    }
    return z + 1;
  }

  template <class Work>
  __device__ __forceinline__ void visit_arrays(const Work& work, locations where,
                                               unsigned step) const {
    const auto width = static_cast<size_t>(wanted.right - wanted.left);
    const auto height = static_cast<size_t>(wanted.bottom - wanted.top);
    detail::for_each_in_grid(cell_count(), [&](size_t k) ONCHIP_INLINED {
      const size_t slice = Work::stencil::rank == 3 ? k / (width * height) : 0;
      const int3 at{wanted.left + static_cast<int>(k % width),
                    wanted.top + static_cast<int>(k / width - slice * height),
                    wanted.front + static_cast<int>(slice)};
      patch<typename Work::stencil, 1, 1> cell;
      global_patch<Work, 1, 1>(work, at.x, at.y, at.z).load(cell, where);
      observe<typename Work::stencil>(cell, 0, at, step);
    });
  }

 private:
  template <class Position>
  [[nodiscard]] __device__ __forceinline__ cell_set seen_in(const Position& at,
                                                            cell_set among) const {
    return {among.columns & at.x.between(wanted.left, wanted.right),
            among.rows & at.y.between(wanted.top, wanted.bottom)};
  }

  template <class Stencil, class Line>
  __device__ __forceinline__ void observe(Line& line, int column, int3 cell, unsigned step) const {
    if (!layers.owns(Stencil::rank == 3 ? cell.z : cell.y)) return;
    const int3 at = global_position<Stencil::rank>(layers, cell);
    bool unused = false;
    with_values<Stencil>(detail::site_in(line, column, 0, at, {}, step, unused),
                         [&](const auto&... values)
                             ONCHIP_INLINED { call<Stencil::rank>(at, step, values...); });
  }

  template <int Rank, class... Values>
  __device__ __forceinline__ void call([[maybe_unused]] int3 at, [[maybe_unused]] unsigned step,
                                       [[maybe_unused]] const Values&... values) const {
    if constexpr (!check_observer<Rank, Functor, Values...>()) {
      return;
    } else if constexpr (Rank == 3) {
      functor(at.x, at.y, at.z, step, values...);
    } else {
      functor(at.x, at.y, step, values...);
    }
  }
};

}  // namespace onchip::detail
