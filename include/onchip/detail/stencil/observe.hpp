// Observers: functors that receive cell values from a stencil while it runs.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/monitored_run.hpp>
#include <onchip/detail/stencil/monitors.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

struct observer_access;

}  // namespace detail

template <class Functor>
class observer {
  static_assert(std::is_class_v<Functor>,
                "onchip: an observer is a functor with a __device__ operator(), not a function");

 public:
  explicit observer(const Functor& functor) : functor_(functor) {}

  /// Restricts the observer to steps `count - 1`, `2 * count - 1` and so on, wherever a run starts.
  template <class Integer>
  [[nodiscard]] observer every(Integer count) const {
    observer narrowed = *this;
    narrowed.window_.every = detail::checked_size(count, 1, ~0U, "the period of an observer");
    return narrowed;
  }

  /// Restricts the observer to a rectangle. Threads with no cell in it do no extra work.
  template <class X, class Y, class Width, class Height>
  [[nodiscard]] observer within(X x, Y y, Width width, Height height) const {
    observer narrowed = within(x, y, 0, width, height, 1);
    narrowed.rank_ = 2;
    return narrowed;
  }

  /// The same for a box in a volume.
  template <class X, class Y, class Z, class Width, class Height, class Depth>
  [[nodiscard]] observer within(X x, Y y, Z z, Width width, Height height, Depth depth) const {
    observer narrowed = *this;
    detail::observer_window& window = narrowed.window_;
    window.left = start_of(x, "the x of an observer's region");
    window.top = start_of(y, "the y of an observer's region");
    window.front = start_of(z, "the z of an observer's region");
    window.right = end_of(window.left, width, "the width of an observer's region");
    window.bottom = end_of(window.top, height, "the height of an observer's region");
    window.back = end_of(window.front, depth, "the depth of an observer's region");
    narrowed.rank_ = 3;
    return narrowed;
  }

 private:
  friend struct detail::observer_access;

  static constexpr int max_size = field<char>::max_size;

  template <class Integer>
  static int start_of(Integer start, const char* what) {
    return static_cast<int>(detail::checked_size(start, 0, max_size - 1, what));
  }

  template <class Integer>
  static int end_of(int start, Integer size, const char* what) {
    const auto room = static_cast<unsigned>(max_size - start);
    return start + static_cast<int>(detail::checked_size(size, 1, room, what));
  }

  Functor functor_;
  detail::observer_window window_;
  int rank_ = 0;  // of the region, if `within` has given one
};

/// Makes an observer for `stencil::run`, which calls `functor(x, y, step, values...)` exactly
/// once for each cell in each step, in unspecified order. There is a value for each field. In a
/// volume, z follows y.
template <class Functor>
[[nodiscard]] observer<Functor> observe(const Functor& functor) {
  return observer<Functor>(functor);
}

namespace detail {

struct observer_access {
  template <class Functor>
  static observer_monitor<Functor> open(const observer<Functor>& given, int rank) {
    if (given.rank_ != 0 && given.rank_ != rank) {
      throw error(cudaErrorInvalidValue,
                  rank == 3 ? "in a volume, within takes x, y, z, a width, a height and a depth"
                            : "in a field, within takes x, y, a width and a height");
    }
    return {given.functor_, given.window_};
  }
};

/// Checks the observer against a run. A run with a `first_step` may be a short part of a long
/// series, but one without must be long enough for the observer to see a step.
template <class Stencil, class Functor>
observer_monitor<Functor> monitor_for(const observer<Functor>& given, const monitored_run& run) {
  observer_monitor<Functor> monitor = observer_access::open(given, Stencil::rank);
  observer_window& window = monitor.wanted;
  const run_setup& domain = run.domain;
  if (window.left >= domain.width || window.top >= domain.height || window.front >= domain.depth) {
    throw error(cudaErrorInvalidValue,
                text("the observer's region starts at ",
                     point_text(Stencil::rank, {window.left, window.top, window.front}),
                     ", outside the field of ",
                     size_text(Stencil::rank, domain.width, domain.height, domain.depth),
                     " cells, so it would see nothing. within takes a corner and then the sizes"));
  }
  if (!run.is_numbered && run.steps != 0 && run.steps < window.every) {
    throw error(
        cudaErrorInvalidValue,
        text("the observer sees every ", window.every, " steps, but the run has only ", run.steps,
             " and is numbered from 0, so it would see none. Give each run its first_step"));
  }
  window.right = min_of(window.right, domain.width);
  window.bottom = min_of(window.bottom, domain.height);
  window.back = min_of(window.back, domain.depth);
  return monitor;
}

template <class Functor>
inline constexpr bool is_monitor<observer<Functor>> = true;

}  // namespace detail
}  // namespace onchip
