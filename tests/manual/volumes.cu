// The samples of docs/volumes.md.
#include <cuda/std/mdspan>
#include <onchip/stencil.cuh>

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return 0.25F * u(0, 0, 0) + 0.125F * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                          u(0, 0, -1) + u(0, 0, 1));
  }
};

void cool(float* cells, int nx, int ny, int nz, cudaStream_t stream) {
  onchip::stencil heat(onchip::volume(cells, nx, ny, nz), onchip::star<1>,
                       onchip::boundary::clamped, stream, diffuse{});
  heat.run(1000, stream);
  heat.check();
}

onchip::volume<float> allocate(std::size_t nx, std::size_t ny, std::size_t nz) {
  cudaPitchedPtr memory{};
  cudaMalloc3D(&memory, make_cudaExtent(nx * sizeof(float), ny, nz));
  const onchip::volume cube(static_cast<float*>(memory.ptr), nx, ny, nz,
                            onchip::pitch_bytes(memory.pitch));
  return cube;
}

void cool_an_mdspan(float* cells, int nx, int ny, int nz, cudaStream_t stream) {
  const cuda::std::mdspan<float, cuda::std::dextents<int, 3>> cube(cells, nz, ny, nx);
  onchip::stencil heat(cube, onchip::star<1>, onchip::boundary::clamped, stream, diffuse{});
  heat.run(1000, stream);
}

struct oven {
  onchip::stencil<onchip::volume<float>, onchip::star_t<1>, diffuse> heat;
};

__device__ float laplacian8(onchip::neighbourhood<float> u);

struct propagate {
  __device__ float2 operator()(onchip::neighbourhood<float> u, float before, float courant2) const {
    return {fmaf(courant2, laplacian8(u), 2 * u(0, 0, 0) - before), u(0, 0, 0)};
  }
};

void shoot(onchip::volume<float> now, onchip::volume<float> before,
           onchip::volume<const float> medium, const std::vector<int3>& positions,
           const float* wavelet, float* traces, int steps, cudaStream_t stream) {
  onchip::stencil wave(onchip::fields(now, before), onchip::star<4>, onchip::boundary::fixed,
                       stream, propagate{}, onchip::pointwise(medium));
  const onchip::points gun({{128, 48, 26}}, stream);
  const onchip::points line(positions, stream);  // a std::vector<int3>
  wave.run(steps, stream, onchip::inject<0>(gun, onchip::field(wavelet, 1, steps)),
           onchip::record<0>(line, onchip::field(traces, line.size(), steps)));
}
