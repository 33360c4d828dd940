// Calls the user's functors at a `site`: builds their inputs from the planes, checks their
// signatures, and distributes an update's result over the planes that it writes.
#pragma once

#include <cuda/std/array>
#include <cuda/std/type_traits>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/detail/stencil/functor_checks.cuh>

namespace onchip::detail {

/// A `phase_t` in a kernel's parameters, where its arguments have their shared memory offsets.
template <class Phase>
struct packed_phase;

template <class Writes, class Shape, class Update, class... Arguments>
struct packed_phase<phase_t<Writes, Shape, Update, Arguments...>> {
  Update update;
  tuple<typename argument<Arguments>::parameter...> arguments;
};

template <int Plane, bool ByValue, class Site>
__device__ __forceinline__ auto plane_input(const Site& at) {
  if constexpr (ByValue) return at.template value<Plane>();
  if constexpr (!ByValue) return at.template around<Plane>();
}

template <int First, bool ByValue, class Site, int... Planes>
__device__ __forceinline__ auto planes_input(const Site& at,
                                             cuda::std::integer_sequence<int, Planes...> /*all*/) {
  return cuda::std::array<decltype(plane_input<First, ByValue>(at)), sizeof...(Planes)>{
      {plane_input<First + Planes, ByValue>(at)...}};
}

/// A field's neighbourhood or value, or an array of them if the field has planes.
template <class Stencil, int Field, bool ByValue, class Site>
__device__ __forceinline__ auto field_input(const Site& at) {
  using traits = field_traits<typename Stencil::fields::template at<Field>>;
  constexpr int first = Stencil::fields::first_plane(Field);
  if constexpr (traits::has_planes) {
    return planes_input<first, ByValue>(at, indices<traits::count>{});
  } else {
    return plane_input<first, ByValue>(at);
  }
}

template <class Stencil, int Phase, class Functor, int I, class Site, class Parameter>
__device__ __forceinline__ decltype(auto) argument_input([[maybe_unused]] const Site& at,
                                                         [[maybe_unused]] const Parameter& packed) {
  using given = typename Stencil::template phase<Phase>::arguments::template at<I>;
  using traits = coefficient_traits<given>;
  if constexpr (traits::planes::size == 0) {
    return argument<given>::bind(packed);
  } else {
    using taken = parameter_t<Functor, Stencil::fields::size + I>;
    if constexpr (traits::is_pointwise) check_pointwise<typename traits::cell, taken>();
    constexpr bool by_value =
        traits::is_pointwise ||
        takes_value<Functor, Stencil::fields::size + I, typename traits::cell>;
    return plane_input<Stencil::template coefficient_plane<Phase, I>, by_value>(at);
  }
}

template <class Functor, class... Inputs>
__device__ __forceinline__ auto call_checked([[maybe_unused]] const Functor& functor,
                                             [[maybe_unused]] const Inputs&... inputs) {
  if constexpr (check_inputs<Functor, Inputs...>()) {
    return functor(inputs...);
  } else {
    return no_functor{};
  }
}

template <class Stencil, int Phase, class Functor, class Site, class Arguments, int... Fs,
          int... As>
__device__ __forceinline__ auto call_with(const Functor& functor, const Site& at,
                                          [[maybe_unused]] const Arguments& arguments,
                                          cuda::std::integer_sequence<int, Fs...> /*fields*/,
                                          cuda::std::integer_sequence<int, As...> /*arguments*/) {
  using fields = typename Stencil::fields;
  return detail::call_checked(
      functor,
      field_input<
          Stencil, Fs,
          takes_value<Functor, Fs, typename field_traits<typename fields::template at<Fs>>::value>>(
          at)...,
      argument_input<Stencil, Phase, Functor, As>(at, arguments.template get<As>())...);
}

/// Calls an update or a residual with the fields and the arguments of a phase.
template <class Stencil, int Phase, class Functor, class Site, class Packed>
__device__ __forceinline__ auto call(const Functor& functor, const Site& at, const Packed& phase) {
  return detail::call_with<Stencil, Phase>(
      functor, at, phase.arguments, indices<Stencil::fields::size>{},
      indices<Stencil::template phase<Phase>::arguments::size>{});
}

/// Part `I` of a result with `Count` parts. Structured bindings also accept a struct or a `float2`.
template <int I, int Count, class Result>
__device__ __forceinline__ auto part_of(const Result& result) {
  const auto pick = [](const auto&... parts) ONCHIP_INLINED {
    return tuple<cuda::std::decay_t<decltype(parts)>...>{{parts}...}.template get<I>();
  };
  if constexpr (!has_parts<Result, Count>()) {
    return result;
  } else if constexpr (Count == 2) {
    const auto& [a, b] = result;
    return pick(a, b);
  } else if constexpr (Count == 3) {
    const auto& [a, b, c] = result;
    return pick(a, b, c);
  } else if constexpr (Count == 4) {
    const auto& [a, b, c, d] = result;
    return pick(a, b, c, d);
  } else {
    static_assert(cuda::std::tuple_size<Result>::value == Count,
                  "onchip: an update of five fields or more returns a cuda::std::tuple or array "
                  "with one part for each field that it writes");
    using cuda::std::get;
    return get<I>(result);
  }
}

template <class Stencil, int Field, bool IsOneOfSeveral, class Part, class Patch>
__device__ __forceinline__ void put_field([[maybe_unused]] const Part& part,
                                          [[maybe_unused]] Patch& to, [[maybe_unused]] int column,
                                          [[maybe_unused]] int row) {
  using traits = field_traits<typename Stencil::fields::template at<Field>>;
  constexpr int first = Stencil::fields::first_plane(Field);
  if constexpr (!check_result<typename traits::value, Part, IsOneOfSeveral>()) {
    return;
  } else if constexpr (traits::has_planes) {
    for_each_index<traits::count>([&](auto plane) ONCHIP_INLINED {
      constexpr int q = decltype(plane)::value;
      to.template at<first + q>().at(column, row) = part[q];
    });
  } else {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a part may have another type
    const typename traits::cell converted = part;
    to.template at<first>().at(column, row) = converted;
  }
}

template <class Stencil, class Result, class Patch, int... Fields, int... Parts>
__device__ __forceinline__ void put_result(const Result& result, Patch& to, int column, int row,
                                           writes_t<Fields...> /*fields*/,
                                           cuda::std::integer_sequence<int, Parts...> /*all*/) {
  (put_field<Stencil, Fields, sizeof...(Parts) != 1>(part_of<Parts, sizeof...(Parts)>(result), to,
                                                     column, row),
   ...);
}

template <int... Fields>
__host__ __device__ indices<sizeof...(Fields)> parts_of(writes_t<Fields...>);

/// Runs a phase's update at one site, and writes the result to the same cell of the patch `to`.
template <class Stencil, int Phase, class Site, class Packed, class Patch>
__device__ __forceinline__ void update_cell(const Packed& phase, const Site& at,
                                            [[maybe_unused]] Patch& to) {
  using written = typename Stencil::template phase<Phase>::written;
  [[maybe_unused]] const auto result = detail::call<Stencil, Phase>(phase.update, at, phase);
  if constexpr (!cuda::std::is_same_v<decltype(result), const no_functor>) {
    detail::put_result<Stencil>(result, to, at.column, at.row, written{},
                                decltype(parts_of(written{})){});
  }
}

template <class Stencil, class Action, class Site, int... Fields>
__device__ __forceinline__ auto with_values(Action action, const Site& at,
                                            cuda::std::integer_sequence<int, Fields...> /*all*/) {
  return action(field_input<Stencil, Fields, true>(at)...);
}

/// Returns `action(values...)`, with the value of each field at a site.
template <class Stencil, class Action, class Site>
__device__ __forceinline__ auto with_values(const Site& at, Action action) {
  return detail::with_values<Stencil>(action, at, indices<Stencil::fields::size>{});
}

}  // namespace onchip::detail
