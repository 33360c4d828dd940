// What a stencil offers beyond plain steps: arguments, a stop rule, an observer, and its errors.
#include <cmath>

#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using onchip::field;
using onchip::star;

struct stencil : gpu_test {
  int width = 36;
  int height = 28;

  /// One plan for each method, each with several tiles.
  static constexpr onchip::stencil_plan plans[] = {{stencil_method::overlapped, 8, 8, 3, 3, 3},
                                                   {stencil_method::per_step},
                                                   {stencil_method::streamed, 8, 8, 2, 2, 3}};
};

/// An update that reads a table, and two coefficient fields at offsets on all sides.
struct weigh {
  template <class Table>
  __device__ unsigned operator()(neighbourhood<unsigned> u, neighbourhood<unsigned char> small,
                                 Table table, neighbourhood<double> large, unsigned plain) const {
    const double far = large(0, 0) + 3 * large(2, 1) + 5 * large(-1, -2);
    return (u(0, 0) + u(0, 1)) * table[small(-2, 0)] + small(1, 2) + static_cast<unsigned>(far) +
           plain;
  }
};

TEST_F(stencil, reads_coefficient_fields_and_tables) {
  const int pitch = width + 3;
  const std::vector<unsigned char> small = random_cells<unsigned char>(pitch, height, 2);
  const std::vector<double> large = random_cells<double>(width, height, 3);
  const std::vector<unsigned> entries = random_words(256, 4);
  const device_array<unsigned char> small_cells(small);
  const device_array<double> large_cells(large);
  const onchip::table<unsigned> table(entries, stream);

  for (const boundary kind : every_boundary) {
    const std::vector<unsigned> start = random_cells<unsigned>(width, height);
    std::vector<unsigned> wanted = start;
    const boundary nearest = kind == boundary::fixed ? boundary::clamped : kind;
    const auto index = [&](int x, int y, int row_cells) {
      const int at = resolve(y, height, nearest) * row_cells + resolve(x, width, nearest);
      return static_cast<std::size_t>(at);
    };
    for (int step = 0; step < 7; ++step) {
      const std::vector<unsigned> u = wanted;
      for (int k = 0; k < width * height; ++k) {
        const int x = k % width;
        const int y = k / width;
        const unsigned below = resolve(y + 1, height, kind) < 0 ? 5 : u[index(x, y + 1, width)];
        const double far = large[index(x, y, width)] + 3 * large[index(x + 2, y + 1, width)] +
                           5 * large[index(x - 1, y - 2, width)];
        wanted[index(x, y, width)] =
            (u[index(x, y, width)] + below) * entries[small[index(x - 2, y, pitch)]] +
            small[index(x + 1, y + 2, pitch)] + static_cast<unsigned>(far) + 11;
      }
    }

    const device_array<unsigned> cells(start);
    onchip::stencil tested(
        field(cells.data(), width, height), onchip::box<2>, boundaries_of(kind, kind, 5U), stream,
        weigh{},
        field<const unsigned char>(small_cells.data(), width, height, onchip::pitch_cells(pitch)),
        table.in<place::shared>(), field(large_cells.data(), width, height), 11U);
    EXPECT_EQ(tested.problem().coefficient_bytes, 9);
    EXPECT_GE(tested.problem().table_bytes, 1024);
    const auto expect_right = [&] {
      refill(cells, start);
      tested.run(7, stream);
      tested.check();
      EXPECT_TRUE(same_bits(cells.read(), wanted, width));
    };
    EXPECT_GE(for_each_method(tested, expect_right), 2);
    ASSERT_TRUE(random_choices().take_a_random_plan(tested, stencil_method::streamed));
    expect_right();
  }
}

/// A measure whose result may be negative, to test that only its magnitude counts.
struct difference {
  __device__ float operator()(float before, float after) const { return after - before; }
};

/// An observer that counts its calls for each cell, and sums the values that it receives.
struct tally {
  unsigned* calls;
  unsigned* sums;
  int width;

  __device__ void operator()(int x, int y, unsigned step, float value) const {
    atomicAdd(calls + (y * width + x), 1U);
    atomicAdd(sums + (y * width + x), static_cast<unsigned>(value * 1024) * (step + 1));
  }
};

/// With a fixed boundary the field is not whole patches or chunks, so two buffers are allocated.
struct smoothing : stencil, testing::WithParamInterface<boundary> {
  smoothing() {
    if (GetParam() == boundary::fixed) {
      width = 35;
      height = 27;
    }
    start = random_cells<float>(width, height);
  }

  const onchip::boundaries<float> edges = boundaries_of(GetParam(), GetParam(), 30.0F);
  std::vector<float> start;

  std::vector<float> after(const std::vector<float>& from, unsigned steps) {
    return reference_result(from, width, height, star<1>, edges, smooth<1>{}, 0, steps, stream);
  }

  auto on(const device_array<float>& cells) {
    return onchip::stencil(field(cells.data(), width, height), star<1>, edges, stream, smooth<1>{});
  }

  static float largest_change(const std::vector<float>& a, const std::vector<float>& b) {
    float largest = 0;
    for (std::size_t k = 0; k < a.size(); ++k) largest = std::max(largest, std::abs(b[k] - a[k]));
    return largest;
  }
};

TEST_P(smoothing, stops_at_the_first_check_within_the_tolerance) {
  for (const unsigned every : {1U, 2U, 7U, 100U}) {
    const float tolerance = every == 100 ? 0x1p-6F : 0.5F;
    std::vector<float> wanted = start;
    unsigned steps = 0;
    float change = 0;
    do {
      const std::vector<float> before = after(wanted, every - 1);
      wanted = after(before, 1);
      change = largest_change(before, wanted);
      steps += every;
    } while (change > tolerance);
    ASSERT_GT(steps, every);

    const device_array<float> cells(start);
    auto tested = on(cells);
    for (const auto& plan : plans) {
      SCOPED_TRACE(to_string(plan));
      tested.set_plan(plan);
      refill(cells, start);
      const auto usual = onchip::converged(difference{}, tolerance);
      tested.run_until(4'000'000'000U, stream, every == 100 ? usual : usual.every(every));
      const onchip::stencil_outcome outcome = tested.check();
      EXPECT_TRUE(outcome.converged);
      EXPECT_EQ(outcome.steps, steps);
      EXPECT_EQ(outcome.change, change);
      EXPECT_TRUE(same_bits(cells.read(), wanted, width));
    }
  }
}

TEST_P(smoothing, stops_at_max_steps_and_measures_the_last) {
  const device_array<float> cells(start);
  auto tested = on(cells);
  for (const auto& plan : plans) {
    tested.set_plan(plan);
    for (const unsigned steps : {0U, 3U, 11U}) {
      refill(cells, start);
      tested.run_until(steps, stream, onchip::converged(difference{}, 0).every(4));
      const onchip::stencil_outcome outcome = tested.check();
      const std::vector<float> wanted = after(start, steps);
      EXPECT_FALSE(outcome.converged);
      EXPECT_EQ(outcome.steps, steps);
      EXPECT_EQ(outcome.change, steps == 0 ? 0 : largest_change(after(start, steps - 1), wanted));
      EXPECT_TRUE(same_bits(cells.read(), wanted, width)) << to_string(plan);
    }
  }
}

TEST_P(smoothing, never_takes_a_nan_for_convergence) {
  std::vector<float> broken(start.size(), 0);
  broken[500] = std::nanf("");
  const device_array<float> cells(broken);
  auto tested = on(cells);
  tested.run_until(3, stream, onchip::converged(difference{}, 1e30).every(1));
  const onchip::stencil_outcome outcome = tested.check();
  EXPECT_FALSE(outcome.converged);
  EXPECT_TRUE(std::isnan(outcome.change));
}

TEST_P(smoothing, calls_an_observer_once_for_each_value) {
  constexpr unsigned first = 5;
  constexpr unsigned steps = 10;
  const device_array<float> cells(start);
  auto tested = on(cells);
  for (const bool narrowed : {false, true}) {
    std::vector<unsigned> calls(start.size());
    std::vector<unsigned> sums(start.size());
    for (unsigned step = first; step < first + steps; ++step) {
      const std::vector<float> values = after(start, step - first + 1);
      for (unsigned k = 0; k < values.size(); ++k) {
        const int x = static_cast<int>(k) % width;
        const int y = static_cast<int>(k) / width;
        if (narrowed && (step % 4 != 3 || x < 7 || y < 9 || y >= 20)) continue;
        ++calls[k];
        sums[k] += static_cast<unsigned>(values[k] * 1024) * (step + 1);
      }
    }
    for (const auto& plan : plans) {
      const device_array<unsigned> got_calls(std::vector<unsigned>(start.size()));
      const device_array<unsigned> got_sums(std::vector<unsigned>(start.size()));
      const auto all = onchip::observe(tally{got_calls.data(), got_sums.data(), width});
      tested.set_plan(plan);
      refill(cells, start);
      tested.run_until(steps, stream, onchip::converged(difference{}, 0).every(4),
                       narrowed ? all.every(4).within(7, 9, 1000, 11) : all, first);
      EXPECT_TRUE(same_bits(got_calls.read(), calls, width)) << to_string(plan);
      EXPECT_TRUE(same_bits(got_sums.read(), sums, width)) << to_string(plan);
    }
  }
}

TEST_P(smoothing, moves_and_follows_its_streams) {
  const own_stream second;
  const device_array<float> cells(start);
  const device_array<float> other(start);
  auto first = on(cells);
  first.run(3, stream);
  auto tested = on(other);
  tested = std::move(first);
  tested.run(4, second);
  EXPECT_EQ(tested.stream(), static_cast<cudaStream_t>(second));
  tested.run(2, stream);
  EXPECT_TRUE(same_bits(cells.read(), after(start, 9), width));
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_THAT(message_of([&] { first.run(1, stream); }), HasSubstr("the stencil was moved from"));
}

TEST_P(smoothing, refuses_bad_steps_and_plans_and_goes_on) {
  const device_array<float> cells(start);
  auto tested = on(cells);
  const std::string planned = to_string(tested.plan());
  EXPECT_THAT(message_of([&] { tested.run(-1, stream); }), HasSubstr("number of steps is -1"));
  EXPECT_THAT(message_of([&] { tested.run(2, stream, 0xfffffffe); }), HasSubstr("from 0 to 1"));
  const auto until = [&](const onchip::convergence<difference>& goal) {
    return message_of([&] { tested.run_until(5, stream, goal); });
  };
  EXPECT_THAT(until(onchip::converged(difference{}, 0).every(0)),
              HasSubstr("period of the checks"));
  EXPECT_THAT(until(onchip::converged(difference{}, 0).every(1LL << 32 | 1)), HasSubstr("period"));
  EXPECT_THAT(until(onchip::converged(difference{}, std::nan(""))), HasSubstr("negative or NaN"));

  const std::pair<onchip::stencil_plan, const char*> cases[] = {
      {{stencil_method::automatic, 8, 8, 4, 4, 1}, "must name its method"},
      {{stencil_method::overlapped, 8, 4, 4, 4, 1}, "patches of 8 x 8 or 12 x 14"},
      {{stencil_method::streamed, 8, 8, 32, 17, 1}, "from 1 to 512 threads"},
      {{stencil_method::streamed, 8, 8, -4, -4, 1}, "from 1 to 512 threads"},
      {{stencil_method::streamed, 8, 8, 4, 4, 0}, "from 1 to 64 steps"},
      {{stencil_method::streamed, 8, 8, 2, 2, 1, -1}, "min_steps cannot be negative"},
      {{stencil_method::streamed, 8, 8, 2, 2, 8}, "the ghost zones leave a tile no cells"}};
  for (const auto& one : cases) {
    EXPECT_THAT(message_of<onchip::refusal>([&] { tested.set_plan(one.first); }),
                HasSubstr(one.second));
  }
  EXPECT_EQ(to_string(tested.plan()), planned);
  tested.run(2, stream);
  EXPECT_TRUE(same_bits(cells.read(), after(start, 2), width));
}

INSTANTIATE_TEST_SUITE_P(all, smoothing, testing::ValuesIn(every_boundary), name_of_boundary);

/// nvcc may contract either product of a sum into an FMA, and its choice depends on their order.
template <bool SourceFirst>
struct heated {
  float rate;

  __device__ float operator()(neighbourhood<float> u) const {
    const auto x = static_cast<float>(u.x);
    const auto step = static_cast<float>(u.step);
    return SourceFirst ? rate * x + 0.9F * u(0, 1) + rate * step : 0.9F * u(0, 1) + rate * x;
  }
};

TEST_F(stencil, rounds_a_source_term_alike_in_every_plan) {
  const std::vector<float> start = random_cells<float>(width, height);
  const auto results_of = [&](auto update) {
    const device_array<float> cells(start);
    onchip::stencil tested(field(cells.data(), width, height), star<1>, boundary::clamped, stream,
                           update);
    std::vector<std::vector<float>> results;
    const onchip::stencil_plan tried[] = {
        plans[0], plans[1], plans[2], {stencil_method::overlapped, 12, 14, 2, 1, 2}};
    for (const auto& plan : tried) {
      tested.set_plan(plan);
      refill(cells, start);
      tested.run(9, stream);
      results.push_back(cells.read());
    }
    return results;
  };
  for (const auto& loose : {results_of(heated<false>{0.37F}), results_of(heated<true>{0.37F})}) {
    EXPECT_THAT(loose, testing::Each(loose[0]));
  }
}

/// An update with an offset that is known only at run time.
struct dynamic_offset {
  __device__ float operator()(neighbourhood<float> u, neighbourhood<float> added, int dy) const {
    return u(1, dy == 0 ? 0 : 1) + added(0, 0);
  }
};

TEST_F(stencil, takes_an_offset_that_varies) {
  const std::vector<float> added = random_cells<float>(width, height);
  std::vector<float> wanted(added.size());
  const device_array<float> cells(wanted);
  const device_array<float> added_cells(added);
  for (int step = 0; step < 6; ++step) {
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      wanted[k] = (static_cast<int>(k + 1) % width == 0 ? 0 : wanted[k + 1]) + added[k];
    }
  }
  onchip::stencil tested(field(cells.data(), width, height), star<1>, boundary::fixed, stream,
                         dynamic_offset{}, field<const float>(added_cells.data(), width, height),
                         0);
  ASSERT_TRUE(random_choices().take_a_random_plan(tested, stencil_method::streamed));
  tested.run(6, stream);
  EXPECT_TRUE(same_bits(cells.read(), wanted, width));
}

#ifdef __CUDACC__  // the simulator has no registers
template <bool Divides>
struct third_of_row {
  __device__ float operator()(neighbourhood<float> u) const {
    const float sum = u(-1, 0) + u(0, 0) + u(1, 0);
    return Divides ? sum / 3 : sum * (1.0F / 3);
  }
};

TEST_F(stencil, learns_whether_its_update_branches) {
  const device_array<float> cells(random_cells<float>(width, height));
  const auto branches = [&](auto update) {
    onchip::stencil tested(field(cells.data(), width, height), star<1>, boundary::clamped, stream,
                           update);
    tested.run(1, stream);
    tested.check();
    return onchip::detail::profile_in(tested.problem()).update_branches;
  };
  EXPECT_TRUE(branches(third_of_row<true>{}));
  EXPECT_FALSE(branches(third_of_row<false>{}));
}
#endif

TEST_F(stencil, refuses_bad_fields) {
  const device_array<float> memory(std::vector<float>(200));
  float* const cells = memory.data();
  const auto with = [&](field<float> own, field<const float> coefficients) {
    return message_of([&] {
      onchip::stencil(own, star<1>, boundary::fixed, stream, dynamic_offset{}, coefficients, 0);
    });
  };
  const field low(cells, 10, 10);
  EXPECT_THAT(message_of([&] {
                onchip::stencil(low, star<1>, static_cast<boundary>(7), stream, smooth<1>{});
              }),
              HasSubstr("boundary is 7"));  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
  EXPECT_THAT(with(low, field(cells + 100, 10, 10)), "nothing was thrown");
  EXPECT_THAT(with(low, field(cells + 99, 10, 10)), HasSubstr("overlaps"));
  EXPECT_THAT(with(field(cells + 99, 10, 10), low), HasSubstr("overlaps"));
  EXPECT_THAT(with(low, field(cells + 100, 10, 9)), HasSubstr("has 10 x 9 cells"));
  for (const long long bad : {0LL, -1LL, 1LL << 32 | 10}) {
    EXPECT_THAT(with(field(cells, bad, 10), low), HasSubstr("the width of a field"));
    EXPECT_THAT(with(low, field(cells + 100, 10, bad)), HasSubstr("the height of a field"));
    EXPECT_EQ(field(cells, bad, 10).data(), nullptr);
  }
  EXPECT_THAT(with(field(cells, 10, 10, onchip::pitch_cells(9)), low),
              HasSubstr("less than their width: it is 36 bytes, or 9 cells"));
  EXPECT_THAT(with(field(cells, 10, 10, onchip::pitch_cells(0)), low),
              HasSubstr("from their width to 2^30 cells"));
  EXPECT_THAT(with(field<float>(nullptr, 10, 10), low),
              HasSubstr("the pointer to the cells is null"));
  EXPECT_THAT(
      with(field(reinterpret_cast<float*>(reinterpret_cast<char*>(cells + 100) + 1), 9, 9), low),
      HasSubstr("aligned to 4"));
}

/// Counts the cells and positions that cannot have come from the field or its boundary.
struct counts_invalid_inputs {
  unsigned* count;

  __device__ unsigned operator()(neighbourhood<unsigned> u) const {
    const unsigned all = u(0, 0) | u(-1, 0) | u(1, 0) | u(0, -1) | u(0, 1);
    if (all != 7 || u.x < 0 || u.x >= 37 || u.y < 0 || u.y >= 29) atomicAdd(count, 1U);
    return 7;
  }
};

TEST_F(stencil, never_hands_an_update_made_up_bits) {
  const device_array<unsigned> count(std::vector{0U});
  const device_array<unsigned> cells(std::vector(std::size_t{37} * 29, 7U));
  for (const boundary kind : every_boundary) {
    onchip::stencil tested(field(cells.data(), 37, 29), star<1>, boundaries_of(kind, kind, 7U),
                           stream, counts_invalid_inputs{count.data()});
    const onchip::stencil_plan tried[] = {{stencil_method::overlapped, 8, 8, 3, 3, 2},
                                          {stencil_method::per_step},
                                          {stencil_method::streamed, 12, 14, 2, 1, 2}};
    for (const auto& plan : tried) {
      tested.set_plan(plan);
      tested.run(9, stream);
    }
  }
  EXPECT_EQ(count.read()[0], 0);
}

}  // namespace
}  // namespace stencil_support
