// Properties of fields with planes and a shape for each, and of phases that work in place.
#include "stencil/host_model.cuh"

namespace stencil_support {
namespace {

using onchip::towards;
using triple = cuda::std::array<unsigned, 3>;

template <int Z, class Planes, class Constant>
__host__ __device__ triple drifted(const Planes& f, Constant k) {
  const unsigned all = mix(f[0](-2, 0), f[1](1, -1, Z), f[2](0, 0, -Z), k(0, 1));
  return {mix(all, f[0](-1, 0)), mix(all, f[1](1, 0), f[1](0, -1)), mix(all, f[1](0, 0))};
}

template <int Z>
struct drift {
  __device__ triple operator()(neighbourhood<short> k,
                               const cuda::std::array<neighbourhood<unsigned>, 3>& f) const {
    return drifted<Z>(f, k);
  }
};

template <int Z, class Cells>
__host__ __device__ unsigned leapt(unsigned own, Cells other, int side) {
  return mix(own, other(0, 0), other(side, 0), other(0, side), other(0, 0, Z * side));
}

template <int Z>
struct leap_first {
  __device__ unsigned operator()(unsigned a, neighbourhood<unsigned> b) const {
    return leapt<Z>(a, b, 1);
  }
};

template <int Z>
struct leap_second {
  __device__ unsigned operator()(neighbourhood<unsigned> a, unsigned b) const {
    return leapt<Z>(b, a, -1);
  }
};

template <class RankConstant>
struct planes_plans : gpu_test, random_choices {
  static constexpr int rank = RankConstant::value;
  static constexpr int z = dz<rank>;
  using plane = model_plane<unsigned, rank>;

  plane plane_in(const random_domain<rank>& domain) {
    return {domain.size, domain.sides, false, *this};
  }

  /// Runs under a random plan of each method, and counts the tiled ones.
  template <class Stencil, class Planes>
  void expect_run(Stencil& tested, int steps, const Planes& start, const Planes& wanted) {
    for (const auto method : every_method) {
      if (!take_a_random_plan(tested, method)) continue;
      for (const plane& one : start) one.upload();
      tested.run(steps, stream);
      EXPECT_EQ(tested.check().steps, steps);
      for (const plane& one : wanted) {
        EXPECT_TRUE(one.is_on_device()) << steps << " steps, " << to_string(tested.plan());
      }
      tiled_runs += method == stencil_method::per_step ? 0 : 1;
    }
  }

  void expect_drift(const random_domain<rank>& domain) {
    const model_plane<short, rank> k(domain.size, domain.sides, false, *this);
    const std::array start{plane_in(domain), plane_in(domain), plane_in(domain)};
    std::array wanted = start;
    const int steps = from_to(1, rank == 3 ? 9 : 20);
    for (int step = 0; step < steps; ++step) {
      const std::array f{wanted[0].now(), wanted[1].now(), wanted[2].now()};
      for_each_cell(domain.size, [&, constant = k.now()](int3 at) {
        const triple next =
            drifted<z>(cuda::std::array{f[0].around(at), f[1].around(at), f[2].around(at)},
                       constant.around(at));
        for (std::size_t q = 0; q < 3; ++q) wanted[q].at(at) = next[q];
      });
    }
    using value = onchip::field_values<short, triple>;
    onchip::stencil tested(
        onchip::fields(k.template on_device<const short>(),
                       onchip::planes(std::array{start[0].on_device(), start[1].on_device(),
                                                 start[2].on_device()})),
        onchip::shapes(towards<0, 1>, towards<-2, 0>, towards<1, -1, z>, towards<0, 0, -z>),
        domain.template edges<value>([&](std::size_t side) {
          return value{k.fixed[side],
                       {start[0].fixed[side], start[1].fixed[side], start[2].fixed[side]}};
        }),
        stream, drift<z>{});
    expect_run(tested, steps, start, wanted);
  }

  void expect_leapfrog(const random_domain<rank>& domain) {
    const std::array start{plane_in(domain), plane_in(domain)};
    std::array wanted = start;
    plane& a = wanted[0];
    plane& b = wanted[1];
    const int steps = from_to(1, 12);
    for (int step = 0; step < steps; ++step) {
      a.assign([&, other = b.now()](int3 at) { return leapt<z>(a.at(at), other.around(at), 1); });
      b.assign([&, other = a.now()](int3 at) { return leapt<z>(b.at(at), other.around(at), -1); });
    }
    using value = onchip::field_values<unsigned, unsigned>;
    onchip::stencil tested(onchip::fields(a.on_device(), b.on_device()),
                           domain.template edges<value>([&](std::size_t side) {
                             return value{a.fixed[side], b.fixed[side]};
                           }),
                           stream,
                           onchip::phase(onchip::writes<0>, onchip::forward<1>, leap_first<z>{}),
                           onchip::phase(onchip::writes<1>, onchip::backward<1>, leap_second<z>{}));
    expect_run(tested, steps, start, wanted);
  }

  void try_random_domains(void (planes_plans::*expect)(const random_domain<rank>&)) {
    for (int trial = 0; trial < 20 && !HasFailure(); ++trial) {
      const random_domain<rank> domain(trial, *this);
      SCOPED_TRACE(domain.describe());
      (this->*expect)(domain);
    }
    EXPECT_GE(tiled_runs, rank == 3 ? 5 : 20);
  }

  int tiled_runs = 0;
};

TYPED_TEST_SUITE(planes_plans, both_ranks, name_of_rank);

TYPED_TEST(planes_plans, each_plane_is_read_in_its_own_direction) {
  this->try_random_domains(&TestFixture::expect_drift);
}

TYPED_TEST(planes_plans, phases_leapfrog) {
  this->try_random_domains(&TestFixture::expect_leapfrog);
}

}  // namespace
}  // namespace stencil_support
