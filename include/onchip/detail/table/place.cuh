// Placements of a read-only lookup table. A placement is a tag type that picks a memory space at
// compile time, so a kernel written against `table[i]` is instantiated once for each. The host
// passes a `placed` table, which says where the entries are, and the kernel reads through a ref.
// For the shared placements each block first stages the table: it copies the entries into shared
// memory, once or, to avoid bank conflicts, once for each lane. Others read the entries in place.
//
// This file has the tags, `placed` and its argument trait. A new placement needs a tag here, a tie
// order in precedence.cuh, a ref in refs.cuh, and perhaps a source in sources.cuh with a case in
// `source_for`. choices.hpp, candidates.hpp and combinations.hpp pick a placement at run time. The
// tables that own their entries, in onchip/table.cuh and onchip/constant.cuh, get their memory from
// textured_buffer.hpp and symbol_ownership.hpp, and fill it with upload.hpp.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/loadable.cuh>
#include <onchip/detail/shared/readers.cuh>
#include <onchip/detail/table/precedence.cuh>
#include <onchip/detail/table/refs.cuh>
#include <onchip/detail/table/sources.cuh>

namespace onchip {

/// The size of a table whose size is known only at run time.
inline constexpr detail::size_t dynamic_extent = cuda::std::dynamic_extent;

namespace place {

/// Global memory, through the read-only cache. Suits large tables, or few reads in each block.
struct global {
  static constexpr const char* name = "global";
  static constexpr auto rank = detail::precedence::global;
  template <class T, detail::size_t N>
  using ref = detail::direct_ref<T, N, detail::global_reader<T>>;
};

/// The kernel's parameters: as fast as constant memory, and private to the launch. Suits
/// warp-uniform reads, where all lanes read the same entry.
struct param {
  static constexpr const char* name = "param";
  static constexpr auto rank = detail::precedence::param;
  template <class T, detail::size_t N>
  using ref = detail::direct_ref<T, N, detail::param_reader<T>>;
};

/// The `__constant__` symbol of a `constant_table`. It reads like `param`, but the values may come
/// from another kernel.
struct constant {
  static constexpr const char* name = "constant";
  static constexpr auto rank = detail::precedence::constant;
  template <class T, detail::size_t N>
  using ref = detail::direct_ref<T, N, detail::array_reader<T>>;
};

/// One copy in each block's shared memory. Suits scattered reads, if enough to repay the staging.
struct shared {
  static constexpr const char* name = "shared";
  static constexpr auto rank = detail::precedence::shared;
  template <class T, detail::size_t N>
  using ref = detail::shared_ref<T, N>;
};

/// Several copies in shared memory; by default enough that no read has a bank conflict. That takes
/// 128 bytes for each entry of up to 16 bytes, or less in a large table of 1- or 2-byte entries.
/// Suits many scattered reads of a table of more than 32 words.
template <unsigned Copies = 0>
struct replicated {
  static_assert(Copies <= 32 && (Copies & (Copies - 1)) == 0 && Copies != 1,
                "onchip: replicate 2, 4, 8, 16 or 32 times; one copy is place::shared");
  // clang-format off
  static constexpr const char* name = Copies == 0  ? "replicated"
                                    : Copies == 2  ? "replicated<2>"
                                    : Copies == 4  ? "replicated<4>"
                                    : Copies == 8  ? "replicated<8>"
                                    : Copies == 16 ? "replicated<16>"
                                                   : "replicated<32>";
  // clang-format on
  static constexpr auto rank = detail::precedence::replicated;
  template <class T, detail::size_t N>
  using ref = detail::replicated_ref<T, N, Copies>;
};

/// A texture object over global memory. It never wins on Hopper, so `tune` tries it only if asked.
struct texture {
  static constexpr const char* name = "texture";
  static constexpr auto rank = detail::precedence::texture;
  template <class T, detail::size_t N>
  using ref = detail::direct_ref<T, N, detail::texture_reader<T>>;
};

}  // namespace place

namespace detail {

template <class T, size_t N, class Place>
using source_for =
    cuda::std::conditional_t<cuda::std::is_same_v<Place, place::param>, inline_source<T, N>,
                             cuda::std::conditional_t<cuda::std::is_same_v<Place, place::texture>,
                                                      texture_source<T, N>, global_source<T, N>>>;

}  // namespace detail

/// What device code reads a table through: `ref[i]`, `ref.size()` and `value_type`. Pass it by
/// value, within the thread that received it.
template <class T, detail::size_t N, class Place>
using table_ref = typename Place::template ref<T, N>;

/// A table and its placement, as `table.in<Place>()` returns them. It owns nothing. `launch` turns
/// it into a `table_ref`; a kernel of your own does that with `load`.
template <class T, detail::size_t N, class Place, class Source = detail::source_for<T, N, Place>>
class placed : public detail::loadable<placed<T, N, Place, Source>, table_ref<T, N, Place>,
                                       table_ref<T, N, Place>::stages> {
 public:
  using placement = Place;
  using ref = table_ref<T, N, Place>;

  placed() = default;
  __host__ __device__ explicit placed(const Source& source) : source_(source) {}

  template <class Index>
  __device__ T operator[](Index /*index*/) const {
    static_assert(
        sizeof(Index) == 0,
        "onchip: a kernel of your own reads a placed table through what placed.load() returns");
    return this->load(0)[0];
  }

 private:
  friend detail::loadable<placed, ref, ref::stages>;
  friend detail::loadable_argument<placed>;
  friend detail::argument<placed>;

  [[nodiscard]] __host__ __device__ constexpr detail::footprint shared_footprint() const {
    return ref::footprint_of(source_.size());
  }

  [[nodiscard]] __device__ const T* global_address() const { return source_.reader().data; }

  template <bool Coherent>
  __device__ void stage(detail::thread_group copiers, unsigned offset) const {
    auto reader = source_.reader();
    reader.coherent = Coherent;
    ref::stage(copiers, detail::dynamic_shared() + offset, reader, source_.size());
  }

  [[nodiscard]] __device__ ref bind([[maybe_unused]] unsigned offset) const {
    if constexpr (ref::stages) return ref(source_.size(), offset);
    if constexpr (!ref::stages) return ref(source_.size(), source_.reader());
  }

  Source source_;
};

namespace detail {

template <class T, size_t N, class Place, class Source>
struct argument<placed<T, N, Place, Source>> : loadable_argument<placed<T, N, Place, Source>> {
  using table = placed<T, N, Place, Source>;
  static constexpr bool needs_grid_constant = cuda::std::is_same_v<Place, place::param>;
  static constexpr bool varies_by_block = cuda::std::is_same_v<Source, per_block_source<T, N>>;

#ifndef __CUDACC_RTC__
  static void check_grid(const table& value, size_t blocks) {
    detail::check_grid(value.source_, blocks);
  }
#endif

  __host__ __device__ static const table_sync* sync_of(const table& value) {
    return value.source_.sync;
  }

  __host__ __device__ static bool stage_alike([[maybe_unused]] const table& a,
                                              [[maybe_unused]] const table& b) {
    if constexpr (table::ref::stages) return a.source_ == b.source_;
    if constexpr (!table::ref::stages) return false;
  }

  /// Whether the entries are copied from the user's memory, which a stage of a chain may write.
  template <class Parameter>
  __device__ static bool stages_a_view(const Parameter& packed) {
    return table::ref::stages && sync_of(packed.value) == nullptr;
  }
};

}  // namespace detail
}  // namespace onchip
