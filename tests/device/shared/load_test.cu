// `load` in a user's own kernel gives correct values with every placement, or fails an assertion.
#include "support.cuh"

namespace {

class own_load : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 100>;
  const std::vector<unsigned> a = random_words(100, 1);
  const std::vector<unsigned> b = random_words(100, 2);
};

template <class First, class Second>
__global__ void load_together(const __grid_constant__ First first,
                              const __grid_constant__ Second second,
                              onchip::layout<char, unsigned> arrays, const unsigned* plain,
                              unsigned* out) {
  const auto [x, spans, y, z] = onchip::load(first, arrays, second, plain);
  const auto [flags, sums] = spans;
  flags[threadIdx.x % 3] = 1;
  sums[threadIdx.x] = x[threadIdx.x] + 2 * z[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = sums[threadIdx.x] + 3 * y[threadIdx.x] + 5 * x[99 - threadIdx.x];
}

TEST_F(own_load, lays_out_several_tables_and_arrays_with_no_offsets) {
  const words first(a, stream);
  const words second(b, stream);
  const device_array<unsigned> plain(b);
  const onchip::layout arrays{onchip::array<char>(3), onchip::array<unsigned>(100)};
  std::vector<unsigned> expected(100);
  for (std::size_t i = 0; i < 100; ++i) expected[i] = a[i] + 5 * b[i] + 5 * a[99 - i];
  const auto both = onchip::together(first.among<place::param, place::shared>(),
                                     second.among<place::global, place::replicated<>>());
  for (const char* name :
       {"param+global", "param+replicated", "shared+global", "shared+replicated"}) {
    const device_array<unsigned> out(100);
    both.visit(name, stream, [&](auto x, auto y) {
      const std::size_t bytes = onchip::shared_bytes(x, arrays, y, plain.data());
      EXPECT_EQ(launch_own(load_together<decltype(x), decltype(y)>, 1, 100, bytes, stream, x, y,
                           arrays, plain.data(), out.data()),
                cudaSuccess);
    });
    EXPECT_EQ(out.read(), expected) << name;
  }
}

template <class Placed>
__global__ void load_twice(Placed first, Placed second, unsigned* out) {
  const auto x = first.load();
  const auto y = second.load();
  out[threadIdx.x] = x[threadIdx.x] + y[threadIdx.x];
}

TEST_F(own_load, fails_if_two_tables_would_overlap_but_not_for_one_table_twice) {
  const words first(a, stream);
  const words second(b, stream);
  const device_array<unsigned> out(1);
  const auto add = [&](const words& left, const words& right) {
    using placed = onchip::placed<unsigned, 100, place::shared>;
    launch_own(load_twice<placed>, 50, 1, 800, stream, left.in<place::shared>(),
               right.in<place::shared>(), out.data());
  };
  add(first, first);
  EXPECT_EQ(out.read()[0], 2 * a[0]);
  add(second, second);
  EXPECT_EQ(out.read()[0], 2 * b[0]);
  expect_device_failure("onchip::load", [&] { add(first, second); });
}

template <class Placed>
__global__ void load_two_pairs(Placed x, Placed y, unsigned* out) {
  const auto [a, b] = onchip::load(x, y);
  const auto [c, d] = onchip::load(y, x);
  *out = a[0] + b[0] + c[0] + d[0];
}

TEST_F(own_load, fails_if_two_groups_of_one_size_would_overlap) {
  const words first(a, stream);
  const words second(b, stream);
  const device_array<unsigned> out(1);
  expect_device_failure("onchip::load", [&] {
    launch_own(load_two_pairs<onchip::placed<unsigned, 100, place::shared>>, 1, 1, 1600, stream,
               first.in<place::shared>(), second.in<place::shared>(), out.data());
  });
}

template <class Placed>
__global__ void load_after_guard(const __grid_constant__ Placed placed, unsigned* out, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] = placed.load()[99 - i % 100];
}

__global__ void stage_after_guard(const unsigned* values, unsigned* out, unsigned n) {
  __shared__ onchip::staged<unsigned, 100, place::replicated<>> table;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  table.load(values);
  out[i] = table[99 - i % 100];
}

TEST_F(own_load, stages_the_whole_table_after_a_bounds_guard) {
  const words values(a, stream);
  for (const unsigned n : {129U, 138U, 160U, 200U}) {
    std::vector<unsigned> expected(n);
    for (unsigned i = 0; i < n; ++i) expected[i] = a[99 - i % 100];
    const device_array<unsigned> out(n);
    for_every_place([&](auto where) {
      const auto placed = values.in<decltype(where)>();
      out.poison();
      launch_own(load_after_guard<std::decay_t<decltype(placed)>>, 2, 128, placed.shared_bytes(),
                 stream, placed, out.data(), n);
      EXPECT_EQ(out.read(), expected) << n;
    });
    out.poison();
    launch_own(stage_after_guard, 2, 128, 0, stream, values.data(), out.data(), n);
    EXPECT_EQ(out.read(), expected) << n;
  }
}

__global__ void carve_words(onchip::layout<unsigned> arrays) { (void)arrays.carve(); }

TEST_F(own_load, fails_in_a_launch_with_too_few_bytes) {
  const words values(a, stream);
  const device_array<unsigned> out(1);
  const auto placed = values.in<place::shared>();
  expect_device_failure("too little dynamic shared memory", [&] {
    launch_own(load_after_guard<std::decay_t<decltype(placed)>>, 1, 1, 0, stream, placed,
               out.data(), 1U);
  });
  const onchip::layout arrays{onchip::array<unsigned>(8)};
  expect_device_failure("too little dynamic shared memory",
                        [&] { launch_own(carve_words, 1, 1, 16, stream, arrays); });
}

TEST_F(own_load, fails_in_a_block_with_no_table_of_its_own) {
  const words values(a, stream);
  const device_array<unsigned> out(2);
  const auto placed = values.per_block(100).in<place::shared>();
  expect_device_failure("no table of its own", [&] {
    launch_own(load_after_guard<std::decay_t<decltype(placed)>>, 2, 1, 400, stream, placed,
               out.data(), 2U);
  });
}

#ifdef __CUDACC__  // the simulator does not know a variable's address space

__device__ onchip::staged<unsigned, 1> not_in_shared_memory;

__global__ void load_misplaced(const unsigned* values) { not_in_shared_memory.load(values); }

TEST_F(own_load, fails_for_a_staged_table_that_is_not_declared_shared) {
  const device_array<unsigned> values(1);
  expect_device_failure("not declared __shared__",
                        [&] { launch_own(load_misplaced, 1, 1, 0, stream, values.data()); });
}

#endif

}  // namespace
