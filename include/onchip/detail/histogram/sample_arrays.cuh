// How a histogram's kernel reads its samples and weights.
#pragma once

#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/batch.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// The type of the weights when there are none.
struct unweighted {};

/// Element `i` of a loaded word. A byte takes one permutation, where the compiler would shift and
/// mask.
template <class T, class Word>
__device__ __forceinline__ T element_of(Word loaded, unsigned i) {
  if constexpr (cuda::std::is_same_v<T, unsigned char> && sizeof(Word) >= sizeof(unsigned)) {
    const auto four = detail::element_of<unsigned>(loaded, i / 4);
    return static_cast<T>(permute_bytes(four, 0, 0x4440 + i % 4));
  } else {
    return detail::same_bits<batch<T, sizeof(Word) / sizeof(T)>>(loaded).at[i];
  }
}

/// The samples and their weights, split into a head, packets and a tail. The head's length aligns
/// the samples' packets. Weights that are then misaligned are loaded one by one.
template <class Sample, class Weight>
class sample_arrays {
 public:
  static constexpr bool is_weighted = !cuda::std::is_same_v<Weight, unweighted>;
  static constexpr unsigned length = packet_length(sizeof(Sample), sizeof(Weight));

  struct packet {
    word<length * sizeof(Sample)> samples;
    word<length * sizeof(Weight)> weights;
  };

  __host__ __device__ sample_arrays(const Sample* samples, const Weight* weights, unsigned count)
      : samples_(samples),
        weights_(weights),
        count_(count),
        head_(min_of(distance_to_packet(samples), count)),
        packets_((count - head_) / length),
        wide_weights_(distance_to_packet(weights) == head_) {}

  /// Divides the packets into `groups` contiguous ranges, each for `Threads` threads, and calls
  /// `action(index of the first sample, packet, 0 or 1 in turn)` for this thread's part of one
  /// range. A thread loads its next two packets while it works on the current two, which saturates
  /// memory with one block on an SM.
  ///
  /// A lane that loops on an atomic leaves its warp, and does not rejoin it unasked. `Rejoins` asks
  /// after each packet; without it, carries made weighted sums five times slower.
  template <unsigned Threads, bool Rejoins, class Action>
  __device__ __forceinline__ void for_packets(unsigned group, unsigned groups, unsigned thread,
                                              Action action) const {
    constexpr unsigned depth = 2;
    const unsigned each = ceil_div(packets_, groups * 32) * 32;
    const unsigned end = min_of(packets_, (group + 1) * each);
    packet next[depth] = {};
    const auto prefetch = [&](unsigned d, unsigned k) ONCHIP_INLINED {
      if (k < end) next[d] = load(k);
    };
#pragma unroll
    for (unsigned d = 0; d < depth; ++d) prefetch(d, group * each + d * Threads + thread);
#pragma unroll 1
    for (unsigned start = group * each; start < end; start += depth * Threads) {
      packet loaded[depth];
#pragma unroll
      for (unsigned d = 0; d < depth; ++d) {
        loaded[d] = next[d];
        prefetch(d, start + (depth + d) * Threads + thread);
      }
#pragma unroll
      for (unsigned d = 0; d < depth; ++d) {
        const unsigned k = start + d * Threads + thread;
        if (k < end) action(head_ + k * length, loaded[d], d);
        if constexpr (Rejoins) __syncwarp();
      }
    }
  }

  /// Calls `action(index, sample, weight)` in the block's first threads, for the head and the tail.
  template <class Action>
  __device__ __forceinline__ void for_ends(Action action) const {
    const unsigned i = threadIdx.x + (threadIdx.x < head_ ? 0 : packets_ * length);
    if (i >= count_) return;
    if constexpr (is_weighted) action(i, samples_[i], weights_[i]);
    if constexpr (!is_weighted) action(i, samples_[i], unweighted{});
  }

 private:
  template <class T>
  __host__ __device__ static unsigned distance_to_packet(const T* first) {
    const auto address = reinterpret_cast<cuda::std::uintptr_t>(first);
    return static_cast<unsigned>((0 - address / sizeof(T)) % length);
  }

  [[nodiscard]] __device__ __forceinline__ packet load(unsigned k) const {
    using weight_word = decltype(packet::weights);
    packet loaded{};
    loaded.samples = reinterpret_cast<const decltype(packet::samples)*>(samples_ + head_)[k];
    if constexpr (is_weighted) {
      const Weight* const from = weights_ + (head_ + k * length);
      loaded.weights = wide_weights_ ? load_as<weight_word, weight_word>(from)
                                     : load_as<weight_word, word<sizeof(Weight)>>(from);
    }
    return loaded;
  }

  const Sample* samples_;
  const Weight* weights_;
  unsigned count_;
  unsigned head_;
  unsigned packets_;
  bool wide_weights_;
};

}  // namespace onchip::detail
