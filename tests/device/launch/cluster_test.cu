// Launches with thread block clusters, which the simulator lacks.
#include <cooperative_groups.h>

#include "support.cuh"

namespace {

class clusters : public gpu_test {
 protected:
  void SetUp() override {
    gpu_test::SetUp();
    if (!IsSkipped() && onchip::device::current().compute_capability < 90) GTEST_SKIP();
  }
};

struct census {
  unsigned blocks;
  unsigned arrived;
  unsigned gave_up;
  unsigned cluster_blocks;
};

/// Each block waits for all others, which succeeds only if all are resident at once.
template <int Tag>
struct wait_for_all_blocks {
  __device__ void operator()(cuda::std::span<char> /*limits_occupancy*/, census* seen) const {
    if (threadIdx.x != 0) return;
    const unsigned blocks = gridDim.x * gridDim.y * gridDim.z;
    seen->blocks = blocks;
#if __CUDA_ARCH__ >= 900
    seen->cluster_blocks = cooperative_groups::this_cluster().num_blocks();
#endif
    atomicAdd(&seen->arrived, 1);
    for (int naps = 0; atomicAdd(&seen->arrived, 0) != blocks; ++naps) {
      if (naps == 100'000) {
        seen->gave_up = 1;
        return;
      }
      __nanosleep(1000);
    }
  }
};

template <int Blocks>
struct in_clusters_of : wait_for_all_blocks<Blocks> {
  static constexpr int blocks_per_cluster = Blocks;
};

struct k_means {
  int blocks_per_cluster;
};
static_assert(onchip::detail::cluster_blocks_of<k_means> == 0);

const onchip::array<char> most_of_an_sm(150'000);

template <class Functor>
void expect_one_wave(Functor functor, unsigned cluster_blocks, cudaStream_t stream) {
  const device_array<census> result(std::vector<census>(1));
  onchip::launch({onchip::one_wave, 64, stream}, functor, most_of_an_sm, result.data());
  const census seen = result.read()[0];
  const auto sms = static_cast<unsigned>(onchip::device::current().sm_count);
  EXPECT_EQ(seen.cluster_blocks, cluster_blocks);
  EXPECT_EQ(seen.gave_up, 0);
  EXPECT_EQ(seen.blocks % cluster_blocks, 0);
  EXPECT_THAT(seen.blocks, AllOf(testing::Le(sms), testing::Gt(sms / 2)));
}

TEST_F(clusters, of_a_functor_fill_one_wave) {
  expect_one_wave(in_clusters_of<2>{}, 2, stream);
  expect_one_wave(in_clusters_of<8>{}, 8, stream);
  expect_one_wave(in_clusters_of<16>{}, 16, stream);
}

TEST_F(clusters, that_are_set_on_the_kernel_after_a_launch_fill_one_wave) {
  const wait_for_all_blocks<0> functor;
  expect_one_wave(functor, 1, stream);
  const auto kernel = onchip::kernel_of(functor, most_of_an_sm, static_cast<census*>(nullptr));
  cuda_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterWidth, 4));
  cuda_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterHeight, 2));
  cuda_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterDepth, 1));
  expect_one_wave(functor, 8, stream);
}

TEST_F(clusters, must_divide_a_given_grid) {
  const device_array<census> result(std::vector<census>(1));
  const auto with = [&](int blocks) {
    onchip::launch({blocks, 64, stream}, in_clusters_of<2>{}, most_of_an_sm, result.data());
  };
  EXPECT_THAT(message_of([&] { with(3); }), HasSubstr("cudaErrorInvalidClusterSize"));
  with(4);
  EXPECT_EQ(result.read()[0].arrived, 4);
}

}  // namespace
