// A stencil's cells stay in registers, and what other blocks write is never read through the
// non-coherent path.
#include <cuda_fp16.h>

#include <onchip/stencil.cuh>

// A call or a dynamic index would move a patch to local memory. Rows move 16 bytes at a time.
// five_points-NOT: {{CONSTANT|CALL| (LD|ST)[. ]|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
// five_points: LDG.E.128
// five_points-NOT: {{CONSTANT|CALL| (LD|ST)[. ]|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
// five_points: STG.E.128
// five_points-NOT: {{CONSTANT|CALL| (LD|ST)[. ]|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
struct five_points {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

// The cells also stay in registers for a long update whose loops have no `#pragma unroll`.
// long_update-NOT: {{CONSTANT|CALL|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
// long_update: MUFU.EX2
// long_update-NOT: {{CONSTANT|CALL|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
struct long_update {
  __device__ float operator()(onchip::neighbourhood<float> u,
                              onchip::neighbourhood<float> weight) const {
    float sum = 0;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) sum += weight(dx, dy) * exp2f(u(dx, dy) - u(0, 0));
    }
    return sum;
  }
};

// `__half2` is not trivially copyable, but must still work as a cell.
// half_pairs: HADD2
struct half_pairs {
  __device__ __half2 operator()(onchip::neighbourhood<__half2> u) const {
    return __hadd2(u(-1, 0), u(0, 1));
  }
};

// So they do for offsets from a constexpr array in an unrolled loop.
// streams_nine-NOT: {{CONSTANT|CALL|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
// streams_nine: STG
// streams_nine-NOT: {{CONSTANT|CALL|(LDL|STL)[.A-Z0-9]* .*\[R([02-9]|1[0-9])}}
struct nine {
  float f[9];
};

struct streams_nine {
  __device__ nine operator()(onchip::neighbourhood<nine> u) const {
    constexpr int cx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    constexpr int cy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    nine moved;
#pragma unroll
    for (int q = 0; q < 9; ++q) moved.f[q] = u(-cx[q], -cy[q]).f[q];
    return moved;
  }
};

// A volume's slices arrive by asynchronous copies. The product that ends one step is not contracted
// with a sum of the next.
// seven_points-NOT: {{FFMA|CALL|LDL|STL}}
// seven_points: LDGSTS.E.BYPASS.128
// seven_points-NOT: {{FFMA|CALL|LDL|STL}}
struct seven_points {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return (u(0, 0, 0) + u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
            u(0, 0, 1)) *
           (1.0F / 7);
  }
};

// Nor is the product that ends a phase.
// scaled_sum-NOT: FFMA
// scaled_sum: FMUL
// scaled_sum-NOT: FFMA
struct scaled_sum {
  __device__ float operator()(float a, float b) const { return (a + b) * 0.3F; }
};

namespace detail = onchip::detail;

template <int Rank, class Fields, class... Phases>
void* large_kernel() {
  using work =
      detail::stencil_work<detail::description<Rank, Fields, Phases...>, detail::no_functor>;
  return reinterpret_cast<void*>(
      onchip_detail::stencil_kernel<detail::tiled_backend<detail::patch_form::large, work>, work>);
}

template <int Field>
using summing = onchip::phase_t<onchip::writes_t<Field>, onchip::star_t<0>, scaled_sum>;
using diffusing = onchip::phase_t<detail::writes_all, onchip::star_t<1>, seven_points>;
template void*
large_kernel<2, detail::type_list<float, float>, summing<1>, summing<0>, summing<1>>();
template void* large_kernel<3, detail::type_list<float>, diffusing>();

void instantiate(onchip::field<float> cells, onchip::field<float> weights,
                 onchip::field<__half2> pairs, onchip::field<nine> nines) {
  onchip::stencil(nines, onchip::box<1>, onchip::boundary::fixed, nullptr, streams_nine{})
      .run(9, nullptr);
  onchip::stencil(pairs, onchip::star<1>, onchip::boundary::fixed, nullptr, half_pairs{})
      .run(9, nullptr);
  onchip::stencil(cells, onchip::star<1>, onchip::boundary::fixed, nullptr, five_points{})
      .run(9, nullptr);
  onchip::stencil(cells, onchip::box<1>, onchip::boundary::fixed, nullptr, long_update{}, weights)
      .run(9, nullptr);
}
