// `onchip inspect` on one large module: copies of the test cases, where most kernels have a
// finding, and of two examples with long loops. No shape is given, so kernels are analysed under
// several.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>
#include <stdexcept>

#include "common/files.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/process.hpp"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

using cli::input::temporary_folder;

std::string sample_ptx(const temporary_folder& scratch) {
  std::ofstream(scratch.path() / "sample.cu") << R"(
    #define copied_down_a_column _Z6copiedv  // extern "C", but each copy must rename it
    #include "tests/inspect/cases/banks.cu"
    namespace constants {
    #include "tests/inspect/cases/constants.cu"
    }
    #include "tests/inspect/cases/control.cu"
    #include "tests/inspect/cases/stack.cu"
    #include "examples/04_aes.cu"
    #define main second_main
    #include "examples/10_conjugate_gradients.cu")";
  const std::string root = ONCHIP_SOURCE_DIR;
  const auto nvcc =
      cli::input::run_program({ONCHIP_NVCC, "-std=c++17", "-arch=sm_90", "-ptx", "-lineinfo",
                               "-I" + root, "-I" + root + "/include", "sample.cu"},
                              scratch.path(), scratch);
  if (!nvcc.succeeded) throw std::runtime_error("inspect: nvcc failed:\n" + nvcc.errors);
  return cli::read_file(scratch.path() / "sample.ptx", cli::max_ptx_bytes);
}

/// Each copy's names get the prefix that nvcc gives to static ones. Returns how many it took.
std::size_t write_copies(const std::filesystem::path& file, const std::string& ptx,
                         std::size_t bytes) {
  const std::string marked = std::regex_replace(ptx, std::regex(R"(\b_Z)"), "__nv_static_####__Z");
  std::ofstream out(file);
  std::size_t copies = 0;
  for (; copies * marked.size() < bytes; ++copies) {
    std::string copy = marked;
    for (std::size_t at = 0; (at = copy.find("####", at)) != std::string::npos;) {
      copy.replace(at, 4, fmt::format("{:04}", copies));
    }
    out << copy;
  }
  return copies;
}

}  // namespace

std::vector<timing> inspect_time(unsigned megabytes) {
  const temporary_folder scratch;
  const std::size_t copies = write_copies(scratch.path() / "large.ptx", sample_ptx(scratch),
                                          std::size_t{megabytes} * 1'000'000);
  cli::input::finished_program last;
  const auto inspect = [&](const char* file) {
    last = cli::input::run_program({ONCHIP_TOOL, "inspect", "--format", "json", file},
                                   scratch.path(), scratch);
  };
  inspect("sample.ptx");
  const nlohmann::json one = cli::read_json(last.output);
  inspect("large.ptx");
  const nlohmann::json all = cli::read_json(last.output);
  if (one.at("findings").empty() || all.at("findings") != one.at("findings") ||
      !all.at("failures").empty() ||
      all.at("kernels") != copies * one.at("kernels").get<std::size_t>()) {
    throw std::runtime_error("inspect: the copies do not give the findings of the sample");
  }
  std::vector<timing> times =
      medians({{"onchip", [&] { return host_seconds([&] { inspect("large.ptx"); }); }}}, 3);
  times[0].peak_bytes = last.peak_bytes;
  return times;
}

}  // namespace onchip::benchmarks
