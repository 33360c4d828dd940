// `staged`: tables in static shared memory, read by name. Shared memory may keep what an earlier
// kernel left, so no two launches get the same values.
#include "support.cuh"

namespace {

using staged = gpu_test;

constexpr unsigned sbox_size = 384;  // the most words that can be replicated
__shared__ onchip::staged<unsigned, sbox_size, place::replicated<>> sbox;

template <int Depth>
__device__ __attribute__((noinline)) unsigned calls_deep(unsigned i) {
  if constexpr (Depth == 0) return sbox[i];
  if constexpr (Depth != 0) return calls_deep<Depth - 1>(i);
}

__global__ void substitute(const unsigned* values, unsigned* out, unsigned readers) {
  sbox.load(values);
  if (thread_in_block() >= readers) return;
  for (unsigned k = thread_in_block(); k < sbox_size; k += readers) {
    out[(blockIdx.x + 1) * sbox_size - 1 - k] = calls_deep<5>(sbox_size - 1 - k);
  }
}

TEST_F(staged, is_read_five_calls_deep_in_any_block_though_threads_return_early) {
  expect_compiled_with(substitute, 48 << 10);
  unsigned seed = 0;
  for (const dim3 block : {dim3(1), dim3(33), dim3(256), dim3(8, 4, 2)}) {
    for (const unsigned readers : {1U, block.x * block.y * block.z}) {
      const std::vector<unsigned> values = random_words(sbox_size, ++seed);
      const device_array<unsigned> on_device(values);
      const device_array<unsigned> out(std::size_t{2} * sbox_size);
      ASSERT_EQ(launch_own(substitute, 2, block, 0, stream, on_device.data(), out.data(), readers),
                cudaSuccess);
      EXPECT_EQ(out.read(0, sbox_size), values) << "seed " << seed;
      EXPECT_EQ(out.read(sbox_size, sbox_size), values) << "seed " << seed;
    }
  }
}

template <class T, unsigned N, class Place>
__global__ void every_lane_copies(const T* values, T* out) {
  __shared__ onchip::staged<T, N, Place> local;
  local.load(values);
  for (unsigned k = threadIdx.x / 32; k < local.size(); k += blockDim.x / 32) {
    const unsigned i = (k + threadIdx.x % 32 * 7) % N;
    out[threadIdx.x % 32 * N + i] = local[i];
  }
}

/// The source has only the alignment of its type.
template <class T, unsigned N>
void expect_exact_when_staged(cudaStream_t stream) {
  for_places<place::shared, place::replicated<>>([&](auto where) {
    static unsigned seed = 0;
    const std::vector<unsigned> bits = random_words(N * sizeof(T) / 4 + 8, ++seed);
    const device_array<unsigned> on_device(bits);
    const auto* source = reinterpret_cast<const unsigned char*>(on_device.data()) + alignof(T);
    const device_array<T> out(32 * N);
    ASSERT_EQ(launch_own(every_lane_copies<T, N, decltype(where)>, 1, 64, 0, stream,
                         reinterpret_cast<const T*>(source), out.data()),
              cudaSuccess);
    const auto* expected = reinterpret_cast<const unsigned char*>(bits.data()) + alignof(T);
    const std::vector<T> found = out.read();
    for (unsigned lane = 0; lane < 32; ++lane) {
      ASSERT_EQ(std::memcmp(&found[lane * N], expected, N * sizeof(T)), 0)
          << N << " entries of " << sizeof(T) << " bytes, lane " << lane;
    }
  });
}

TEST_F(staged, holds_any_entry_from_an_array_that_is_barely_aligned) {
  expect_exact_when_staged<unsigned char, 256>(stream);
  expect_exact_when_staged<unsigned char, 901>(stream);  // packed
  expect_exact_when_staged<blob<2>, 500>(stream);
  expect_exact_when_staged<std::uint64_t, 101>(stream);
  expect_exact_when_staged<blob<16, 4>, 33>(stream);
  expect_exact_when_staged<blob<17>, 33>(stream);
}

__constant__ short from_constant[2][3][2] = {{{1, 2}, {3, 4}, {5, 6}}, {{7, 8}, {9, 10}, {11, 12}}};
__device__ const short from_global[12] = {-1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11, -12};

__global__ void load_arrays(int* out) {
  __shared__ onchip::staged<short[3][2], 2, place::replicated<>> cube;
  __shared__ onchip::staged<const short, 12> line;
  cube.load(from_constant);
  line.load(from_global);
  const unsigned i = threadIdx.x;
  out[i] = cube[i / 6][i / 2 % 3][i % 2] * 100 + (i % 2 == 0 ? line[i] : *(line.data() + i));
}

TEST_F(staged, has_rows_or_a_pointer_and_loads_from_constant_and_global_arrays) {
  const device_array<int> out(12);
  ASSERT_EQ(launch_own(load_arrays, 1, 12, 0, stream, out.data()), cudaSuccess);
  const std::vector<int> found = out.read();
  for (unsigned i = 0; i < 12; ++i) EXPECT_EQ(found[i], (i + 1) * 99);
}

__global__ void sum_tables_in_turn(const unsigned* tables, unsigned count, unsigned* sums) {
  __shared__ onchip::staged<unsigned, 64> current;
  unsigned sum = 0;
  for (unsigned t = 0; t < count; ++t) {
    current.load(tables + std::size_t{t} * 64);
    sum += current[63 - threadIdx.x];
  }
  sums[63 - threadIdx.x] = sum;
}

TEST_F(staged, can_be_loaded_again_while_other_threads_still_read) {
  const std::vector<unsigned> tables = random_words(std::size_t{64} * 20, 1);
  std::vector<unsigned> expected(64);
  for (unsigned i = 0; i < tables.size(); ++i) expected[i % 64] += tables[i];
  const device_array<unsigned> on_device(tables);
  const device_array<unsigned> sums(64);
  ASSERT_EQ(launch_own(sum_tables_in_turn, 1, 64, 0, stream, on_device.data(), 20U, sums.data()),
            cudaSuccess);
  EXPECT_EQ(sums.read(), expected);
}

}  // namespace
