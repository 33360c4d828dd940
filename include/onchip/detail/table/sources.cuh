// The sources: kernel parameters that say where a block finds the entries that it reads or stages.
#pragma once

#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/shared/readers.cuh>
#include <onchip/detail/table/refs.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/core/errors.hpp>
#endif

namespace onchip::detail {

class table_sync;

// A source's `sync` orders kernels after the updates of the table that owns the entries. It is null
// if the user owns them. Device code only tests it for null.

/// The entries are in the object itself, and so in the kernel's parameters.
template <class T, size_t N>
struct inline_source {
  static constexpr const table_sync* sync = nullptr;  // the values are a copy

  word<sizeof(T)> words[N * words_in<T>];

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }
  [[nodiscard]] __device__ param_reader<T> reader() const {
    return {reinterpret_cast<const T*>(words)};
  }
};

/// The entries are in a `__constant__` symbol of the user's.
template <class T, size_t N, auto& Symbol>
struct symbol_source {
  const table_sync* sync;

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }
  [[nodiscard]] __device__ array_reader<T> reader() const {
    return {reinterpret_cast<const T*>(&Symbol)};
  }
};

template <class T, size_t N>
struct texture_source : table_shape<T, N> {
  cudaTextureObject_t texture;
  const table_sync* sync;

  [[nodiscard]] __device__ texture_reader<T> reader() const { return {texture}; }
};

/// The entries are in global memory, and every block reads the same ones.
template <class T, size_t N>
struct global_source : table_shape<T, N> {
  const T* data;
  const table_sync* sync;

  [[nodiscard]] __device__ global_reader<T> reader() const { return {data}; }

  __host__ __device__ bool operator==(const global_source& other) const {
    return data == other.data && this->size() == other.size() && sync == other.sync;
  }
};

/// Global memory holds `tables` consecutive tables, and the block's index selects one.
template <class T, size_t N>
struct per_block_source : table_shape<T, N> {
  const T* data;
  const table_sync* sync;
  unsigned tables;
  unsigned blocks_per_table;

  [[nodiscard]] __device__ global_reader<T> reader() const {
    const size_t block = blockIdx.x + gridDim.x * (blockIdx.y + size_t{gridDim.y} * blockIdx.z);
    const size_t table = block / blocks_per_table;
    if (table >= tables) fail("a block has no table of its own");
    return {data + table * this->size()};
  }

  __host__ __device__ bool operator==(const per_block_source& other) const {
    return data == other.data && this->size() == other.size() && sync == other.sync &&
           blocks_per_table == other.blocks_per_table;
  }
};

#ifndef __CUDACC_RTC__

template <class Source>
void check_grid(const Source& /*source*/, size_t /*blocks*/) {}

template <class T, size_t N>
void check_grid(const per_block_source<T, N>& source, size_t blocks) {
  const size_t served = size_t{source.tables} * source.blocks_per_table;
  if (blocks <= served) return;
  throw error(cudaErrorInvalidValue,
              text("the grid has ", blocks, " blocks, but ", source.tables, " tables serve only ",
                   served, ". Launch fewer blocks, or let more of them share a table"));
}

#endif

}  // namespace onchip::detail
