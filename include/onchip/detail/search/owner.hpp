// What a sorted table and a segmented one share on the host: their memory and their updates.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/search/input.hpp>
#include <onchip/table.cuh>
#include <type_traits>
#include <vector>

namespace onchip::detail {

inline constexpr unsigned max_sorted_size = 1U << 30;

inline unsigned sorted_size(std::size_t size) {
  return checked_size(size, 0, max_sorted_size, "the size of a sorted table");
}

/// The number of `uint4`s that hold `count` of `T`.
template <class T>
constexpr unsigned vectors_for(unsigned count) {
  return static_cast<unsigned>(padded_upload_bytes(count * sizeof(T)) / sizeof(uint4));
}

/// The first index after `first` and before `end` whose value belongs before the previous one, or
/// else `end`.
template <class T>
unsigned sorted_until(const T* values, unsigned first, unsigned end) {
  for (unsigned i = first + 1; i < end; ++i) {
    if (detail::precedes(detail::widened(values[i]), detail::widened(values[i - 1]))) return i;
  }
  return end;
}

/// A CRTP base whose memory holds an index, and then the edges. `Table` provides, privately:
///
///     check_order(values)           throws unless those values in host memory are in order
///     build_index(memory, stream)   enqueues the kernels that write the index
template <class Table, class T>
class sorted_owner {
  static_assert(is_number<T> && !std::is_const_v<T>,
                "onchip: a sorted table holds integers of 8 to 64 bits, halves, floats or doubles");

 public:
  using value_type = T;

  /// Replaces all values with as many. If it throws, the table keeps the old ones.
  void update(const sorted_input<T>& values, stream_ref stream) {
    const context_scope scope(memory_.memory_.owning_context());
    if (values.size() != size_) {
      throw error(cudaErrorInvalidValue,
                  text("the table has ", size_, " entries, but ", values.size(), " were given"));
    }
    if (const void* const on_device = values.device_address()) {
      refill(stream, [&](T* edges) { values.copy(edges, on_device, stream); });
      return;
    }
    std::vector<T> scratch;
    const T* const on_host = values.on_host(scratch);
    self().check_order(on_host);
    refill(stream, [&](T* edges) {
      detail::upload<dynamic_extent>(edges, on_host, size_ * sizeof(T), stream);
    });
  }

  /// Replaces all values in place by a function, as for a `table`. If that throws, the table has
  /// whatever it wrote.
  template <class Write, std::enable_if_t<std::is_invocable_v<Write&, T*>, int> = 0>
  void update(Write write, stream_ref stream) {
    refill(stream, [&](T* edges) { detail::fill_with(write, edges); });
  }

  /// The values in device memory, in order.
  [[nodiscard]] const T* data() const& { return edges_of(memory()); }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

  /// Calling this is a compile error. It returns a value only to prevent follow-on errors.
  template <class Self = Table>
  const T* data() const&& {  // NOLINT(modernize-use-nodiscard)
    return detail::refuse_temporary<Self>(), data();
  }

 private:
  friend Table;

  sorted_owner(unsigned size, unsigned index_vectors, cudaStream_t stream,
               const allocator_ref& allocator)
      : size_(size),
        index_vectors_(index_vectors),
        memory_(stream, allocator, index_vectors + vectors_for<T>(size)) {}

  [[nodiscard]] const Table& self() const { return static_cast<const Table&>(*this); }
  [[nodiscard]] const uint4* memory() const { return memory_.view().data(); }
  [[nodiscard]] const table_sync* sync() const { return detail::sync_of_view(memory_.view()); }

  [[nodiscard]] const T* edges_of(const uint4* memory) const {
    return reinterpret_cast<const T*>(memory + index_vectors_);
  }

  /// `write(edges)` enqueues the new edges. The index is rebuilt as a part of the same fill, even
  /// if `write` throws, since it may have changed some edges.
  template <class Write>
  void refill(cudaStream_t stream, const Write& write) {
    const auto fill = [&](uint4* memory) {
      try {
        write(const_cast<T*>(edges_of(memory)));
      } catch (...) {
        if (has_values_) self().build_index(memory, stream);
        throw;
      }
      self().build_index(memory, stream);
      has_values_ = true;
    };
    memory_.update(fill, stream);
  }

  unsigned size_;
  unsigned index_vectors_;
  bool has_values_ = false;
  table<uint4> memory_;
};

}  // namespace onchip::detail
