// NVRTC compiles the kernels of `gather`, `interpolate`, `histogram`, `chain`, `resident` and
// `stencil` from the library's device headers and CUDA's own, with no stand-ins for the standard
// library. It needs -default-device, as it does for any generic lambda.
#include <onchip/detail/chain/kernel.cuh>
#include <onchip/detail/counters/placed.cuh>
#include <onchip/detail/counters/stores.cuh>
#include <onchip/detail/gather/kernel.cuh>
#include <onchip/detail/histogram/kernel.cuh>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/resident/kernel.cuh>
#include <onchip/detail/search/look_ups.cuh>
#include <onchip/detail/search/placed.cuh>
#include <onchip/detail/stencil/kernel.cuh>
#include <onchip/load.cuh>

namespace detail = onchip::detail;
using cuda::std::span;

// gather_kernel: {{LDG.E.128(.SYS)? }}
// gather_kernel: LDS.U16
// gather_kernel: STG.E.128
using shorts = onchip::placed<detail::entry_bits<2>, onchip::dynamic_extent, onchip::place::shared>;
__device__ auto* gather = onchip_detail::launch_kernel<
    detail::gather_kernel<true, detail::read_entry<onchip::outside::clamp_t>>,
    detail::gather_arrays<unsigned short, 2, 2>, unsigned,
    detail::read_entry<onchip::outside::clamp_t>, shorts>;

// interpolate_at: DMUL
__device__ auto* interpolate =
    onchip_detail::launch_kernel<detail::gather_kernel<true, detail::interpolate_at<float>>,
                                 detail::gather_arrays<float, 4, 4>, unsigned,
                                 detail::interpolate_at<float>, detail::placed_sorted<float, true>,
                                 onchip::placed<float, 9, onchip::place::shared>>;

// histogram_kernel: ATOMS.POPC.INC
using counts = detail::placed_counters<int, detail::shared_store<detail::word_sum<int>>>;
__device__ auto* histogram =
    onchip_detail::launch_kernel<detail::histogram_kernel<1>, counts,
                                 detail::sample_arrays<float, detail::unweighted>,
                                 detail::even_binning<float>, detail::bin_range>;

// sums_and_trades: ATOMG.E.EXCH.64.STRONG.GPU
// sums_and_trades: MUFU.EX2
struct sums_and_trades {
  __device__ void operator()(onchip::grid& grid, span<float> tile) const {
    grid.exchange(onchip::trade<onchip::side::west>(tile.first(8), tile.last(8)));
    tile[threadIdx.x] = exp2f(grid.sum(tile[threadIdx.x]));
  }
};
using loop = detail::group<detail::grouping::repeat, detail::packed_stage<sums_and_trades>>;
__device__ auto* chain = onchip_detail::chain_kernel<loop, float>;

// resident_kernel: LDG.E.128.STRONG.SYS
struct doubles {
  __device__ void operator()(onchip::block& /*block*/, span<float> tile) const {
    tile[threadIdx.x] *= 2;
  }
};
using commands = detail::group<detail::grouping::block_local, detail::packed_stage<doubles>>;
__device__ auto* resident = onchip_detail::resident_kernel<commands, float>;

// The three kernels of a stencil, with two phases, a source, a receiver and a residual.
// multiplies_neighbours: FMUL
struct multiplies_neighbours {
  __device__ float operator()(onchip::neighbourhood<float> u, float v, float scale) const {
    return u(-1, 0) * u(0, 1) + v * scale;
  }
};
template <int Field>
using phase = onchip::phase_t<onchip::writes_t<Field>, onchip::star_t<1>, multiplies_neighbours,
                              onchip::pointwise_t<float>>;
using solver = detail::description<2, detail::type_list<float, float>, phase<0>, phase<1>>;
using run = detail::stencil_work<
    solver, detail::stop_rule<onchip::residual_t<multiplies_neighbours>, detail::no_functor>,
    detail::source_monitor<0, float>, detail::receiver_monitor<1, float>>;
__device__ auto* one_phase = onchip_detail::phase_kernel<1, solver>;
__device__ auto* per_step = onchip_detail::stencil_kernel<detail::per_step_backend<run>, run>;
__device__ auto* tiled =
    onchip_detail::stencil_kernel<detail::tiled_backend<detail::patch_form::small, run>, run>;

// The pipeline that marches through a volume.
// waves_in_depth: FFMA
struct waves_in_depth {
  __device__ float2 operator()(onchip::neighbourhood<float> u, float before) const {
    return {fmaf(u(-4, 0, 0), u(0, 0, 4), before), u(0, 0, 0)};
  }
};
using shot = detail::stencil_work<
    detail::description<3, detail::type_list<float, float>,
                        onchip::phase_t<detail::writes_all, onchip::star_t<4>, waves_in_depth>>,
    detail::no_functor>;
__device__ auto* marching =
    onchip_detail::stencil_kernel<detail::tiled_backend<detail::patch_form::large, shot>, shot>;
