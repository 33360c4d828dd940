// Six volumes in two phases, with a source and receivers, whose compile time is measured.
#include <onchip/stencil.cuh>

using cells = onchip::neighbourhood<float>;

struct update_h {
  __device__ float3 operator()(cells ex, cells ey, cells ez, float hx, float hy, float hz) const {
    return {hx - 0.5F * (ez(0, 1, 0) - ez(0, 0, 0) - ey(0, 0, 1) + ey(0, 0, 0)),
            hy - 0.5F * (ex(0, 0, 1) - ex(0, 0, 0) - ez(1, 0, 0) + ez(0, 0, 0)),
            hz - 0.5F * (ey(1, 0, 0) - ey(0, 0, 0) - ex(0, 1, 0) + ex(0, 0, 0))};
  }
};

struct update_e {
  __device__ float3 operator()(float ex, float ey, float ez, cells hx, cells hy, cells hz) const {
    return {ex + 0.5F * (hz(0, 0, 0) - hz(0, -1, 0) - hy(0, 0, 0) + hy(0, 0, -1)),
            ey + 0.5F * (hx(0, 0, 0) - hx(0, 0, -1) - hz(0, 0, 0) + hz(-1, 0, 0)),
            ez + 0.5F * (hy(0, 0, 0) - hy(-1, 0, 0) - hx(0, 0, 0) + hx(0, -1, 0))};
  }
};

void radiate(const onchip::volumes_t<float, float, float, float, float, float>& fields,
             const onchip::points& at, onchip::field<float> signals, onchip::field<float> traces,
             cudaStream_t stream) {
  onchip::stencil yee(fields, onchip::boundary::fixed, stream,
                      onchip::phase(onchip::writes<3, 4, 5>, onchip::forward<1>, update_h{}),
                      onchip::phase(onchip::writes<0, 1, 2>, onchip::backward<1>, update_e{}));
  yee.run(1000, stream, onchip::inject<2>(at, signals), onchip::record<5>(at, traces));
  yee.check();
}
