// Passing a functor's arguments through `launch` adds no instructions.
#include "instantiate.cuh"

// A 1 KB parameter table is read in place at any call depth, and never copied to local memory.
// nested_helpers-NOT: {{LDL|STL}}
// nested_helpers: LDC
// nested_helpers-NOT: {{LDL|STL}}
template <int Depth, class Table>
__device__ float descend(Table table, unsigned i) {
  if constexpr (Depth == 0) return table[i & 255];
  if constexpr (Depth != 0) return descend<Depth - 1>(table, i) + descend<0>(table, i >> Depth);
}

struct nested_helpers {
  template <class Table>
  __device__ void operator()(Table table, float* out) const {
    out[threadIdx.x] = descend<3>(table, threadIdx.x);
  }
};

// outlined_helper-NOT: {{LDL|STL}}
// outlined_helper: CALL
// outlined_helper-NOT: {{LDL|STL}}
template <class Table>
__device__ __noinline__ float not_inlined(Table table, unsigned i) {
  return table[i];
}

struct outlined_helper {
  template <class Table>
  __device__ void operator()(Table table, float* out) const {
    out[threadIdx.x] = not_inlined(table, threadIdx.x);
  }
};

// With `__restrict__` intact, the second read needs no load and the first is a read-only one.
// restricted_pointers: LDG.E.CONSTANT
// restricted_pointers-NOT: LDG
struct restricted_pointers {
  template <class Table>
  __device__ void operator()(Table table, const float* __restrict__ in,
                             float* __restrict__ out) const {
    out[threadIdx.x] = in[threadIdx.x] * table[0];
    out[threadIdx.x + 32] = in[threadIdx.x] * table[1];
  }
};

// Sixty-four live values take more registers than a block of 1,024 threads can have. So the
// compiler spills if, and only if, the functor's launch bounds reach it.
// without_bounds-NOT: STL
// within_bounds: STL
struct without_bounds {
  __device__ void operator()(volatile float* data) const {
    float held[64];
#pragma unroll
    for (int i = 0; i < 64; ++i) held[i] = data[i];
#pragma unroll
    for (int i = 0; i < 64; ++i) data[i] = held[63 - i];
  }
};

struct within_bounds : without_bounds {
  static constexpr int max_threads_per_block = 1024;
};

void emit(const onchip::placed<float, 256, place::param>& table, const float* in, float* out) {
  instantiate<nested_helpers>(table, out);
  instantiate<outlined_helper>(table, out);
  instantiate<restricted_pointers>(table, in, out);
  instantiate<without_bounds>(out);
  instantiate<within_bounds>(out);
}
