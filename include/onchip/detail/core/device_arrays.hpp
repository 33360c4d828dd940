// Recognises the types that hold an array in device memory by their members, so that onchip needs
// the headers of none of them.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <string>  // declares std::data, and compiles faster than <iterator>
#include <type_traits>
#include <utility>

namespace onchip::detail {

template <class Range>
using data_pointer = decltype(std::data(std::declval<Range&>()));

/// `cuda::std::span`, `std::span` or a class like them. It may refer to any memory.
template <class Range, class = void>
inline constexpr bool is_span = false;
template <class Range>
inline constexpr bool
    is_span<Range, std::void_t<typename Range::element_type, decltype(+Range::extent)>> = true;

/// Thrust's device and universal vectors, whose `data()` wraps a pointer.
template <class Range, class = void>
inline constexpr bool has_wrapped_pointer = false;
template <class Range>
inline constexpr bool
    has_wrapped_pointer<Range, std::void_t<decltype(std::declval<data_pointer<Range>>().get())>> =
        true;

/// A container with a stream, such as RMM's `device_uvector`.
template <class Range, class = void>
inline constexpr bool is_stream_ordered = false;
template <class Range>
inline constexpr bool is_stream_ordered<
    Range, std::void_t<data_pointer<Range>, decltype(std::declval<Range&>().begin()),
                       decltype(std::declval<Range&>().stream())>> = true;

template <class Range>
inline constexpr bool is_device_vector = has_wrapped_pointer<Range> || is_stream_ordered<Range>;

/// `Range` may be a reference. Other containers are rejected, since a kernel would fault on the
/// elements of a `std::vector`.
template <class Range>
inline constexpr bool is_device_array =
    is_span<std::decay_t<Range>> || is_device_vector<std::decay_t<Range>>;

template <class Range>
using if_device_array = std::enable_if_t<is_device_array<Range>, int>;

/// A container that is no device array, and does not convert to a pointer.
template <class Range, class = void>
inline constexpr bool is_host_container = false;
template <class Range>
inline constexpr bool is_host_container<
    Range, std::void_t<typename Range::value_type, decltype(std::declval<Range&>().begin()),
                       decltype(std::declval<Range&>().size())>> =
    !is_device_array<Range> && !std::is_convertible_v<Range&, const void*>;

/// For a view's constructor. It admits a host container, which `borrow` then refuses with one
/// message instead of a list of overloads.
template <class Range>
using if_array_to_view =
    std::enable_if_t<is_device_array<Range> || is_host_container<std::decay_t<Range>>, int>;

template <class Range, std::enable_if_t<std::is_pointer_v<data_pointer<Range>>, int> = 0>
data_pointer<Range> pointer_to(Range& range) {
  return std::data(range);
}

template <class Range>
auto pointer_to(Range& range) -> decltype(std::data(range).get()) {
  return std::data(range).get();
}

/// The type of the elements, which is const in a const vector.
template <class Range>
using array_element = std::remove_pointer_t<decltype(detail::pointer_to(std::declval<Range&>()))>;

template <class Range, bool = is_span<std::decay_t<Range>>>
inline constexpr std::size_t extent_of = cuda::std::dynamic_extent;
template <class Range>
inline constexpr std::size_t extent_of<Range, true> = std::decay_t<Range>::extent;

template <class Range>
using span_type = cuda::std::span<array_element<Range>, extent_of<Range>>;

template <class Range, if_device_array<Range> = 0>
span_type<Range> as_span(Range& range) {
  return span_type<Range>(detail::pointer_to(range), static_cast<std::size_t>(range.size()));
}

template <class Given, bool = is_device_array<Given>>
struct borrowed {
  using type = span_type<Given>;
};
template <class Given>
struct borrowed<Given, false> {
  using type = cuda::std::span<typename std::decay_t<Given>::value_type>;
};

template <class Given>
using borrowed_element = typename borrowed<Given>::type::element_type;

/// `as_span` for a view that outlasts the statement. `Given` is deduced from a forwarding
/// reference.
template <class Given>
typename borrowed<Given>::type borrow([[maybe_unused]] std::remove_reference_t<Given>& range) {
  static_assert(is_device_array<Given>,
                "onchip: a view refers to device memory, and this container is on the host. Pass a "
                "device vector, or a span of device memory");
  if constexpr (is_device_array<Given>) {
    static_assert(
        std::is_reference_v<Given> || is_span<std::decay_t<Given>>,
        "onchip: a temporary vector frees its memory at the end of the statement; give the "
        "vector a name first");
    return detail::as_span(range);
  } else {
    return {};
  }
}

}  // namespace onchip::detail
