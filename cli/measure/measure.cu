#include <algorithm>
#include <cstring>
#include <onchip/detail/stopwatch.cuh>
#include <onchip/table.cuh>
#include <random>
#include <stdexcept>

#include "measure/lookups.cuh"
#include "measure/measure.hpp"

namespace onchip::cli {
namespace {

constexpr cudaStream_t stream = nullptr;

template <class T>
std::vector<T> random_entries(unsigned count) {
  std::mt19937 random(count);
  std::vector<unsigned> bits((count * sizeof(T) + 3) / 4);
  for (unsigned& word : bits) word = static_cast<unsigned>(random());
  std::vector<T> entries(count);
  std::memcpy(entries.data(), bits.data(), count * sizeof(T));
  return entries;
}

/// One stream of indices on the GPU, to run against one table after another.
class bench {
 public:
  bench(const std::vector<std::uint32_t>& indices, const device& limits)
      : indices_(indices),
        on_device_(indices, stream),
        sm_count_(static_cast<unsigned>(limits.sm_count)),
        wave_(static_cast<unsigned>(limits.max_threads_per_sm) / block_threads * sm_count_),
        sums_(std::size_t{waves} * wave_ * block_threads * sizeof(unsigned), stream, {}) {}

  template <class T, class Table>
  [[nodiscard]] double lookups_per_second(const Table& table, const std::vector<T>& entries) const {
    const auto run = [&](const workload& load) {
      launch({one_wave, block_threads, stream}, look_up{}, table, load);
    };
    check(run, entries);
    // Long enough that launching, staging and fetching the indices take about 1%.
    constexpr double least_seconds = 8e-3;
    workload load = work(waves * wave_, 1);
    while (watch_.seconds([&] { run(load); }) < least_seconds) load.rounds *= 2;
    const double lookups =
        1.0 * load.stretches * block_threads * workload::run_length * load.rounds;
    return lookups / median_seconds([&] { run(load); });
  }

  /// What a block that only stages costs its SM, over a block that does nothing at all.
  template <class Staged>
  [[nodiscard]] double staging_seconds(const Staged& staged) const {
    constexpr unsigned blocks_per_sm = 256;
    const auto idle = [&](const auto& table) {
      return median_seconds([&] {
        launch({sm_count_ * blocks_per_sm, block_threads, stream}, only_stage{}, table,
               static_cast<unsigned*>(nullptr));
      });
    };
    return std::max(idle(staged) - idle(on_device_.in<place::global>()), 0.0) / blocks_per_sm;
  }

 private:
  static constexpr unsigned waves = 16;

  [[nodiscard]] workload work(unsigned stretches, unsigned rounds) const {
    return {on_device_.data(),
            static_cast<unsigned*>(sums_.data()),
            on_device_.size() / 32,
            stretches,
            rounds,
            0};
  }

  template <class Work>
  [[nodiscard]] double median_seconds(const Work& enqueue) const {
    detail::samples times;
    while (times.count() < 5) times.add(watch_.seconds(enqueue));
    return times.median();
  }

  template <class Run, class T>
  void check(const Run& run, const std::vector<T>& entries) const {
    const workload load = work(wave_, 3);
    std::vector<unsigned> sums(std::size_t{load.stretches} * block_threads);
    const std::size_t bytes = sums.size() * sizeof(unsigned);
    detail::check(cudaMemsetAsync(load.sums, 0xff, bytes, stream), "clear the sums");
    run(load);
    detail::check(cudaMemcpy(sums.data(), load.sums, bytes, cudaMemcpyDeviceToHost),
                  "read the sums");
    for (unsigned id = 0; id < sums.size(); ++id) {
      unsigned expected = 0;
      for (unsigned k = 0; k < workload::run_length; ++k) {
        expected += digest(entries[indices_[load.position(id, k)]]);
      }
      if (sums[id] != expected * load.rounds) {
        throw std::runtime_error("the GPU returned a wrong entry, so its times mean nothing");
      }
    }
  }

  const std::vector<std::uint32_t>& indices_;
  table<unsigned> on_device_;
  unsigned sm_count_;
  unsigned wave_;  // the blocks that the GPU holds at once
  detail::buffer sums_;
  detail::stopwatch watch_{stream};
};

template <class Place, class T>
rate measure_staged(const bench& gpu, const std::vector<T>& entries) {
  const table<T> owner(entries, stream);
  const auto placed = owner.template in<Place>();
  return {Place::rank, {}, gpu.lookups_per_second(placed, entries), gpu.staging_seconds(placed)};
}

template <class T>
double measure_unstaged(const bench& gpu, const std::vector<T>& entries, placement where) {
  if (where == placement::param) {  // needs a static size, so the table is padded to the largest
    std::vector<T> padded = entries;
    padded.resize(param_capacity / sizeof(T));
    const table<T, param_capacity / sizeof(T)> owner(padded, stream);
    return gpu.lookups_per_second(owner.template in<place::param>(), entries);
  }
  if (where == placement::constant) {
    detail::check(cudaMemcpyToSymbol(constant_memory, entries.data(), entries.size() * sizeof(T)),
                  "fill constant memory");
    return gpu.lookups_per_second(in_constant_memory<T>{}, entries);
  }
  const table<T> owner(entries, stream);
  if (where == placement::texture) {
    return gpu.lookups_per_second(owner.template in<place::texture>(), entries);
  }
  return gpu.lookups_per_second(owner.data(), entries);
}

template <class T>
rate measure_one(const bench& gpu, table_shape shape, placement where) {
  const std::vector<T> entries = random_entries<T>(shape.entries);
  if (where == placement::shared) return measure_staged<place::shared>(gpu, entries);
  if (where != placement::replicated) return {where, {}, measure_unstaged(gpu, entries, where), 0};
  // The advice is a table of static size. Unless that is packed it is laid out and read like a
  // table of words, without the instruction that a run-time size spends on packing.
  if (sizeof(T) < sizeof(unsigned) && !shape.replicas().packed()) {
    return measure_staged<place::replicated<>>(gpu, random_entries<unsigned>(shape.entries));
  }
  return measure_staged<place::replicated<>>(gpu, entries);
}

auto measurer_for(unsigned entry_bytes) {
  switch (entry_bytes) {
    case 1: return &measure_one<unsigned char>;
    case 2: return &measure_one<unsigned short>;
    case 4: return &measure_one<unsigned>;
    case 8: return &measure_one<uint2>;
    default: return &measure_one<uint4>;
  }
}

}  // namespace

std::string why_no_gpu() {
  // Looking a kernel up fails without a driver, without a GPU, and on a GPU that it cannot run on.
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(
      &attributes, kernel_of(look_up{}, in_constant_memory<unsigned>{}, workload{}));
  if (status == cudaSuccess) return {};
  if (status == cudaErrorInsufficientDriver) return "no CUDA driver, or one that is too old";
  return cudaGetErrorString(status);
}

rates measure(table_shape table, const std::vector<std::uint32_t>& indices) {
  cudaDeviceProp properties{};
  detail::check(cudaGetDeviceProperties(&properties, 0), "query the device");
  const device limits = device::current();
  const bench gpu(indices, limits);
  rates result{true, properties.name, limits.sm_count, {}};
  for (const placement where : all_placements) {
    const std::string problem = obstacle(table, where, limits.shared_bytes_per_block);
    result.placements.push_back(problem.empty() ? measurer_for(table.entry_bytes)(gpu, table, where)
                                                : rate{where, problem});
  }
  return result;
}

}  // namespace onchip::cli
