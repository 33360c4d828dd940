// What a resident kernel offers: copies, calls, tickets, and sharing its state with chains.
#include <optional>

#include "resident/resident_support.cuh"

namespace {

using onchip::array;
using testing::ElementsAre;

class residents : public gpu_test {
 protected:
  onchip::state<unsigned> counters(unsigned blocks = 3, dim3 threads = 40) {
    return onchip::state<unsigned>({blocks, threads, stream}, array<unsigned>(4));
  }
};

TEST_F(residents, copy_any_range_of_any_array) {
  using wide = blob<64, 64>;
  constexpr unsigned bytes = 9001;  // more than one chunk, and it ends within a word
  onchip::state tiles({2, 33, stream}, array<unsigned char>(bytes), array<wide>(2),
                      array<short>(7));
  onchip::resident live(tiles, short_time_limits());
  std::vector<unsigned char> model(bytes);
  const std::pair<unsigned, unsigned> ranges[] = {{0, bytes},     {1, 1},     {3, 6},   {5, 2041},
                                                  {bytes - 2, 2}, {bytes, 0}, {2, 4097}};
  for (const auto& [first, count] : ranges) {
    std::vector<unsigned char> values(count);
    for (unsigned k = 0; k < count; ++k)
      model[first + k] = values[k] = static_cast<unsigned char>(scramble(first, k));
    live.write(1, first, values);
    EXPECT_EQ(live.read(1, first, count), values);
  }
  EXPECT_EQ(live.read(1), model);
  EXPECT_THAT(live.read(0), Each(0));

  wide entry{};
  entry.bytes[63] = 9;
  live.write<1>(0, 1, {entry});
  live.write<2>(0, {1, 2, 3, 4, 5, 6, -7});
  EXPECT_THAT(live.read<2>(0, 5, 2), ElementsAre(6, -7));
  EXPECT_EQ(tiles.read<1>(0, stream)[1].bytes[63], 9);
  EXPECT_EQ(tiles.read(1, stream), model);
}

TEST_F(residents, refuse_a_range_or_block_that_is_not_there) {
  auto tiles = counters();
  onchip::resident live(tiles, short_time_limits(), count_up{});
  EXPECT_THAT(message_of([&] { live.write(0, 3, {1U, 2U}); }),
              HasSubstr("2 elements from 3 on reach past the array's 4"));
  EXPECT_THAT(message_of([&] { live.write(0, {1U, 2U}); }), HasSubstr("has 4 elements, but 2"));
  EXPECT_THAT(message_of([&] { (void)live.read(0, -1, 1); }),
              HasSubstr("is -1, but must be from 0 to 4"));
  EXPECT_THAT(message_of([&] { (void)live.read(3); }), HasSubstr("a block is 3"));
  EXPECT_THAT(message_of([&] { live.call_on<count_up>(-1, 1); }), HasSubstr("a block is -1"));
  EXPECT_EQ(live.launches(), 0);
  EXPECT_THAT(tiles.read(stream), Each(0));
}

TEST_F(residents, call_one_block_or_all) {
  for (const dim3 threads : {dim3(1), dim3(3, 5, 3), dim3(64)}) {
    onchip::state tiles({dim3(3, 2), threads, stream}, array<unsigned>(4));
    onchip::resident live(tiles, short_time_limits(), add_to_each{100}, count_up{});
    EXPECT_EQ(live.call_on<count_up>(0, 1), 1);
    EXPECT_EQ(live.call_on<count_up>(4, 2), 2);
    live.call<add_to_each>();
    live.call_on<add_to_each>(5);
    EXPECT_THAT(live.call<count_up>(10), ElementsAre(111, 110, 110, 110, 112, 210));
  }
}

template <std::size_t Bytes, class Resident>
void expect_echoes(Resident& live) {
  for (unsigned seed = 0; seed < 2; ++seed) {  // the second payload arrives with its command
    const blob<Bytes> sent = random_blob<Bytes>(seed);
    EXPECT_TRUE(is_echo_of(live.template call_on<echo<Bytes>>(0, sent), sent, 0)) << Bytes;
  }
  const blob<Bytes> sent = random_blob<Bytes>(2);
  EXPECT_TRUE(is_echo_of(live.template call_on<echo<Bytes>>(2, sent), sent, 2)) << Bytes;
  const std::vector<blob<Bytes>> all = live.template call<echo<Bytes>>(sent);
  ASSERT_EQ(all.size(), 3);
  for (unsigned block = 0; block < 3; ++block)
    EXPECT_TRUE(is_echo_of(all[block], sent, block)) << Bytes;
}

TEST_F(residents, carry_requests_and_replies_of_any_size) {
  auto tiles = counters(3, 96);
  onchip::resident live(tiles, short_time_limits(), echo<1>{}, echo<13>{}, echo<500>{},
                        echo<2040>{}, echo<2041>{}, echo<5003>{});
  expect_echoes<5003>(live);
  expect_echoes<1>(live);
  expect_echoes<2040>(live);  // the largest payload that is sent as flagged words
  expect_echoes<13>(live);
  expect_echoes<2041>(live);
  expect_echoes<500>(live);
}

TEST_F(residents, refuse_what_cannot_be_resident_and_name_the_limit) {
  const std::size_t room = onchip::device::current().shared_bytes_per_block;
  onchip::state full({1, 32, stream}, array<unsigned>((room - 112) / 4));
  EXPECT_THAT(message_of<onchip::refusal>([&] { onchip::resident(full, echo<5003>{}); }),
              AllOf(HasSubstr("the limit is " + std::to_string(room)),
                    HasSubstr("requests and replies are 10028 of those")));
  onchip::resident tight(full, short_time_limits(), count_up{});  // writes in small chunks
  const std::vector<unsigned> words = random_words(100, 1);
  tight.write(0, 5, words);
  EXPECT_EQ(tight.read(0, 5, 100), words);

  onchip::state many({sm_count() + 1, 32, stream}, array<unsigned char>(bytes_for(1)));
  EXPECT_THAT(message_of<onchip::refusal>([&] { onchip::resident{many}; }),
              HasSubstr("blocks fit at once"));

  auto tiles = counters();
  EXPECT_THAT(message_of([&] { onchip::resident(tiles, with_time_limits(0, 1)); }),
              HasSubstr("idle_seconds is 0"));
  const onchip::resident first(tiles);
  EXPECT_THAT(message_of([&] { onchip::resident{tiles}; }),
              HasSubstr("has a resident kernel already"));
}

struct look_up {
  using request = unsigned;
  using reply = unsigned;

  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/, Table table,
                             span<unsigned> scratch, const request& first, reply& sum) const {
    scratch[thread_in_block()] = table[(first + thread_in_block()) % table.size()];
    __syncthreads();
    atomicAdd(&sum, scratch[threads_in_block() - 1 - thread_in_block()]);
  }
};

TEST_F(residents, give_stages_tables_scratch_and_a_reply_of_zeros) {
  const std::vector<unsigned> values = random_words(100, 3);
  const onchip::table<unsigned, 100> table(values, stream);
  for_places<place::param, place::replicated<>>([&](auto where) {
    auto tiles = counters();
    onchip::resident live(
        tiles, short_time_limits(),
        onchip::stage(look_up{}, table.in<decltype(where)>(), array<unsigned>(40)));
    for (const unsigned first : {0U, 77U, 5U}) {
      unsigned sum = 0;
      for (unsigned k = 0; k < 40; ++k) sum += values[(first + k) % 100];
      EXPECT_THAT(live.template call<look_up>(first), Each(sum));
      if (first == 77) live.park();
    }
  });
}

TEST_F(residents, run_collectives_and_hand_the_state_to_chains_and_back) {
  auto tiles = counters();
  onchip::resident live(tiles, with_time_limits(3000, 30'000), count_up{}, add_total{});
  const own_stream other;
  unsigned expected = 0;
  for (unsigned round = 0; round < 6; ++round) {
    EXPECT_THAT(live.call<count_up>(1), Each(++expected));
    live.call<add_total>();
    (void)live.submit<count_up>(2);
    onchip::chain(tiles, round % 2 == 0 ? other : stream, add_total{}, add_to_each{1});
    expected = (expected * 4 + 2) * 4 + 1;
  }
  EXPECT_EQ(live.read(2)[0], expected);
  tiles.write(2, {7U, 0U, 0U, 0U}, stream);
  EXPECT_EQ(live.call_on<count_up>(2, 1), 8);
}

__global__ void double_first_words(onchip::state_ref<unsigned> tiles) {
  const auto [words] = tiles[blockIdx.x];
  words[0] *= 2;
}

TEST_F(residents, release_the_state_to_ordinary_kernels_when_parked) {
  auto tiles = counters();
  onchip::resident live(tiles, with_time_limits(3000, 30'000), count_up{});
  for (const unsigned expected : {1U, 3U, 7U, 15U}) {
    EXPECT_THAT(live.call<count_up>(1), Each(expected));
    live.park();
    cuda_check(launch_own(double_first_words, 3, 1, 0, stream, tiles.ref()));
  }
}

/// Each block reads what its neighbour wrote in the call before.
struct pass_along {
  using request = unsigned;
  using reply = unsigned;
  unsigned* messages;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/,
                             const request& round, reply& seen) const {
    if (thread_in_block() + 1 != threads_in_block()) return;
    seen = messages[(round + 1) % 2 * gridDim.x + (blockIdx.x + 1) % gridDim.x];
    messages[round % 2 * gridDim.x + blockIdx.x] = round;
  }
};

TEST_F(residents, see_what_other_blocks_wrote_to_global_memory_in_the_last_call) {
  auto tiles = counters(sm_count());
  const device_array<unsigned> messages(std::vector<unsigned>(std::size_t{2} * sm_count()));
  onchip::resident live(tiles, short_time_limits(), pass_along{messages.data()});
  for (unsigned round = 1; round < repetitions(20'000, 10); ++round) {
    ASSERT_THAT(live.call<pass_along>(round), Each(round - 1));
  }
}

TEST_F(residents, keep_transient_arrays_across_launches) {
  onchip::state tiles({2, 32, stream}, onchip::transient<unsigned>(1));
  onchip::resident live(tiles, short_time_limits(), count_up{});
  live.write(1, {5U});
  live.park();
  EXPECT_EQ(live.call_on<count_up>(1, 1), 6);
}

TEST_F(residents, give_tickets_that_keep_their_replies) {
  auto tiles = counters();
  const gate blocker;
  std::optional<onchip::ticket<unsigned>> last;
  {
    onchip::resident live(tiles, short_time_limits(), count_up{}, wait_at{blocker.word()},
                          add_to_each{1});
    const auto first = live.submit<count_up>(1);
    const onchip::ticket<void> second = live.submit<add_to_each>();
    (void)live.submit_on<count_up>(1, 10);
    const auto held = live.submit_on<wait_at>(1);
    EXPECT_TRUE(second.ready());
    for (unsigned poll = 0; poll < 100; ++poll) ASSERT_FALSE(held.ready());
    blocker.open();
    while (!held.ready()) std::this_thread::yield();
    EXPECT_EQ(held.get(), 13);
    EXPECT_THAT(first.get(), Each(1));
    second.get();
    last = live.submit_on<count_up>(2, 5);
  }
  EXPECT_EQ(last->get(), 7);
  EXPECT_EQ(tiles.read(2, stream)[0], 7);
}

TEST_F(residents, serve_several_threads_one_at_a_time) {
  constexpr unsigned callers = 4;
  const unsigned calls = repetitions(20'000, 10);
  auto tiles = counters();
  onchip::resident_options options = short_time_limits();
  options.wait = onchip::waiting::yield;
  onchip::resident live(tiles, options, count_up{});
  std::vector<unsigned> sums(std::size_t{callers} * calls);
  std::vector<std::thread> threads;
  threads.reserve(callers);
  for (unsigned t = 0; t < callers; ++t) {
    threads.emplace_back([&, t] {
      for (unsigned k = 0; k < calls; ++k) {
        sums[t * calls + k] =
            t % 2 == 0 ? live.call_on<count_up>(1, 1) : live.submit<count_up>(1).get()[1];
      }
    });
  }
  for (std::thread& one : threads) one.join();
  std::sort(sums.begin(), sums.end());
  for (unsigned k = 0; k < sums.size(); ++k) ASSERT_EQ(sums[k], k + 1);
}

TEST_F(residents, can_be_moved_like_their_state_and_outlive_it) {
  std::optional<onchip::state<unsigned>> tiles = counters();
  onchip::resident first(*tiles, short_time_limits(), count_up{});
  (void)first.call<count_up>(1);
  auto second = std::move(first);
  EXPECT_THAT(second.call<count_up>(1), Each(2));
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  EXPECT_THAT(message_of([&] { first.park(); }), HasSubstr("was moved from"));

  auto moved = std::move(*tiles);
  EXPECT_THAT(second.call<count_up>(1), Each(3));
  *tiles = std::move(moved);
  EXPECT_THAT(second.call<count_up>(1), Each(4));
  EXPECT_EQ(tiles->read(1, stream)[0], 4);
  tiles.reset();
  EXPECT_THAT(message_of([&] { second.park(); }), HasSubstr("was destroyed"));

  auto fresh = counters();
  second = onchip::resident(fresh, short_time_limits(), count_up{});
  EXPECT_THAT(second.call<count_up>(1), Each(1));
}

TEST_F(residents, wait_for_work_that_came_before_from_whatever_thread) {
  auto tiles = counters();
  onchip::resident live(tiles, short_time_limits(), count_up{});
  onchip::chain(tiles, cudaStreamPerThread, onchip::repeat(100, add_to_each{1}));
  std::thread([&] { EXPECT_THAT(live.call<count_up>(1), Each(101)); }).join();
}

TEST_F(residents, wait_for_a_kernel_that_was_enqueued_before_the_first_command) {
  auto tiles = counters();
  tiles.write(1, {4U, 0U, 0U, 0U}, stream);
  onchip::resident live(tiles, short_time_limits(), count_up{});
  cuda_check(launch_own(double_first_words, 3, 1, 0, stream, tiles.ref()));
  EXPECT_EQ(live.call_on<count_up>(1, 1), 9);
}

TEST_F(residents, lose_nothing_to_chains_from_another_thread) {
  const unsigned rounds = repetitions(5000, 20);
  const own_stream other;
  onchip::state tiles({3, 8, other}, array<unsigned>(1));
  onchip::resident live(tiles, short_time_limits(), count_up{});
  std::thread caller([&] {
    for (unsigned k = 0; k < 4 * rounds; ++k) (void)live.call<count_up>(1);
  });
  for (unsigned k = 0; k < rounds; ++k) onchip::chain(tiles, other, add_to_each{1});
  caller.join();
  EXPECT_THAT(tiles.read(other), Each(5 * rounds));
}

TEST_F(residents, exit_when_destroyed_during_a_capture) {
  auto tiles = counters();
  const device_array<unsigned> word(1);
  std::optional live(onchip::resident(tiles, short_time_limits(), count_up{}));
  (void)live->call<count_up>(1);
  const graph captured(stream, [&] {
    cuda_check(cudaMemsetAsync(word.data(), 0, 4, stream));
    live.reset();
  });
  EXPECT_EQ(tiles.read(1, stream)[0], 1);
}

TEST_F(residents, leave_another_stream_s_capture_alone) {
  auto tiles = counters();
  onchip::resident live(tiles, short_time_limits(), count_up{});
  const own_stream other;
  const device_array<unsigned> word(1);
  const graph captured(other, [&] {
    cuda_check(cudaMemsetAsync(word.data(), 0, 4, other));
    EXPECT_THAT(live.call<count_up>(1), Each(1));
  });
  captured.replay();
  EXPECT_THAT(word.read(), ElementsAre(0));
}

}  // namespace
