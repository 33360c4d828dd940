// A read-only table that owns its device memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/core/owning_ptr.hpp>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <onchip/detail/shared/table_sync.hpp>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/table/place.cuh>
#include <onchip/detail/table/textured_buffer.hpp>
#include <onchip/detail/table/upload.hpp>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <string>
#include <type_traits>

namespace onchip {

template <auto& Symbol>
class constant_table;

namespace detail {

template <class Table, class T>
class sorted_owner;

/// Larger tables omit `param` by default: at this size even warp-uniform reads are 5 times slower.
inline constexpr std::size_t param_candidate_bytes = 4096;

template <class Values, class T>
inline constexpr bool is_view_of = false;
template <class T, std::size_t N>
inline constexpr bool is_view_of<table_view<T, N>, T> = true;

/// Values that arrive in stream order: a view, or a function that enqueues what writes them.
template <class Values, class T>
using if_device_values =
    std::enable_if_t<is_view_of<Values, T> || std::is_invocable_v<Values&, T*>, int>;

/// Calls the user's function that enqueues the writing of `entries`, and throws if its launch
/// fails.
template <class Write, class T>
void fill_with(Write& write, T* entries) {
  static_assert(std::is_class_v<Write>,
                "onchip: a kernel cannot launch itself; pass a lambda that launches it");
  const cudaError_t earlier = cudaPeekAtLastError();
  write(entries);
  check(error_since(earlier), "launch the kernel that fills the table");
}

/// A compile error for members that return references into an owner, when called on a temporary.
template <class Dependent>
constexpr void refuse_temporary() {
  static_assert(sizeof(Dependent*) == 0,
                "onchip: a temporary table frees its memory at the end of the statement; give the "
                "table a name first");
}

}  // namespace detail

/// `N` entries of any trivially copyable type; `table<T>` takes its size at run time.
///
/// Launches through onchip are ordered with its fills and its destructor, on any stream. By default
/// the destructor blocks until the device is idle.
template <class T, std::size_t N = dynamic_extent>
class table : public detail::choosable<table<T, N>> {
 public:
  using value_type = T;

  /// Copies an array, a contiguous container, a span, a braced list or `{pointer, size}`. Host
  /// memory is read before the call returns, and device memory in stream order.
  table(detail::input_values<T> values, stream_ref stream, const allocator_ref& allocator = {})
      : table(stream, allocator, detail::table_size<T, N>(values.size())) {
    update(values, stream);
  }

  /// Calling this is a compile error, which asks for the braces.
  template <class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
  table(const T* data, Size /*size*/, stream_ref stream) : table(data, stream) {}

  /// Copies from a `table_view` of device memory, in stream order. With a static size, `values` can
  /// also be a function, as for `update`.
  template <class Values, detail::if_device_values<Values, T> = 0>
  table(Values values, stream_ref stream, const allocator_ref& allocator = {})
      : table(stream, allocator, detail::table_size<T, N>(size_of(values, N))) {
    static_assert(detail::is_view_of<Values, T> || N != dynamic_extent,
                  "onchip: a function does not say how many entries it writes; use table<T, N>");
    update(values, stream);
  }

  /// Replaces all entries; kernels that were launched before see the old ones. It blocks if the
  /// table has been filled or read on another stream since its last update.
  void update(detail::input_values<T> values, stream_ref stream) {
    refill(values, stream, nullptr);
  }

  /// Replaces all entries from a `table_view`, or in place by a function: `values(entries)` gets
  /// the table's own device memory, and must enqueue on `stream` the work that writes it.
  template <class Values, detail::if_device_values<Values, T> = 0>
  void update(Values values, stream_ref stream) {
    refill(values, stream, nullptr);
  }

  /// The table in a placement, to pass to a kernel. For `param` it is a snapshot of the values.
  template <class Place>
  [[nodiscard]] auto in() const& {
    if constexpr (std::is_same_v<Place, place::param> && fits_param) {
      require_host_copy();
      detail::inline_source<T, N> source;
      std::memcpy(source.words, host_copy_.data(), sizeof source.words);
      return placed<T, N, Place>(source);
    } else if constexpr (std::is_same_v<Place, place::param>) {
      static_assert(N != dynamic_extent,
                    "onchip: place::param needs a static size; use table<T, N>, or another place");
      static_assert(N == dynamic_extent,
                    "onchip: place::param holds at most 32,764 bytes; use another place");
      return view().template in<place::global>();
    } else if constexpr (std::is_same_v<Place, place::texture>) {
      return placed<T, N, Place>({detail::table_shape<T, N>(view().size()),
                                  memory_.template texture<detail::word<sizeof(T)>>(),
                                  sync_.get()});
    } else {
      return view().template in<Place>();
    }
  }

  /// See `table_view::per_block`.
  template <class Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T> per_block(Entries entries, Blocks blocks_per_table = 1) const& {
    return view().per_block(entries, blocks_per_table);
  }

  template <std::size_t Entries, class Blocks = int>
  [[nodiscard]] per_block_view<T, Entries> per_block(Blocks blocks_per_table = 1) const& {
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

  [[nodiscard]] table_view<T, N> view() const& {
    if (data() == nullptr) throw error(cudaErrorInvalidValue, "the table was moved from");
    return detail::view_access::make<T, N>(data(), size_, sync_.get());
  }

  [[nodiscard]] const T* data() const& { return static_cast<const T*>(memory_.data()); }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

  // Calling these is a compile error. They return a value only to prevent follow-on errors.
  // NOLINTBEGIN(modernize-use-nodiscard)
  template <class Place>
  auto in() const&& {
    return detail::refuse_temporary<Place>(), in<Place>();
  }
  template <class... Sizes>
  per_block_view<T> per_block(Sizes... /*sizes*/) const&& {
    return detail::refuse_temporary<table>(), per_block(1);
  }
  template <std::size_t Entries, class... Sizes>
  per_block_view<T, Entries> per_block(Sizes... /*sizes*/) const&& {
    return detail::refuse_temporary<table>(), per_block<Entries>();
  }
  template <class Self = table>
  table_view<T, N> view() const&& {
    return detail::refuse_temporary<Self>(), view();
  }
  template <class Self = table>
  const T* data() const&& {
    return detail::refuse_temporary<Self>(), data();
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  template <auto& Symbol>
  friend class constant_table;
  template <class, class>
  friend class detail::sorted_owner;

  static constexpr bool fits_param = N <= detail::max_parameter_bytes / sizeof(T);

  table(cudaStream_t stream, const allocator_ref& allocator, unsigned size)
      : memory_(detail::padded_upload_bytes(size * sizeof(T)), stream, allocator),
        size_(size),
        sync_(new detail::table_sync(stream)) {}

  /// `mirror`, if not null, also receives the entries, as a part of the same fill.
  void refill(detail::input_values<T> values, cudaStream_t stream, void* mirror) {
    const detail::context_scope scope(memory_.owning_context());
    const T* const on_device = values.device_address();
    begin_fill(values.size(), stream);
    if (on_device != nullptr) {
      copy(memory_.data(), on_device, stream);
    } else {
      detail::upload<(fits_param ? N * sizeof(T) : dynamic_extent)>(memory_.data(), values.data(),
                                                                    values.size_bytes(), stream);
      if constexpr (fits_param) {
        host_copy_.assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
      }
    }
    end_fill(stream, mirror);
  }

  template <class Values, detail::if_device_values<Values, T> = 0>
  void refill(Values& values, cudaStream_t stream, void* mirror) {
    const detail::context_scope scope(memory_.owning_context());
    begin_fill(size_of(values, size_), stream);
    if constexpr (detail::is_view_of<Values, T>) {
      if (const auto* sync = detail::sync_of_view(values)) sync->before_read(stream);
      copy(memory_.data(), values.data(), stream);
    } else {
      detail::fill_with(values, static_cast<T*>(memory_.data()));
    }
    end_fill(stream, mirror);
  }

  void begin_fill(std::size_t entries, cudaStream_t stream) {
    if (entries != view().size()) {
      throw error(cudaErrorInvalidValue,
                  detail::text("the table has ", size_, " entries, but ", entries, " were given"));
    }
    sync_->begin_fill(stream);
    memory_.set_stream(stream);
    host_copy_.clear();
  }

  void end_fill(cudaStream_t stream, void* mirror) {
    if (mirror != nullptr) copy(mirror, memory_.data(), stream);
    sync_->end_fill(stream);
  }

  void copy(void* to, const void* from, cudaStream_t stream) const {
    detail::check(cudaMemcpyAsync(to, from, size_ * sizeof(T), cudaMemcpyDefault, stream),
                  "copy the values");
  }

  template <class Values>
  static std::size_t size_of([[maybe_unused]] const Values& values,
                             [[maybe_unused]] std::size_t size_if_function) {
    if constexpr (detail::is_view_of<Values, T>) return values.size();
    if constexpr (!detail::is_view_of<Values, T>) return size_if_function;
  }

  void require_host_copy() const {
    (void)view();  // throws if the table was moved from
    if (host_copy_.empty()) {
      throw refusal(cudaErrorInvalidValue,
                    "place::param needs the values on the host, but they last came from device "
                    "memory. Update the table from the host, or use another place");
    }
    if (sync_->capture() != 0 && sync_->capture() != detail::capture_id(stream())) {
      throw refusal(cudaErrorInvalidValue,
                    "place::param needs the values on the host, but a captured fill can replace "
                    "them at any replay. Use it within that capture, or use another place");
    }
  }

  detail::textured_buffer memory_;
  unsigned size_;
  detail::owning_ptr<detail::table_sync> sync_;
  std::string host_copy_;  // the bytes for place::param; empty while unknown
};

namespace detail {

template <class T, std::size_t N>
inline constexpr bool is_unplaced<table<T, N>> = true;

}  // namespace detail
}  // namespace onchip
