// Launches with thread block clusters, which GPUs have from sm_90.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>

namespace onchip::detail {

/// Does at run time what `__cluster_dims__(blocks)` does. That attribute has no value for "no
/// clusters", so `launch_kernel` cannot take it from a functor as it does the launch bounds.
ONCHIP_LOCAL inline void require_clusters(const kernel_info& info, unsigned blocks) {
  constexpr unsigned portable_blocks = 8;
  if (count_of(required_cluster(info.handle)) == blocks) return;
  if (device::current().compute_capability < 90) {
    throw error(cudaErrorNotSupported,
                "the functor has blocks_per_cluster, but clusters need a GPU of sm_90 or later");
  }
  const auto set = [&](cudaFuncAttribute which, unsigned value) {
    check(cudaFuncSetAttribute(info.kernel, which, static_cast<int>(value)),
          "give the kernel its clusters");
  };
  if (blocks > portable_blocks) set(cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  set(cudaFuncAttributeRequiredClusterDepth, 1);
  set(cudaFuncAttributeRequiredClusterHeight, 1);
  set(cudaFuncAttributeRequiredClusterWidth, blocks);
}

/// The grid of as many clusters as can be resident at once, side by side along x. A cluster must
/// fit within one GPC, so this is often fewer blocks than the SMs could hold.
ONCHIP_LOCAL inline dim3 wave_of_clusters(const kernel_info& info, dim3 cluster, dim3 block,
                                          std::size_t dynamic_bytes, cudaStream_t stream) {
  const context_scope scope(context_of(stream));  // a green context has fewer SMs
  const cudaLaunchConfig_t one{cluster, block, dynamic_bytes, stream, nullptr, 0};
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, info.kernel, &one),
        "count the clusters that fit");
  if (clusters == 0) {
    throw refusal(cudaErrorInvalidClusterSize,
                  text("no cluster of ", count_of(cluster), " blocks with ", dynamic_bytes,
                       " bytes of dynamic shared memory each fits. Use smaller clusters"));
  }
  return {static_cast<unsigned>(clusters) * cluster.x, cluster.y, cluster.z};
}

}  // namespace onchip::detail
