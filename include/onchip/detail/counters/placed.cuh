// Counters with a placement, as a kernel's argument: their argument trait, and `load`.
#pragma once

#include <onchip/detail/counters/privatise.cuh>
#include <onchip/detail/counters/ref.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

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
  loaded_counters(const loaded_counters&) = delete;  // pass a reference, or the result of ref()
  loaded_counters& operator=(const loaded_counters&) = delete;

  __device__ __forceinline__ ~loaded_counters() {
    ref_.pass_on();
    if constexpr (Store::on_chip) {
      if (threads_ != 0) block_.flush_when_last(threads_);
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
class placed_counters {
 public:
  using placement = Place;
  using ref = counters_ref<T, Store>;

  __host__ __device__ placed_counters(const Store& store, unsigned size)
      : store_(store), size_(size) {}

  /// The dynamic shared memory to launch with. The first `offset` bytes are left to the caller,
  /// and are part of the result.
  [[nodiscard]] __host__ __device__ constexpr size_t shared_bytes(size_t offset = 0) const {
    bump_allocator shared(checked_offset(offset));
    (void)allocate(shared);
    return shared.end();
  }

  /// Every thread of the block that has not returned must call it. For `shared` and `replicated` it
  /// clears the block's counters between two barriers.
  [[nodiscard]] __device__ __forceinline__ loaded_counters<T, Store> load() const {
    if constexpr (Store::on_chip) claim_offset_zero(identity());
    return load(0);
  }

  /// Like `load()`, but keeps the counters at the `offset` that `shared_bytes` was given.
  [[nodiscard]] __device__ __forceinline__ loaded_counters<T, Store> load(size_t offset) const {
    bump_allocator shared(offset);
    const private_counters<Store> block{store_, allocate(shared)};
    unsigned threads = 0;
    if constexpr (Store::on_chip) {
      shared.require_room();
      block.clear(running_threads());
      threads = count_running_threads();
    }
    return {block, size_, threads};
  }

  template <class Index, class... Weight>
  __device__ void add(Index /*index*/, Weight... /*weight*/) const {
    static_assert(sizeof(Index) == 0,
                  "onchip: a kernel of your own adds to counters through what placed.load() "
                  "returns");
  }

 private:
  friend struct argument<placed_counters>;

  __host__ __device__ constexpr unsigned allocate([[maybe_unused]] bump_allocator& shared) const {
    if constexpr (Store::on_chip) return shared.take(private_counters<Store>::footprint_of(store_));
    if constexpr (!Store::on_chip) return 0;
  }

  [[nodiscard]] __device__ unsigned long long identity() const {
    if constexpr (Store::on_chip) {
      return reinterpret_cast<unsigned long long>(store_.global.totals) ^ shared_bytes() << 44;
    } else {
      return 0;
    }
  }

  Store store_;
  unsigned size_;
};

template <class T, class Store, class Place>
struct argument<placed_counters<T, Store, Place>>
    : plain_argument<placed_counters<T, Store, Place>> {
  using counters = placed_counters<T, Store, Place>;
  static constexpr bool stages = Store::on_chip;
  static constexpr bool accumulates = true;

  struct parameter {
    private_counters<Store> block;
    unsigned size;
  };

  __host__ __device__ static parameter pack(const counters& value, bump_allocator& shared) {
    return {{value.store_, value.allocate(shared)}, value.size_};
  }

  __device__ static unsigned long long identity(const counters& value) { return value.identity(); }

  template <bool Coherent = false>
  __device__ static void stage([[maybe_unused]] const parameter& packed) {
    if constexpr (stages) packed.block.clear(whole_block());
  }

  __device__ static counters_ref<T, Store> bind(const parameter& packed) {
    return {packed.block.store, packed.size, packed.block.store_offset()};
  }

  template <bool AfterBarrier>
  __device__ __forceinline__ static void epilogue([[maybe_unused]] const parameter& packed) {
    if constexpr (stages && AfterBarrier) packed.block.flush_after_barrier();
    if constexpr (stages && !AfterBarrier) packed.block.flush_when_last(thread_count());
  }
};

}  // namespace onchip::detail
