// Type-erased, stream-ordered allocators, from which tables and states get their device memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <type_traits>
#include <utility>

namespace onchip {

/// Calls `cudaMallocAsync` and `cudaFreeAsync`, without invalidating a capture on another stream.
struct pool_allocator {
  [[nodiscard]] static void* allocate(std::size_t bytes, stream_ref stream) {
    const detail::relaxed_capture allowed;
    void* memory = nullptr;
    detail::check_allocation(cudaMallocAsync(&memory, bytes, stream), bytes);
    return memory;
  }

  static void deallocate(void* memory, std::size_t /*bytes*/, stream_ref stream) {
    const detail::relaxed_capture allowed;
    (void)cudaFreeAsync(memory, stream);  // cudaGetLastError reports a failure
  }
};

namespace detail {

template <class T, class = void>
inline constexpr bool is_allocator = false;
template <class T>
inline constexpr bool is_allocator<
    T, std::void_t<decltype(std::declval<T&>().allocate(std::size_t{}, cudaStream_t{}))>> = true;

/// Detects the interface of `cuda::mr` and RMM.
template <class T, class = void>
inline constexpr bool is_memory_resource = false;
template <class T>
inline constexpr bool is_memory_resource<T, std::void_t<decltype(std::declval<T&>().allocate(
                                                cudaStream_t{}, std::size_t{}, std::size_t{}))>> =
    true;

/// Type-erases both interfaces. `allocator_ref` counts the references, and the last one deletes it.
class erased_allocator {
 public:
  virtual ~erased_allocator() = default;
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) = 0;

  std::atomic<unsigned> references{1};
};

/// `Stored` is a reference to the user's allocator, or a value if the user passed a temporary.
template <class Stored>
class allocator_adapter final : public erased_allocator {
 public:
  explicit allocator_adapter(Stored&& allocator) : allocator_(std::forward<Stored>(allocator)) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    if constexpr (is_resource) return allocator_.allocate(stream, bytes, alignment);
    if constexpr (!is_resource) return allocator_.allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) override {
    if constexpr (is_resource) allocator_.deallocate(stream, memory, bytes, alignment);
    if constexpr (!is_resource) allocator_.deallocate(memory, bytes, stream);
  }

 private:
  static constexpr bool is_resource = is_memory_resource<Stored>;
  static constexpr std::size_t alignment = 256;  // that of cudaMalloc, and the default of RMM

  Stored allocator_;
};

}  // namespace detail

/// Refers to a stream-ordered allocator. That is a memory resource of `cuda::mr` or RMM, or a class
/// with these:
///
///     void* allocate(std::size_t bytes, cudaStream_t stream);  // aligned to 16 bytes, or throws
///     void deallocate(void* memory, std::size_t bytes, cudaStream_t stream);
///
/// A temporary is moved into the reference. Any other allocator must outlive its allocations.
class allocator_ref {
 public:
  /// The default. A table or state then uses `cudaMalloc`, except during capture. `allocate` and
  /// `deallocate` below use `pool_allocator`.
  allocator_ref() = default;

  template <class Allocator,
            std::enable_if_t<!std::is_same_v<std::decay_t<Allocator>, allocator_ref>, int> = 0,
            std::enable_if_t<
                detail::is_allocator<Allocator> || detail::is_memory_resource<Allocator>, int> = 0>
  allocator_ref(Allocator&& allocator)
      : erased_(new detail::allocator_adapter<Allocator>(std::forward<Allocator>(allocator))) {}

  allocator_ref(const allocator_ref& other) noexcept : erased_(other.erased_) {
    if (erased_ != nullptr) ++erased_->references;
  }

  allocator_ref& operator=(allocator_ref other) noexcept {
    std::swap(erased_, other.erased_);
    return *this;
  }

  ~allocator_ref() {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDelete): the analyser ignores the reference count
    if (erased_ != nullptr && --erased_->references == 0) delete erased_;
  }

  [[nodiscard]] bool is_default() const { return erased_ == nullptr; }

  [[nodiscard]] void* allocate(std::size_t bytes, stream_ref stream) const {
    return is_default() ? pool_allocator::allocate(bytes, stream)
                        : erased_->allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, stream_ref stream) const noexcept {
    is_default() ? pool_allocator::deallocate(memory, bytes, stream)
                 : erased_->deallocate(memory, bytes, stream);
  }

 private:
  detail::erased_allocator* erased_ = nullptr;
};

}  // namespace onchip
