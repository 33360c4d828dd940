// One form of run of a stencil, which NVRTC has compiled, as the engine takes it.
#pragma once

#include <cstring>
#include <onchip/detail/runtime/mapped_memory.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/stencil/failure.hpp>
#include <onchip/detail/stencil/form.hpp>

#include "interface.hpp"
#include "stencil_module.cuh"

namespace onchip::python {

/// It is never unloaded, since a graph may still hold its kernels.
class loaded_module {
 public:
  /// `names` has the lowered name for each `module_slot`. It may be called during capture. Throws
  /// if the compiler has proved that a functor reads outside its shape.
  loaded_module(const void* cubin, const char* const* names, bool written_cells_have_nans)
      : has_nans(written_cells_have_nans) {
    const detail::relaxed_capture relaxed;
    detail::check(cudaLibraryLoadData(&library_, cubin, nullptr, nullptr, 0, nullptr, nullptr, 0),
                  "load the stencil");
    for (int slot = 0; slot < detail::kernel_slots; ++slot) {
      form.kernels[static_cast<std::size_t>(slot)] = kernel_in(slot, names);
    }
    form.poison = has_nans ? detail::erase(detail::poison_if_failed<true>)
                           : detail::erase(detail::poison_if_failed<false>);
    read_description(kernel_in(describe_slot, names));
    for (int slot = first_probe_slot; slot < describe_slot; slot += 2) {
      const detail::erased_kernel probe = kernel_in(slot, names);
      if (probe.address == nullptr) continue;
      const bool is_update = slot < residual_probe_slot;
      (is_update ? update_may_stray : check_may_stray) |=
          detail::may_read_outside(probe, kernel_in(slot + 1, names), description.layout,
                                   is_update ? "the update" : "the residual");
    }
  }

  detail::stencil_form form{};
  module_description description{};
  bool has_nans;
  bool update_may_stray = false;
  bool check_may_stray = false;

 private:
  [[nodiscard]] detail::erased_kernel kernel_in(int slot, const char* const* names) const {
    if (std::strcmp(names[slot], names[absent_slot]) == 0) return {};
    cudaKernel_t kernel = nullptr;
    detail::check(cudaLibraryGetKernel(&kernel, library_, names[slot]), "find a stencil's kernel");
    return {kernel, reinterpret_cast<cudaFunction_t>(kernel)};
  }

  void read_description(detail::erased_kernel describe) {
    const detail::private_stream stream;
    const auto block = detail::mapped_memory::acquire(sizeof description);
    const void* const arguments[] = {static_cast<const void*>(&block.data),
                                     static_cast<const void*>(&block.data)};
    detail::check(detail::enqueue(describe, {1, 1, 0, stream.get()}, arguments),
                  "describe the stencil");
    detail::check(cudaStreamSynchronize(stream.get()), "describe the stencil");
    std::memcpy(&description, block.data, sizeof description);
    block.release();
  }

  cudaLibrary_t library_ = nullptr;
};

}  // namespace onchip::python
