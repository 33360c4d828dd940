// PCIe atomics cannot be relied on, so the persistent kernel uses only loads and stores on host
// memory. A stage pays for a system-scope release only if it may write global memory, and a command
// is forwarded to other blocks after a device-scope release.
#include <onchip/resident.cuh>

using cuda::std::span;

// stays_on_chip-NOT: {{(ATOM|RED).*SYS|MEMBAR.ALL.SYS| (LD|ST)[L. ]}}
// stays_on_chip: LDG.E.128.STRONG.SYS
// stays_on_chip-NOT: {{(ATOM|RED).*SYS|MEMBAR.ALL.SYS| (LD|ST)[L. ]}}
struct stays_on_chip {
  using request = float;
  using reply = float;
  static constexpr bool writes_global_memory = false;

  __device__ void operator()(onchip::block& /*block*/, span<float> tile, const float& x,
                             float& y) const {
    y = tile[threadIdx.x] * x;
  }
};

// may_write-DAG: MEMBAR.ALL.SYS
// may_write-DAG: MEMBAR.ALL.GPU
struct may_write {
  float* out;

  __device__ void operator()(onchip::block& /*block*/, span<float> tile) const { *out = tile[0]; }
};

void instantiate(onchip::state<float>& first, onchip::state<float>& second) {
  const onchip::resident one(first, stays_on_chip{});
  const onchip::resident other(second, may_write{});
}
