// Where owners get their device memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>
#include <type_traits>
#include <utility>

namespace onchip {

/// `cudaMallocAsync` and `cudaFreeAsync`. It leaves captures of other streams alone.
struct pool_allocator {
  [[nodiscard]] static void* allocate(std::size_t bytes, cudaStream_t stream) {
    const detail::relaxed_capture allowed;
    void* memory = nullptr;
    detail::check_allocation(cudaMallocAsync(&memory, bytes, stream), bytes);
    return memory;
  }

  static void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t stream) {
    const detail::relaxed_capture allowed;
    (void)cudaFreeAsync(memory, stream);  // a failure stays for cudaGetLastError
  }
};

namespace detail {

template <class T, class = void>
inline constexpr bool is_allocator = false;
template <class T>
inline constexpr bool is_allocator<
    T, std::void_t<decltype(std::declval<T&>().allocate(std::size_t{}, cudaStream_t{}))>> = true;

/// The interface of `cuda::mr` and RMM.
template <class T, class = void>
inline constexpr bool is_memory_resource = false;
template <class T>
inline constexpr bool is_memory_resource<T, std::void_t<decltype(std::declval<T&>().allocate(
                                                cudaStream_t{}, std::size_t{}, std::size_t{}))>> =
    true;

/// Either interface behind one type. The last `allocator_ref` to it deletes it.
class erased_allocator {
 public:
  virtual ~erased_allocator() = default;
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) = 0;

  std::atomic<unsigned> references{1};
};

/// `Held` is a reference to the user's allocator, or its type if that was a temporary.
template <class Held>
class held_allocator final : public erased_allocator {
 public:
  explicit held_allocator(Held&& given) : held_(std::forward<Held>(given)) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) override {
    if constexpr (is_resource) return held_.allocate(stream, bytes, alignment);
    if constexpr (!is_resource) return held_.allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) override {
    if constexpr (is_resource) held_.deallocate(stream, memory, bytes, alignment);
    if constexpr (!is_resource) held_.deallocate(memory, bytes, stream);
  }

 private:
  static constexpr bool is_resource = is_memory_resource<Held>;
  static constexpr std::size_t alignment = 256;  // that of cudaMalloc, and the default of RMM

  Held held_;
};

}  // namespace detail

/// Refers to a stream-ordered allocator. That is a memory resource of `cuda::mr` or RMM, or a class
/// with these:
///
///     void* allocate(std::size_t bytes, cudaStream_t stream);  // aligned to 16 bytes, or throws
///     void deallocate(void* memory, std::size_t bytes, cudaStream_t stream);
///
/// A temporary is kept. Any other allocator must outlive whatever it allocates.
class allocator_ref {
 public:
  /// An owner that gets this one uses `cudaMalloc`. Called directly, it is a `pool_allocator`.
  allocator_ref() = default;

  template <class Allocator,
            std::enable_if_t<!std::is_same_v<std::decay_t<Allocator>, allocator_ref>, int> = 0,
            std::enable_if_t<
                detail::is_allocator<Allocator> || detail::is_memory_resource<Allocator>, int> = 0>
  allocator_ref(Allocator&& allocator)
      : given_(new detail::held_allocator<Allocator>(std::forward<Allocator>(allocator))) {}

  allocator_ref(const allocator_ref& other) noexcept : given_(other.given_) {
    if (given_ != nullptr) ++given_->references;
  }

  allocator_ref& operator=(allocator_ref other) noexcept {
    std::swap(given_, other.given_);
    return *this;
  }

  ~allocator_ref() {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDelete): it does not follow the count
    if (given_ != nullptr && --given_->references == 0) delete given_;
  }

  [[nodiscard]] bool is_default() const { return given_ == nullptr; }

  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t stream) const {
    return is_default() ? pool_allocator::allocate(bytes, stream) : given_->allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) const noexcept {
    is_default() ? pool_allocator::deallocate(memory, bytes, stream)
                 : given_->deallocate(memory, bytes, stream);
  }

 private:
  detail::erased_allocator* given_ = nullptr;
};

}  // namespace onchip
