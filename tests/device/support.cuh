// What the device tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <onchip/onchip.cuh>
#include <random>
#include <string>
#include <vector>

#include "device_array.cuh"
#include "platform.cuh"

namespace place = onchip::place;
using testing::AllOf;
using testing::HasSubstr;

/// A stream that does not synchronise with the default one.
class own_stream {
 public:
  own_stream() { cuda_check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  own_stream(const own_stream&) = delete;
  own_stream& operator=(const own_stream&) = delete;
  ~own_stream() { (void)cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

/// Skips where there is no GPU, and only there.
class gpu_test : public testing::Test {
 protected:
  void SetUp() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver) {
      GTEST_SKIP() << "no GPU: " << cudaGetErrorString(status);
    }
    ASSERT_EQ(status, cudaSuccess);
  }

  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  cudaStream_t stream = cudaStreamPerThread;
};

template <class Error = onchip::error, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Error& problem) {
    return problem.what();
  }
  return "nothing was thrown";
}

template <class Action>
[[noreturn]] void exit_with_the_outcome_of(Action action) {
  try {
    action();
  } catch (const onchip::error& early) {  // a later call may meet the failed kernel first
    std::fputs(early.what(), stderr);
  }
  std::exit(cudaDeviceSynchronize() == cudaSuccess ? 0 : 1);
}

/// A failed kernel spoils its context, so `action` runs in a process of its own.
template <class Action>
void expect_device_failure(const char* message, Action action) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_the_outcome_of(action), testing::ExitedWithCode(1), message);
}

inline std::vector<unsigned> random_words(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<unsigned> words(count);
  for (unsigned& word : words) word = static_cast<unsigned>(random());
  return words;
}

/// An entry of any size.
template <std::size_t Bytes, std::size_t Alignment = 1>
struct alignas(Alignment) blob {
  unsigned char bytes[Bytes];
};

__device__ inline unsigned thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

/// One block writes the table to `out`. Each thread starts at the end, so that it reads what
/// other threads staged.
struct copy_table {
  template <class Table>
  __device__ void operator()(Table table, typename Table::value_type* out) const {
    for (unsigned k = thread_in_block(); k < table.size(); k += threads_in_block()) {
      out[table.size() - 1 - k] = table[table.size() - 1 - k];
    }
  }
};

/// Keeps its stream busy, so that what follows is still waiting when the host goes on.
struct spin_delay {
  __device__ void operator()(volatile unsigned* scratch) const {
    for (unsigned i = 0; i < 20'000; ++i) *scratch = *scratch + 1;
  }
};

/// The table as a kernel sees it.
template <class T, std::size_t N, class Place, class Source>
std::vector<T> seen(const onchip::placed<T, N, Place, Source>& placed, std::size_t size,
                    cudaStream_t stream, dim3 block = 96) {
  const device_array<T> out(size);
  onchip::launch({1, block, stream}, copy_table{}, placed, out.data());
  return out.read();
}

/// Calls `check(Place{})` for each, and names the placement in any failure.
template <class... Places, class Check>
void for_places(Check check) {
  const auto traced = [&](auto where) {
    SCOPED_TRACE(decltype(where)::name);
    check(where);
  };
  (traced(Places{}), ...);
}

template <class Check>
void for_every_place(Check check) {
  for_places<place::global, place::param, place::shared, place::replicated<>>(check);
}

template <class Check>
void for_device_places(Check check) {
  for_places<place::global, place::shared, place::replicated<>>(check);
}

/// What `kernel<<<grid, block, bytes, stream>>>(arguments...)` does, in plain C++.
template <class... Parameters, class... Arguments>
cudaError_t launch_own(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t bytes,
                       cudaStream_t stream, const Arguments&... arguments) {
  (void)onchip::detail::enqueue<Parameters...>(kernel, {grid, block, bytes, stream}, arguments...);
  return cudaGetLastError();
}

/// Captures what `record` enqueues.
class graph {
 public:
  template <class Record>
  graph(cudaStream_t stream, Record record) : stream_(stream) {
    cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_NO_THROW(record());
    cudaGraph_t captured = nullptr;
    cuda_check(cudaStreamEndCapture(stream, &captured));
    cuda_check(cudaGraphInstantiate(&executable_, captured, 0));
    cuda_check(cudaGraphDestroy(captured));
  }
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() { (void)cudaGraphExecDestroy(executable_); }

  void replay() const { cuda_check(cudaGraphLaunch(executable_, stream_)); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};
