// A read-only table that owns its device memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/allocator.cuh>
#include <onchip/candidates.cuh>
#include <onchip/detail/banks.hpp>
#include <onchip/detail/host_values.hpp>
#include <onchip/detail/streams.cuh>
#include <onchip/detail/textured_buffer.cuh>
#include <onchip/detail/upload.cuh>
#include <onchip/error.cuh>
#include <onchip/launch.cuh>
#include <onchip/place.cuh>
#include <onchip/table_view.cuh>
#include <string>
#include <type_traits>

namespace onchip {
namespace detail {

/// `param` is a default candidate up to here: even reads by whole warps slow five-fold on the way.
inline constexpr std::size_t param_candidate_bytes = 4096;

template <class Values, class T>
inline constexpr bool is_view_of = false;
template <class T, std::size_t N>
inline constexpr bool is_view_of<table_view<T, N>, T> = true;

/// Values that arrive in stream order: a view, or a function that enqueues what writes them.
template <class Values, class T>
using if_device_values =
    std::enable_if_t<is_view_of<Values, T> || std::is_invocable_v<Values&, T*>, int>;

}  // namespace detail

/// `N` entries of any trivially copyable type; `table<T>` takes its size at run time.
///
/// Filling, updating and freeing are ordered on the stream that filled the table last, which must
/// outlive it. Kernels on that stream need no more. Another stream must wait for the fill before it
/// reads, and the table's stream must wait for that reader before an update or the destructor.
template <class T, std::size_t N = dynamic_extent>
class table : public detail::choosable<table<T, N>> {
 public:
  using value_type = T;

  /// From host memory, which is read before the call returns: an array, a contiguous container, a
  /// span, a braced list or `{pointer, size}`.
  table(detail::host_values<T> values, cudaStream_t stream, allocator_ref allocator = {})
      : table(stream, allocator, detail::table_size<T, N>(values.size())) {
    detail::require_host_memory(values.data());
    fill(values, stream);
  }

  /// From a `table_view` of device memory, which is read in stream order. With a static size it
  /// can also be a function, as for `update`.
  template <class Values, detail::if_device_values<Values, T> = 0>
  table(Values values, cudaStream_t stream, allocator_ref allocator = {})
      : table(stream, allocator, detail::table_size<T, N>(size_of(values, N))) {
    static_assert(detail::is_view_of<Values, T> || N != dynamic_extent,
                  "onchip: a function does not say how many entries it writes; use table<T, N>");
    fill_on_device(values, stream);
  }

  /// Replaces all entries. Kernels already on `stream` or on the table's stream see the old ones,
  /// if neither is being captured.
  void update(detail::host_values<T> values, cudaStream_t stream) {
    detail::require_host_memory(values.data());
    take_turn(values.size(), stream);
    fill(values, stream);
  }

  /// From a `table_view`, or with no copy at all from a function: `values(entries)` gets the
  /// table's own device memory, and must enqueue on `stream` the work that writes it.
  template <class Values, detail::if_device_values<Values, T> = 0>
  void update(Values values, cudaStream_t stream) {
    take_turn(size_of(values, size_), stream);
    fill_on_device(values, stream);
  }

  /// For `place::texture` the first call makes a texture object, and from then on the destructor
  /// blocks until the table's stream is idle.
  ///
  /// For `place::param` the result holds the values themselves, as they are now.
  template <class Place>
  [[nodiscard]] placed<T, N, Place> in() const {
    if constexpr (std::is_same_v<Place, place::param>) {
      static_assert(N != dynamic_extent,
                    "onchip: place::param needs a static size; use table<T, N>, or another place");
      static_assert(N == dynamic_extent || fits_param,
                    "onchip: place::param holds at most 32,764 bytes; use another place");
      require_host_copy();
      detail::inline_source<T, N> source;
      std::memcpy(source.words, host_copy_.data(), sizeof source.words);
      return placed<T, N, Place>(source);
    } else if constexpr (std::is_same_v<Place, place::texture>) {
      return placed<T, N, Place>({detail::table_shape<T, N>(view().size()),
                                  memory_.template texture<detail::word<sizeof(T)>>()});
    } else {
      return view().template in<Place>();
    }
  }

  /// See `table_view::per_block`.
  template <class Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T> per_block(Entries entries, Blocks blocks_per_table = 1) const {
    return view().per_block(entries, blocks_per_table);
  }

  template <std::size_t Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T, Entries> per_block(Blocks blocks_per_table = 1) const {
    return view().template per_block<Entries>(blocks_per_table);
  }

  [[nodiscard]] auto default_candidates() const {
    if constexpr (N <= detail::param_candidate_bytes / sizeof(T)) {
      return this
          ->template among<place::global, place::param, place::shared, place::replicated<>>();
    } else {
      return this->template among<place::global, place::shared, place::replicated<>>();
    }
  }

  [[nodiscard]] table_view<T, N> view() const { return {data(), size_}; }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

 private:
  static constexpr bool fits_param = N <= detail::max_parameter_bytes / sizeof(T);

  table(cudaStream_t stream, allocator_ref allocator, unsigned size)
      : memory_(detail::upload_room(size * sizeof(T)), stream, allocator),
        size_(size),
        fill_capture_(detail::capture_id(stream)) {}

  void fill(detail::host_values<T> values, cudaStream_t stream) {
    host_copy_.clear();
    detail::upload<(fits_param ? N * sizeof(T) : dynamic_extent)>(memory_.data(), values.data(),
                                                                  values.size_bytes(), stream);
    if constexpr (fits_param) {
      host_copy_.assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
  }

  template <class Values>
  void fill_on_device(Values& values, cudaStream_t stream) {
    host_copy_.clear();
    if constexpr (detail::is_view_of<Values, T>) {
      detail::check(cudaMemcpyAsync(memory_.data(), values.data(), size_ * sizeof(T),
                                    cudaMemcpyDefault, stream),
                    "copy the values");
    } else {
      static_assert(std::is_class_v<Values>,
                    "onchip: a kernel cannot launch itself; pass a lambda that launches it");
      values(static_cast<T*>(memory_.data()));
    }
  }

  template <class Values>
  static std::size_t size_of([[maybe_unused]] const Values& values,
                             [[maybe_unused]] std::size_t of_a_function) {
    if constexpr (detail::is_view_of<Values, T>) return values.size();
    if constexpr (!detail::is_view_of<Values, T>) return of_a_function;
  }

  /// Hands the table to the stream that is about to fill it.
  void take_turn(std::size_t entries, cudaStream_t stream) {
    if (entries != view().size()) {
      throw error(cudaErrorInvalidValue,
                  detail::text("the table has ", size_, " entries, but ", entries, " were given"));
    }
    const unsigned long long capture = detail::capture_id(stream);
    if (stream != memory_.stream() && capture == 0 && detail::capture_id(memory_.stream()) == 0) {
      detail::make_wait(stream, memory_.stream());
    }
    memory_.set_stream(stream);
    if (capture != 0) fill_capture_ = capture;
  }

  void require_host_copy() const {
    (void)view();  // throws if the table was moved from
    if (host_copy_.empty()) {
      throw refusal(cudaErrorInvalidValue,
                    "place::param needs the values on the host, but they last came from device "
                    "memory. Update the table from the host, or use another place");
    }
    if (fill_capture_ != 0 && fill_capture_ != detail::capture_id(stream())) {
      throw refusal(cudaErrorInvalidValue,
                    "place::param needs the values on the host, but a captured fill can replace "
                    "them at any replay. Use it within that capture, or use another place");
    }
  }

  detail::textured_buffer memory_;
  unsigned size_;
  std::string host_copy_;            // the bytes for place::param; empty while unknown
  unsigned long long fill_capture_;  // the last capture that holds a fill, or 0
};

namespace detail {

template <class T, std::size_t N>
struct argument<table<T, N>> : unplaced_argument<table<T, N>> {};

}  // namespace detail
}  // namespace onchip
