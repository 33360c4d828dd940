// Tables in device memory that someone else owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/candidates.cuh>
#include <onchip/detail/argument.cuh>
#include <onchip/error.cuh>
#include <onchip/place.cuh>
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

/// What the two kinds of view have in common.
template <class T, std::size_t N, class Source>
class view_base {
 public:
  using value_type = T;

  [[nodiscard]] unsigned size() const { return source_.size(); }

  /// The entries in device memory.
  [[nodiscard]] const T* data() const { return source_.data; }

  template <class Place>
  [[nodiscard]] placed<T, N, Place, Source> in() const {
    static_assert(!std::is_same_v<Place, place::param>,
                  "onchip: place::param needs one table's values on the host, and a view has none; "
                  "use an onchip::table, or another place");
    static_assert(!std::is_same_v<Place, place::texture>,
                  "onchip: place::texture needs an owner for its texture object, and a view is "
                  "none; use an onchip::table, or another place");
    static_assert(!std::is_same_v<Place, place::constant>,
                  "onchip: place::constant needs a __constant__ symbol; use an "
                  "onchip::constant_table<symbol>, or place::param");
    return placed<T, N, Place, Source>(source_);
  }

 protected:
  explicit view_base(const Source& source) : source_(source) {}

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

/// A table in device memory of your own. Nothing may write it while a kernel reads it as a table.
template <class T, std::size_t N = dynamic_extent>
class table_view : public detail::view_base<T, N, detail::global_source<T, N>>,
                   public detail::choosable<table_view<T, N>> {
 public:
  /// `data` must be aligned as in an array from `cudaMalloc`, since entries load as whole words.
  template <class Integer>
  table_view(const T* data, Integer size)
      : detail::view_base<T, N, detail::global_source<T, N>>(
            {detail::table_shape<T, N>(detail::table_size<T, N>(size)), data}) {
    constexpr std::size_t alignment = sizeof(detail::word<sizeof(T)>);
    if (data == nullptr) {
      throw error(cudaErrorInvalidValue,
                  "the table's address is null. If it is an owner, it was moved from");
    }
    if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
      throw error(cudaErrorMisalignedAddress,
                  detail::text("a table of ", sizeof(T), "-byte entries must be aligned to ",
                               alignment, " bytes. Start it at a multiple of that"));
    }
  }

  explicit table_view(const T* data) : table_view(data, N) {
    static_assert(N != dynamic_extent, "onchip: give the view a size, as an argument or as N");
  }

  /// Cuts the entries into tables of `entries` each. Block `b`, counted with x fastest, reads table
  /// `b / blocks_per_table`.
  template <class Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T> per_block(Entries entries, Blocks blocks_per_table = 1) const {
    return cut<dynamic_extent>(entries, blocks_per_table);
  }

  template <std::size_t Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T, Entries> per_block(Blocks blocks_per_table = 1) const {
    return cut<Entries>(Entries, blocks_per_table);
  }

  [[nodiscard]] auto default_candidates() const {
    return this->template among<place::global, place::shared, place::replicated<>>();
  }

 private:
  template <std::size_t M, class Entries, class Blocks>
  [[nodiscard]] per_block_view<T, M> cut(Entries entries, Blocks blocks_per_table) const {
    const unsigned each = detail::table_size<T, M>(entries);
    if (this->size() % each != 0) {
      throw error(cudaErrorInvalidValue,
                  detail::text(this->size(), " entries are no whole number of tables of ", each));
    }
    return per_block_view<T, M>(
        {detail::table_shape<T, M>(each), this->data(), this->size() / each,
         detail::checked_size(blocks_per_table, 1, 0x7fffffff, "blocks_per_table")});
  }
};

template <class T, class Integer>
table_view(const T*, Integer) -> table_view<T>;

namespace detail {

template <class Table>
struct unplaced_argument : plain_argument<Table> {
  static_assert(sizeof(Table) == 0,
                "onchip: say where the table lives: pass table.in<onchip::place::shared>(), or "
                "the argument that tune and visit give");
};

template <class T, std::size_t N>
struct argument<table_view<T, N>> : unplaced_argument<table_view<T, N>> {};

template <class T, std::size_t N>
struct argument<per_block_view<T, N>> : unplaced_argument<per_block_view<T, N>> {};

}  // namespace detail
}  // namespace onchip
