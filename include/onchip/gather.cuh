// Maps a whole array through a table, at the speed of a copy.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/gather/launch.hpp>
#include <onchip/detail/table/outside.cuh>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <type_traits>

namespace onchip {

/// Enqueues `out[i] = table[indices[i]]` for spans of device memory. The table is a `table`, a
/// `constant_table` or a `table_view`. `out` may be the indices themselves if an entry has the size
/// of an index.
///
/// `rule` is what an index outside the table gives. It may be left out only if there can be none,
/// as with unsigned bytes and a static size of 256.
template <class Table, class Index, std::size_t Extent, class Rule = detail::no_rule>
void gather(const Table& table, cuda::std::span<Index, Extent> indices,
            cuda::std::span<typename Table::value_type> out, cudaStream_t stream,
            const Rule& rule = {}) {
  constexpr bool has_integers = detail::is_integer<Index>;
  constexpr bool has_small_entries = sizeof(typename Table::value_type) <= detail::widest_load;
  static_assert(detail::is_whole_table<Table>,
                "onchip: gather takes a table, a constant_table or a table_view(pointer, size)");
  static_assert(has_integers, "onchip: the indices of gather are integers of 8 to 64 bits");
  static_assert(has_small_entries, "onchip: gather takes entries of 1 to 16 bytes");
  if constexpr (detail::is_whole_table<Table> && has_integers && has_small_entries) {
    detail::gather_checked(detail::as_view(table), indices.data(), indices.size(), out, stream,
                           rule);
  }
}

/// Rejects other ranges. A `std::vector` would convert to the output span, and fault on the device.
template <
    class Table, class Indices, class Out, class... Rule,
    std::enable_if_t<!detail::is_span<Indices> || !detail::is_span<std::decay_t<Out>>, int> = 0>
void gather(const Table& /*table*/, Indices /*indices*/, Out&& /*out*/, cudaStream_t /*stream*/,
            const Rule&... /*rule*/) {
  static_assert(sizeof(Table) == 0,
                "onchip: the indices and the output of gather are each a cuda::std::span(pointer, "
                "count) of device memory");
}

}  // namespace onchip
