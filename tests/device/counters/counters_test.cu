// Counters reach their totals exactly once, from `launch`, a user's kernel, a chain and a tuner.
#include <cmath>
#include <cstdint>
#include <memory>

#include "resident/resident_support.cuh"

namespace {

using testing::ElementsAre;

template <class T>
struct hit {
  unsigned bin;
  T weight;
};

/// Takes its counters by value, so each call has a copy.
template <class Counters, class T>
__device__ void add_one_hit(Counters bins, hit<T> one) {
  bins.add(one.bin, one.weight);
}

/// Adds the hits in turn by weight, through a copy of the ref, and as a count of 1.
struct add_hits {
  template <class Counters, class T>
  __device__ void operator()(Counters bins, const hit<T>* hits, unsigned count) const {
    for (unsigned i = blockIdx.x * threads_in_block() + thread_in_block(); i < count;
         i += gridDim.x * threads_in_block()) {
      if (i % 5 < 3) bins.add(hits[i].bin, hits[i].weight);
      if (i % 5 == 3) add_one_hit(bins, hits[i]);
      if (i % 5 == 4) bins.add(hits[i].bin);
    }
  }
};

/// Integers take any value, so that every carry occurs. Floating-point sums stay exact.
template <class T>
T random_weight(std::mt19937_64& random) {
  if constexpr (std::is_floating_point_v<T>) return static_cast<T>(random() % 256) / 4 - 30;
  if constexpr (!std::is_floating_point_v<T>) {
    return static_cast<T>(static_cast<std::int64_t>(random()) >> random() % 64);
  }
}

template <class T>
class tallied : public gpu_test {};
using counter_types =
    testing::Types<int, unsigned, std::int64_t, unsigned long long, float, double>;
TYPED_TEST_SUITE(tallied, counter_types);

TYPED_TEST(tallied, as_a_plain_loop_would) {
  using T = TypeParam;
  constexpr unsigned bins = 37;
  std::mt19937_64 random(sizeof(T));
  std::vector<hit<T>> hits(2000);
  std::vector<T> expected(bins, 3);
  for (unsigned i = 0; i < hits.size(); ++i) {
    const unsigned hot_bin = i / 700;
    hits[i] = {random() % 2 == 0 ? hot_bin : static_cast<unsigned>(random() % bins),
               random_weight<T>(random)};
    T& total = expected[hits[i].bin];
    const T weight = i % 5 == 4 ? 1 : hits[i].weight;
    if constexpr (std::is_floating_point_v<T>) {
      total += weight;
    } else {
      using bits = std::make_unsigned_t<T>;
      total = static_cast<T>(static_cast<bits>(total) + static_cast<bits>(weight));
    }
  }
  const device_array<hit<T>> on_device(hits);
  for_places<place::global, place::shared, place::replicated<>, place::replicated<4>>(
      [&](auto where) {
        const device_array<T> totals(std::vector<T>(bins, 3));
        const onchip::counters_view view(span<T>(totals.data(), bins));
        onchip::launch({2, dim3(9, 5), this->stream}, add_hits{},
                       view.template in<decltype(where)>(),
                       static_cast<const hit<T>*>(on_device.data()), 2000U);
        EXPECT_EQ(totals.read(), expected);
      });
}

class counting : public gpu_test {
 protected:
  void SetUp() override {
    gpu_test::SetUp();
    if (!IsSkipped()) clear();
  }

  void clear() { totals_ = std::make_unique<device_array<unsigned>>(std::vector<unsigned>(3)); }
  [[nodiscard]] onchip::counters_view<unsigned> view() const { return {totals_->data(), 3}; }
  [[nodiscard]] std::vector<unsigned> totals() const { return totals_->read(); }

 private:
  std::unique_ptr<device_array<unsigned>> totals_;
};

/// All threads add to bin 0, and every third one returns. The others add to bin 1, and after
/// `barriers` barriers to bin 2.
struct returns_early {
  template <class Counters>
  __device__ void operator()(Counters bins, unsigned barriers) const {
    bins.add(0, 2);
    bins.add(0, 2);
    if (threadIdx.x % 3 == 0 || threadIdx.x >= 60) return;
    bins.add(1);
    for (unsigned k = 0; k < barriers; ++k) onchip::detail::sync_running_threads();
    delay_thread(threadIdx.x == 7 ? 100 : 0);  // outlasts the other threads' wait
    bins.add(2);
  }
};

TEST_F(counting, loses_nothing_to_an_early_return_with_or_without_a_later_barrier) {
  for_device_places([&](auto where) {
    for (const unsigned barriers : {0U, 3U}) {
      clear();
      onchip::launch({2, 100, stream}, returns_early{}, view().in<decltype(where)>(), barriers);
      EXPECT_THAT(totals(), ElementsAre(800, 80, 80)) << barriers << " barriers";
    }
  });
}

template <class Placed>
__global__ void loads_and_returns_early(Placed placed, unsigned threads) {
  if (threadIdx.x >= threads) return;
  const auto bins = placed.load();
  returns_early{}(bins.ref(), 2);
  if (threadIdx.x % 3 == 0 || threadIdx.x >= 60) return;
  bins.add(0, 10);
}

TEST_F(counting, flushes_on_every_path_out_of_a_kernel_of_your_own) {
  for_device_places([&](auto where) {
    for (const unsigned threads : {100U, 70U}) {
      clear();
      const auto placed = view().in<decltype(where)>();
      ASSERT_EQ(launch_own(loads_and_returns_early<decltype(view().in<decltype(where)>())>, 2, 100,
                           placed.shared_bytes(), stream, placed, threads),
                cudaSuccess);
      EXPECT_THAT(totals(), ElementsAre(8 * threads + 800, 80, 80));
    }
  });
}

template <class Table, class Counters>
__global__ void loads_both_in_a_loop(Table table, Counters counters) {
  for (int pass = 0; pass < 3; ++pass) {
    const auto [bin_of, bins] = onchip::load(table, counters);
    bins.add(bin_of[threadIdx.x % 4]);
  }
  auto loaded = counters.load(0);
  loaded.add(1, 100);
  loaded.add(1, 100);
  const auto moved = std::move(loaded);
  moved.add(1, 1000);
}

TEST_F(counting, loads_beside_a_table_again_and_again) {
  const onchip::table<unsigned> bin_of({2, 0, 2, 2}, stream);
  const auto table = bin_of.in<place::shared>();
  const auto counters = view().in<place::replicated<>>();
  ASSERT_EQ(
      launch_own(
          loads_both_in_a_loop<std::decay_t<decltype(table)>, std::decay_t<decltype(counters)>>, 1,
          40, onchip::shared_bytes(table, counters), stream, table, counters),
      cudaSuccess);
  EXPECT_THAT(totals(), ElementsAre(30, 48'000, 90));
}

template <class Counters, class Other>
__global__ void loads_over_live_counters(Counters counters, Other other) {
  const auto bins = counters.load();
  bins.add(0);
  (void)other.load(0);
}

TEST_F(counting, fails_if_their_memory_is_loaded_again_before_the_flush) {
  const auto load_over = [&](auto other) {
    const auto counters = view().in<place::shared>();
    (void)launch_own(loads_over_live_counters<std::decay_t<decltype(counters)>, decltype(other)>, 1,
                     40, 64, stream, counters, other);
  };
  expect_device_failure("before their flush", [&] { load_over(view().in<place::shared>()); });
  expect_device_failure("before their flush", [&] {
    load_over(onchip::table_view(view().data(), 3).in<place::shared>());
  });
}

struct count_threads {
  template <class Counters>
  __device__ void operator()(Counters bins) const {
    bins.add(thread_in_block() % 2);
  }

  template <class Counters>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/,
                             Counters bins) const {
    if (thread_in_block() >= 40) return;
    bins.add(thread_in_block() % 2);
  }
};

struct add_first_total {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words,
                             const unsigned* totals) const {
    if (thread_in_block() == 0) words[0] += totals[0];
  }
};

TEST_F(counting, gives_each_stage_of_a_chain_the_totals_so_far) {
  for_device_places([&](auto where) {
    fused_and_split([&](chain_mode mode) {
      clear();
      onchip::state tiles({3, 50, stream}, onchip::array<unsigned>(1));
      onchip::chain(tiles, stream, mode,
                    onchip::repeat(3, onchip::stage(count_threads{}, view().in<decltype(where)>()),
                                   onchip::stage(add_first_total{}, view().data())));
      EXPECT_THAT(tiles.read(stream), Each(60 + 120 + 180));
      EXPECT_THAT(totals(), ElementsAre(180, 180, 0));
    });
  });
}

TEST_F(counting, flushes_after_each_call_of_a_resident_kernel) {
  onchip::state tiles({2, 50, stream}, onchip::array<unsigned>(1));
  onchip::resident live(tiles, short_time_limits(),
                        onchip::stage(count_threads{}, view().in<place::shared>()),
                        onchip::stage(add_first_total{}, view().data()));
  live.call<count_threads>();
  live.call<count_threads>();
  live.call<add_first_total>();
  EXPECT_THAT(live.read(0), ElementsAre(80));
}

TEST_F(counting, counts_each_call_of_a_tuner_and_each_replay_once) {
  const auto counters = view();
  onchip::tuner tuner;
  const auto count = [&] {
    tuner(counters, 64, stream,
          [&](auto placed) { onchip::launch({2, 32, stream}, count_threads{}, placed); });
  };
  for (int call = 0; call < 20; ++call) count();
  const graph captured(stream, count);
  for (int replay = 0; replay < 100; ++replay) captured.replay();
  EXPECT_THAT(totals(), ElementsAre(120 * 32, 120 * 32, 0));
  EXPECT_EQ(tuner.report(64).results().size(), 3);
}

struct add_one_after_many {
  template <class Counters>
  __device__ void operator()(Counters bins) const {
    if (threadIdx.x == 0) bins.add(0, 0x1p24F);
    __syncthreads();
    for (unsigned k = 0; k < 8; ++k) bins.add(k % 2, 1.0F);
  }
};

TEST_F(counting, keeps_floats_growing_past_2_to_the_24_in_every_default_candidate) {
  const device_array<float> sums(std::vector<float>(2));
  const onchip::counters_view floats(sums.data(), 2);
  const auto candidates = floats.default_candidates();
  for (std::size_t i = 0; i < decltype(candidates)::count; ++i) {
    candidates.call(
        i, [&](auto placed) { onchip::launch({1, 64, stream}, add_one_after_many{}, placed); });
  }
  EXPECT_THAT(sums.read(), ElementsAre(2 * (0x1p24F + 256), 2 * 256));
}

TEST_F(counting, refuses_bad_totals_and_too_many_copies) {
  unsigned* const first = view().data();
  EXPECT_THAT(message_of([&] { onchip::counters_view(first, 0); }), HasSubstr("counters is 0"));
  EXPECT_THAT(message_of([&] { onchip::counters_view<int>(nullptr, 4); }), HasSubstr("is null"));
  EXPECT_THAT(message_of([&] { onchip::counters_view(reinterpret_cast<double*>(first + 1), 1); }),
              HasSubstr("aligned to 8"));
  EXPECT_THAT(
      message_of<onchip::refusal>([&] {
        (void)onchip::counters_view(reinterpret_cast<float*>(first), 40'000).in<place::shared>();
      }),
      HasSubstr("Use totals of type double"));
  for (const int size : {4000, 0x7fffffff}) {
    EXPECT_THAT(message_of<onchip::refusal>([&] {
                  onchip::launch({1, 32, stream}, count_threads{},
                                 onchip::counters_view(first, size).in<place::replicated<>>());
                }),
                HasSubstr("do not fit"));
  }
}

}  // namespace
