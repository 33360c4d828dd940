// Stress tests of the protocol: commands that race with an exit, sequence numbers that wrap, and
// failures.
#include <atomic>
#include <chrono>
#include <iostream>

#include "resident/resident_support.cuh"

namespace {

using onchip::array;
using onchip::detail::resident_access;

/// Makes random commands of every kind, on the GPU and on a copy of the state in the host's memory.
class mixed_commands {
 public:
  static constexpr unsigned size = 700;

  mixed_commands(unsigned blocks, unsigned threads, cudaStream_t stream,
                 onchip::resident_options options, unsigned seed)
      : tiles_({blocks, threads, stream}, array<unsigned>(size)),
        live_(tiles_, options, {}, {}, {3}, {}),
        model_(std::size_t{blocks} * size),
        random_(seed) {}

  /// Runs one random command, and returns whether its reply was right.
  bool next() {
    const unsigned block = below(4) == 0 ? 0 : below(tiles_.blocks());
    unsigned* const own = &model_[std::size_t{block} * size];
    const unsigned first = below(size);
    const unsigned count = below(std::min(size - first, below(64) == 0 ? size : 8) + 1);
    const unsigned number = below(~0U);
    switch (below(16)) {
      case 0: return counts_on_all(number);
      case 1: return sums();
      case 2:
      case 3: {
        for (unsigned k = 0; k < count; ++k) own[first + k] = scramble(number, k);
        live_.write(block, first, {own + first, count});
        return true;
      }
      case 4:
      case 5:
        return live_.read(block, first, count) ==
               std::vector<unsigned>(own + first, own + first + count);
      case 6:
        (void)live_.submit_on<add_to_each>(block);
        for (unsigned k = 0; k < size; ++k) own[k] += 3;
        return true;
      case 7:
        return is_echo_of(live_.call_on<echo<90>>(block, random_blob<90>(number)),
                          random_blob<90>(number), block);
      case 8: return live_.submit_on<count_up>(block, number).get() == (own[0] += number);
      default: return live_.call_on<count_up>(block, number) == (own[0] += number);
    }
  }

  bool state_is_right() { return tiles_.read(tiles_.stream()) == model_; }
  auto& live() { return live_; }
  unsigned below(unsigned end) { return static_cast<unsigned>(random_() % end); }

 private:
  bool counts_on_all(unsigned amount) {
    const std::vector<unsigned> sums = live_.call<count_up>(amount);
    bool right = true;
    for (std::size_t b = 0; b < sums.size(); ++b) right &= sums[b] == (model_[b * size] += amount);
    return right;
  }

  bool sums() {
    live_.call<add_total>();
    unsigned total = 0;
    for (std::size_t at = 0; at < model_.size(); at += size) total += model_[at];
    for (std::size_t at = 0; at < model_.size(); at += size) model_[at] += total;
    return true;
  }

  onchip::state<unsigned> tiles_;
  onchip::resident<onchip::state<unsigned>, count_up, echo<90>, add_to_each, add_total> live_;
  std::vector<unsigned> model_;
  std::mt19937 random_;
};

void pause_about(std::chrono::nanoseconds time) {
  for (const auto start = std::chrono::steady_clock::now();
       std::chrono::steady_clock::now() - start < time;)
    continue;
}

struct add_one {
  __device__ void operator()(unsigned* word) const { ++*word; }
};

using resident_protocol = gpu_test;

// In the simulator the seed also decides how the host and the blocks interleave.
TEST_F(resident_protocol, holds_in_many_interleavings_of_a_kernel_that_keeps_exiting) {
  for (unsigned seed = 0; seed < unless_brief(on_gpu_or_simulator(200, 120), 24); ++seed) {
    SCOPED_TRACE(seed);
    mixed_commands all(1 + seed % 3, 1 + seed % 4 * 3, stream,
                       with_time_limits(1 + seed % 8 * 4, 1 + seed % 23 * 9), seed);
    if (seed % 2 == 0) resident_access::skip_to(all.live(), ~0U - 4 - seed % 20);
    for (unsigned k = 0; k < repetitions(500, 30); ++k) {
      ASSERT_TRUE(all.next()) << k;
      if (all.below(16) == 0) all.live().park();
    }
    EXPECT_TRUE(all.state_is_right());
  }
}

TEST_F(resident_protocol, loses_and_repeats_none_of_ten_million_commands_beside_other_work) {
  mixed_commands all(
      sm_count(), on_gpu_or_simulator(128, 8), stream,
      on_gpu_or_simulator(1, 0) != 0 ? onchip::resident_options{} : short_time_limits(), 1);
  std::atomic<bool> done = false;
  std::atomic<unsigned> rounds = 0;
  std::thread other([&] {
    for (; !done; ++rounds) {  // allocating, freeing and reading each wait for the whole device
      const device_array<unsigned> scratch(std::vector<unsigned>(1 + rounds % 1000));
      onchip::launch({1, 1, cudaStreamPerThread}, add_one{}, scratch.data());
      EXPECT_EQ(scratch.read()[0], 1);
    }
  });
  unsigned right = 0;
  const unsigned commands = repetitions(10'000'000, 100);
  while (right < commands && all.next()) ++right;
  const unsigned rounds_beside = rounds;
  done = true;
  other.join();
  EXPECT_EQ(right, commands);
  EXPECT_GE(rounds_beside, repetitions(50, 0));
  EXPECT_TRUE(all.state_is_right());
}

TEST_F(resident_protocol, counts_exactly_with_pauses_around_the_idle_time) {
  const unsigned increments = repetitions(100'000, 100);
  onchip::state tiles({3, 8, stream}, array<unsigned>(1));
  onchip::resident live(tiles, with_time_limits(20, 100'000), count_up{});
  for (unsigned k = 1; k <= increments; ++k) {
    ASSERT_THAT(live.call<count_up>(1), Each(k));
    pause_about(std::chrono::nanoseconds(15'000 + scramble(k) % 10'000));
  }
  EXPECT_GT(live.launches(), increments / 100);
  EXPECT_LT(live.launches(), increments + unless_brief(0, 1));  // racecheck outlasts every pause
  EXPECT_THAT(tiles.read(stream), Each(increments));
}

TEST_F(resident_protocol, accepts_no_stale_word_when_the_sequence_number_wraps) {
  onchip::state tiles({3, 8, stream}, array<unsigned>(1));
  onchip::resident live(tiles, short_time_limits(), count_up{}, echo<90>{});
  for (unsigned lap = 0; lap < 3; ++lap) {  // each lap's echo has the same sequence number
    const blob<90> sent = random_blob<90>(lap);
    const std::vector<blob<90>> got = live.call<echo<90>>(sent);
    for (unsigned block = 0; block < 3; ++block)
      EXPECT_TRUE(is_echo_of(got[block], sent, block)) << lap;
    resident_access::skip_to(live, ~0U - 3);
    EXPECT_EQ(live.call_on<count_up>(0, 1), lap + 1);
  }
}

TEST_F(resident_protocol, exits_at_the_end_of_its_lease_though_commands_keep_coming) {
  EXPECT_LE(onchip::resident_options{}.lease_seconds, 0.1);  // a display watchdog fires after 2 s
  onchip::state tiles({2, 8, stream}, array<unsigned>(1));
  onchip::resident live(tiles, with_time_limits(100'000, 200), count_up{});
  unsigned calls = 0;
  while (live.launches() < 4) ASSERT_THAT(live.call<count_up>(1), Each(++calls));
  EXPECT_GT(calls, 4);
}

TEST_F(resident_protocol, starts_a_submitted_call_with_no_further_help) {
  onchip::state tiles({2, 8, stream}, array<unsigned>(1));
  onchip::resident live(tiles, with_time_limits(4, 100'000), count_up{});
  for (unsigned k = 1; k <= repetitions(5000, 60); ++k) {
    const auto sent = live.submit<count_up>(1);
    cuda_check(cudaDeviceSynchronize());
    const unsigned long long launches = live.launches();
    ASSERT_THAT(sent.get(), Each(k));
    ASSERT_EQ(live.launches(), launches);
    (void)live.call<count_up>(0);
    pause_about(std::chrono::nanoseconds(scramble(k) % 8000));
  }
}

TEST_F(resident_protocol, goes_on_after_a_timeout_once_the_stage_ends) {
  onchip::state tiles({2, 8, stream}, array<unsigned>(1));
  const gate blocker;
  onchip::resident_options options = short_time_limits();
  options.timeout_seconds = on_gpu_or_simulator(100, 1000) * 1e-3;
  onchip::resident live(tiles, options, count_up{}, wait_at{blocker.word()});
  EXPECT_THAT(message_of([&] { live.call<wait_at>(); }), HasSubstr("gave no answer in"));
  EXPECT_THAT(message_of<onchip::refusal>([&] { live.call<count_up>(100); }),
              HasSubstr("was not sent"));
  blocker.open();
  EXPECT_THAT(live.call<count_up>(10), Each(11));
}

TEST_F(resident_protocol, is_destroyed_though_a_stage_is_stuck) {
  onchip::state tiles({2, 8, stream}, array<unsigned>(1));
  const gate blocker;
  {
    onchip::resident_options options = short_time_limits();
    options.timeout_seconds = on_gpu_or_simulator(100, 1000) * 1e-3;
    onchip::resident live(tiles, options, wait_at{blocker.word()});
    (void)live.submit_on<wait_at>(1);
  }
  blocker.open();
  EXPECT_THAT(tiles.read(stream), testing::ElementsAre(0, 1));
}

TEST_F(resident_protocol, gives_a_ticket_its_reply_while_a_later_command_is_stuck) {
  onchip::state tiles({2, 8, stream}, array<unsigned>(1));
  const gate blocker;
  onchip::resident live(tiles, short_time_limits(), count_up{}, wait_at{blocker.word()});
  for (unsigned k = 0; k < 2; ++k) (void)live.call<count_up>(1);
  const auto sent = live.submit_on<count_up>(1, 1);
  std::thread later([&] { EXPECT_EQ(live.call_on<wait_at>(1), 4); });
  EXPECT_EQ(sent.get(), 3);
  blocker.open();
  later.join();
}

struct skips_a_sum {
  __device__ void operator()(onchip::grid& grid, span<unsigned> words) const {
    if (blockIdx.x != 0) words[0] = grid.sum(1U);
  }
};

TEST_F(resident_protocol, reports_a_failed_collective_and_keeps_the_last_saved_state) {
  onchip::state tiles({3, 8, stream}, array<unsigned>(1));
  tiles.set_timeout(on_gpu_or_simulator(10'000, 200) * 1e-6);
  onchip::resident live(tiles, short_time_limits(), count_up{}, skips_a_sum{});
  (void)live.call<count_up>(5);
  live.park();
  EXPECT_THAT(message_of([&] { live.call<skips_a_sum>(); }), HasSubstr("timed out in a reduction"));
  EXPECT_THAT(message_of([&] { (void)live.read(0); }), HasSubstr("timed out in a reduction"));
  EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("timed out in a reduction"));
  EXPECT_THAT(tiles.read(stream), Each(5));

  live = onchip::resident(tiles, short_time_limits(), count_up{}, skips_a_sum{});
  (void)live.submit<skips_a_sum>();
  EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("timed out in a reduction"));
  onchip::chain(tiles, stream, add_to_each{1});
  EXPECT_THAT(tiles.read(stream), Each(6));
}

struct faults {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/) const {
    if (thread_in_block() == 0) onchip::detail::fail("a stage faults on purpose");
  }
};

[[noreturn]] void exit_after_a_fault(cudaStream_t stream) {
  {
    onchip::state tiles({2, 8, stream}, array<unsigned>(1));
    onchip::resident live(tiles, short_time_limits(), faults{});
    std::cerr << message_of([&] { live.call_on<faults>(1); }) << '\n';
  }
  std::exit(0);
}

TEST_F(resident_protocol, turns_a_fault_into_an_exception) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_a_fault(stream), testing::ExitedWithCode(0),
              "cannot run the resident kernel");
}

}  // namespace
