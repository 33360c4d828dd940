// The samples of docs/porting.md.
#include <cstdint>
#include <onchip/sorted_table.cuh>
#include <onchip/staged.cuh>
#include <onchip/stencil.cuh>
#include <onchip/tuner.cuh>

namespace by_name {

__device__ uint32_t sbox_values[256] = {99, 124};
__shared__ onchip::staged<uint32_t, 256, onchip::place::replicated<>> sbox;

__device__ uint32_t five_calls_deep(uint32_t x) { return sbox[x & 255]; }

__global__ void kernel(uint32_t* words, unsigned n) {
  const unsigned i = threadIdx.x;
  sbox.load(sbox_values);
  if (i >= n) return;
  words[i] = five_calls_deep(words[i]);
}

}  // namespace by_name

template <class Placed>
__global__ void apply(const __grid_constant__ Placed placed, const uint8_t* in, float* out) {
  const auto curve = placed.load();
  const unsigned i = threadIdx.x;
  out[i] = curve[in[i]];
}

void as_an_argument(const float* device_pointer, const uint8_t* in, float* out, unsigned n,
                    dim3 grid, dim3 block, cudaStream_t stream) {
  const onchip::table_view<float, 256> curve(device_pointer);  // or a table, or a constant_table
  const auto run = [&](auto placed) {
    const auto kernel = apply<decltype(placed)>;
    onchip::allow_shared(kernel, placed.shared_bytes());
    kernel<<<grid, block, placed.shared_bytes(), stream>>>(placed, in, out);
  };
  static onchip::tuner tuner;
  tuner(curve, n, stream, run);
}

using in_shared = onchip::placed<float, 256, onchip::place::shared>;
constexpr unsigned own = 1024;

__global__ void kernel(in_shared first, in_shared second) {
  const auto [a, b] = onchip::load(first, second);  // in the kernel
  *by_name::sbox_values = a[0] < b[0] ? 1 : 0;
}

__global__ void beside(in_shared first, in_shared second) {
  const auto a = first.load(own);  // in the kernel
  const auto b = second.load(first.shared_bytes(own));
  *by_name::sbox_values = a[0] < b[0] ? 1 : 0;
}

void launch_both(in_shared first, in_shared second, dim3 grid, dim3 block, cudaStream_t stream) {
  kernel<<<grid, block, onchip::shared_bytes(first, second), stream>>>(first, second);
  beside<<<grid, block, second.shared_bytes(first.shared_bytes(own)), stream>>>(first, second);
}

struct materials {
  onchip::placed_sorted_table<double, onchip::place::global> energies;
  const double* cross_sections;
};

__device__ double cross_section(const materials& data, double energy) {
  return data.cross_sections[data.energies.load().interval(energy)];
}

void search(materials& data, const double* device_energies, std::size_t n, cudaStream_t stream) {
  const onchip::sorted_table<double> energies(cuda::std::span(device_energies, n), stream);
  data.energies = energies.in<onchip::place::global>();
}

struct relax {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    const float mean = (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 4;
    return u.is_interior(1) ? mean : u(0, 0);
  }
};

void time_loop(float* cells, int nx, int ny, int steps, cudaStream_t stream) {
  onchip::stencil plate(onchip::field(cells, nx + 2, ny + 2), onchip::star<1>,
                        onchip::boundary::fixed, stream, relax{});
  plate.run(steps, stream);
}
