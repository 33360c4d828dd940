// `take`: gather's kernel and plan, with NumPy's rules for an index outside the table.
#include <onchip/detail/runtime/mapped_memory.hpp>
#include <onchip/gather.cuh>

#include "interface.hpp"

namespace onchip::python {

enum class take_mode : long long { raise, wrap, clip };  // NOLINT(performance-enum-size)

struct take_call : queue {
  take_mode mode;
  dense_array table;  // in place of a type it has the bytes of an entry, to which it is aligned
  dense_array indices;
  void* out;
  long long* stray;  // for `raise`: receives an index that is outside the table, or 0 if none is
};

namespace {

/// The mode is chosen at run time, so that all three share a kernel. It matters only for an index
/// that is negative or too large.
struct read_as_numpy {
  static constexpr bool needs_registers = false;

  take_mode mode;
  long long* stray;  // in mapped memory

  template <class Index, unsigned N, class Table>
  __device__ __forceinline__ auto operator()(detail::batch<Index, N> indices, Table table) const {
    const unsigned size = table.size();
    bool are_within = true;
    auto positions = detail::make_batch<N>([&](unsigned k) {
      are_within &= detail::unsigned_index(indices.at[k]) < size;
      return static_cast<unsigned>(detail::unsigned_index(indices.at[k]));
    });
    if (!are_within) {
      positions = detail::make_batch<N>([&](unsigned k) { return within(size, indices.at[k]); });
    }
    return detail::make_batch<N>([&](unsigned k) { return table[positions.at[k]]; });
  }

 private:
  template <class Index>
  [[nodiscard]] __device__ __forceinline__ unsigned within(unsigned size, Index index) const {
    if (mode == take_mode::clip) return detail::index_within(size, index, outside::clamp);
    const auto wide = static_cast<long long>(index);
    if (wide < -1LL * size || wide >= size) return far_outside(size, wide, stray);
    return static_cast<unsigned>(wide < 0 ? wide + size : wide);
  }

  /// It is not inlined, since a division of 64 bits is long.
  __device__ __attribute__((noinline)) static unsigned far_outside(unsigned size, long long index,
                                                                   long long* reported) {
    if (reported == nullptr) return detail::index_within(size, index, outside::wrap);
    *reported = index;
    return 0;
  }
};

/// Asking for the limits would add a tenth to the host's time for a short call.
device limits_of(const queue& on) {
  static thread_local long long ordinal = -1;
  static thread_local device limits{};
  if (on.device != ordinal) limits = device::current();
  ordinal = on.device;
  limits.sm_count = static_cast<int>(detail::sm_count_of(on.stream));
  return limits;
}

template <std::size_t Bytes, class Index>
void enqueue_take(const take_call& call, const read_as_numpy& read) {
  using bits = detail::entry_bits<Bytes>;
  const table_view<bits> entries = call.table.as_table<bits>();
  const detail::gather_arrays<Index, Bytes, alignof(bits)> arrays(
      static_cast<const Index*>(call.indices.data), call.out, call.indices.size);
  const detail::gather_plan plan = detail::plan_gather(
      limits_of(call), {call.indices.size, sizeof(Index), Bytes, call.table.size * Bytes});
  detail::gather_as_planned(plan, arrays, call.stream, read, entries);
}

template <std::size_t... Bytes>
void enqueue_any(const take_call& call, const read_as_numpy& read) {
  with_type<unsigned char, short, unsigned short, int, long long>(
      call.indices.type, [&](auto index) {
        ((call.table.type == Bytes ? enqueue_take<Bytes, decltype(index)>(call, read) : void()),
         ...);
      });
}

void take(const take_call& call, long long* stray) {
  enqueue_any<1, 2, 3, 4, 8, 12, 16>(call, {call.mode, stray});
}

}  // namespace

/// The table and the indices are not empty. With `raise` it waits for the stream.
ONCHIP_EXPORT cudaError_t onchip_take(const take_call* call) {
  return guarded(*call, [&] {
    if (call->mode != take_mode::raise) {
      take(*call, nullptr);
      return;
    }
    // After a failure the block is not returned, since the kernel may yet write to it.
    const auto block = detail::mapped_memory::acquire(sizeof(long long));
    auto* const stray = static_cast<long long*>(block.data);
    *stray = 0;
    take(*call, stray);
    detail::check(cudaStreamSynchronize(call->stream), "wait for take");
    *call->stray = *stray;
    block.release();
  });
}

}  // namespace onchip::python
