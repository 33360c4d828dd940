// The samples of docs/resident.md.
#include <onchip/resident.cuh>
#include <vector>

struct weigh {
  struct request {
    float x[32];
  };
  using reply = float;

  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> w, const request& in,
                             reply& sum) const {
    atomicAdd(&sum, w[threadIdx.x] * in.x[threadIdx.x]);
  }
};

float first_query(const std::vector<float>& weights, const weigh::request& query,
                  cudaStream_t stream) {
  onchip::state tile({1, 32, stream}, onchip::array<float>(32));
  onchip::resident live(tile, weigh{});
  live.write(0, weights);
  return live.call_on<weigh>(0, query);
}
