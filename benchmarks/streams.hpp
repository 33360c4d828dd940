// Held-out index streams, to validate the cost model. Never fit its rates or rules to these.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "measure/rates.hpp"

namespace onchip::benchmarks {

using index_list = std::vector<std::uint32_t>;

struct stream {
  std::string name;
  cli::table_shape table;
  std::function<index_list(unsigned entries)> make;
};

/// `next(position, random)` gives an index, which is then wrapped into the table.
template <class Next>
index_list drawn(unsigned entries, Next next) {
  std::mt19937 random(entries);
  index_list all(1U << 20);
  for (unsigned k = 0; k < all.size(); ++k)
    all[k] = static_cast<unsigned>(next(k, random)) % entries;
  return all;
}

/// Random indices, sorted within stretches of this length.
inline auto sorted(unsigned length) {
  return [=](unsigned entries) {
    index_list all = drawn(entries, [](unsigned, auto& random) { return random(); });
    for (auto first = all.begin(); first != all.end(); first += length)
      std::sort(first, first + length);
    return all;
  };
}

/// The likeliest entries come first, unless they are `shuffled`.
inline auto zipf(double exponent, bool shuffled) {
  return [=](unsigned entries) {
    std::vector<double> weights(entries);
    for (unsigned k = 0; k < entries; ++k) weights[k] = std::pow(k + 1, -exponent);
    if (shuffled) std::shuffle(weights.begin(), weights.end(), std::mt19937(entries));
    std::discrete_distribution<unsigned> pick(weights.begin(), weights.end());
    return drawn(entries, [&](unsigned, auto& random) { return pick(random); });
  };
}

inline auto strided(unsigned stride) {
  return [=](unsigned entries) {
    return drawn(entries, [=](unsigned k, auto&) { return k * stride; });
  };
}

/// Each run of `length` indices is normally distributed around one random centre.
inline auto clustered(unsigned length, double deviation) {
  return [=](unsigned entries) {
    std::normal_distribution<double> around(0, deviation);
    long centre = 0;
    return drawn(entries, [&](unsigned k, auto& random) {
      if (k % length == 0) centre = static_cast<long>(entries + random() % entries);
      return centre + std::lround(around(random));
    });
  };
}

/// Bit-reversed indices, as in an FFT.
inline index_list bit_reversed(unsigned entries) {
  return drawn(entries, [=](unsigned k, auto&) {
    unsigned reversed = 0;
    for (unsigned bit = 1; bit < entries; bit *= 2) reversed = 2 * reversed + k / bit % 2;
    return reversed;
  });
}

/// The phase of an oscillator whose pitch rises.
inline index_list chirp(unsigned entries) {
  return drawn(entries, [](std::uint64_t k, auto&) { return k * k >> 17; });
}

/// Nine in ten are zero, as in a pruned model.
inline index_list sparse(unsigned entries) {
  return drawn(entries, [](unsigned, auto& random) { return random() % 10 == 0 ? random() : 0; });
}

/// Random stretches alternate with slowly increasing ones.
inline index_list phases(unsigned entries) {
  return drawn(entries,
               [](unsigned k, auto& random) { return k / 4096 % 3 == 0 ? random() : k / 64; });
}

inline std::vector<stream> unseen_streams() {
  return {{"sorted", {1500, 1}, sorted(256)},
          {"sorted", {20'000, 2}, sorted(4096)},
          {"sorted", {700, 4}, sorted(64)},
          {"sorted", {5000, 8}, sorted(1U << 16)},
          {"sorted", {300, 16}, sorted(2048)},
          {"sorted", {40'000, 4}, sorted(1U << 20)},
          {"zipf", {5000, 1}, zipf(1.1, false)},
          {"zipf", {50'000, 2}, zipf(1.0, true)},
          {"zipf", {1200, 4}, zipf(2.5, false)},
          {"zipf", {600, 8}, zipf(1.2, true)},
          {"zipf", {6000, 16}, zipf(1.7, false)},
          {"zipf", {200'000, 4}, zipf(1.05, true)},
          {"strided", {6000, 1}, strided(7)},
          {"strided", {1100, 2}, strided(48)},
          {"strided", {30'000, 4}, strided(33)},
          {"strided", {1400, 8}, strided(4)},
          {"strided", {10'000, 16}, strided(3)},
          {"strided", {1600, 4}, strided(16)},
          {"clustered", {100'000, 1}, clustered(16, 20)},
          {"clustered", {2500, 2}, clustered(64, 12)},
          {"clustered", {25'000, 4}, clustered(32, 4)},
          {"clustered", {1000, 8}, clustered(128, 1.5)},
          {"clustered", {1700, 16}, clustered(32, 0.3)},
          {"clustered", {15'000, 8}, clustered(4, 2)},
          {"reversed", {1024, 8}, bit_reversed},
          {"reversed", {16'384, 2}, bit_reversed},
          {"chirp", {4000, 4}, chirp},
          {"sparse", {250, 1}, sparse},
          {"sparse", {2000, 16}, sparse},
          {"phases", {800, 2}, phases}};
}

}  // namespace onchip::benchmarks
