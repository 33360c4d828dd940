// The refs: the device-side accessors of a table, one class for each way to store it.
//
// Each has `value_type`, `size()` and `operator[]` for the user. The rest is for the classes
// `placed` and `staged`: a constructor and `stages`, which says whether the entries are copied into
// shared memory. If so, `footprint_of` sizes the copy, `stage` makes it, and `read` reads it.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/banks.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/readers.cuh>
#include <onchip/detail/shared/staging.cuh>

namespace onchip::detail {

/// A table's entry type and size. A static size takes no storage.
template <class T, size_t N>
class table_shape {
 public:
  using value_type = T;
  table_shape() = default;
  __host__ __device__ constexpr explicit table_shape(unsigned /*size*/) {}
  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }
};

template <class T>
class table_shape<T, cuda::std::dynamic_extent> {
 public:
  using value_type = T;
  table_shape() = default;
  __host__ __device__ constexpr explicit table_shape(unsigned size) : size_(size) {}
  [[nodiscard]] __host__ __device__ constexpr unsigned size() const { return size_; }

 private:
  unsigned size_;
};

/// Reads the entries where they already are.
template <class T, size_t N, class Reader>
class direct_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = false;

  __device__ direct_ref(unsigned size, Reader reader) : table_shape<T, N>(size), reader_(reader) {}

  template <class Index>
  __device__ __forceinline__ read_value<T> operator[](Index index) const {
    return reader_.entry(detail::checked_index(index, this->size()));
  }

 private:
  friend struct coherent<direct_ref>;

  Reader reader_;
};

/// Bypasses the non-coherent read-only cache, for a kernel that may itself write the table.
template <class T, size_t N>
struct coherent<direct_ref<T, N, global_reader<T>>> {
  __device__ __forceinline__ static direct_ref<T, N, global_reader<T>> of(
      direct_ref<T, N, global_reader<T>>&& ref) {
    ref.reader_.coherent = true;
    return ref;
  }
};

/// Reads one copy in shared memory. It holds an offset and adds the base at each read: a pointer
/// would lose its address space in a function that is not inlined, and LDS would become generic LD.
template <class T, size_t N>
class shared_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = true;

  __host__ __device__ static constexpr footprint footprint_of(size_t size) {
    return {size * sizeof(T), widest_load};
  }

  template <class Reader>
  __device__ __forceinline__ static void stage(thread_group copiers, void* to, Reader from,
                                               unsigned size) {
    detail::stage_once(copiers, to, from, size);
  }

  /// The offset is already aligned. Rounding proves that to the compiler, which can then vectorise.
  __device__ shared_ref(unsigned size, unsigned offset)
      : table_shape<T, N>(size), offset_(offset / widest_load * widest_load) {}

  template <class Index>
  __device__ __forceinline__ read_value<T> operator[](Index index) const {
    return read(dynamic_shared(), detail::checked_index(index, this->size()));
  }

  [[nodiscard]] __device__ __forceinline__ T read(const unsigned char* base, unsigned i) const {
    const auto* words =
        reinterpret_cast<const word<sizeof(T)>*>(base + (offset_ + i * unsigned{sizeof(T)}));
    return assemble<T>([words](unsigned k) { return words[k]; });
  }

 private:
  unsigned offset_;
};

/// Reads this lane's copy, of several that are interleaved in shared memory; see shared/banks.cuh.
template <class T, size_t N, unsigned Copies>
class replicated_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = true;

  __host__ __device__ static constexpr footprint footprint_of(size_t size) {
    return {replicas(sizeof(T), static_cast<unsigned>(size), Copies).bytes(), widest_load};
  }

  template <class Reader>
  __device__ __forceinline__ static void stage(thread_group copiers, void* to, Reader from,
                                               unsigned size) {
    stage_replicas<Copies>(copiers, to, from, size);
  }

  __device__ replicated_ref(unsigned size, unsigned offset)
      : table_shape<T, N>(size),
        offset_(offset),
        column_(replicas(sizeof(T), size, Copies).column(lane_id())) {}

  template <class Index>
  __device__ __forceinline__ read_value<T> operator[](Index index) const {
    return read(dynamic_shared(), detail::checked_index(index, this->size()));
  }

  [[nodiscard]] __device__ __forceinline__ T read(const unsigned char* base, unsigned i) const {
    const replicas shape(sizeof(T), this->size(), Copies);
    const unsigned scaled = i * shape.stride();
    // The forms agree unless small entries are packed into words. The second is one instruction;
    // adding `offset_` last would take two before sm_90, or in a function that is not inlined.
    const unsigned at =
        may_pack ? offset_ + ((scaled & shape.mask()) | column_) : (offset_ + column_) + scaled;
    return assemble<T>([&](unsigned row) {
      return *reinterpret_cast<const word<load_bytes>*>(base + (at + row * shape.row_bytes()));
    });
  }

 private:
  static constexpr unsigned load_bytes =
      sizeof(T) <= 2 ? sizeof(T) : replicas(sizeof(T), 1, Copies).slot_bytes();
  static constexpr bool may_pack = replicas(sizeof(T), static_cast<unsigned>(N), Copies).packed();

  unsigned offset_;
  unsigned column_;  // the byte offset of this lane's copy from the first copy
};

}  // namespace onchip::detail
