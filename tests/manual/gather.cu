// The samples of docs/gather.md.
#include <cstdint>
#include <onchip/gather.cuh>
#include <onchip/table.cuh>
#include <vector>

void map(const std::vector<std::uint16_t>& values, std::uint16_t* pixels, std::size_t count,
         cudaStream_t stream) {
  const onchip::table<std::uint16_t> curve(values, stream);
  const cuda::std::span<std::uint16_t> image(pixels, count);  // device memory
  onchip::gather(curve, image, image, stream, onchip::outside::clamp);
}
