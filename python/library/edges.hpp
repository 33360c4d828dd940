// The sorted table of a search, an interpolation or a histogram: one that Python has prepared, or
// one for that call alone.
#pragma once

#include <onchip/detail/runtime/scratch_pool.hpp>
#include <onchip/sorted_table.cuh>

#include "interface.hpp"

namespace onchip::python {

template <class T>
struct prepared_table : owned {
  prepared_table(const dense_array& values, cudaStream_t stream, const allocator_ref& allocator)
      : table(detail::unchecked_order{}, values.as_table<T>(), stream, allocator) {}

  sorted_table<T> table;
};

struct edges_argument {
  dense_array values;
  const owned* prepared;  // null, or the `prepared_table` of those values

  /// Calls `action(table)`.
  template <class T, class Action>
  void use(cudaStream_t stream, const Action& action) const {
    if (prepared != nullptr) {
      action(static_cast<const prepared_table<T>*>(prepared)->table);
    } else {
      action(prepared_table<T>(values, stream, detail::scratch_pool{}).table);
    }
  }

  /// Calls `action(table, Key{})`. The keys have the edges' type, or are floats among doubles.
  template <class Action>
  void use_with_keys(long long key_type, cudaStream_t stream, const Action& action) const {
    with_type<float, double, int, long long, unsigned long long>(values.type, [&](auto edge) {
      using type = decltype(edge);
      const auto with_key = [&](auto key) {
        use<type>(stream, [&](const sorted_table<type>& table) { action(table, key); });
      };
      if constexpr (std::is_same_v<type, double>) {
        with_type<float, double>(key_type, with_key);
      } else {
        with_type<type>(key_type, with_key);
      }
    });
  }
};

}  // namespace onchip::python
