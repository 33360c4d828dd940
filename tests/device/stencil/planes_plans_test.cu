// Properties of fields with planes and a shape for each, and of phases that work in place.
#include "stencil/host_model.cuh"

namespace stencil_support {
namespace {

using onchip::towards;
using triple = cuda::std::array<unsigned, 3>;

template <class Planes, class Constant>
__host__ __device__ triple drifted(const Planes& f, Constant k) {
  const unsigned all = mix(f[0](-2, 0), f[1](1, -1), f[2](0, 0), k(0, 1));
  return {mix(all, f[0](-1, 0)), mix(all, f[1](1, 0), f[1](0, -1)), mix(all, f[1](0, 0))};
}

struct drift {
  __device__ triple operator()(neighbourhood<short> k,
                               const cuda::std::array<neighbourhood<unsigned>, 3>& f) const {
    return drifted(f, k);
  }
};

template <class Cells>
__host__ __device__ unsigned leapt(unsigned own, Cells other, int side) {
  return mix(own, other(0, 0), other(side, 0), other(0, side));
}

struct leap_first {
  __device__ unsigned operator()(unsigned a, neighbourhood<unsigned> b) const {
    return leapt(a, b, 1);
  }
};

struct leap_second {
  __device__ unsigned operator()(neighbourhood<unsigned> a, unsigned b) const {
    return leapt(b, a, -1);
  }
};

struct planes_plans : gpu_test, random_choices {
  using plane = model_plane<unsigned>;

  plane plane_in(const random_domain& domain) {
    return {domain.width, domain.height, domain.sides, false, *this};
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

  int tiled_runs = 0;
};

TEST_F(planes_plans, each_plane_is_read_in_its_own_direction) {
  for (int trial = 0; trial < 20 && !HasFailure(); ++trial) {
    const random_domain domain(trial, *this);
    SCOPED_TRACE(domain.describe());
    const model_plane<short> k(domain.width, domain.height, domain.sides, false, *this);
    const std::array start{plane_in(domain), plane_in(domain), plane_in(domain)};
    std::array wanted = start;
    const int steps = from_to(1, 20);
    for (int step = 0; step < steps; ++step) {
      const auto next = [&, f = wanted](int x, int y) {
        return drifted(cuda::std::array{f[0].around(x, y), f[1].around(x, y), f[2].around(x, y)},
                       k.around(x, y));
      };
      for (std::size_t q = 0; q < 3; ++q) {
        wanted[q].assign([&](int x, int y) { return next(x, y)[q]; });
      }
    }
    using value = onchip::field_values<short, triple>;
    onchip::stencil tested(
        onchip::fields(onchip::field<const short>(k.on_device()),
                       onchip::planes(std::array{start[0].on_device(), start[1].on_device(),
                                                 start[2].on_device()})),
        onchip::shapes(towards<0, 1>, towards<-2, 0>, towards<1, -1>, towards<0, 0>),
        domain.edges<value>([&](std::size_t side) {
          return value{k.fixed[side],
                       {start[0].fixed[side], start[1].fixed[side], start[2].fixed[side]}};
        }),
        stream, drift{});
    expect_run(tested, steps, start, wanted);
  }
  EXPECT_GE(tiled_runs, 20);
}

TEST_F(planes_plans, phases_leapfrog) {
  for (int trial = 0; trial < 20 && !HasFailure(); ++trial) {
    const random_domain domain(trial, *this);
    SCOPED_TRACE(domain.describe());
    const std::array start{plane_in(domain), plane_in(domain)};
    std::array wanted = start;
    plane& a = wanted[0];
    plane& b = wanted[1];
    const int steps = from_to(1, 12);
    for (int step = 0; step < steps; ++step) {
      a.assign([&](int x, int y) { return leapt(a.read(x, y), b.around(x, y), 1); });
      b.assign([&](int x, int y) { return leapt(b.read(x, y), a.around(x, y), -1); });
    }
    using value = onchip::field_values<unsigned, unsigned>;
    onchip::stencil tested(
        onchip::fields(a.on_device(), b.on_device()),
        domain.edges<value>([&](std::size_t side) { return value{a.fixed[side], b.fixed[side]}; }),
        stream, onchip::phase(onchip::writes<0>, onchip::forward<1>, leap_first{}),
        onchip::phase(onchip::writes<1>, onchip::backward<1>, leap_second{}));
    expect_run(tested, steps, start, wanted);
  }
  EXPECT_GE(tiled_runs, 20);
}

}  // namespace
}  // namespace stencil_support
