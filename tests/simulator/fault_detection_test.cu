// Tests that the simulator exposes faulty kernels. The kernels here are deliberately wrong, so
// these tests never run on a GPU.
#include <set>

#include "support.cuh"

namespace {

using onchip::detail::dynamic_shared;

class fault_detection : public testing::Test {
 protected:
  /// Launches the kernel, expects it to fail, and returns the simulator's diagnosis.
  template <class... Parameters, class... Arguments>
  static std::string fault_of(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                              Arguments... arguments) {
    EXPECT_EQ(launch_own(kernel, grid, block, 64, nullptr, arguments...), cudaSuccess);
    return fault();
  }

  static std::string fault() {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaErrorLaunchFailure) << "the error must stick";
    const std::string why = simulator::fault();
    EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
    return why;
  }
};

__global__ void read_then_overwrite(unsigned* out) {
  out[0] = *reinterpret_cast<unsigned*>(dynamic_shared());
  out[1] = onchip::detail::dynamic_shared_address() % 32;
  *reinterpret_cast<unsigned*>(dynamic_shared()) = 0;
}

TEST_F(fault_detection, dynamic_shared_memory_starts_poisoned_and_barely_aligned) {
  const device_array<unsigned> out(2);
  for (int launch = 0; launch < 2; ++launch) {
    launch_own(read_then_overwrite, 1, 1, 4, nullptr, out.data());
    EXPECT_THAT(out.read(), testing::ElementsAre(0xa5a5a5a5, 16));
  }
}

__global__ __attribute__((no_sanitize("address"))) void write_byte(int at) {
  dynamic_shared()[at] = 0;
}

TEST_F(fault_detection, a_write_beside_dynamic_shared_memory_is_reported) {
  EXPECT_THAT(fault_of(write_byte, 1, 1, -1), HasSubstr("outside dynamic shared memory"));
  EXPECT_THAT(fault_of(write_byte, 1, 1, 64), HasSubstr("outside dynamic shared memory"));
}

#ifdef __SANITIZE_ADDRESS__
__global__ void read_byte(int at) { *dynamic_shared() = dynamic_shared()[at]; }

TEST_F(fault_detection, a_read_beside_dynamic_shared_memory_trips_the_sanitizer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(fault_of(read_byte, 1, 1, 64), "AddressSanitizer");
}
#endif

__global__ void skip_the_barrier() {
  if (threadIdx.x < 10) __syncthreads();
}

__global__ void wait_in_two_places() {
  if (threadIdx.x < 10) __syncthreads();
  if (threadIdx.x >= 10) __syncthreads();
}

__global__ void leave_the_warp() {
  if (threadIdx.x != 5) __syncwarp();
}

TEST_F(fault_detection, a_barrier_that_cannot_complete_is_reported_with_its_line) {
  EXPECT_THAT(fault_of(skip_the_barrier, 2, 64),
              AllOf(HasSubstr("a barrier can never complete"), HasSubstr("54 returned"),
                    testing::ContainsRegex("10 at .*fault_detection_test.cu:[0-9]+")));
  EXPECT_THAT(fault_of(wait_in_two_places, 1, 64), AllOf(HasSubstr("10 at"), HasSubstr("54 at")));
  EXPECT_THAT(fault_of(leave_the_warp, 1, 32), HasSubstr("31 in a warp operation"));
}

__global__ void sync_all_blocks_but_one() {
  if (blockIdx.x != 1) simulator::sync_grid();
}

TEST_F(fault_detection, a_grid_barrier_needs_every_block_and_a_cooperative_launch) {
  EXPECT_THAT(fault_of(sync_all_blocks_but_one, 3, 32), HasSubstr("needs a cooperative launch"));
  launch_together(sync_all_blocks_but_one, 3, 32, nullptr);
  EXPECT_THAT(fault(), HasSubstr("2 of 3 blocks reached it"));
}

__global__ void spin_until_all_arrive(unsigned* count) {
  atomicAdd(count, 1);
  while (atomicAdd(count, 0) < gridDim.x) __nanosleep(100);
}

TEST_F(fault_detection, spinning_for_a_block_that_is_not_resident_is_reported) {
  const onchip::device gpu = onchip::device::current();
  const auto resident = static_cast<unsigned>(gpu.sm_count * gpu.max_blocks_per_sm);
  unsigned count = 0;
  launch_own(spin_until_all_arrive, resident, 1, 0, nullptr, &count);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  count = 0;
  EXPECT_THAT(fault_of(spin_until_all_arrive, resident + 1, 1, &count),
              HasSubstr("spin for ever, and 1 of"));
}

__global__ void record_order(std::vector<unsigned>* order) {
  order->push_back(blockIdx.x * 10 + threadIdx.x);
}

TEST_F(fault_detection, the_seed_alone_sets_the_order_of_blocks_and_threads) {
  const auto order_with = [](unsigned seed) {
    simulator::use_devices({90}, seed);
    std::vector<unsigned> order;
    launch_own(record_order, 3, 3, 0, nullptr, &order);
    cuda_check(cudaDeviceSynchronize());
    return order;
  };
  std::set<unsigned> firsts;
  for (unsigned seed = 0; seed < 100; ++seed) {
    EXPECT_EQ(order_with(seed), order_with(seed));
    firsts.insert(order_with(seed).front());
  }
  EXPECT_EQ(firsts.size(), 9);
}

TEST_F(fault_detection, a_stream_does_not_wait_for_another_unless_it_is_told_to) {
  const own_stream first;
  const own_stream second;
  std::vector<unsigned> ran;
  launch_own(record_order, 1, 2, 0, first, &ran);
  launch_own(record_order, 1, 1, 0, second, &ran);
  cuda_check(cudaStreamSynchronize(second));
  EXPECT_EQ(ran.size(), 1);
  cuda_check(cudaStreamSynchronize(first));
  EXPECT_EQ(ran.size(), 3);
}

}  // namespace
