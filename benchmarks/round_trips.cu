// The latency from x on the host to y = W x on the host: with a persistent kernel that holds W on
// chip, and with launches that read W from global memory.
#include <atomic>
#include <cmath>
#include <cstring>
#include <onchip/resident.cuh>
#include <random>
#include <thread>

#include "device_array.cuh"
#include "layer.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

using flagged_word = unsigned long long;

constexpr unsigned launch_threads = 1024;

/// Takes x as a parameter and writes y to host memory, each value tagged with the call's number.
template <unsigned Rows, unsigned Columns>
__global__ void __launch_bounds__(launch_threads)
    multiply_once(const float* w, const __grid_constant__ layer::vector<Columns> in, unsigned call,
                  volatile flagged_word* out) {
  __shared__ layer::vector<Columns> x;
  __shared__ float y[Rows];
  for (unsigned c = threadIdx.x; c < Columns; c += launch_threads) x.values[c] = in.values[c];
  __syncthreads();
  layer::multiply_rows<Rows, Columns>(w + std::size_t{blockIdx.x} * Rows * Columns, x.values, y);
  __syncthreads();
  if (threadIdx.x < Rows) {
    out[blockIdx.x * Rows + threadIdx.x] =
        flagged_word{call} << 32 | __float_as_uint(y[threadIdx.x]);
  }
}

/// A background load, with arithmetic and memory traffic in about equal parts.
__global__ void background_work(float* data) {
  float& own = data[blockIdx.x * blockDim.x + threadIdx.x];
  float x = own;
#pragma unroll
  for (unsigned k = 0; k < 64; ++k) x = x * x + 0.25F;
  own = x;
}

template <unsigned Blocks, unsigned Rows, unsigned Columns>
class round_trips {
 public:
  explicit round_trips(unsigned threads)
      : tiles_({Blocks, threads, stream_}, array<float>(Rows * Columns)),
        live_(tiles_, unordered(), multiply{}) {
    tiles_.write(w_, stream_);
    cuda_check(cudaMallocHost(&out_, outputs * sizeof(flagged_word)));
    std::memset(out_, 0, outputs * sizeof(flagged_word));
    cuda_check(cudaGraphCreate(&graph_, 0));
    const cudaKernelNodeParams node = launch_parameters();
    cuda_check(cudaGraphAddKernelNode(&node_, graph_, nullptr, 0, &node));
    cuda_check(cudaGraphInstantiate(&executable_, graph_, 0));
  }

  round_trips(const round_trips&) = delete;
  round_trips& operator=(const round_trips&) = delete;

  ~round_trips() {
    (void)cudaGraphExecDestroy(executable_);
    (void)cudaGraphDestroy(graph_);
    (void)cudaFreeHost(out_);
  }

  std::vector<timing> compare() {
    std::vector<double> times[5];
    for (unsigned round = 0; round < 5; ++round) {
      sample(times[0], [&] { return call_resident(); });
      replace_resident({});
      sample(times[4], [&] { return call_resident(); });
      replace_resident(unordered());
      sample(times[1], [&] {
        launch();
        cuda_check(cudaStreamSynchronize(stream_));
        return launched_result();
      });
      sample(times[2], [&] {
        launch();
        return polled_result();
      });
      sample(times[3], [&] {
        const cudaKernelNodeParams node = launch_parameters();
        cuda_check(cudaGraphExecKernelNodeSetParams(executable_, node_, &node));
        cuda_check(cudaGraphLaunch(executable_, stream_));
        return polled_result();
      });
    }
    return {spread_of("onchip", times[0]), spread_of("ordered", times[4]),
            spread_of("launch-sync", times[1]), spread_of("launch-poll", times[2]),
            spread_of("graph-poll", times[3])};
  }

  /// Times calls that must relaunch the persistent kernel, because it has exited while idle.
  std::vector<timing> wake() {
    std::vector<double> times;
    sample(times, [&] { return call_resident(); }, true);
    return {spread_of("onchip", times)};
  }

  /// Times other work that fills all SMs: while a thread calls the persistent kernel continuously,
  /// while it calls every millisecond, and with no calls.
  std::vector<timing> neighbours() {
    const device_array<float> data(std::size_t{1} << 26);
    const detail::private_stream other;
    const auto work = [&] {
      return host_seconds([&] {
        for (unsigned k = 0; k < 100; ++k)
          background_work<<<(1U << 26) / 256, 256, 0, other.get()>>>(data.data());
        cuda_check(cudaStreamSynchronize(other.get()));
      });
    };
    const auto beside = [&](std::chrono::microseconds pause) {
      std::atomic<bool> done = false;
      std::thread caller([&] {
        while (!done) {
          (void)call_resident();
          std::this_thread::sleep_for(pause);
        }
      });
      const double seconds = work();
      done = true;
      caller.join();
      cuda_check(cudaDeviceSynchronize());
      return seconds;
    };
    return medians({{"onchip", [&] { return beside(std::chrono::microseconds(0)); }},
                    {"seldom", [&] { return beside(std::chrono::microseconds(1000)); }},
                    {"alone", work}},
                   7);
  }

 private:
  using multiply = layer::multiply<Rows, Columns>;
  static constexpr unsigned outputs = Blocks * Rows;

  /// The variant "ordered" has the default options, and all others have these.
  static resident_options unordered() {
    resident_options options;
    options.stream_ordered = false;
    return options;
  }

  void replace_resident(const resident_options& options) {
    (void)decltype(live_)(std::move(live_));  // a state allows only one resident at a time
    live_ = decltype(live_)(tiles_, options, multiply{});
  }

  /// `call` returns one element of y, which is checked.
  template <class Call>
  void sample(std::vector<double>& times, Call call, bool await_exit = false) {
    for (unsigned k = 0; k < (await_exit ? 500 : 4000); ++k) {
      if (await_exit) cuda_check(cudaDeviceSynchronize());
      for (float& value : x_.values) value = uniform();
      ++call_;
      float got = 0;
      times.push_back(host_seconds([&] { got = call(); }));
      double expected = 0;
      for (unsigned c = 0; c < Columns; ++c)
        expected += double{w_[row() * Columns + c]} * x_.values[c];
      if (std::abs(got - expected) > 1e-4 * expected)
        throw std::runtime_error("resident: a wrong result");
    }
    cuda_check(cudaDeviceSynchronize());
  }

  float call_resident() {
    if constexpr (Blocks == 1) return live_.template call_on<multiply>(0, x_).values[row()];
    return live_.template call<multiply>(x_)[row() / Rows].values[row() % Rows];
  }

  void launch() {
    multiply_once<Rows, Columns>
        <<<Blocks, launch_threads, 0, stream_>>>(w_pointer_, x_, call_, out_);
  }

  cudaKernelNodeParams launch_parameters() {
    return {reinterpret_cast<void*>(multiply_once<Rows, Columns>),
            Blocks,
            launch_threads,
            0,
            arguments_,
            nullptr};
  }

  float launched_result() {
    float value = 0;
    std::memcpy(&value, out_ + row(), sizeof value);
    return value;
  }

  float polled_result() {
    const volatile flagged_word* const out = out_;
    for (unsigned i = 0; i < outputs; ++i) {
      while (out[i] >> 32 != call_) continue;
    }
    return launched_result();
  }

  [[nodiscard]] std::size_t row() const { return call_ % outputs; }
  float uniform() { return std::uniform_real_distribution<float>()(random_); }

  std::vector<float> random_weights() {
    std::vector<float> w(std::size_t{outputs} * Columns);
    for (float& value : w) value = uniform();
    return w;
  }

  detail::private_stream own_stream_;
  cudaStream_t stream_ = own_stream_.get();
  std::minstd_rand random_;
  std::vector<float> w_ = random_weights();
  device_array<float> w_on_device_{w_};
  const float* w_pointer_ = w_on_device_.data();
  state<float> tiles_;
  resident<state<float>, multiply> live_;
  layer::vector<Columns> x_{};
  unsigned call_ = 0;
  flagged_word* out_ = nullptr;
  void* arguments_[4] = {&w_pointer_, &x_, &call_, &out_};
  cudaGraph_t graph_ = nullptr;
  cudaGraphNode_t node_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace

std::vector<timing> resident_empty() { return round_trips<1, 1, 4>(32).compare(); }
std::vector<timing> resident_128() { return round_trips<1, 128, 128>(1024).compare(); }
std::vector<timing> resident_2048() { return round_trips<128, 16, 2048>(512).compare(); }
std::vector<timing> resident_wake_128() { return round_trips<1, 128, 128>(1024).wake(); }
std::vector<timing> resident_wake_2048() { return round_trips<128, 16, 2048>(512).wake(); }
std::vector<timing> resident_beside_128() { return round_trips<1, 128, 128>(1024).neighbours(); }
std::vector<timing> resident_beside_2048() { return round_trips<128, 16, 2048>(512).neighbours(); }

}  // namespace onchip::benchmarks
