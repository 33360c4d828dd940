// A failed run never leaves a plausible field, and an argument that would have no effect throws.
#include <cmath>

#include "chain/chain_support.cuh"
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using onchip::field;
using onchip::star;

MATCHER(IsNan, "") { return std::isnan(arg); }

class stencil_errors : public gpu_test {
 protected:
  static constexpr int width = 72;
  static constexpr int height = 30;
  static constexpr std::size_t cells = std::size_t{width} * height;
};

/// Reads a corner in one cell of one step.
template <class T>
struct reads_outside_once {
  __device__ T operator()(neighbourhood<T> u) const {
    return u.x == 70 && u.y == 3 && u.step == 5 ? u(1, 1) : u(1, 0) + 1;
  }
};

struct delay_observer {
  unsigned naps;

  __device__ void operator()(int /*x*/, int /*y*/, unsigned /*step*/, float /*value*/) const {
    delay_thread(naps);
  }
};

constexpr onchip::stencil_plan three_methods[] = {{stencil_method::overlapped, 8, 8, 4, 3, 3},
                                                  {stencil_method::per_step},
                                                  {stencil_method::streamed, 8, 8, 2, 2, 2}};

TEST_F(stencil_errors, a_failed_run_leaves_nans_and_the_next_call_throws) {
  constexpr int pitch = width + 4;
  const std::vector<float> start(std::size_t{pitch} * height, 1);
  const device_array<float> memory(start);
  onchip::stencil tested(field(memory.data(), width, height, onchip::pitch_bytes(4 * pitch)),
                         star<1>, boundary::periodic, stream, reads_outside_once<float>{});
  const auto expect_all = [&](auto matcher) {
    const std::vector<float> got = memory.read();
    for (auto row = got.begin(); row != got.end(); row += pitch) {
      ASSERT_THAT(std::vector(row, row + width), Each(matcher));
      ASSERT_THAT(std::vector(row + width, row + pitch), Each(1));
    }
    refill(memory, start);
  };
  for (const auto& plan : three_methods) {
    SCOPED_TRACE(to_string(plan));
    tested.set_plan(plan);
    tested.set_timeout(10);
    tested.run(8, stream, onchip::observe(delay_observer{0}));
    expect_all(IsNan());
    EXPECT_THAT(message_of([&] { tested.run(1, stream, onchip::observe(delay_observer{0})); }),
                HasSubstr("outside its shape, a star of radius 1"));

    tested.set_timeout(300e-6);
    const delay_observer late{on_gpu_or_simulator(20'000, 10'000)};
    // The per-step back end has a barrier only in a long run. Step 5 is the one that fails.
    tested.run(plan.method == stencil_method::per_step ? 9 : 4, stream,
               onchip::observe(late).within(0, 0, 1, 1), 6);
    expect_all(IsNan());
    EXPECT_THAT(message_of([&] { tested.check(); }),
                AllOf(HasSubstr("timed out"), HasSubstr("all NaNs")));

    tested.set_timeout(10);
    tested.run(4, stream, onchip::observe(delay_observer{0}));
    EXPECT_EQ(tested.check().steps, 4);
    expect_all(5);
  }
}

TEST_F(stencil_errors, a_failed_run_on_cells_with_no_nan_is_a_cuda_error_with_a_name) {
  expect_device_failure("outside its shape, a star", [&] {
    const device_array<int> memory(std::vector(cells, 0));
    onchip::stencil tested(field(memory.data(), width, height), star<1>, boundary::periodic, stream,
                           reads_outside_once<int>{});
    tested.run(8, stream);
    if (cudaDeviceSynchronize() == cudaSuccess) std::exit(0);
    (void)std::fputs(message_of([&] { tested.check(); }).c_str(), stderr);
  });
}

/// Keeps the left edge unchanged, and reads a diagonal neighbour everywhere else.
struct conditional_corner {
  __device__ int operator()(neighbourhood<int> u) const { return u.x == 0 ? u(0, 0) : u(1, 1) + 1; }
};

TEST_F(stencil_errors, a_constant_offset_behind_a_condition_throws_and_leaves_the_field) {
  const device_array<int> memory(std::vector(cells, 3));
  onchip::stencil tested(field(memory.data(), width, height), star<1>, boundary::fixed, stream,
                         conditional_corner{});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(message_of([&] { tested.run(9, stream); }),
                AllOf(HasSubstr("outside its shape"), HasSubstr("The field is as it was")));
    EXPECT_THAT(memory.read(), Each(3));
  }
}

/// It reads outside its shape only if the phase before it has run.
struct strays_after_a_phase {
  __device__ int operator()(neighbourhood<int> u, int flag) const { return u(flag, flag); }
};

struct sets_the_flag {
  int value;

  __device__ int operator()(neighbourhood<int> /*u*/, int /*flag*/) const { return value; }
};

TEST_F(stencil_errors, the_trial_step_runs_every_phase_and_allocates_nothing) {
  for (const int flag : {1, 0}) {
    const device_array<int> memory(std::vector(2 * cells, 0));
    measuring_allocator spy;
    const auto strays = onchip::phase(onchip::writes<0>, star<1>, strays_after_a_phase{});
    onchip::stencil tested(spy,
                           onchip::fields(field(memory.data(), width, height),
                                          field(memory.data() + cells, width, height)),
                           boundary::fixed, stream, strays,
                           onchip::phase(onchip::writes<1>, star<0>, sets_the_flag{flag}), strays);
    const std::size_t before = spy.total;
    if (flag == 0) tested.run(1, stream);
    if (flag == 1) {
      EXPECT_THAT(message_of([&] { tested.run(1, stream); }), HasSubstr("The field is as it was"));
    }
    EXPECT_EQ(spy.total, before);
    EXPECT_THAT(memory.read(), Each(0));
  }
}

/// A cell holds the offset of the one that replaces it. The fixed value would be out of shape.
struct follow_offset {
  __device__ int operator()(neighbourhood<int> u) const { return u(u(0, 0), 0); }
};

TEST_F(stencil_errors, no_functor_is_called_for_a_cell_past_the_field) {
  const device_array<int> memory(std::vector(cells, 0));
  onchip::stencil tested(field(memory.data(), 33, 9), star<1>, {boundary::fixed, -9}, stream,
                         follow_offset{});
  for_each_method(tested, [&] {
    tested.run_until(2, stream, onchip::converged(onchip::residual(follow_offset{}), 0));
    EXPECT_TRUE(tested.check().converged);
  });
}

#ifdef __CUDACC__  // the shape probe needs nvcc's optimiser

struct reads_a_corner {
  __device__ int operator()(neighbourhood<int> u) const { return u(0, 0) + u(1, 1); }
};

struct reads_a_far_coefficient {
  __device__ int operator()(neighbourhood<int> u, float scale, neighbourhood<float> k) const {
    float sum = 0;
    for (int dx = -2; dx <= 2; ++dx) sum += k(dx, 0);
    return u(0, 0) + static_cast<int>(sum * scale);
  }
};

TEST_F(stencil_errors, a_constant_offset_outside_the_shape_throws_before_any_run) {
  const device_array<int> memory(cells);
  const device_array<float> weights(cells);
  const field own(memory.data(), width, height);
  EXPECT_THAT(
      message_of([&] { onchip::stencil(own, star<1>, boundary::fixed, stream, reads_a_corner{}); }),
      HasSubstr("a star of radius 1. Give the stencil a box"));
  EXPECT_NO_THROW(onchip::stencil(own, onchip::box<1>, boundary::fixed, stream, reads_a_corner{}));
  EXPECT_THAT(message_of([&] {
                onchip::stencil(own, onchip::box<1>, boundary::fixed, stream,
                                reads_a_far_coefficient{}, 2.0F,
                                field(weights.data(), width, height));
              }),
              HasSubstr("a box of radius 1. Give the stencil a larger radius"));
}

template <class Shape, class Update>
bool may_read_outside() {
  using namespace onchip::detail;
  using described = description<2, type_list<float>, onchip::phase_t<writes_all, Shape, Update>>;
  return onchip::detail::may_read_outside<described, 0, reads_all<Shape>, Update>("it");
}

TEST_F(stencil_errors, an_update_with_constant_offsets_needs_no_second_kernel) {
  EXPECT_FALSE((may_read_outside<onchip::star_t<2>, smooth<2>>()));
  EXPECT_TRUE((may_read_outside<onchip::star_t<1>, reads_outside_once<float>>()));
}

#endif

TEST_F(stencil_errors, a_stencil_that_was_moved_from_checks_no_array) {
  const device_array<float> memory(2 * cells);
  const field other(memory.data() + cells, width, height);
  onchip::stencil first(field(memory.data(), width, height), star<1>, boundary::periodic, stream,
                        reads_outside_once<float>{});
  const auto second = std::move(first);
  const onchip::points at({{0, 0}}, stream);
  const auto source = onchip::inject<0>(at, field(other.data(), 1, 1));
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_THAT(message_of([&] { first.run(1, stream, source); }), HasSubstr("was moved from"));
  EXPECT_THAT(message_of([&] { first.apply(other, stream); }), HasSubstr("was moved from"));
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_F(stencil_errors, a_pitch_has_a_unit) {
  float* const nowhere = nullptr;
  EXPECT_EQ(field(nowhere, 100, 9, onchip::pitch_bytes(std::size_t{512})).pitch(), 128);
  EXPECT_EQ(field(nowhere, 100, 9, onchip::pitch_cells(512)).pitch(), 512);
  const auto with = [&](int bytes) {
    return message_of([&] {
      onchip::stencil(field(nowhere, 100, 9, onchip::pitch_bytes(bytes)), star<1>,
                      boundary::periodic, stream, reads_outside_once<float>{});
    });
  };
  EXPECT_THAT(with(402), HasSubstr("no whole number of cells"));
  EXPECT_THAT(with(128), HasSubstr("less than their width: it is 128 bytes"));
}

TEST_F(stencil_errors, arguments_that_would_do_nothing_throw_and_leave_the_field) {
  const device_array<float> memory(std::vector(cells, 1.0F));
  onchip::stencil tested(field(memory.data(), width, height), star<1>, boundary::periodic, stream,
                         reads_outside_once<float>{});
  const auto observing = onchip::observe(delay_observer{0});
  EXPECT_THAT(message_of([&] { tested.run(2, stream, observing.within(3, height, 1, 1)); }),
              HasSubstr("outside the field of 72 x 30"));
  EXPECT_THAT(message_of([&] { tested.run(2, stream, observing.every(3)); }),
              HasSubstr("first_step"));
  EXPECT_THAT(message_of([&] { tested.run(2, stream, observing.every(0)); }),
              HasSubstr("the period of an observer is 0"));
  EXPECT_THAT(message_of([&] { tested.run(2, stream, observing.within(0, 0, 0, 1)); }),
              HasSubstr("the width of an observer's region is 0"));
  EXPECT_THAT(memory.read(), Each(1));
  tested.run(2, stream, observing.every(3), 0);
  tested.run(2, stream, observing.every(2).within(70, 29, 9, 9));
  EXPECT_THAT(memory.read(), Each(5));
}

}  // namespace
}  // namespace stencil_support
