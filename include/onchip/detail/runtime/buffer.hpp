// An owning buffer of device memory, and a suballocator that divides it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <utility>

namespace onchip::detail {

/// By default the memory is from `cudaMalloc`. `cudaFree` waits for the kernels of all streams and
/// takes no stream, so memory in use is never freed, and any stream may be destroyed first.
///
/// Memory from a user's allocator, and memory that a graph allocates, is freed on `stream()`.
class buffer {
 public:
  buffer() = default;

  buffer(std::size_t bytes, cudaStream_t stream, const allocator_ref& allocator)
      : allocator_(allocator),
        stream_ordered_(capture_id(stream) != 0 || !allocator.is_default()),
        data_(stream_ordered_ ? allocator.allocate(bytes, stream) : allocate_synchronously(bytes)),
        bytes_(bytes),
        stream_(stream) {}

  buffer(buffer&& other) noexcept { swap(other); }

  buffer& operator=(buffer&& other) noexcept {
    buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~buffer() {
    if (data_ == nullptr || !context_.is_alive()) return;
    const context_scope scope(context_);
    if (stream_ordered_ || frees_after_stream_) {
      allocator_.deallocate(data_, bytes_, stream_);
    } else {
      const relaxed_capture relaxed;
      (void)cudaFree(data_);  // cudaGetLastError reports a failure
    }
  }

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] const allocator_ref& allocator() const { return allocator_; }
  [[nodiscard]] bool is_stream_ordered() const { return stream_ordered_; }
  [[nodiscard]] bool frees_after_stream() const { return frees_after_stream_; }
  [[nodiscard]] const context& owning_context() const { return context_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void set_stream(cudaStream_t stream) {
    stream_ = stream;
    frees_after_stream_ = false;
  }

  /// Makes the destructor free in stream order on `stuck`, and so not wait for a kernel there that
  /// may never end. `cudaFreeAsync` also accepts memory from `cudaMalloc`.
  void free_after_stream(cudaStream_t stuck) {
    stream_ = stuck;
    frees_after_stream_ = true;
  }

 private:
  static void* allocate_synchronously(std::size_t bytes) {
    const relaxed_capture relaxed;
    void* memory = nullptr;
    check_allocation(cudaMalloc(&memory, bytes), bytes);
    return memory;
  }

  void swap(buffer& other) noexcept {
    std::swap(allocator_, other.allocator_);
    std::swap(stream_ordered_, other.stream_ordered_);
    std::swap(frees_after_stream_, other.frees_after_stream_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(stream_, other.stream_);
    std::swap(context_, other.context_);
  }

  allocator_ref allocator_;
  bool stream_ordered_ = false;
  bool frees_after_stream_ = false;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  context context_;
};

/// Divides one allocation into aligned arrays. With a null pointer it only counts the bytes needed.
class suballocator {
 public:
  explicit suballocator(void* memory = nullptr) : memory_(static_cast<char*>(memory)) {}

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t cache_line = 128;
    constexpr std::size_t alignment = alignof(T) > cache_line ? alignof(T) : cache_line;
    const std::size_t start = used_;
    used_ += alignment + count * sizeof(T);
    if (memory_ == nullptr) return nullptr;
    const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(memory_ + start)) % alignment;
    return reinterpret_cast<T*>(memory_ + start + padding);
  }

  [[nodiscard]] std::size_t bytes() const { return used_; }

 private:
  char* memory_;
  std::size_t used_ = 0;
};

}  // namespace onchip::detail
