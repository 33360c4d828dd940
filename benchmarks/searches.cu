// Float keys in a sorted table. "cub" is DeviceTransform with an unrolled, branch-free bisection,
// or for a histogram DeviceHistogram::HistogramRange. "global" and "shared" force onchip's
// placement.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <cub/device/device_histogram.cuh>
#if __has_include(<cub/device/device_transform.cuh>)  // from CUDA 12.9
#include <cub/device/device_transform.cuh>
#endif
#include <onchip/histogram.cuh>
#include <onchip/search.cuh>
#include <random>

#include "plain_copy.cuh"
#include "samples.cuh"

namespace onchip::benchmarks {
namespace {

using cuda::std::span;
constexpr cudaStream_t stream = nullptr;
constexpr unsigned many = 1U << 28;

enum class layout : unsigned char {
  random,       // edges and keys are uniform from 0 to 1
  sorted,       // the keys ascend
  clustered,    // the keys lie in 16 narrow ranges
  even,         // the edges are evenly spaced
  logarithmic,  // edges and keys are uniform in their logarithm, over 12 decades
  crowded       // all keys, and all edges but four, lie in a range that is a single bucket
};

__host__ __device__ float spread(float uniform, layout kind) {
  if (kind == layout::logarithmic) return exp2f(40 * uniform - 20);
  return kind == layout::crowded ? 1 + uniform / 256 : uniform;
}

__global__ void draw_keys(float* keys, layout kind) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float uniform = static_cast<float>(hash_of(i) >> 40) * 0x1p-24F;
  keys[i] = spread(uniform, kind);
  if (kind == layout::sorted)
    keys[i] = static_cast<float>(i) / static_cast<float>(gridDim.x * blockDim.x);
  if (kind == layout::clustered)
    keys[i] = (static_cast<float>(hash_of(i) >> 20 & 15) + uniform / 64) / 16;
}

std::vector<float> draw_edges(unsigned size, layout kind) {
  std::mt19937 random(size);
  std::vector<float> edges(size);
  for (unsigned i = 0; i < size; ++i) {
    edges[i] = kind == layout::even ? static_cast<float>(i) / static_cast<float>(size)
                                    : spread(std::uniform_real_distribution<float>()(random), kind);
  }
  if (kind == layout::crowded) edges[0] = edges[1] = -1e30F, edges[2] = edges[3] = 1e30F;
  std::sort(edges.begin(), edges.end());  // NOLINT(modernize-use-ranges): C++17
  return edges;
}

/// What a careful user writes for 2^Levels - 1 edges.
template <int Levels, bool Upper = false>
struct bisect {
  const float* edges;

  __device__ unsigned operator()(float key) const {
    unsigned at = 0;
#pragma unroll
    for (unsigned step = 1U << (Levels - 1); step != 0; step /= 2) {
      const float edge = __ldg(edges + at + step - 1);
      at += (Upper ? edge <= key : edge < key) ? step : 0;
    }
    return at;
  }
};

/// The same for interpolation. It computes in floats, and so is less accurate than onchip.
template <int Levels>
struct bisect_and_interpolate {
  const float* edges;
  const float* heights;

  __device__ float operator()(float key) const {
    constexpr unsigned size = (1U << Levels) - 1;
    const unsigned j = bisect<Levels, true>{edges}(key);
    if (j == 0 || j == size) return __ldg(heights + (j == 0 ? 0 : size - 1));
    const float x0 = __ldg(edges + j - 1);
    const float y0 = __ldg(heights + j - 1);
    return y0 + (__ldg(heights + j) - y0) * ((key - x0) / (__ldg(edges + j) - x0));
  }
};

template <class Expected, class T>
__global__ void flag_differences(Expected expected, const float* keys, const T* out,
                                 float tolerance, int* right) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!(fabsf(static_cast<float>(out[i]) - static_cast<float>(expected(keys[i]))) <= tolerance))
    *right = 0;
}

/// The keys, an output, and the variants that have given the right output.
template <class Out>
struct search_case {
  search_case(unsigned size, layout kind, unsigned count)
      : edges(draw_edges(size, kind), stream),
        key_memory(count),
        out_memory(count),
        keys(key_memory.data(), count),
        out(out_memory.data(), count) {
    draw_keys<<<count / 256, 256, 0, stream>>>(keys.data(), kind);
  }

  template <class Expected, class Run>
  void add(const std::string& variant, Expected expected, Run run) {
    const device_array<int> right(1);
    out_memory.poison();
    run();
    flag_differences<<<static_cast<unsigned>(keys.size() / 256), 256, 0, stream>>>(
        expected, keys.data(), out.data(), std::is_integral_v<Out> ? 0 : 1e-6F, right.data());
    if (right.read()[0] == 0) throw std::runtime_error("a wrong result from " + variant);
    all.push_back({variant, [this, run] { return watch.seconds(run); }});
  }

  template <class Expected>
  std::vector<timing> beside_cub_and_a_copy([[maybe_unused]] Expected expected) {
#if __has_include(<cub/device/device_transform.cuh>)
    add("cub", expected, [&] {
      cuda_check(
          cub::DeviceTransform::Transform(keys.data(), out.data(), keys.size(), expected, stream));
    });
#endif
    all.push_back(plain_copy(keys.size_bytes() + out.size_bytes(), watch, stream));
    return steady_medians(all, keys.size() < 1U << 24 ? 301 : 7);
  }

  sorted_table<float> edges;
  device_array<float> key_memory;
  device_array<Out> out_memory;
  span<float> keys;
  span<Out> out;
  detail::stopwatch watch{stream};
  std::vector<contender> all;
};

template <int Levels>
std::vector<timing> searches(layout kind, unsigned count = many) {
  search_case<unsigned> work((1U << Levels) - 1, kind, count);
  const float* const edges = work.edges.data();
  const bisect<Levels> expected{edges};
  const auto placed_in = [&](auto placed) {
    return [&work, placed] {
      detail::search_with(device::of(stream), work.keys, work.out, stream,
                          detail::find_bounds<unsigned, false>{}, placed);
    };
  };
  work.add("onchip", expected, [&] { lower_bound(work.edges, work.keys, work.out, stream); });
  work.add("global", expected, placed_in(work.edges.in<place::global>()));
  work.add("shared", expected, placed_in(work.edges.in<place::shared>()));
  work.add("thrust", expected, [&] {
    thrust::lower_bound(thrust::cuda::par_nosync.on(stream), edges, edges + work.edges.size(),
                        work.keys.data(), work.keys.data() + count, work.out.data());
  });
  return work.beside_cub_and_a_copy(expected);
}

template <int Levels>
std::vector<timing> interpolations(layout kind) {
  search_case<float> work((1U << Levels) - 1, kind, many);
  std::vector<float> values(work.edges.size());
  for (unsigned i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 37 % 101) / 101;
  const table<float> heights(values, stream);
  const bisect_and_interpolate<Levels> expected{work.edges.data(), heights.data()};
  work.add("onchip", expected,
           [&] { interpolate(work.edges, heights, work.keys, work.out, stream); });
  return work.beside_cub_and_a_copy(expected);
}

std::vector<timing> uneven_histograms(unsigned bins, layout kind) {
  std::vector<float> values = draw_edges(bins + 1, kind);
  values.back() = 2e6F;  // above all keys, since CUB's last bin excludes its upper edge
  const sorted_table<float> edges(values, stream);
  const device_array<float> keys(many);
  draw_keys<<<many / 256, 256, 0, stream>>>(keys.data(), kind);
  const device_array<unsigned> counts(bins);

  const auto cub_histogram = [&](void* scratch, std::size_t bytes) {
    cuda_check(cub::DeviceHistogram::HistogramRange(scratch, bytes, keys.data(), counts.data(),
                                                    static_cast<int>(bins + 1), edges.data(),
                                                    static_cast<int>(many), stream));
    return bytes;
  };
  const std::size_t bytes = cub_histogram(nullptr, 0);
  const device_array<char> scratch(bytes);
  const auto ours = [&] {
    histogram(span(keys.data(), many), edges, span(counts.data(), bins), stream);
  };
  const auto cub = [&] { cub_histogram(scratch.data(), bytes); };
  ours();
  const std::vector<unsigned> counted = counts.read();
  cub();
  if (counted != counts.read()) throw std::runtime_error("the counts differ from CUB's");

  const detail::stopwatch watch(stream);
  return steady_medians({{"onchip", [&] { return watch.seconds(ours); }},
                         {"cub", [&] { return watch.seconds(cub); }},
                         plain_copy(many * sizeof(float), watch, stream)},
                        7);
}

}  // namespace

std::vector<benchmark> search_cases() {
  return {{"search-15", [] { return searches<4>(layout::random); }},
          {"search-255", [] { return searches<8>(layout::random); }},
          {"search-4095", [] { return searches<12>(layout::random); }},
          {"search-4095-sorted", [] { return searches<12>(layout::sorted); }},
          {"search-4095-clustered", [] { return searches<12>(layout::clustered); }},
          {"search-4095-even", [] { return searches<12>(layout::even); }},
          {"search-4095-logarithmic", [] { return searches<12>(layout::logarithmic); }},
          {"search-4095-crowded", [] { return searches<12>(layout::crowded); }},
          {"search-4095-small", [] { return searches<12>(layout::random, 1U << 12); }},
          {"search-4095-medium", [] { return searches<12>(layout::random, 1U << 22); }},
          {"search-32767", [] { return searches<15>(layout::random); }},
          {"search-1m", [] { return searches<20>(layout::random); }},
          {"search-1m-crowded", [] { return searches<20>(layout::crowded); }},
          {"interpolate-4095", [] { return interpolations<12>(layout::random); }},
          {"interpolate-32767", [] { return interpolations<15>(layout::random); }},
          {"histogram-edges", [] { return uneven_histograms(255, layout::random); }},
          {"histogram-edges-4095", [] { return uneven_histograms(4095, layout::logarithmic); }}};
}

}  // namespace onchip::benchmarks
