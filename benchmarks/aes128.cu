// 1 GiB of AES-128 keystream from one kernel source, with the tables in each placement.
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/table.cuh>

#include "aes.cuh"
#include "bank_limit.cuh"
#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned blocks = 1U << 26;
constexpr unsigned threads = 1024;
constexpr cudaStream_t stream = nullptr;

/// Every word varies, so that no lookup can be hoisted out of the loop.
struct scrambled_counter {
  __host__ __device__ uint4 operator()(unsigned i) const {
    return {i * 2654435761U, i * 40503U + 1, i * 2246822519U, i};
  }
};

__constant__ std::uint32_t constant_tables[aes::table_entries];

struct in_constant_memory {
  __device__ std::uint32_t operator[](unsigned i) const { return constant_tables[i]; }
};

struct replicated_by_hand {
  const char* my_column;
  __device__ std::uint32_t operator[](unsigned i) const {
    return *reinterpret_cast<const std::uint32_t*>(my_column + std::size_t{i} * 128);
  }
};

__global__ void __launch_bounds__(threads)
    handwritten(const std::uint32_t* __restrict__ tables,
                const __grid_constant__ aes::round_keys keys, uint4* out) {
  extern __shared__ std::uint32_t staged[];
  for (unsigned i = threadIdx.x; i < aes::table_entries * 32; i += threads) {
    staged[i] = tables[i / 32];
  }
  __syncthreads();
  const replicated_by_hand table{reinterpret_cast<const char*>(staged + threadIdx.x % 32)};
  for (unsigned i = blockIdx.x * threads + threadIdx.x; i < blocks; i += gridDim.x * threads) {
    out[i] = aes::encrypt(scrambled_counter{}(i), keys, table);
  }
}

template <class Placed>
__global__ void __launch_bounds__(threads)
    own_kernel(const __grid_constant__ Placed placed, const __grid_constant__ aes::round_keys keys,
               uint4* out) {
  aes::keystream{}(placed.load(), keys, scrambled_counter{}, out, blocks);
}

}  // namespace

std::vector<timing> aes128() {
  const aes::round_keys keys = aes::expand(aes::fips197::key);
  if (!aes::same(aes::encrypt_on_host(aes::fips197::plaintext, keys), aes::fips197::ciphertext)) {
    throw std::runtime_error("aes128: the host's cipher disagrees with FIPS 197");
  }
  const auto values = aes::make_tables();
  const table<std::uint32_t, aes::table_entries> tables(values, stream);
  cuda_check(cudaMemcpyToSymbol(constant_tables, values.data(), sizeof values));
  const device_array<uint4> out(blocks);
  const detail::stopwatch watch(stream);

  const auto checked = [&](const std::string& variant, auto run) -> contender {
    out.poison();
    run();
    for (unsigned i = (blocks - 1) % 100'003; i < blocks; i += 100'003) {
      if (!aes::same(out.read(i, 1)[0], aes::encrypt_on_host(scrambled_counter{}(i), keys))) {
        throw std::runtime_error("aes128: a wrong block from " + variant);
      }
    }
    return {variant, [&watch, run] { return watch.seconds(run); }};
  };
  const auto with = [&](auto table) {
    return [&, table] {
      launch({one_wave, threads, stream}, aes::keystream{}, table, keys, scrambled_counter{},
             out.data(), blocks);
    };
  };
  const int sm_count = device::current().sm_count;
  constexpr std::size_t replicated_bytes = sizeof values * 32;
  allow_shared(handwritten, replicated_bytes);
  const auto by_hand = [&] {
    handwritten<<<static_cast<unsigned>(sm_count), threads, replicated_bytes, stream>>>(
        tables.data(), keys, out.data());
  };

  const auto in_own_kernel = [&, placed = tables.in<place::replicated<>>()] {
    const auto kernel = own_kernel<std::decay_t<decltype(placed)>>;
    allow_shared(kernel, placed.shared_bytes());
    kernel<<<static_cast<unsigned>(sm_count), threads, placed.shared_bytes(), stream>>>(
        placed, keys, out.data());
  };

  std::vector<timing> times =
      medians({checked("onchip", with(tables.in<place::replicated<>>())),
               checked("own-kernel", in_own_kernel), checked("handwritten", by_hand),
               checked("shared", with(tables.in<place::shared>())),
               checked("global", with(tables.in<place::global>())),
               checked("texture", with(tables.in<place::texture>()))},
              15);
  times.push_back(medians({checked("constant", with(in_constant_memory{}))}, 3)[0]);
  times.push_back(at_bank_limit(double{blocks} * aes::lookups_per_block));
  return times;
}

}  // namespace onchip::benchmarks
