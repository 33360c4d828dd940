// What `lower_bound`, `upper_bound` and `interpolate` compute for a packet, in gather's kernel.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/batch.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/search/ref.cuh>

namespace onchip::detail {

template <class Position, bool Upper>
struct find_bounds {
  static constexpr bool needs_registers = true;

  template <class Key, unsigned N, class Edges>
  __device__ __forceinline__ batch<Position, N> operator()(batch<Key, N> keys,
                                                           const Edges& edges) const {
    const batch<unsigned, N> found = sorted_access::bounds<Upper>(
        edges, keys_as<compared_as<typename Edges::value_type, Key>>(keys));
    return make_batch<N>([&](unsigned k) { return static_cast<Position>(found.at[k]); });
  }
};

/// The `left` and `right` of `numpy.interp`: what a key beyond the first or the last knot gives, in
/// place of that knot's height. Only the Python package sets them.
struct end_values {
  bool has_left = false;
  bool has_right = false;
  double left = 0;
  double right = 0;
};

/// The line between two knots. It gives the bits of `numpy.interp`, which computes in double
/// precision and fuses no operations.
struct segment {
  double x0, x1, y0, y1;

  /// `x` is outside the segment only if it is beyond the table's first or last knot.
  [[nodiscard]] __device__ __forceinline__ double at(double x, const end_values& ends) const {
    const double slope = (y1 - y0) / (x1 - x0);
    const double y = __dmul_rn(slope, x - x0) + y0;
    if (x > x0 && x < x1 && !is_nan(y)) return y;
    if (x < x0 && ends.has_left) return ends.left;
    if (x >= x1) return x > x1 && ends.has_right ? ends.right : y1;
    if (x <= x0) return y0;
    if (is_nan(x)) return x;
    // An infinity at the left knot may still allow a result from the right one.
    const double from_right = __dmul_rn(slope, x - x1) + y1;
    return is_nan(from_right) && y0 == y1 ? y0 : from_right;
  }
};

template <class Result>
struct interpolate_at {
  static constexpr bool needs_registers = true;

  end_values ends;

  template <class Key, unsigned N, class Edges, class Heights>
  __device__ __forceinline__ batch<Result, N> operator()(batch<Key, N> keys, const Edges& edges,
                                                         const Heights& heights) const {
    const auto as_double = [](auto number) { return static_cast<double>(detail::widened(number)); };
    if (edges.size() == 1) {  // NumPy gives this height even for NaN
      return make_batch<N>([&](unsigned k) {
        const double past_knot = as_double(keys.at[k]) - as_double(edges[0]);
        return static_cast<Result>(past_knot < 0 && ends.has_left    ? ends.left
                                   : past_knot > 0 && ends.has_right ? ends.right
                                                                     : as_double(heights[0]));
      });
    }
    // NumPy searches among doubles. That differs from an exact search only for 64-bit integers.
    using number =
        cuda::std::conditional_t<sizeof(Key) == 8 || sizeof(typename Edges::value_type) == 8,
                                 double, compared_as<typename Edges::value_type, Key>>;
    const batch<unsigned, N> above = sorted_access::bounds<true>(edges, keys_as<number>(keys));
    const auto lefts = make_batch<N>(
        [&](unsigned k) { return min_of(max_of(above.at[k], 1U), edges.size() - 1) - 1; });
    const auto xs = sorted_access::pairs(edges, lefts);
    const auto ys = make_batch<N>([&](unsigned k) {
      return batch<typename Heights::value_type, 2>{
          {heights[lefts.at[k]], heights[lefts.at[k] + 1]}};
    });
    return make_batch<N>([&](unsigned k) ONCHIP_INLINED {
      const segment line{as_double(xs.at[k].at[0]), as_double(xs.at[k].at[1]),
                         as_double(ys.at[k].at[0]), as_double(ys.at[k].at[1])};
      return static_cast<Result>(line.at(as_double(keys.at[k]), ends));
    });
  }
};

}  // namespace onchip::detail
