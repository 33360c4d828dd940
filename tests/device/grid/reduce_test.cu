// Reductions over the grid, against the CPU.
#include <numeric>

#include "chain/chain_support.cuh"

namespace {

struct shape {
  dim3 blocks;
  dim3 threads;

  [[nodiscard]] unsigned size() const {
    return blocks.x * blocks.y * blocks.z * threads.x * threads.y * threads.z;
  }
};

class reductions : public gpu_test {
 protected:
  /// Whole and partial warps, few and many of them, and more blocks than a block has threads.
  static std::vector<shape> shapes() {
    return {{1, 1},
            {sm_count(), 1},
            {4 * sm_count(), 7},
            {2, 33},
            {dim3(3, 2, 2), dim3(5, 3, 2)},
            {on_gpu_or_simulator(sm_count(), 1), 256},
            {on_gpu_or_simulator(2 * sm_count(), 2), 289},
            {on_gpu_or_simulator(sm_count(), 1), on_gpu_or_simulator(1024, 64)},
            {on_gpu_or_simulator(3 * sm_count(), 34), on_gpu_or_simulator(320, 33)}};
  }

  /// Runs `job(grid, out)`, and returns what each thread wrote to `out`.
  template <class Result, class Job>
  std::vector<Result> results(const shape& of, Job job) {
    onchip::state<> nothing({of.blocks, of.threads, stream});
    const device_array<Result> out(of.size());
    onchip::chain(nothing, stream, onchip::stage(job, out.data()));
    nothing.check();
    return out.read();
  }
};

__device__ unsigned number_of(const onchip::block& block) {
  return block.block_in_grid() * block.threads_in_block() + block.thread_in_block();
}

struct three_sums {
  unsigned long long wide;
  double real;
  unsigned char narrow;
};

struct sum_three {
  __device__ void operator()(onchip::grid& grid, three_sums* out) const {
    const unsigned x = scramble(number_of(grid));
    const auto [narrow, wide, real] =
        grid.sum(static_cast<unsigned char>(x), static_cast<unsigned long long>(x), x / 4.0);
    out[number_of(grid)] = {wide, real, narrow};
  }
};

TEST_F(reductions, sum_several_values_for_any_shape) {
  for (const shape& of : shapes()) {
    unsigned long long total = 0;
    for (unsigned i = 0; i < of.size(); ++i) total += scramble(i);
    for (const three_sums& got : results<three_sums>(of, sum_three{})) {
      ASSERT_EQ(got.wide, total) << of.size();
      ASSERT_EQ(got.real, static_cast<double>(total) / 4);
      ASSERT_EQ(got.narrow, total % 256);
    }
  }
}

__host__ __device__ float uneven_float(unsigned i) {
  return static_cast<float>(scramble(i) >> scramble(i, 1) % 24);
}

struct sum_floats {
  unsigned seed;

  __device__ void operator()(onchip::grid& grid, float* out) const {
    delay_thread(scramble(seed, grid.block_in_grid(), grid.thread_in_block() / 32) % 16);
    out[number_of(grid)] = grid.sum(uneven_float(number_of(grid)));
  }
};

TEST_F(reductions, give_the_same_bits_to_every_thread_on_every_run) {
  const shape of{2 * sm_count(), on_gpu_or_simulator(100, 34)};
  double exact = 0;
  for (unsigned i = 0; i < of.size(); ++i) exact += uneven_float(i);
  const float first = results<float>(of, sum_floats{0})[0];
  EXPECT_NEAR(first / exact, 1, 1e-6);
  for (unsigned seed = 0; seed < repetitions(100, 3); ++seed) {
    EXPECT_THAT(results<float>(of, sum_floats{seed}), Each(first));
  }
}

/// A value of the largest size that can be reduced, with no default constructor.
struct extremes {
  __host__ __device__ explicit extremes(unsigned i) {
    for (unsigned k = 0; k < 16; ++k) least[k] = scramble(i, k) | 1;
  }

  unsigned least[16];
};

struct find_extremes {
  __host__ __device__ static extremes lesser(extremes a, const extremes& b) {
    for (unsigned k = 0; k < 16; ++k)
      a.least[k] = b.least[k] < a.least[k] ? b.least[k] : a.least[k];
    return a;
  }

  static constexpr int max_threads_per_block = 1024;

  __device__ void operator()(onchip::grid& grid, unsigned* out) const {
    const extremes all =
        grid.reduce(extremes(number_of(grid)),
                    [](const extremes& a, const extremes& b) { return lesser(a, b); });
    out[number_of(grid)] = all.least[number_of(grid) % 16];
  }
};

TEST_F(reductions, take_a_struct_and_an_operation_with_no_identity) {
  for (const shape& of : {shape{sm_count(), 45}, shape{2, 300}}) {
    extremes all(0);
    for (unsigned i = 1; i < of.size(); ++i) all = find_extremes::lesser(all, extremes(i));
    const std::vector<unsigned> got = results<unsigned>(of, find_extremes{});
    for (unsigned i = 0; i < of.size(); ++i) ASSERT_EQ(got[i], all.least[i % 16]) << i;
  }
}

}  // namespace
