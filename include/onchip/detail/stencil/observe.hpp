// Observers: functors that receive cell values from a stencil while it runs.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/field.cuh>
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
    observer narrowed = *this;
    narrowed.window_.left = start_of(x, "the x of an observer's rectangle");
    narrowed.window_.top = start_of(y, "the y of an observer's rectangle");
    narrowed.window_.right = end_of(narrowed.window_.left, width, "the width of a rectangle");
    narrowed.window_.bottom = end_of(narrowed.window_.top, height, "the height of a rectangle");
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
};

/// Makes an observer for `stencil::run`, which calls `functor(x, y, step, value)` exactly once for
/// each cell in each step, in unspecified order.
template <class Functor>
[[nodiscard]] observer<Functor> observe(const Functor& functor) {
  return observer<Functor>(functor);
}

namespace detail {

/// The default for `first_step`, which tells an omitted argument from an explicit 0.
struct from_zero {};

inline void check_window(const observer_window& window, int width, int height) {
  if (window.left < width && window.top < height) return;
  throw error(cudaErrorInvalidValue,
              text("the observer's rectangle starts at (", window.left, ", ", window.top,
                   "), outside the field of ", width, " x ", height,
                   " cells, so it would see nothing. within takes x, y, a width and a height"));
}

/// Throws if the run is too short for the observer to see any step. This applies only to a run
/// without `first_step`, since a run with one may be a short part of a long series.
inline void check_period(const observer_window& window, unsigned steps) {
  if (steps == 0 || steps >= window.every) return;
  throw error(cudaErrorInvalidValue,
              text("the observer sees every ", window.every, " steps, but the run has only ", steps,
                   " and is numbered from 0, so it would see none. Give each run its first_step"));
}

struct observer_access {
  template <class Functor>
  static observer_state<Functor> open(const observer<Functor>& given) {
    return {given.functor_, given.window_};
  }
};

}  // namespace detail
}  // namespace onchip
