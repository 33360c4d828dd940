// `constant_table`: one owner for a `__constant__` symbol, filled in stream order.
#include <optional>

#include "support.cuh"

namespace {

__constant__ unsigned symbol[64];

class constant : public gpu_test {
 protected:
  using owner = onchip::constant_table<symbol>;
  const std::vector<unsigned> a = random_words(64, 1);
  const std::vector<unsigned> b = random_words(64, 2);
};

__global__ void copy_symbol(unsigned* out) { out[threadIdx.x] = symbol[threadIdx.x]; }

TEST_F(constant, reaches_a_kernel_that_knows_nothing_of_onchip_in_stream_order) {
  const device_array<unsigned> before(64);
  const device_array<unsigned> after(64);
  owner values(a, stream);
  ASSERT_EQ(launch_own(copy_symbol, 1, 64, 0, stream, before.data()), cudaSuccess);
  values.update(b, stream);
  ASSERT_EQ(launch_own(copy_symbol, 1, 64, 0, stream, after.data()), cudaSuccess);
  EXPECT_EQ(before.read(), a);
  EXPECT_EQ(after.read(), b);
  for_every_place(
      [&](auto where) { EXPECT_EQ(seen(values.in<decltype(where)>(), 64, stream), b); });
}

__constant__ short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};

TEST_F(constant, can_start_from_the_initialiser_of_an_array_of_any_rank) {
  onchip::constant_table<grid> values(stream);
  for_places<place::constant, place::replicated<>>([&](auto where) {
    EXPECT_THAT(seen(values.in<decltype(where)>(), 6, stream),
                testing::ElementsAre(1, 2, 3, 4, 5, 6));
  });
  const short reversed[2][3] = {{6, 5, 4}, {3, 2, 1}};
  values.update(reversed, stream);
  EXPECT_THAT(seen(values.in<place::constant>(), 6, stream),
              testing::ElementsAre(6, 5, 4, 3, 2, 1));
  values.update({1, 2, 3, 4, 5, 6}, stream);  // restores the initialiser, for --gtest_repeat
}

struct settings {
  float gain, bias, low, high;
};

__constant__ settings one_struct;

TEST_F(constant, takes_a_symbol_that_is_no_array_as_one_entry) {
  const onchip::constant_table<one_struct> values(settings{1, 2, 3, 4}, stream);
  EXPECT_THAT(seen(values.in<place::constant>(), values.size(), stream),
              testing::ElementsAre(testing::FieldsAre(1, 2, 3, 4)));
}

struct add_one {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    out[threadIdx.x] = table[threadIdx.x] + 1;
  }
};

TEST_F(constant, carries_results_from_kernel_to_kernel_at_every_replay_of_a_graph) {
  owner values(a, stream);
  const device_array<unsigned> scratch(64);
  const auto increment = [&](unsigned* out) {
    onchip::launch({1, 64, stream}, add_one{}, values.in<place::constant>(), out);
  };
  const graph twice(stream, [&] {
    increment(scratch.data());
    values.update(onchip::table_view(scratch.data(), 64), stream);
    values.update(increment, stream);
  });
  for (int replay = 0; replay < 50; ++replay) twice.replay();

  std::vector<unsigned> expected = a;
  for (unsigned& value : expected) value += 100;
  EXPECT_EQ(seen(values.in<place::constant>(), 64, stream), expected);
  EXPECT_EQ(seen(values.in<place::shared>(), 64, stream), expected);
}

TEST_F(constant, can_be_made_during_capture_and_keeps_the_captured_values) {
  std::optional<owner> values;
  const device_array<unsigned> out(64);
  const graph recorded(stream, [&] {
    values.emplace(random_words(64, 1), stream);
    onchip::launch({1, 32, stream}, copy_table{}, values->in<place::constant>(), out.data());
  });
  recorded.replay();
  EXPECT_EQ(out.read(), a);
  values.reset();
}

TEST_F(constant, is_a_candidate_of_tune_also_when_param_is_not) {
  const device_array<unsigned> on_device(a);
  const owner values(onchip::table_view(on_device.data(), 64), stream);
  const device_array<unsigned> out(64);
  const auto run = [&](auto placed) {
    const bool favoured = std::is_same_v<typename decltype(placed)::placement, place::constant>;
    for (int i = 0; i < (favoured ? 1 : 50); ++i) {
      onchip::launch({1, 32, stream}, copy_table{}, placed, out.data());
    }
  };
  const auto report = onchip::tune(values, stream, run, onchip::repeatable);
  ASSERT_EQ(report.results().size(), 5);
  for (const auto& result : report.results()) EXPECT_EQ(result.ran(), result.name != "param");
  EXPECT_EQ(report.best(), "constant");
  out.poison();
  values.visit(report.best(), stream, run);
  EXPECT_EQ(out.read(), a);
}

TEST_F(constant, refuses_a_second_owner_until_the_first_is_destroyed) {
  const auto second = [&] { return message_of<onchip::refusal>([&] { return owner(b, stream); }); };
  std::optional<owner> kept;
  {
    owner first(a, stream);
    EXPECT_THAT(second(), HasSubstr("already has an owner"));
    kept.emplace(std::move(first));
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    EXPECT_THAT(message_of([&] { return first.in<place::constant>(); }), HasSubstr("moved from"));
  }
  EXPECT_THAT(second(), HasSubstr("already has an owner"));
  EXPECT_EQ(seen(kept->in<place::constant>(), 64, stream), a);
  kept.reset();
  EXPECT_EQ(second(), "nothing was thrown");
}

TEST_F(constant, bad_values_leave_the_symbol_as_it_was_and_free) {
  (void)owner(a, stream);
  EXPECT_THAT(message_of([&] { return owner(std::vector<unsigned>(63), stream); }),
              HasSubstr("has 64 entries, but 63 were given"));
  const owner unchanged(stream);
  EXPECT_EQ(seen(unchanged.in<place::constant>(), 64, stream), a);
}

TEST_F(constant, the_next_owner_waits_for_the_kernels_of_the_last) {
  for (const bool update_fails : {false, true}) {
    const own_stream first;
    const own_stream last;
    const own_stream next;
    const device_array<unsigned> out(64);
    const device_array<unsigned> scratch(1);
    {
      owner values(a, first);
      if (update_fails) {
        EXPECT_THROW(values.update([](unsigned*) { throw std::range_error(""); }, last),
                     std::range_error);
      } else {
        values.update(a, last);
      }
      ASSERT_EQ(values.stream(), last);
      cuda_check(cudaStreamSynchronize(last));  // so that only the reader is pending
      onchip::launch({1, 1, last}, spin_delay{}, scratch.data());
      onchip::launch({1, 32, last}, copy_table{}, values.in<place::constant>(), out.data());
    }
    const owner values(b, next);
    cuda_check(cudaStreamSynchronize(next));
    cuda_check(cudaStreamSynchronize(last));
    EXPECT_EQ(out.read(), a) << "update_fails: " << update_fails;
  }
}

}  // namespace
