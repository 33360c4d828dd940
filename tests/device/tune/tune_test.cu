// `tune` and `visit`. No test asserts a speed: a candidate that must lose is given far more work.
#include <sstream>

#include "support.cuh"

namespace {

class tune : public gpu_test {
 protected:
  const std::vector<unsigned> values = random_words(64, 1);
};

struct add_table {
  template <class Table>
  __device__ void operator()(Table table, unsigned* sums) const {
    sums[threadIdx.x] += table[threadIdx.x];
  }
};

std::vector<std::string> names(const onchip::tune_report& report) {
  std::vector<std::string> result;
  for (const auto& row : report.results()) result.push_back(row.name);
  return result;
}

TEST_F(tune, reports_every_default_candidate_and_picks_the_one_with_least_to_do) {
  const onchip::table<unsigned, 64> table(values, stream);
  const device_array<unsigned> out(64);
  const auto report = onchip::tune(
      table, stream,
      [&](auto placed) {
        const bool favoured = std::is_same_v<typename decltype(placed)::placement, place::shared>;
        for (int i = 0; i < (favoured ? 1 : 50); ++i) {
          onchip::launch({1, 64, stream}, add_table{}, placed, out.data());
        }
      },
      onchip::repeatable);
  EXPECT_THAT(names(report), testing::ElementsAre("global", "param", "shared", "replicated"));
  EXPECT_EQ(report.best(), "shared");
  for (const auto& row : report.results()) {
    EXPECT_GT(row.seconds, 0);
    EXPECT_GE(row.spread, 0);
  }
  std::ostringstream printed;
  printed << report;
  EXPECT_THAT(printed.str(), testing::ContainsRegex("\nshared +[0-9.]+ +[0-9.]+% +1.00x  best\n"));
}

TEST_F(tune, leaves_param_out_above_4_kb) {
  const onchip::table<unsigned, 1025> table(std::vector<unsigned>(1025), stream);
  EXPECT_THAT(message_of([&] { table.visit("param", [](auto) {}); }),
              HasSubstr("Choose one of global, shared, replicated"));
}

TEST_F(tune, resets_before_every_run_and_after_the_last) {
  const onchip::table<unsigned, 64> table(values, stream);
  const device_array<unsigned> sums(64);
  bool dirty = true;
  const auto run = [&](auto placed) {
    EXPECT_FALSE(std::exchange(dirty, true));
    onchip::launch({1, 64, stream}, add_table{}, placed, sums.data());
  };
  const auto reset = [&] {
    dirty = false;
    cuda_check(cudaMemsetAsync(sums.data(), 0, 64 * sizeof(unsigned), stream));
  };
  table.visit(onchip::tune(table, stream, run, reset).best(), run);
  EXPECT_EQ(sums.read(), values);
}

TEST_F(tune, takes_other_candidates_and_visit_takes_their_stored_names) {
  const onchip::table<unsigned, 64> table(values, stream);
  const auto choices = table.among<place::replicated<4>, place::replicated<16>>();
  const device_array<unsigned> out(64);
  const auto report = onchip::tune(
      choices, stream,
      [&](auto placed) { onchip::launch({1, 64, stream}, copy_table{}, placed, out.data()); },
      onchip::repeatable);
  EXPECT_THAT(names(report), testing::ElementsAre("replicated<4>", "replicated<16>"));

  std::vector<std::size_t> visited;
  const auto note = [&](auto placed) { visited.push_back(placed.shared_bytes()); };
  choices.visit(std::string("replicated<16>"), note);
  EXPECT_THAT(visited, testing::ElementsAre(64 * 16 * 4));
  EXPECT_THAT(message_of([&] { choices.visit("shared", note); }),
              HasSubstr("no candidate is named \"shared\""));
}

// Programs store these.
TEST(placement_names, are_those_of_every_release) {
  const std::string_view names[] = {
      place::global::name,         place::param::name,         place::constant::name,
      place::shared::name,         place::texture::name,       place::replicated<>::name,
      place::replicated<2>::name,  place::replicated<4>::name, place::replicated<8>::name,
      place::replicated<16>::name, place::replicated<32>::name};
  EXPECT_THAT(names, testing::ElementsAre("global", "param", "constant", "shared", "texture",
                                          "replicated", "replicated<2>", "replicated<4>",
                                          "replicated<8>", "replicated<16>", "replicated<32>"));
}

TEST_F(tune, throws_with_the_reasons_if_no_candidate_can_run) {
  const onchip::table<unsigned, 64> table(values, stream);
  const device_array<unsigned> out(64);
  EXPECT_THAT(message_of([&] {
                return onchip::tune(
                    table, stream,
                    [&](auto placed) {
                      onchip::launch({1, 64, stream, 1 << 20}, copy_table{}, placed, out.data());
                    },
                    onchip::repeatable);
              }),
              AllOf(HasSubstr("no candidate could run"), HasSubstr("1048576 bytes")));
}

__global__ void idle() {}

TEST_F(tune, does_not_pick_a_launch_that_failed) {
  const onchip::table<unsigned, 64> table(values, stream);
  EXPECT_THAT(message_of([&] {
                return onchip::tune(
                    table, stream,
                    [&](auto) { (void)onchip::detail::enqueue(idle, {1, 1, 1 << 20, stream}); },
                    onchip::repeatable);
              }),
              HasSubstr("cudaErrorInvalidValue"));
}

TEST_F(tune, restores_the_input_also_if_run_throws) {
  const onchip::table<unsigned, 64> table(values, stream);
  const device_array<unsigned> sums(64);
  const auto run = [&](auto placed) {
    onchip::launch({1, 64, stream}, add_table{}, placed, sums.data());
    throw std::runtime_error("from run");
  };
  const auto reset = [&] { cuda_check(cudaMemsetAsync(sums.data(), 0, 256, stream)); };
  EXPECT_EQ(message_of<std::exception>([&] { return onchip::tune(table, stream, run, reset); }),
            "from run");
  EXPECT_THAT(sums.read(), testing::Each(0));
}

TEST_F(tune, is_not_failed_by_an_earlier_error) {
  const onchip::table<unsigned, 64> table(values, stream);
  const device_array<unsigned> out(64);
  const auto run = [&](auto placed) {
    onchip::launch({1, 64, stream}, copy_table{}, placed, out.data());
  };
  ASSERT_NE(cudaSetDevice(1000), cudaSuccess);
  EXPECT_TRUE(onchip::tune(table, stream, run, onchip::repeatable).results()[0].ran());
}

TEST_F(tune, visit_gives_param_only_where_it_cannot_change_a_result) {
  onchip::table<unsigned, 64> table(values, stream);
  std::string given;
  const auto note = [&](auto placed) { given = decltype(placed)::placement::name; };
  table.visit("param", stream, note);
  EXPECT_EQ(given, "param");
  table.visit("param", note);
  EXPECT_EQ(given, "global");

  const device_array<unsigned> on_device(values);
  table.update(onchip::table_view(on_device.data(), 64), stream);
  given.clear();
  table.visit("param", stream, note);
  EXPECT_EQ(given, "global");
}

}  // namespace
