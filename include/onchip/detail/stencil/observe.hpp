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

/// An observer's period and region as the user gave them. The run checks them, so that across MPI
/// ranks all throw.
struct given_window {
  long long period = 1;
  long long corner[3] = {};
  long long sizes[3] = {};
  int rank = 0;  // of the region, if there is one
};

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
    narrowed.window_.period = detail::widened_size(count);
    return narrowed;
  }

  /// Restricts the observer to a rectangle. Threads with no cell in it do no extra work.
  template <class X, class Y, class Width, class Height>
  [[nodiscard]] observer within(X x, Y y, Width width, Height height) const {
    observer narrowed = within(x, y, 0, width, height, 1);
    narrowed.window_.rank = 2;
    return narrowed;
  }

  /// The same for a box in a volume.
  template <class X, class Y, class Z, class Width, class Height, class Depth>
  [[nodiscard]] observer within(X x, Y y, Z z, Width width, Height height, Depth depth) const {
    observer narrowed = *this;
    using detail::widened_size;
    narrowed.window_ = {window_.period,
                        {widened_size(x), widened_size(y), widened_size(z)},
                        {widened_size(width), widened_size(height), widened_size(depth)},
                        3};
    return narrowed;
  }

 private:
  friend struct detail::observer_access;

  Functor functor_;
  detail::given_window window_;
};

/// Makes an observer for `stencil::run`, which calls `functor(x, y, step, values...)` exactly
/// once for each cell in each step, in unspecified order. There is a value for each field. In a
/// volume, z follows y.
template <class Functor>
[[nodiscard]] observer<Functor> observe(const Functor& functor) {
  return observer<Functor>(functor);
}

namespace detail {

inline observer_window checked_window(const given_window& given, int rank) {
  observer_window window;
  window.every = checked_size(given.period, 1, ~0U, "the period of an observer");
  if (given.rank == 0) return window;
  if (given.rank != rank) {
    throw error(cudaErrorInvalidValue,
                rank == 3 ? "in a volume, within takes x, y, z, a width, a height and a depth"
                          : "in a field, within takes x, y, a width and a height");
  }
  const auto check_axis = [&](int axis, const char* position, const char* size, int& start,
                              int& end) {
    constexpr unsigned most = field<char>::max_size;
    const char* const region = " of an observer's region";
    const unsigned first =
        checked_size(given.corner[axis], 0, most - 1, text(position, region).c_str());
    start = static_cast<int>(first);
    end = static_cast<int>(
        first + checked_size(given.sizes[axis], 1, most - first, text(size, region).c_str()));
  };
  check_axis(0, "the x", "the width", window.left, window.right);
  check_axis(1, "the y", "the height", window.top, window.bottom);
  check_axis(2, "the z", "the depth", window.front, window.back);
  return window;
}

struct observer_access {
  template <class Functor>
  static observer_monitor<Functor> open(const observer<Functor>& given, int rank) {
    return {given.functor_, checked_window(given.window_, rank)};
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
