// A search moves 16 bytes at a time, and keeps its batch of keys in registers.
#include <onchip/search.cuh>

// find_bounds-NOT: {{ (LD|ST)[L. ]}}
// find_bounds: {{LDG.E.128(.SYS)? }}
// find_bounds-NOT: {{ (LD|ST)[L. ]}}
// find_bounds: STG.E.128
// find_bounds-NOT: {{ (LD|ST)[L. ]}}
void instantiate(const onchip::sorted_table<float>& edges, cuda::std::span<float> keys,
                 cuda::std::span<int> positions) {
  onchip::lower_bound(edges, keys, positions, nullptr);
}
