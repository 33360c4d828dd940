// The first parameter of a stage: `block` gives its position, and `grid` adds the collectives.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/grid/all_reduce.cuh>
#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/grid/exchange.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/grid/stage_end.cuh>
#include <onchip/detail/grid/trade.cuh>

namespace onchip {
namespace detail {

struct chain_runner;

/// A `grid`'s shared memory holds its exchange epochs, then the partial results of a reduction.
inline constexpr unsigned exchange_epochs_bytes = message_buffers::sides * sizeof(unsigned);

__host__ __device__ constexpr unsigned workspace_bytes(unsigned threads) {
  return exchange_epochs_bytes + partials_bytes(threads);
}

// The tuple is wrapped, since nvcc cannot mangle an index sequence in a function's signature.
template <class... Ts>
struct sums_of {
  using type = tuple<Ts...>;
};

template <side Side>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): a false positive on the substituted argument
inline constexpr unsigned bit_of = 1U << static_cast<unsigned>(Side);

struct add {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    static_assert(
        !cuda::std::is_same_v<T, bool>,
        "onchip: a sum has the type of its terms, so a bool cannot count; sum `flag ? 1 : 0`");
    return static_cast<T>(a + b);
  }

  template <size_t... Is, class... Ts>
  __device__ tuple<Ts...> operator()(
      const indexed_tuple<cuda::std::index_sequence<Is...>, Ts...>& a,
      const indexed_tuple<cuda::std::index_sequence<Is...>, Ts...>& b) const {
    return {{(*this)(a.template get<Is>(), b.template get<Is>())}...};
  }
};

}  // namespace detail

/// For a stage in which each block works alone. It runs with any number of blocks.
class block {
 public:
  // Linear indices and counts, with x varying fastest, for any shape of block and grid.
  // NOLINTBEGIN(readability-convert-member-functions-to-static): callers have a context at hand
  [[nodiscard]] __device__ unsigned thread_in_block() const { return detail::thread_index(); }
  [[nodiscard]] __device__ unsigned threads_in_block() const { return detail::thread_count(); }
  [[nodiscard]] __device__ unsigned block_in_grid() const { return detail::block_index(); }
  [[nodiscard]] __device__ unsigned blocks_in_grid() const { return detail::block_count(); }
  // NOLINTEND(readability-convert-member-functions-to-static)

  /// The pass of the innermost loop around this stage, from 0; outside any loop, 0.
  [[nodiscard]] __device__ unsigned iteration() const { return iteration_; }

 private:
  friend struct detail::chain_runner;

  unsigned iteration_ = 0;
};

/// For a stage in which blocks wait for each other. All blocks must be resident at once.
///
/// Every thread of a block makes the same calls, and each call is a barrier for the block. If a
/// wait fails the call does not return: the kernel ends, and `state::check` throws.
class grid : public block {
 public:
  grid(const grid&) = delete;
  grid& operator=(const grid&) = delete;

  /// A grid barrier. It is the only call here that makes other blocks' global writes visible.
  __device__ __forceinline__ void sync() const {
    detail::grid_barrier(buffers_, detail::wait_kind::barrier);
  }

  /// An all-reduce: combines every thread's `value` with an associative and commutative `op`. The
  /// order depends only on `T` and the numbers of blocks and threads, so every thread gets the same
  /// bits, on every run. Use a struct to reduce several values in one message.
  template <class T, class Op>
  [[nodiscard]] __device__ __forceinline__ T reduce(const T& value, Op op) {
    static_assert(detail::copies_bitwise<T>,
                  "onchip: only trivially copyable types can be reduced");
    if constexpr (detail::copies_bitwise<T>) return combine(value, op);
    if constexpr (!detail::copies_bitwise<T>) return value;
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T sum(const T& value) {
    return reduce(value, detail::add{});
  }

  /// Several sums in one message: `const auto [a, b] = grid.sum(x, y);`
  template <class A, class B, class... More>
  [[nodiscard]] __device__ __forceinline__ typename detail::sums_of<A, B, More...>::type sum(
      const A& a, const B& b, const More&... more) {
    static_assert(((detail::copies_bitwise<A> && detail::copies_bitwise<B>) && ... &&
                   detail::copies_bitwise<More>),
                  "onchip: only trivially copyable types can be reduced");
    return combine(detail::tuple<A, B, More...>{{a}, {b}, {more}...}, detail::add{});
  }

  /// A halo exchange, which waits only for the neighbours that the trades name. Each of those must
  /// pass a trade for the opposite side. At an open edge nothing is sent, and `receive` is
  /// unchanged. The spans lie in shared or global memory, and no `receive` span may overlap another
  /// span.
  template <side... Sides, class... Ts>
  __device__ __forceinline__ void exchange(edges kind, const trade_spans<Sides, Ts>&... trades) {
    static_assert(sizeof...(Sides) > 0 &&
                      (detail::bit_of<Sides> + ... + 0) == (detail::bit_of<Sides> | ... | 0),
                  "onchip: an exchange takes one trade or more, each for another side");
    __syncthreads();
    detail::exchange_all(buffers_, detail::exchange_channel<Sides, Ts>(buffers_, exchange_epochs(),
                                                                       kind, trades)...);
  }

  template <side... Sides, class... Ts>
  __device__ __forceinline__ void exchange(const trade_spans<Sides, Ts>&... trades) {
    exchange(edges::open, trades...);
  }

 private:
  friend struct detail::chain_runner;

  __device__ grid(const detail::message_buffers& buffers, unsigned workspace, bool checks_stages)
      : buffers_(buffers), workspace_(workspace), stage_end_(checks_stages) {}

  [[nodiscard]] __device__ unsigned* exchange_epochs() const {
    return reinterpret_cast<unsigned*>(detail::dynamic_shared() + workspace_);
  }

  template <class T, class Op>
  __device__ __forceinline__ T combine(const T& value, Op op) {
    static_assert(sizeof(T) <= detail::message_buffers::max_reduce_words * sizeof(unsigned),
                  "onchip: a reduction takes at most 64 bytes; make it several");
    unsigned char* const partials =
        detail::dynamic_shared() + (workspace_ + detail::exchange_epochs_bytes);
    return detail::all_reduce(buffers_, ++reduce_epoch_, partials, value, op);
  }

  detail::message_buffers buffers_;
  unsigned workspace_;  // an offset into dynamic shared memory
  unsigned reduce_epoch_ = 0;
  detail::stage_end stage_end_;
};

}  // namespace onchip
