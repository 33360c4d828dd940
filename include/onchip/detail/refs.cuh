// What a kernel reads a table through, one class for each memory space.
//
// All have the same shape: `value_type`, `size()` and `operator[]` for the user, and for `placed`
// a constructor, `stages` and, where that is true, `footprint_of` and `stage`.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/banks.hpp>
#include <onchip/detail/bounds.cuh>
#include <onchip/detail/packer.cuh>
#include <onchip/detail/staging.cuh>
#include <onchip/detail/words.cuh>

namespace onchip::detail {

/// A table's entry type and size. A static size takes no storage.
template <class T, size_t N>
class table_shape {
 public:
  using value_type = T;
  __host__ __device__ constexpr explicit table_shape(unsigned /*size*/) {}
  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }
};

template <class T>
class table_shape<T, cuda::std::dynamic_extent> {
 public:
  using value_type = T;
  __host__ __device__ constexpr explicit table_shape(unsigned size) : size_(size) {}
  [[nodiscard]] __host__ __device__ constexpr unsigned size() const { return size_; }

 private:
  unsigned size_;
};

/// Reads where the entries already are: in kernel parameters, or in global memory through the
/// read-only path.
template <class T, size_t N, bool Global>
class direct_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = false;

  __device__ direct_ref(const T* entries, unsigned size, unsigned /*offset*/)
      : table_shape<T, N>(size), entries_(entries) {}

  template <class Index>
  __device__ __forceinline__ T operator[](Index index) const {
    const auto* words = reinterpret_cast<const word<sizeof(T)>*>(
        entries_ + detail::checked_index(index, this->size()));
    return assemble<T>([words](unsigned k) {
      if constexpr (Global) return load_read_only(words + k);
      if constexpr (!Global) return words[k];
    });
  }

 private:
  const T* entries_;
};

/// Shared refs hold an offset and add the base at each read. A pointer would lose its memory space
/// in a function that is not inlined, and the reads would become generic loads.
template <class T, size_t N>
class shared_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = true;

  __host__ __device__ static constexpr footprint footprint_of(unsigned size) {
    return {size * sizeof(T), widest_load};
  }

  __device__ static void stage(const T* entries, unsigned size, unsigned offset) {
    detail::stage_once(shared_at<unsigned char>(offset), entries, size);
  }

  __device__ shared_ref(const T* /*entries*/, unsigned size, unsigned offset)
      : table_shape<T, N>(size), offset_(offset) {}

  template <class Index>
  __device__ __forceinline__ T operator[](Index index) const {
    const unsigned at = offset_ + detail::checked_index(index, this->size()) * unsigned{sizeof(T)};
    return assemble<T>([at](unsigned k) { return shared_at<const word<sizeof(T)>>(at)[k]; });
  }

 private:
  unsigned offset_;
};

template <class T, size_t N, unsigned Copies>
class replicated_ref : public table_shape<T, N> {
 public:
  static constexpr bool stages = true;

  __host__ __device__ static constexpr footprint footprint_of(unsigned size) {
    return {replicas(sizeof(T), size, Copies).bytes(), widest_load};
  }

  __device__ static void stage(const T* entries, unsigned size, unsigned offset) {
    stage_replicas<Copies>(shared_at<unsigned char>(offset), entries, size);
  }

  __device__ replicated_ref(const T* /*entries*/, unsigned size, unsigned offset)
      : table_shape<T, N>(size),
        offset_(offset),
        column_(replicas(sizeof(T), size, Copies).column(thread_rank())) {}

  template <class Index>
  __device__ __forceinline__ T operator[](Index index) const {
    const replicas shape(sizeof(T), this->size(), Copies);
    const unsigned scaled = detail::checked_index(index, this->size()) * shape.stride();
    // The two forms are equal where nothing is packed. The second is one instruction.
    const unsigned at =
        may_pack ? offset_ + ((scaled & shape.mask()) | column_) : (offset_ + column_) + scaled;
    return assemble<T>([&](unsigned row) {
      return *shared_at<const word<load_bytes>>(at + row * shape.row_bytes());
    });
  }

 private:
  static constexpr unsigned load_bytes =
      sizeof(T) <= 2 ? sizeof(T) : replicas(sizeof(T), 1, Copies).slot_bytes();
  static constexpr bool may_pack = replicas(sizeof(T), static_cast<unsigned>(N), Copies).packed();

  unsigned offset_;
  unsigned column_;
};

}  // namespace onchip::detail
