// The samples of docs/counters.md.
#include <cstdint>
#include <onchip/counters.cuh>
#include <onchip/histogram.cuh>

using cuda::std::span;

void count(const std::uint16_t* device_samples, std::size_t n, unsigned* device_counts,
           span<float> values, span<float> weights, span<double> sums, span<std::uint8_t> rgb,
           span<std::uint8_t> rgba, cudaStream_t stream) {
  const cuda::std::span samples(device_samples, n);  // all spans are of device memory
  const cuda::std::span counts(device_counts, 4096);
  onchip::bincount(samples, counts, stream, onchip::outside::ignore);
  onchip::bincount(samples, weights, sums, stream, onchip::outside::ignore);
  onchip::histogram(values, onchip::even_bins(-1, 1), counts, stream);
  onchip::histogram(values, weights, onchip::even_bins(-1, 1), onchip::add_to(sums), stream);

  const cuda::std::span<unsigned, 768> colours(device_counts, 768);
  onchip::bincount(onchip::interleaved<3>(rgb), colours, stream);
  onchip::bincount(onchip::interleaved<4, 3>(rgba), colours, stream);  // skips alpha
}

struct hit {
  unsigned channel;
  float energy;
};

struct tally {
  template <class Counters>
  __device__ void operator()(Counters bins, const hit* hits, unsigned n) const {
    for (auto i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      bins.add(hits[i].channel, hits[i].energy);  // or add(i), which adds 1
    }
  }
};

template <class Placed>
__global__ void count_hits(Placed placed, const hit* hits, unsigned n) {
  const auto bins = placed.load();
  for (auto i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    bins.add(hits[i].channel);
  }
}

void add_hits(double* device_sums, const hit* hits, unsigned n, unsigned blocks,
              cudaStream_t stream) {
  const onchip::counters_view totals(cuda::std::span(device_sums, 256));
  onchip::launch({onchip::one_wave, 1024, stream}, tally{},
                 totals.in<onchip::place::replicated<>>(), hits, n);

  auto placed = totals.in<onchip::place::shared>();
  onchip::allow_shared(count_hits<decltype(placed)>, placed.shared_bytes());  // needed above 48 KB
  count_hits<<<blocks, 1024, placed.shared_bytes(), stream>>>(placed, hits, n);
}
