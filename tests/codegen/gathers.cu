// `gather` moves 16 bytes at a time, keeps its packets in registers, and reads a staged table with
// LDS.
#include <onchip/gather.cuh>

// gather_kernel-NOT: {{ (LD|ST)[L. ]}}
// gather_kernel: {{LDG.E.128(.SYS)? }}
// gather_kernel-NOT: {{ (LD|ST)[L. ]}}
// gather_kernel: STG.E.128
// gather_kernel-NOT: {{ (LD|ST)[L. ]}}
void instantiate(onchip::table_view<short> table, cuda::std::span<short> data,
                 onchip::table_view<uchar3> colours, cuda::std::span<uchar3> pixels) {
  onchip::gather(table, data, data, nullptr, onchip::outside::clamp);
  onchip::gather(colours, data, pixels, nullptr, onchip::outside::fill(uchar3{}));
}
