// The hardware abstraction layer. All of the library's inline PTX is in this file: dynamic shared
// memory, address space casts, optimisation barriers, and the scoped relaxed, acquire and release
// accesses through which blocks and the host communicate. driver.hpp is the host counterpart, with
// kernel launches and driver calls. The CPU simulator of the tests replaces just these two files,
// so a function that is added to either needs a twin in tests/simulator/include/onchip.
//
// The rest of runtime/ wraps the CUDA runtime for the layers above:
//   allocator.hpp, buffer.hpp, mapped_memory.hpp  allocators, device memory, pinned host memory
//   scratch_pool.hpp                              a memory pool for one call's scratch memory
//   context.hpp, streams.hpp, stopwatch.hpp       contexts, streams and events, timing
//   input_values.hpp, symbols.hpp                 values to copy, which may name device symbols
//   stream_ref.hpp                                the streams that the public functions take
//   status.hpp, assert.cuh                        CUDA errors as exceptions, device assertions
//   launch_parameters.hpp                         the launch description that driver.hpp takes
#pragma once

namespace onchip::detail {

/// The start of dynamic shared memory, aligned to 16 bytes. There is one declaration, of bytes,
/// because two with one name and different types clash. A stricter `__align__` here would pad the
/// static shared memory of every kernel in the user's file.
__device__ __forceinline__ unsigned char* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char onchip_dynamic_shared[];
  return onchip_dynamic_shared;
}

/// The address of `dynamic_shared()` in the shared address space.
__device__ __forceinline__ unsigned dynamic_shared_address() {
  return static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared()));
}

__device__ __forceinline__ unsigned dynamic_shared_bytes() {
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

/// Replaces `__isShared`, which CUDA 13.0 cannot compile under -rdc for a struct's address.
__device__ __forceinline__ bool is_shared(const void* address) {
  unsigned answer = 0;
  asm("{ .reg .pred p; isspacep.shared p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(answer)
      : "l"(address));
  return answer != 0;
}

/// Marks a pointer as shared, so that its loads are LDS and not generic. The address must be
/// aligned to 16 bytes, and the mask tells the compiler so. The first conversion is PTX: with the
/// intrinsic, nvcc would cancel the two conversions, or crash if the address is not shared.
template <class T>
__device__ __forceinline__ T* as_shared(T* address) {
  unsigned long long offset = 0;
  asm("cvta.to.shared.u64 %0, %1;" : "=l"(offset) : "l"(address));
  return static_cast<T*>(__cvta_shared_to_generic(static_cast<unsigned>(offset) & ~15U));
}

/// Marks a pointer as global, so that its loads are LDG and not generic.
template <class T>
__device__ __forceinline__ T* as_global(T* address) {
  unsigned long long offset = 0;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(offset) : "l"(address));
  return static_cast<T*>(__cvta_global_to_generic(offset));
}

/// An optimisation barrier that returns `bits` and emits no instruction. The compiler's front end
/// cannot trace the result to its source, nor merge it with a call that has another `key`.
__device__ __forceinline__ unsigned opaque(unsigned bits, int key) {
  asm("// %1" : "+r"(bits) : "r"(key));
  return bits;
}

/// The same for an address in shared memory, which then stays in a register. The compiler would
/// otherwise compute it again for each use.
template <class T>
__device__ __forceinline__ T* opaque_shared(T* address) {
  return static_cast<T*>(__cvta_shared_to_generic(
      opaque(static_cast<unsigned>(__cvta_generic_to_shared(address)), 0)));
}

/// Promises that the grid and the block have one dimension, which makes linear indices free.
__device__ __forceinline__ void assume_one_dimension() {
  const bool block_has_one =
      threadIdx.y == 0 && threadIdx.z == 0 && blockDim.y == 1 && blockDim.z == 1;
  __builtin_assume(block_has_one);
  const bool grid_has_one = blockIdx.y == 0 && blockIdx.z == 0 && gridDim.y == 1 && gridDim.z == 1;
  __builtin_assume(grid_has_one);
}

/// Takes one instruction, whereas `thread_index()` takes five.
__device__ __forceinline__ unsigned lane_id() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// The lanes that are executing this instruction together.
__device__ __forceinline__ unsigned active_lanes() { return __activemask(); }

/// Whether the active lanes are exactly `lanes`. The call does not wait for the warp to converge.
__device__ __forceinline__ bool warp_is_converged(unsigned lanes) {
  return __activemask() == lanes;
}

/// A block barrier that may pair with a `__syncthreads()` elsewhere in the code. This and the next
/// function have their own names so that the simulator, which checks barriers, allows these uses.
__device__ __forceinline__ void sync_with_any_barrier() { __syncthreads(); }

/// A block barrier for the threads that have not returned from the kernel.
__device__ __forceinline__ void sync_running_threads() { __syncthreads(); }

/// Like `sync_running_threads`, and returns the number of those threads. It raises an illegal
/// instruction fault if other threads are at a plain barrier.
__device__ __forceinline__ unsigned count_running_threads() {
  return static_cast<unsigned>(__syncthreads_count(1));
}

/// A number that no earlier block on this SM had, to recognise stale shared memory. The function is
/// declared `const`, so the optimiser merges a thread's calls into one. Unmerged calls, as under
/// -G, return different numbers.
static __device__ __attribute__((const, noinline, unused)) unsigned long long block_nonce() {
  unsigned long long cycles = 0;
  asm("mov.u64 %0, %%clock64;" : "=l"(cycles));
  return cycles;
}

/// The id of this launch. All replays of a graph have the same one.
__device__ __forceinline__ unsigned long long grid_id() {
  unsigned long long id = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

/// Each of the four low nibbles of `selector`, from 0 to 7, picks a byte of `low` and `high`.
/// `__byte_perm` would spend an instruction on masking them.
__device__ __forceinline__ unsigned permute_bytes(unsigned low, unsigned high, unsigned selector) {
  unsigned picked = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
  return picked;
}

/// `sum` plus the four products of the bytes of `a` and `b`.
__device__ __forceinline__ unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  return __dp4a(a, b, sum);
}

/// Loads through the non-coherent cache, so nothing may write the address while the kernel runs.
template <class Word>
__device__ __forceinline__ Word load_read_only(const Word* address) {
  return __ldg(address);
}

template <class Word>
__device__ __forceinline__ Word load_texel(cudaTextureObject_t texture, unsigned index) {
  return tex1Dfetch<Word>(texture, static_cast<int>(index));
}

__device__ __forceinline__ void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

// Asynchronous copies from global to shared memory, from Ampere on. On an older GPU, and for words
// of less than 4 bytes, the copy is done at once.

template <class Word>
__device__ __forceinline__ void copy_async(Word* to, const Word* from) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(Word) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(address), "l"(__cvta_generic_to_global(from))
                 : "memory");
  } else if constexpr (sizeof(Word) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                 :
                 : "r"(address), "l"(__cvta_generic_to_global(from)), "n"(sizeof(Word))
                 : "memory");
  } else {
    memcpy(to, from, sizeof(Word));
  }
#else
  memcpy(__builtin_assume_aligned(to, sizeof(Word)), __builtin_assume_aligned(from, sizeof(Word)),
         sizeof(Word));
#endif
}

/// Makes one group of the copies that this thread has started since the last call.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" : : : "memory");
#endif
}

/// Waits for all of this thread's groups but the last `Pending`.
template <int Pending>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
#endif
}

// Device-scope accesses, for global memory that other blocks write while the kernel runs.

__device__ __forceinline__ unsigned long long load_relaxed(const unsigned long long* address) {
  unsigned long long value = 0;
  asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];"
               : "=l"(value)
               : "l"(__cvta_generic_to_global(address))
               : "memory");
  return value;
}

__device__ __forceinline__ unsigned long long load_acquire(const unsigned long long* address) {
  unsigned long long value = 0;
  asm volatile("ld.acquire.gpu.global.b64 %0, [%1];"
               : "=l"(value)
               : "l"(__cvta_generic_to_global(address))
               : "memory");
  return value;
}

__device__ __forceinline__ void store_relaxed(unsigned long long* address,
                                              unsigned long long value) {
  asm volatile("st.relaxed.gpu.global.b64 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "l"(value)
               : "memory");
}

/// An atomic add that returns the old value.
__device__ __forceinline__ unsigned long long add_release(unsigned long long* address,
                                                          unsigned long long amount) {
  unsigned long long old = 0;
  asm volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(__cvta_generic_to_global(address)), "l"(amount)
               : "memory");
  return old;
}

// Atomic additions that return nothing. In a kernel that has a fence, the compiler makes
// `atomicAdd` fetch the old value even if it is unused, and scattered additions then take 40%
// longer.

__device__ __forceinline__ void add_relaxed(unsigned* address, unsigned amount) {
  asm volatile("red.global.add.u32 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "r"(amount)
               : "memory");
}

__device__ __forceinline__ void add_relaxed(unsigned long long* address,
                                            unsigned long long amount) {
  asm volatile("red.global.add.u64 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "l"(amount)
               : "memory");
}

__device__ __forceinline__ void add_relaxed(float* address, float amount) {
  asm volatile("red.global.add.f32 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "f"(amount)
               : "memory");
}

__device__ __forceinline__ void add_relaxed(double* address, double amount) {
  asm volatile("red.global.add.f64 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "d"(amount)
               : "memory");
}

/// Stores two 64-bit words with one instruction. Each word is atomic, but the pair is not.
template <class Pair>
__device__ __forceinline__ void store_pair(Pair* address, Pair value) {
  asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};"
               :
               : "l"(__cvta_generic_to_global(address)), "l"(value.first), "l"(value.second)
               : "memory");
}

__device__ __forceinline__ void fence_for_device() {
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
}

// System-scope accesses, for mapped host memory that the host uses while the kernel runs.

/// Loads two 64-bit words with one instruction. Each word is atomic, but the pair is not.
template <class Pair>
__device__ __forceinline__ Pair load_pair(const Pair* address) {
  Pair value{};
  asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
               : "=l"(value.first), "=l"(value.second)
               : "l"(__cvta_generic_to_global(address))
               : "memory");
  return value;
}

/// Upgrades an earlier relaxed load of `address` to an acquire. ptxas drops the unused load, and
/// emits only the invalidation of L1.
__device__ __forceinline__ void upgrade_to_acquire(const unsigned long long* address) {
  asm volatile("{ .reg .b64 unused; ld.acquire.sys.global.b64 unused, [%0]; }"
               :
               : "l"(__cvta_generic_to_global(address))
               : "memory");
}

__device__ __forceinline__ void store_to_host(unsigned long long* address,
                                              unsigned long long value) {
  asm volatile("st.relaxed.sys.global.b64 [%0], %1;"
               :
               : "l"(__cvta_generic_to_global(address)), "l"(value)
               : "memory");
}

/// A fence that makes the following `store_to_host` a release.
__device__ __forceinline__ void release_to_host() {
  asm volatile("fence.acq_rel.sys;" : : : "memory");
}

/// A sequentially consistent fence: it also orders an earlier store before a later load.
__device__ __forceinline__ void fence_for_host() { __threadfence_system(); }

/// The time in ticks of 1,024 ns. It wraps after 73 minutes.
__device__ __forceinline__ unsigned ticks() {
  unsigned long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return static_cast<unsigned>(nanoseconds >> 10);
}

/// After this many polls, about half a second, a wait for another block counts as stalled.
inline constexpr unsigned polls_until_stalled = 1U << 20;

/// Spins on the clock, since `__nanosleep` may take anything from zero to twice the requested time.
__device__ __forceinline__ void pause_for(unsigned cycles) {
  for (const auto start = static_cast<unsigned>(clock());
       static_cast<unsigned>(clock()) - start < cycles;)
    continue;
}

// Programmatic dependent launch, from Hopper on. In any other launch these two do nothing.

/// Lets the next kernel of the stream start, once every block has called this or has ended.
__device__ __forceinline__ void allow_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until the previous kernel of the stream has ended, and its writes are visible.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

/// Ends the thread as if it had returned from the kernel. Unlike a trap, this raises no error.
__device__ __forceinline__ void exit_thread() { asm volatile("exit;" : : : "memory"); }

/// A device assertion that does not depend on NDEBUG. The host prints the message, and gets
/// `cudaErrorAssert`. Unlike `printf`, it needs no stack frame.
__device__ __forceinline__ void fail([[maybe_unused]] const char* message) {
#ifdef __CUDACC_RTC__
  __assertfail(message, "onchip", 0, "", 1);
#elif defined(__CUDA_ARCH__) && defined(__GNUC__)
  __assert_fail(message, "onchip", 0, "");
#else
  __trap();
#endif
}

}  // namespace onchip::detail
