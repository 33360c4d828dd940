// `launch` calls the driver directly, and must interpret a stream handle as the runtime would. This
// file is built with --default-stream=per-thread, and linked with files that are not.
#include <cuda.h>

#include <thread>

#include "chain/chain_support.cuh"

namespace {

using streams = gpu_test;

struct count_up {
  __device__ void operator()(cuda::std::span<char> /*needs_opt_in*/, unsigned* count) const {
    ++*count;
  }
};

void count_on(cudaStream_t stream, const device_array<unsigned>& count) {
  onchip::launch({1, 1, stream}, count_up{}, onchip::array<char>(60'000), count.data());
}

TEST_F(streams, the_default_is_the_one_that_the_file_was_compiled_for) {
  const device_array<unsigned> count(std::vector<unsigned>{0});
  const graph recorded(cudaStreamPerThread, [&] { count_on(nullptr, count); });
  recorded.replay();
  recorded.replay();
  EXPECT_EQ(count.read()[0], 2);
}

template <class Function>
Function* from_driver(const char* name) {
  void* address = nullptr;
  cuda_check(cudaGetDriverEntryPointByVersion(name, &address, 12060, cudaEnableLegacyStream));
  return reinterpret_cast<Function*>(address);
}

#define CALL_DRIVER(name, ...) \
  ASSERT_EQ(from_driver<decltype(name)>(#name)(__VA_ARGS__), CUDA_SUCCESS)

struct count_blocks {
  __device__ void operator()(cuda::std::span<char> /*most_of_an_sm*/, unsigned* count) const {
    *count = gridDim.x;
  }
};

struct count_blocks_in_pairs : count_blocks {
  static constexpr int blocks_per_cluster = 2;
};

struct add_one {
  __device__ float operator()(onchip::neighbourhood<float> u) const { return u(1, 0) + 1; }
};

/// Runs everything that sizes a grid on a stream that has `sms` SMs.
void expect_sized_for(unsigned sms, cudaStream_t stream) {
  const device_array<unsigned> count(std::vector<unsigned>{0});
  count_on(stream, count);
  count_on(stream, count);
  cuda_check(cudaStreamSynchronize(stream));
  EXPECT_EQ(count.read()[0], 2);

  EXPECT_EQ(onchip::device::of(stream).sm_count, sms);
  const onchip::array<char> large(bytes_for(1));
  onchip::launch({onchip::one_wave, 32, stream}, count_blocks{}, large, count.data());
  cuda_check(cudaStreamSynchronize(stream));
  EXPECT_EQ(count.read()[0], sms);
  if (onchip::device::current().compute_capability >= 90) {
    onchip::launch({onchip::one_wave, 32, stream}, count_blocks_in_pairs{}, large, count.data());
    cuda_check(cudaStreamSynchronize(stream));
    EXPECT_THAT(count.read()[0], AllOf(testing::Le(sms), testing::Gt(sms / 2)));
  }

  for (const unsigned blocks : {sms, sms + 1}) {
    onchip::state tiles({blocks, 32, stream}, onchip::array<unsigned>(1), large);
    EXPECT_EQ(onchip::chain(tiles, stream, add_to_each{1}, add_to_each{2}).fused, blocks == sms);
    EXPECT_THAT(message_of([&] { onchip::resident(tiles, add_to_each{0}).call<add_to_each>(); }),
                HasSubstr(blocks == sms ? "nothing was thrown" : "cannot be resident"));
    EXPECT_THAT(tiles.read(stream), Each(3));
  }

  const device_array<float> cells(std::vector<float>(1 << 20));
  onchip::stencil grow(onchip::field(cells.data(), 1024, 1024), onchip::star<1>,
                       onchip::boundary::clamped, stream, add_one{});
  grow.run(30, stream);
  grow.check();
  EXPECT_THAT(cells.read(), Each(30));
}

TEST_F(streams, grids_are_sized_for_a_green_context) {
  cuda_check(cudaFree(nullptr));
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  cudaStream_t foreign = nullptr;
  CALL_DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  CALL_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &all, nullptr, 0, 16);
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  CALL_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL_DRIVER(cuGreenCtxStreamCreate, &foreign, green, CU_STREAM_NON_BLOCKING, 0);
  expect_sized_for(part.sm.smCount, foreign);
  cuda_check(cudaStreamDestroy(foreign));
  CALL_DRIVER(cuGreenCtxDestroy, green);
}

/// Gives up after about two seconds, and then leaves the flag at 0.
struct wait_for_the_host {
  __device__ void operator()(volatile int* flag) const {
    for (int naps = 0; *flag == 0 && naps < 2000; ++naps) __nanosleep(1'000'000);
    if (*flag == 1) *flag = 2;
  }
};

TEST_F(streams, a_long_update_does_not_wait_for_its_stream) {
  const std::vector<unsigned> values = random_words(900'000, 1);
  onchip::table<unsigned> table(values, stream);
  int* flag = nullptr;
  cuda_check(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  cuda_check(cudaStreamSynchronize(stream));
  onchip::launch({1, 1, stream}, wait_for_the_host{}, flag);
  table.update(values, stream);
  *static_cast<volatile int*>(flag) = 1;
  cuda_check(cudaStreamSynchronize(stream));
  EXPECT_EQ(*flag, 2);
  cuda_check(cudaFreeHost(flag));
}

TEST_F(streams, a_thread_that_only_destroys_an_owner_gains_no_context) {
  onchip::table<unsigned> table({1, 2}, stream);
  (void)table.in<place::texture>();
  std::thread([&] {
    {
      const auto moved = std::move(table);
    }
    EXPECT_EQ(onchip::detail::current_context(), nullptr);
  }).join();
}

}  // namespace
