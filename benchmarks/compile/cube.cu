// A stencil on a volume with one form of `run`, whose compile time is measured.
#include <onchip/stencil.cuh>

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return 0.25F * u(0, 0, 0) + 0.125F * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                          u(0, 0, -1) + u(0, 0, 1));
  }
};

void cool(onchip::volume<float> cube, cudaStream_t stream) {
  onchip::stencil heat(cube, onchip::star<1>, onchip::boundary::fixed, stream, diffuse{});
  heat.run(1000, stream);
  heat.check();
}
