// The time that nvcc takes for a small user of `tune`, a file with one CCCL header, and a stencil.
#include <stdexcept>

#include "inspect/input/process.hpp"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

void compile(const std::string& file) {
  const std::string root = ONCHIP_SOURCE_DIR;
  const cli::input::temporary_folder scratch;
  const cli::input::finished_program nvcc =
      cli::input::run_program({ONCHIP_NVCC, "-std=c++17", "-arch=sm_90", "-I" + root + "/include",
                               "-c", root + "/" + file, "-o", ONCHIP_SCRATCH_OBJECT},
                              root, scratch);
  if (!nvcc.succeeded) throw std::runtime_error("compile: nvcc failed:\n" + nvcc.errors);
}

}  // namespace

std::vector<timing> compile_time() {
  return medians(
      {{"onchip", [] { return host_seconds([] { compile("benchmarks/compile/tune.cu"); }); }},
       {"span", [] { return host_seconds([] { compile("benchmarks/compile/span.cu"); }); }}},
      7);
}

std::vector<timing> compile_stencil(const std::string& name) {
  const auto once = [&] { compile("benchmarks/compile/" + name + ".cu"); };
  return medians({{"onchip", [&] { return host_seconds(once); }}}, 3);
}

}  // namespace onchip::benchmarks
