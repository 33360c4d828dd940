// Finds the block shape of each launch, and leaves the constant folding to the host compiler.
//
// `nvcc -cuda` gives the host code, in which `k<<<grid, block>>>(x)` has become
// `(__cudaPushCallConfiguration(grid, block)) ? (void)0 : k(x)`, and `k` calls a stub. The first
// call is replaced by a temporary object, whose destructor writes the shape into the assembly. So
// in the optimised assembly, each call of a stub is followed by a marker with the shape of its
// launch.
#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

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
  std::string name = demangle(symbol.substr(0, symbol.find_first_of(".@")));
  if (!name.starts_with(stub_prefix)) return name;
  return demangle(name.substr(stub_prefix.size(), name.find('(') - stub_prefix.size()));
}

class assembly_reader {
 public:
  launch_shapes read(const std::string& assembly) && {
    std::istringstream lines(assembly);
    for (std::string line; std::getline(lines, line);) read_line(line);
    end_function();
    return std::move(all_);
  }

 private:
  struct function_state {
    bool is_stub = false;              // before CUDA 13, a stub itself calls cudaLaunchKernel
    std::string called{};              // the stub whose marker comes next
    std::set<std::string> launched{};  // by name
    std::set<std::string> mentioned{};
    std::vector<block_shape> indirect{};  // the shapes of its launches through a pointer
  };

  void read_line(const std::string& line) {
    std::istringstream words(line);
    std::string first;
    std::string second;
    words >> first >> second;
    if (first.ends_with(':') && !first.starts_with('.')) {
      end_function();
      current_ = {first.find(stub_prefix) != std::string::npos};
    } else if (second == "\"onchip-launch") {
      block_shape shape;
      words >> shape.x >> shape.y >> shape.z >> second;
      if (!current_.is_stub) add_marker(shape, second);
    } else if (first == "jmp" || first == "b") {
      current_.called.clear();
    } else if (second.find(stub_prefix) != std::string::npos) {
      if (first.starts_with("call") || first == "bl") current_.called = second;
    } else if (const std::size_t at = line.find("_Z");
               at != std::string::npos && !first.starts_with('.')) {
      current_.mentioned.insert(line.substr(at, line.find_first_of(",( \t", at) - at));
    }
  }

  void add_marker(block_shape shape, const std::string& address) {
    const std::string symbol =
        trimmed(address, "$#") == "0" ? std::exchange(current_.called, "") : address;
    add(symbol.empty() ? current_.indirect
                       : all_[*current_.launched.insert(kernel_named_by(symbol)).first],
        shape);
  }

  /// A function that picks a kernel and launches it through a pointer names the kernels to pick
  /// from. If all such launches have one shape, it is theirs.
  void end_function() {
    if (current_.indirect.size() != 1) return;
    for (const std::string& symbol : current_.mentioned) {
      const std::string kernel = kernel_named_by(symbol);
      if (!current_.launched.contains(kernel)) add(all_[kernel], current_.indirect[0]);
    }
  }

  static void add(std::vector<block_shape>& shapes, block_shape shape) {
    constexpr std::size_t max_shapes = 16;  // further launches count as not constant
    const bool is_valid =
        std::max({shape.x, shape.y, shape.z, shape.threads()}) <= max_block_threads;
    if (std::ranges::count(shapes, shape) == 0 && (!is_valid || shapes.size() >= max_shapes))
      shape = {0, 0, 0};
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }

  launch_shapes all_;
  function_state current_;
};

}  // namespace

launch_shapes find_launches(const unit& work) {
  compiler nvcc(work);
  const std::string host_code = nvcc.run({"-cuda", "-fdevice-syntax-only"});
  return assembly_reader().read(nvcc.run({"-c", "-Xcompiler=-S,-O1,-finline-functions,-fno-pic,-w"},
                                         with_markers(host_code)));
}

}  // namespace onchip::cli::input
