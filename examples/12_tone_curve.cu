// A tone curve on a 16-bit image, in place. The curve takes 128 KB, which gather stages where the
// GPU has room for it.
#include <cmath>
#include <cstdint>
#include <iostream>
#include <onchip/gather.cuh>
#include <onchip/table.cuh>
#include <random>

#include "device_array.cuh"
#include "timing.cuh"

/// From linear light to sRGB.
std::vector<std::uint16_t> srgb_curve() {
  std::vector<std::uint16_t> curve(65536);
  for (unsigned i = 0; i < curve.size(); ++i) {
    const double light = i / 65535.0;
    const double shown =
        light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
    curve[i] = static_cast<std::uint16_t>(std::lround(shown * 65535));
  }
  return curve;
}

/// A ramp from left to right with a sensor's noise, in three channels.
std::vector<std::uint16_t> noisy_ramp(std::size_t width, std::size_t height) {
  std::vector<std::uint16_t> samples(width * height * 3);
  std::minstd_rand random(1);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = static_cast<std::uint16_t>(i / 3 % width * 61440 / width + random() % 4096);
  }
  return samples;
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<std::uint16_t> values = srgb_curve();
  const std::vector<std::uint16_t> before = noisy_ramp(6000, 4000);
  const device_array<std::uint16_t> memory(before);

  const onchip::table<std::uint16_t> curve(values, stream);
  const cuda::std::span<std::uint16_t> image(memory.data(), before.size());
  onchip::gather(curve, image, image, stream, onchip::outside::clamp);

  const std::vector<std::uint16_t> after = memory.read();
  bool right = true;
  for (std::size_t i = 0; i < before.size(); ++i) right &= after[i] == values[before[i]];

  const device_array<std::uint16_t> original(before);
  print_time("24 megapixels", stream, [&] {
    onchip::gather(curve, cuda::std::span(original.data(), before.size()), image, stream,
                   onchip::outside::clamp);
  });
  std::cout << (right ? "Every sample is right.\n" : "A sample is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
