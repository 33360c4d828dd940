// Non-owning views of tables in device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/table/place.cuh>
#include <onchip/load.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

inline constexpr unsigned max_entries = 0x7fffffff;

/// Checks an entry type and a size, and returns the size.
template <class T, std::size_t N, class Integer>
unsigned table_size(Integer size) {
  static_assert(copies_bitwise<T>, "onchip: a table's entries must be trivially copyable");
  static_assert(!std::is_array_v<T> && !std::is_const_v<T>,
                "onchip: entries are returned by value; drop const, and wrap an array in a struct");
  static_assert(N == dynamic_extent || (N >= 1 && N <= max_entries),
                "onchip: a table has from 1 to 2^31 - 1 entries");
  const unsigned entries = checked_size(size, 1, max_entries, "the size of a table");
  if (N != dynamic_extent && entries != N) {
    throw error(cudaErrorInvalidValue,
                text("the table has ", N, " entries, but ", entries, " were given"));
  }
  return entries;
}

struct view_access;

/// The common base of `table_view` and `per_block_view`.
template <class T, std::size_t N, class Source>
class view_base {
 public:
  using value_type = T;

  [[nodiscard]] unsigned size() const { return source_.size(); }

  /// The entries in device memory.
  [[nodiscard]] const T* data() const { return source_.data; }

  template <class Place>
  [[nodiscard]] auto in() const {
    static_assert(!std::is_same_v<Place, place::param>,
                  "onchip: place::param needs one table's values on the host, and a view has none; "
                  "use an onchip::table, or another place");
    static_assert(!std::is_same_v<Place, place::texture>,
                  "onchip: place::texture needs an owner for its texture object, and a view is "
                  "none; use an onchip::table, or another place");
    static_assert(!std::is_same_v<Place, place::constant>,
                  "onchip: place::constant needs a __constant__ symbol; use an "
                  "onchip::constant_table<symbol>, or place::param");
    // After a failed assertion above, fall back to `global` to prevent follow-on errors.
    constexpr bool works = table_ref<T, N, Place>::stages;
    return placed<T, N, std::conditional_t<works, Place, place::global>, Source>(source_);
  }

 protected:
  explicit view_base(const Source& source) : source_(source) {}

  [[nodiscard]] const table_sync* sync() const { return source_.sync; }

 private:
  Source source_;
};

}  // namespace detail

template <class T, std::size_t N>
class table_view;

/// A different table for each block, as `per_block` returns it. `size()` is that of one table.
template <class T, std::size_t N = dynamic_extent>
class per_block_view : public detail::view_base<T, N, detail::per_block_source<T, N>>,
                       public detail::choosable<per_block_view<T, N>> {
 public:
  [[nodiscard]] auto default_candidates() const {
    return this->template among<place::global, place::shared, place::replicated<>>();
  }

 private:
  template <class, std::size_t>
  friend class table_view;

  explicit per_block_view(const detail::per_block_source<T, N>& source)
      : detail::view_base<T, N, detail::per_block_source<T, N>>(source) {}
};

/// A table in device memory of your own.
template <class T, std::size_t N = dynamic_extent>
class table_view : public detail::view_base<T, N, detail::global_source<T, N>>,
                   public detail::choosable<table_view<T, N>> {
 public:
  /// `data` is device memory, or a `__constant__` or `__device__` array. It must be aligned as in
  /// an array from `cudaMalloc`, since entries load as whole words.
  template <class Integer>
  __forceinline__ table_view(const T* data, Integer size)
      : table_view(source_of(detail::find_symbol, data, detail::table_size<T, N>(size))) {}

  __forceinline__ explicit table_view(const T* data) : table_view(data, N) {
    static_assert(N != dynamic_extent, "onchip: give the view a size, as an argument or as N");
  }

  /// All elements of a span or a device vector.
  template <class Array, detail::if_array_to_view<Array> = 0>
  __forceinline__ explicit table_view(Array&& entries)
      : table_view(detail::borrow<Array>(entries).data(), entries.size()) {}

  /// Splits the entries into tables of `entries` each. Block `b`, counted with x fastest, reads
  /// table `b / blocks_per_table`.
  template <class Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T> per_block(Entries entries, Blocks blocks_per_table = 1) const {
    return split<dynamic_extent>(entries, blocks_per_table);
  }

  template <std::size_t Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T, Entries> per_block(Blocks blocks_per_table = 1) const {
    return split<Entries>(Entries, blocks_per_table);
  }

  [[nodiscard]] auto default_candidates() const {
    return this->template among<place::global, place::shared, place::replicated<>>();
  }

 private:
  friend struct detail::view_access;
  using source = detail::global_source<T, N>;

  explicit table_view(const source& entries) : detail::view_base<T, N, source>(entries) {}

  static source source_of(detail::symbol_finder find, const T* given, unsigned size) {
    constexpr std::size_t alignment = sizeof(detail::word<sizeof(T)>);
    if (given == nullptr) throw error(cudaErrorInvalidValue, "the table's address is null");
    const auto* const data =
        static_cast<const T*>(detail::resolve_symbol(find, given, size * sizeof(T)));
    if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
      throw error(cudaErrorMisalignedAddress,
                  detail::text("a table of ", sizeof(T), "-byte entries must be aligned to ",
                               alignment, " bytes. Start it at a multiple of that"));
    }
    return {detail::table_shape<T, N>(size), data, nullptr};
  }

  template <std::size_t M, class Entries, class Blocks>
  [[nodiscard]] per_block_view<T, M> split(Entries entries, Blocks blocks_per_table) const {
    const unsigned each = detail::table_size<T, M>(entries);
    if (this->size() % each != 0) {
      throw error(cudaErrorInvalidValue,
                  detail::text(this->size(), " entries are no whole number of tables of ", each));
    }
    return per_block_view<T, M>(
        {detail::table_shape<T, M>(each), this->data(), this->sync(), this->size() / each,
         detail::checked_size(blocks_per_table, 1, 0x7fffffff, "blocks_per_table")});
  }
};

template <class T, class Integer>
table_view(const T*, Integer) -> table_view<T>;

template <class Array, detail::if_array_to_view<Array> = 0>
table_view(Array&&)
    -> table_view<std::remove_const_t<detail::borrowed_element<Array>>, detail::extent_of<Array>>;

namespace detail {

struct view_access {
  /// Makes a view without checking the address. `sync`, if not null, orders reads with fills.
  template <class T, std::size_t N>
  static table_view<T, N> make(const void* data, unsigned size, const table_sync* sync) {
    return table_view<T, N>(
        global_source<T, N>{table_shape<T, N>(size), static_cast<const T*>(data), sync});
  }

  template <class T, std::size_t N>
  static const table_sync* sync_of(const table_view<T, N>& view) {
    return view.sync();
  }
};

/// The object that orders the view's reads with its owner's fills, or null if it has no owner.
template <class T, std::size_t N>
const table_sync* sync_of_view(const table_view<T, N>& view) {
  return view_access::sync_of(view);
}

template <class T, std::size_t N>
inline constexpr bool is_unplaced<table_view<T, N>> = true;

template <class T, std::size_t N>
inline constexpr bool is_unplaced<per_block_view<T, N>> = true;

}  // namespace detail
}  // namespace onchip
