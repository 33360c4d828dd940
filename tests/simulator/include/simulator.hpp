// A CPU simulator of CUDA, which runs the device tests without a GPU. Each CUDA thread is a fiber
// and each resident block an OS thread. Only one runs at a time, in a seeded random order, so races
// are exposed and reproducible. Streams run lazily, and new memory is poisoned.
//
// This header is the interface for tests and for the replacements of hardware.cuh and driver.hpp.
// builtins.hpp has the device intrinsics, block.cpp and grid.cpp the schedulers, and machine.hpp
// the state of the runtime API, which devices.cpp, kernels.cpp, memory.cpp and streams.cpp
// implement.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace simulator {

/// Discards every device, and makes one for each compute capability: 75, 86 or 90. The `seed` sets
/// the order of threads, blocks and streams from here on.
void use_devices(const std::vector<int>& compute_capabilities, unsigned seed);

/// The attributes of a kernel that only nvcc can compute, and that a test must therefore declare.
struct kernel_traits {
  std::size_t static_bytes = 0;
  int max_threads = 1024;
};

void declare(const void* kernel, kernel_traits traits);
std::optional<kernel_traits> declared(const void* kernel);

struct launch {
  const void* kernel;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  bool cooperative;
  std::function<void()> thread_body;
};

/// Validates a launch as CUDA does, and enqueues it. The kernel runs only once something waits.
cudaError_t enqueue(launch request, cudaStream_t stream);

/// Advances the kernels that `cudaStreamQuery` has started by a random number of turns, and then
/// calls `access` while no kernel runs. This models a host access concurrent with a kernel.
void interleave_with_kernels(const std::function<void()>& access);

/// Each device has one context. A thread has none until its first call to the runtime.
CUcontext current_context();
void set_context(CUcontext handle);

/// Identifies a context. The id changes with `cudaDeviceReset`.
unsigned long long context_id(CUcontext handle);

/// Makes `cudaMallocAsync` fail on the current device, as it does on a virtual GPU.
void remove_memory_pools();

/// Makes `placeholder` the host shadow of device memory, as nvcc does for a `__device__` array.
void declare_symbol(const void* placeholder, void* on_device, std::size_t bytes);

/// Why a kernel failed on the current device since its last reset, or an empty string.
std::string fault();

// The rest is for device code.

unsigned char* dynamic_shared();
unsigned dynamic_shared_bytes();

/// Aborts the kernel, and leaves a sticky error in the context as a trap does.
[[noreturn]] void trap(const std::string& why);

/// Ends only this thread. Barriers do not wait for it, whereas they do for a thread that returned.
[[noreturn]] void exit_thread();

/// The device clock, which advances by one with each scheduling turn of this block.
unsigned turns();

/// A number that is unique to this block, among all blocks that have run.
unsigned long long block_serial();

/// A block barrier that pairs with a barrier at any other call site.
void sync_with_any_barrier();

/// A block barrier that does not wait for returned threads. Returns the number that arrived.
unsigned sync_running_threads();

/// Waits until no other lane of the warp can run, and returns the lanes that made this call.
unsigned converge_warp();

/// The grid barrier. Every thread of a cooperative launch must call it.
void sync_grid();

}  // namespace simulator
