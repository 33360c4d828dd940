// Histogram equalisation of a grey photograph: count its levels, scan the counts into a curve, and
// map the pixels through that curve. Nothing waits for the host in between.
//
//     21_equalise [INPUT.pgm [OUTPUT.pgm]]
#include <cstdint>
#include <fstream>
#include <iostream>
#include <numeric>
#include <onchip/gather.cuh>
#include <onchip/histogram.cuh>
#include <random>
#include <string>

#include "device_array.cuh"
#include "timing.cuh"

constexpr unsigned levels = 256;

struct photograph {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> pixels;
};

/// Stands in for an underexposed photograph: a dark gradient with a sensor's noise.
photograph dark_gradient(std::size_t width, std::size_t height) {
  photograph made{width, height, std::vector<std::uint8_t>(width * height)};
  std::minstd_rand random(1);
  for (std::size_t i = 0; i < made.pixels.size(); ++i) {
    const std::size_t shade = i % width * (i / width) * 60 / made.pixels.size();
    made.pixels[i] = static_cast<std::uint8_t>(20 + shade + random() % 8);
  }
  return made;
}

/// Reads the next number of a PGM file's header, after any comments.
std::size_t next_number(std::istream& file) {
  for (std::string comment; (file >> std::ws).peek() == '#';) std::getline(file, comment);
  std::size_t number = 0;
  file >> number;
  return number;
}

photograph read_pgm(const std::string& name) {
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(name + ' ' + fault);
  };
  std::ifstream file(name, std::ios::binary);
  require(file.is_open(), "cannot be opened");
  require(file.get() == 'P' && file.get() == '5', "is no binary PGM file, which starts with P5");
  photograph read{next_number(file), next_number(file), {}};
  const std::size_t white = next_number(file);
  require(read.width != 0 && read.height != 0, "has no size in its header");
  require(white != 0 && white < levels, "does not have 8 bits a pixel");
  file.ignore();
  read.pixels.assign(std::istreambuf_iterator<char>(file), {});
  const std::size_t bytes = read.pixels.size();
  require(bytes % read.width == 0 && bytes / read.width == read.height,
          "has " + std::to_string(bytes) + " bytes after its header, for " +
              std::to_string(read.width) + " x " + std::to_string(read.height) + " pixels");
  return read;
}

/// One block scans the counts. A level then maps to the fraction of the pixels that are no
/// brighter.
struct make_curve {
  __device__ void operator()(const unsigned* counts, std::uint8_t* curve) const {
    __shared__ unsigned long long sums[levels];
    const unsigned level = threadIdx.x;
    sums[level] = counts[level];
    for (unsigned distance = 1; distance < levels; distance *= 2) {
      __syncthreads();
      const unsigned long long earlier = level >= distance ? sums[level - distance] : 0;
      __syncthreads();
      sums[level] += earlier;
    }
    __syncthreads();
    curve[level] = static_cast<std::uint8_t>(sums[level] * (levels - 1) / sums[levels - 1]);
  }
};

std::vector<std::uint8_t> equalised_on_the_host(std::vector<std::uint8_t> pixels) {
  std::vector<std::size_t> sums(levels);
  for (const std::uint8_t pixel : pixels) ++sums[pixel];
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  for (auto& pixel : pixels)
    pixel = static_cast<std::uint8_t>(sums[pixel] * (levels - 1) / pixels.size());
  return pixels;
}

int main(int argc, char** argv) try {
  cudaStream_t stream = cudaStreamPerThread;
  const photograph before = argc > 1 ? read_pgm(argv[1]) : dark_gradient(6000, 4000);
  const device_array<std::uint8_t> input(before.pixels);
  const device_array<std::uint8_t> output(before.pixels.size());
  const device_array<unsigned> counts(levels);
  const device_array<std::uint8_t> curve(levels);

  // Both static sizes cover every byte, so neither call needs a rule for values outside.
  const auto equalise = [&] {
    const cuda::std::span pixels(input.data(), before.pixels.size());
    onchip::bincount(pixels, cuda::std::span<unsigned, levels>(counts.data(), levels), stream);
    onchip::launch({1, levels, stream}, make_curve{}, counts.data(), curve.data());
    onchip::gather(onchip::table_view<std::uint8_t, levels>(curve.data()), pixels,
                   {output.data(), pixels.size()}, stream);
  };
  equalise();
  const std::vector<std::uint8_t> after = output.read();
  print_time("count, scan and map", stream, equalise);

  if (argc > 2) {
    std::ofstream file(argv[2], std::ios::binary);
    file << "P5 " << before.width << ' ' << before.height << " 255\n";
    file.write(reinterpret_cast<const char*>(after.data()),
               static_cast<std::streamsize>(after.size()));
    if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + argv[2]);
  }
  const bool right = after == equalised_on_the_host(before.pixels);
  std::cout << (right ? "Every pixel is right.\n" : "A pixel is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
