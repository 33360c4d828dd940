// Staged tables that are loaded, and some that are not. Blocks of 256.
#include <onchip/staged.cuh>

__device__ float values[64];
__shared__ onchip::staged<float, 16> levels;
__shared__ onchip::staged<float, 64, onchip::place::replicated<>> copies;

__device__ float decode(unsigned code) {
  return levels[code & 15];  // warning: unloaded-table levels in forgotten
}

__global__ void loaded(const unsigned* in, float* out) {
  levels.load(values);
  copies.load(values);
  out[threadIdx.x] = decode(in[threadIdx.x]) + copies[in[threadIdx.x] & 63];
}

__global__ void forgotten(const unsigned* in, float* out) {
  out[threadIdx.x] = 2 * decode(in[threadIdx.x]);
}

__global__ void only_the_other_is_loaded(const unsigned* in, float* out) {
  levels.load(values);
  out[threadIdx.x] = copies[in[threadIdx.x] & 63];  // warning: unloaded-table copies
}

__global__ void through_a_pointer(const unsigned* in, float* out) {
  out[threadIdx.x] = levels.data()[in[threadIdx.x]];  // warning: unloaded-table levels
}

__device__ __noinline__ void set_up() { levels.load(values); }

__global__ void loaded_by_a_callee(const unsigned* in, float* out) {
  set_up();
  out[threadIdx.x] = decode(in[threadIdx.x]);
}

__global__ void perhaps_loaded(void (*prepare)(), const unsigned* in, float* out) {
  prepare();
  out[threadIdx.x] = levels[in[threadIdx.x] & 15];  // note: unloaded-table levels
}

__global__ void never_loaded_anywhere(const unsigned* in, float* out) {
  __shared__ onchip::staged<float, 16> own;
  out[threadIdx.x] = own[in[threadIdx.x] & 15];  // warning: unloaded-table own
}
