// Output from a stencil while it runs.
#pragma once

#include <onchip/detail/core/checks.hpp>
#include <onchip/detail/core/text.hpp>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/monitors.cuh>
#include <onchip/error.cuh>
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

  /// Only the steps `count - 1`, `2 * count - 1` and so on, wherever a run starts.
  template <class Integer>
  [[nodiscard]] observer every(Integer count) const {
    observer fewer = *this;
    fewer.window_.every = detail::checked_size(count, 1, ~0U, "the period of an observer");
    return fewer;
  }

  /// Only the cells of this rectangle, which costs the other threads nothing.
  template <class X, class Y, class Width, class Height>
  [[nodiscard]] observer within(X x, Y y, Width width, Height height) const {
    observer fewer = *this;
    fewer.window_.left = start_of(x, "the x of an observer's rectangle");
    fewer.window_.top = start_of(y, "the y of an observer's rectangle");
    fewer.window_.right = end_of(fewer.window_.left, width, "the width of a rectangle");
    fewer.window_.bottom = end_of(fewer.window_.top, height, "the height of a rectangle");
    return fewer;
  }

 private:
  friend struct detail::observer_access;

  static constexpr int most = field<char>::max_size;

  template <class Integer>
  static int start_of(Integer start, const char* what) {
    return static_cast<int>(detail::checked_size(start, 0, most - 1, what));
  }

  template <class Integer>
  static int end_of(int start, Integer size, const char* what) {
    const auto room = static_cast<unsigned>(most - start);
    return start + static_cast<int>(detail::checked_size(size, 1, room, what));
  }

  Functor functor_;
  detail::observer_window window_;
};

/// For `stencil::run`: calls `functor(x, y, step, value)` exactly once for each value that a step
/// gives a cell, in no order that can be relied on.
template <class Functor>
[[nodiscard]] observer<Functor> observe(const Functor& functor) {
  return observer<Functor>(functor);
}

namespace detail {

/// Stands for a first step that the caller left out.
struct from_zero {};

inline void check_window(const observer_window& window, int width, int height) {
  if (window.left < width && window.top < height) return;
  throw error(cudaErrorInvalidValue,
              text("the observer's rectangle starts at (", window.left, ", ", window.top,
                   "), outside the field of ", width, " x ", height,
                   " cells, so it would see nothing. within takes x, y, a width and a height"));
}

/// For a run with no first step. With one, it may be a part of a longer series.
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
