// Times the ways to give each launch new values (as parameters, or by a copy to constant or global
// memory), and the latencies of a launch, a grid barrier and a call to a persistent kernel.
#include <onchip/chain.cuh>
#include <onchip/resident.cuh>

#include "measure/experiments.hpp"
#include "measure/harness.cuh"

namespace onchip::cli {
namespace {

constexpr unsigned most_bytes = 32'000;

template <unsigned Bytes>
struct arguments {
  static constexpr unsigned last = Bytes / sizeof(unsigned) - 1;
  unsigned words[last + 1];
};

__constant__ arguments<most_bytes> in_constant;

template <unsigned Bytes>
__global__ void from_parameters(const __grid_constant__ arguments<Bytes> in, unsigned* total) {
  const unsigned product = in.words[0] * in.words[in.last];
  *total += product;
}

__global__ void from_constant(unsigned last, unsigned* total) {
  *total += in_constant.words[0] * in_constant.words[last];
}

__global__ void from_global(const unsigned* words, unsigned last, unsigned* total) {
  *total += words[0] * words[last];
}

template <unsigned Bytes>
argument_cost time_arguments_of() {
  constexpr unsigned launches = 200;
  constexpr unsigned last = arguments<Bytes>::last;
  const result_buffer<unsigned> total;
  const result_buffer<unsigned> in_global(last + 1);
  arguments<Bytes> in{};  // pageable, so cudaMemcpyAsync has read it by the time it returns
  const auto seconds = [&](const auto& launch_one) {
    return median_of(7, [&] {
      total.clear();
      unsigned expected = 0;
      const double series = host_seconds([&] {
        for (unsigned k = 1; k <= launches; ++k) {
          in.words[0] = in.words[last] = k;
          expected += k * k;
          launch_one();
        }
        synchronize("deliver arguments");
      });
      check_result(total.value() == expected, "a kernel the arguments of another");
      return series / launches;
    });
  };
  const auto as_parameters = [&] { from_parameters<<<1, 1, 0, stream>>>(in, total.data()); };
  const auto through_constant = [&] {
    (void)cudaMemcpyToSymbolAsync(in_constant, &in, Bytes, 0, cudaMemcpyHostToDevice, stream);
    from_constant<<<1, 1, 0, stream>>>(last, total.data());
  };
  const auto through_global = [&] {
    (void)cudaMemcpyAsync(in_global.data(), &in, Bytes, cudaMemcpyHostToDevice, stream);
    from_global<<<1, 1, 0, stream>>>(in_global.data(), last, total.data());
  };
  return {Bytes, seconds(as_parameters), seconds(through_constant), seconds(through_global)};
}

constexpr unsigned repeats = 1001;

__global__ void count_launch(unsigned* count) { ++*count; }

/// `words` counts the blocks that reach the last barrier, and those that then see all the others.
struct pass_barriers {
  __device__ void operator()(grid& all, unsigned count, unsigned* words) const {
    for (unsigned k = 1; k < count; ++k) all.sync();
    if (threadIdx.x == 0) atomicAdd(&words[0], 1);
    all.sync();
    if (threadIdx.x == 0 && atomicAdd(&words[0], 0) == gridDim.x) atomicAdd(&words[1], 1);
  }
};

struct add_one {
  using request = unsigned;
  using reply = unsigned;
  static constexpr bool writes_global_memory = false;

  __device__ void operator()(block& /*own*/, const request& in, reply& out) const {
    if (threadIdx.x == 0) out = in + 1;
  }
};

/// Returns the seconds for one launch, when the host synchronises after every `length` of them.
double launch_seconds(unsigned length, unsigned series) {
  const result_buffer<unsigned> count;
  const double median = median_of(series, [&] {
    return host_seconds([&] {
      for (unsigned k = 0; k < length; ++k) count_launch<<<1, 1, 0, stream>>>(count.data());
      synchronize("launch a kernel");
    });
  });
  check_result(count.value() == length * series, "a wrong count of launches");
  return median / length;
}

double barrier_seconds() {
  constexpr unsigned barriers = 10'000;
  const auto blocks = static_cast<unsigned>(device::current().sm_count);
  state<> empty_state({blocks, 256, stream});
  const result_buffer<unsigned> words(2);
  const detail::stopwatch watch(stream);
  return median_of(5, [&] {
    words.clear();
    const double seconds = watch.seconds(
        [&] { chain(empty_state, stream, stage(pass_barriers{}, barriers, words.data())); });
    empty_state.check();
    check_result(words.first(2)[1] == blocks, "a barrier that did not wait");
    return seconds / barriers;
  });
}

double call_seconds() {
  state<> empty_state({1, 32, stream});
  resident live(empty_state, add_one{});
  unsigned count = 0;
  const double median = median_of(
      repeats, [&] { return host_seconds([&] { count = live.call_on<add_one>(0, count); }); });
  check_result(count == repeats, "a wrong reply");
  return median;
}

}  // namespace

std::vector<argument_cost> time_argument_passing() {
  return {time_arguments_of<16>(), time_arguments_of<1024>(), time_arguments_of<4096>(),
          time_arguments_of<most_bytes>()};
}

sync_latencies time_sync_latencies() {
  return {launch_seconds(500, 7), launch_seconds(1, repeats), barrier_seconds(), call_seconds()};
}

}  // namespace onchip::cli
