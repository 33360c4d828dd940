// The simulated runtime's device and error functions.
#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "machine.hpp"

namespace simulator {
namespace {

// From the table of compute capabilities in the CUDA programming guide.
constexpr std::array<model, 3> models{{{75, 1024, 16, 64 << 10, 0},
                                       {86, 1536, 16, 100 << 10, 1024},
                                       {90, 2048, 32, 228 << 10, 1024}}};

std::mutex lock;
machine the_machine;
thread_local std::size_t current_device = 0;
thread_local bool has_context = false;
thread_local cudaError_t last_error = cudaSuccess;

std::unique_ptr<context> new_context(model gpu) {
  return std::make_unique<context>(context{gpu, ++the_machine.last_id});
}

context& device_at(int ordinal) {
  require(ordinal >= 0 && std::cmp_less(ordinal, the_machine.devices.size()),
          cudaErrorInvalidDevice);
  return *the_machine.devices[static_cast<std::size_t>(ordinal)];
}

int attribute_of(const model& gpu, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return gpu.compute_capability / 10;
    case cudaDevAttrComputeCapabilityMinor: return gpu.compute_capability % 10;
    case cudaDevAttrMultiProcessorCount: return model::sm_count;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return gpu.max_threads_per_sm;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return gpu.max_blocks_per_sm;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return gpu.shared_bytes_per_sm;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return gpu.shared_bytes_per_block();
    case cudaDevAttrReservedSharedMemoryPerBlock: return gpu.reserved_bytes_per_block;
    case cudaDevAttrMaxTexture1DLinearWidth: return model::max_texels;
    case cudaDevAttrTextureAlignment: return model::texture_alignment;
    default: throw failure{cudaErrorNotSupported};
  }
}

}  // namespace

cudaError_t call(const std::function<void(machine&, context&)>& body) {
  const std::scoped_lock held(lock);
  has_context = true;
  try {
    body(the_machine, *the_machine.devices.at(current_device));
    return cudaSuccess;
  } catch (const failure& failed) {
    return last_error = failed.code;
  }
}

void use_devices(const std::vector<int>& compute_capabilities, unsigned seed) {
  const std::scoped_lock held(lock);
  the_machine.devices.clear();
  for (const int wanted : compute_capabilities) {
    const auto* gpu = std::ranges::find(models, wanted, &model::compute_capability);
    if (gpu == models.end())
      throw std::invalid_argument("the simulator models compute capability 75, 86 or 90");
    the_machine.devices.push_back(new_context(*gpu));
  }
  the_machine.random.seed(seed);
  current_device = 0;
  last_error = cudaSuccess;
}

// A context's handle is its device's ordinal plus one.

CUcontext current_context() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<CUcontext>(has_context ? current_device + 1 : 0);
}

void set_context(CUcontext handle) {
  has_context = handle != nullptr;
  current_device = has_context ? reinterpret_cast<std::size_t>(handle) - 1 : 0;
}

unsigned long long context_id(CUcontext handle) {
  const std::scoped_lock held(lock);
  const std::size_t ordinal = reinterpret_cast<std::size_t>(handle) - 1;
  return ordinal < the_machine.devices.size() ? the_machine.devices[ordinal]->id : 0;
}

std::string fault() {
  std::string why;
  call([&](machine&, context& here) { why = here.fault; });
  return why;
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&](machine& all, context&) { *count = static_cast<int>(all.devices.size()); });
}

cudaError_t cudaGetDevice(int* device) {
  *device = static_cast<int>(current_device);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return call([&](machine&, context&) {
    device_at(device);
    current_device = static_cast<std::size_t>(device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return call([&](machine&, context&) { *value = attribute_of(device_at(device).gpu, attr); });
}

cudaError_t cudaDeviceReset() {
  last_error = cudaSuccess;
  return call(
      [](machine& all, context& here) { all.devices[current_device] = new_context(here.gpu); });
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorName(cudaError_t error) {
#define NAMED(code) \
  case code: return #code
  switch (error) {
    NAMED(cudaSuccess);
    NAMED(cudaErrorCooperativeLaunchTooLarge);
    NAMED(cudaErrorIllegalState);
    NAMED(cudaErrorInvalidConfiguration);
    NAMED(cudaErrorInvalidDevice);
    NAMED(cudaErrorInvalidResourceHandle);
    NAMED(cudaErrorInvalidValue);
    NAMED(cudaErrorLaunchFailure);
    NAMED(cudaErrorMemoryAllocation);
    NAMED(cudaErrorNotSupported);
    NAMED(cudaErrorStreamCaptureInvalidated);
    NAMED(cudaErrorStreamCaptureUnsupported);
    default: return "an error that the simulator never returns";
  }
#undef NAMED
}

const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }
