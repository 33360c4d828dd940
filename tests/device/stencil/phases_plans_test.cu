// Properties of a stencil with staggered fields of mixed types, phases, sources, receivers and
// observers: on random domains every plan must give what the host's model does.
#include <cmath>

#include "stencil/host_model.cuh"

namespace stencil_support {
namespace {

using byte = unsigned char;
using onchip::field;

// The arithmetic of the three phases and of the residual, for neighbourhoods and the host's
// readers.

template <class A>
__host__ __device__ cuda::std::pair<double, byte> first_of(A a, byte b, double c, int x, int y) {
  return {mix(a(0, 0), a(1, 0), a(0, 1), c, x) % 1000, static_cast<byte>(mix(a(0, 1), b, y))};
}

template <class B, class C>
__host__ __device__ unsigned second_of(unsigned a, B b, C c, short k, unsigned step) {
  return mix(a, b(0, 0), b(-1, 0), b(0, -1), c(0, 0), c(-1, 0), c(0, -1), k, step);
}

template <class A, class C, class K>
__host__ __device__ unsigned third_of(A a, C c, K k, int plain) {
  return mix(a(-1, -1), a(1, -1), a(0, 0), a(-1, 1), a(1, 1), c(1, 1), c(-1, 1), c(1, -1), c(-1, 0),
             k(1, -1), k(-1, 1), plain);
}

template <class A, class B>
__host__ __device__ int residual_of(A a, B b, byte k) {
  return static_cast<int>(mix(a(1, 1), b(-1, 0), b(0, 1), k) % 2001) - 1000;
}

struct first_update {
  __device__ auto operator()(neighbourhood<unsigned> a, byte b, double c) const {
    return first_of(a, b, c, a.x, a.y);
  }
};

struct second_update {
  __device__ unsigned operator()(unsigned a, neighbourhood<byte> b, neighbourhood<double> c,
                                 short k) const {
    return second_of(a, b, c, k, b.step);
  }
};

struct third_update {
  __device__ unsigned operator()(neighbourhood<unsigned> a, byte /*b*/, neighbourhood<double> c,
                                 int plain, neighbourhood<byte> k) const {
    return third_of(a, c, k, plain);
  }
};

struct mixed_residual {
  __device__ int operator()(neighbourhood<unsigned> a, neighbourhood<byte> b, double /*c*/,
                            int /*plain*/, byte k) const {
    return residual_of(a, b, k);
  }
};

struct hash_observer {
  unsigned* sum;

  __device__ void operator()(int x, int y, unsigned step, unsigned a, byte b, double c) const {
    atomicAdd(sum, mix(x, y, step, a, b, c));
  }
};

/// The first field has the domain's size. Each other plane may lack a column and a row.
struct mixed_model {
  random_domain domain;
  model_plane<unsigned> a;
  model_plane<byte> b;
  model_plane<double> c;
  model_plane<short> pointwise;
  model_plane<byte> around;

  mixed_model(int trial, random_choices& random)
      : domain(trial, random),
        a(domain.width, domain.height, domain.sides, false, random),
        b(staggered<byte>(trial, false, random)),
        c(staggered<double>(trial, false, random)),
        pointwise(staggered<short>(trial, true, random)),
        around(staggered<byte>(trial, true, random)) {}

  /// A mirrored end of a staggered plane leaves only one method, so few trials have that.
  template <class T>
  model_plane<T> staggered(int trial, bool is_coefficient, random_choices& random) const {
    const auto shortened = [&](int size, boundary high) {
      const bool may =
          size > 1 && high != boundary::periodic && (high != boundary::mirrored || trial % 4 == 0);
      return may ? size - random.from_to(0, 1) : size;
    };
    const int width = shortened(domain.width, domain.sides[1]);
    return {width, shortened(domain.height, domain.sides[3]), domain.sides, is_coefficient, random};
  }

  void step(unsigned number) {
    const auto first = [a = a, b = b, c = c](int x, int y) {
      return first_of(a.around(x, y), b.read(x, y), c.read(x, y), x, y);
    };
    c.assign([&](int x, int y) { return first(x, y).first; });
    b.assign([&](int x, int y) { return first(x, y).second; });
    a.assign([&](int x, int y) {
      return second_of(a.read(x, y), b.around(x, y), c.around(x, y), pointwise.read(x, y), number);
    });
    a.assign([&, old = a](int x, int y) {
      return third_of(old.around(x, y), c.around(x, y), around.around(x, y), 5);
    });
  }

  [[nodiscard]] auto make_stencil(cudaStream_t stream) const {
    using value = onchip::field_values<unsigned, byte, double>;
    return onchip::stencil(
        fields(), domain.edges<value>([&](std::size_t k) {
          return value{a.fixed[k], b.fixed[k], c.fixed[k]};
        }),
        stream, onchip::phase(onchip::writes<2, 1>, onchip::forward<1>, first_update{}),
        onchip::phase(onchip::writes<0>, onchip::backward<1>, second_update{},
                      onchip::pointwise(pointwise.on_device())),
        onchip::phase(onchip::writes<0>, onchip::box<1>, third_update{}, 5, around.on_device()));
  }

  [[nodiscard]] onchip::fields_t<unsigned, byte, double> fields() const {
    return onchip::fields(a.on_device(), b.on_device(), c.on_device());
  }

  void upload() const {
    a.upload();
    b.upload();
    c.upload();
  }

  void expect_on_device() const {
    EXPECT_TRUE(a.is_on_device());
    EXPECT_TRUE(b.is_on_device());
    EXPECT_TRUE(c.is_on_device());
  }

  template <class Term>
  [[nodiscard]] double sum_over(int left, int top, Term term) const {
    double sum = 0;
    for (int y = top; y < domain.height; ++y) {
      for (int x = left; x < domain.width; ++x) sum += term(x, y);
    }
    return sum;
  }
};

/// Corners, a repeated point, part of a row and scattered cells.
std::vector<int2> random_points(int width, int height, random_choices& random) {
  std::vector<int2> cells{{width - 1, height - 1}, {0, 0}, {width - 1, 0}, {0, 0}};
  const int row = random.from_to(0, height - 1);
  for (int x = width - 1; x > width / 3; --x) cells.push_back({x, row});
  for (int k = 0; k < 9; ++k) {
    cells.push_back({random.from_to(0, width - 1), random.from_to(0, height - 1)});
  }
  return cells;
}

/// A run with a source whose signals end early, a receiver, and two observers.
struct monitored_shot {
  static constexpr unsigned first_step = 3;
  static constexpr int signal_rows = 7;

  unsigned steps;
  std::vector<int2> sources;
  std::vector<int2> receivers;
  std::vector<byte> signals;
  std::vector<double> traces;
  std::vector<unsigned> sums{0, 0};

  /// Advances the model, and notes what the monitors must see.
  monitored_shot(mixed_model& model, unsigned count, random_choices& random)
      : steps(count),
        sources(random_points(model.b.width, model.b.height, random)),
        receivers(random_points(model.c.width, model.c.height, random)),
        signals(random_cells<byte>(static_cast<int>(sources.size()), signal_rows)),
        traces(first_step * receivers.size()) {
    for (unsigned step = first_step; step < first_step + steps; ++step) {
      model.step(step);
      for (std::size_t k = 0; k < sources.size() && step < signal_rows; ++k) {
        byte& cell = model.b.at(sources[k].x, sources[k].y);
        cell = static_cast<byte>(cell + signals[step * sources.size() + k]);
      }
      for (const int2 point : receivers) traces.push_back(model.c.read(point.x, point.y));
      const auto seen_from = [&](int left, int top) {
        const double sum = model.sum_over(left, top, [&](int x, int y) {
          return mix(x, y, step, model.a.read(x, y), model.b.read(x, y), model.c.read(x, y));
        });
        return static_cast<unsigned>(static_cast<unsigned long long>(sum));
      };
      if (step % 3 == 2) sums[0] += seen_from(0, 0);
      sums[1] += seen_from(model.domain.width / 2, model.domain.height - 1);
    }
  }
};

struct phases_plans : gpu_test, random_choices {
  template <class Stencil>
  void expect_shot(Stencil& tested, const mixed_model& wanted, const monitored_shot& shot) {
    const onchip::points sources(shot.sources, stream);
    const onchip::points receivers(shot.receivers, stream);
    const device_array<byte> signals(shot.signals);
    const device_array<double> traces(std::vector<double>(shot.traces.size()));
    const device_array<unsigned> sums(std::vector{0U, 0U});
    const random_domain& domain = wanted.domain;
    const auto goal = onchip::converged(onchip::residual(mixed_residual{}), 0).every(4);
    tested.run_until(shot.steps, stream, goal.in(onchip::norm::l1),
                     onchip::observe(hash_observer{sums.data()}).every(3),
                     onchip::record<2>(receivers, field(traces.data(), receivers.size(),
                                                        monitored_shot::first_step + shot.steps)),
                     onchip::inject<1>(sources, field(signals.data(), sources.size(),
                                                      monitored_shot::signal_rows)),
                     onchip::observe(hash_observer{sums.data() + 1})
                         .within(domain.width / 2, domain.height - 1, 99, 99),
                     monitored_shot::first_step);
    const onchip::stencil_outcome outcome = tested.check();
    EXPECT_EQ(outcome.steps, shot.steps);
    EXPECT_EQ(outcome.change, wanted.sum_over(0, 0, [&](int x, int y) {
      return std::abs(
          residual_of(wanted.a.around(x, y), wanted.b.around(x, y), wanted.around.read(x, y)));
    }));
    wanted.expect_on_device();
    EXPECT_TRUE(same_bits(traces.read(), shot.traces, receivers.size()));
    EXPECT_EQ(sums.read(), shot.sums);
  }
};

TEST_F(phases_plans, every_plan_gives_the_models_fields_traces_and_norm) {
  int runs[4] = {};
  for (int trial = 0; trial < 32 && !HasFailure(); ++trial) {
    const mixed_model start(trial, *this);
    mixed_model wanted = start;
    const monitored_shot shot(wanted, static_cast<unsigned>(from_to(1, 7)), *this);
    auto tested = start.make_stencil(stream);
    for (const auto method : every_method) {
      if (!take_a_random_plan(tested, method)) continue;
      SCOPED_TRACE(testing::Message()
                   << "trial " << trial << ": " << start.domain.describe() << ", " << shot.steps
                   << " steps, " << to_string(tested.plan()));
      start.upload();
      expect_shot(tested, wanted, shot);
      ++runs[static_cast<int>(method)];
    }
  }
  for (const auto method : every_method) EXPECT_GE(runs[static_cast<int>(method)], 12);
}

/// Reads along y only, and takes the staggered field by value.
struct trade_cells {
  __device__ uint2 operator()(neighbourhood<unsigned> a, unsigned b) const {
    return {mix(a(0, 1), b), mix(a(0, 0), b, 1)};
  }
};

// The last column starts a patch or a tile, and stands in for the missing cell with its
// neighbour's.
TEST_F(phases_plans, a_staggered_field_is_clamped_to_a_cell_of_another_thread) {
  constexpr side_kinds sides{boundary::clamped, boundary::clamped, boundary::clamped,
                             boundary::clamped};
  model_plane<unsigned> a(33, 24, sides, false, *this);
  model_plane<unsigned> b(32, 24, sides, false, *this);
  onchip::stencil tested(onchip::fields(a.on_device(), b.on_device()), onchip::towards<0, 1>,
                         boundary::clamped, stream, trade_cells{});
  const auto small = onchip::detail::profile_in(tested.problem()).kernels[0].patch;
  const onchip::stencil_plan plans[] = {{stencil_method::per_step},
                                        {stencil_method::overlapped, small.width, small.height,
                                         32 / small.width, 24 / small.height, 2}};
  for (const auto& plan : plans) {
    tested.set_plan(plan);
    for (const unsigned steps : {1U, 7U}) {
      tested.run(steps, stream);
      for (unsigned step = 0; step < steps; ++step) {
        const auto old_a = a;
        const auto old_b = b;
        a.assign([&](int x, int y) { return mix(old_a.read(x, y + 1), old_b.read(x, y)); });
        b.assign([&](int x, int y) { return mix(old_a.read(x, y), old_b.read(x, y), 1); });
      }
      EXPECT_TRUE(a.is_on_device()) << to_string(plan) << ", " << steps << " steps";
      EXPECT_TRUE(b.is_on_device());
    }
  }
}

TEST_F(phases_plans, apply_writes_one_step_elsewhere) {
  for (int trial = 0; trial < 8; ++trial) {
    const mixed_model start(trial, *this);
    mixed_model wanted = start;
    wanted.step(9);
    const auto elsewhere = [&](auto& plane) {
      auto other = std::decay_t<decltype(plane)>(plane.width, plane.height, {}, false, *this);
      other.cells = plane.cells;
      plane = other;
    };
    elsewhere(wanted.a);
    elsewhere(wanted.b);
    elsewhere(wanted.c);
    auto tested = start.make_stencil(stream);
    tested.apply(wanted.fields(), stream, 9);
    EXPECT_EQ(tested.check().steps, 1);
    SCOPED_TRACE(start.domain.describe());
    wanted.expect_on_device();
    start.expect_on_device();
  }
}

}  // namespace
}  // namespace stencil_support
