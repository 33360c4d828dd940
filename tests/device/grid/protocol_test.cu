// Stress tests of the collectives: late blocks, epochs that wrap, and waits that fail.
#include "chain/chain_support.cuh"

namespace {

using onchip::side;
using testing::ElementsAre;

/// Makes a random series of barriers, sums and exchanges, and counts the wrong results in word 0.
struct stress {
  unsigned first;
  unsigned count;
  unsigned late_block;
  unsigned* messages;

  __device__ void operator()(onchip::grid& grid, span<unsigned> words) const {
    const unsigned me = blockIdx.x;
    const unsigned blocks = gridDim.x;
    const bool leads = threadIdx.x + 1 == blockDim.x;  // not the thread that the library sends with
    unsigned wrong = 0;
    for (unsigned k = first; k < first + count; ++k) {
      if (me == late_block || scramble(k, me, threadIdx.x / 32) % (2 * blocks) == 0)
        delay_thread(8);
      const unsigned kind = scramble(k) % 3;
      if (kind == 0) {
        if (leads) messages[me] = scramble(k, me);
        grid.sync();
        const unsigned other = (me + k + threadIdx.x) % blocks;
        wrong += messages[other] != scramble(k, other) ? 1 : 0;
        grid.sync();
      } else if (kind == 1) {
        wrong += grid.sum(k + me) != blockDim.x * (k * blocks + blocks * (blocks - 1) / 2) ? 1 : 0;
      } else {
        if (leads) words[1] = scramble(k, me);
        grid.exchange(onchip::edges::periodic,
                      onchip::trade<side::west>(words.subspan(1, 1), words.subspan(1, 0)),
                      onchip::trade<side::east>(words.subspan(1, 0), words.subspan(2, 1)));
        wrong += words[2] != scramble(k, (me + 1) % blocks) ? 1 : 0;
      }
    }
    atomicAdd(words.data(), wrong);
    if (leads) words[3] += count;
  }
};

class protocol : public gpu_test {
 protected:
  void expect_all_right(onchip::state<unsigned>& tiles, unsigned count) {
    const std::vector<unsigned> words = tiles.read(stream);
    for (std::size_t block = 0; block < tiles.blocks(); ++block) {
      EXPECT_EQ(words[block * 4], 0);
      EXPECT_EQ(words[block * 4 + 3], count);
    }
  }

  /// Sets the epoch counters as if that many epochs had passed, all with short messages.
  static void set_epochs(onchip::state<unsigned>& tiles, unsigned epoch) {
    tiles.check();
    const onchip::detail::message_buffers& buffers =
        onchip::detail::state_access::storage(tiles).buffers;
    const std::vector<unsigned> epochs(std::size_t{tiles.blocks()} * 8, epoch);
    cuda_check(
        cudaMemcpy(buffers.exchange_epochs, epochs.data(), epochs.size() * 4, cudaMemcpyDefault));
    cuda_check(cudaMemcpy(&buffers.header->reduce_epoch, &epoch, 4, cudaMemcpyDefault));
    cuda_check(cudaDeviceSynchronize());
  }
};

TEST_F(protocol, holds_through_a_million_collectives_with_random_delays) {
  const unsigned count = repetitions(1'000'000, 200);
  onchip::state tiles({sm_count(), on_gpu_or_simulator(160, 34), stream},
                      onchip::array<unsigned>(4));
  const device_array<unsigned> messages(sm_count());
  for (unsigned first = 0; first < count;
       first += count / 10) {  // each well within a watchdog's time
    onchip::chain(tiles, stream, stress{first, count / 10, ~0U, messages.data()});
  }
  expect_all_right(tiles, count);
}

TEST_F(protocol, holds_through_many_launches_of_one_step_with_one_late_block) {
  const unsigned count = repetitions(3000, 40);
  onchip::state tiles({2 * sm_count(), 8, stream}, onchip::array<unsigned>(4));
  const device_array<unsigned> messages(tiles.blocks());
  for (unsigned k = 0; k < count; ++k) {
    onchip::chain(tiles, stream, stress{k, 1, k % tiles.blocks(), messages.data()});
  }
  expect_all_right(tiles, count);
}

struct sums_in_a_row {
  __device__ void operator()(onchip::grid& grid, span<unsigned> right) const {
    for (unsigned k = 0; k < 500; ++k) right[0] += grid.sum(k) == 2 * k ? 1 : 0;
  }
};

TEST_F(protocol, lets_a_block_publish_its_next_sum_before_another_has_read_the_last) {
  onchip::state tiles({2, 1, stream}, onchip::array<unsigned>(1));
  tiles.set_timeout(on_gpu_or_simulator(1000, 10) * 1e-3);
  onchip::chain(tiles, stream, sums_in_a_row{});
  EXPECT_THAT(tiles.read(stream), Each(500));
}

/// Three sums and three exchanges, of one word or of two, at which block 0 arrives late.
struct short_or_long {
  bool is_long;
  unsigned value;

  __device__ void operator()(onchip::grid& grid, span<unsigned> words) const {
    const std::size_t size = is_long ? 2 : 1;
    for (unsigned k = value; k < value + 3; ++k) {
      if (blockIdx.x == 0) delay_thread(40);
      const unsigned total = is_long ? grid.sum(0U, k).get<1>() : grid.sum(k);
      if (blockIdx.x == 0) delay_thread(40);
      words[size] = k;
      grid.exchange(onchip::edges::periodic,
                    onchip::trade<side::west>(words.subspan(1, size), words.subspan(1, 0)),
                    onchip::trade<side::east>(words.subspan(1, 0), words.subspan(3, size)));
      words[0] += total == k * gridDim.x && words[2 + size] == k ? 1 : 0;
    }
  }
};

TEST_F(protocol, accepts_no_stale_word_when_the_epoch_wraps) {
  onchip::state tiles({3, 1, stream}, onchip::array<unsigned>(5));
  const unsigned start = 0xffff0000;
  set_epochs(tiles, start + 10);
  onchip::chain(tiles, stream, short_or_long{true, 100});
  for (const unsigned just_before : {start + 0x7ffe, start + 0xfffe}) {
    set_epochs(tiles, just_before);
    onchip::chain(tiles, stream, short_or_long{false, 200});
  }
  // The first chain's epochs recur. Only the periodic clearing has overwritten its second words.
  set_epochs(tiles, 10);
  onchip::chain(tiles, stream, short_or_long{true, 300});
  for (const unsigned block : {0U, 1U, 2U}) EXPECT_EQ(tiles.read(block, stream)[0], 12);
}

enum class mistake : unsigned char { barrier, sum, exchange, vote, type, length };

/// Block 1 leaves a call out, or makes it with another size.
struct make_mistake {
  mistake what;

  __device__ bool operator()(onchip::grid& grid, span<unsigned> words) const {
    const bool errs = blockIdx.x == 1;
    if (what == mistake::barrier && !errs) grid.sync();
    if (what == mistake::sum && !errs) (void)grid.sum(1);
    if (what == mistake::vote && errs) grid.sync();
    if (what == mistake::type) errs ? (void)grid.sum(1.0) : (void)grid.sum(1.0F);
    if (what == mistake::length || (what == mistake::exchange && !errs)) {
      grid.exchange(onchip::trade<side::west>(words.first(errs ? 1 : 0), words.first(0)),
                    onchip::trade<side::east>(words.first(0), words.first(0)));
    }
    return true;
  }
};

TEST_F(protocol, turns_a_failed_wait_into_an_error_and_loses_nothing) {
  const std::pair<mistake, const char*> cases[] = {
      {mistake::barrier, "timed out in "},
      {mistake::sum, "in "},
      {mistake::exchange, "timed out in "},
      {mistake::vote, "timed out in "},
      {mistake::type, "in a reduction, block"},
      {mistake::length, "in an exchange, block 0 was sent"}};
  onchip::state tiles({sm_count(), 40, stream}, onchip::array<unsigned>(1));
  for (const auto& [what, words] : cases) {
    SCOPED_TRACE(static_cast<int>(what));
    tiles.write(std::vector(sm_count(), 5U), stream);
    tiles.set_timeout(on_gpu_or_simulator(20'000, 300) * 1e-6);
    onchip::chain(tiles, stream, add_to_each{1}, onchip::repeat_until(2, make_mistake{what}));
    EXPECT_THAT(message_of([&] {
                  onchip::chain(tiles, stream, add_to_each{1});  // throws if it can see the failure
                  tiles.check();
                }),
                AllOf(HasSubstr(std::string(words)), HasSubstr("saved nothing")));
    EXPECT_THAT(tiles.read(stream), Each(5));

    tiles.set_timeout(10);
    onchip::chain(tiles, stream, add_to_each{1}, add_total{});
    EXPECT_THAT(tiles.read(stream), Each(6 * (sm_count() + 1)));
  }
}

TEST_F(protocol, keeps_the_stages_that_a_split_chain_finished_before_a_failure) {
  const std::pair<mistake, const char*> cases[] = {
      {mistake::barrier, "timed out in a grid barrier"},
      {mistake::sum, "timed out in a reduction"},
      {mistake::exchange, "timed out in an exchange"}};
  for (const auto& [what, words] : cases) {
    onchip::state tiles({3, 40, stream}, onchip::array<unsigned>(1));
    tiles.set_timeout(on_gpu_or_simulator(20'000, 300) * 1e-6);
    onchip::chain(tiles, stream, chain_mode::split, add_to_each{1}, make_mistake{what},
                  add_to_each{10});
    EXPECT_THAT(message_of([&] { (void)tiles.read(stream); }), HasSubstr(words));
    EXPECT_THAT(tiles.read(stream), ElementsAre(1, 1, 1));
  }
}

TEST_F(protocol, fails_with_no_timeout_once_all_blocks_wait_for_each_other) {
  onchip::state tiles({3, 40, stream}, onchip::array<unsigned>(1));
  for (const mistake what : {mistake::barrier, mistake::sum, mistake::exchange}) {
    onchip::chain(tiles, stream, make_mistake{what});
    EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("all blocks were waiting"));
  }
  onchip::chain(tiles, stream, add_to_each{1}, add_total{});
  EXPECT_THAT(tiles.read(stream), Each(4));
}

/// One block is busy three times as long as the others need to count as stalled.
struct keep_one_block_busy {
  unsigned slow_block;
  const unsigned long long* polled;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) const {
    const unsigned polls = blockIdx.x == slow_block ? 3 * onchip::detail::polls_until_stalled : 0;
    for (unsigned k = 0; k < polls; ++k) (void)onchip::detail::load_acquire(polled);
    ++words[0];
  }
};

TEST_F(protocol, waits_for_a_slow_block_however_long_it_takes) {
  const device_array<unsigned long long> polled(1);
  onchip::state tiles({3, 1, stream}, onchip::array<unsigned>(1));
  onchip::chain(tiles, stream, keep_one_block_busy{0, polled.data()},
                keep_one_block_busy{1, polled.data()}, add_total{});
  EXPECT_THAT(tiles.read(stream), Each(8));
}

TEST_F(protocol, throws_from_the_next_chain_once_the_host_can_see_a_failure) {
  onchip::state tiles({3, 40, stream}, onchip::array<unsigned>(1));
  onchip::chain(tiles, stream, make_mistake{mistake::type});
  cuda_check(cudaStreamSynchronize(stream));
  EXPECT_THAT(message_of([&] { onchip::chain(tiles, stream, add_to_each{1}); }),
              HasSubstr("another number of bytes"));
  onchip::chain(tiles, stream, add_to_each{2});
  EXPECT_THAT(tiles.read(stream), Each(2));
}

TEST_F(protocol, asserts_if_a_state_is_destroyed_with_a_failure_that_nothing_threw) {
  for (const onchip::allocator_ref& allocator :
       {onchip::allocator_ref(), onchip::allocator_ref(onchip::pool_allocator{})}) {
    expect_device_failure("nothing has reported", [&] {
      onchip::state tiles({3, 40, stream}, allocator, onchip::array<unsigned>(1));
      onchip::chain(tiles, stream, make_mistake{mistake::type});
    });
  }
}

struct delay_block_1 {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/) const {
    if (blockIdx.x == 1) delay_thread(on_gpu_or_simulator(100'000, 2000));
  }
};

TEST_F(protocol, saves_no_block_if_one_was_merely_too_slow) {
  onchip::state tiles({3, 1, stream}, onchip::array<unsigned>(1));
  tiles.set_timeout(300e-6);
  onchip::chain(tiles, stream, delay_block_1{}, add_to_each{1});
  try {
    tiles.check();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const onchip::error& problem) {
    EXPECT_EQ(problem.code(), cudaErrorTimeout);
  }
  EXPECT_THAT(tiles.read(stream), Each(0));

  tiles.set_timeout(10);
  onchip::chain(tiles, stream, delay_block_1{}, add_to_each{1});
  EXPECT_THAT(tiles.read(stream), Each(1));
}

}  // namespace
