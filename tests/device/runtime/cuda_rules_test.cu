// Tests CUDA's own behaviour, without onchip. These tests pass both on a GPU and on the simulator,
// which shows that the simulator is faithful.
#include <cuda/atomic>
#include <numeric>

#include "support.cuh"

#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

namespace {

using cuda_rules = gpu_test;
using testing::Each;
using testing::ElementsAre;

struct warp_results {
  unsigned from_third, from_below, from_above, from_partner, ballot, any, all, half_ballot;
  double wide;
};

__global__ void use_warp_operations(warp_results* out) {
  const unsigned me = thread_in_block();
  const unsigned half = me % 32 < 16 ? 0xffffU : 0xffff0000U;
  __syncwarp();
  out[me] = {__shfl_sync(~0U, me, 3, 8),
             __shfl_up_sync(~0U, me, 2, 16),
             __shfl_down_sync(~0U, me, 5),
             __shfl_xor_sync(~0U, me, 9, 8),
             __ballot_sync(~0U, me % 3 == 0 ? 1 : 0),
             __any_sync(~0U, me == 40 ? 1 : 0) != 0 ? 1U : 0U,
             __all_sync(~0U, me != 40 ? 1 : 0) != 0 ? 1U : 0U,
             __ballot_sync(half, 1),
             __shfl_xor_sync(half, me + 0.25, 1)};
}

TEST_F(cuda_rules, for_warp_operations) {
  const device_array<warp_results> out(64);
  ASSERT_EQ(launch_own(use_warp_operations, 1, dim3(4, 8, 2), 0, stream, out.data()), cudaSuccess);
  const std::vector<warp_results> results = out.read();
  for (unsigned me = 0; me < 64; ++me) {
    EXPECT_THAT(results[me],
                testing::FieldsAre(me / 8 * 8 + 3, me % 16 < 2 ? me : me - 2,
                                   me % 32 < 27 ? me + 5 : me, (me & 8) != 0 ? me ^ 9 : me,
                                   me < 32 ? 0x49249249U : 0x92492492U, me / 32, 1 - me / 32,
                                   me % 32 < 16 ? 0xffffU : 0xffff0000U, (me ^ 1) + 0.25))
        << "thread " << me;
  }
}

__global__ void count_in_each_block(unsigned* out) {
  __shared__ unsigned total;
  if (threadIdx.x == 0) total = blockIdx.x * 1000;
  const int odd = __syncthreads_count(static_cast<int>(threadIdx.x % 2));
  atomicAdd(&total, 1);
  const bool any = __syncthreads_or(threadIdx.x == 7 ? 1 : 0) != 0;
  if (threadIdx.x == 0 && any) out[blockIdx.x] = total + static_cast<unsigned>(odd);
}

TEST_F(cuda_rules, for_block_barriers_and_static_shared_memory) {
  const device_array<unsigned> out(4);
  ASSERT_EQ(launch_own(count_in_each_block, 4, 33, 0, stream, out.data()), cudaSuccess);
  EXPECT_THAT(out.read(), ElementsAre(49, 1049, 2049, 3049));
}

__global__ void use_atomics(int* out) {
  const auto me = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&out[0], me);
  atomicMax(&out[1], me);
  atomicMin(&out[2], -me);
  atomicOr(&out[3], 1 << me % 5);
  atomicAdd(&out[5], atomicExch(&out[4], 1));
  for (int old = -1, found = 0; found != old;) {
    old = found;
    found = atomicCAS(&out[6], old, old + 2);
  }
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[7]).fetch_sub(1);
}

TEST_F(cuda_rules, for_atomics) {
  const device_array<int> out(std::vector<int>(8));
  ASSERT_EQ(launch_own(use_atomics, 5, 20, 0, stream, out.data()), cudaSuccess);
  EXPECT_THAT(out.read(), ElementsAre(4950, 99, -99, 31, 1, 99, 200, -100));
}

__device__ void sync_grid() {
#ifdef __CUDACC__
  cooperative_groups::this_grid().sync();
#else
  simulator::sync_grid();
#endif
}

/// Rotates the numbers by one block in each step, until each number is back where it started.
__global__ void rotate_numbers(volatile unsigned* numbers) {
  for (unsigned step = 0; step < gridDim.x; ++step) {
    const unsigned taken = numbers[(blockIdx.x + 1) % gridDim.x];
    sync_grid();
    if (threadIdx.x == step % blockDim.x) numbers[blockIdx.x] = taken + 1000;
    sync_grid();
  }
}

TEST_F(cuda_rules, for_the_grid_barrier) {
  const onchip::device gpu = onchip::device::current();
  const auto blocks = static_cast<unsigned>(gpu.sm_count * (gpu.max_threads_per_sm / 512));
  std::vector<unsigned> numbers(blocks);
  std::iota(numbers.begin(), numbers.end(), 0U);
  const device_array<unsigned> ring(numbers);
  volatile unsigned* const first = ring.data();
  EXPECT_EQ(launch_together(rotate_numbers, blocks + 1, 512, stream, first),
            cudaErrorCooperativeLaunchTooLarge);
  ASSERT_EQ(launch_together(rotate_numbers, blocks, 512, stream, first), cudaSuccess);
  std::iota(numbers.begin(), numbers.end(), 1000 * blocks);
  EXPECT_EQ(ring.read(), numbers);
}

__global__ void __launch_bounds__(256) at_most_256_threads() {}

TEST_F(cuda_rules, for_a_launch_beyond_the_limits) {
  expect_compiled_with(at_most_256_threads, 0, 256);
  const auto attempt = [&](dim3 grid, dim3 block, std::size_t bytes) {
    return launch_own(at_most_256_threads, grid, block, bytes, stream);
  };
  EXPECT_EQ(attempt(1, 256, 49'152), cudaSuccess);
  EXPECT_EQ(attempt(1, 256, 49'153), cudaErrorInvalidValue);
  EXPECT_EQ(attempt(1, 257, 0), cudaErrorInvalidValue);
  EXPECT_THAT((std::vector{attempt(0, 1, 0), attempt(dim3(1, 65'536), 1, 0), attempt(1, 1025, 0),
                           attempt(1, dim3(1, 1, 65), 0)}),
              Each(CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue));
}

TEST_F(cuda_rules, for_freeing_during_capture) {
  void* older = nullptr;
  ASSERT_EQ(cudaMallocAsync(&older, 16, stream), cudaSuccess);
  const graph recorded(stream, [&] {
    EXPECT_EQ(cudaFreeAsync(older, stream), cudaErrorInvalidValue);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  });
  EXPECT_EQ(cudaFreeAsync(older, stream), cudaSuccess);
}

TEST_F(cuda_rules, for_the_pool_while_another_stream_is_captured) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMallocAsync(&memory, 16, stream), cudaSuccess);
  for (const bool frees : {false, true}) {
    const own_stream captured;
    void* more = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_EQ(frees ? cudaFreeAsync(memory, stream) : cudaMallocAsync(&more, 16, stream),
              cudaErrorStreamCaptureUnsupported);
    cudaGraph_t invalidated = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(captured, &invalidated), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
  }
  EXPECT_EQ(cudaFreeAsync(memory, stream), cudaSuccess);
}

TEST_F(cuda_rules, for_waiting_during_capture) {
  const own_stream captured;
  ASSERT_EQ(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(captured), cudaErrorStreamCaptureUnsupported);
  cudaGraph_t invalidated = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(captured, &invalidated), cudaErrorStreamCaptureInvalidated);
  EXPECT_EQ(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
}

}  // namespace
