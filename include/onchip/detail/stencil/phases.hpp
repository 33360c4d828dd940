// The host's side of a stencil's types: `phase`, their compile-time checks, and the packing of
// phases and fixed values into a kernel's parameters.
#pragma once

#include <onchip/detail/launch/launcher.hpp>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/stencil/boundaries.hpp>
#include <onchip/detail/stencil/call.cuh>
#include <onchip/detail/stencil/fields.hpp>
#include <onchip/detail/stencil/repeats.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip {

/// One phase of a step: `update` reads the fields within `shape`, as the phase before left them,
/// and returns the new cells of the fields that `writes` lists, in that order.
template <int... Fields, class Shape, class Update, class... Arguments>
[[nodiscard]] phase_t<writes_t<Fields...>, Shape, Update, Arguments...> phase(
    writes_t<Fields...> /*written*/, Shape /*shape*/, const Update& update,
    const Arguments&... arguments) {
  if constexpr (detail::check_arguments<Arguments...>()) return {update, {{arguments}...}};
}

namespace detail {

template <class T>
inline constexpr bool is_cell =
    copies_bitwise<T> && std::is_default_constructible_v<T> && alignof(T) <= 16;

template <class Fields, int... Ws>
constexpr bool lists_writable_fields(writes_t<Ws...> /*written*/) {
  constexpr bool exist = ((0 <= Ws && Ws < Fields::size) && ...);
  if constexpr (exist && sizeof...(Ws) != 0) {
    return ((1ULL << Ws) + ...) == ((1ULL << Ws) | ...) &&
           !(std::is_const_v<typename Fields::template at<Ws>> || ...);
  } else {
    return false;
  }
}

template <int Rank, class Fields, class Phase>
inline constexpr bool check_phase = [] {
  static_assert(sizeof(Phase) == 0,
                "onchip: a stencil takes fields, a shape, boundaries, a stream and an update, or "
                "fields, boundaries, a stream and one onchip::phase or more. A repeat takes a "
                "count, and then phases too");
  return false;
}();

template <int Rank, class Fields, class... Phases>
inline constexpr bool check_phase<Rank, Fields, repeat_t<Phases...>> = [] {
  static_assert(sizeof...(Phases) == 0, "onchip: a repeat holds phases, and no other repeat");
  return false;
}();

template <int Rank, class Fields, class Writes, class Shape, class Update, class... Arguments>
inline constexpr bool check_phase<Rank, Fields, phase_t<Writes, Shape, Update, Arguments...>> = [] {
  using fields = field_list<Fields>;
  using written =
      std::conditional_t<std::is_same_v<Writes, writes_all>, typename fields::writable, Writes>;
  constexpr bool writable = lists_writable_fields<fields>(written{});
  constexpr int shapes = shape_traits<Shape>::count;
  constexpr bool shaped = shapes == 0 || shapes == fields::planes::size;
  static_assert(writable || !std::is_same_v<Writes, writes_all>,
                "onchip: a stencil writes its field, so it cannot be const");
  static_assert(writable || std::is_same_v<Writes, writes_all>,
                "onchip: writes lists fields by their positions from 0, each once and none const");
  static_assert(shaped, "onchip: shapes takes a shape for each field, and for each of its planes");
  static_assert(std::is_class_v<Update>,
                "onchip: an update is a functor with a __device__ operator(), not a function");
  constexpr bool is_uniform = !(argument<Arguments>::varies_by_block || ...);
  static_assert(is_uniform,
                "onchip: a stencil cannot take a per_block table, since its plan decides which "
                "block updates a cell. Pass the whole table, and index it by position");
  constexpr bool is_pure = !(argument<Arguments>::accumulates || ...);
  static_assert(is_pure,
                "onchip: a stencil cannot take counters, since it may compute a cell more than "
                "once. Count in an observer, or in a launch between runs");
  static_assert(!is_phase<Update>,
                "onchip: each phase has its own shape, so leave out the one after the fields");
  constexpr bool has_one_rank =
      ((coefficient_traits<Arguments>::rank == 0 || coefficient_traits<Arguments>::rank == Rank) &&
       ...);
  static_assert(has_one_rank,
                "onchip: a stencil's arrays are all fields, or all volumes. To read an array of "
                "another rank, pass its pointer and index it by position");
  constexpr reach widest = shape_traits<Shape>::of(max_planes);
  constexpr bool is_small = Rank == 2 || !widest.corners || widest.radius() <= max_box_radius;
  static_assert(is_small, "onchip: in a volume, a shape with corners has a radius of at most 4");
  // A shape that is too wide has failed its own assertion.
  return !is_phase<Update> && has_one_rank && is_small && widest.radius() <= max_radius &&
         writable && shaped && is_uniform && is_pure && std::is_class_v<Update> &&
         check_arguments<Arguments...>();
}();

template <class... Cells>
constexpr bool check_planes(type_list<Cells...> /*planes*/, int phases) {
  static_assert((is_cell<Cells> && ...),
                "onchip: a cell must be trivially copyable, have a default constructor, and be "
                "aligned to at most 16 bytes");
  return (is_cell<Cells> && ...) && sizeof...(Cells) <= max_planes && 1 <= phases &&
         phases <= max_phases;
}

/// Returns whether a stencil's types are valid. A static_assert explains each mistake.
template <int Rank, class Fields, class... Phases>
constexpr bool check_stencil(type_list<Phases...> /*phases*/) {
  if constexpr ((check_phase<Rank, Fields, Phases> && ...)) {
    using planes = decltype((typename field_list<Fields>::planes{} + ... +
                             typename phase_traits<Fields, Phases>::planes{}));
    static_assert(
        planes::size <= max_planes && 1 <= sizeof...(Phases) && sizeof...(Phases) <= max_phases,
        "onchip: a stencil has from 1 to 8 phases, and at most 64 arrays");
    return check_planes(planes{}, sizeof...(Phases));
  } else {
    return false;
  }
}

/// The type of a fixed boundary's value: a cell, or one for each field.
template <class Fields>
struct fixed_value_of;
template <class Field>
struct fixed_value_of<type_list<Field>> {
  using type = typename field_traits<Field>::value;

  template <int I>
  static const type& part(const type& value) {
    return value;
  }
};
template <class... Fields>
struct fixed_value_of<type_list<Fields...>> {
  using type = field_values<typename field_traits<Fields>::value...>;

  template <int I>
  static const auto& part(const type& value) {
    return value.each.template get<I>();
  }
};

template <class Fields, int Plane, int Field = 0, class Value>
auto fixed_cell(const Value& value) {
  using fields = field_list<Fields>;
  if constexpr (Plane >= fields::first_plane(Field + 1)) {
    return fixed_cell<Fields, Plane, Field + 1>(value);
  } else if constexpr (std::is_array_v<typename fields::template at<Field>>) {
    return fixed_value_of<Fields>::template part<Field>(value)[Plane - fields::first_plane(Field)];
  } else {
    return fixed_value_of<Fields>::template part<Field>(value);
  }
}

template <class Fields, int Plane, class Value>
auto fixed_values_of(const boundaries<Value>& edges) {
  fixed_values<typename field_list<Fields>::planes::template at<Plane>> values{};
  for (std::size_t side = 0; side < side_count; ++side) {
    values.on[side] = fixed_cell<Fields, Plane>(edges.at(side).value);
  }
  return values;
}

template <class Fields, class Value, int... Planes>
auto pack_fixed_values(const boundaries<Value>& edges,
                       cuda::std::integer_sequence<int, Planes...> /*all*/) {
  return decltype(fixed_values_for(typename field_list<Fields>::planes{})){
      {fixed_values_of<Fields, Planes>(edges)}...};
}

/// Calls `action(argument)` for each argument of each phase, in order.
template <class Action, size_t... Is, class... Arguments>
void for_each_member(
    [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Is...>, Arguments...>& all,
    [[maybe_unused]] const Action& action) {
  (action(all.template get<Is>()), ...);
}

template <class Phases, class Action>
void for_each_argument(const Phases& phases, const Action& action) {
  detail::for_each_member(phases,
                          [&](const auto& one) { detail::for_each_member(one.arguments, action); });
}

template <class Argument>
void add_plane([[maybe_unused]] std::vector<plane_view>& planes,
               [[maybe_unused]] const Argument& given) {
  if constexpr (coefficient_traits<Argument>::is_pointwise) {
    planes.push_back(detail::view_of(given.cells));
  } else if constexpr (coefficient_traits<Argument>::rank != 0) {
    planes.push_back(detail::view_of(given));
  }
}

template <class Phase, size_t... Is, class... Arguments>
packed_phase<Phase> pack_phase(
    const Phase& given,
    [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Is...>, Arguments...>& arguments,
    [[maybe_unused]] bump_allocator& shared) {
  return {given.update, {{argument<Arguments>::pack(arguments.template get<Is>(), shared)}...}};
}

/// Allocates the tables of all phases from `shared`.
template <size_t... Is, class... Phases>
auto pack_phases(const indexed_tuple<cuda::std::index_sequence<Is...>, Phases...>& phases,
                 bump_allocator& shared) {
  return tuple<packed_phase<Phases>...>{{detail::pack_phase(
      phases.template get<Is>(), phases.template get<Is>().arguments, shared)}...};
}

}  // namespace detail
}  // namespace onchip
