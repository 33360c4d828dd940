// Tests onchip together with the user's own `extern __shared__` array and `<<<>>>` launches.
#include "support.cuh"

namespace {

using coexistence = gpu_test;

constexpr unsigned own_floats = 250;  // 1,000 bytes

__shared__ onchip::staged<unsigned, own_floats> by_name;

struct beside_own_array {
  template <class Table, class Carved>
  __device__ void operator()(Table table, Carved carved, const unsigned* values,
                             unsigned* out) const {
    by_name.load(values);
    extern __shared__ float smem[];  // NOLINT(readability-redundant-declaration)
    const auto [shorts, doubles, lines] = carved;
    const unsigned me = threadIdx.x;
    smem[me] = 1;
    shorts[me] = 20;
    doubles[me] = 300;
    lines[me].w = 4000;
    __syncthreads();
    const unsigned other = own_floats - 1 - me;
    out[other] =
        table[other] + by_name[other] + lines[other].w +
        static_cast<unsigned>(smem[other] + static_cast<float>(shorts[other]) + doubles[other]);
  }
};

using three_arrays = onchip::layout<short, double, uint4>;

template <class Placed>
__global__ void own_kernel(const __grid_constant__ Placed placed, three_arrays arrays,
                           const unsigned* values, unsigned* out) {
  constexpr unsigned own_bytes = own_floats * sizeof(float);
  beside_own_array{}(placed.load(own_bytes), arrays.carve(placed.shared_bytes(own_bytes)), values,
                     out);
}

TEST_F(coexistence, tables_and_a_layout_leave_the_users_bytes_alone) {
  const std::vector<unsigned> values = random_words(own_floats, 1);
  std::vector<unsigned> expected = values;
  for (unsigned& sum : expected) sum += sum + 4321;
  const onchip::table<unsigned, own_floats> table(values, stream);
  const three_arrays arrays{onchip::array<short>(own_floats), onchip::array<double>(own_floats),
                            onchip::array<uint4>(own_floats)};
  for_every_place([&](auto where) {
    const auto placed = table.in<decltype(where)>();
    const device_array<unsigned> out(own_floats);
    onchip::launch({1, own_floats, stream, 1000}, beside_own_array{}, placed, arrays, table.data(),
                   out.data());
    EXPECT_EQ(out.read(), expected);

    out.poison();
    own_kernel<<<1, own_floats, arrays.shared_bytes(placed.shared_bytes(1000)), stream>>>(
        placed, arrays, table.data(), out.data());
    EXPECT_EQ(out.read(), expected);
  });
}

template <class Placed>
__global__ void copy_in_own_kernel(const __grid_constant__ Placed placed, unsigned* out) {
  copy_table{}(placed.load(), out);
}

TEST_F(coexistence, tune_and_visit_work_on_a_launch_with_chevrons) {
  const std::vector<unsigned> values = random_words(15'000, 2);  // staged only after an opt-in
  const onchip::table<unsigned> table(values, stream);
  const device_array<unsigned> out(values.size());
  const auto run = [&](auto placed) {
    const auto kernel = copy_in_own_kernel<decltype(placed)>;
    onchip::allow_shared(kernel, placed.shared_bytes());
    kernel<<<1, 256, placed.shared_bytes(), stream>>>(placed, out.data());
  };
  const auto report = onchip::tune(table, stream, run, onchip::repeatable);
  for (const auto& result : report.results()) {
    ASSERT_EQ(result.ran(), result.name != "replicated") << result.why_not;
    if (!result.ran()) continue;
    out.poison();
    table.visit(result.name, stream, run);
    EXPECT_EQ(out.read(), values) << result.name;
  }
}

struct alignas(256) page {
  unsigned first;
};

__global__ void carves_an_aligned_type(onchip::layout<page> arrays, unsigned* out) {
  const auto [pages] = arrays.carve();
  pages[0].first = 1;
  __syncthreads();
  *out = pages[threadIdx.x].first;
}

__global__ void unrelated(float* out) {
  __shared__ volatile float fixed[4];
  extern __shared__ float smem[];
  fixed[threadIdx.x] = smem[threadIdx.x] = 1;
  __syncthreads();
  *out = fixed[0] + smem[0];
}

TEST_F(coexistence, an_aligned_array_does_not_pad_the_other_kernels_of_its_file) {
  EXPECT_EQ(onchip::budget(carves_an_aligned_type).static_bytes(), 0);
  EXPECT_EQ(onchip::budget(unrelated).static_bytes(), 16);
}

}  // namespace
