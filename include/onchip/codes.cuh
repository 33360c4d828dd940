// Codebooks, which decode words of packed 2-bit or 4-bit codes, as in quantised weights.
#pragma once

#include <onchip/detail/codes/byte_planes.cuh>
#include <onchip/detail/codes/code_order.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/shared/banks.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>
#include <onchip/detail/shared/staging.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#endif

namespace onchip {
namespace detail {

#ifdef __CUDACC_RTC__
template <class Values, class T>
inline constexpr bool is_container_of = false;
#else
template <class Values, class T>
inline constexpr bool is_container_of = !std::is_convertible_v<const Values&, const T*> &&
                                        std::is_convertible_v<const Values&, input_values<T>>;
#endif

}  // namespace detail

/// The entries for the codes of one word, packed as in an array. With constant indices it stays in
/// registers, and a copy of it to memory is made of the widest stores.
template <class T, unsigned N>
struct alignas(detail::word<N * sizeof(T)>) decoded {
  unsigned words[N * sizeof(T) / sizeof(unsigned)];

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }

  __device__ __forceinline__ detail::read_value<T> operator[](unsigned i) const {
    return piece<T>(i);
  }

  /// Element `k` of the same bytes, reinterpreted as an array of `half2`, `uint4` or the like. No
  /// value is converted.
  template <class Piece>
  [[nodiscard]] __device__ __forceinline__ detail::read_value<Piece> piece(unsigned k) const {
    static_assert(detail::copies_bitwise<Piece> && sizeof words % sizeof(Piece) == 0,
                  "onchip: the decoded entries are no whole number of such pieces");
    const unsigned first = detail::checked_index(k, N * sizeof(T) / sizeof(Piece)) * sizeof(Piece);
    return detail::assemble<Piece>([&](unsigned part) {
      return words[first / sizeof(unsigned) + part] >> first % sizeof(unsigned) * 8;
    });
  }
};

/// Decodes by byte permutes, with no shared memory and no barrier. Make one on the host and pass it
/// to a kernel by value, or make one in the kernel.
template <class T, unsigned Bits, code_order Order = code_order::low_first>
class codebook {
  static_assert(Bits == 2 || Bits == 4, "onchip: a code has 2 or 4 bits");
  static_assert(detail::copies_bitwise<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4),
                "onchip: a codebook's entries are trivially copyable, and of 1, 2 or 4 bytes");

 public:
  using value_type = T;

  codebook() = default;

  /// From an array or a pointer. On the host, a `__constant__` or `__device__` array is copied
  /// from the device, which blocks.
  template <class Values, cuda::std::enable_if_t<!detail::is_container_of<Values, T>, int> = 0>
  __host__ __device__ __forceinline__ explicit codebook(const Values& values)
      : planes_(planes_of(first_of(values))) {}

#ifndef __CUDACC_RTC__
  /// On the host, from a container or a span. One in device memory is copied too.
  template <class Values, cuda::std::enable_if_t<detail::is_container_of<Values, T>, int> = 0>
  __forceinline__ explicit codebook(const Values& values) : planes_(planes_of_container(values)) {}
#endif

  /// The number of entries.
  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return 1U << Bits; }

  [[nodiscard]] __device__ __forceinline__ decoded<T, 32 / Bits> decode(unsigned codes) const {
    decoded<T, 32 / Bits> entries;
    planes_.template decode<Order>(codes, entries.words);
    return entries;
  }

  /// Deleted, since a 64-bit word would be truncated. Decode 32 bits at a time.
  template <class Wide, cuda::std::enable_if_t<(sizeof(Wide) > sizeof(unsigned)), int> = 0>
  void decode(Wide codes) const = delete;

 private:
  template <class Values>
  __host__ __device__ static const T* first_of(const Values& values) {
    static_assert(cuda::std::is_convertible_v<const Values&, const T*>,
                  "onchip: a codebook takes a T[] or a T* of its own entry type, or on the host a "
                  "container of it. Convert the values");
    static_assert(!cuda::std::is_array_v<Values> || cuda::std::extent_v<Values> == size(),
                  "onchip: a codebook has 4 entries for 2 bits, and 16 for 4 bits");
    if constexpr (cuda::std::is_convertible_v<const Values&, const T*>) return values;
    if constexpr (!cuda::std::is_convertible_v<const Values&, const T*>) return nullptr;
  }

  using planes = detail::byte_planes<sizeof(T), Bits>;

  __host__ __device__ __forceinline__ static planes planes_of(const T* values) {
#ifndef __CUDA_ARCH__
    alignas(T) unsigned char fetched[size() * sizeof(T)];
    if (detail::fetch_if_symbol(detail::find_symbol, fetched, values, sizeof fetched)) {
      return planes(reinterpret_cast<const T*>(fetched));
    }
#endif
    return planes(values);
  }

#ifndef __CUDACC_RTC__
  static planes planes_of_container(detail::input_values<T> values) {
    if (values.size() != size()) {
      throw error(cudaErrorInvalidValue, detail::text("the codebook has ", size(), " entries, but ",
                                                      values.size(), " were given"));
    }
    alignas(T) unsigned char copy[size() * sizeof(T)];
    values.copy_to_host(reinterpret_cast<T*>(copy));
    return planes(reinterpret_cast<const T*>(copy));
  }
#endif

  planes planes_;
};

/// Decodes a whole byte of codes with each lookup, in a replicated table of 32 KB. It must be
/// declared `__shared__`, and every kernel that decodes must call `load`, as with `staged`.
template <class T, unsigned Bits, code_order Order = code_order::low_first>
class staged_codebook : detail::load_check<detail::checked_build> {
 public:
  using value_type = T;

  staged_codebook() = default;

  /// A copy would go to each thread's local memory. Pass a reference.
  staged_codebook(const staged_codebook&) = delete;
  staged_codebook& operator=(const staged_codebook&) = delete;

  /// Builds the table from a `codebook`, or from an array or a pointer in any memory space. Every
  /// thread of the block that has not returned must call it. It has a barrier before and after, so
  /// a loop can load one codebook after another.
  template <class Values>
  __device__ __forceinline__ void load(const Values& values) {
    using chunk = detail::word<detail::widest_load>;
    if (!detail::is_shared(rows_)) detail::fail("a staged codebook is not declared __shared__");
    const detail::thread_group copiers = detail::running_threads();
    const codebook<T, Bits, Order> book(values);  // indexing `values` could need local memory
    const auto chunk_at = [&](unsigned k) {
      const unsigned byte = k / unsigned{row_bytes / sizeof(chunk)};
      const unsigned codes = Order == code_order::split ? detail::split_byte<Bits>(byte) : byte;
      const group entries = book.decode(codes).template piece<group>(0);
      return detail::assemble<chunk>([&](unsigned) { return entries; });
    };
    detail::fill(copiers, reinterpret_cast<chunk*>(detail::as_shared(rows_)), 0,
                 sizeof rows_ / sizeof(chunk), chunk_at);
    this->note_load();
    detail::sync_running_threads();
  }

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return 1U << Bits; }

  [[nodiscard]] __device__ __forceinline__ decoded<T, 32 / Bits> decode(unsigned codes) const {
    constexpr detail::replicas shape(sizeof(group), 256);
    this->expect_load();
    const unsigned char* const rows = detail::as_shared(rows_);
    const unsigned column = shape.column(detail::lane_id());
    if constexpr (Order == code_order::split) codes = detail::unsplit<Bits>(codes);
    return detail::assemble<decoded<T, 32 / Bits>>([=](unsigned k) {
      // One dp4a extracts byte k, multiplies it by the row pitch and adds the lane's column.
      const unsigned at = detail::dot_bytes(codes, row_bytes << 8 * k, column);
      return *reinterpret_cast<const group*>(rows + at);
    });
  }

  template <class Wide, cuda::std::enable_if_t<(sizeof(Wide) > sizeof(unsigned)), int> = 0>
  void decode(Wide codes) const = delete;

 private:
  static constexpr unsigned row_bytes = detail::bank_count * detail::bank_bytes;
  using group = detail::word<8 / Bits * sizeof(T)>;  // the entries for one byte

  alignas(detail::widest_load) unsigned char rows_[256 * row_bytes];
};

}  // namespace onchip
