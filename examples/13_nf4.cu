// Four-bit weights become halves at the speed of a copy. The kernel is in nf4.cuh.
#include <iostream>

#include "device_array.cuh"
#include "nf4.cuh"
#include "timing.cuh"

/// Whether `count` weights decode correctly, and the element after them is left untouched.
bool is_right_for(std::size_t count, cudaStream_t stream) {
  const nf4::weights row(count);
  const device_array<std::uint8_t> codes(row.codes);
  const device_array<float> scales(row.scales);
  const device_array<half> out(count + 1);
  nf4::dequantise(codes.data(), scales.data(), out.data(), count, stream);
  const std::vector<half> found = out.read();
  return row.give(found) && __half_raw(found[count]).x == 0xffff;
}

int main() try {
  const std::size_t count = std::size_t{4096} * 11008;  // a matrix of a language model
  cudaStream_t stream = cudaStreamPerThread;
  const nf4::weights matrix(count);
  const device_array<std::uint8_t> codes(matrix.codes);
  const device_array<float> scales(matrix.scales);
  const device_array<half> out(count);

  print_time("dequantise", stream,
             [&] { nf4::dequantise(codes.data(), scales.data(), out.data(), count, stream); });

  bool right = matrix.give(out.read());
  for (const unsigned length : {1U, 7U, 8U, 65U, 1030U, 50'257U})
    right &= is_right_for(length, stream);
  std::cout << (right ? "Every weight is right, bit for bit.\n" : "A weight is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
