// A histogram of float weights loads 16 bytes at a time, keeps its packets in registers, and adds
// with native integer atomics in shared memory and with reductions in global memory.
#include <onchip/histogram.cuh>

// shared_store-NOT: {{ (LD|ST)[L. ]|ATOMS.CAST|ATOMG}}
// shared_store: {{LDG.E.128(.SYS)? }}
// shared_store-NOT: {{ (LD|ST)[L. ]|ATOMS.CAST|ATOMG}}
// shared_store: ATOMS.ADD
// shared_store-NOT: {{ (LD|ST)[L. ]|ATOMS.CAST|ATOMG}}
void instantiate(cuda::std::span<float> samples, cuda::std::span<float> sums) {
  onchip::histogram(samples, samples, onchip::even_bins(0, 1), sums, nullptr);
}
