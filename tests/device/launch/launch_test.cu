// Tests `launch` with sizes, launch bounds and arguments of every kind.
#include "support.cuh"

namespace {

using launch = gpu_test;

struct report_shape {
  __device__ void operator()(unsigned* out) const {
    if (blockIdx.x + blockIdx.y + blockIdx.z + thread_in_block() != 0) return;
    out[0] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
    out[1] = blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
  }
};

TEST_F(launch, takes_any_integer_or_dim3_as_a_size) {
  const device_array<unsigned> out(2);
  onchip::launch({std::size_t{3}, short{2}, stream}, report_shape{}, out.data());
  EXPECT_THAT(out.read(), testing::ElementsAre(311, 211));
  onchip::launch({dim3(2, 3, 4), dim3(5, 6, 7), stream}, report_shape{}, out.data());
  EXPECT_THAT(out.read(), testing::ElementsAre(234, 567));
}

TEST_F(launch, of_an_empty_grid_does_nothing) {
  const device_array<unsigned> out(2);
  onchip::launch({0, 32, stream}, report_shape{}, out.data());
  EXPECT_THAT(out.read(), testing::Each(~0U));
}

TEST_F(launch, names_a_size_that_is_out_of_range) {
  const auto message = [&](auto grid, auto block) {
    return message_of([&] {
      onchip::launch({grid, block, stream}, report_shape{}, static_cast<unsigned*>(nullptr));
    });
  };
  EXPECT_THAT(message(-1, 32), HasSubstr("the size of a grid is -1"));
  EXPECT_THAT(message((1LL << 32) + 1, 32), HasSubstr("is 4294967297"));
  EXPECT_THAT(message(dim3(1, 65'536), 32), HasSubstr("(1, 65536, 1)"));
  EXPECT_THAT(message(1, 0), HasSubstr("the size of a block is 0"));
  EXPECT_THAT(message(1, dim3(64, 32)), HasSubstr("2048 threads"));
  EXPECT_THAT(message_of([] { return onchip::array<int>(-5); }), HasSubstr("an array is -5"));
}

struct bounded : report_shape {
  static constexpr int max_threads_per_block = 128;
  static constexpr int min_blocks_per_sm = 2;
};

TEST_F(launch, respects_the_functors_launch_bounds) {
  const device_array<unsigned> out(2);
  expect_compiled_with(onchip::kernel_of(bounded{}, out.data()), 0, 128);
  onchip::launch({1, 128, stream}, bounded{}, out.data());
  EXPECT_EQ(out.read()[1], 12'811);
  EXPECT_THAT(
      message_of<onchip::refusal>([&] { onchip::launch({1, 129, stream}, bounded{}, out.data()); }),
      AllOf(HasSubstr("129 threads"), HasSubstr("the limit is 128")));
}

struct report_blocks {
  static constexpr int max_threads_per_block = 512;
  __device__ void operator()(cuda::std::span<char> /*limits_occupancy*/, unsigned* out) const {
    if (blockIdx.x + threadIdx.x == 0) *out = gridDim.x;
  }
};

TEST_F(launch, of_one_wave_fills_the_gpu_once) {
  const onchip::device gpu = onchip::device::current();
  const device_array<unsigned> out(1);
  const onchip::budget limits(
      onchip::kernel_of(report_blocks{}, onchip::array<char>(0), out.data()));
  const auto blocks = [&](int threads, std::size_t bytes) {
    onchip::launch({onchip::one_wave, threads, stream}, report_blocks{}, onchip::array<char>(bytes),
                   out.data());
    return static_cast<int>(out.read()[0]);
  };
  EXPECT_EQ(blocks(32, limits.max_dynamic_bytes(1)), gpu.sm_count);
  const unsigned canary = onchip::detail::checked_build ? onchip::detail::canary::bytes : 0;
  EXPECT_EQ(blocks(32, limits.max_dynamic_bytes(3) - canary), gpu.sm_count * 3);
  EXPECT_EQ(blocks(32, 0), gpu.sm_count * gpu.max_blocks_per_sm);
  EXPECT_EQ(blocks(512, 0), gpu.sm_count * (gpu.max_threads_per_sm / 512));
}

struct scale {
  unsigned factor;
};

struct use_everything {
  unsigned addend;

  template <class A, class B, class C, class D, class Carved>
  __device__ void operator()(A a, cuda::std::span<unsigned> scratch, B b, scale by, C c,
                             Carved carved, D d, unsigned* out) const {
    const auto [small, wide] = carved;
    const unsigned me = threadIdx.x;
    scratch[me] = a[me] * by.factor;
    small[me] = static_cast<unsigned char>(me);
    wide[me] = c[me];
    __syncthreads();
    const unsigned other = 31 - me;
    out[other] =
        scratch[other] + b[small[other]] + static_cast<unsigned>(wide[other]) + d[other] + addend;
  }
};

TEST_F(launch, mixes_tables_arrays_layouts_and_plain_arguments) {
  const std::vector<unsigned> first = random_words(32, 1);
  const std::vector<unsigned> second = random_words(32, 2);
  const onchip::table<unsigned, 32> one(first, stream);
  const onchip::table<unsigned, 32> two(second, stream);
  const device_array<unsigned> out(32);
  onchip::launch({1, 32, stream}, use_everything{5}, one.in<place::param>(),
                 onchip::array<unsigned>(32), two.in<place::replicated<>>(), scale{3},
                 one.in<place::shared>(),
                 onchip::layout{onchip::array<unsigned char>(33), onchip::array<std::uint64_t>(32)},
                 two.in<place::param>(), out.data());
  const std::vector<unsigned> sums = out.read();
  for (unsigned i = 0; i < 32; ++i) EXPECT_EQ(sums[i], first[i] * 4 + second[i] * 2 + 5);
}

struct overwrite_own_bytes {
  template <class Table>
  __device__ void operator()(Table table, cuda::std::span<unsigned> scratch, unsigned* out) const {
    scratch[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    // Overwrite the bytes that the functor's own `extern __shared__` array would occupy.
    for (unsigned i = threadIdx.x; i < 1000; i += 32) onchip::detail::dynamic_shared()[i] = 0;
    __syncthreads();
    out[threadIdx.x] = table[threadIdx.x] & scratch[threadIdx.x];
  }
};

TEST_F(launch, leaves_the_first_bytes_to_the_functor) {
  const std::vector<unsigned> values = random_words(32, 5);
  const onchip::table<unsigned, 32> table(values, stream);
  for_every_place([&](auto where) {
    const device_array<unsigned> out(32);
    onchip::launch({1, 32, stream, 1000}, overwrite_own_bytes{}, table.in<decltype(where)>(),
                   onchip::array<unsigned>(32), out.data());
    EXPECT_EQ(out.read(), values);
  });
}

TEST_F(launch, carries_a_parameter_table_close_to_the_limit) {
  const std::vector<unsigned> values = random_words(8180, 3);
  const onchip::table<unsigned, 8180> table(values, stream);
  EXPECT_EQ(seen(table.in<place::param>(), 8180, stream), values);
}

template <class Placed>
__global__ void load_and_copy(const __grid_constant__ Placed placed, unsigned* out) {
  copy_table{}(placed.load(), out);
}

TEST_F(launch, is_optional_since_a_kernel_can_load_a_table_itself) {
  const std::vector<unsigned> values = random_words(400, 4);
  const onchip::table<unsigned, 400> table(values, stream);
  for_every_place([&](auto where) {
    auto placed = table.in<decltype(where)>();
    const auto kernel = load_and_copy<decltype(placed)>;
    const device_array<unsigned> out(400);
    onchip::allow_shared(kernel, placed.shared_bytes());
    EXPECT_EQ(launch_own(kernel, 1, 96, placed.shared_bytes(), stream, placed, out.data()),
              cudaSuccess);
    EXPECT_EQ(out.read(), values);
  });
}

template <class Source>
__global__ void load_either(Source source, unsigned* out) {
  const auto table = onchip::load(source, 40);
  out[threadIdx.x] = table[31 - threadIdx.x];
}

TEST_F(launch, is_optional_for_a_kernel_that_also_takes_a_plain_pointer) {
  const std::vector<unsigned> values = random_words(32, 8);
  const onchip::table<unsigned> table(values, stream);
  const auto check = [&](auto source, std::size_t bytes) {
    const device_array<unsigned> out(32);
    ASSERT_EQ(launch_own(load_either<decltype(source)>, 1, 32, bytes, stream, source, out.data()),
              cudaSuccess);
    EXPECT_EQ(out.read(), std::vector<unsigned>(values.rbegin(), values.rend()));
  };
  check(table.data(), 0);
  check(table.in<place::shared>(), table.in<place::shared>().shared_bytes(40));
}

template <class First, class Second>
__global__ void load_two(First first, Second second, unsigned* out) {
  const auto a = first.load(1000);
  const auto b = second.load(first.shared_bytes(1000));
  for (unsigned i = threadIdx.x; i < 1000; i += 32) onchip::detail::dynamic_shared()[i] = 0;
  __syncthreads();
  out[threadIdx.x] = a[31 - threadIdx.x] ^ b[31 - threadIdx.x];
}

TEST_F(launch, is_optional_for_two_tables_after_the_kernels_own_bytes) {
  const std::vector<unsigned> a = random_words(32, 6);
  const std::vector<unsigned> b = random_words(32, 7);
  const onchip::table<unsigned> one(a, stream);
  const onchip::table<unsigned> two(b, stream);
  auto first = one.in<place::shared>();
  auto second = two.in<place::replicated<>>();
  const device_array<unsigned> out(32);
  ASSERT_EQ(
      launch_own(load_two<decltype(first), decltype(second)>, 1, 32,
                 second.shared_bytes(first.shared_bytes(1000)), stream, first, second, out.data()),
      cudaSuccess);
  const std::vector<unsigned> found = out.read();
  for (unsigned i = 0; i < 32; ++i) EXPECT_EQ(found[i], a[31 - i] ^ b[31 - i]);
}

}  // namespace
