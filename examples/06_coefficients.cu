// The host has 128 coefficients for a kernel. Where they belong depends on how they are read, so
// here one table is tuned for two kernels. Both are plain __global__ functions.
#include <iostream>
#include <onchip/tune.cuh>

#include "device_array.cuh"
#include "fir.cuh"

// Each thread reads one coefficient once. Staging would only add a store, a barrier and a load.
template <class Placed>
__global__ void scale(const __grid_constant__ Placed placed, float* a, unsigned n) {
  const auto coeff = placed.load();
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= coeff[threadIdx.x];
}

// All lanes read each coefficient together, so it can be an operand and need no load.
template <class Placed>
__global__ void smooth(const __grid_constant__ Placed placed, const float4* in, float4* out) {
  fir::filter{}(placed.load(), in, out);
}

int main() try {
  const unsigned n = 1 << 26;
  cudaStream_t stream = cudaStreamPerThread;
  std::vector<float> values(fir::tap_count);
  for (unsigned k = 0; k < values.size(); ++k) values[k] = fir::decay{}(k);
  const onchip::table<float, fir::tap_count> coeff(values, stream);
  const std::vector<float> signal = fir::noise(n);
  const device_array<float> in(signal);
  const device_array<float> out(n);

  const auto run_scale = [&](auto placed) {
    const unsigned blocks = (n + coeff.size() - 1) / coeff.size();
    scale<<<blocks, coeff.size(), placed.shared_bytes(), stream>>>(placed, out.data(), n);
  };
  const auto restore = [&] {
    cuda_check(
        cudaMemcpyAsync(out.data(), in.data(), n * sizeof(float), cudaMemcpyDefault, stream));
  };
  const auto for_scale = onchip::tune(coeff, stream, run_scale, restore);
  std::cout << "a[i] *= coeff[i]\n" << for_scale;
  coeff.visit(for_scale.best(), stream, run_scale);
  const std::vector<float> scaled = out.read();
  bool right = true;
  for (unsigned i = 0; i < n; ++i) right &= scaled[i] == signal[i] * values[i % fir::tap_count];

  const auto run_smooth = [&](auto placed) {
    smooth<<<fir::blocks_for(n), fir::threads, placed.shared_bytes(), stream>>>(
        placed, fir::as_vectors(in.data()), fir::as_vectors(out.data()));
  };
  const auto for_smooth = onchip::tune(coeff, stream, run_smooth, onchip::repeatable);
  std::cout << "\nA FIR filter\n" << for_smooth;
  out.poison();
  coeff.visit(for_smooth.best(), stream, run_smooth);
  right &= fir::agrees(out.read(), signal);

  std::cout << (right ? "Both results are right.\n" : "A result is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
