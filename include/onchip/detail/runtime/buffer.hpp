// Device memory with one owner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>
#include <utility>

namespace onchip::detail {

/// By default the memory is from `cudaMalloc`. `cudaFree` waits for the kernels of all streams and
/// needs none, so nothing can be freed under a kernel, and any stream may be destroyed first.
///
/// Memory from a user's allocator, and memory that a graph allocates, is freed on `stream()`.
class buffer {
 public:
  buffer() = default;

  buffer(std::size_t bytes, cudaStream_t stream, const allocator_ref& allocator)
      : allocator_(allocator),
        stream_ordered_(capture_id(stream) != 0 || !allocator.is_default()),
        data_(stream_ordered_ ? allocator.allocate(bytes, stream) : allocate_now(bytes)),
        bytes_(bytes),
        stream_(stream) {}

  buffer(buffer&& other) noexcept { swap(other); }

  buffer& operator=(buffer&& other) noexcept {
    buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~buffer() {
    if (data_ == nullptr || !home_.is_alive()) return;
    const context_scope there(home_);
    if (stream_ordered_ || behind_stuck_kernel_) {
      allocator_.deallocate(data_, bytes_, stream_);
    } else {
      const relaxed_capture allowed;
      (void)cudaFree(data_);  // a failure stays for cudaGetLastError
    }
  }

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] const allocator_ref& allocator() const { return allocator_; }
  [[nodiscard]] bool is_stream_ordered() const { return stream_ordered_; }
  [[nodiscard]] bool is_behind_stuck_kernel() const { return behind_stuck_kernel_; }
  [[nodiscard]] const context& home() const { return home_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void set_stream(cudaStream_t stream) {
    stream_ = stream;
    behind_stuck_kernel_ = false;
  }

  /// For a kernel that may never end, which the destructor must not wait for. `cudaFreeAsync` also
  /// takes memory from `cudaMalloc`.
  void free_behind(cudaStream_t stuck) {
    stream_ = stuck;
    behind_stuck_kernel_ = true;
  }

 private:
  static void* allocate_now(std::size_t bytes) {
    const relaxed_capture allowed;
    void* memory = nullptr;
    check_allocation(cudaMalloc(&memory, bytes), bytes);
    return memory;
  }

  void swap(buffer& other) noexcept {
    std::swap(allocator_, other.allocator_);
    std::swap(stream_ordered_, other.stream_ordered_);
    std::swap(behind_stuck_kernel_, other.behind_stuck_kernel_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(stream_, other.stream_);
    std::swap(home_, other.home_);
  }

  allocator_ref allocator_;
  bool stream_ordered_ = false;
  bool behind_stuck_kernel_ = false;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  context home_;
};

/// Hands out aligned pieces of one allocation. Without memory it only counts the bytes to allocate.
class suballocator {
 public:
  explicit suballocator(void* memory = nullptr) : memory_(static_cast<char*>(memory)) {}

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t line = 128;
    constexpr std::size_t alignment = alignof(T) > line ? alignof(T) : line;
    const std::size_t start = used_;
    used_ += alignment + count * sizeof(T);
    if (memory_ == nullptr) return nullptr;
    const std::size_t gap = (0 - reinterpret_cast<std::uintptr_t>(memory_ + start)) % alignment;
    return reinterpret_cast<T*>(memory_ + start + gap);
  }

  [[nodiscard]] std::size_t bytes() const { return used_; }

 private:
  char* memory_;
  std::size_t used_ = 0;
};

}  // namespace onchip::detail
