// One kernel computes a filter's taps, and the next needs them as constants. A constant_table
// carries them across in stream order, so the host waits for nothing and a graph can hold it all.
#include <iostream>
#include <onchip/constant.cuh>

#include "device_array.cuh"
#include "fir.cuh"
#include "timing.cuh"

namespace place = onchip::place;

__constant__ float tap_symbol[fir::tap_count];

__global__ void design(float* taps) { taps[threadIdx.x] = 1 / static_cast<float>(3 + threadIdx.x); }

int main() try {
  const unsigned n = 1 << 24;
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<float> signal = fir::noise(n);
  const device_array<float> in(signal);
  const device_array<float> out(n);

  onchip::constant_table<tap_symbol> taps(stream);
  const auto redesign = [&] {
    taps.update([&](float* entries) { design<<<1, fir::tap_count, 0, stream>>>(entries); }, stream);
  };
  const auto filter = [&](auto placed) {
    onchip::launch({fir::blocks_for(n), fir::threads, stream}, fir::filter{}, placed,
                   fir::as_vectors(in.data()), fir::as_vectors(out.data()));
  };
  const auto step = [&] {
    redesign();
    filter(taps.in<place::constant>());
  };

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t steps = nullptr;
  cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  cuda_check(cudaStreamEndCapture(stream, &graph));
  cuda_check(cudaGraphInstantiate(&steps, graph, 0));

  bool right = true;
  std::vector<float> on_host(fir::tap_count);
  const auto time = [&](const char* name, const auto& work) {
    taps.update(std::vector<float>(fir::tap_count), stream);
    out.poison();
    print_time(name, stream, work);
    right &= fir::agrees(out.read(), signal);
  };
  time("constant_table", step);
  time("constant_table, in a graph", [&] { cuda_check(cudaGraphLaunch(steps, stream)); });

  // The two usual alternatives. The first writes the symbol directly, so the owner's other copies
  // go stale and only place::constant sees the new values.
  const device_array<float> designed(fir::tap_count);
  time("by way of the host", [&] {
    design<<<1, fir::tap_count, 0, stream>>>(designed.data());
    cuda_check(cudaMemcpyAsync(on_host.data(), designed.data(), sizeof tap_symbol,
                               cudaMemcpyDeviceToHost, stream));
    cuda_check(cudaStreamSynchronize(stream));
    cuda_check(cudaMemcpyToSymbolAsync(tap_symbol, on_host.data(), sizeof tap_symbol, 0,
                                       cudaMemcpyHostToDevice, stream));
    filter(taps.in<place::constant>());
  });
  time("left in global memory", [&] {
    design<<<1, fir::tap_count, 0, stream>>>(designed.data());
    filter(onchip::table_view<float, fir::tap_count>(designed.data()).in<place::global>());
  });

  cuda_check(cudaGraphExecDestroy(steps));
  cuda_check(cudaGraphDestroy(graph));
  std::cout << (right ? "The filtered signal is right.\n" : "The filtered signal is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
