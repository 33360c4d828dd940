// Idioms of plain kernels, used in a stage, must give the same result or a specific error.
#include "resident/resident_support.cuh"

namespace {

using stage_misuse = gpu_test;

enum class then : unsigned char { nothing, sync_threads, two_syncs, shuffle, sum, grid_sync };

/// Starts with the usual bounds check and early return.
struct guarded_stage {
  unsigned n;
  then next;

  __device__ void operator()(onchip::grid& grid, span<unsigned> words) const {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned one = 1;
    if (next == then::sync_threads || next == then::two_syncs) __syncthreads();
    words[threadIdx.x] += 1;
    if (next == then::two_syncs) __syncthreads();
    if (next == then::shuffle) one = __shfl_sync(~0U, one, 0);
    if (next == then::sum) one = grid.sum(one) / n;
    if (next == then::grid_sync) grid.sync();
    words[threadIdx.x] += one;
  }
};

TEST_F(stage_misuse, an_early_return_is_harmless_if_no_barrier_follows) {
  fused_and_split([&](chain_mode mode) {
    onchip::state tiles({2, 100, stream}, onchip::array<unsigned>(100));
    onchip::chain(tiles, stream, mode, onchip::repeat(300, guarded_stage{150, then::nothing}));
    std::vector<unsigned> expected(200);
    std::fill_n(expected.begin(), 150, 600);
    EXPECT_EQ(tiles.read(stream), expected);
  });
}

TEST_F(stage_misuse, an_early_return_before_a_barrier_is_a_named_error_and_loses_nothing) {
  onchip::state tiles({2, 128, stream}, onchip::array<unsigned>(128));
  tiles.set_timeout(on_gpu_or_simulator(50'000, 1000) * 1e-6);
  fused_and_split([&](chain_mode mode) {
    for (const unsigned n : {192U, 200U, 250U}) {
      for (const then next :
           {then::sync_threads, then::two_syncs, then::shuffle, then::sum, then::grid_sync}) {
        if (next == then::shuffle && n % 32 == 0) continue;  // valid: only whole warps return
        SCOPED_TRACE(testing::Message() << n << " threads, case " << static_cast<int>(next));
        onchip::chain(tiles, stream, mode, guarded_stage{n, next}, add_to_each{1});
        EXPECT_THAT(message_of([&] { tiles.check(); }),
                    HasSubstr("in block 1, some threads returned from a stage"));
        EXPECT_THAT(tiles.read(stream), Each(0));
      }
    }
  });
  onchip::chain(tiles, stream, guarded_stage{256, then::sum});
  EXPECT_THAT(tiles.read(stream), Each(2));
}

struct reverse_first {
  unsigned n;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) const {
    if (threadIdx.x >= n) return;
    const unsigned other = words[n - 1 - threadIdx.x];
    __syncthreads();
    words[threadIdx.x] = other;
  }
};

TEST_F(stage_misuse, an_early_return_is_an_error_in_a_block_stage_and_in_a_resident_kernel) {
  for (const unsigned n : {64U, 70U}) {
    onchip::state tiles({2, 128, stream}, onchip::array<unsigned>(128));
    if (n == 70) tiles.set_timeout(on_gpu_or_simulator(50'000, 1000) * 1e-6);
    onchip::chain(tiles, stream, reverse_first{n});
    EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("returned from a stage"));
    for (const unsigned block : {0U, 1U}) {
      onchip::resident live(tiles, short_time_limits(), reverse_first{n});
      EXPECT_THAT(message_of([&] { live.call_on<reverse_first>(block); }),
                  HasSubstr("returned from a stage"));
      // The call has thrown the failure, so the state may also be destroyed without a check.
      if (block == 0) {
        EXPECT_THROW(tiles.check(), onchip::error);
      }
    }
  }
}

struct only_block_one_returns_early {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) const {
    if (blockIdx.x == 1 && threadIdx.x >= 64) return;
    __syncthreads();
    for (unsigned k = 0; k < 50; ++k) atomicAdd(words.data(), 1U);
  }
};

TEST_F(stage_misuse, a_resident_kernel_saves_no_block_if_one_has_failed) {
  onchip::state tiles({2, 128, stream}, onchip::array<unsigned>(1));
  onchip::resident live(tiles, short_time_limits(), only_block_one_returns_early{});
  EXPECT_THAT(message_of([&] { live.call<only_block_one_returns_early>(); }),
              HasSubstr("returned from a stage"));
  EXPECT_THROW(tiles.check(), onchip::error);
  EXPECT_THAT(tiles.read(stream), Each(0));
}

struct load_late {
  const unsigned* values;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) const {
    __shared__ onchip::staged<unsigned, 4> table;
    if (threadIdx.x >= 32) return;
    table.load(values);
    words[0] = table[0];
  }
};

TEST_F(stage_misuse, an_early_return_before_the_load_of_a_staged_table_is_an_error) {
  const device_array<unsigned> values(4);
  onchip::state tiles({1, 64, stream}, onchip::array<unsigned>(1));
  onchip::chain(tiles, stream, load_late{values.data()});
  EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("returned from a stage"));
}

/// Some lanes sleep, which lets the others of their warp reach the end of the stage alone.
struct divergent_lanes {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words) const {
    if (threadIdx.x % 32 >= 20) return;
    for (unsigned k = 0; k < threadIdx.x % 32; ++k) {
      __nanosleep(1000);
      atomicAdd(words.data(), 1U);
    }
  }
};

TEST_F(stage_misuse, lanes_may_take_longer_than_the_rest_of_their_warp) {
  onchip::state tiles({2, 96, stream}, onchip::array<unsigned>(1));
  onchip::chain(tiles, stream, onchip::repeat(20, divergent_lanes{}));
  EXPECT_THAT(tiles.read(stream), Each(20 * 3 * 190));
}

#ifdef __CUDACC__  // the simulator's clock would need millions of steps

TEST_F(stage_misuse, part_of_a_warp_that_returns_early_is_an_error_with_no_timeout_too) {
  onchip::state tiles({2, 128, stream}, onchip::array<unsigned>(128));
  onchip::chain(tiles, stream, guarded_stage{200, then::sum});
  EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("returned from a stage"));
}

#endif

struct use_extern_array {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/) const {
    reinterpret_cast<unsigned*>(onchip::detail::dynamic_shared())[threadIdx.x] = 9;
  }
};

TEST_F(stage_misuse, an_extern_shared_array_is_a_named_error_and_the_state_stays) {
  for (const unsigned threads : {1U, 64U}) {
    onchip::state tiles({2, threads, stream}, onchip::array<unsigned>(64));
    onchip::chain(tiles, stream, add_to_each{1});
    onchip::chain(tiles, stream, use_extern_array{});
    EXPECT_THAT(message_of([&] { tiles.check(); }), HasSubstr("extern __shared__ array"));
    EXPECT_THAT(tiles.read(stream), Each(1));
  }
}

struct write_entry {
  unsigned* entries;

  __device__ void operator()(onchip::block& block, span<unsigned> /*words*/) const {
    if (blockIdx.x == 1 && threadIdx.x == 0) entries[0] = 7 + block.iteration();
  }
};

struct add_entry {
  using reply = unsigned;

  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, Table table) const {
    if (threadIdx.x == 0) words[0] += table[0];
  }

  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*words*/, Table table,
                             reply& entry) const {
    if (threadIdx.x == 0) entry = table[0];
  }
};

TEST_F(stage_misuse, a_view_shows_what_an_earlier_stage_wrote) {
  fused_and_split([&](chain_mode mode) {
    for_device_places([&](auto where) {
      const device_array<unsigned> entries(std::vector<unsigned>(4));
      const auto view = onchip::table_view<unsigned, 4>(entries.data()).in<decltype(where)>();
      onchip::state tiles({3, 32, stream}, onchip::array<unsigned>(1));
      onchip::chain(
          tiles, stream, mode,
          onchip::repeat(3, write_entry{entries.data()}, onchip::stage(add_entry{}, view)));
      EXPECT_THAT(tiles.read(stream), Each(7 + 8 + 9));
    });
  });
}

TEST_F(stage_misuse, a_resident_call_sees_an_updated_table) {
  const own_stream other;
  for_device_places([&](auto where) {
    onchip::table<unsigned, 1> table({0}, stream);
    onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(1));
    onchip::resident live(tiles, with_time_limits(5000, 50'000),
                          onchip::stage(add_entry{}, table.in<decltype(where)>()));
    for (unsigned value = 1; value < 7; ++value) {
      cudaStream_t filling = value < 5 ? stream : other;
      table.update({value}, filling);
      if (value % 2 == 0) cuda_check(cudaStreamSynchronize(filling));
      EXPECT_THAT(live.template call<add_entry>(), Each(value));
    }
  });
}

__constant__ unsigned read_by_name[1];

struct reply_by_name {
  using reply = unsigned;

  __device__ void operator()(onchip::block& /*block*/, reply& value) const {
    value = read_by_name[0];
  }
};

TEST_F(stage_misuse, a_resident_call_sees_an_updated_symbol_that_it_reads_by_name) {
  onchip::constant_table<read_by_name> constants({0}, stream);
  onchip::state<> tiles({1, 1, stream});
  onchip::resident live(tiles, with_time_limits(5000, 50'000), reply_by_name{});
  for (unsigned value = 1; value < 4; ++value) {
    constants.update({value}, stream);
    cuda_check(cudaStreamSynchronize(stream));
    EXPECT_EQ(live.call_on<reply_by_name>(0), value);
  }
}

struct store_word {
  __device__ void operator()(unsigned* word, unsigned value) const { *word = value; }
};

TEST_F(stage_misuse, a_resident_call_sees_the_kernels_before_it_on_the_stream) {
  for_device_places([&](auto where) {
    const device_array<unsigned> word(2);
    const auto view = onchip::table_view<unsigned, 1>(word.data()).in<decltype(where)>();
    onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(1));
    onchip::resident live(tiles, with_time_limits(5000, 50'000), onchip::stage(add_entry{}, view));
    for (unsigned value = 1; value < 7; ++value) {
      onchip::launch({1, 1, stream}, spin_delay{}, word.data() + 1);
      onchip::launch({1, 1, stream}, store_word{}, word.data(), value);
      if (value % 3 == 0) cuda_check(cudaStreamSynchronize(stream));
      EXPECT_THAT(live.template call<add_entry>(), Each(value));
    }
  });
}

}  // namespace
