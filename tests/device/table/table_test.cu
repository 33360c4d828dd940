// A table's lifetime: filling, updating, moving and freeing, all in stream order.
#include <array>
#include <optional>

#include "support.cuh"

namespace {

class table : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 64>;
  const std::vector<unsigned> a = random_words(64, 1);
  const std::vector<unsigned> b = random_words(64, 2);
};

TEST_F(table, takes_host_values_in_any_contiguous_form) {
  const std::vector<unsigned> expected{7, 8};
  const auto check = [&](const onchip::table<unsigned>& values) {
    EXPECT_EQ(seen(values.in<place::global>(), 2, stream), expected);
  };
  unsigned plain[] = {7, 8};
  check({expected, stream});
  check({plain, stream});
  check({std::array<unsigned, 2>{7, 8}, stream});
  check({cuda::std::span<unsigned>(plain), stream});
  check({{expected.data(), expected.size()}, stream});
  check({{7, 8}, stream});
  static_assert(!std::is_constructible_v<words, std::vector<int>, cudaStream_t>);
  static_assert(!std::is_constructible_v<words, words, cudaStream_t>);
}

TEST_F(table, an_update_reaches_later_launches_only) {
  for_every_place([&](auto where) {
    words values(a, stream);
    const device_array<unsigned> before(64);
    const device_array<unsigned> after(64);
    onchip::launch({1, 32, stream}, copy_table{}, values.in<decltype(where)>(), before.data());
    values.update(b, stream);
    onchip::launch({1, 32, stream}, copy_table{}, values.in<decltype(where)>(), after.data());
    EXPECT_EQ(before.read(), a);
    EXPECT_EQ(after.read(), b);
  });
}

TEST_F(table, a_pinned_source_is_free_as_soon_as_the_call_returns) {
  unsigned* pinned = nullptr;
  cuda_check(cudaMallocHost(&pinned, 64 * sizeof(unsigned)));
  words values(a, stream);
  const device_array<unsigned> scratch(1);
  std::copy(b.begin(), b.end(), pinned);
  onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
  values.update({pinned, 64}, stream);
  std::fill_n(pinned, 64, 0U);
  EXPECT_EQ(seen(values.in<place::global>(), 64, stream), b);
  cuda_check(cudaFreeHost(pinned));
}

// The stream is busy, so the pinned chunks run out and the rest goes as kernel parameters.
TEST_F(table, long_updates_keep_their_order_and_free_their_source_at_once) {
  constexpr std::size_t size =
      onchip::detail::pinned_chunks::chunk_bytes / sizeof(unsigned) + 10'007;
  constexpr unsigned updates = 3;
  const device_array<unsigned> scratch(1);
  const device_array<unsigned> copies(updates * size);
  std::vector<unsigned> source(size);
  onchip::table<unsigned> values(source, stream);
  onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
  for (unsigned k = 0; k < updates; ++k) {
    source = random_words(size, k);
    values.update(source, stream);
    cuda_check(cudaMemcpyAsync(copies.data() + k * size, values.data(), size * sizeof(unsigned),
                               cudaMemcpyDefault, stream));
  }
  source.assign(size, 0);
  for (unsigned k = 0; k < updates; ++k) {
    EXPECT_TRUE(copies.read(k * size, size) == random_words(size, k)) << k;
  }
}

TEST_F(table, values_that_a_kernel_is_yet_to_write_fill_it_in_stream_order) {
  const words source(a, stream);
  const device_array<unsigned> written(64);
  const device_array<unsigned> scratch(1);
  onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
  onchip::launch({1, 32, stream}, copy_table{}, source.in<place::param>(), written.data());
  const words values(onchip::table_view(written.data(), 64), stream);
  for_device_places(
      [&](auto where) { EXPECT_EQ(seen(values.in<decltype(where)>(), 64, stream), a); });
}

TEST_F(table, param_is_refused_while_the_values_are_known_only_to_the_device) {
  words values(a, stream);
  const device_array<unsigned> on_device(b);
  values.update(onchip::table_view<unsigned, 64>(on_device.data()), stream);
  EXPECT_THAT(message_of<onchip::refusal>([&] { return values.in<place::param>(); }),
              HasSubstr("last came from device memory"));

  const device_array<unsigned> out(64);
  const auto report = onchip::tune(
      values, stream,
      [&](auto placed) { onchip::launch({1, 32, stream}, copy_table{}, placed, out.data()); },
      onchip::repeatable);
  for (const auto& result : report.results()) EXPECT_EQ(result.ran(), result.name != "param");
  EXPECT_EQ(out.read(), b);

  values.update(a, stream);
  EXPECT_EQ(seen(values.in<place::param>(), 64, stream), a);
}

TEST_F(table, an_update_on_another_stream_waits_for_the_fill_and_its_readers) {
  for_every_place([&](auto where) {
    const own_stream other;
    const device_array<unsigned> before(64);
    const device_array<unsigned> scratch(1);
    onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
    words values(a, stream);
    onchip::launch({1, 32, stream}, copy_table{}, values.in<decltype(where)>(), before.data());
    values.update(b, other);
    cuda_check(cudaStreamSynchronize(other));
    EXPECT_EQ(before.read(), a);
    EXPECT_EQ(seen(values.in<decltype(where)>(), 64, other), b);
  });
}

TEST_F(table, a_kernel_can_write_it_in_place) {
  const words source(a, stream);
  const auto copy = [&](unsigned* entries) {
    onchip::launch({1, 32, stream}, copy_table{}, source.in<place::param>(), entries);
  };
  const words made(copy, stream);
  EXPECT_EQ(seen(made.in<place::shared>(), 64, stream), a);

  words updated(b, stream);
  updated.update(copy, stream);
  EXPECT_EQ(seen(updated.in<place::global>(), 64, stream), a);
  EXPECT_THROW((void)updated.in<place::param>(), onchip::refusal);
}

__global__ void never_runs() {}

TEST_F(table, an_update_throws_if_the_launch_that_was_to_fill_it_fails) {
  words values(a, stream);
  const auto too_large = [&](unsigned*) {
    (void)onchip::detail::enqueue(never_runs, {1, 1, 1 << 20, stream});
  };
  EXPECT_THAT(message_of([&] { values.update(too_large, stream); }), HasSubstr("fills the table"));
}

struct recording_allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream) {
    held += bytes;
    return onchip::allocator_ref().allocate(bytes, stream);
  }
  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) {
    held -= bytes;
    freed_on = stream;
    onchip::allocator_ref().deallocate(memory, bytes, stream);
  }
  std::size_t held = 0;
  cudaStream_t freed_on = nullptr;
};

TEST_F(table, its_allocator_gets_the_memory_back_once_on_the_stream_of_the_last_fill) {
  recording_allocator allocator;
  const own_stream other;
  std::optional<words> kept;
  {
    words first(a, stream, allocator);
    words second(b, stream, allocator);
    EXPECT_EQ(allocator.held, 512);
    second = std::move(first);
    EXPECT_EQ(allocator.held, 256);
    kept.emplace(std::move(second));
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    EXPECT_THAT(message_of([&] { return second.in<place::param>(); }), HasSubstr("moved from"));
  }
  for_every_place([&](auto where) { EXPECT_EQ(seen(kept->in<decltype(where)>(), 64, stream), a); });
  kept->update(b, other);
  kept.reset();
  EXPECT_EQ(allocator.held, 0);
  EXPECT_EQ(allocator.freed_on, other);
}

TEST_F(table, bad_values_are_refused_and_change_nothing) {
  const std::vector<unsigned> too_few(63);
  EXPECT_THAT(message_of([&] { return words(too_few, stream); }),
              HasSubstr("has 64 entries, but 63 were given"));
  EXPECT_THAT(message_of([&] { return onchip::table<unsigned>(std::vector<unsigned>(), stream); }),
              HasSubstr("the size of a table is 0"));
  EXPECT_THAT(message_of([&] { return onchip::table<unsigned>({}, stream); }),
              HasSubstr("the size of a table is 0"));

  words values(a, stream);
  const device_array<unsigned> on_device(b);
  EXPECT_THAT(message_of([&] { values.update(too_few, stream); }), HasSubstr("63 were given"));
  EXPECT_THAT(message_of([&] { values.update({on_device.data(), 63}, stream); }),
              HasSubstr("63 were given"));
  for_every_place(
      [&](auto where) { EXPECT_EQ(seen(values.in<decltype(where)>(), 64, stream), a); });
}

}  // namespace
