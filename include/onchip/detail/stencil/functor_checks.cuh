// Catches a stencil's functors that do not fit it, and arguments that would do nothing.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/error.cuh>
#include <onchip/detail/stencil/observe.hpp>
#include <type_traits>

namespace onchip::detail {

/// Stands for a first step that the caller left out.
struct from_zero {};

inline void check_window(const watch_window& window, int width, int height) {
  if (window.left < width && window.top < height) return;
  throw error(cudaErrorInvalidValue,
              text("the observer's rectangle starts at (", window.left, ", ", window.top,
                   "), outside the field of ", width, " x ", height,
                   " cells, so it would see nothing. within takes x, y, a width and a height"));
}

/// For a run with no first step. With one, it may be a part of a longer series.
inline void check_period(const watch_window& window, unsigned steps) {
  if (steps == 0 || steps >= window.every) return;
  throw error(cudaErrorInvalidValue,
              text("the observer sees every ", window.every, " steps, but the run has only ", steps,
                   " and is numbered from 0, so it would see none. Give each run its first_step"));
}

/// Whether a call operator's parameters can be x, y, the step and a cell, in that order. Numbers
/// convert silently, so that it compiles says little.
template <class T, class X, class Y, class Step, class Cell>
inline constexpr bool are_in_order =
    std::is_integral_v<X> && std::is_same_v<X, Y> && std::is_integral_v<Step> &&
    (!std::is_floating_point_v<T> || !std::is_integral_v<Cell>) &&
    !(std::is_same_v<Step, T> && std::is_same_v<Cell, unsigned> && !std::is_same_v<T, unsigned>);

template <class T, class Operator>
inline constexpr bool takes_in_order = true;
template <class T, class Result, class Class, class X, class Y, class Step, class Cell>
inline constexpr bool takes_in_order<T, Result (Class::*)(X, Y, Step, Cell) const> =
    are_in_order<T, std::decay_t<X>, std::decay_t<Y>, std::decay_t<Step>, std::decay_t<Cell>>;

/// True also if the operator is a template or overloaded, when its parameters cannot be known.
template <class T, class Observer, class = void>
inline constexpr bool observes_in_order = true;
template <class T, class Observer>
inline constexpr bool observes_in_order<T, Observer, std::void_t<decltype(&Observer::operator())>> =
    takes_in_order<T, decltype(&Observer::operator())>;

// Each of these explains what is wrong with a functor, and tells whether it can be called. They
// depend on no plan, so each explanation appears once.

template <class T, class Update, class... Given>
__host__ __device__ constexpr bool check_update() {
  constexpr bool callable = cuda::std::is_invocable_r_v<T, const Update&, const Given&...>;
  static_assert(callable,
                "onchip: an update's operator() is const, takes a neighbourhood<T> and then the "
                "stencil's arguments, a field as a neighbourhood too, and returns the new cell");
  return callable;
}

template <class T, class Measure>
__host__ __device__ constexpr bool check_measure() {
  constexpr bool callable = cuda::std::is_invocable_r_v<double, const Measure&, T, T>;
  static_assert(callable,
                "onchip: a measure's operator() is const, takes a cell before and after a step, "
                "and returns a number");
  return callable;
}

template <class T, class Observer>
__host__ __device__ constexpr bool check_observer() {
  constexpr bool callable = cuda::std::is_invocable_v<const Observer&, int, int, unsigned, T> &&
                            observes_in_order<T, Observer>;
  static_assert(callable || std::is_same_v<Observer, nobody>,
                "onchip: an observer's operator() is const, and takes x, y, the step and the cell, "
                "in that order: (int x, int y, unsigned step, T value)");
  return callable;
}

}  // namespace onchip::detail
