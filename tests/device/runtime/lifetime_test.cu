// Tests tables and states with several streams, destroyed streams, symbols and custom allocators.
#include <memory>
#include <optional>

#include "chain/chain_support.cuh"

namespace {

class lifetime : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 64>;

  void delay(cudaStream_t which) const {
    onchip::launch({1, 1, which}, spin_delay{}, scratch->data());
  }

  void SetUp() override {
    gpu_test::SetUp();
    if (!IsSkipped()) scratch = std::make_unique<device_array<unsigned>>(1);
  }

  const std::vector<unsigned> a = random_words(64, 1);
  const std::vector<unsigned> b = random_words(64, 2);
  std::unique_ptr<device_array<unsigned>> scratch;
};

TEST_F(lifetime, a_reader_on_another_stream_is_ordered_with_fills_and_the_destructor) {
  for_places<place::global, place::shared, place::texture>([&](auto where) {
    const own_stream reader;
    const device_array<unsigned> out(128);
    const auto read_late = [&](const words& values, unsigned* to) {
      delay(reader);
      onchip::launch({1, 32, reader}, copy_table{}, values.in<decltype(where)>(), to);
    };
    {
      delay(stream);
      delay(stream);
      words values(a, stream);
      read_late(values, out.data());
      values.update(b, stream);
      cuda_check(cudaStreamSynchronize(stream));
      read_late(values, out.data() + 64);
    }
    const words in_the_freed_memory(std::vector<unsigned>(64), stream);
    cuda_check(cudaStreamSynchronize(stream));
    EXPECT_EQ(out.read(0, 64), a);
    EXPECT_EQ(out.read(64, 64), b);
  });
}

struct first_entry {
  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> kept, Table table) const {
    kept[0] = table[0];
  }
};

TEST_F(lifetime, gather_a_chain_and_a_copy_on_another_stream_see_an_update) {
  const own_stream other;
  words values(a, stream);
  const device_array<unsigned> index(std::vector{0U});
  const device_array<unsigned> out(1);
  onchip::state tiles({1, 1, other}, onchip::array<unsigned>(1));
  const auto after_update = [&](const std::vector<unsigned>& next, auto read) {
    cuda_check(cudaDeviceSynchronize());
    values.update([&](unsigned*) {}, stream);  // absorbs the wait for earlier readers
    delay(stream);
    values.update(next, stream);
    EXPECT_EQ(read(), next[0]);
  };
  after_update(b, [&] {
    onchip::gather(values, span(index.data(), 1), {out.data(), 1}, other, onchip::outside::clamp);
    cuda_check(cudaStreamSynchronize(other));
    return out.read()[0];
  });
  after_update(a, [&] {
    onchip::chain(tiles, other, onchip::stage(first_entry{}, values.in<place::shared>()));
    return tiles.read(other)[0];
  });
  after_update(b, [&] {
    const words copy(values.view(), other);
    cuda_check(cudaStreamSynchronize(other));
    return seen(copy.in<place::global>(), 64, other)[0];
  });
}

__constant__ unsigned outliving[64];

TEST_F(lifetime, owners_outlive_their_streams_and_continue_on_another) {
  std::optional<own_stream> first(std::in_place);
  delay(*first);
  words values(a, *first);
  (void)values.in<place::texture>();
  const words never_used_again(a, *first);
  onchip::constant_table<outliving> constants(a, *first);
  onchip::state tiles({2, 32, *first}, onchip::array<unsigned>(1));
  onchip::chain(tiles, *first, add_to_each{1});
  onchip::resident live(tiles, add_to_each{2});
  live.call<add_to_each>();
  first.reset();

  EXPECT_EQ(seen(values.in<place::shared>(), 64, stream), a);
  values.update(b, stream);
  EXPECT_EQ(seen(values.in<place::shared>(), 64, stream), b);
  EXPECT_EQ(seen(constants.in<place::constant>(), 64, stream), a);
  onchip::chain(tiles, stream, add_to_each{4});
  live.call<add_to_each>();
  EXPECT_THAT(tiles.read(stream), Each(9));
}

TEST_F(lifetime, owners_outlive_a_device_reset_and_free_no_later_allocation) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto outlive_a_reset = [&] {
    std::optional<device_array<unsigned>> later;
    {
      const words values(a, stream);
      (void)values.in<place::texture>();
      const onchip::constant_table<outliving> constants(a, stream);
      onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(1));
      onchip::chain(tiles, stream, add_to_each{1});
      const onchip::resident live(tiles, add_to_each{2});
      cuda_check(cudaDeviceSynchronize());
      cuda_check(cudaDeviceReset());
      later.emplace(b);
    }
    if (cudaGetLastError() != cudaSuccess || later->read() != b) std::exit(2);
  };
  EXPECT_EXIT(exit_with_the_outcome_of(outlive_a_reset), testing::ExitedWithCode(0), "");
}

__constant__ unsigned initialised[4] = {1, 2, 3, 4};

/// Returns the host shadow of a device array that holds 1, 2, 3 and 4.
const unsigned (&host_shadow())[4] {
#ifdef __CUDACC__
  return initialised;
#else
  static const unsigned placeholder[4] = {};
  simulator::declare_symbol(placeholder, initialised, sizeof initialised);
  return placeholder;
#endif
}

__global__ void decode_four(onchip::codebook<unsigned, 2> book, unsigned* out) {
  out[threadIdx.x] = book.decode(threadIdx.x)[0];
}

TEST_F(lifetime, an_array_on_the_device_gives_its_own_values) {
  const std::vector<unsigned> expected{1, 2, 3, 4};
  const auto& symbol = host_shadow();
  const onchip::table<unsigned, 4> table(symbol, stream);
  EXPECT_EQ(seen(table.in<place::shared>(), 4, stream), expected);
  EXPECT_THROW((void)table.in<place::param>(), onchip::refusal);
  EXPECT_EQ(seen(onchip::table_view(symbol, 4).in<place::shared>(), 4, stream), expected);
  EXPECT_THAT(message_of([&] { return onchip::table_view(symbol, 5); }), HasSubstr("of 16 bytes"));

  const onchip::constant_table<initialised> own(symbol, stream);
  EXPECT_EQ(seen(own.in<place::constant>(), 4, stream), expected);

  const device_array<unsigned> out(4);
  launch_own(decode_four, 1, 4, 0, stream, onchip::codebook<unsigned, 2>(symbol), out.data());
  EXPECT_EQ(out.read(), expected);

  onchip::state tiles({1, 32, stream}, onchip::array<unsigned>(4));
  tiles.write(symbol, stream);
  EXPECT_EQ(tiles.read(stream), expected);
  onchip::resident live(tiles);
  live.write(0, {0, 0, 0, 0});
  live.write(0, symbol);
  EXPECT_EQ(live.read(0), expected);
}

TEST_F(lifetime, zeros_on_the_host_are_ordinary_values) {
  const std::vector<unsigned> zeros(64);
  const words values(zeros, stream);
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  EXPECT_EQ(seen(values.in<place::param>(), 64, stream), zeros);
}

/// Has the interface of `cuda::mr` and RMM: the stream is the first parameter, in a wrapper class.
struct counting_resource {
  struct stream_ref {
    stream_ref(cudaStream_t given) : handle(given) {}
    cudaStream_t handle;
  };

  [[nodiscard]] void* allocate(stream_ref on, std::size_t bytes, std::size_t alignment) const {
    EXPECT_EQ(alignment, 256);
    *allocated += bytes;
    return onchip::pool_allocator::allocate(bytes, on.handle);
  }

  void deallocate(stream_ref on, void* memory, std::size_t bytes, std::size_t /*alignment*/) const {
    *allocated -= bytes;
    onchip::pool_allocator::deallocate(memory, bytes, on.handle);
  }

  std::size_t* allocated;
};

TEST_F(lifetime, a_memory_resource_serves_every_owner_also_as_a_temporary) {
  std::size_t allocated = 0;
  {
    const words values(a, stream, counting_resource{&allocated});
    EXPECT_EQ(allocated, 256);
    EXPECT_EQ(seen(values.in<place::shared>(), 64, stream), a);

    const counting_resource named{&allocated};
    onchip::state tiles({2, 32, stream}, named, onchip::array<unsigned>(1));
    const std::size_t without_resident = allocated;
    EXPECT_GT(without_resident, 256);
    onchip::resident live(tiles, add_to_each{2});
    EXPECT_GT(allocated, without_resident);
    live.call<add_to_each>();
    EXPECT_THAT(tiles.read(stream), Each(2));
  }
  EXPECT_EQ(allocated, 0);
}

}  // namespace
