// The samples of docs/codes.md.
#include <cuda_fp16.h>

#include <onchip/codes.cuh>

using order = onchip::code_order;

__global__ void my_kernel(onchip::codebook<half, 4, order::high_first> book,
                          const unsigned* codes) {
  const onchip::decoded<half, 8> weights = book.decode(codes[threadIdx.x]);
  const half first = weights[0];
  const half2 pair = weights.piece<half2>(1);
  const unsigned operand = weights.words[1];
  printf("%f %f %u", __half2float(first), __low2float(pair), operand);
}
