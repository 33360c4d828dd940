// Counters with a placement, as a kernel's argument: their argument trait, and `load`.
#pragma once

#include <onchip/detail/counters/privatise.cuh>
#include <onchip/detail/counters/ref.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/loadable.cuh>

namespace onchip::detail {

/// What `load` returns in a user's own kernel. Its destructor is the epilogue, so every path out of
/// the kernel flushes.
template <class T, class Store>
class loaded_counters {
 public:
  using value_type = T;

  __device__ loaded_counters(private_counters<Store> block, unsigned size, unsigned threads)
      : ref_(block.store, size, block.store_offset()), block_(block), threads_(threads) {}

  __device__ loaded_counters(loaded_counters&& other) noexcept
      : ref_(other.ref_), block_(other.block_), threads_(other.threads_) {
    other.ref_.pass_on();
    other.threads_ = 0;
  }

  // A copy could outlive the flush, and lose its additions.
  loaded_counters(const loaded_counters&) = delete;  // pass a reference, or bins.ref()
  loaded_counters& operator=(const loaded_counters&) = delete;

  // NOLINTNEXTLINE(performance-noexcept-destructor): a simulated kernel fails by throwing
  __device__ __forceinline__ ~loaded_counters() noexcept(false) {
    ref_.pass_on();
    if constexpr (Store::on_chip) {
      if (threads_ != 0) block_.template flush_when_last<true>(threads_);
    }
  }

  [[nodiscard]] __device__ unsigned size() const { return ref_.size(); }

  template <class Index, class... Weight>
  __device__ __forceinline__ void add(Index index, Weight... weight) const {
    ref_.add(index, weight...);
  }

  /// What `launch` would give a functor, to pass by value. It must not outlive this object.
  [[nodiscard]] __device__ counters_ref<T, Store> ref() const& { return ref_; }
  void ref() const&& = delete;

 private:
  counters_ref<T, Store> ref_;
  private_counters<Store> block_;
  unsigned threads_;  // that have loaded the counters; 0 after a move
};

/// What `counters_view::in` returns. It owns nothing.
template <class T, class Store, class Place = void>
class placed_counters
    : public loadable<placed_counters<T, Store, Place>, loaded_counters<T, Store>, Store::on_chip> {
 public:
  using placement = Place;
  using ref = counters_ref<T, Store>;

  __host__ __device__ placed_counters(const Store& store, unsigned size)
      : store_(store), size_(size) {}

  template <class Index, class... Weight>
  __device__ void add(Index /*index*/, Weight... /*weight*/) const {
    static_assert(sizeof(Index) == 0,
                  "onchip: a kernel of your own adds to counters through what placed.load() "
                  "returns");
  }

 private:
  friend loadable<placed_counters, loaded_counters<T, Store>, Store::on_chip>;
  friend loadable_argument<placed_counters>;
  friend argument<placed_counters>;

  [[nodiscard]] __host__ __device__ constexpr footprint shared_footprint() const {
    return private_counters<Store>::footprint_of(store_);
  }

  [[nodiscard]] __device__ const void* global_address() const { return store_.global.totals; }

  [[nodiscard]] __device__ private_counters<Store> at(unsigned offset) const {
    return {store_, offset};
  }

  template <bool Coherent>
  __device__ __forceinline__ void stage(thread_group clearers, unsigned offset) const {
    at(offset).clear(clearers);
  }

  [[nodiscard]] __device__ __forceinline__ ref bind(unsigned offset) const {
    return {store_, size_, at(offset).store_offset()};
  }

  [[nodiscard]] __device__ __forceinline__ loaded_counters<T, Store> loaded(unsigned offset) const {
    return {at(offset), size_, Store::on_chip ? count_running_threads() : 0};
  }

  Store store_;
  unsigned size_;
};

template <class T, class Store, class Place>
struct argument<placed_counters<T, Store, Place>>
    : loadable_argument<placed_counters<T, Store, Place>> {
  static constexpr bool accumulates = true;

  template <bool AfterBarrier, class Parameter>
  __device__ __forceinline__ static void epilogue([[maybe_unused]] const Parameter& packed) {
    if constexpr (Store::on_chip) {
      const private_counters<Store> block = packed.value.at(packed.offset);
      AfterBarrier ? block.flush_after_barrier()
                   : block.template flush_when_last<false>(thread_count());
    }
  }
};

}  // namespace onchip::detail
