// A state's arrays: from the host, from ordinary kernels, and at the limit of shared memory.
#include "chain/chain_support.cuh"

namespace {

class states : public gpu_test {};

TEST_F(states, start_as_zeros_and_keep_what_the_host_writes) {
  onchip::state tiles({3, 32, stream}, onchip::array<short>(2), onchip::array<bool>(1),
                      onchip::array<double>(1));
  EXPECT_THAT(tiles.read<0>(stream), AllOf(testing::SizeIs(6), Each(0)));
  tiles.write<0>({1, 2, 3, 4, 5, 6}, stream);
  tiles.write<0>(1, {-3, -4}, stream);
  tiles.write<1>(2, {1}, stream);
  tiles.write<2>(std::vector{0.5, 1.5, 2.5}, stream);
  EXPECT_THAT(tiles.read<0>(stream), testing::ElementsAre(1, 2, -3, -4, 5, 6));
  EXPECT_THAT(tiles.read<0>(2, stream), testing::ElementsAre(5, 6));
  EXPECT_THAT(tiles.read<1>(stream), testing::ElementsAre(0, 0, 1));
  EXPECT_THAT(tiles.read<2>(0, stream), testing::ElementsAre(0.5));
}

TEST_F(states, round_trip_values_of_any_type) {
  struct named {
    explicit named(int given) : value(given) {}
    int value;
  };
  onchip::state tiles({2, 1, stream}, onchip::array<named>(1), onchip::array<bool>(1));
  tiles.write<0>({named(3), named(4)}, stream);
  tiles.write<1>({1, 0}, stream);
  tiles.write<0>(0, tiles.read<0>(1, stream), stream);
  tiles.write<1>(1, tiles.read<1>(0, stream), stream);
  EXPECT_EQ(tiles.read<0>(stream)[0].value, 4);
  EXPECT_THAT(tiles.read<1>(stream), Each(1));
}

__global__ void number_elements(onchip::state_ref<unsigned, char> ref) {
  const auto [words, letters] = ref[blockIdx.x];
  words[threadIdx.x] = blockIdx.x * 100 + threadIdx.x;
  letters[0] = static_cast<char>('a' + blockIdx.x);
}

__global__ void copy_words(onchip::state_ref<unsigned, char> ref, unsigned* out) {
  out[threadIdx.x] = ref.all().get<0>()[threadIdx.x];
}

TEST_F(states, are_reached_by_ordinary_kernels_between_chains) {
  onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(3), onchip::array<char>(1));
  const device_array<unsigned> out(6);
  ASSERT_EQ(launch_own(number_elements, 2, 3, 0, stream, tiles.ref()), cudaSuccess);
  onchip::chain(tiles, stream, add_to_each{10});
  ASSERT_EQ(launch_own(copy_words, 1, 6, 0, stream, tiles.ref(), out.data()), cudaSuccess);
  EXPECT_THAT(out.read(), testing::ElementsAre(10, 11, 12, 110, 111, 112));
  EXPECT_THAT(tiles.read<1>(stream), testing::ElementsAre('a', 'b'));
}

struct true_on_second_pass {
  __device__ bool operator()(onchip::block& block, span<unsigned> /*words*/) const {
    return block.iteration() == 1;
  }
};

TEST_F(states, can_take_all_the_shared_memory_of_every_sm) {
  const std::size_t most = onchip::device::current().shared_bytes_per_block;
  onchip::state tiles({sm_count(), 64, stream}, onchip::array<unsigned>(most / 4));
  EXPECT_EQ(tiles.shared_bytes(), most);
  std::vector<unsigned> words = random_words(sm_count() * most / 4, 1);
  tiles.write(words, stream);
  EXPECT_TRUE(onchip::chain(tiles, stream, add_to_each{1},
                            onchip::repeat_until(9, add_to_each{2}, true_on_second_pass{}))
                  .fused);
  for (unsigned& word : words) word += 5;
  EXPECT_TRUE(tiles.read(stream) == words);

  EXPECT_THAT(message_of<onchip::refusal>([&] { onchip::chain(tiles, stream, add_total{}); }),
              AllOf(HasSubstr("collectives take " + std::to_string(most + 1056)),
                    HasSubstr("Ask for 1056 fewer")));
  EXPECT_THAT(message_of<onchip::refusal>([&] {
                const onchip::state more({1, 32, stream}, onchip::array<char>(most + 1));
              }),
              AllOf(HasSubstr(std::to_string(most + 1)), HasSubstr(std::to_string(most))));
}

using wide = blob<256, 256>;

struct note_alignment {
  __device__ void operator()(onchip::block& /*block*/, span<char> bytes, span<wide> wides,
                             span<int> /*none*/, span<char> after) const {
    if (thread_in_block() != 0) return;
    bytes[0] = static_cast<char>(wides[1].bytes[255]);
    bytes[1] = reinterpret_cast<std::uintptr_t>(wides.data()) % alignof(wide) == 0 ? 1 : 0;
    bytes[2] = reinterpret_cast<std::uintptr_t>(after.data()) % 16 == 0 ? 1 : 0;
  }
};

TEST_F(states, align_their_arrays_on_and_off_the_chip) {
  onchip::state tiles({2, 32, stream}, onchip::array<char>(3), onchip::array<wide>(2),
                      onchip::array<int>(0), onchip::array<char>(1));
  std::vector<wide> wides(4);
  wides[1].bytes[255] = 7;
  wides[3].bytes[255] = 9;
  tiles.write<1>(wides, stream);
  onchip::chain(tiles, stream, note_alignment{});
  EXPECT_THAT(tiles.read<0>(stream), testing::ElementsAre(7, 1, 1, 9, 1, 1));
  EXPECT_TRUE(tiles.read<2>(stream).empty());
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tiles.ref().all().get<1>().data()) % 256, 0);
}

struct produce {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> /*kept*/,
                             span<unsigned> passing) const {
    passing[threadIdx.x] = threadIdx.x + 1;
  }
};

struct consume {
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> kept,
                             span<const unsigned> passing) const {
    kept[threadIdx.x] += passing[blockDim.x - 1 - threadIdx.x];
  }
};

TEST_F(states, hand_a_transient_array_on_and_save_it_only_when_split) {
  onchip::state tiles({1, 3, stream}, onchip::array<unsigned>(3), onchip::transient<unsigned>(3));
  onchip::chain(tiles, stream, produce{}, consume{});
  EXPECT_THAT(tiles.read<0>(stream), testing::ElementsAre(3, 2, 1));
  unsigned off_chip[] = {9, 9, 9};
  cuda_check(
      cudaMemcpy(off_chip, tiles.ref().all().get<1>().data(), sizeof off_chip, cudaMemcpyDefault));
  EXPECT_THAT(off_chip, Each(0));
  EXPECT_THAT(message_of([&] { tiles.write<1>({1, 2, 3}, stream); }), HasSubstr("1 is transient"));
  onchip::chain(tiles, stream, chain_mode::split, produce{}, consume{});
  EXPECT_THAT(tiles.read<0>(stream), testing::ElementsAre(6, 4, 2));
}

TEST_F(states, order_calls_on_different_streams) {
  const own_stream first;
  const own_stream second;
  const device_array<unsigned> scratch(1);
  onchip::launch({1, 1, first}, spin_delay{}, scratch.data());
  onchip::state tiles({2, 32, first}, onchip::array<unsigned>(1));
  onchip::chain(tiles, second, add_to_each{1});
  onchip::chain(tiles, first, add_total{});
  EXPECT_THAT(tiles.read(second), Each(3));
  EXPECT_EQ(tiles.stream(), static_cast<cudaStream_t>(second));
}

TEST_F(states, use_the_given_allocator_and_can_be_moved) {
  struct counting {
    void* allocate(std::size_t bytes, cudaStream_t on) {
      held += bytes;
      return onchip::allocator_ref{}.allocate(bytes, on);
    }
    void deallocate(void* memory, std::size_t bytes, cudaStream_t on) {
      held -= bytes;
      onchip::allocator_ref{}.deallocate(memory, bytes, on);
    }
    std::size_t held = 0;
  } allocator;
  {
    onchip::state first({2, 32, stream}, allocator, onchip::array<unsigned>(1));
    EXPECT_GT(allocator.held, 0);
    onchip::chain(first, stream, add_to_each{4});
    auto second = std::move(first);
    EXPECT_THAT(second.read(stream), Each(4));
    // NOLINTNEXTLINE(bugprone-use-after-move)
    EXPECT_THAT(message_of([&] { onchip::chain(first, stream, add_to_each{4}); }),
                HasSubstr("moved from"));
  }
  EXPECT_EQ(allocator.held, 0);
}

TEST_F(states, refuse_bad_requests_and_lose_nothing) {
  const auto making = [&](auto blocks, auto threads) {
    return message_of([&] { const onchip::state<> bad({blocks, threads, stream}); });
  };
  EXPECT_THAT(making(0, 32), HasSubstr("a grid is 0"));
  EXPECT_THAT(making(dim3(1 << 30, 4), 32), HasSubstr("number of blocks is 4294967296"));
  EXPECT_THAT(making(1, dim3(64, 32)), HasSubstr("threads in a block is 2048"));

  onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(1));
  tiles.write({5, 6}, stream);
  EXPECT_THAT(message_of([&] { tiles.write({1, 2, 3}, stream); }),
              HasSubstr("has 2 elements, but 3"));
  EXPECT_THAT(message_of([&] { tiles.write(2, {1}, stream); }), HasSubstr("from 0 to 1"));
  EXPECT_THAT(message_of([&] { (void)tiles.read(-1, stream); }), HasSubstr("block is -1"));
  EXPECT_THAT(message_of([&] { tiles.set_timeout(0); }), HasSubstr("above 0"));
  EXPECT_THAT(message_of([&] { (void)onchip::repeat(-1, add_to_each{1}); }), HasSubstr("is -1"));
  const graph replayed(stream, [&] {
    EXPECT_THAT(message_of<onchip::refusal>([&] { tiles.write({1, 2}, stream); }),
                HasSubstr("cannot be captured"));
    onchip::chain(tiles, stream, add_to_each{1});
  });
  replayed.replay();
  EXPECT_THAT(tiles.read(stream), testing::ElementsAre(6, 7));
}

}  // namespace
