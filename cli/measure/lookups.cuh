// The kernel that is timed, and the two homes of a table that the library does not offer.
#pragma once

#include <onchip/table.cuh>

#include "measure/rates.hpp"

namespace onchip::cli {

/// Uses every byte of an entry, so that the compiler cannot narrow the load.
__host__ __device__ inline unsigned digest(unsigned entry) { return entry; }
__host__ __device__ inline unsigned digest(uint2 entry) { return entry.x + entry.y; }
__host__ __device__ inline unsigned digest(uint4 entry) {
  return entry.x + entry.y + entry.z + entry.w;
}

/// Streaming the indices from memory would time the memory, not the table. So a warp takes a run
/// of them into registers and looks them all up `rounds` times. Lanes keep their neighbours.
struct workload {
  static constexpr unsigned run_length = 16;  // warps of indices in a run

  const unsigned* indices;
  unsigned* sums;  // one for each lane of each run
  unsigned warps;  // of indices; runs wrap around them
  unsigned runs;
  unsigned rounds;
  unsigned zero;  // which the compiler cannot know, so it cannot hoist a lookup out of the rounds

  [[nodiscard]] __host__ __device__ unsigned position(unsigned lane_of_runs, unsigned k) const {
    return (lane_of_runs / 32 * run_length + k) % warps * 32 + lane_of_runs % 32;
  }
};

struct look_up {
  static constexpr int max_threads_per_block = 1024;

  template <class Table>
  __device__ void operator()(Table table, workload work) const {
    for (unsigned id = blockIdx.x * blockDim.x + threadIdx.x; id < work.runs * 32;
         id += gridDim.x * blockDim.x) {
      unsigned held[workload::run_length];
#pragma unroll
      for (unsigned k = 0; k < workload::run_length; ++k) {
        held[k] = work.indices[work.position(id, k)];
      }
      unsigned sum = 0;
#pragma unroll 1
      for (unsigned round = 0; round < work.rounds; ++round) {
#pragma unroll
        for (const unsigned index : held) sum += digest(table[index + round * work.zero]);
      }
      work.sums[id] = sum;
    }
  }
};

static __constant__ uint4 constant_memory[constant_capacity / sizeof(uint4)];

template <class T>
struct in_constant_memory {
  __device__ T operator[](unsigned i) const {
    return reinterpret_cast<const T*>(constant_memory)[i];
  }
};

template <class T>
struct through_texture {
  cudaTextureObject_t texture;
  __device__ T operator[](unsigned i) const { return tex1Dfetch<T>(texture, static_cast<int>(i)); }
};

/// Owns a texture object over a table's device memory.
template <class T>
class texture_of {
 public:
  explicit texture_of(const table<T>& entries) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {const_cast<T*>(entries.data()), cudaCreateChannelDesc<T>(),
                           entries.size() * sizeof(T)};
    const cudaTextureDesc description{};
    detail::check(cudaCreateTextureObject(&texture_, &resource, &description, nullptr),
                  "create a texture");
  }
  texture_of(const texture_of&) = delete;
  texture_of& operator=(const texture_of&) = delete;
  ~texture_of() { (void)cudaDestroyTextureObject(texture_); }

  [[nodiscard]] through_texture<T> ref() const { return {texture_}; }

 private:
  cudaTextureObject_t texture_ = 0;
};

}  // namespace onchip::cli
