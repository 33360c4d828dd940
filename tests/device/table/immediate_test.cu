// `immediate`: the same entries whether or not the index is known when compiling.
#include "permutation.cuh"
#include "support.cuh"

namespace {

using immediate = gpu_test;

__global__ void permute(unsigned* data) { permute_registers(data, data); }

TEST_F(immediate, permutes_registers) {
  const std::vector<unsigned> values = random_words(64, 1);
  const device_array<unsigned> data(values);
  ASSERT_EQ(launch_own(permute, 1, 1, 0, stream, data.data()), cudaSuccess);
  const std::vector<unsigned> found = data.read();
  for (unsigned i = 0; i < 64; ++i) EXPECT_EQ(found[i], values[(i * 37 + 11) % 64]);
}

struct root_and_square {
  int root;
  double square;
};

struct squares {
  static constexpr int size = 100;
  constexpr root_and_square operator()(unsigned i) const {
    return {static_cast<int>(i), 1.0 * i * i};
  }
};

template <class Placed>
__global__ void load_like_any_table(const __grid_constant__ Placed placed, root_and_square* out) {
  copy_table{}(placed.load(), out);
}

__global__ void stage_squares(root_and_square* out) {
  __shared__ onchip::staged<root_and_square, 100, place::replicated<>> table;
  table.load(onchip::immediate<squares>::data());
  out[threadIdx.x] = table[threadIdx.x];
}

TEST_F(immediate, goes_wherever_a_placed_table_goes_and_can_be_staged) {
  constexpr onchip::immediate<squares> table;
  static_assert(table.shared_bytes(40) == 40);
  EXPECT_EQ(table[7].square, 49);
  const device_array<root_and_square> out(300);
  onchip::launch({1, 32, stream}, copy_table{}, table, out.data());
  ASSERT_EQ(launch_own(load_like_any_table<onchip::immediate<squares>>, 1, 32, table.shared_bytes(),
                       stream, table, out.data() + 100),
            cudaSuccess);
  ASSERT_EQ(launch_own(stage_squares, 1, 100, 0, stream, out.data() + 200), cudaSuccess);
  const std::vector<root_and_square> found = out.read();
  for (unsigned i = 0; i < 300; ++i) {
    EXPECT_THAT(found[i], testing::FieldsAre(i % 100, i % 100 * (i % 100)));
  }
}

}  // namespace
