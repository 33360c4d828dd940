// A stencil whose field is split between the ranks of an MPI communicator. This is the only public
// header that needs MPI. detail/mpi/slab.hpp describes the algorithm, and
// detail/mpi/basic_stencil.hpp has the calls.
#pragma once

#include <onchip/detail/mpi/basic_stencil.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/stencil.cuh>

namespace onchip::detail {

template <class T, class... Phases>
using mpi_stencil_base = checked_base<basic_mpi_stencil, true, T, Phases...>;

}  // namespace onchip::detail

namespace onchip::mpi {

/// Like `onchip::stencil`, on slabs that follow each other along the slowest axis in the order of
/// the ranks. Each rank passes its own slab of every field and coefficient field, with no ghost
/// layers. The boundaries and all positions are those of the whole field.
template <class T, class Shape, class Update, class... Arguments>
class stencil
    : public detail::mpi_stencil_base<T, phase_t<detail::writes_all, Shape, Update, Arguments...>> {
  using base =
      detail::mpi_stencil_base<T, phase_t<detail::writes_all, Shape, Update, Arguments...>>;
  using cells_type = typename detail::cells_traits<T>::given;

 public:
  /// Collective, and blocks.
  __forceinline__ stencil(MPI_Comm communicator, const cells_type& slab, Shape shape,
                          const detail::boundaries_for<T>& sides, stream_ref stream,
                          const Update& update, const Arguments&... arguments)
      : stencil(allocator_ref{}, communicator, slab, shape, sides, stream, update, arguments...) {}

  __forceinline__ stencil(const allocator_ref& allocator, MPI_Comm communicator,
                          const cells_type& slab, Shape /*shape*/,
                          const detail::boundaries_for<T>& sides, stream_ref stream,
                          const Update& update, const Arguments&... arguments)
      : base(allocator, communicator, detail::as_fields(slab), sides, stream,
             detail::only_phase<base, Shape, Update, Arguments...>(update, arguments...)) {}
};

/// The same with several phases.
template <class T, class First, class... More>
class stencil<T, phased, First, More...> : public detail::mpi_stencil_base<T, First, More...> {
  using base = detail::mpi_stencil_base<T, First, More...>;
  using cells_type = typename detail::cells_traits<T>::given;

 public:
  __forceinline__ stencil(MPI_Comm communicator, const cells_type& slab,
                          const detail::boundaries_for<T>& sides, stream_ref stream,
                          const First& first, const More&... more)
      : stencil(allocator_ref{}, communicator, slab, sides, stream, first, more...) {}

  __forceinline__ stencil(const allocator_ref& allocator, MPI_Comm communicator,
                          const cells_type& slab, const detail::boundaries_for<T>& sides,
                          stream_ref stream, const First& first, const More&... more)
      : base(allocator, communicator, detail::as_fields(slab), sides, stream, first, more...) {}
};

template <class Cells, class Shape, class Update, class... Arguments>
stencil(MPI_Comm, const Cells&, Shape, const detail::boundaries_for<detail::cells_of<Cells>>&,
        stream_ref, const Update&, const Arguments&...)
    -> stencil<detail::cells_of<Cells>, Shape, Update, Arguments...>;

template <class Cells, class Shape, class Update, class... Arguments>
stencil(const allocator_ref&, MPI_Comm, const Cells&, Shape,
        const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref, const Update&,
        const Arguments&...) -> stencil<detail::cells_of<Cells>, Shape, Update, Arguments...>;

template <class Cells, class First, class... More,
          class = std::enable_if_t<detail::is_phase<First>>>
stencil(MPI_Comm, const Cells&, const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref,
        const First&, const More&...) -> stencil<detail::cells_of<Cells>, phased, First, More...>;

template <class Cells, class First, class... More,
          class = std::enable_if_t<detail::is_phase<First>>>
stencil(const allocator_ref&, MPI_Comm, const Cells&,
        const detail::boundaries_for<detail::cells_of<Cells>>&, stream_ref, const First&,
        const More&...) -> stencil<detail::cells_of<Cells>, phased, First, More...>;

}  // namespace onchip::mpi
