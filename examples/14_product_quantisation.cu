// Distances from queries to vectors that are stored as 32 one-byte codes. A query has a table of
// its distances to the 256 centroids of each part, and a distance is the sum of 32 lookups.
// `per_block` gives each block the table of its own query.
#include <cmath>
#include <cstdint>
#include <iostream>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <random>

#include "device_array.cuh"
#include "timing.cuh"

constexpr unsigned parts = 32;
constexpr unsigned part_length = 4;  // so a vector has 128 dimensions
constexpr unsigned centroids = 256;
constexpr unsigned table_size = parts * centroids;
constexpr unsigned queries = 256;
constexpr unsigned vectors = 1 << 17;
constexpr unsigned blocks_per_query = 8;

struct part {
  float x[part_length];
};

struct alignas(16) coded_vector {
  std::uint8_t codes[parts];
};

/// All lanes of a warp read the same part's table at random, which causes bank conflicts.
struct in_step {
  __host__ __device__ static unsigned part_of(unsigned /*vector*/, unsigned k) { return k; }
  __host__ __device__ static unsigned entry(unsigned p, unsigned code) {
    return p * centroids + code;
  }
};

/// Each part has a bank of its own, and 32 consecutive vectors store their codes in 32 different
/// orders. So there are no bank conflicts, though the table has only one copy.
struct staggered {
  __host__ __device__ static unsigned part_of(unsigned vector, unsigned k) {
    return k ^ vector % parts;
  }
  __host__ __device__ static unsigned entry(unsigned p, unsigned code) { return code * parts + p; }
};

__host__ __device__ float squared_distance(const part& a, const part& b) {
  float sum = 0;
  for (unsigned k = 0; k < part_length; ++k) sum += (a.x[k] - b.x[k]) * (a.x[k] - b.x[k]);
  return sum;
}

/// Block (p, query) has a thread for each centroid of part p.
template <class Order>
__global__ void make_tables(const part* query_parts, const part* centres, float* tables) {
  const unsigned entry = Order::entry(blockIdx.x, threadIdx.x);
  tables[blockIdx.y * table_size + entry] = squared_distance(
      query_parts[blockIdx.y * parts + blockIdx.x], centres[blockIdx.x * centroids + threadIdx.x]);
}

/// Row y of the grid serves query y.
template <class Order>
struct add_up_distances {
  template <class Table>
  __device__ void operator()(Table table, const coded_vector* stored, float* distances) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < vectors;
         i += gridDim.x * blockDim.x) {
      const coded_vector vector = stored[i];
      float sum = 0;
      for (unsigned k = 0; k < parts; ++k) {
        // threadIdx.x equals i modulo 32, so it gives the same order, and it is loop-invariant.
        sum += table[Order::entry(Order::part_of(threadIdx.x, k), vector.codes[k])];
      }
      distances[std::size_t{blockIdx.y} * vectors + i] = sum;
    }
  }
};

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  std::mt19937 random(1);
  const auto random_parts = [&](unsigned count) {
    std::vector<part> all(count);
    for (part& one : all) {
      for (float& x : one.x) x = std::normal_distribution<float>()(random);
    }
    return all;
  };
  const std::vector<part> query_parts = random_parts(queries * parts);
  const std::vector<part> centres = random_parts(table_size);
  std::vector<coded_vector> stored(vectors);
  for (coded_vector& vector : stored) {
    for (std::uint8_t& code : vector.codes) code = static_cast<std::uint8_t>(random());
  }
  const device_array<part> device_queries(query_parts);
  const device_array<part> device_centres(centres);
  const device_array<coded_vector> device_stored(stored);
  const device_array<float> entries(std::size_t{queries} * table_size);
  const device_array<float> distances(std::size_t{queries} * vectors);
  const auto tables = onchip::table_view(entries.data(), queries * table_size)
                          .per_block<table_size>(blocks_per_query);

  bool right = true;
  const auto time = [&](const char* name, auto order, auto placed) {
    using Order = decltype(order);
    distances.poison();
    make_tables<Order><<<dim3(parts, queries), centroids, 0, stream>>>(
        device_queries.data(), device_centres.data(), entries.data());
    print_time(name, stream, [&] {
      onchip::launch({dim3(blocks_per_query, queries), 512, stream}, add_up_distances<Order>{},
                     placed, device_stored.data(), distances.data());
    });
    const std::vector<float> found = distances.read();
    for (std::size_t i = 0; i < found.size(); i += 1009) {
      float expected = 0;
      for (unsigned k = 0; k < parts; ++k) {
        const unsigned p = Order::part_of(i % vectors, k);
        expected += squared_distance(query_parts[i / vectors * parts + p],
                                     centres[p * centroids + stored[i % vectors].codes[k]]);
      }
      right &= std::abs(found[i] - expected) < 1e-5F * expected;
    }
  };
  time("global", in_step{}, tables.in<onchip::place::global>());
  time("shared", in_step{}, tables.in<onchip::place::shared>());
  time("shared, staggered", staggered{}, tables.in<onchip::place::shared>());
  std::cout << (right ? "The distances are right.\n" : "The distances are wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
