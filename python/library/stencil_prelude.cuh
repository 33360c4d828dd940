// The source that `Stencil` generates for NVRTC starts with this.
#pragma once

#include <cuda/std/limits>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/runtime/hardware.cuh>

#include "stencil_module.cuh"

namespace onchip::python {

/// A field whose halves are read as floats, since arithmetic that mixes the two does not compile.
template <class T>
struct read_cells : neighbourhood<T> {
  using value = decltype(detail::widened(T{}));

  __device__ __forceinline__ explicit read_cells(const neighbourhood<T>& old)
      : neighbourhood<T>(old) {}

  [[nodiscard]] __device__ __forceinline__ value operator()(int dx, int dy, int dz = 0) const {
    return detail::widened(neighbourhood<T>::operator()(dx, dy, dz));
  }
};

/// A field that an update assigns to. Reads still give the cells from before the update.
template <class T>
struct written_cell : read_cells<T> {
  using value = typename read_cells<T>::value;

  __device__ __forceinline__ explicit written_cell(const neighbourhood<T>& old)
      : read_cells<T>(old), next(detail::widened(old(0, 0))) {}
  written_cell(const written_cell&) = default;
  void operator=(const written_cell&) = delete;  // it would not assign a cell

  // NOLINTBEGIN(misc-unconventional-assign-operator): an assignment has no value to read
  __device__ __forceinline__ void operator=(value cell) { next = cell; }
  // NOLINTEND(misc-unconventional-assign-operator)

  // The operand keeps its type, so that `n *= 0.5` works on integers as it does in C++.
  template <class Operand>
  __device__ __forceinline__ void operator+=(Operand operand) {
    next += operand;
  }
  template <class Operand>
  __device__ __forceinline__ void operator-=(Operand operand) {
    next -= operand;
  }
  template <class Operand>
  __device__ __forceinline__ void operator*=(Operand operand) {
    next *= operand;
  }
  template <class Operand>
  __device__ __forceinline__ void operator/=(Operand operand) {
    next /= operand;
  }

  value next;
};

/// A dense 1-D array among the parameters.
///
/// An index outside it gives a value that stands out, and is not reported as a failure. Ghost cells
/// and `tune` may compute such an index in a run that is correct, and no compiler could rule one
/// out, so every run would have to wait for the verdict.
template <class T>
struct table_cells {
  using value = decltype(detail::widened(T{}));

  /// As for an array, the index is an integer or an enumerator.
  template <class Index, class = decltype(static_cast<const T*>(nullptr)[Index{}])>
  [[nodiscard]] __device__ __forceinline__ value operator[](Index index) const {
    using position = cuda::std::make_unsigned_t<decltype(+index)>;
    const auto at = static_cast<position>(index);
    const bool is_inside = at < static_cast<position>(size());
    return detail::opaque_cell(
        is_inside ? detail::widened(detail::as_global(cells)[at]) : missing(), 0);
  }

  [[nodiscard]] __device__ __forceinline__ int size() const { return static_cast<int>(count); }

  [[nodiscard]] __device__ static constexpr value missing() {
    using limits = cuda::std::numeric_limits<value>;
    if constexpr (limits::has_quiet_NaN) return limits::quiet_NaN();
    return limits::is_signed ? limits::min() : limits::max();
  }

  const T* cells;
  long long count;  // from 1 to 2^30
};

/// The largest magnitude among the changes of a cell's fields, or NaN if any is.
template <class... More>
__device__ __forceinline__ double largest_change(double first, More... more) {
  double largest = fabs(first);
  ((largest = fabs(more) > largest || detail::is_nan(more) ? fabs(more) : largest), ...);
  return largest;
}

/// Integers subtract exactly, and doubles would lose the change in a large one.
template <class T>
__device__ __forceinline__ double change_of(T before, T after) {
  if constexpr (cuda::std::is_integral_v<T>) {
    const auto low = static_cast<unsigned long long>(before < after ? before : after);
    const auto high = static_cast<unsigned long long>(before < after ? after : before);
    return static_cast<double>(high - low);
  } else {
    return static_cast<double>(detail::widened(after)) - detail::widened(before);
  }
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each module includes this once
__global__ void absent() {}

/// `work` is any address: nothing is read there.
template <class Work>
__global__ void describe(const Work* work, module_description* out) {
  using stencil = typename Work::stencil;
  static_assert(!Work::stops || sizeof(typename Work::stop_type) == sizeof(any_stop_rule));
  static_assert(Work::monitor_count == 0 ||
                sizeof work->monitors == Work::monitor_count * sizeof(any_source));
  const auto offset = [&](const auto& member) {
    return static_cast<size_t>(reinterpret_cast<const char*>(&member) -
                               reinterpret_cast<const char*>(work));
  };
  constexpr detail::stencil_layout layout = stencil::layout;
  *out = {layout,
          stencil::may_be_staggered,
          sizeof(Work),
          offset(work->fixed),
          {},
          offset(work->planes),
          offset(work->ends),
          offset(work->run),
          offset(work->stop),
          offset(work->monitors)};
  detail::for_each_index<stencil::phases>([&](auto phase) {
    out->parameters[phase] = offset(work->phases.template get<phase>().arguments.template get<0>());
  });
}

template <class Stencil, bool Outside, class Term>
constexpr auto residual_probe() {
  if constexpr (detail::is_residual<Term>) {
    return &onchip_detail::shape_probe<Outside, Stencil, Stencil::phases - 1,
                                       detail::residual_reads<Stencil>, decltype(Term::functor)>;
  } else {
    return &absent;
  }
}

/// NVRTC is asked for the name of this kernel, for each slot.
template <class Work, int Slot>
constexpr auto module_kernel() {
  using stencil = typename Work::stencil;
  constexpr int phase = (Slot - first_probe_slot) / 2;
  constexpr bool outside = (Slot - first_probe_slot) % 2 == 0;
  if constexpr (Slot == detail::copy_slot && !Work::stops) {
    // `tune` copies the fields with it, also in a form with monitors, whose runs may not need it.
    return &onchip_detail::phase_kernel<detail::copy_phase, stencil>;
  } else if constexpr (Slot < first_probe_slot) {
    constexpr auto kernel = detail::kernel_in_slot<Work, Slot>();
    if constexpr (cuda::std::is_null_pointer_v<decltype(kernel)>) {
      return &absent;
    } else {
      return kernel;
    }
  } else if constexpr (phase < stencil::phases) {
    return &onchip_detail::shape_probe<outside, stencil, phase,
                                       typename stencil::template reads<phase>,
                                       typename stencil::template phase<phase>::update>;
  } else if constexpr (Work::stops && residual_probe_slot <= Slot && Slot < scale_probe_slot) {
    return residual_probe<stencil, outside, decltype(Work::stop_type::term)>();
  } else if constexpr (Work::stops && scale_probe_slot <= Slot && Slot < describe_slot) {
    return residual_probe<stencil, outside, decltype(Work::stop_type::scale)>();
  } else if constexpr (Slot == describe_slot) {
    return &describe<Work>;
  } else {
    return &absent;
  }
}

}  // namespace onchip::python
