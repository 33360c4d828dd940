// The device's handle of counters, which also keeps a thread's most frequent bin in registers.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/counters/sums.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// Atomics on one address take turns, and those on floating-point values in shared memory also
/// retry. So a thread that adds to one bin twice in a row takes it for a hot bin, and from then on
/// sums its terms in registers. It passes that sum on when it finds another hot bin, and in the
/// destructor. A copy starts with an empty sum, so a ref can be passed by value.
template <class T, class Store>
class counters_ref {
  using sum = typename Store::sum;
  using value = typename sum::value;

 public:
  using value_type = T;

  /// The optimisation barrier keeps the compiler from computing the column again at each addition.
  __device__ counters_ref(const Store& store, unsigned size, unsigned offset)
      : store_(store), size_(size), offset_(opaque(offset + store.column(), 0)) {}

  __device__ counters_ref(const counters_ref& other)
      : store_(other.store_), size_(other.size_), offset_(other.offset_) {}

  counters_ref& operator=(const counters_ref&) = delete;

  // NOLINTNEXTLINE(performance-noexcept-destructor): a simulated kernel fails by throwing
  __device__ __forceinline__ ~counters_ref() noexcept(false) { pass_on(); }

  [[nodiscard]] __device__ unsigned size() const { return size_; }

  /// Adds 1 to a counter.
  template <class Index>
  __device__ __forceinline__ void add(Index index) const {
    if constexpr (Store::merges_increments) {
      to_store({bin_at(index), 0, 1});
    } else {
      add(index, 1);
    }
  }

  template <class Index, class Weight>
  __device__ __forceinline__ void add(Index index, Weight weight) const {
    static_assert(cuda::std::is_floating_point_v<T> || cuda::std::is_integral_v<Weight>,
                  "onchip: integer counters would drop a weight's fraction. Convert the weight, or "
                  "use counters of float or double");
    const term<value> added = sum::term_of(bin_at(index), weight);
    choose_hot_bin(added, added.bin == last_bin_);
    last_bin_ = added.bin;
    add_term(added);
  }

 private:
  friend struct counters_access;
  template <class, class>
  friend class loaded_counters;

  template <class Index>
  [[nodiscard]] __device__ __forceinline__ unsigned bin_at([[maybe_unused]] Index index) const {
    constexpr bool is_index = !cuda::std::is_floating_point_v<Index>;
    static_assert(is_index, "onchip: write add(index, weight), with an integer index");
    if constexpr (is_index) return detail::checked_index(index, size_);
    if constexpr (!is_index) return 0;
  }

  /// Makes the bin of `next` the hot one if it `repeats`. This also keeps the sum in registers from
  /// overflowing, so at most 16 calls of `add_term` may follow.
  __device__ __forceinline__ void choose_hot_bin(term<value> next, bool repeats) const {
    const bool changes = repeats & !is_hot(next);
    if (!(changes | sum::is_full(hot_.value))) return;
    pass_on();
    if (repeats) hot_ = {next.bin, next.limb, {}};
  }

  __device__ __forceinline__ void add_term(term<value> added) const {
    if (is_hot(added)) {
      hot_.value += added.value;
    } else {
      to_store(added);
    }
  }

  [[nodiscard]] __device__ __forceinline__ bool is_hot(term<value> one) const {
    return (one.bin == hot_.bin) & (one.limb == hot_.limb);
  }

  __device__ __forceinline__ void pass_on() const {
    if (hot_.value != value{}) to_store(hot_);
    hot_.value = {};
  }

  __device__ __forceinline__ void to_store(term<value> added) const {
    store_.add(added, Store::on_chip ? dynamic_shared() + offset_ : nullptr);
  }

  static constexpr unsigned no_bin = ~0U;

  Store store_;
  unsigned size_;
  unsigned offset_;  // of this thread's copy in dynamic shared memory
  mutable term<value> hot_{no_bin, 0, {}};
  mutable unsigned last_bin_ = no_bin;
};

/// The steps of `add`, for a kernel that checks its own indices, and looks for a hot bin only once
/// in a batch.
struct counters_access {
  template <class Ref>
  __device__ __forceinline__ static void increment(const Ref& ref, unsigned bin) {
    ref.to_store({bin, 0, 1});
  }

  template <class Ref, class Term>
  __device__ __forceinline__ static void choose_hot_bin(const Ref& ref, Term next, bool repeats) {
    ref.choose_hot_bin(next, repeats);
  }

  template <class Ref, class Term>
  __device__ __forceinline__ static void add_term(const Ref& ref, Term added) {
    ref.add_term(added);
  }
};

}  // namespace onchip::detail
