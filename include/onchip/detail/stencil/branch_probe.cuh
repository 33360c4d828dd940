// Uses the register allocator to learn, without a launch, whether an update has a branch that the
// assembler cannot remove, as a division, a root or a sine has for its special cases.
#pragma once

#include <onchip/detail/stencil/work.cuh>

namespace onchip::detail {

/// The words in the two arrays of `branch_probe`, which takes more registers than that if an update
/// branches. Otherwise the assembler stops at 128 or 168, and either way nothing has to spill.
inline constexpr int branch_probe_words = 176;

/// Runs every phase on windows in which all cells of a plane are the same, so that the inputs take
/// few registers. Returns a word that depends on all results.
template <class Stencil>
__device__ __forceinline__ unsigned digest_of_updates(const stencil_data<Stencil>& data,
                                                      patch<Stencil, 1, 1>& given, int3 at,
                                                      unsigned step) {
  unsigned digest = 0;
  for_each_index<Stencil::phases>([&](auto phase) ONCHIP_INLINED {
    windows<Stencil, typename Stencil::template reads<phase>, 1, 1> old;
    for_each_index<Stencil::planes>([&](auto plane) ONCHIP_INLINED {
#pragma unroll
      for (auto& cell : old.template at<plane>().cells) cell = given.template at<plane>().at(0, 0);
    });
    bool out_of_shape = false;
    patch<Stencil, 1, 1> next{};
    update_cell<Stencil, phase>(
        data.phases.template get<phase>(),
        detail::site_in(old, 0, 0, at, data.whole_size(), step, out_of_shape), next);
    for_each_index<Stencil::field_planes>([&](auto plane) ONCHIP_INLINED {
      const auto& cell = next.template at<plane>().at(0, 0);
      unsigned words[(sizeof cell + 3) / 4] = {};
      memcpy(words, static_cast<const void*>(&cell), sizeof cell);
#pragma unroll
      for (const unsigned word : words) digest += word;
    });
  });
  return digest;
}

}  // namespace onchip::detail

namespace onchip_detail {

/// Like `shape_probe`, it is never launched. It loads two arrays, and then runs the updates. If
/// those are straight-line code, the assembler saves registers by moving them and the use of
/// `first` before the loads of `second`. It moves no volatile load past a branch, so with one the
/// kernel holds both arrays at once. The loop lets the compiler hoist what depends on arguments
/// alone, such as `dt / dx`, as it does in a run. The launch bounds override `-maxrregcount`.
template <class Stencil>
__global__ void __launch_bounds__(32)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no reference
    branch_probe(const __grid_constant__ onchip::detail::stencil_data<Stencil> data,
                 const onchip::detail::patch<Stencil, 1, 1>* cells, volatile unsigned* words,
                 int3 at, unsigned steps) {
  constexpr int first_words = 80;
  constexpr int second_words = onchip::detail::branch_probe_words - first_words;
  words += threadIdx.x;  // or the values could be kept in uniform registers
  unsigned step = 0;
#pragma unroll 1
  do {
    onchip::detail::patch<Stencil, 1, 1> given = cells[threadIdx.x + step];
    unsigned first[first_words];
    unsigned second[second_words];
    // NOLINTBEGIN(modernize-loop-convert): with pointers, nvcc leaves long arrays in local memory
#pragma unroll
    for (int k = 0; k < first_words; ++k) first[k] = *words;
#pragma unroll
    for (int k = 0; k < second_words; ++k) second[k] = *words;
    unsigned digest = onchip::detail::digest_of_updates(data, given, at, step);
#pragma unroll
    for (int k = 0; k < first_words; ++k) digest = digest * first[k] + first[k];
#pragma unroll
    for (int k = 0; k < second_words; ++k) *words = second[k];
    // NOLINTEND(modernize-loop-convert)
    *words = digest;
    at = {at.x + 1, at.y + 1, at.z + 1};
  } while (++step < steps);
}

}  // namespace onchip_detail
