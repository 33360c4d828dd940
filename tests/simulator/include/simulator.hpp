// What a test, and the replacement of the hardware header, can ask of the simulator.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace simulator {

/// Discards every device, and makes one for each compute capability: 75, 86 or 90. The `seed` sets
/// the order of threads, blocks and streams from here on.
void use_devices(const std::vector<int>& compute_capabilities, unsigned seed);

/// What nvcc finds out about a kernel and a host compiler does not.
struct kernel_traits {
  std::size_t static_bytes = 0;
  int max_threads = 1024;
};

void declare(const void* kernel, kernel_traits traits);

struct launch {
  const void* kernel;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  bool cooperative;
  std::function<void()> thread_body;
};

/// Fails as CUDA does. The kernel runs only once something waits for it.
cudaError_t enqueue(launch request, cudaStream_t stream);

/// Lets a kernel that `cudaStreamQuery` has set going run for a random number of turns, and then
/// does `access` while no kernel runs.
void beside_kernels(const std::function<void()>& access);

/// Each device has one context. A thread has none until its first call to the runtime.
CUcontext current_context();
void set_context(CUcontext handle);

/// Changes with `cudaDeviceReset`.
unsigned long long context_id(CUcontext handle);

/// `cudaMallocAsync` then fails on the current device, as it does on a virtual GPU.
void remove_memory_pools();

/// Makes `placeholder` the host's name for device memory, as nvcc does for a `__device__` array.
void declare_symbol(const void* placeholder, void* on_device, std::size_t bytes);

/// Why a kernel failed on the current device since its last reset, or an empty string.
std::string fault();

// The rest is for device code.

unsigned char* dynamic_shared();
unsigned dynamic_shared_bytes();

/// Ends the kernel, and spoils the context as a trap does.
[[noreturn]] void trap(const std::string& why);

/// Ends this thread alone. Unlike one that returns, it no longer holds up barriers.
[[noreturn]] void exit_thread();

/// The only clock: it goes on by one whenever the threads of this block get to run.
unsigned turns();

/// Differs for every block that has run.
unsigned long long block_serial();

/// A block barrier that pairs with any other call.
void sync_with_any_barrier();

/// A block barrier that threads which have returned do not hold up. Returns the number that came.
unsigned sync_running_threads();

/// Waits until no other lane of the warp can run, and returns the lanes that made this call.
unsigned converge_warp();

/// Every thread of a cooperative launch must call it.
void sync_grid();

}  // namespace simulator
