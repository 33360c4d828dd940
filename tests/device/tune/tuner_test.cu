// The tuner runs each call once. No test asserts a speed: a candidate that must lose is given far
// more work.
#include <map>
#include <thread>

#include "support.cuh"

namespace {

class tuners : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 64>;

  /// `sums` after `count` calls that each add the table to it.
  [[nodiscard]] std::vector<unsigned> times(unsigned count) const {
    std::vector<unsigned> product = values;
    for (unsigned& word : product) word *= count;
    return product;
  }

  /// Calls `once` until the tuner has settled for `n`, and returns the number of calls.
  template <class Once>
  unsigned settle(unsigned n, Once once) {
    unsigned calls = 0;
    for (; !tuner.is_settled(n) && calls < 1000; ++calls) {
      once();
      cuda_check(cudaStreamSynchronize(stream));
    }
    EXPECT_TRUE(tuner.is_settled(n));
    return calls;
  }

  const std::vector<unsigned> values = random_words(64, 1);
  onchip::tuner tuner;
};

struct accumulate {
  template <class Table, class... Scratch>
  __device__ void operator()(Table table, unsigned* sums, Scratch... /*scratch*/) const {
    atomicAdd(sums + threadIdx.x, table[threadIdx.x]);
  }
};

template <class Placed>
std::string name_of(const Placed& /*placed*/) {
  return Placed::placement::name;
}

void waste_time(cudaStream_t stream, const device_array<unsigned>& scratch) {
  for (unsigned k = 0; k < on_gpu_or_simulator(4, 200); ++k) {
    onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
  }
}

TEST_F(tuners, run_work_in_place_once_for_each_call_and_try_every_candidate) {
  const words table(values, stream);
  const device_array<unsigned> sums(std::vector<unsigned>(64));
  std::map<std::string, unsigned> runs;
  for (int call = 0; call < 100; ++call) {
    tuner(table, 64, stream, [&](auto placed) {
      ++runs[name_of(placed)];
      onchip::launch({1, 64, stream}, accumulate{}, placed, sums.data());
    });
  }
  EXPECT_EQ(sums.read(), times(100));
  EXPECT_EQ(runs.size(), 4);
}

TEST_F(tuners, keep_a_choice_for_each_power_of_two_and_drop_what_is_far_slower) {
  const words table(values, stream);
  const device_array<unsigned> sums(64);
  const device_array<unsigned> scratch(1);
  const std::pair<unsigned, std::string> favourites[] = {{1000, "shared"}, {1024, "replicated"}};
  for (const auto& favourite : favourites) {
    std::map<std::string, unsigned> runs;
    const auto run = [&](auto placed) {
      ++runs[name_of(placed)];
      if (name_of(placed) != favourite.second) waste_time(stream, scratch);
      onchip::launch({1, 64, stream}, accumulate{}, placed, sums.data());
    };
    (void)settle(favourite.first, [&] { tuner(table, favourite.first, stream, run); });
    EXPECT_LE(runs["param"], 3);
    runs.clear();
    for (int call = 0; call < 10; ++call) tuner(table, favourite.first, stream, run);
    EXPECT_THAT(runs, testing::ElementsAre(testing::Pair(favourite.second, 10)));
  }
  EXPECT_EQ(tuner.report(512).best(), "shared");
  EXPECT_EQ(tuner.report(2047).best(), "replicated");
  EXPECT_THAT(tuner.report(1024).str(), testing::ContainsRegex("\nreplicated .* 1.00x  best\n"));
  EXPECT_THAT(message_of([&] { return tuner.report(2048); }), HasSubstr("no call of a size near"));
}

TEST_F(tuners, skip_what_does_not_fit_alone_or_beside_scratch_arrays) {
  const std::size_t most = onchip::device::current().shared_bytes_per_block;
  for (const std::size_t scratch : {std::size_t{0}, most - 4096}) {
    std::vector<unsigned> entries = values;
    entries.resize(scratch == 0 ? 4096 : 64);
    const onchip::table<unsigned> table(entries, stream);
    const device_array<unsigned> sums(std::vector<unsigned>(64));
    tuner = {};
    const unsigned calls = settle(64, [&] {
      tuner(table, 64, stream, [&](auto placed) {
        onchip::launch({1, 64, stream}, accumulate{}, table.in<place::global>(), sums.data());
        onchip::launch({1, 64, stream}, accumulate{}, placed, sums.data(),
                       onchip::array<char>(scratch));
      });
    });
    EXPECT_EQ(sums.read(), times(2 * calls));
    const auto results = tuner.report(64).results();
    EXPECT_TRUE(results[1].ran());
    EXPECT_THAT(results[2].why_not, HasSubstr("do not fit"));
  }
}

TEST_F(tuners, never_repeat_a_run_that_threw_a_refusal) {
  const words table(values, stream);
  const device_array<unsigned> sums(std::vector<unsigned>(64));
  unsigned refusals = 0;
  for (int call = 0; call < 30; ++call) {
    try {
      tuner(table, 64, stream, [&](auto placed) {
        onchip::launch({1, 64, stream}, accumulate{}, placed, sums.data());
        if (name_of(placed) == "shared") throw onchip::refusal(cudaErrorInvalidValue, "late");
      });
    } catch (const onchip::refusal&) {
      ++refusals;
    }
  }
  EXPECT_EQ(sums.read(), times(30));
  EXPECT_EQ(refusals, 1);
}

__global__ void does_nothing() {}

TEST_F(tuners, report_a_launch_of_your_own_that_failed_and_do_not_pick_it) {
  const words table(values, stream);
  const auto once = [&] {
    tuner(table.among<place::global, place::shared>(), 1, stream, [&](auto placed) {
      (void)onchip::detail::enqueue(does_nothing, {1, 1, placed.shared_bytes() << 12, stream});
    });
  };
  once();
  once();
  EXPECT_THAT(message_of(once), HasSubstr("allow_shared"));
  (void)settle(1, once);
  EXPECT_EQ(tuner.report(1).best(), "global");
}

TEST_F(tuners, only_use_their_choice_during_capture_and_the_graph_sees_updates) {
  words table(random_words(64, 2), stream);
  const device_array<unsigned> out(64);
  const device_array<unsigned> scratch(1);
  const auto once = [&] {
    tuner(table, 64, stream, [&](auto placed) {
      if (name_of(placed) != "param") waste_time(stream, scratch);
      onchip::launch({1, 64, stream}, copy_table{}, placed, out.data());
    });
  };
  const graph untrained(stream, once);
  (void)settle(64, once);
  ASSERT_EQ(tuner.report(64).best(), "param");
  const graph trained(stream, once);
  table.update(values, stream);
  for (const graph* one : {&untrained, &trained}) {
    out.poison();
    one->replay();
    EXPECT_EQ(out.read(), values);
  }

  const device_array<unsigned> on_device(times(2));
  table.update(onchip::table_view(on_device.data(), 64), stream);
  once();
  EXPECT_EQ(out.read(), times(2));
}

struct add_both {
  template <class First, class Second>
  __device__ void operator()(First first, Second second, unsigned* sums) const {
    sums[threadIdx.x] += first[threadIdx.x] + second[threadIdx.x];
  }
};

TEST_F(tuners, place_tables_together_within_one_block_and_give_names_to_store) {
  std::vector<unsigned> entries = values;
  entries.resize(onchip::device::current().shared_bytes_per_block / 6);  // two thirds of it
  const onchip::table<unsigned> first(entries, stream);
  const onchip::table<unsigned> second(entries, stream);
  const auto both = onchip::together(first, second.among<place::global, place::shared>());
  const device_array<unsigned> sums(std::vector<unsigned>(64));
  const auto run = [&](auto x, auto y) {
    onchip::launch({1, 64, stream}, add_both{}, x, y, sums.data());
  };
  const unsigned calls = settle(64, [&] { tuner(both, 64, stream, run); });
  const onchip::tune_report report = tuner.report(64);
  std::vector<std::string> ran;
  for (const auto& result : report.results()) {
    if (result.ran()) ran.push_back(result.name);
  }
  EXPECT_THAT(ran, testing::ElementsAre("global+global", "global+shared", "shared+global"));
  both.visit(report.best(), stream, run);
  EXPECT_EQ(sums.read(), times(2 * calls + 2));
  EXPECT_THAT(message_of([&] { tuner(first, 64, stream, [](auto) {}); }),
              HasSubstr("its own tuner"));
}

TEST_F(tuners, compile_a_number_of_combinations_that_is_linear_in_the_tables) {
  const onchip::table<unsigned> a(values, stream);
  const words b(values, stream);
  const auto three = onchip::together(a, a, b);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < decltype(three)::count; ++i) {
    three.call(i, [&](auto... placed) {
      names.push_back(((std::string("+") + decltype(placed)::placement::name) + ...).substr(1));
    });
    EXPECT_EQ(names.back(), decltype(three)::name(i));
    EXPECT_THAT(decltype(three)::name(decltype(three)::without_param(i)),
                testing::Not(HasSubstr("param")));
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"global+global+global", "global+replicated+global",
                                            "shared+shared+param", "shared+global+shared",
                                            "replicated+replicated+replicated"}));
  EXPECT_EQ(names.size(), 17);                              // of 36
  EXPECT_EQ(onchip::together(a, a, a, a, a, a).count, 30);  // of 729
}

TEST_F(tuners, serve_several_threads_and_streams_at_once) {
  const words table(values, stream);
  const device_array<unsigned> sums(std::vector<unsigned>(64));
  std::vector<std::thread> threads(4);
  for (std::thread& one : threads) {
    one = std::thread([&] {
      const own_stream mine;
      const onchip::array<char> scratch(onchip::device::current().shared_bytes_per_block - 4096);
      for (int call = 0; call < 25; ++call) {
        tuner(table, 64 + call, mine, [&](auto placed) {
          onchip::launch({1, 64, mine}, accumulate{}, placed, sums.data(), scratch);
        });
      }
    });
  }
  for (std::thread& one : threads) one.join();
  EXPECT_EQ(sums.read(), times(100));
}

TEST_F(tuners, take_an_empty_call_refuse_a_negative_one_and_keep_an_earlier_error) {
  const words table(values, stream);
  unsigned runs = 0;
  const auto count = [&](auto) { ++runs; };
  tuner(table, 0, stream, count);
  EXPECT_THAT(message_of([&] { tuner(table, -1, stream, count); }), HasSubstr("is -1"));
  ASSERT_EQ(cudaSetDevice(1000), cudaErrorInvalidDevice);
  tuner(table, 1, stream, count);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(runs, 2);
  EXPECT_TRUE(tuner.is_settled(0));
}

TEST_F(tuners, settle_after_an_invalid_launch_and_a_fill_captured_on_a_stream_that_is_gone) {
  words table(values, stream);
  {
    const own_stream temporary;
    const graph fills(temporary, [&] { table.update(values, temporary); });
  }
  ASSERT_NE(onchip::detail::enqueue(does_nothing, {1, 1, 1 << 20, stream}), cudaSuccess);
  (void)settle(1, [&] { tuner(table, 1, stream, [](auto) {}); });
  EXPECT_THAT(tuner.report(1).results()[1].why_not, HasSubstr("a captured fill"));
}

}  // namespace
