// What placed tables, sorted tables and counters share: `load`, `shared_bytes` and the trait.
#pragma once

#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>
#include <onchip/detail/shared/staging.cuh>

namespace onchip::detail {

/// A CRTP base for an argument that a user's own kernel can load. `Placed` provides, privately:
///
///     ref                            what a functor receives (this one is public)
///     bind(offset)                   makes that
///     loaded(offset)                 what `load` returns, if that is something else
///
/// and, if it `Stages`, which means that it uses shared memory:
///
///     shared_footprint()             how much
///     stage<Coherent>(group, offset) initialises it
///     global_address()               where the data is in global memory
template <class Placed, class Loaded, bool Stages>
class loadable {
 public:
  /// The dynamic shared memory to launch with. The first `offset` bytes are left to the caller,
  /// and are part of the result.
  [[nodiscard]] __host__ __device__ constexpr size_t shared_bytes(size_t offset = 0) const {
    bump_allocator shared(checked_offset(offset));
    (void)allocate(shared);
    return shared.end();
  }

  /// Every thread of the block that has not returned must call it. For `shared` and `replicated` it
  /// fills shared memory between two barriers; otherwise it costs nothing.
  [[nodiscard]] __device__ __forceinline__ Loaded load() const {
    if constexpr (Stages) claim_offset_zero(identity());
    return load(0);
  }

  /// Like `load()`, but uses the memory from the `offset` that `shared_bytes` was given.
  [[nodiscard]] __device__ __forceinline__ Loaded load(size_t offset) const {
    bump_allocator shared(offset);
    const unsigned start = allocate(shared);
    if constexpr (Stages) {
      shared.require_room();
      self().template stage<false>(running_threads(), start);
      sync_running_threads();
    }
    return self().loaded(start);
  }

 private:
  loadable() = default;
  friend Placed;
  template <class>
  friend struct loadable_argument;

  static constexpr bool stages = Stages;

  [[nodiscard]] __host__ __device__ constexpr const Placed& self() const {
    return static_cast<const Placed&>(*this);
  }

  __host__ __device__ constexpr unsigned allocate([[maybe_unused]] bump_allocator& shared) const {
    if constexpr (Stages) return shared.take(self().shared_footprint());
    if constexpr (!Stages) return 0;
  }

  [[nodiscard]] __device__ __forceinline__ Loaded loaded(unsigned offset) const {
    return self().bind(offset);
  }

  [[nodiscard]] __device__ unsigned long long identity() const {
    if constexpr (Stages) {
      return reinterpret_cast<unsigned long long>(self().global_address()) ^ shared_bytes() << 44;
    } else {
      return 0;
    }
  }
};

/// The base of the argument trait of a `loadable`, which must befriend it.
template <class Placed>
struct loadable_argument : plain_argument<Placed> {
  static constexpr bool stages = Placed::stages;

  struct parameter {
    Placed value;
    unsigned offset;
  };

  __host__ __device__ static parameter pack(const Placed& value, bump_allocator& shared) {
    return {value, value.allocate(shared)};
  }

  __device__ static unsigned long long identity(const Placed& value) { return value.identity(); }

  template <bool Coherent = false>
  __device__ static void stage([[maybe_unused]] const parameter& packed) {
    if constexpr (stages) packed.value.template stage<Coherent>(whole_block(), packed.offset);
  }

  __device__ static typename Placed::ref bind(const parameter& packed) {
    return packed.value.bind(packed.offset);
  }
};

}  // namespace onchip::detail
