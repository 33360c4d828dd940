// Reads of shared memory are LDS. A pointer that has lost its memory space gives the generic LD,
// which is correct and slower, so no other test would notice.
#include "instantiate.cuh"

struct four_floats {
  float x, y, z, w;
};

struct alignas(128) over_aligned {
  int value;
};

struct read_one {
  template <class Table, class T>
  __device__ void operator()(Table table, T* out) const {
    out[threadIdx.x] = table[threadIdx.x];
  }
};

// shared_table: BAR.SYNC
// shared_table-NOT: {{ LDG?[. ]}}
// shared_table: LDS
// shared_table-NOT: {{ LD[GS]?[. ]}}
struct shared_table : read_one {};
void emit(onchip::placed<float, onchip::dynamic_extent, place::shared> table, float* out) {
  instantiate<shared_table>(table, out);
}

// packed_bytes: BAR.SYNC
// packed_bytes-NOT: {{ LDG?[. ]}}
// packed_bytes: LDS.U{{(\.U)?}}8
// packed_bytes-NOT: {{ LD[GS]?[. ]}}
struct packed_bytes : read_one {};
void emit(onchip::placed<unsigned char, 1024, place::replicated<>> table, unsigned char* out) {
  instantiate<packed_bytes>(table, out);
}

// A 16-byte struct takes one load, though its own alignment is 4.
// wide_entry: BAR.SYNC
// wide_entry: LDS{{(\.U)?}}.128
// wide_entry-NOT: {{ LD[GS]?[. ]}}
struct wide_entry : read_one {};
void emit(onchip::placed<four_floats, 256, place::replicated<>> table, four_floats* out) {
  instantiate<wide_entry>(table, out);
}

// A table that is not staged costs no barrier, and a struct takes the read-only path too.
// global_table-NOT: BAR
// global_table: LDG.E.128.CONSTANT
// global_table-NOT: {{BAR|LDG}}
struct global_table : read_one {};
void emit(onchip::placed<four_floats, 256, place::global> table, four_floats* out) {
  instantiate<global_table>(table, out);
}

// plain_helper-NOT: {{ LD[. ]}}
// plain_helper: LDS
// plain_helper-NOT: {{ LD[. ]}}
// replicated_helper-NOT: {{ LD[. ]}}
// replicated_helper: LDS
// replicated_helper-NOT: {{ LD[. ]}}
struct plain_helper {};
struct replicated_helper {};

template <class Caller, class Table>
__device__ __noinline__ float not_inlined(Table table, unsigned i) {
  return table[i];
}

template <class Caller>
struct call_helper {
  template <class Table>
  __device__ void operator()(Table table, float* out) const {
    out[threadIdx.x] = not_inlined<Caller>(table, threadIdx.x);
  }
};

void emit(onchip::placed<float, 256, place::shared> table, float* out) {
  instantiate<call_helper<plain_helper>>(table, out);
}
void emit(onchip::placed<float, 256, place::replicated<>> table, float* out) {
  instantiate<call_helper<replicated_helper>>(table, out);
}

// carved_arrays-COUNT-2: STS
// carved_arrays: BAR.SYNC
// carved_arrays-COUNT-2: LDS
// carved_arrays-NOT: {{ LD[. ]}}
__global__ void carved_arrays(onchip::layout<char, over_aligned> arrays, int* out) {
  const auto [bytes, blocks] = arrays.carve();
  bytes[threadIdx.x] = 1;
  blocks[threadIdx.x].value = 2;
  __syncthreads();
  out[threadIdx.x] = bytes[threadIdx.x ^ 1] + blocks[threadIdx.x ^ 1].value;
}
