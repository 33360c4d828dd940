// What the tests of sorted tables share.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "spanned.cuh"
#include "support.cuh"

using testing::ElementsAre;

/// NumPy's order, on a type that holds every edge and key exactly.
struct nan_last {
  template <class A, class B>
  bool operator()(A a, B b) const {
    const auto x = static_cast<long double>(onchip::detail::widened(a));
    const auto y = static_cast<long double>(onchip::detail::widened(b));
    return std::isnan(y) ? !std::isnan(x) : x < y;
  }
};

template <class T, class Key>
std::vector<unsigned> searchsorted(const std::vector<T>& edges, const std::vector<Key>& keys,
                                   bool right) {
  std::vector<unsigned> positions;
  for (const Key key : keys) {
    const auto found = right ? std::upper_bound(edges.begin(), edges.end(), key, nan_last{})
                             : std::lower_bound(edges.begin(), edges.end(), key, nan_last{});
    positions.push_back(static_cast<unsigned>(found - edges.begin()));
  }
  return positions;
}
