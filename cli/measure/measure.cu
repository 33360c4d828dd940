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
constexpr int threads = look_up::max_threads_per_block;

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
        runs_(whole_waves(limits)),
        sums_(std::size_t{runs_} * 32 * sizeof(unsigned), stream, {}) {}

  template <class T, class Table>
  double lookups_per_second(const Table& table, const std::vector<T>& entries) const {
    const auto run = [&](unsigned rounds) {
      launch({one_wave, threads, stream}, look_up{}, table, work(runs_, rounds));
    };
    check(run, entries);
    // Long enough that launching, staging and fetching the indices take under 1%.
    constexpr double target_seconds = 4e-3;
    constexpr unsigned trial_rounds = 8;
    const double trial = watch_.seconds([&] { run(trial_rounds); });
    const auto rounds =
        std::max(trial_rounds, static_cast<unsigned>(target_seconds / trial * trial_rounds));
    const double lookups = 32.0 * runs_ * workload::run_length * rounds;
    return lookups / median_seconds([&] { run(rounds); });
  }

  /// What a block that only stages costs its SM, over a block that does nothing at all.
  template <class Staged, class Unstaged>
  double staging_seconds(const Staged& staged, const Unstaged& unstaged) const {
    constexpr unsigned blocks_per_sm = 256;
    const auto idle = [&](const auto& table) {
      return median_seconds([&] {
        launch({sm_count_ * blocks_per_sm, threads, stream}, look_up{}, table, work(0, 0));
      });
    };
    return std::max(idle(staged) - idle(unstaged), 0.0) / blocks_per_sm;
  }

 private:
  /// Enough runs to cover the indices, and the same number for every warp of a wave.
  [[nodiscard]] unsigned whole_waves(const device& limits) const {
    const auto blocks = static_cast<unsigned>(limits.max_threads_per_sm / threads) * sm_count_;
    const unsigned runs = blocks * threads / 32;
    const unsigned covered = runs * workload::run_length * 32;
    return (on_device_.size() + covered - 1) / covered * runs;
  }

  [[nodiscard]] workload work(unsigned runs, unsigned rounds) const {
    return {on_device_.data(),
            static_cast<unsigned*>(sums_.data()),
            on_device_.size() / 32,
            runs,
            rounds,
            0};
  }

  template <class Work>
  double median_seconds(const Work& enqueue) const {
    detail::samples times;
    while (times.count() < 5) times.add(watch_.seconds(enqueue));
    return times.median();
  }

  template <class Run, class T>
  void check(const Run& run, const std::vector<T>& entries) const {
    constexpr unsigned rounds = 3;
    detail::check(cudaMemsetAsync(sums_.data(), 0xff, sums_.bytes(), stream), "clear the sums");
    run(rounds);
    std::vector<unsigned> sums(std::size_t{runs_} * 32);
    detail::check(cudaMemcpy(sums.data(), sums_.data(), sums_.bytes(), cudaMemcpyDeviceToHost),
                  "read the sums");
    const workload layout = work(runs_, rounds);
    for (unsigned id = 0; id < sums.size(); ++id) {
      unsigned expected = 0;
      for (unsigned k = 0; k < workload::run_length; ++k) {
        expected += digest(entries[indices_[layout.position(id, k)]]);
      }
      if (sums[id] != expected * rounds) {
        throw std::runtime_error("the GPU returned a wrong entry, so its times mean nothing");
      }
    }
  }

  const std::vector<std::uint32_t>& indices_;
  table<unsigned> on_device_;
  unsigned sm_count_;
  unsigned runs_;
  detail::buffer sums_;
  detail::stopwatch watch_{stream};
};

template <class Place, class T>
rate measure_staged(const bench& gpu, const std::vector<T>& entries) {
  const table<T> owner(entries, stream);
  return {Place::rank,
          {},
          gpu.lookups_per_second(owner.template in<Place>(), entries),
          gpu.staging_seconds(owner.template in<Place>(), owner.template in<place::global>())};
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
    return gpu.lookups_per_second(texture_of<T>(owner).ref(), entries);
  }
  return gpu.lookups_per_second(owner.template in<place::global>(), entries);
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
