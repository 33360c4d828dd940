// The kernel of `bincount` and `histogram`: each block adds a range of the samples to its private
// counters (counters/). The grid's y dimension shares out the samples. If the bins do not fit one
// block, its x dimension divides them into parts, whose blocks read the same samples at about the
// same time, and so mostly from L2.
//
//   sample_arrays.cuh            loads samples and weights in vectors, called packets
//   binning.cuh, even_bins.hpp   find a sample's bin
//   edge_binning.cuh             the same for the edges of a sorted table
//   weight_sums.cuh              add floating-point weights exactly, or with compensation
//   hashed_store.cuh             caches the frequent bins, when there are too many for parts
//   plan.hpp                     chooses the store, its copies and the grid
//   arguments.hpp, launch.hpp    check a call, and enqueue its work
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/counters/ref.cuh>
#include <onchip/detail/histogram/binning.cuh>
#include <onchip/detail/histogram/sample_arrays.cuh>

namespace onchip::detail {

inline constexpr unsigned histogram_threads = 1024;

/// The counters of one launch, out of all channels' bins.
struct bin_range {
  unsigned first;
  unsigned count;
};

/// Sample `i` belongs to channel `i % Channels`, and each channel's bins follow the previous one's.
template <unsigned Channels>
struct histogram_kernel {
  static constexpr int max_threads_per_block = histogram_threads;

  /// Must be inlined: under -G and -rdc a separate function would not inherit the launch bounds.
  template <class T, class Store, class Sample, class Weight, class Binning>
  __device__ __forceinline__ void operator()(const counters_ref<T, Store>& counters,
                                             sample_arrays<Sample, Weight> arrays,
                                             const Binning& binning, bin_range range) const {
    using sum = typename Store::sum;
    constexpr unsigned length = sample_arrays<Sample, Weight>::length;
    constexpr bool is_weighted = sample_arrays<Sample, Weight>::is_weighted;
    constexpr bool increments = Store::merges_increments && !is_weighted;
    const unsigned first = range.first + blockIdx.x * counters.size();
    const unsigned count = min_of(counters.size(), range.first + range.count - first);

    // A term's bin counts from this block's first, and is at least `count` if it is another's.
    const auto term_of = [&](unsigned channel, unsigned bin, Weight weight) ONCHIP_INLINED {
      const bool stays_in_channel = Channels == 1 || Binning::counts_all || bin < binning.bins;
      const unsigned own = stays_in_channel ? bin + (channel * binning.bins - first) : uncounted;
      if constexpr (is_weighted) return sum::term_of(own, detail::widened(weight));
      if constexpr (!is_weighted) return sum::term_of(own, 1);
    };
    const auto add = [&](term<typename sum::value> added) ONCHIP_INLINED {
      if constexpr (increments) {
        counters_access::increment(counters, min_of(added.bin, count));  // or the spare counter
      } else if (added.bin < count) {
        counters_access::add_term(counters, added);
      }
    };
    unsigned earlier_bins[2] = {uncounted, uncounted};
    const auto add_packet = [&](unsigned start, auto loaded,
                                [[maybe_unused]] unsigned turn) ONCHIP_INLINED {
      const batch<unsigned, length> bins =
          bins_of(binning, make_batch<length>([&](unsigned i) {
                    return detail::element_of<Sample>(loaded.samples, i);
                  }));
      term<typename sum::value> terms[length];
#pragma unroll
      for (unsigned i = 0; i < length; ++i) {
        terms[i] = term_of((start % Channels + i % Channels) % Channels, bins.at[i],
                           detail::element_of<Weight>(loaded.weights, i));
      }
      if constexpr (!increments) {
        // A packet's first and second samples are tried in turn. A bin is hot if the next sample of
        // its channel has it too, or if the last one tried at this position did.
        const unsigned bin = terms[turn].bin;
        const bool in_run = Channels < length && bin == terms[(turn + Channels) % length].bin;
        const bool repeats = in_run || bin == earlier_bins[turn];
        counters_access::choose_hot_bin(counters, terms[turn], repeats && bin < count);
        earlier_bins[turn] = bin;
      }
#pragma unroll
      for (unsigned i = 0; i < length; ++i) add(terms[i]);
    };

    if constexpr (cuda::std::is_same_v<Weight, double>) {
      // Atomics on doubles retry. A range for each warp keeps the warps on different bins of smooth
      // samples, which is 2.3 times as fast there and up to 3% slower elsewhere.
      constexpr unsigned warps = histogram_threads / 32;
      arrays.template for_packets<32, true>(blockIdx.y * warps + threadIdx.x / 32,
                                            gridDim.y * warps, threadIdx.x % 32, add_packet);
    } else {
      arrays.template for_packets<histogram_threads, !increments>(blockIdx.y, gridDim.y,
                                                                  threadIdx.x, add_packet);
    }
    if (blockIdx.y == 0) {
      arrays.for_ends([&](unsigned i, Sample sample, Weight weight) ONCHIP_INLINED {
        add(term_of(i % Channels, bins_of(binning, batch<Sample, 1>{{sample}}).at[0], weight));
      });
    }
    __syncthreads();  // so that all threads share the flush
  }
};

}  // namespace onchip::detail
