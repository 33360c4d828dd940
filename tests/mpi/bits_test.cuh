// On random uneven slabs, with any boundaries, plans and steps between trades, the ranks together
// must give what one GPU does.
#pragma once

#include "mpi_support.cuh"

namespace stencil_support {

template <class Rank>
class slabs : public mpi_test {};
TYPED_TEST_SUITE(slabs, both_ranks, name_of_rank);

/// It reads a corner of the coefficients, and the two phases together reach one layer each way.
template <int Z>
struct look_back {
  __device__ unsigned char operator()(neighbourhood<unsigned> a, unsigned char b,
                                      neighbourhood<short> k) const {
    return static_cast<unsigned char>(
        mix(a(0, 0), a(-1, 0), a(0, -1), a(0, 0, -Z), b, k(0, -1), k(0, 0, -Z), a.y, a.z));
  }
};

template <int Z>
struct look_ahead {
  __device__ unsigned operator()(unsigned a, neighbourhood<unsigned char> b) const {
    return mix(a, b(0, 0), b(1, 0), b(0, 1), b(0, 0, Z), b.x, b.y, b.z, b.step);
  }
};

struct sum_of_hashes {
  unsigned* sum;

  __device__ void operator()(int x, int y, unsigned step, unsigned a, unsigned char b) const {
    (*this)(x, y, 0, step, a, b);
  }
  __device__ void operator()(int x, int y, int z, unsigned step, unsigned a,
                             unsigned char b) const {
    atomicAdd(sum, mix(x, y, z, step, a, b));
  }
};

/// A point in every layer, so some lie at each distance from each cut, and a few that repeat.
template <int Rank>
onchip::points points_in_all_layers(int3 size, random_choices& random, cudaStream_t stream) {
  std::vector<int3> cells;
  for (int layer = layers_of<Rank>(size) - 1; layer >= 0; --layer) {
    int3 cell{random.from_to(0, size.x - 1), random.from_to(0, size.y - 1), 0};
    layers_of<Rank>(cell) = layer;
    cells.insert(cells.end(), layer % 7 == 0 ? 2 : 1, cell);
  }
  if constexpr (Rank == 3) return {cells, stream};
  std::vector<int2> flat;
  flat.reserve(cells.size());
  for (const int3 cell : cells) flat.push_back({cell.x, cell.y});
  return {flat, stream};
}

template <int Rank>
auto random_observer(unsigned* sum, int3 size, random_choices random) {
  const auto all = onchip::observe(sum_of_hashes{sum}).every(random.from_to(1, 2));
  const int first = random.from_to(0, layers_of<Rank>(size) - 1);
  const int count = random.from_to(1, layers_of<Rank>(size));
  if (random.from_to(0, 1) == 0) return all;
  return Rank == 3 ? all.within(0, 0, first, 99, 99, count) : all.within(0, first, 99, count);
}

template <int Rank>
void expect_as_on_one_gpu(mpi_test& test, const random_split& split,
                          const random_domain<Rank>& domain, bool is_staggered) {
  using value = onchip::field_values<unsigned, unsigned char>;
  random_choices& shared = test.random;
  cudaStream_t stream = cudaStreamPerThread;
  SCOPED_TRACE(domain.describe());
  int3 shorter = domain.size;
  if (is_staggered) --layers_of<Rank>(shorter);
  const split_array<unsigned, Rank> a(domain.size, split, shared, test.own_random);
  const split_array<unsigned char, Rank> b(shorter, split, shared, test.own_random);
  const split_array<short, Rank> k(domain.size, split, shared, test.own_random);
  const auto edges = domain.template edges<value>([](std::size_t side) {
    return value{static_cast<unsigned>(side + 5), static_cast<unsigned char>(side + 50)};
  });
  const auto back = [](auto coefficients) {
    return onchip::phase(onchip::writes<1>, onchip::backward<1>, look_back<dz<Rank>>{},
                         coefficients);
  };
  const auto ahead = onchip::phase(onchip::writes<0>, onchip::forward<1>, look_ahead<dz<Rank>>{});
  onchip::stencil one(onchip::fields(a.whole(), b.whole()), edges, stream, back(k.whole()), ahead);
  onchip::mpi::stencil all(MPI_COMM_WORLD, onchip::fields(a.slab(), b.slab()), edges, stream,
                           back(k.slab()), ahead);
  EXPECT_EQ(all.offset(), split.begin());

  constexpr int most_steps = 24;
  const device_array<unsigned> sums(std::vector<unsigned>(2));
  int first = shared.from_to(0, 3);
  for (int run = 0; run < 2; ++run) {
    if (run == 0 || shared.from_to(0, 1) == 0)
      vary_plan(all, split.thinnest() - 3, shared, test.own_random);
    const onchip::points guns = points_in_all_layers<Rank>(domain.size, shared, stream);
    const onchip::points line = points_in_all_layers<Rank>(shorter, shared, stream);
    const device_array<unsigned> signals(random_cells<unsigned>(static_cast<int>(guns.size()), 12));
    const auto source = onchip::inject<0>(guns, onchip::field(signals.data(), guns.size(), 12));
    const device_array<unsigned char> wanted(
        random_cells<unsigned char>(static_cast<int>(line.size()), most_steps));
    const device_array<unsigned char> traces(wanted.read());
    const int steps = shared.from_to(1, 10);
    const auto take_steps = [&](auto& stencil, int count, unsigned char* samples, unsigned* sum) {
      stencil.run(count, stream, source,
                  onchip::record<1>(line, onchip::field(samples, line.size(), most_steps)),
                  random_observer<Rank>(sum, domain.size, shared), first);
      EXPECT_EQ(stencil.check().steps, count);
    };
    take_steps(one, steps, wanted.data(), sums.data());
    take_steps(all, 0, traces.data(), nullptr);  // uploading its points would end the delay
    test.delay();
    take_steps(all, steps, traces.data(), sums.data() + 1);
    EXPECT_EQ(traces.read(), wanted.read());
    first += steps;
  }
  EXPECT_TRUE(a.agree());
  EXPECT_TRUE(b.agree());
  unsigned observed = sums.read()[1];
  MPI_Allreduce(MPI_IN_PLACE, &observed, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(observed, sums.read()[0]);
}

TYPED_TEST(slabs, give_the_fields_traces_and_observations_of_one_gpu) {
  constexpr int rank = TypeParam::value;
  for (int trial = 0; trial < static_cast<int>(repetitions(192, rank == 3 ? 4 : 6)); ++trial) {
    this->alternate_transport(trial + trial / 4 + rank_count());
    const random_split split(4, trial % 3 == 1 ? 7 : rank == 3 ? 12 : 24, this->random);
    const random_domain<rank> domain = domain_for<rank>(trial, split, this->random);
    const bool wraps = domain.sides[2 * rank - 1] == boundary::periodic;
    expect_as_on_one_gpu(*this, split, domain, !wraps && this->random.from_to(0, 1) == 0);
  }
}

// The last layer then reads three layers back, where a step reaches only one.
TYPED_TEST(slabs, may_be_thin_where_a_staggered_field_ends_at_a_mirror) {
  constexpr int rank = TypeParam::value;
  if (rank_count() == 1) GTEST_SKIP() << "it takes a cut";
  for (int thickness = 3; thickness <= 5; ++thickness) {
    const random_split split(thickness, thickness, this->random);
    random_domain<rank> domain = domain_for<rank>(7, split, this->random);
    domain.sides[2 * rank - 1] = boundary::mirrored;
    EXPECT_THAT(
        message_of([&] { expect_as_on_one_gpu(*this, split, domain, true); }),
        HasSubstr(thickness == 3 ? "Its thickness is 2, and must be 3" : "nothing was thrown"));
  }
}

// The ghosts hold all that a step's repeats reach.
TYPED_TEST(slabs, repeat_a_phase_as_one_gpu_does) {
  constexpr int rank = TypeParam::value;
  const random_split split(7, 12, this->random);
  const random_domain<rank> domain = domain_for<rank>(7, split, this->random);
  const split_array<unsigned, rank> u(domain.size, split, this->random, this->own_random);
  const auto edges = domain.template edges<unsigned>([](std::size_t /*side*/) { return 3U; });
  const auto sweep =
      onchip::phase(onchip::writes<0>, onchip::star<1>, scramble<unsigned, 1, false, rank>{});
  const auto make = [&](int count) {
    return onchip::mpi::stencil(MPI_COMM_WORLD, u.slab(), edges, this->stream,
                                onchip::repeat(count, sweep));
  };
  onchip::stencil one(u.whole(), edges, this->stream, onchip::repeat(3, sweep));
  one.run(5, this->stream);
  one.check();
  make(3).run(5, this->stream);
  EXPECT_TRUE(u.agree());
  const bool is_first = split.begin() == 0;
  EXPECT_THAT(message_of([&] { make(is_first ? 0 : 3); }), HasSubstr("count of a repeat is 0"));
  if (rank_count() == 1) return;
  EXPECT_THAT(message_of([&] { make(is_first ? 2 : 3); }), HasSubstr("counts of the repeats"));
  EXPECT_THAT(message_of([&] { make(13); }), HasSubstr("thinner than its ghost layers"));
}

struct change_of_cell {
  __device__ float operator()(float before, float after) const { return after - before; }
};

template <int Z>
struct curvature {
  __device__ float operator()(neighbourhood<float> u) const {
    return u(0, -2) + u(0, 2) + u(0, 0, -2 * Z) + u(0, 0, 2 * Z) - 4 * u(0, 0) +
           static_cast<float>(u.y + u.z);
  }
};

TYPED_TEST(slabs, stop_at_the_step_and_with_the_norm_of_one_gpu) {
  constexpr int rank = TypeParam::value;
  random_choices& shared = this->random;
  int early_stops = 0;
  for (int trial = 0; trial < static_cast<int>(repetitions(48, rank == 3 ? 3 : 4)); ++trial) {
    this->alternate_transport(trial + trial / 4 + rank_count());
    const random_split split(5, static_cast<int>(on_gpu_or_simulator(40, rank == 3 ? 12 : 24)),
                             shared);
    const random_domain<rank> domain = domain_for<rank>(trial, split, shared);
    SCOPED_TRACE(domain.describe());
    const split_array<float, rank> u(domain.size, split, shared, this->own_random);
    const auto edges =
        domain.template edges<float>([](std::size_t side) { return static_cast<float>(side); });
    onchip::stencil one(u.whole(), onchip::star<2>, edges, this->stream, smooth<2, rank>{});
    onchip::mpi::stencil all(MPI_COMM_WORLD, u.slab(), onchip::star<2>, edges, this->stream,
                             smooth<2, rank>{});
    vary_plan(all, (split.thinnest() - 3) / 2, shared, this->own_random);
    const auto goal = onchip::converged(change_of_cell{}, trial % 5 == 0 ? 0 : 0.15)
                          .every(shared.from_to(1, 5))
                          .in(static_cast<onchip::norm>(trial % 3))
                          .relative_to(onchip::residual(curvature<dz<rank>>{}));
    one.run_until(7, this->stream, goal, 3);
    const onchip::stencil_outcome wanted = one.check();
    all.run_until(0, this->stream, goal);  // widening the ghosts would end the delay
    this->delay();
    all.run_until(7, this->stream, goal, 3);
    EXPECT_EQ(all.check().steps, wanted.steps);
    EXPECT_EQ(all.check().converged, wanted.converged);
    EXPECT_EQ(all.check().change, wanted.change);
    EXPECT_TRUE(u.agree());
    early_stops += wanted.steps < 7 ? 1 : 0;
  }
  EXPECT_GT(early_stops, 0);
}

using two_planes = cuda::std::array<float, 2>;

/// No step reaches across a cut. It reads its own row of a field that is never written.
struct along_rows {
  __device__ two_planes operator()(cuda::std::array<neighbourhood<float>, 2> f,
                                   neighbourhood<float> k) const {
    return {0.5F * (f[1](1, 0) + k(1, 0)), fmaf(0.25F, f[0](0, 0), static_cast<float>(k.y))};
  }
};

struct change_of_planes {
  __device__ float operator()(two_planes before, float /*k*/, two_planes after, float /*k*/) const {
    return after[0] - before[0];
  }
};

class rows : public mpi_test {};

// The communicator has the ranks in reverse order.
TEST_F(rows, run_planes_to_a_tolerance_with_receivers_on_any_communicator) {
  const int size = rank_count();
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, size - my_rank(), &reversed);
  const int top = 3 * (size - 1 - my_rank());
  const device_array<float> whole(random_cells<float>(8, 9 * size));
  const device_array<float> own(whole.read());
  const auto fields_in = [&](float* cells, int first, int height) {
    const auto plane = [&](int k) { return cells + 8L * (3 * size * k + first); };
    return onchip::fields(onchip::planes(std::array{onchip::field(plane(0), 8, height),
                                                    onchip::field(plane(1), 8, height)}),
                          onchip::field<const float>(plane(2), 8, height));
  };
  onchip::stencil one(fields_in(whole.data(), 0, 3 * size), onchip::towards<1, 0>,
                      boundary::periodic, stream, along_rows{});
  onchip::mpi::stencil all(reversed, fields_in(own.data(), top, 3), onchip::towards<1, 0>,
                           boundary::periodic, stream, along_rows{});
  MPI_Comm_free(&reversed);
  EXPECT_EQ(all.offset(), top);

  const onchip::points line = points_in_all_layers<2>({8, 3 * size, 1}, random, stream);
  const auto traces_of = [&](auto& stencil) {
    const device_array<float> traces(
        std::vector<float>(40 * static_cast<std::size_t>(line.size())));
    stencil.run_until(40, stream, onchip::converged(change_of_planes{}, 0.01).every(3),
                      onchip::record<0, 1>(line, onchip::field(traces.data(), line.size(), 40)));
    return traces.read();
  };
  EXPECT_EQ(traces_of(all), traces_of(one));
  EXPECT_TRUE(all.check().converged);
  EXPECT_EQ(all.check().change, one.check().change);
  const auto first = static_cast<std::size_t>(top) * 8;
  EXPECT_EQ(own.read(first, 24), whole.read(first, 24));

  if (size == 1) return;
  const device_array<float> traces(1);
  const auto run = [&](double tolerance, int y) {
    const onchip::points point({{0, y}}, stream);
    all.run_until(1, stream, onchip::converged(change_of_planes{}, tolerance),
                  onchip::record<0, 1>(point, onchip::field(traces.data(), 1, 1)));
  };
  EXPECT_THAT(message_of([&] { run(my_rank(), 0); }), HasSubstr("on the convergence criterion"));
  EXPECT_THAT(message_of([&] { run(0, my_rank()); }), HasSubstr("points and signals are global"));
  EXPECT_THAT(message_of([&] { run(0, -top); }), HasSubstr("is outside its field"));
  EXPECT_THAT(message_of([&] {
                const auto longer = onchip::field(own.data(), 8, 3);
                onchip::mpi::stencil(MPI_COMM_WORLD,
                                     onchip::fields(onchip::planes<2>(longer),
                                                    onchip::field<const float>(whole.data(), 8, 2)),
                                     onchip::towards<1, 0>, boundary::fixed, stream, along_rows{});
              }),
              HasSubstr("on rank 0: the arrays of a slab differ in thickness"));
}

}  // namespace stencil_support
