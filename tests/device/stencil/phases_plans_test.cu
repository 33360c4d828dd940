// Properties of a stencil with staggered fields of mixed types, phases, repeats, sources,
// receivers and observers: on random domains every plan must give what the host's model does.
#include <cmath>

#include "stencil/host_model.cuh"

namespace stencil_support {
namespace {

using byte = unsigned char;
using onchip::field;

// The arithmetic of the three phases and of the residual, for neighbourhoods and the host's
// readers.

template <int Z, class A>
__host__ __device__ cuda::std::pair<double, byte> first_of(A a, byte b, double c, int3 at) {
  return {mix(a(0, 0), a(1, 0), a(0, 1), a(0, 0, Z), c, at.x) % 1000,
          static_cast<byte>(mix(a(0, 1), b, at.y, at.z))};
}

template <int Z, class B, class C>
__host__ __device__ unsigned second_of(unsigned a, B b, C c, short k, unsigned step) {
  return mix(a, b(0, 0), b(-1, 0), b(0, -1), c(0, 0, -Z), c(-1, 0), c(0, -1), k, step);
}

template <int Z, class A, class C, class K>
__host__ __device__ unsigned third_of(A a, C c, K k, int plain) {
  return mix(a(-1, -1, Z), a(1, -1), a(0, 0), a(-1, 1), a(1, 1, -Z), c(1, 1, Z), c(-1, 1),
             c(1, -1, -Z), c(-1, 0), k(1, -1, -Z), k(-1, 1, Z), plain);
}

template <int Z, class A, class B>
__host__ __device__ int residual_of(A a, B b, byte k) {
  return static_cast<int>(mix(a(1, 1, -Z), b(-1, 0), b(0, 1, Z), k) % 2001) - 1000;
}

template <int Z>
struct first_update {
  __device__ auto operator()(neighbourhood<unsigned> a, byte b, double c) const {
    return first_of<Z>(a, b, c, {a.x, a.y, a.z});
  }
};

template <int Z>
struct second_update {
  __device__ unsigned operator()(unsigned a, neighbourhood<byte> b, neighbourhood<double> c,
                                 short k) const {
    return second_of<Z>(a, b, c, k, b.step);
  }
};

template <int Z>
struct third_update {
  __device__ unsigned operator()(neighbourhood<unsigned> a, byte /*b*/, neighbourhood<double> c,
                                 int plain, neighbourhood<byte> k) const {
    return third_of<Z>(a, c, k, plain);
  }
};

template <int Z>
struct mixed_residual {
  __device__ int operator()(neighbourhood<unsigned> a, neighbourhood<byte> b, double /*c*/,
                            int /*plain*/, byte k) const {
    return residual_of<Z>(a, b, k);
  }
};

struct hash_observer {
  unsigned* sum;

  __device__ void operator()(int x, int y, unsigned step, unsigned a, byte b, double c) const {
    (*this)(x, y, 0, step, a, b, c);
  }

  __device__ void operator()(int x, int y, int z, unsigned step, unsigned a, byte b,
                             double c) const {
    atomicAdd(sum, mix(x, y, z, step, a, b, c));
  }
};

/// The first field has the domain's size. Each other plane may lack a column, a row and a slice.
template <int Rank, bool Repeats>
struct mixed_model {
  static constexpr int rank = Rank;
  static constexpr bool repeats = Repeats;
  static constexpr int z = dz<Rank>;

  random_domain<Rank> domain;
  model_plane<unsigned, Rank> a;
  model_plane<byte, Rank> b;
  model_plane<double, Rank> c;
  model_plane<short, Rank> pointwise;
  model_plane<byte, Rank> around;
  int counts[2] = {0, 1};  // of the repeats

  mixed_model(int trial, random_choices& random)
      : domain(trial, random),
        a(domain.size, domain.sides, false, random),
        b(staggered<byte>(trial, false, random)),
        c(staggered<double>(trial, false, random)),
        pointwise(staggered<short>(trial, true, random)),
        around(staggered<byte>(trial, true, random)) {
    if (!Repeats) return;
    counts[0] = random.from_to(1, 5);
    counts[1] = random.from_to(1, 3);
  }

  /// A staggered volume, or a mirrored end of a staggered field, leaves only one method. So few
  /// trials have those.
  template <class T>
  model_plane<T, Rank> staggered(int trial, bool is_coefficient, random_choices& random) const {
    const auto shortened = [&](int size, boundary high) {
      const bool may = size > 1 && high != boundary::periodic &&
                       ((Rank == 2 && high != boundary::mirrored) || trial % 4 == 0);
      return may ? size - random.from_to(0, 1) : size;
    };
    const int3 size{shortened(domain.size.x, domain.sides[1]),
                    shortened(domain.size.y, domain.sides[3]),
                    shortened(domain.size.z, domain.sides[5])};
    return {size, domain.sides, is_coefficient, random};
  }

  void step(unsigned number) {
    first_phase();
    if (!Repeats) second_phase(number);
    for (int k = 0; k < counts[0]; ++k) {
      second_phase(number);
      first_phase();
    }
    for (int k = 0; k < counts[1]; ++k) third_phase();
  }

  void first_phase() {
    const auto first = [a = a.now(), b = b.now(), c = c.now()](int3 at) {
      return first_of<z>(a.around(at), b.read(at), c.read(at), at);
    };
    c.assign([&](int3 at) { return first(at).first; });
    b.assign([&](int3 at) { return first(at).second; });
  }

  void second_phase(unsigned number) {
    a.assign([&, new_b = b.now(), new_c = c.now()](int3 at) {
      return second_of<z>(a.at(at), new_b.around(at), new_c.around(at), pointwise.read(at), number);
    });
  }

  void third_phase() {
    a.assign([old = a.now(), c = c.now(), k = around.now()](int3 at) {
      return third_of<z>(old.around(at), c.around(at), k.around(at), 5);
    });
  }

  [[nodiscard]] auto make_stencil(cudaStream_t stream) const {
    using value = onchip::field_values<unsigned, byte, double>;
    const auto edges = domain.template edges<value>(
        [&](std::size_t k) { return value{a.fixed[k], b.fixed[k], c.fixed[k]}; });
    const auto first = onchip::phase(onchip::writes<2, 1>, onchip::forward<1>, first_update<z>{});
    const auto second = onchip::phase(onchip::writes<0>, onchip::backward<1>, second_update<z>{},
                                      onchip::pointwise(pointwise.on_device()));
    const auto third =
        onchip::phase(onchip::writes<0>, onchip::box<1>, third_update<z>{}, 5, around.on_device());
    if constexpr (Repeats) {
      return onchip::stencil(fields(), edges, stream, first,
                             onchip::repeat(counts[0], second, first),
                             onchip::repeat(counts[1], third));
    } else {
      return onchip::stencil(fields(), edges, stream, first, second, third);
    }
  }

  [[nodiscard]] auto fields() const {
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

  /// Where the region of the second observer starts. It is two slices deep.
  [[nodiscard]] int3 corner() const {
    return {domain.size.x / 2, domain.size.y - 1, domain.size.z / 3};
  }

  template <class Term>
  [[nodiscard]] double sum_over(int3 first, int depth, Term term) const {
    double sum = 0;
    for_each_cell(domain.size, [&](int3 at) {
      if (at.x >= first.x && at.y >= first.y && at.z >= first.z && at.z < first.z + depth) {
        sum += term(at);
      }
    });
    return sum;
  }
};

/// Corners, a repeated point, part of a row, part of a line along z and scattered cells.
std::vector<int3> random_points(int3 size, random_choices& random) {
  const auto any = [&] { return nth_cell(random.from_to(0, count_of(size) - 1), size); };
  std::vector<int3> cells{{size.x - 1, size.y - 1, size.z - 1}, {}, {size.x - 1, 0, 0}, {}};
  const int3 crossing = any();
  for (int x = size.x - 1; x > size.x / 3; --x) cells.push_back({x, crossing.y, crossing.z});
  for (int z = size.z - 1; z > size.z / 3; --z) cells.push_back({crossing.x, crossing.y, z});
  for (int k = 0; k < 9; ++k) cells.push_back(any());
  return cells;
}

template <int Rank>
onchip::points points_of(const std::vector<int3>& cells, cudaStream_t stream) {
  if (Rank == 3) return {cells, stream};
  std::vector<int2> flat(cells.size());
  for (std::size_t k = 0; k < cells.size(); ++k) flat[k] = {cells[k].x, cells[k].y};
  return {flat, stream};
}

/// A run with a source whose signals end early, a receiver, and two observers.
struct monitored_shot {
  static constexpr unsigned first_step = 3;
  static constexpr int signal_rows = 7;

  unsigned steps;
  std::vector<int3> sources;
  std::vector<int3> receivers;
  std::vector<byte> signals;
  std::vector<double> traces;
  std::vector<unsigned> sums{0, 0};

  /// Advances the model, and notes what the monitors must see.
  template <class Model>
  monitored_shot(Model& model, unsigned count, random_choices& random)
      : steps(count),
        sources(random_points(model.b.size, random)),
        receivers(random_points(model.c.size, random)),
        signals(random_cells<byte>(static_cast<int>(sources.size()), signal_rows)),
        traces(first_step * receivers.size()) {
    for (unsigned step = first_step; step < first_step + steps; ++step) {
      model.step(step);
      for (std::size_t k = 0; k < sources.size() && step < signal_rows; ++k) {
        byte& cell = model.b.at(sources[k]);
        cell = static_cast<byte>(cell + signals[step * sources.size() + k]);
      }
      for (const int3 point : receivers) traces.push_back(model.c.read(point));
      const auto seen_from = [&](int3 first, int depth) {
        const double sum = model.sum_over(first, depth, [&](int3 at) {
          return mix(at.x, at.y, at.z, step, model.a.read(at), model.b.read(at), model.c.read(at));
        });
        return static_cast<unsigned>(static_cast<unsigned long long>(sum));
      };
      if (step % 3 == 2) sums[0] += seen_from({}, model.domain.size.z);
      sums[1] += seen_from(model.corner(), 2);
    }
  }
};

template <class Model>
struct phases_plans : gpu_test, random_choices {
  using model = Model;
  static constexpr int rank = Model::rank;

  template <class Stencil>
  void expect_shot(Stencil& tested, const model& wanted, const monitored_shot& shot) {
    const onchip::points sources = points_of<rank>(shot.sources, stream);
    const onchip::points receivers = points_of<rank>(shot.receivers, stream);
    const device_array<byte> signals(shot.signals);
    const device_array<double> traces(std::vector<double>(shot.traces.size()));
    const device_array<unsigned> sums(std::vector{0U, 0U});
    const auto [x, y, z] = wanted.corner();
    const auto second = onchip::observe(hash_observer{sums.data() + 1});
    const auto goal = onchip::converged(onchip::residual(mixed_residual<model::z>{}), 0).every(4);
    tested.run_until(shot.steps, stream, goal.in(onchip::norm::l1),
                     onchip::observe(hash_observer{sums.data()}).every(3),
                     onchip::record<2>(receivers, field(traces.data(), receivers.size(),
                                                        monitored_shot::first_step + shot.steps)),
                     onchip::inject<1>(sources, field(signals.data(), sources.size(),
                                                      monitored_shot::signal_rows)),
                     rank == 3 ? second.within(x, y, z, 99, 99, 2) : second.within(x, y, 99, 99),
                     monitored_shot::first_step);
    const onchip::stencil_outcome outcome = tested.check();
    EXPECT_EQ(outcome.steps, shot.steps);
    const auto residual = [&, a = wanted.a.now(), b = wanted.b.now()](int3 at) {
      return std::abs(residual_of<model::z>(a.around(at), b.around(at), wanted.around.read(at)));
    };
    EXPECT_EQ(outcome.change, wanted.sum_over({}, wanted.domain.size.z, residual));
    wanted.expect_on_device();
    EXPECT_TRUE(same_bits(traces.read(), shot.traces, receivers.size()));
    EXPECT_EQ(sums.read(), shot.sums);
  }

  /// Gives the plane new memory.
  template <class Plane>
  void move_elsewhere(Plane& plane) {
    Plane other(plane.size, {}, false, *this);
    other.cells = plane.cells;
    plane = other;
  }
};

struct name_of_model {
  template <class Model>
  static std::string GetName(int index) {  // NOLINT(readability-identifier-naming)
    return index == 0 ? "field" : index == 1 ? "volume" : "repeats";
  }
};

using every_model =
    testing::Types<mixed_model<2, false>, mixed_model<3, false>, mixed_model<2, true>>;
TYPED_TEST_SUITE(phases_plans, every_model, name_of_model);

TYPED_TEST(phases_plans, every_plan_gives_the_models_fields_traces_and_norm) {
  int runs[4] = {};
  const auto trials = static_cast<int>(this->rank == 3      ? on_gpu_or_simulator(120, 22)
                                       : TypeParam::repeats ? on_gpu_or_simulator(64, 16)
                                                            : 32);
  for (int trial = 0; trial < trials && !this->HasFailure(); ++trial) {
    const typename TestFixture::model start(trial, *this);
    auto wanted = start;
    const monitored_shot shot(wanted, static_cast<unsigned>(this->from_to(1, 7)), *this);
    auto tested = start.make_stencil(this->stream);
    for (const auto method : every_method) {
      if (!this->take_a_random_plan(tested, method)) continue;
      SCOPED_TRACE(testing::Message()
                   << "trial " << trial << ": " << start.domain.describe() << ", " << shot.steps
                   << " steps, " << to_string(tested.plan()));
      start.upload();
      this->expect_shot(tested, wanted, shot);
      ++runs[static_cast<int>(method)];
    }
  }
  for (const auto method : every_method) {
    const int least = this->rank == 3 ? trials / 7 : trials * 3 / 8;
    EXPECT_GE(runs[static_cast<int>(method)], has_method(this->rank, method) ? least : 0);
  }
}

TYPED_TEST(phases_plans, apply_writes_one_step_elsewhere) {
  for (int trial = 0; trial < 9; ++trial) {
    const typename TestFixture::model start(trial, *this);
    auto wanted = start;
    wanted.step(9);
    this->move_elsewhere(wanted.a);
    this->move_elsewhere(wanted.b);
    this->move_elsewhere(wanted.c);
    auto tested = start.make_stencil(this->stream);
    tested.apply(wanted.fields(), this->stream, 9);
    EXPECT_EQ(tested.check().steps, 1);
    SCOPED_TRACE(start.domain.describe());
    wanted.expect_on_device();
    start.expect_on_device();
  }
}

struct staggered_plans : gpu_test, random_choices {};

/// Reads along y only, and takes the staggered field by value.
struct trade_cells {
  __device__ uint2 operator()(neighbourhood<unsigned> a, unsigned b) const {
    return {mix(a(0, 1), b), mix(a(0, 0), b, 1)};
  }
};

// The last column starts a patch or a tile, and stands in for the missing cell with its
// neighbour's.
TEST_F(staggered_plans, a_staggered_field_is_clamped_to_a_cell_of_another_thread) {
  constexpr side_kinds sides{boundary::clamped, boundary::clamped, boundary::clamped,
                             boundary::clamped};
  model_plane<unsigned, 2> a({33, 24, 1}, sides, false, *this);
  model_plane<unsigned, 2> b({32, 24, 1}, sides, false, *this);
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
        const auto old_a = a.now();
        const auto old_b = b.now();
        a.assign([&](int3 at) { return mix(old_a.around(at)(0, 1), old_b.read(at)); });
        b.assign([&](int3 at) { return mix(old_a.read(at), old_b.read(at), 1); });
      }
      EXPECT_TRUE(a.is_on_device()) << to_string(plan) << ", " << steps << " steps";
      EXPECT_TRUE(b.is_on_device());
    }
  }
}

}  // namespace
}  // namespace stencil_support
