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
#define ONCHIP_LAUNCH(name, block, ...)                            \
    extern "C" ONCHIP_INLINE cudaError_t name##SUFFIX(__VA_ARGS__) { \
      ONCHIP_MARK(kernel, block);                                    \
      return cudaGetLastError();                                     \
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
  // With --default-stream per-thread, the runtime's functions have other names.
  const bool is_per_thread = code.find("cudaLaunchKernel_ptsz") != std::string::npos;
  return before_host_code + code +
         replace_all(after_host_code, "##SUFFIX", is_per_thread ? "##_ptsz" : "");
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
    for (const auto& [kernel, shapes] : by_pointer_) {
      // A kernel that is launched by name has its address taken for other reasons, as a rule.
      const bool is_launched = all_.contains(kernel);
      for (const block_shape shape : shapes) add(all_[kernel], is_launched ? not_constant : shape);
    }
    return std::move(all_);
  }

 private:
  struct function_state {
    bool is_generated = false;  // nvcc's own code names and launches every kernel
    std::string called{};       // the stub whose marker comes next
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
      const auto has = [&](std::string_view part) { return first.find(part) != std::string::npos; };
      current_ = {has(stub_prefix) || has("cudaEntityRegister") || has("cudaRegisterAll")};
    } else if (second == "\"onchip-launch") {
      block_shape shape;
      words >> shape.x >> shape.y >> shape.z >> second;
      if (!current_.is_generated) add_marker(shape, second);
    } else if (first == "jmp" || first == "b") {
      current_.called.clear();
    } else if (second.find(stub_prefix) != std::string::npos) {
      if (first.starts_with("call") || first == "bl") current_.called = second;
    } else if (const std::size_t at = line.find("_Z"); at != std::string::npos) {
      const std::string symbol = line.substr(at, line.find_first_of(",( \t", at) - at);
      if (!first.starts_with('.')) current_.mentioned.insert(symbol);
      if (first == ".quad" || first == ".xword")
        add(by_pointer_[kernel_named_by(symbol)], not_constant);
    }
  }

  void add_marker(block_shape shape, const std::string& address) {
    const std::string symbol =
        trimmed(address, "$#") == "0" ? std::exchange(current_.called, "") : address;
    add(symbol.empty() ? current_.indirect : all_[kernel_named_by(symbol)], shape);
  }

  /// A function that picks a kernel and launches it through a pointer names the kernels to pick
  /// from. If all its such launches have one shape, it is theirs. A kernel whose address is taken
  /// for anything else may be launched anywhere.
  void end_function() {
    if (current_.is_generated) return;
    const block_shape shape = current_.indirect.size() == 1 ? current_.indirect[0] : not_constant;
    for (const std::string& symbol : current_.mentioned) {
      add(by_pointer_[kernel_named_by(symbol)], shape);
    }
  }

  static void add(std::vector<block_shape>& shapes, block_shape shape) {
    constexpr std::size_t max_shapes = 16;  // further launches count as not constant
    const bool is_valid =
        std::max({shape.x, shape.y, shape.z, shape.threads()}) <= max_block_threads;
    if (std::ranges::count(shapes, shape) == 0 && (!is_valid || shapes.size() >= max_shapes))
      shape = not_constant;
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }

  static constexpr block_shape not_constant{0, 0, 0};

  launch_shapes all_;
  launch_shapes by_pointer_;
  function_state current_;
};

}  // namespace

launch_shapes find_launches(const unit& work) {
  unit optimised = work;
  std::erase_if(optimised.flags.for_nvcc,
                [](const std::string& flag) { return flag == "-O0" || flag == "-g"; });
  compiler nvcc(optimised);
  const std::string host_code = nvcc.run({"-cuda", "-fdevice-syntax-only"});
  return assembly_reader().read(
      nvcc.run({"-c", "-Xcompiler=-S,-O1,-finline-functions,-fno-pic,-fno-lto,-w"},
               with_markers(host_code)));
}

}  // namespace onchip::cli::input
