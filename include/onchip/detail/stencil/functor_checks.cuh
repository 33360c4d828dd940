// Checks the signatures of a stencil's update, measure and observer at compile time.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/stencil/description.cuh>

namespace onchip::detail {

struct no_functor {};

/// Whether an observer's parameters can be the coordinates, the step and a cell, in that order.
/// Numbers convert implicitly, so a call with the parameters in another order would still compile.
/// The last condition catches a cell and a step that are swapped. The parameters of an operator
/// that is a template or overloaded are unknown, so it passes.
template <int Rank, class T, class Observer>
__host__ __device__ constexpr bool observes_in_order() {
  using x = declared_parameter_t<Observer, 0>;
  using step = declared_parameter_t<Observer, Rank>;
  using cell = declared_parameter_t<Observer, Rank + 1>;
  return cuda::std::is_void_v<cell> ||
         (cuda::std::is_integral_v<x> &&
          cuda::std::is_same_v<x, declared_parameter_t<Observer, 1>> &&
          cuda::std::is_same_v<x, declared_parameter_t<Observer, Rank - 1>> &&
          cuda::std::is_integral_v<step> &&
          (!cuda::std::is_floating_point_v<T> || !cuda::std::is_integral_v<cell>) &&
          !(cuda::std::is_same_v<step, T> && cuda::std::is_same_v<cell, unsigned> &&
            !cuda::std::is_same_v<T, unsigned>));
}

/// Whether a floating-point `From` loses digits when it converts implicitly to a `To`.
template <class From, class To>
inline constexpr bool narrows =
    cuda::std::is_floating_point_v<From> &&
    (cuda::std::is_integral_v<To> ||
     (cuda::std::is_same_v<From, double> && cuda::std::is_same_v<To, float>));

template <class Functor, class... Values, int... Is>
__host__ __device__ constexpr bool narrows_any(cuda::std::integer_sequence<int, Is...> /*all*/) {
  return (narrows<Values, parameter_t<Functor, Is>> || ...);
}

// Each check has a static_assert that explains the mistake, and returns whether the functor is
// callable. The checks do not depend on the back end, so each message appears only once.

template <class Functor, class... Inputs>
__host__ __device__ constexpr bool check_inputs() {
  constexpr bool callable = cuda::std::is_invocable_v<const Functor&, const Inputs&...>;
  constexpr int count = sizeof...(Inputs);
  constexpr bool is_miscounted = !callable && !cuda::std::is_void_v<parameter_t<Functor, 0>> &&
                                 (cuda::std::is_void_v<parameter_t<Functor, count - 1>> ||
                                  !cuda::std::is_void_v<parameter_t<Functor, count>>);
  static_assert(!is_miscounted,
                "onchip: an update or a residual has too few parameters or too many. It takes "
                "every field and then every argument, even those that it does not use. A residual "
                "takes the arguments of the last phase");
  static_assert(callable || is_miscounted,
                "onchip: the operator() of an update or a residual is const, and takes a "
                "neighbourhood<T> for each field and then the stencil's arguments: a field as a "
                "neighbourhood too, and a pointwise field as a value. T is the exact cell type, "
                "without const. A template or a __device__ lambda cannot take a field by value");
  return callable;
}

template <class Cell, class Parameter>
__host__ __device__ constexpr void check_pointwise() {
  static_assert(!narrows<Cell, Parameter>,
                "onchip: take the value of a pointwise field in the field's own type");
}

template <class Result, int Count>
__host__ __device__ constexpr bool has_parts() {
  static_assert(Count == 1 || cuda::std::is_class_v<Result>,
                "onchip: an update that writes several fields returns a struct with a cell for "
                "each, such as a float2. To write fewer, use onchip::phase and onchip::writes");
  return Count != 1 && cuda::std::is_class_v<Result>;
}

/// Among several results, a part of another kind of number is taken for a mistake in their order.
template <class Value, class Part, bool IsOneOfSeveral>
__host__ __device__ constexpr bool check_result() {
  static_assert(!IsOneOfSeveral || !(narrows<Value, Part> || narrows<Part, Value>),
                "onchip: an update of several fields returns each cell in its field's type, in "
                "the order of the fields or of writes");
  constexpr bool converts = cuda::std::is_convertible_v<Part, Value>;
  static_assert(converts,
                "onchip: an update returns the new cell of each field that it writes, and for a "
                "field with Q planes a cuda::std::array<T, Q>");
  return converts;
}

template <class Measure, class... Values>
__host__ __device__ constexpr bool check_measure() {
  constexpr bool callable = cuda::std::is_invocable_r_v<double, const Measure&, Values...>;
  static_assert(callable,
                "onchip: a measure's operator() is const, takes a cell before and after a step, "
                "and returns a number. With several fields it takes all cells before, then all "
                "after. Pass a functor of neighbourhoods as onchip::residual(functor)");
  static_assert(!narrows_any<Measure, Values...>(indices<sizeof...(Values)>{}),
                "onchip: a measure takes cells in their own type. Rounded to a narrower one, they "
                "would seem to converge too early");
  return callable;
}

template <int Rank, class Observer, class T, class... More>
__host__ __device__ constexpr bool check_observer() {
  using takes_all = cuda::std::conditional_t<
      Rank == 3, cuda::std::is_invocable<const Observer&, int, int, int, unsigned, T, More...>,
      cuda::std::is_invocable<const Observer&, int, int, unsigned, T, More...>>;
  constexpr bool callable = takes_all::value && observes_in_order<Rank, T, Observer>();
  static_assert(callable || Rank == 3,
                "onchip: an observer's operator() is const, and takes x, y, the step and the cell "
                "of each field, in that order: (int x, int y, unsigned step, T value)");
  static_assert(
      callable || Rank == 2,
      "onchip: an observer's operator() is const, and takes x, y, z, the step and the cell "
      "of each volume, in that order: (int x, int y, int z, unsigned step, T value)");
  return callable;
}

}  // namespace onchip::detail
