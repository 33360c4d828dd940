// The second translation unit that launches `touch_ends`, for budget_test.cu.
#include "touch_ends.cuh"

void touch_ends_from_another_file(std::size_t bytes, unsigned* out, cudaStream_t stream) {
  onchip::launch({1, 1, stream}, touch_ends{}, onchip::array<unsigned char>(bytes), out);
}
