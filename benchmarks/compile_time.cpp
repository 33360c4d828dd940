// The time that nvcc takes for a small user of `tune`, and for a file with one CCCL header.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

void compile(const std::string& file) {
  const std::string root = ONCHIP_SOURCE_DIR;
  std::vector<std::string> words{ONCHIP_NVCC,   "-std=c++17",
                                 "-arch=sm_90", "-I" + root + "/include",
                                 "-c",          root + "/benchmarks/compile/" + file,
                                 "-o",          ONCHIP_SCRATCH_OBJECT};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error("compile: nvcc failed on " + file);
  }
}

}  // namespace

std::vector<timing> compile_time() {
  return medians({{"onchip", [] { return host_seconds([] { compile("tune.cu"); }); }},
                  {"span", [] { return host_seconds([] { compile("span.cu"); }); }}},
                 7);
}

}  // namespace onchip::benchmarks
