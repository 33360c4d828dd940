// Finds the block shape of each launch, and leaves the constant folding to the host compiler.
//
// `nvcc -cuda` gives the host code, in which `k<<<grid, block>>>(x)` has become
// `(__cudaPushCallConfiguration(grid, block)) ? (void)0 : k(x)`, and `k` calls a stub. The first
// call is replaced by a temporary object, whose destructor writes the shape into the assembly. So
// in the optimised assembly, each call of a stub is followed by a marker with the shape of its
// launch.
#include <sstream>

#include "inspect/input/compiler.hpp"
#include "inspect/names.hpp"

namespace onchip::cli::input {
namespace {

constexpr const char* before_host_code = R"c++(
#define ONCHIP_INLINE inline __attribute__((always_inline))
#define ONCHIP_MARK(kernel, b)                                                             \
    if (__builtin_constant_p(b.x) && __builtin_constant_p(b.y) && __builtin_constant_p(b.z)) \
      __asm__ volatile(".ascii \"onchip-launch %c0 %c1 %c2 %3 \""                            \
                       :                                                                     \
                       : "n"(b.x), "n"(b.y), "n"(b.z), "X"(kernel));                         \
    else                                                                                     \
      __asm__ volatile(".ascii \"onchip-launch 0 0 0 %0 \"" : : "X"(kernel))
  template <class Shape>
  struct onchip_launch {
    Shape block;
    ONCHIP_INLINE onchip_launch(Shape, Shape b, unsigned long = 0, struct CUstream_st* = 0)
        : block(b) {}
    ONCHIP_INLINE bool operator!() const { return true; }
    ONCHIP_INLINE ~onchip_launch() { ONCHIP_MARK(0, block); }
  };
)c++";

/// The runtime's launch functions take the kernel's address, so their marker names it.
constexpr const char* after_host_code = R"c++(
#define ONCHIP_LAUNCH(name, block, ...)                    \
    extern "C" ONCHIP_INLINE cudaError_t name(__VA_ARGS__) { \
      ONCHIP_MARK(kernel, block);                            \
      return cudaGetLastError();                             \
    }
  ONCHIP_LAUNCH(cudaLaunchKernel, b, const void* kernel, dim3, dim3 b, void**, size_t, cudaStream_t)
  ONCHIP_LAUNCH(cudaLaunchCooperativeKernel, b, const void* kernel, dim3, dim3 b, void**, size_t,
                cudaStream_t)
  ONCHIP_LAUNCH(cudaLaunchKernelExC, c->blockDim, const cudaLaunchConfig_t* c, const void* kernel,
                void**)
)c++";

constexpr std::string_view stub_prefix = "__device_stub_";

std::string with_markers(std::string code) {
  code = replace_all(code, "(__cudaPushCallConfiguration(", "(!!onchip_launch< ::dim3>(");
  // A call that cannot throw stays in one basic block with its marker.
  code = replace_all(code, "void __device_stub_",
                     "__attribute__((noinline, nothrow)) void __device_stub_");
  return before_host_code + code + after_host_code;
}

/// The kernel that a symbol stands for. A stub has the kernel's mangled name within its own.
std::string kernel_named_by(std::string_view symbol) {
  symbol = trimmed(symbol, "$#");
  const std::string name = demangle(symbol.substr(0, symbol.find_first_of(".@")));
  if (!name.starts_with(stub_prefix)) return name;
  return demangle(name.substr(stub_prefix.size(), name.find('(') - stub_prefix.size()));
}

launch_shapes launches_in(const std::string& assembly) {
  constexpr std::size_t max_shapes = 16;  // of one kernel; further launches count as not constant
  launch_shapes all;
  std::string called;
  bool in_stub = false;  // before CUDA 13, a stub itself calls cudaLaunchKernel
  std::istringstream lines(assembly);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string first;
    std::string second;
    words >> first >> second;
    const bool is_function = first.ends_with(':') && !first.starts_with('.');
    if (is_function) in_stub = first.find(stub_prefix) != std::string::npos;
    if (is_function || first == "jmp" || first == "b") called.clear();
    if ((first.starts_with("call") || first == "bl") &&
        second.find(stub_prefix) != std::string::npos)
      called = second;
    if (second != "\"onchip-launch" || in_stub) continue;

    block_shape shape;
    std::string address;
    words >> shape.x >> shape.y >> shape.z >> address;
    const std::string symbol = trimmed(address, "$#") == "0" ? std::exchange(called, "") : address;
    std::vector<block_shape>& shapes = all[kernel_named_by(symbol)];
    const bool is_valid =
        std::max({shape.x, shape.y, shape.z, shape.threads()}) <= max_block_threads;
    if (std::ranges::count(shapes, shape) == 0 && (!is_valid || shapes.size() >= max_shapes))
      shape = {0, 0, 0};
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  return all;
}

}  // namespace

launch_shapes find_launches(const unit& work) {
  compiler nvcc(work);
  const std::string host_code = nvcc.run({"-cuda", "-fdevice-syntax-only"});
  return launches_in(nvcc.run({"-c", "-Xcompiler=-S,-O1,-finline-functions,-fno-pic,-w"},
                              with_markers(host_code)));
}

}  // namespace onchip::cli::input
