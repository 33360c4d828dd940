// Every call but `tune` can be captured in a graph, and a replay uses the captured values.
#include <memory>

#include "support.cuh"

namespace {

class capture : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 64>;
  const std::vector<unsigned> a = random_words(64, 1);
  const std::vector<unsigned> b = random_words(64, 2);
};

TEST_F(capture, a_replay_uses_the_captured_values_whatever_became_of_their_source) {
  for_every_place([&](auto where) {
    using where_t = decltype(where);
    std::vector<unsigned> source = a;
    words values(a, stream);  // the update below must be captured although its values are equal
    const device_array<unsigned> out(64);
    const graph recorded(stream, [&] {
      values.update(source, stream);
      onchip::launch({1, 32, stream}, copy_table{}, values.in<where_t>(), out.data());
    });

    std::copy(b.begin(), b.end(), source.begin());
    values.update(source, stream);
    const words other(source, stream);
    EXPECT_EQ(seen(other.in<where_t>(), 64, stream), b);

    recorded.replay();
    EXPECT_EQ(out.read(), a);
  });
}

TEST_F(capture, a_table_can_be_created_and_destroyed_within_a_graph) {
  const std::vector<unsigned> expected = random_words(10'000, 3);  // more than one upload chunk
  const device_array<unsigned> out(expected.size());
  const graph recorded(stream, [&] {
    const onchip::table<unsigned> values(random_words(10'000, 3), stream);
    onchip::launch({1, 64, stream}, copy_table{}, values.in<place::shared>(), out.data());
  });
  for (int replay = 0; replay < 2; ++replay) {
    out.poison();
    recorded.replay();
    EXPECT_EQ(out.read(), expected);
  }
}

TEST_F(capture, param_is_refused_once_a_replay_can_change_the_values) {
  words values(a, stream);
  const graph recorded(stream, [&] { values.update(b, stream); });
  const auto refusal = [&] {
    return message_of<onchip::refusal>([&] { return values.in<place::param>(); });
  };
  EXPECT_THAT(refusal(), HasSubstr("a captured fill"));
  values.update(a, stream);
  recorded.replay();
  EXPECT_THAT(refusal(), HasSubstr("a captured fill"));
  EXPECT_EQ(seen(values.in<place::shared>(), 64, stream), b);
}

TEST_F(capture, param_is_refused_outside_the_capture_that_made_the_table) {
  std::unique_ptr<words> values;
  const device_array<unsigned> out(64);
  const graph recorded(stream, [&] {
    values = std::make_unique<words>(a, stream);
    onchip::launch({1, 32, stream}, copy_table{}, values->in<place::param>(), out.data());
  });
  recorded.replay();
  EXPECT_EQ(out.read(), a);
  values->update(b, stream);
  EXPECT_THAT(message_of<onchip::refusal>([&] { return values->in<place::param>(); }),
              HasSubstr("a captured fill"));
  values.reset();
}

TEST_F(capture, an_update_can_be_captured_on_another_stream) {
  const own_stream other;
  words values(a, stream);
  cuda_check(cudaStreamSynchronize(stream));
  const graph recorded(other, [&] { values.update(b, other); });
  recorded.replay();
  EXPECT_EQ(seen(values.in<place::shared>(), 64, other), b);
}

TEST_F(capture, of_another_stream_survives_creating_and_destroying_a_table) {
  const own_stream other;
  words values(a, other);
  const graph recorded(other, [&] {
    values.update(b, other);
    const words temporary(a, stream);
  });
  recorded.replay();
  EXPECT_EQ(seen(values.in<place::shared>(), 64, other), b);
}

TEST_F(capture, a_graph_sees_an_update_whichever_placement_was_named) {
  const own_stream side;
  for (const char* name : {"global", "param", "shared", "replicated"}) {
    words values(a, stream);
    const device_array<unsigned> out(128);
    const auto copy_to = [&](unsigned* to) {
      return [&side, to](auto placed) { onchip::launch({1, 32, side}, copy_table{}, placed, to); };
    };
    const graph recorded(side, [&] {
      values.visit(name, side, copy_to(out.data()));
      values.visit(name, copy_to(out.data() + 64));
    });
    values.update(b, side);
    recorded.replay();
    EXPECT_EQ(out.read(0, 64), b) << name;
    EXPECT_EQ(out.read(64, 64), b) << name;
  }
}

struct never_launched_before : copy_table {};

TEST_F(capture, a_first_launch_can_opt_in_during_capture) {
  const std::vector<unsigned> expected = random_words(15'000, 4);
  const onchip::table<unsigned> values(expected, stream);
  const device_array<unsigned> out(expected.size());
  const graph recorded(stream, [&] {
    onchip::launch({1, 64, stream}, never_launched_before{}, values.in<place::shared>(),
                   out.data());
  });
  recorded.replay();
  EXPECT_EQ(out.read(), expected);
}

TEST_F(capture, tune_and_an_oversized_launch_throw_and_leave_the_capture_valid) {
  const words values(a, stream);
  const onchip::table<unsigned> large(std::vector<unsigned>(4096), stream);
  const device_array<unsigned> out(64);
  const auto run = [&](auto placed) {
    onchip::launch({1, 32, stream}, copy_table{}, placed, out.data());
  };
  const graph recorded(stream, [&] {
    EXPECT_THAT(message_of([&] { return onchip::tune(values, stream, run, onchip::repeatable); }),
                HasSubstr("cannot be captured"));
    EXPECT_THROW(run(large.in<place::replicated<>>()), onchip::refusal);
    values.visit("replicated", run);
  });
  recorded.replay();
  EXPECT_EQ(out.read(), a);
}

}  // namespace
