// With ONCHIP_CHECK_BOUNDS, a bad access ends the kernel. That spoils the context, so each runs in
// a process of its own.
#define ONCHIP_CHECK_BOUNDS
#include <unistd.h>

#include "support.cuh"

namespace {

// A type of this file alone, so that no checked function shares its name with an unchecked one.
struct entry {
  unsigned value;
};

class bounds_check : public gpu_test {
 protected:
  bounds_check() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  template <class Launch>
  [[noreturn]] static void exit_with_its_outcome(Launch launch) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // a kernel prints to standard output
    launch();
    std::exit(cudaDeviceSynchronize() == cudaSuccess ? 0 : 1);
  }
};

struct read_one {
  template <class Table>
  __device__ void operator()(Table table, long long index, unsigned* out) const {
    *out = table[index].value;
  }
};

TEST_F(bounds_check, catches_an_index_outside_the_table) {
  const onchip::table<entry, 2> table(std::vector<entry>{{5}, {6}}, stream);
  const device_array<unsigned> out(1);
  const auto read = [&](long long index) {
    onchip::launch({1, 1, stream}, read_one{}, table.in<place::shared>(), index, out.data());
  };
  read(1);
  EXPECT_EQ(out.read()[0], 6);
  for (const long long index : {2LL, 1LL << 32}) {
    EXPECT_EXIT(exit_with_its_outcome([&] { read(index); }), testing::ExitedWithCode(1),
                "an index is outside its table");
  }
}

__global__ void read_row(const entry* values, int column, unsigned* out) {
  __shared__ onchip::staged<entry[2], 2> rows;
  rows.load(values);
  *out = rows[0][column].value;
}

TEST_F(bounds_check, catches_an_index_outside_its_row_of_a_staged_table) {
  const device_array<entry> values(std::vector<entry>{{1}, {2}, {3}, {4}});
  const device_array<unsigned> out(1);
  const auto read = [&](int column) {
    launch_own(read_row, 1, 1, 0, stream, values.data(), column, out.data());
  };
  read(1);
  EXPECT_EQ(out.read()[0], 2);
  EXPECT_EXIT(exit_with_its_outcome([&] { read(2); }), testing::ExitedWithCode(1),
              "an index is outside its table");
}

#ifdef __CUDACC__  // the simulator does not know where a variable lies

__device__ onchip::staged<entry, 1> not_in_shared_memory;

__global__ void load_misplaced(const entry* values) { not_in_shared_memory.load(values); }

TEST_F(bounds_check, catches_a_staged_table_that_is_not_declared_shared) {
  const device_array<entry> values(1);
  EXPECT_EXIT(
      exit_with_its_outcome([&] { launch_own(load_misplaced, 1, 1, 0, stream, values.data()); }),
      testing::ExitedWithCode(1), "not declared __shared__");
}

#endif

__global__ void carve(onchip::layout<entry> arrays) { (void)arrays.carve(); }

TEST_F(bounds_check, catches_a_launch_with_too_few_bytes) {
  const onchip::layout arrays{onchip::array<entry>(8)};
  EXPECT_EQ(launch_own(carve, 1, 1, arrays.shared_bytes(), stream, arrays), cudaSuccess);
  EXPECT_EXIT(exit_with_its_outcome([&] { launch_own(carve, 1, 1, 16, stream, arrays); }),
              testing::ExitedWithCode(1), "too little dynamic shared memory");
}

}  // namespace
