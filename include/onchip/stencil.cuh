// Iterative stencils on fields of two dimensions or three, with temporal blocking wherever that
// pays. The user supplies the update of one cell. detail/stencil/basic_stencil.hpp has the calls of
// a stencil, and detail/stencil/kernel.cuh describes the algorithm.
#pragma once

#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/stencil/basic_stencil.hpp>
#include <onchip/neighbourhood.cuh>
#include <onchip/stencil_planner.cuh>
#include <type_traits>

namespace onchip {

/// Takes the place of the shape in the type of a stencil that has phases.
struct phased {};

namespace detail {

/// The first parameter of `stencil` is the cell type of its one field, its one `volume`, a
/// `fields_t` or a `volumes_t`.
template <class T>
struct cells_traits {
  using given = field<T>;
  using types = type_list<T>;
  static constexpr int rank = 2;
};

template <class T>
struct cells_traits<volume<T>> {
  using given = volume<T>;
  using types = type_list<T>;
  static constexpr int rank = 3;
};

template <int Rank, class... Fields>
struct cells_traits<basic_fields<Rank, Fields...>> {
  using given = basic_fields<Rank, Fields...>;
  using types = type_list<Fields...>;
  static constexpr int rank = Rank;
};

template <class Given, class = void>
struct cells_parameter {};
template <class T>
struct cells_parameter<field<T>> {
  using type = T;
};
template <class T>
struct cells_parameter<volume<T>> {
  using type = volume<T>;
};
template <int Rank, class... Fields>
struct cells_parameter<basic_fields<Rank, Fields...>> {
  using type = basic_fields<Rank, Fields...>;
};
template <class Span>
struct cells_parameter<Span, std::enable_if_t<is_mdspan<Span>>>
    : cells_parameter<decltype(detail::as_array(std::declval<Span>()))> {};

template <class Given>
using cells_of = typename cells_parameter<Given>::type;

template <class T>
using boundaries_for = boundaries<typename fixed_value_of<typename cells_traits<T>::types>::type>;

/// `Calls` of a `stencil_program`, if the types are valid.
template <template <class> class Calls, bool IsSplit, class T, class... Parts>
using checked_base = std::conditional_t<
    check_stencil<cells_traits<T>::rank, typename cells_traits<T>::types>(
        typename phases_of<Parts...>::type{}),
    Calls<stencil_program<IsSplit, cells_traits<T>::rank, typename cells_traits<T>::types,
                          typename phases_of<Parts...>::type, part_traits<Parts>::repeated...>>,
    invalid_stencil>;

template <class T, class... Phases>
using stencil_base = checked_base<basic_stencil, false, T, Phases...>;

/// The phase of a stencil that has only one.
template <class Base, class Shape, class Update, class... Arguments>
auto only_phase([[maybe_unused]] const Update& update,
                [[maybe_unused]] const Arguments&... arguments) {
  if constexpr (std::is_same_v<Base, invalid_stencil>) {
    return 0;
  } else {
    return phase_t<writes_all, Shape, Update, Arguments...>{update, {{arguments}...}};
  }
}

}  // namespace detail

/// Replaces every cell of its fields with `update(neighbourhoods..., arguments...)` in each step. A
/// `field` or `volume` among the arguments is passed as a `neighbourhood` too, and a `pointwise`
/// one as a value. Other arguments are passed as by `launch`.
///
/// The update must be pure: tiles overlap, so it runs more than once for a cell, and also on stale
/// ghost cells whose results are discarded. Streams are ordered as they are for a `state`.
template <class T, class Shape, class Update, class... Arguments>
class stencil
    : public detail::stencil_base<T, phase_t<detail::writes_all, Shape, Update, Arguments...>> {
  using base = detail::stencil_base<T, phase_t<detail::writes_all, Shape, Update, Arguments...>>;
  using cells_type = typename detail::cells_traits<T>::given;

 public:
  /// Plans for the SMs of `stream`, and allocates on that stream.
  __forceinline__ stencil(const cells_type& cells, Shape shape,
                          const detail::boundaries_for<T>& edges, stream_ref stream,
                          const Update& update, const Arguments&... arguments)
      : stencil(allocator_ref{}, cells, shape, edges, stream, update, arguments...) {}

  __forceinline__ stencil(const allocator_ref& allocator, const cells_type& cells, Shape /*shape*/,
                          const detail::boundaries_for<T>& edges, stream_ref stream,
                          const Update& update, const Arguments&... arguments)
      : base(allocator, detail::as_fields(cells), edges, stream,
             detail::only_phase<base, Shape, Update, Arguments...>(update, arguments...)) {}
};

/// A stencil whose step is several phases, each of which sees the results of the one before. Some
/// may be in a `repeat`.
template <class T, class First, class... More>
class stencil<T, phased, First, More...> : public detail::stencil_base<T, First, More...> {
  using base = detail::stencil_base<T, First, More...>;
  using cells_type = typename detail::cells_traits<T>::given;

 public:
  __forceinline__ stencil(const cells_type& cells, const detail::boundaries_for<T>& edges,
                          stream_ref stream, const First& first, const More&... more)
      : stencil(allocator_ref{}, cells, edges, stream, first, more...) {}

  __forceinline__ stencil(const allocator_ref& allocator, const cells_type& cells,
                          const detail::boundaries_for<T>& edges, stream_ref stream,
                          const First& first, const More&... more)
      : base(allocator, detail::as_fields(cells), edges, stream, first, more...) {}
};

template <class Cells, class Shape, class Update, class... Arguments>
stencil(const Cells&, Shape, const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref,
        const Update&, const Arguments&...)
    -> stencil<detail::cells_of<Cells>, Shape, Update, Arguments...>;

template <class Cells, class Shape, class Update, class... Arguments>
stencil(const allocator_ref&, const Cells&, Shape,
        const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref, const Update&,
        const Arguments&...) -> stencil<detail::cells_of<Cells>, Shape, Update, Arguments...>;

template <class Cells, class First, class... More,
          class = std::enable_if_t<detail::is_phase<First>>>
stencil(const Cells&, const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref,
        const First&, const More&...) -> stencil<detail::cells_of<Cells>, phased, First, More...>;

template <class Cells, class First, class... More,
          class = std::enable_if_t<detail::is_phase<First>>>
stencil(const allocator_ref&, const Cells&, const detail::boundaries_for<detail::cells_of<Cells>>&,
        stream_ref, const First&, const More&...)
    -> stencil<detail::cells_of<Cells>, phased, First, More...>;

}  // namespace onchip
