// The simulated runtime's kernel functions, and the checks that CUDA makes of a launch.
#include <cuda_occupancy.h>

#include <utility>

#include "kernel_run.hpp"
#include "machine.hpp"

namespace simulator {
namespace {

constexpr int bytes_without_opt_in = 48 << 10;

cudaFuncAttributes attributes_of(machine& all, context& here, const void* kernel) {
  const kernel_traits traits = all.kernels[kernel].value_or(kernel_traits{});
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = traits.static_bytes;
  attributes.maxThreadsPerBlock = traits.max_threads;
  attributes.numRegs = 32;  // never the limit
  attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  attributes.maxDynamicSharedSizeBytes =
      here.functions[kernel].value_or(bytes_without_opt_in - static_cast<int>(traits.static_bytes));
  return attributes;
}

/// Uses NVIDIA's occupancy calculator, so that `onchip::budget` is tested against independent code.
int blocks_per_sm(const model& gpu, const cudaFuncAttributes& kernel, int threads,
                  std::size_t bytes) {
  cudaOccDeviceProp limits;
  limits.computeMajor = gpu.compute_capability / 10;
  limits.computeMinor = gpu.compute_capability % 10;
  limits.maxThreadsPerBlock = 1024;
  limits.maxThreadsPerMultiprocessor = gpu.max_threads_per_sm;
  limits.regsPerBlock = limits.regsPerMultiprocessor = 65'536;
  limits.warpSize = warpSize;
  limits.sharedMemPerBlock = bytes_without_opt_in;
  limits.sharedMemPerMultiprocessor = static_cast<std::size_t>(gpu.shared_bytes_per_sm);
  limits.numSms = model::sm_count;
  limits.sharedMemPerBlockOptin = static_cast<std::size_t>(gpu.shared_bytes_per_block());
  limits.reservedSharedMemPerBlock = static_cast<std::size_t>(gpu.reserved_bytes_per_block);
  const cudaOccFuncAttributes function(kernel);
  const cudaOccDeviceState state;
  cudaOccResult result{};
  require(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &function, &state, threads,
                                                  bytes) == CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

bool within(dim3 size, dim3 most) {
  return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
}

std::size_t volume(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

}  // namespace

void declare(const void* kernel, kernel_traits traits) {
  call([&](machine& all, context&) { all.kernels[kernel] = traits; });
}

std::optional<kernel_traits> declared(const void* kernel) {
  std::optional<kernel_traits> traits;
  call([&](machine& all, context&) { traits = all.kernels[kernel]; });
  return traits;
}

cudaError_t enqueue(launch request, cudaStream_t stream) {
  return call([&](machine& all, context& here) {
    report_fault(here);
    const cudaFuncAttributes kernel = attributes_of(all, here, request.kernel);
    require(within(request.grid, {0x7fffffff, 65'535, 65'535}) &&
                within(request.block, {1024, 1024, 64}) && volume(request.block) <= 1024,
            CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue);
    const auto threads = static_cast<int>(volume(request.block));
    require(threads <= kernel.maxThreadsPerBlock &&
            std::cmp_less_equal(request.shared_bytes, kernel.maxDynamicSharedSizeBytes));
    const auto resident = static_cast<unsigned>(
        model::sm_count * blocks_per_sm(here.gpu, kernel, threads, request.shared_bytes));
    require(!request.cooperative || volume(request.grid) <= resident,
            cudaErrorCooperativeLaunchTooLarge);

    submit(here, stream, kernel_run(all, here, std::move(request), resident));
  });
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return call([&](machine& all, context& here) { *attr = attributes_of(all, here, func); });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return call([&](machine& all, context& here) {
    require(attr == cudaFuncAttributeMaxDynamicSharedMemorySize, cudaErrorNotSupported);
    const auto static_bytes = static_cast<int>(attributes_of(all, here, func).sharedSizeBytes);
    require(value >= 0 && value <= here.gpu.shared_bytes_per_block() - static_bytes);
    here.functions[func] = value;
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* /*numClusters*/, const void* /*func*/,
                                           const cudaLaunchConfig_t* /*launchConfig*/) {
  return call([](machine&, context&) { require(false, cudaErrorNotSupported); });
}

// A handle is valid for one kernel in one context.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t* functionPtr, const void* symbolPtr) {
  return call([&](machine&, context& here) {
    *functionPtr = reinterpret_cast<cudaFunction_t>(&here.functions[symbolPtr]);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned /*flags*/) {
  return call([&](machine& all, context& here) {
    *numBlocks =
        blocks_per_sm(here.gpu, attributes_of(all, here, func), blockSize, dynamicSMemSize);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func,
                                                          int blockSize, size_t dynamicSMemSize) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize,
                                                                dynamicSMemSize, 0);
}
