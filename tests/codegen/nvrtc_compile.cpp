// nvrtc_compile OPTION... -cubin -o CUBIN SOURCE
//
// Stands in for nvcc in check_sass.sh. A warning fails too.
#include <nvrtc.h>

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

int main(int argc, char** argv) {
  constexpr int fixed_words = 5;
  if (argc < fixed_words) return 2;
  const char* const source_file = argv[argc - 1];
  std::ostringstream source;
  if (!(source << std::ifstream(source_file).rdbuf())) return 2;

  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.str().c_str(), source_file, 0, nullptr, nullptr);
  const nvrtcResult result = nvrtcCompileProgram(program, argc - fixed_words, argv + 1);
  const auto fetch = [program](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  const std::string log = fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  if (result != NVRTC_SUCCESS || log.size() > 1) {
    std::cerr << log << nvrtcGetErrorString(result) << '\n';
    return 1;
  }
  std::ofstream(argv[argc - 2], std::ios::binary) << fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN);
  return 0;
}
