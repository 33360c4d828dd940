// `onchip advise` on a .npy file of a billion indices, which is in the page cache if there is room.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "common/files.hpp"
#include "inspect/input/process.hpp"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned billion = 1'000'000'000;

struct counting {
  unsigned entries;
  const char* entry_type;
  std::vector<unsigned> shape;  ///< in Fortran order if it has several axes
};

template <class Item>
void write_random_npy(const std::filesystem::path& file, const counting& job) {
  std::ofstream out(file, std::ios::binary);
  const std::string dictionary =
      fmt::format("{{'descr': '<u{}', 'fortran_order': {}, 'shape': ({},)}}", sizeof(Item),
                  job.shape.size() > 1 ? "True" : "False", fmt::join(job.shape, ", "));
  out << fmt::format("\x93NUMPY\1{0}{1}{0}{2:<117}\n", '\0', char{118}, dictionary);
  std::mt19937 random;
  std::vector<Item> piece(billion / 1000);
  for (unsigned k = 0; k < 1000; ++k) {
    for (Item& item : piece) item = static_cast<Item>(std::uint64_t{random()} * job.entries >> 32);
    out.write(reinterpret_cast<const char*>(piece.data()),
              static_cast<std::streamsize>(piece.size() * sizeof(Item)));
  }
  if (!out.flush()) throw std::runtime_error("count: cannot write " + file.string());
}

template <class Item>
benchmark counting_case(const std::string& name, const counting& job) {
  const auto run = [job] {
    const cli::input::temporary_folder scratch;
    write_random_npy<Item>(scratch.path() / "large.npy", job);
    cli::input::finished_program last;
    const auto advise = [&] {
      last = cli::input::run_program({ONCHIP_TOOL, "advise", "--indices", "large.npy", "--entries",
                                      std::to_string(job.entries), "--type", job.entry_type,
                                      "--profile", "h100", "--format", "json"},
                                     scratch.path(), scratch);
    };
    advise();
    if (!last.succeeded) throw std::runtime_error("count: " + last.errors);
    const nlohmann::json counted = cli::read_json(last.output).at("indices");
    const double distinct = job.entries * (1 - std::pow(1 - 1.0 / job.entries, 32));
    if (counted.at("count") != billion ||
        std::abs(counted.at("distinct_per_warp").get<double>() - distinct) > 0.002) {
      throw std::runtime_error("count: the counts are not those of random indices");
    }
    std::vector<timing> times = medians({{"onchip", [&] { return host_seconds(advise); }}}, 3);
    times[0].peak_bytes = last.peak_bytes;
    return times;
  };
  return {"count-npy-" + name, run, false};
}

}  // namespace

std::vector<benchmark> counting_cases() {
  return {counting_case<std::uint8_t>("u8", {256, "f32", {billion}}),
          counting_case<std::uint64_t>("u64", {1U << 24, "f32x4", {billion}}),
          counting_case<std::uint16_t>("fortran-square", {4096, "f32", {25'000, 40'000}}),
          counting_case<std::uint16_t>("fortran-cube", {4096, "f32", {1000, 1000, 1000}}),
          counting_case<std::uint16_t>("fortran-wide", {4096, "f32", {100, 10'000'000}})};
}

}  // namespace onchip::benchmarks
