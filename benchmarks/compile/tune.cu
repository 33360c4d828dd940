// What the `compile` case times: a small file that tunes a table, and so holds four kernels.
#include <onchip/tuner.cuh>

struct apply_curve {
  template <class Table>
  __device__ void operator()(Table curve, const unsigned char* in, float* out, unsigned n) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      out[i] = curve[in[i]];
    }
  }
};

void apply(onchip::tuner& tuner, const float (&values)[256], const unsigned char* in, float* out,
           unsigned n, cudaStream_t stream) {
  const onchip::table<float, 256> curve(values, stream);
  const auto run = [&](auto placed) {
    onchip::launch({onchip::one_wave, 512, stream}, apply_curve{}, placed, in, out, n);
  };
  tuner(curve, n, stream, run);
}

int main() {}
