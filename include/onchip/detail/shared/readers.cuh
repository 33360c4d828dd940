// Readers load a table's entries from one kind of memory, with the widest loads that it allows.
#pragma once

#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// Reads entries that are aligned to `word<Alignment>`. `ReadOnly` loads through the read-only
/// cache, and is valid only for global memory.
template <class T, size_t Alignment, bool ReadOnly>
struct pointer_reader {
  using value_type = T;
  using narrow = word<Alignment>;
  static constexpr unsigned words_per_entry = sizeof(T) / sizeof(narrow);

  const T* data;

  /// Avoids the read-only cache, for memory that the running kernel may write. The flag folds to a
  /// constant after inlining. It is not a template parameter, so that a functor receives the same
  /// `table_ref` type either way.
  bool coherent = false;

  /// Word `k`, counted from the start of entry `i`.
  template <class Word = narrow>
  [[nodiscard]] __device__ __forceinline__ Word word_at(unsigned k, unsigned i = 0) const {
    const Word* address = reinterpret_cast<const Word*>(data + i) + k;
    if constexpr (ReadOnly) return coherent ? *as_global(address) : load_read_only(address);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it assumes that a block's size overflows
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

/// Reads an array that the user declared, which may be in any memory and has only `alignof(T)`.
template <class T>
using array_reader = pointer_reader<T, alignof(T), false>;

/// Reads from a texture object whose texels are the entries' words.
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
