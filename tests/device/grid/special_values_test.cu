// Messages carry any bit pattern: no value is a sentinel. This file is also built with
// --use_fast_math.
#include "chain/chain_support.cuh"

#ifndef ONCHIP_VALUES_SUITE
#define ONCHIP_VALUES_SUITE special_values
#endif

namespace {

class ONCHIP_VALUES_SUITE : public gpu_test {};

struct held {
  float value;
  bool present;
};

/// Block 0's first element goes east to the second, and through two reductions to the others.
struct pass_around {
  __device__ void operator()(onchip::grid& grid, span<float> values) const {
    using onchip::side;
    grid.exchange(onchip::trade<side::east>(values.first(1), values.first(0)),
                  onchip::trade<side::west>(values.first(0), values.subspan(1, 1)));
    const bool has_it = blockIdx.x == 0 && threadIdx.x == 35;
    const held found = grid.reduce(held{has_it ? values[0] : 1, has_it},
                                   [](held a, held b) { return a.present ? a : b; });
    const float total = grid.sum(has_it ? values[0] : -0.F);
    if (threadIdx.x != 0) return;
    values[2] = found.value;
    values[3] = total;
  }
};

/// Both zeros, subnormals, infinity, quiet and signalling NaNs, all ones, and a valid message tag.
constexpr unsigned special_bits[] = {0x0U,        0x80000000U, 0x1U,
                                     0x807fffffU, 0x7f800000U, 0x7fc00000U,
                                     0x7f800001U, 0xffffffffU, 0x00090004U};

TEST_F(ONCHIP_VALUES_SUITE, pass_through_exchanges_and_reductions) {
  onchip::state tiles({2, 40, stream}, onchip::array<float>(4));
  for (const unsigned bits : special_bits) {
    std::vector<float> values(8, 1);
    std::memcpy(values.data(), &bits, sizeof bits);
    tiles.write(values, stream);
    onchip::chain(tiles, stream, pass_around{});
    values = tiles.read(1, stream);
    unsigned got[4];
    std::memcpy(got, values.data(), sizeof got);
    EXPECT_EQ(got[1], bits);
    EXPECT_EQ(got[2], bits);
    // An addition may change a NaN's payload, and with fast math flush a subnormal.
    const unsigned magnitude = bits & 0x7fffffff;
    if (magnitude > 0x7f800000) {
      EXPECT_GT(got[3] & 0x7fffffff, 0x7f800000);
    } else {
      EXPECT_THAT(got[3], testing::AnyOf(bits, magnitude < 0x800000 ? bits - magnitude : bits));
    }
  }
}

struct drift_west {
  __device__ float operator()(onchip::neighbourhood<float> u) const { return u(1, 0); }
};

TEST_F(ONCHIP_VALUES_SUITE, pass_through_the_halos_of_a_stencil) {
  using method = onchip::stencil_method;
  constexpr unsigned width = 36;
  constexpr unsigned steps = 29;
  std::vector<unsigned> start(std::size_t{width} * 14);
  std::vector<unsigned> wanted(start.size());
  for (unsigned k = 0; k < start.size(); ++k) {
    start[k] = special_bits[k % std::size(special_bits)];
    wanted[k] = special_bits[(k + steps) % std::size(special_bits)];
  }
  const onchip::stencil_plan tried[] = {
      {method::overlapped, 8, 8, 3, 3, 3}, {method::per_step}, {method::streamed, 8, 8, 2, 2, 4}};
  for (const auto& plan : tried) {
    const device_array<unsigned> cells(start);
    onchip::stencil drift(onchip::field(reinterpret_cast<float*>(cells.data()), width, 14),
                          onchip::star<1>, onchip::boundary::periodic, stream, drift_west{});
    drift.set_plan(plan);
    drift.run(steps, stream);
    drift.check();
    EXPECT_EQ(cells.read(), wanted) << to_string(plan);
  }
}

}  // namespace
