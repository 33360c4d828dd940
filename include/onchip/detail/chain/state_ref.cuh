// A view of a state's arrays in global memory, for ordinary kernels.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/runtime/assert.cuh>

namespace onchip {
namespace detail {

/// One array of every block, end to end.
template <class T>
struct backing {
  T* data;
  unsigned size;  // for each block

  [[nodiscard]] __host__ __device__ cuda::std::span<T> of(size_t first, size_t blocks) const {
    return {data + first * size, blocks * size};
  }
};

}  // namespace detail

/// A non-owning view, to pass by value. It returns spans of global memory, which a structured
/// binding takes apart. Their contents are stale while a chain runs on the state.
template <class... Ts>
class state_ref {
 public:
  using spans = detail::tuple<cuda::std::span<Ts>...>;

  __host__ __device__ state_ref(unsigned blocks,
                                const detail::tuple<detail::backing<Ts>...>& arrays)
      : blocks_(blocks), arrays_(arrays) {}

  [[nodiscard]] __host__ __device__ unsigned blocks() const { return blocks_; }

  /// The arrays of one block.
  [[nodiscard]] __host__ __device__ spans operator[](detail::size_t block) const {
    detail::expect(block < blocks_, "a block is outside its state");
    return of(block, 1, cuda::std::index_sequence_for<Ts...>{});
  }

  /// Each array of all blocks, with no gap between one block's elements and the next one's.
  [[nodiscard]] __host__ __device__ spans all() const {
    return of(0, blocks_, cuda::std::index_sequence_for<Ts...>{});
  }

 private:
  template <detail::size_t... Is>
  [[nodiscard]] __host__ __device__ spans of([[maybe_unused]] detail::size_t first,
                                             [[maybe_unused]] detail::size_t blocks,
                                             cuda::std::index_sequence<Is...> /*all*/) const {
    return {{arrays_.template get<Is>().of(first, blocks)}...};
  }

  unsigned blocks_;
  detail::tuple<detail::backing<Ts>...> arrays_;
};

}  // namespace onchip
