// The host's side of a table's segments: it checks what it can see, and writes the offsets.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <onchip/detail/search/owner.hpp>
#include <onchip/detail/search/plan.hpp>
#include <onchip/detail/search/segments.cuh>
#include <type_traits>
#include <vector>

namespace onchip::detail {

/// What the host knows of the segments of `size` values.
struct segmentation {
  segmentation(unsigned values, std::size_t segments)
      : size(values), count(checked_size(segments, 0, 1U << 28, "the number of segments")) {}

  unsigned size;
  unsigned count;
  unsigned each = 0;              // the size of every segment, if one was given
  std::vector<unsigned> offsets;  // if they were given in host memory

  [[nodiscard]] unsigned buckets() const { return first_bucket(count, size, segment_shift(size)); }

  /// With offsets in device memory, only the kernel that writes the guide can check the order.
  template <class T>
  void check_order(const T* values) const {
    if (each == 0 && offsets.empty()) return;
    const auto offset = [&](unsigned k) { return each != 0 ? k * each : offsets[k]; };
    for (unsigned k = 0; k < count; ++k) {
      const unsigned i = detail::sorted_until(values, offset(k), offset(k + 1));
      if (i == offset(k + 1)) continue;
      throw error(cudaErrorInvalidValue,
                  text("the values of each segment must ascend, with any NaN last, but in segment ",
                       k, " value ", i - offset(k), " belongs before value ", i - offset(k) - 1));
    }
  }

  /// For a kernel with a thread for each offset.
  [[nodiscard]] launch_config grid(cudaStream_t stream) const {
    return {count / build_threads + 1, build_threads, stream};
  }
};

/// What `segment_size` returns.
struct even_segments {
  unsigned each;
};

/// Segments of one size, as a constructor's argument.
struct given_size {
  segmentation known;

  template <class Offset>
  static void write_offsets(const segmentation& segments, Offset* to, cudaStream_t stream) {
    launch(segments.grid(stream), write_even_offsets{}, to, segments.count, segments.each);
  }
};

/// Offsets in either memory, as a constructor's argument.
template <class Offset>
class given_offsets {
 public:
  given_offsets(const sorted_input<Offset>& offsets, unsigned size)
      : known(size, count_in(offsets)), offsets_(offsets), on_device_(offsets.device_address()) {
    if (on_device_ != nullptr) return;
    std::vector<Offset> scratch;
    const Offset* const given = offsets.on_host(scratch);
    check_on_host(given, size);
    known.offsets.resize(offsets.size());
    for (unsigned i = 0; i <= known.count; ++i) known.offsets[i] = static_cast<unsigned>(given[i]);
  }

  void write_offsets(const segmentation& segments, unsigned* to, cudaStream_t stream) const {
    if (on_device_ == nullptr) {
      detail::upload<dynamic_extent>(to, segments.offsets.data(),
                                     segments.offsets.size() * sizeof(unsigned), stream);
      return;
    }
    offsets_.before_read(stream);
    launch(segments.grid(stream), copy_offsets{}, to, static_cast<const Offset*>(on_device_),
           segments.count, segments.size);
  }

  segmentation known;

 private:
  static std::size_t count_in(const sorted_input<Offset>& offsets) {
    if (offsets.size() != 0) return offsets.size() - 1;
    throw error(cudaErrorInvalidValue,
                "there are no offsets, but there must be one more than there are segments");
  }

  void check_on_host(const Offset* given, unsigned size) const {
    const auto refuse = [&](unsigned i, const auto&... why) {
      throw error(cudaErrorInvalidValue,
                  detail::text("the offsets must ascend from 0 to the number of values, ", size,
                               ", but offset ", i, " is ", given[i], why...));
    };
    if (given[0] != 0) refuse(0);
    for (unsigned i = 1; i <= known.count; ++i) {
      if (given[i] < given[i - 1]) refuse(i, ", after ", given[i - 1]);
    }
    if (static_cast<unsigned long long>(given[known.count]) != size) {
      refuse(known.count, " and is the last");
    }
  }

  sorted_input<Offset> offsets_;
  const void* on_device_;
};

inline given_size segmentation_of(even_segments segments, std::size_t values) {
  const unsigned size = sorted_size(values);
  if (size % segments.each != 0) {
    throw error(cudaErrorInvalidValue,
                text(size, " values are no whole number of segments of ", segments.each));
  }
  given_size given{{size, size / segments.each}};
  given.known.each = segments.each;
  return given;
}

template <class Offsets>
__forceinline__ auto segmentation_of([[maybe_unused]] const Offsets& offsets, std::size_t values) {
  using offset = input_element_t<Offsets>;
  constexpr bool are_offsets =
      std::is_integral_v<offset> && !std::is_same_v<offset, bool> && is_sorted_input<Offsets>;
  static_assert(are_offsets,
                "onchip: give the segments as onchip::segment_size(n), or as an array of integer "
                "offsets; a pointer has no size, and a table gives its view()");
  if constexpr (are_offsets) return given_offsets<offset>(offsets, sorted_size(values));
  if constexpr (!are_offsets) return segmentation_of(even_segments{1}, values);
}

/// An element of a braced list of offsets, in which `0` and `values.size()` can stand side by side.
struct listed_offset {
  template <class Integer, std::enable_if_t<std::is_integral_v<decltype(+Integer{})>, int> = 0>
  listed_offset(Integer offset) : value(widened_size(+offset)) {}

  long long value;
};

__forceinline__ auto segmentation_of(std::initializer_list<listed_offset> listed,
                                     std::size_t values) {
  std::vector<long long> offsets;
  for (const listed_offset one : listed) offsets.push_back(one.value);
  return segmentation_of(offsets, values);
}

}  // namespace onchip::detail
