// `launch` goes to the driver itself, and must read a stream as the runtime would. Built with
// --default-stream=per-thread, beside files that are not.
#include <cuda.h>

#include "support.cuh"

namespace {

using streams = gpu_test;

struct count_up {
  __device__ void operator()(cuda::std::span<char> /*needs_opt_in*/, unsigned* count) const {
    ++*count;
  }
};

void count_on(cudaStream_t stream, const device_array<unsigned>& count) {
  onchip::launch({1, 1, stream}, count_up{}, onchip::array<char>(60'000), count.data());
}

TEST_F(streams, the_default_is_the_one_that_the_file_was_compiled_for) {
  const device_array<unsigned> count(std::vector<unsigned>{0});
  const graph recorded(cudaStreamPerThread, [&] { count_on(nullptr, count); });
  recorded.replay();
  recorded.replay();
  EXPECT_EQ(count.read()[0], 2);
}

template <class Function>
Function* from_driver(const char* name) {
  void* address = nullptr;
  cuda_check(cudaGetDriverEntryPointByVersion(name, &address, 12060, cudaEnableLegacyStream));
  return reinterpret_cast<Function*>(address);
}

#define CALL_DRIVER(name, ...) \
  ASSERT_EQ(from_driver<decltype(name)>(#name)(__VA_ARGS__), CUDA_SUCCESS)

TEST_F(streams, one_of_a_green_context_is_served) {
  const device_array<unsigned> count(std::vector<unsigned>{0});
  CUdevResource sms{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  cudaStream_t foreign = nullptr;
  CALL_DRIVER(cuDeviceGetDevResource, 0, &sms, CU_DEV_RESOURCE_TYPE_SM);
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &sms, 1);
  CALL_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL_DRIVER(cuGreenCtxStreamCreate, &foreign, green, CU_STREAM_NON_BLOCKING, 0);
  count_on(foreign, count);
  count_on(foreign, count);
  cuda_check(cudaStreamSynchronize(foreign));
  EXPECT_EQ(count.read()[0], 2);
  cuda_check(cudaStreamDestroy(foreign));
  CALL_DRIVER(cuGreenCtxDestroy, green);
}

}  // namespace
