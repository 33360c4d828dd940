// Fetches entries from where they lie, as widely as that memory allows.
#pragma once

#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/core/words.cuh>

namespace onchip::detail {

/// Entries that are known to be aligned to `word<Alignment>`. `ReadOnly` is only for global memory.
template <class T, size_t Alignment, bool ReadOnly>
struct pointer_reader {
  using value_type = T;
  using narrow = word<Alignment>;
  static constexpr unsigned words_per_entry = sizeof(T) / sizeof(narrow);

  const T* data;

  /// Avoids the read-only path, for memory that the running kernel may write. It is a constant
  /// once the reads are inlined, and is no part of the type so that one ref type serves both.
  bool coherent = false;

  /// Word `k`, counted from the start of entry `i`.
  template <class Word = narrow>
  [[nodiscard]] __device__ __forceinline__ Word word_at(unsigned k, unsigned i = 0) const {
    const Word* address = reinterpret_cast<const Word*>(data + i) + k;
    if constexpr (ReadOnly) return coherent ? *as_global(address) : load_read_only(address);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it lets the size of a block overflow
    if constexpr (!ReadOnly) return *address;
  }

  template <class As = T>
  [[nodiscard]] __device__ __forceinline__ As entry(unsigned i) const {
    return assemble<As>([*this, i](unsigned k) { return word_at(k, i); });
  }
};

template <class T>
using global_reader = pointer_reader<T, sizeof(T), true>;

template <class T>
using param_reader = pointer_reader<T, sizeof(T), false>;

/// An array that the user declared: in any memory space, and aligned only as its type is.
template <class T>
using array_reader = pointer_reader<T, alignof(T), false>;

/// A texture object whose texels are the entries' words.
template <class T>
struct texture_reader {
  cudaTextureObject_t texture;

  [[nodiscard]] __device__ __forceinline__ T entry(unsigned i) const {
    return assemble<T>([*this, i](unsigned k) {
      return load_texel<word<sizeof(T)>>(texture, i * words_in<T> + k);
    });
  }
};

}  // namespace onchip::detail
