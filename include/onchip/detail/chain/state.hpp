// Arrays that each block keeps in shared memory from one stage to the next.
#pragma once

#include <cstddef>
#include <onchip/detail/chain/state_ref.cuh>
#include <onchip/detail/chain/state_storage.hpp>
#include <onchip/detail/chain/tile.cuh>
#include <onchip/detail/core/owning_ptr.hpp>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/device.cuh>
#include <onchip/layout.cuh>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip {

/// Replaces an `array` that only passes results from stage to stage. Its contents are undefined
/// before and after a chain, and a fused chain never moves it through global memory.
template <class T>
class transient : public array<T> {
 public:
  using array<T>::array;
};

namespace detail {

struct state_access;

template <class T>
using in_vector = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;

/// Returns a `T` whose bytes are all zero. `T` need not have a default constructor.
template <class T>
T zeroed() {
  alignas(T) const unsigned char zeros[sizeof(T)] = {};
  return *reinterpret_cast<const T*>(zeros);
}

template <class T>
std::vector<T> zeroed_vector(std::size_t size) {
  return std::vector<T>(size, zeroed<T>());
}

inline void require_equal_size(std::size_t size, std::size_t given) {
  if (given != size) {
    throw error(cudaErrorInvalidValue,
                text("the array has ", size, " elements, but ", given, " were given"));
  }
}

template <class T>
struct state_array {
  state_array(array<T> given) : size(given.size()), is_transient(false) {}
  state_array(transient<T> given) : size(given.size()), is_transient(true) {}

  unsigned size;
  bool is_transient;
};

}  // namespace detail

/// `{blocks, threads, stream}` or `{blocks, threads, stream, exchange_bytes}`. A size is any
/// integer or a `dim3`. `grid::exchange` sends up to `exchange_bytes` to a neighbour in one
/// message, and a longer span in several. Its buffers take 32 times that much global memory for
/// each block.
struct state_config {
  template <class Blocks, class Threads, class Bytes = int>
  state_config(Blocks blocks_wanted, Threads threads_wanted, stream_ref first_stream,
               Bytes bytes_per_message = 1024)
      : blocks(detail::checked_grid(blocks_wanted, 1)),
        threads(detail::checked_block(threads_wanted)),
        stream(first_stream),
        exchange_bytes(detail::checked_size(bytes_per_message, 0, 1U << 16, "exchange_bytes")) {}

  dim3 blocks;
  dim3 threads;
  cudaStream_t stream;
  unsigned exchange_bytes;
};

/// Gives each block its own copy of the arrays, zeroed at first. Between chains they are kept in
/// global memory.
///
/// If a call uses another stream than the previous call did, it first blocks until the device is
/// idle. By default the destructor blocks too. A captured call neither waits nor changes the
/// state's stream.
template <class... Ts>
class state {
  static_assert((detail::copies_bitwise<Ts> && ...) && !(std::is_const_v<Ts> || ...),
                "onchip: a state's elements must be trivially copyable, and not const");

  template <std::size_t I>
  using element = std::remove_const_t<std::tuple_element_t<I, detail::tuple<Ts...>>>;

 public:
  /// An element of array `I` on the host. A `bool` is a byte, since `std::vector` packs its own.
  template <std::size_t I>
  using host_type = detail::in_vector<element<I>>;

  /// Each of `arrays` is an `array` or a `transient`.
  explicit state(const state_config& config, detail::state_array<Ts>... arrays)
      : state(config, allocator_ref{}, arrays...) {}

  /// Throws a `refusal` if the arrays exceed a block's shared memory on the current device.
  state(const state_config& config, const allocator_ref& allocator,
        detail::state_array<Ts>... arrays)
      : config_(config),
        blocks_(detail::checked_size(detail::count_of(config.blocks), 1, 0x7fffffff,
                                     "the number of blocks")),
        threads_(detail::checked_size(detail::count_of(config.threads), 1, 1024,
                                      "the number of threads in a block")),
        storage_(new detail::state_storage(blocks_, threads_, config.exchange_bytes,
                                           lay_out(nullptr, arrays...), config.stream, allocator)) {
    lay_out(storage_->arrays(), arrays...);
  }

  /// Replaces array `I` of all blocks, which `values` holds end to end. Blocks until it is done.
  template <std::size_t I = 0>
  void write(detail::input_values<host_type<I>> values, stream_ref stream) {
    write_to(saved_span<I>(0, blocks_), values, stream);
  }

  /// The same for one block.
  template <std::size_t I = 0, class Integer>
  void write(Integer block, detail::input_values<host_type<I>> values, stream_ref stream) {
    write_to(saved_span<I>(checked_block(block), 1), values, stream);
  }

  /// Array `I` of all blocks, end to end. Blocks, and throws as `check` does.
  template <std::size_t I = 0>
  [[nodiscard]] std::vector<host_type<I>> read(stream_ref stream) {
    return read_from<host_type<I>>(saved_span<I>(0, blocks_), stream);
  }

  /// The same for one block.
  template <std::size_t I = 0, class Integer>
  [[nodiscard]] std::vector<host_type<I>> read(Integer block, stream_ref stream) {
    return read_from<host_type<I>>(saved_span<I>(checked_block(block), 1), stream);
  }

  /// Without this overload, `read(0)`, meant for block 0, would read all blocks on the null stream.
  template <std::size_t I = 0, class Integer,
            std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  [[nodiscard]] std::vector<host_type<I>> read(Integer /*block*/) {
    static_assert(sizeof(Integer) == 0,
                  "onchip: give read a stream, as in read(block, stream); the null one is nullptr");
    return {};
  }

  /// Gives ordinary kernels access to the arrays. Order such kernels with the state's stream, and
  /// do not pass the result to this state's own stages.
  [[nodiscard]] state_ref<Ts...> ref() const { return ref(std::index_sequence_for<Ts...>{}); }

  /// Blocks until the state's work is done, and throws if a chain has failed. After a failure,
  /// chains do nothing until the error has been thrown, and then run again.
  void check() { check(stream()); }

  /// The same, after a graph that holds a chain was launched on `stream`.
  void check(stream_ref stream) { (void)storage().lock_and_check(stream); }

  /// Limits how long a block waits for another in chains enqueued from now on. By default there is
  /// no limit, and a wait fails only if all blocks wait for each other.
  void set_timeout(double seconds) {
    storage().buffers.timeout_ticks = detail::checked_ticks(seconds, "a timeout");
  }

  [[nodiscard]] unsigned blocks() const { return blocks_; }
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// The shared memory that the arrays take in each block. Each starts at a multiple of 16 bytes.
  [[nodiscard]] std::size_t shared_bytes() const { return shared_bytes_; }

  [[nodiscard]] cudaStream_t stream() const {
    return storage_.get() != nullptr ? storage_->memory.stream() : nullptr;
  }

 private:
  friend struct detail::state_access;

  /// Places the arrays in `memory`, and returns their size. Null only measures.
  std::size_t lay_out(void* memory, detail::state_array<Ts>... arrays) {
    const device gpu = device::current();
    detail::suballocator global(memory);
    detail::bump_allocator shared(0);
    tiles_ = {{detail::tile<Ts>{{global.take<Ts>(std::size_t{blocks_} * arrays.size), arrays.size},
                                shared.take(detail::tile<Ts>::footprint_of(arrays.size)),
                                arrays.is_transient}}...};
    shared_bytes_ = shared.end();
    if (shared_bytes_ > gpu.shared_bytes_per_block) {
      throw refusal(cudaErrorInvalidValue,
                    detail::text("a state of ", shared_bytes_,
                                 " bytes for each block does not fit; the limit is ",
                                 gpu.shared_bytes_per_block,
                                 " on this device. Use more blocks with smaller arrays"));
    }
    return global.bytes();
  }

  template <std::size_t... Is>
  [[nodiscard]] state_ref<Ts...> ref(std::index_sequence<Is...> /*all*/) const {
    (void)storage();  // throws if the state was moved from
    return {blocks_, {{tiles_.template get<Is>().in_global}...}};
  }

  template <std::size_t I>
  [[nodiscard]] cuda::std::span<element<I>> saved_span(unsigned first, unsigned blocks) const {
    if (tiles_.template get<I>().is_transient) {
      throw error(
          cudaErrorInvalidValue,
          detail::text(
              "array ", I,
              " is transient, so it holds nothing between chains. Make it an onchip::array"));
    }
    return tiles_.template get<I>().in_global.of(first, blocks);
  }

  template <class Integer>
  [[nodiscard]] unsigned checked_block(Integer block) const {
    return detail::checked_size(block, 0, blocks_ - 1, "the number of a block");
  }

  [[nodiscard]] detail::state_storage& storage() const {
    if (storage_.get() == nullptr) throw error(cudaErrorInvalidValue, "the state was moved from");
    return *storage_.get();
  }

  template <class T, class Host>
  void write_to(cuda::std::span<T> to, detail::input_values<Host> values, cudaStream_t stream) {
    detail::require_equal_size(to.size(), values.size());
    const detail::state_lock lock = storage().lock_and_check(stream);
    if (values.size() == 0) return;
    const Host* const on_device = values.device_address();
    storage_->copy_now(to.data(), on_device != nullptr ? on_device : values.data(),
                       values.size_bytes());
  }

  template <class Host, class T>
  std::vector<Host> read_from(cuda::std::span<T> from, cudaStream_t stream) {
    const detail::state_lock lock = storage().lock_and_check(stream);
    std::vector<Host> values = detail::zeroed_vector<Host>(from.size());
    storage_->copy_now(values.data(), from.data(), from.size_bytes());
    return values;
  }

  state_config config_;
  unsigned blocks_;
  unsigned threads_;
  detail::tuple<detail::tile<Ts>...> tiles_{};
  std::size_t shared_bytes_ = 0;
  detail::owning_ptr<detail::state_storage> storage_;
};

template <class... Ts>
state(const state_config&, array<Ts>...) -> state<Ts...>;

template <class... Ts>
state(const state_config&, const allocator_ref&, array<Ts>...) -> state<Ts...>;

namespace detail {

/// Gives chains and resident kernels access to a state's private members.
struct state_access {
  template <class State>
  static const state_config& config(const State& of) {
    return of.config_;
  }
  template <class State>
  static state_storage& storage(const State& of) {
    return of.storage();
  }
  template <class State>
  static auto tiles(const State& of, unsigned header = 0) {
    return shifted_tiles(header, of.tiles_);
  }

 private:
  /// Returns the tiles with their offsets in shared memory increased by `header` bytes.
  template <size_t... Is, class... Ts>
  static auto shifted_tiles(
      [[maybe_unused]] unsigned header,
      [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Is...>, tile<Ts>...>& tiles) {
    return tuple<tile<Ts>...>{{tiles.template get<Is>().shifted(header)}...};
  }
};

}  // namespace detail
}  // namespace onchip
