// The cost of online tuning: 10,000 calls of the AES kernel on 4 MB through a new tuner, against
// the same calls with each placement fixed.
#include <onchip/tuner.cuh>

#include "aes.cuh"
#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned blocks = 1U << 18;
constexpr int calls = 10'000;

/// Every word varies, so that no lookup can be hoisted out of the loop.
struct spread_counter {
  __host__ __device__ uint4 operator()(unsigned i) const {
    return {i * 2654435761U, i * 40503U + 1, i * 2246822519U, i};
  }
};

}  // namespace

std::vector<timing> tuner_cost() {
  cudaStream_t stream = cudaStreamPerThread;
  const aes::round_keys keys = aes::expand(aes::fips197::key);
  const table<std::uint32_t, aes::table_entries> tables(aes::make_tables(), stream);
  const device_array<uint4> out(blocks);
  const auto run = [&](auto placed) {
    launch({one_wave, 1024, stream}, aes::keystream{}, placed, keys, spread_counter{}, out.data(),
           blocks);
  };

  const auto checked = [&](const std::string& variant, auto all_calls) -> contender {
    out.poison();
    all_calls();
    const std::vector<uint4> got = out.read();
    for (unsigned i = 0; i < blocks; i += 1009) {
      if (!aes::same(got[i], aes::encrypt_on_host(spread_counter{}(i), keys))) {
        throw std::runtime_error("tuner: a wrong block from " + variant);
      }
    }
    return {variant, [stream, all_calls] {
              return host_seconds([&] {
                all_calls();
                cuda_check(cudaStreamSynchronize(stream));
              });
            }};
  };
  const auto learning = [&] {
    tuner fresh;
    for (int i = 0; i < calls; ++i) fresh(tables, blocks, stream, run);
  };
  const auto named = [&](auto where) {
    return checked(decltype(where)::name, [&] {
      for (int i = 0; i < calls; ++i) run(tables.in<decltype(where)>());
    });
  };
  std::vector<timing> times = medians({checked("onchip", learning), named(place::global{}),
                                       named(place::shared{}), named(place::replicated<>{})},
                                      9);
  times.push_back({"best", std::min({times[1].seconds, times[2].seconds, times[3].seconds})});
  return times;
}

}  // namespace onchip::benchmarks
