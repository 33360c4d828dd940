// How a chain runs: fused or split, its loops and its stages' arguments.
#include <numeric>

#include "chain/chain_support.cuh"

namespace {

class chains : public gpu_test {
 protected:
  /// A state so large that only one block fits on an SM.
  static onchip::state<unsigned, char> large_tiles(unsigned blocks, cudaStream_t on) {
    return onchip::state({blocks, 64, on}, onchip::array<unsigned>(1),
                         onchip::transient<char>(bytes_for(1)));
  }
};

TEST_F(chains, are_split_with_one_block_too_many_and_say_why) {
  for (const unsigned blocks : {sm_count(), sm_count() + 1}) {
    auto tiles = large_tiles(blocks, stream);
    const auto report = onchip::chain(tiles, stream, add_to_each{1}, add_to_each{2});
    EXPECT_EQ(report.fused, blocks == sm_count());
    EXPECT_EQ(report.reason, std::to_string(sm_count()) +
                                 " blocks fit at once, and the state has " +
                                 std::to_string(blocks));
    const auto asked = onchip::chain(tiles, stream, chain_mode::split, add_to_each{4});
    EXPECT_FALSE(asked.fused);
    EXPECT_EQ(asked.reason, "it was asked for");
    EXPECT_THAT(tiles.read(stream), Each(7));
  }
}

TEST_F(chains, refuse_to_wait_for_blocks_that_are_not_resident_and_enqueue_nothing) {
  auto tiles = large_tiles(sm_count() + 1, stream);
  EXPECT_THAT(message_of<onchip::refusal>(
                  [&] { onchip::chain(tiles, stream, add_to_each{1}, add_total{}); }),
              AllOf(HasSubstr("stage 2 takes an onchip::grid&"), HasSubstr("fit at once")));
  EXPECT_THAT(message_of<onchip::refusal>([&] {
                onchip::chain(tiles, stream, chain_mode::fused, add_to_each{1}, add_to_each{2});
              }),
              HasSubstr("cannot be fused"));
  EXPECT_THAT(tiles.read(stream), Each(0));
}

TEST_F(chains, fuse_any_number_of_independent_blocks_when_asked) {
  auto tiles = large_tiles(2 * sm_count() + 1, stream);
  const auto steps = onchip::block_local(onchip::repeat(3, add_to_each{1}, add_to_each{2}));
  const auto report = onchip::chain(tiles, stream, chain_mode::fused, steps);
  EXPECT_TRUE(report.fused);
  EXPECT_THAT(report.reason, HasSubstr("none waits for another"));
  EXPECT_THAT(tiles.read(stream), Each(9));
}

TEST_F(chains, that_each_fill_the_gpu_finish_on_two_streams) {
  const own_stream streams[2];
  onchip::state<unsigned, char> tiles[] = {large_tiles(sm_count(), streams[0]),
                                           large_tiles(sm_count(), streams[1])};
  unsigned expected = 0;
  const unsigned passes = repetitions(100, 2);
  for (unsigned call = 0; call < repetitions(50, 2); ++call) {
    for (const unsigned k : {0U, 1U}) {
      onchip::chain(tiles[k], streams[k], onchip::repeat(passes, add_to_each{1}, add_total{}));
    }
    for (unsigned pass = 0; pass < passes; ++pass) expected = (expected + 1) * (sm_count() + 1);
  }
  for (const unsigned k : {0U, 1U}) EXPECT_THAT(tiles[k].read(streams[k]), Each(expected));
}

TEST_F(chains, give_the_same_in_several_calls_as_in_one) {
  const auto in_calls_of = [&](std::initializer_list<unsigned> lengths) {
    auto tiles = large_tiles(sm_count(), stream);
    for (const unsigned passes : lengths) {
      onchip::chain(tiles, stream, onchip::repeat(passes, add_to_each{1}, add_total{}));
    }
    return tiles.read(stream);
  };
  EXPECT_EQ(in_calls_of({9}), in_calls_of({1, 0, 5, 3}));
  EXPECT_NE(in_calls_of({9}), in_calls_of({8}));
}

/// Appends a digit for its iteration.
struct note_iteration {
  __device__ void operator()(onchip::block& block, span<unsigned> words) const {
    if (thread_in_block() == 0) words[0] = words[0] * 10 + block.iteration() + 1;
  }
};

TEST_F(chains, tell_a_stage_the_pass_of_its_innermost_loop) {
  fused_and_split([&](chain_mode mode) {
    onchip::state tiles({2, 8, stream}, onchip::array<unsigned>(1));
    const note_iteration note;
    onchip::chain(tiles, stream, mode, onchip::repeat(2, onchip::repeat(3, note), note), note);
    EXPECT_THAT(tiles.read(stream), Each(123'1'123'2'1U));
  });
}

/// One thread of the last block votes false until its element reaches the goal.
struct has_reached {
  unsigned goal;

  __device__ bool operator()(onchip::block& block, span<unsigned> words, span<char> /*b*/) const {
    const bool last = block.block_in_grid() + 1 == block.blocks_in_grid() &&
                      block.thread_in_block() + 1 == block.threads_in_block();
    return !last || words[0] >= goal;
  }
};

TEST_F(chains, repeat_until_every_thread_agrees_or_the_cap_is_reached) {
  for (const unsigned blocks : {1U, sm_count(), 2 * sm_count()}) {
    auto tiles = large_tiles(blocks, stream);
    const auto after = [&](unsigned cap, unsigned goal) {
      onchip::chain(tiles, stream, onchip::repeat_until(cap, add_to_each{1}, has_reached{goal}),
                    add_to_each{100});
      return tiles.read(stream);
    };
    EXPECT_THAT(after(6, 4), Each(104));
    EXPECT_THAT(after(3, 1000), Each(207));
    EXPECT_THAT(after(5, 0), Each(308));
    EXPECT_THAT(after(0, 1000), Each(408));
  }
}

TEST_F(chains, replay_in_a_graph_with_new_input) {
  fused_and_split([&](chain_mode mode) {
    onchip::state tiles({sm_count(), 8, stream}, onchip::array<unsigned>(1),
                        onchip::array<char>(1));
    const unsigned goal = 50 * (sm_count() + 1);
    const graph replayed(stream, [&] {
      onchip::chain(tiles, stream, mode, add_total{},
                    onchip::repeat_until(3, add_to_each{2 * (sm_count() + 1)}, has_reached{goal}));
    });
    for (unsigned input = 0; input < 100; input += on_gpu_or_simulator(1, 3)) {
      tiles.write(std::vector(sm_count(), input), stream);
      replayed.replay();
      const unsigned passes = input >= 48 ? 1 : input >= 46 ? 2 : 3;
      ASSERT_THAT(tiles.read(stream), Each((input + 2 * passes) * (sm_count() + 1))) << input;
    }
  });
}

/// Reverses the block's elements through scratch, looking each up on the way.
struct look_up_reversed {
  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, Table table,
                             span<unsigned> scratch, unsigned extra) const {
    scratch[scratch.size() - 1 - threadIdx.x] = table[words[threadIdx.x] % table.size()] + extra;
    __syncthreads();
    words[threadIdx.x] = scratch[scratch.size() - blockDim.x + threadIdx.x];
  }
};

TEST_F(chains, pass_tables_scratch_and_plain_arguments) {
  const std::vector<unsigned> values = random_words(100, 2);
  const onchip::table<unsigned, 100> table(values, stream);
  const std::vector<unsigned> start = random_words(80, 3);
  std::vector<unsigned> expected = start;
  for (const unsigned extra : {1U, 2U, 3U, 4U, 1U, 2U, 3U, 4U}) {
    for (unsigned& word : expected) word = values[word % 100] + extra;
  }
  fused_and_split([&](chain_mode mode) {
    onchip::state tiles({2, 40, stream}, onchip::array<unsigned>(40));
    tiles.write(start, stream);
    // Two of these scratch arrays would not fit, so the stages must share the room.
    const auto with = [&](auto placed, unsigned extra) {
      return onchip::stage(look_up_reversed{}, placed,
                           onchip::array<unsigned>(bytes_for(1) / 4 + extra), extra);
    };
    onchip::chain(
        tiles, stream, mode,
        onchip::repeat(2, with(table.in<place::shared>(), 1), with(table.in<place::param>(), 2),
                       with(table.in<place::replicated<>>(), 3),
                       with(table.in<place::global>(), 4)));
    EXPECT_EQ(tiles.read(stream), expected);
  });
}

TEST_F(chains, are_split_if_their_tables_fit_only_one_at_a_time) {
  std::vector<unsigned> values(bytes_for(1) / 4);
  std::iota(values.begin(), values.end(), 1U);
  const onchip::table<unsigned> first(values, stream);
  const onchip::table<unsigned> second(values, stream);
  onchip::state tiles({1, 32, stream}, onchip::array<unsigned>(32));
  const auto with = [](const auto& table) {
    return onchip::stage(look_up_reversed{}, table.template in<place::shared>(),
                         onchip::array<unsigned>(32), 0U);
  };
  const auto report = onchip::chain(tiles, stream, with(first), with(second));
  EXPECT_FALSE(report.fused);
  EXPECT_THAT(report.reason, HasSubstr("bytes of shared memory"));
  EXPECT_THAT(tiles.read(stream), Each(2));
}

struct add_last {
  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, Table table) const {
    words[0] += table[table.size() - 1];
  }
};

TEST_F(chains, are_split_if_their_parameters_fit_only_one_at_a_time) {
  const onchip::table<unsigned, 4100> table(std::vector(4100, 3U), stream);
  onchip::state tiles({1, 1, stream}, onchip::array<unsigned>(1));
  const auto step = onchip::stage(add_last{}, table.in<place::param>());
  EXPECT_THAT(onchip::chain(tiles, stream, step, step).reason, HasSubstr("the limit is 32764"));
  EXPECT_THAT(tiles.read(stream), Each(6));
}

struct counts_calls {
  unsigned calls = 0;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) {
    words[threadIdx.x] += ++calls;
  }
};

TEST_F(chains, start_each_run_of_a_stage_from_a_fresh_functor) {
  fused_and_split([&](chain_mode mode) {
    onchip::state tiles({1, 4, stream}, onchip::array<unsigned>(4));
    onchip::chain(tiles, stream, mode, onchip::repeat(3, counts_calls{}));
    EXPECT_THAT(tiles.read(stream), Each(3));
  });
}

struct for_small_blocks : add_to_each {
  static constexpr int max_threads_per_block = 64;
};

TEST_F(chains, name_the_stage_whose_launch_bounds_are_too_small) {
  using stage = onchip::detail::packed_stage<for_small_blocks>;
  using both = onchip::detail::group<onchip::detail::grouping::sequence,
                                     onchip::detail::packed_stage<add_to_each>, stage>;
  expect_compiled_with(onchip_detail::chain_kernel<stage, unsigned>, 0, 64);
  expect_compiled_with(onchip_detail::chain_kernel<both, unsigned>, 0, 64);
  onchip::state tiles({1, 65, stream}, onchip::array<unsigned>(1));
  EXPECT_THAT(message_of<onchip::refusal>(
                  [&] { onchip::chain(tiles, stream, add_to_each{1}, for_small_blocks{{1}}); }),
              AllOf(HasSubstr("stage 2 cannot run"), HasSubstr("allow 64 threads")));
}

}  // namespace
