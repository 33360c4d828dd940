// A search moves 16 bytes at a time, and keeps its batch of keys in registers.
// The ref of a segment stays in registers too.
#include <onchip/search.cuh>
#include <onchip/segmented_sorted_table.cuh>

// find_bounds-NOT: {{ (LD|ST)[L. ]}}
// find_bounds: {{LDG.E.128(.SYS)? }}
// find_bounds-NOT: {{ (LD|ST)[L. ]}}
// find_bounds: STG.E.128
// find_bounds-NOT: {{ (LD|ST)[L. ]}}
void instantiate(const onchip::sorted_table<float>& edges, cuda::std::span<float> keys,
                 cuda::std::span<int> positions) {
  onchip::lower_bound(edges, keys, positions, nullptr);
}

// search_a_segment-NOT: {{ (LD|ST)[L. ]}}
// search_a_segment: STG.E
// search_a_segment-NOT: {{ (LD|ST)[L. ]}}
__global__ void search_a_segment(
    onchip::placed_segmented_sorted_table<float, onchip::place::global> rows, unsigned* out) {
  out[threadIdx.x] = rows.load().segment(threadIdx.x).interval(0.5F);
}
