// Catches a stencil's arguments that would do nothing, or read outside its shape.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/hardware.cuh>
#include <onchip/detail/program.cuh>
#include <onchip/error.cuh>
#include <onchip/field.cuh>
#include <onchip/neighbourhood.cuh>
#include <onchip/observe.cuh>
#include <string>
#include <type_traits>

struct __half;
struct __nv_bfloat16;

namespace onchip::detail {

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

/// Whether a cell with all bits set is a NaN in each of its parts.
template <class T>
inline constexpr bool has_nan = is_one_of<T, float, double, __half, __nv_bfloat16, __half2,
                                          __nv_bfloat162, float2, float3, float4, double2, double3>;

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

/// What an update receives for an argument.
template <class Argument>
struct update_argument {
  using type = std::decay_t<bound<Argument>>;

  __device__ static const type& from(const void* memory, stencil_shape /*shape*/,
                                     bool& /*strayed*/) {
    return *static_cast<const type*>(memory);
  }
};

template <class T>
struct update_argument<field<T>> {
  using type = neighbourhood<std::remove_const_t<T>>;

  __device__ static type from(const void* memory, stencil_shape shape, bool& strayed) {
    const auto* const place = static_cast<const int*>(memory);
    return {static_cast<const T*>(memory),   place[0], shape, place[1], place[2],
            static_cast<unsigned>(place[3]), strayed};
  }
};

template <class T, class Update, class... Arguments>
inline constexpr bool is_update =
    cuda::std::is_invocable_r_v<T, const Update&, const neighbourhood<T>&,
                                const typename update_argument<Arguments>::type&...>;

__device__ inline const void* take_next(const void* const*& next) { return *next++; }

inline std::string outside_shape_remedy(stencil_shape shape) {
  return text(", a ", shape.corners ? "box" : "star", " of radius ", shape.radius,
              ". Give the stencil ",
              shape.corners ? "a larger radius" : "a box, or a larger radius");
}

}  // namespace onchip::detail

namespace onchip_detail {

/// Never launched. It calls the update on unknown values, and writes to shared memory only if that
/// stayed within its shape. If the optimiser can prove that it never does, the kernel has no shared
/// memory, and the host can see that without running anything.
template <class T, class Shape, class Update, class... Arguments>
__global__ void shape_probe(const void* const* unknown) {
  using onchip::detail::update_argument;
  __shared__ volatile int witness;
  bool strayed = false;
  if constexpr (onchip::detail::is_update<T, Update, Arguments...>) {
    [[maybe_unused]] const void* const* next = unknown + 2;
    (void)(*static_cast<const Update*>(unknown[0]))(
        update_argument<onchip::field<T>>::from(unknown[1], Shape{}, strayed),
        update_argument<Arguments>::from(onchip::detail::take_next(next), Shape{}, strayed)...);
  }
  if (!strayed) witness = witness + 1;
}

}  // namespace onchip_detail
