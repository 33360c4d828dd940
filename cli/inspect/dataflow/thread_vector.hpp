// Vectors with a number for each thread of a block. They are interned, and so compare by address.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <map>
#include <unordered_map>
#include <vector>

#include "advise/bank_model.hpp"
#include "inspect/block_shape.hpp"

namespace onchip::cli::dataflow {

/// A bit for each lane of each warp.
using thread_set = std::array<std::uint32_t, max_block_threads / warp_size>;

/// Arithmetic on words wraps. An instruction that needs a sign reinterprets the bits.
using word = std::uint64_t;

inline word hash_of(std::initializer_list<word> parts) {
  word hash = 0x243F6A8885A308D3;
  for (const word part : parts) {
    hash = (hash ^ part) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  }
  return hash | 1;
}

struct thread_vector {
  std::vector<word> of;
  word hash = 0;
  mutable bool grouped = false;  ///< whether `groups` has been computed
  mutable const thread_vector* groups = nullptr;
};

/// Owns the vectors. A null vector is 0 in every thread. *Groups* are a vector that partitions each
/// warp, by giving each thread the first lane with the same value. Null groups mean warp-uniform.
class vector_pool {
 public:
  /// Rounds up to whole warps.
  explicit vector_pool(unsigned threads)
      : scratch_((std::size_t{threads} + warp_size - 1) / warp_size * warp_size) {}

  [[nodiscard]] unsigned threads() const { return static_cast<unsigned>(scratch_.size()); }

  /// Whether the vectors take so much memory that the caller should fall back to divergent values.
  [[nodiscard]] bool full() const { return all_.size() * threads() > (1U << 23); }

  /// `of_thread` must not call `make` itself, since there is only one scratch vector.
  template <class Function>
  const thread_vector* make(Function of_thread) {
    for (unsigned t = 0; t < threads(); ++t) scratch_[t] = of_thread(t);
    return intern();
  }

  const thread_vector* groups_of(const thread_vector* values) {
    if (values == nullptr) return nullptr;
    if (!values->grouped) {
      values->grouped = true;
      values->groups = make([&](unsigned t) {
        const word* const warp = &values->of[t - t % warp_size];
        word first = 0;
        while (warp[first] != values->of[t]) ++first;
        return first;
      });
    }
    return values->groups;
  }

  /// The common refinement of two partitions: lanes share a group only if they do in both.
  const thread_vector* meet(const thread_vector* groups, const thread_vector* others) {
    if (groups == nullptr || groups == others) return others;
    if (others == nullptr) return groups;
    const auto [entry, is_new] = meets_.try_emplace({groups, others});
    if (is_new) {
      entry->second =
          groups_of(make([&](unsigned t) { return groups->of[t] * warp_size + others->of[t]; }));
    }
    return entry->second;
  }

 private:
  const thread_vector* intern() {
    word hash = 0;
    word any = 0;
    for (const word value : scratch_) {
      hash = (std::rotl(hash, 7) ^ value) + 0x9E3779B97F4A7C15;
      any |= value;
    }
    if (any == 0) return nullptr;
    for (auto [found, end] = by_hash_.equal_range(hash); found != end; ++found) {
      if (found->second->of == scratch_) return found->second;
    }
    thread_vector& made = all_.emplace_back();
    made.of = scratch_;
    made.hash = hash;
    by_hash_.emplace(hash, &made);
    return &made;
  }

  std::vector<word> scratch_;
  std::deque<thread_vector> all_;
  std::unordered_multimap<word, const thread_vector*> by_hash_;
  std::map<std::pair<const thread_vector*, const thread_vector*>, const thread_vector*> meets_;
};

inline word at(const thread_vector* values, unsigned thread) {
  return values != nullptr ? values->of[thread] : 0;
}

inline word hash_of(const thread_vector* values) { return values != nullptr ? values->hash : 0; }

}  // namespace onchip::cli::dataflow
