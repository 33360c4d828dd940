// Arrays are aligned wherever static shared memory ends. Built three times: optimised, with -G and
// with -rdc=true, since each lays shared memory out in its own way.
#include "support.cuh"

#ifndef ONCHIP_SUITE
#define ONCHIP_SUITE alignment
#endif

namespace {

using ONCHIP_SUITE = gpu_test;

struct alignas(128) line {
  unsigned words[32];
};

template <class T>
__device__ unsigned misalignment(cuda::std::span<T> array) {
  const volatile auto address = reinterpret_cast<std::uintptr_t>(array.data());  // not folded away
  return static_cast<unsigned>(address % alignof(T));
}

struct fill_and_sum {
  __device__ void operator()(cuda::std::span<unsigned char> chars, cuda::std::span<double> numbers,
                             cuda::std::span<line> lines, unsigned* out) const {
    __shared__ volatile unsigned char one_byte;
    one_byte = 1;
    for (unsigned char& byte : chars) byte = 10;
    for (double& number : numbers) number = 100;
    for (line& each : lines) {
      for (unsigned& word : each.words) word = 1000;
    }
    __syncthreads();
    auto sum = static_cast<unsigned>(one_byte);
    for (const unsigned char byte : chars) sum += byte;
    for (const double number : numbers) sum += static_cast<unsigned>(number);
    for (const line& each : lines) sum += each.words[0] + each.words[31];
    out[0] = sum;
    out[1] = misalignment(numbers);
    out[2] = misalignment(lines);
  }
};

__global__ void carve_and_sum(onchip::layout<unsigned char, double, line> arrays, unsigned offset,
                              unsigned* out) {
  const auto [chars, numbers, lines] = arrays.carve(offset);
  fill_and_sum{}(chars, numbers, lines, out);
}

TEST_F(ONCHIP_SUITE, holds_after_one_static_byte) {
  for (const unsigned n : {0U, 1U, 5U}) {
    for (const unsigned offset : {0U, 1U, 100U}) {
      const auto expected = testing::ElementsAre(1 + 30 + 100 * n + 4000, 0, 0);
      const onchip::array<unsigned char> chars(3);
      const onchip::array<double> numbers(n);
      const onchip::array<line> lines(2);
      const device_array<unsigned> out(3);
      onchip::launch({1, 1, stream, offset}, fill_and_sum{}, chars, numbers, lines, out.data());
      EXPECT_THAT(out.read(), expected);

      out.poison();
      const onchip::layout arrays{chars, numbers, lines};
      EXPECT_EQ(launch_own(carve_and_sum, 1, 1, arrays.shared_bytes(offset), stream, arrays, offset,
                           out.data()),
                cudaSuccess);
      EXPECT_THAT(out.read(), expected);
    }
  }
}

struct copy_after_one_static_byte {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    __shared__ volatile unsigned char one_byte;
    if (threadIdx.x == 0) one_byte = 0;
    __syncthreads();
    copy_table{}(table, out + one_byte);
  }
};

TEST_F(ONCHIP_SUITE, holds_for_tables) {
  const std::vector<unsigned> values = random_words(99, 1);
  const onchip::table<unsigned, 99> table(values, stream);
  for_every_place([&](auto where) {
    const device_array<unsigned> out(99);
    onchip::launch({1, 64, stream, 3}, copy_after_one_static_byte{}, table.in<decltype(where)>(),
                   out.data());
    EXPECT_EQ(out.read(), values);
  });
}

}  // namespace
