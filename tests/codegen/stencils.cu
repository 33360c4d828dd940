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
