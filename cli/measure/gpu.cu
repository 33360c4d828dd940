// Selects and identifies the GPU, and measures its clock rate.
#include <onchip/device.cuh>

#include "measure/experiments.hpp"
#include "measure/harness.cuh"
#include "measure/measure.hpp"

namespace onchip::cli {
namespace {

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

/// Times a loop of a known number of cycles, since many GPUs boost above the rate that they report.
double clock_hz() {
  constexpr long long cycles = 20'000'000;  // about 10 ms, which also lets an idle GPU speed up
  const detail::stopwatch watch(stream);
  const auto seconds = [&](long long length) {
    return median_of(9, [&] { return watch.seconds([&] { spin<<<1, 1, 0, stream>>>(length); }); });
  };
  const double whole = seconds(cycles);
  return cycles / (whole - seconds(0));
}

}  // namespace

void select_gpu(unsigned ordinal) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return;  // `why_no_gpu` reports the cause
  if (ordinal >= static_cast<unsigned>(count)) {
    throw std::runtime_error(
        detail::text("there is no GPU ", ordinal, "; CUDA sees ", count, ", numbered from 0"));
  }
  detail::check(cudaSetDevice(static_cast<int>(ordinal)), "use that GPU");
}

std::string why_no_gpu() {
  // Looking a kernel up fails without a driver, without a GPU, and on a GPU that it cannot run on.
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, spin);
  if (status == cudaSuccess) return {};
  if (status == cudaErrorInsufficientDriver) return "no CUDA driver, or one that is too old";
  return cudaGetErrorString(status);
}

std::string gpu_name() {
  cudaDeviceProp properties{};
  detail::check(cudaGetDeviceProperties(&properties, detail::current_ordinal()),
                "query the device");
  return properties.name;
}

gpu_identity identify_gpu() {
  const device limits = device::current();
  return {gpu_name(), static_cast<unsigned>(limits.compute_capability),
          static_cast<unsigned>(limits.sm_count), clock_hz()};
}

}  // namespace onchip::cli
