// The budget is exact, and the opt-in holds whatever other threads, files and contexts do.
#include <atomic>
#include <thread>

#include "support.cuh"
#include "touch_ends.cuh"

namespace {

using budget = gpu_test;
using opt_in = gpu_test;
using byte_array = onchip::array<unsigned char>;

constexpr std::size_t needs_opt_in = 60'000;

/// Gives each test a distinct kernel, which no earlier test has opted in.
template <int Test>
struct fresh : touch_ends {};

template <std::size_t StaticBytes>
__global__ void with_static_bytes(onchip::layout<unsigned char> arrays, unsigned* out) {
  __shared__ volatile unsigned char fixed[StaticBytes];
  fixed[StaticBytes - 1] = 4;
  touch_ends{}(arrays.carve().get<0>(), out);
  *out += fixed[StaticBytes - 1];
}

template <std::size_t StaticBytes>
void expect_exact_budget(cudaStream_t stream) {
  SCOPED_TRACE(StaticBytes);
  const auto kernel = with_static_bytes<StaticBytes>;
  constexpr std::size_t padded = (StaticBytes + 15) / 16 * 16;  // dynamic memory is aligned to 16
  expect_compiled_with(kernel, padded);
  const onchip::budget limits(kernel);
  const std::size_t most = limits.max_dynamic_bytes();
  EXPECT_EQ(limits.static_bytes(), padded);

  const device_array<unsigned> out(1);
  const auto attempt = [&](std::size_t size) {
    return launch_own(kernel, 1, 1, size, stream, onchip::layout(byte_array(size)), out.data());
  };
  for (const std::size_t size : {std::size_t{49'152}, most}) {
    out.poison();
    onchip::allow_shared(kernel, size);
    EXPECT_EQ(attempt(size), cudaSuccess);
    EXPECT_EQ(out.read()[0], 7);
  }

  EXPECT_THAT(message_of<onchip::refusal>([&] { onchip::allow_shared(kernel, most + 1); }),
              AllOf(HasSubstr(std::to_string(most + 1) + " bytes"),
                    HasSubstr("the limit is " + std::to_string(most)),
                    HasSubstr(std::to_string(limits.static_bytes()) + " static"),
                    HasSubstr(std::to_string(limits.reserved_bytes()) + " reserved"),
                    HasSubstr("Ask for 1 fewer")));
  // CUDA also rejects one byte more.
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(most + 1)),
            cudaErrorInvalidValue);
  EXPECT_EQ(attempt(most + 1), cudaErrorInvalidValue);
}

TEST_F(budget, counts_static_bytes_and_is_exact) {
  expect_exact_budget<1>(stream);
  expect_exact_budget<16>(stream);
  expect_exact_budget<10'001>(stream);
}

TEST_F(budget, is_exact_through_launch) {
  const device_array<unsigned> out(1);
  const std::size_t most =
      onchip::budget(onchip::kernel_of(fresh<0>{}, byte_array(0), out.data())).max_dynamic_bytes();
  onchip::launch({1, 1, stream}, fresh<0>{}, byte_array(most), out.data());
  EXPECT_EQ(out.read()[0], 3);
  EXPECT_THROW(onchip::launch({1, 1, stream}, fresh<0>{}, byte_array(most + 1), out.data()),
               onchip::refusal);
  EXPECT_THROW(onchip::launch({1, 1, stream, 1}, fresh<0>{}, byte_array(most), out.data()),
               onchip::refusal);
}

TEST_F(budget, for_several_blocks_is_the_most_that_cuda_grants_them) {
  const auto kernel = with_static_bytes<16>;
  expect_compiled_with(kernel, 16);
  const onchip::budget limits(kernel);
  onchip::allow_shared(kernel, limits.max_dynamic_bytes());
  const auto blocks_with = [&](std::size_t size) {
    int blocks = 0;
    cuda_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, size));
    return blocks;
  };
  for (int blocks = 1; blocks <= onchip::device::current().max_blocks_per_sm; ++blocks) {
    EXPECT_GE(blocks_with(limits.max_dynamic_bytes(blocks)), blocks);
    EXPECT_LT(blocks_with(limits.max_dynamic_bytes(blocks) + 1), blocks);
  }
}

TEST_F(opt_in, is_never_lowered_by_another_thread) {
  const device_array<unsigned> out(2);
  const std::size_t large = std::min<std::size_t>(std::size_t{100} * 1024,
                                                  onchip::device::current().shared_bytes_per_block);
  std::atomic<int> failures{0};
  const auto keep_launching = [&](std::size_t size, unsigned* result) {
    const own_stream mine;
    for (unsigned i = 0; i < unless_brief(20'000, 200); ++i) {
      try {
        onchip::launch({1, 1, mine}, fresh<1>{}, byte_array(size), result);
      } catch (const onchip::error&) {
        ++failures;
      }
    }
    cuda_check(cudaStreamSynchronize(mine));
  };
  std::thread other(keep_launching, 1024, out.data());
  keep_launching(large, out.data() + 1);
  other.join();
  EXPECT_EQ(failures, 0);
  EXPECT_THAT(out.read(), testing::ElementsAre(3, 3));
}

TEST_F(opt_in, follows_an_oversized_request) {
  const device_array<unsigned> out(1);
  EXPECT_THROW(onchip::launch({1, 1, stream}, fresh<2>{}, byte_array(1 << 20), out.data()),
               onchip::refusal);
  onchip::launch({1, 1, stream}, fresh<2>{}, byte_array(needs_opt_in), out.data());
  EXPECT_EQ(out.read()[0], 3);
}

TEST_F(opt_in, is_repeated_after_a_device_reset) {
  for (int context = 0; context < 3; ++context) {
    {
      const device_array<unsigned> out(1);
      onchip::launch({1, 1, stream}, fresh<3>{}, byte_array(needs_opt_in), out.data());
      EXPECT_EQ(out.read()[0], 3);
    }
    cuda_check(cudaDeviceReset());
  }
  // Here the opt-in is the first CUDA call after the reset, and so has to create the context.
  EXPECT_NO_THROW(onchip::allow_shared(with_static_bytes<2>, needs_opt_in));
}

TEST_F(opt_in, works_as_the_first_cuda_call_of_a_thread) {
  const device_array<unsigned> out(1);
  std::thread([&] {
    onchip::launch({1, 1, nullptr}, fresh<4>{}, byte_array(needs_opt_in), out.data());
  }).join();
  EXPECT_EQ(out.read()[0], 3);
}

TEST_F(opt_in, reaches_one_functor_launched_from_two_files) {
  const device_array<unsigned> out(2);
  onchip::launch({1, 1, stream}, touch_ends{}, byte_array(needs_opt_in), out.data());
  touch_ends_from_another_file(needs_opt_in, out.data() + 1, stream);
  EXPECT_THAT(out.read(), testing::ElementsAre(3, 3));
}

}  // namespace
