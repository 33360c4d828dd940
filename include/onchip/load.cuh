// Loads several tables, counters and layouts in a kernel of your own, with no offsets to work out.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>
#include <onchip/detail/table/place.cuh>
#include <onchip/layout.cuh>

namespace onchip {
namespace detail {

template <class Item>
__host__ __device__ constexpr size_t end_of([[maybe_unused]] const Item& item, size_t offset) {
  if constexpr (cuda::std::is_class_v<Item>) return item.shared_bytes(offset);
  if constexpr (!cuda::std::is_class_v<Item>) return offset;
}

template <class Item>
__device__ __forceinline__ auto load_at(const Item& item, [[maybe_unused]] size_t offset) {
  if constexpr (cuda::std::is_class_v<Item>) return item.load(offset);
  if constexpr (!cuda::std::is_class_v<Item>) return item;
}

template <class... Ts>
__device__ __forceinline__ auto load_at(const layout<Ts...>& arrays, size_t offset) {
  return arrays.carve(offset);
}

template <class Item>
__device__ __forceinline__ auto load_next(const Item& item, size_t& offset) {
  const size_t start = offset;
  offset = detail::end_of(item, start);
  return detail::load_at(item, start);
}

template <class... Items>
__device__ __forceinline__ void claim_for(const Items&... items) {
  [[maybe_unused]] unsigned long long all = 0;
  ((all = all * 3 + argument<Items>::identity(items)), ...);
  if constexpr ((argument<Items>::stages || ...)) claim_offset_zero(all);
}

template <class... Items>
inline constexpr bool has_offset =
    ((cuda::std::is_integral_v<Items> || cuda::std::is_enum_v<Items>) || ...);

}  // namespace detail

/// The dynamic shared memory to launch with, for a kernel that calls `load(items...)`.
template <class... Items, cuda::std::enable_if_t<!detail::has_offset<Items...>, int> = 0>
[[nodiscard]] __host__ __device__ constexpr detail::size_t shared_bytes(const Items&... items) {
  detail::size_t end = 0;
  ((end = detail::end_of(items, end)), ...);
  return end;
}

/// Returns `placed.load()`. A plain pointer, even a null one, is returned unchanged, so that one
/// kernel template serves callers with either.
template <class Placed>
__device__ __forceinline__ auto load(const Placed& placed) {
  if constexpr (cuda::std::is_class_v<Placed>) return placed.load();
  if constexpr (!cuda::std::is_class_v<Placed>) return placed;
}

/// Returns `placed.load(offset)`, or a plain pointer unchanged.
template <class Placed>
__device__ __forceinline__ auto load(const Placed& placed, detail::size_t offset) {
  return detail::load_at(placed, offset);
}

/// Lays out placed tables, counters and layouts consecutively in dynamic shared memory, and loads
/// or carves each. Pointers pass through unchanged.
///
///     const auto [a, b] = onchip::load(first, second);
template <class First, class Second, class... More,
          cuda::std::enable_if_t<!detail::has_offset<Second, More...>, int> = 0>
__device__ __forceinline__ auto load(const First& first, const Second& second,
                                     const More&... more) {
  detail::claim_for(first, second, more...);
  detail::size_t offset = 0;
  // The elements of a braced list are evaluated in order.
  return detail::tuple<decltype(detail::load_at(first, 0)), decltype(detail::load_at(second, 0)),
                       decltype(detail::load_at(more, 0))...>{{detail::load_next(first, offset)},
                                                              {detail::load_next(second, offset)},
                                                              {detail::load_next(more, offset)}...};
}

}  // namespace onchip
