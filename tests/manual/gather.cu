// The samples of docs/gather.md.
#include <cuda_fp16.h>

#include <cstdint>
#include <onchip/codes.cuh>
#include <onchip/gather.cuh>
#include <onchip/table.cuh>
#include <vector>

void map(const std::vector<std::uint16_t>& values, std::uint16_t* pixels, std::size_t count,
         cudaStream_t stream) {
  const onchip::table<std::uint16_t> curve(values, stream);
  const cuda::std::span<std::uint16_t> image(pixels, count);  // device memory
  onchip::gather(curve, image, image, stream, onchip::outside::clamp);
}

using order = onchip::code_order;

__global__ void my_kernel(onchip::codebook<half, 4, order::high_first> book,
                          const unsigned* codes) {
  const onchip::decoded<half, 8> weights = book.decode(codes[threadIdx.x]);
  const half first = weights[0];
  const half2 pair = weights.piece<half2>(1);
  const unsigned operand = weights.words[1];
  printf("%f %f %u", __half2float(first), __low2float(pair), operand);
}
