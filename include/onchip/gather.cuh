// Maps a whole array through a table, at the speed of a copy.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/gather/launch.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/table/outside.cuh>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <type_traits>

namespace onchip {

/// Enqueues `out[i] = table[indices[i]]`. The table is a `table`, a `constant_table`, a
/// `table_view` or, like the other two, a span of device memory or a device vector. `out` may be
/// the indices themselves if an entry has the size of an index.
///
/// `rule` is what an index outside the table gives. It may be left out only if there can be none,
/// as with unsigned bytes and a static size of 256.
template <class Table, class Indices, class Out = cuda::std::span<typename Table::value_type>,
          class Rule = detail::no_rule>
void gather(const Table& table, const Indices& indices, Out&& out, stream_ref stream,
            const Rule& rule = {}) {
  static_assert(detail::is_whole_table<Table>,
                "onchip: gather takes a table, a constant_table or a table_view(pointer, size), or "
                "a device array");
  if constexpr (detail::is_whole_table<Table> && detail::check_array_types<Indices, Out>()) {
    using entry = typename Table::value_type;
    constexpr bool has_integers = detail::is_integer<detail::array_element<const Indices>>;
    constexpr bool has_small_entries = sizeof(entry) <= detail::widest_load;
    constexpr bool takes_entries = std::is_same_v<detail::array_element<Out>, entry>;
    static_assert(has_integers, "onchip: the indices of gather are integers of 8 to 64 bits");
    static_assert(has_small_entries, "onchip: gather takes entries of 1 to 16 bytes");
    static_assert(takes_entries,
                  "onchip: the output of gather has the type of the entries, and is not const");
    if constexpr (has_integers && has_small_entries && takes_entries) {
      detail::gather_checked(detail::as_view(table), detail::pointer_to(indices), indices.size(),
                             cuda::std::span<entry>(detail::as_span(out)), stream, rule);
    }
  }
}

}  // namespace onchip
