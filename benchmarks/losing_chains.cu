// Cases where kernel fusion loses. The same stages work on the same elements: fused, with one block
// on each SM, and split, with many smaller tiles.
#include <numeric>
#include <onchip/chain.cuh>
#include <onchip/detail/runtime/stopwatch.hpp>

#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

using cuda::std::span;

constexpr cudaStream_t stream = nullptr;
constexpr unsigned per_sm = 8192;
constexpr unsigned small_tile = 256;

/// A stage that calls `update(element, eighth)` with the eighth of the data that holds the element.
template <class Update>
struct each {
  Update update;

  __device__ void operator()(block& /*context*/, span<unsigned> tile) const {
    const auto size = static_cast<unsigned>(tile.size());
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < size; i += blockDim.x) {
      tile[i] = update(tile[i], (blockIdx.x * size + i) * 8 / (gridDim.x * size));
    }
  }
};

/// Load imbalance: the update takes ten times as long in one eighth of the elements.
struct uneven {
  unsigned busy_eighth;

  __host__ __device__ unsigned operator()(unsigned x, unsigned eighth) const {
    for (unsigned k = eighth == busy_eighth ? 5000 : 500; k > 0; --k)
      x = (x ^ x >> 15) * 0x2c1b3c6d;
    return x;
  }
};

/// Pointer chasing, which is bound by memory latency and so needs high occupancy.
struct chase {
  static constexpr unsigned links = 1U << 20;
  const unsigned* next;

  __host__ __device__ unsigned operator()(unsigned x, unsigned /*eighth*/) const {
    unsigned row = x / 32 % (links / 32);
    for (unsigned k = 0; k < 64; ++k) row = next[row * 32 + x % 32];
    return row * 32 + x % 32;
  }
};

/// A short update that keeps 160 values in registers, and so limits a fused kernel's occupancy.
struct register_heavy {
  unsigned passes;

  __host__ __device__ unsigned operator()(unsigned x, unsigned /*eighth*/) const {
    constexpr unsigned size = 160;
    unsigned pool[size];
    for (unsigned k = 0; k < size; ++k) pool[k] = x / 32 + k;
    for (unsigned pass = 0; pass < passes; ++pass) {
      for (unsigned k = 0; k < size; ++k) pool[k] += pool[(k + 1) % size] * pool[(k + 7) % size];
    }
    return pool[0] * 32 + x % 32;
  }
};

/// `model` is the CPU's version of all the updates.
template <class Model, class... Updates>
std::vector<timing> compare(unsigned fused_threads, Model model, Updates... updates) {
  const auto sms = static_cast<unsigned>(device::current().sm_count);
  const detail::stopwatch watch(stream);
  state large({sms, fused_threads, stream}, array<unsigned>(per_sm));
  state small({sms * per_sm / small_tile, small_tile, stream}, array<unsigned>(small_tile));
  std::vector<unsigned> start(std::size_t{sms} * per_sm);
  std::iota(start.begin(), start.end(), 0U);

  const auto checked = [&](const std::string& variant, auto& tiles, chain_mode mode) -> contender {
    const auto run = [&tiles, mode, updates...] {
      chain(tiles, stream, mode, each<Updates>{updates}...);
    };
    tiles.write(start, stream);
    run();
    const std::vector<unsigned> got = tiles.read(stream);
    for (unsigned i = 0; i < start.size(); i += 1009) {
      if (got[i] != model(i, i * 8 / (sms * per_sm))) {
        throw std::runtime_error("a chain gave a wrong result in " + variant);
      }
    }
    return {variant, [&watch, run] { return watch.seconds(run); }};
  };
  return medians(
      {checked("onchip", large, chain_mode::fused), checked("split", small, chain_mode::split)},
      11);
}

}  // namespace

std::vector<timing> chain_uneven() {
  const auto model = [](unsigned x, unsigned eighth) {
    for (const unsigned busy : {0U, 2U, 4U, 6U}) x = uneven{busy}(x, eighth);
    return x;
  };
  return compare(1024, model, uneven{0}, uneven{2}, uneven{4}, uneven{6});
}

std::vector<timing> chain_registers() {
  std::vector<unsigned> next(chase::links);
  for (unsigned i = 0; i < next.size(); ++i) next[i] = (i / 32 * 4005 + 1) % (chase::links / 32);
  const device_array<unsigned> links(next);
  const auto model = [&](unsigned x, unsigned) {
    return chase{next.data()}(register_heavy{2}(chase{next.data()}(x, 0), 0), 0);
  };
  return compare(256, model, chase{links.data()}, register_heavy{2}, chase{links.data()});
}

}  // namespace onchip::benchmarks
