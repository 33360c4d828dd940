// Finds the most parameter and constant bytes that a kernel can have. nvcc would refuse a kernel
// past either limit, so the driver JIT-compiles PTX for each size that is tried.
#include <cuda.h>

#include <memory>
#include <onchip/detail/runtime/driver.hpp>

#include "measure/experiments.hpp"
#include "measure/harness.cuh"

namespace onchip::cli {
namespace {

using address = unsigned long long;

/// Returns PTX for a kernel that stores its last parameter byte and last constant byte at `out`.
std::string kernel_with(unsigned parameter_bytes, unsigned constant_bytes) {
  const std::size_t rest = parameter_bytes - sizeof(address);
  return detail::text(".version 8.1\n.target sm_75\n.address_size 64\n",  // 8.1 lifts a 4 KB limit
                      ".visible .const .b8 constants[", constant_bytes, "];\n",
                      ".visible .entry last_bytes(.param .u64 out, .param .b8 rest[", rest,
                      "]) {\n", "  .reg .u64 to;\n  .reg .u32 a, b;\n  ld.param.u64 to, [out];\n",
                      "  ld.param.u8 a, [rest + ", rest - 1, "];\n",
                      "  ld.const.u8 b, [constants + ", constant_bytes - 1, "];\n",
                      "  st.v2.u32 [to], {a, b};\n  ret;\n}\n");
}

class jit_tester {
 public:
  [[nodiscard]] bool run(unsigned parameter_bytes, unsigned constant_bytes) const {
    CUmodule loaded = nullptr;
    const CUresult status = load_(&loaded, kernel_with(parameter_bytes, constant_bytes).c_str());
    if (status == CUDA_ERROR_INVALID_PTX) return false;
    check(status, "compile a kernel with the driver");
    const std::unique_ptr<CUmod_st, decltype(unload_)> module(loaded, unload_);

    constexpr unsigned char parameter_mark = 0xa5;
    constexpr int constant_mark = 0x5a;
    CUdeviceptr constants = 0;
    check(find_variable_(&constants, nullptr, loaded, "constants"), "find a constant");
    check(set_bytes_(constants + constant_bytes - 1, constant_mark, 1), "set a constant");
    std::vector<unsigned char> rest(parameter_bytes - sizeof(address));
    rest.back() = parameter_mark;
    uint2* out = seen_.data();
    void* arguments[] = {&out, rest.data()};

    CUfunction kernel = nullptr;
    check(find_kernel_(&kernel, loaded, "last_bytes"), "find a kernel");
    seen_.clear();
    if (launch_(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr) != CUDA_SUCCESS) {
      return false;
    }
    const uint2 got = seen_.value();
    check_result(got.x == parameter_mark && got.y == constant_mark, "a wrong argument");
    return true;
  }

 private:
  /// The runtime's error codes have the same values as the driver's.
  static void check(CUresult status, const char* action) {
    detail::check(static_cast<cudaError_t>(status), action);
  }

  template <class Function>
  static Function* named(const char* name) {
    return detail::driver_function<Function>(name);
  }

  result_buffer<uint2> seen_;
  decltype(&cuModuleLoadData) load_ = named<decltype(cuModuleLoadData)>("cuModuleLoadData");
  decltype(&cuModuleUnload) unload_ = named<decltype(cuModuleUnload)>("cuModuleUnload");
  decltype(&cuModuleGetGlobal) find_variable_ =
      named<decltype(cuModuleGetGlobal)>("cuModuleGetGlobal");
  decltype(&cuModuleGetFunction) find_kernel_ =
      named<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
  decltype(&cuMemsetD8) set_bytes_ = named<decltype(cuMemsetD8)>("cuMemsetD8");
  decltype(&cuLaunchKernel) launch_ = named<decltype(cuLaunchKernel)>("cuLaunchKernel");
};

}  // namespace

kernel_limits find_kernel_limits() {
  constexpr unsigned few = 16;
  constexpr unsigned too_many = 1U << 18;
  const jit_tester kernel;
  return {largest_passing([&](unsigned bytes) { return kernel.run(bytes, few); }, few, too_many),
          largest_passing([&](unsigned bytes) { return kernel.run(few, bytes); }, few, too_many)};
}

}  // namespace onchip::cli
