// With ONCHIP_CHECK_BOUNDS, an invalid access fails a device assertion.
#define ONCHIP_CHECK_BOUNDS
#include "support.cuh"

namespace {

// A file-local type, so that the linker cannot merge a checked function with an unchecked one.
struct entry {
  unsigned value;
};

using bounds_check = gpu_test;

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
    expect_device_failure("an index is outside its table", [&] { read(index); });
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
  expect_device_failure("an index is outside its table", [&] { read(2); });
}

__global__ void read_unloaded(unsigned* out) {
  __shared__ onchip::staged<entry, 4> forgotten;
  *out = forgotten[0].value;
}

TEST_F(bounds_check, catches_a_staged_table_that_was_not_loaded) {
  const device_array<unsigned> out(1);
  expect_device_failure("has not loaded it",
                        [&] { launch_own(read_unloaded, 1, 1, 0, stream, out.data()); });
}

struct use_own_array {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    reinterpret_cast<unsigned*>(onchip::detail::dynamic_shared())[threadIdx.x] = 9;
    __syncthreads();
    *out = table[0].value;
  }
};

TEST_F(bounds_check, catches_an_extern_shared_array_that_overlaps_a_table) {
  const onchip::table<entry, 2> table(std::vector<entry>{{5}, {6}}, stream);
  const device_array<unsigned> out(1);
  const auto launch_with_user_bytes = [&](int bytes) {
    onchip::launch({1, 4, stream, bytes}, use_own_array{}, table.in<place::shared>(), out.data());
  };
  launch_with_user_bytes(16);
  EXPECT_EQ(out.read()[0], 5);
  for (const int too_few : {0, 12})
    expect_device_failure("user_bytes", [&] { launch_with_user_bytes(too_few); });
}

template <class Placed>
__global__ void load_and_carve(Placed placed, onchip::layout<entry> arrays) {
  (void)placed.load();
  (void)arrays.carve();
}

TEST_F(bounds_check, catches_a_layout_that_is_carved_over_a_table) {
  const onchip::table<entry, 2> table(std::vector<entry>{{5}, {6}}, stream);
  const auto placed = table.in<place::shared>();
  const onchip::layout arrays{onchip::array<entry>(8)};
  expect_device_failure("with no offset", [&] {
    launch_own(load_and_carve<std::decay_t<decltype(placed)>>, 1, 1,
               onchip::shared_bytes(placed, arrays), stream, placed, arrays);
  });
}

}  // namespace
