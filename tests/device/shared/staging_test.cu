// Staging copies the whole table for any block, size and address, and supports per-block tables.
#include "support.cuh"

namespace {

using staging = gpu_test;

struct sum_unless_past_the_end {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out, unsigned n) const {
    const unsigned i = blockIdx.x * threads_in_block() + thread_in_block();
    if (i >= n) return;
    unsigned sum = 0;
    for (unsigned k = table.size(); k-- > 0;) sum = sum * 31 + table[k];
    out[i] = sum;
  }
};

TEST_F(staging, is_complete_for_any_block_though_threads_return_early) {
  const std::vector<unsigned> values = random_words(1000, 1);
  const onchip::table<unsigned, 1000> table(values, stream);
  unsigned expected = 0;
  for (std::size_t k = values.size(); k-- > 0;) expected = expected * 31 + values[k];

  for_places<place::shared, place::replicated<8>>([&](auto where) {
    for (const dim3 block : {dim3(1), dim3(33), dim3(256), dim3(8, 4, 2)}) {
      for (const unsigned n : {1U, 257U}) {
        const unsigned threads = block.x * block.y * block.z;
        const device_array<unsigned> out(n);
        onchip::launch({(n + threads - 1) / threads, block, stream}, sum_unless_past_the_end{},
                       table.in<decltype(where)>(), out.data(), n);
        EXPECT_EQ(out.read(), std::vector<unsigned>(n, expected)) << threads << " threads";
      }
    }
  });
}

TEST_F(staging, a_large_table_is_exact_wherever_it_fits_and_tune_says_where_it_does_not) {
  const std::size_t limit = onchip::device::current().shared_bytes_per_block;
  for (const std::size_t kilobytes : {32U, 64U, 200U, 300U}) {
    SCOPED_TRACE(kilobytes);
    const std::size_t bytes = kilobytes * 1024;
    const std::vector<unsigned> values = random_words(bytes / 4, 2);
    const onchip::table<unsigned> table(values, stream);
    const device_array<unsigned> out(values.size());
    const auto run = [&](auto placed) {
      onchip::launch({1, 256, stream}, copy_table{}, placed, out.data());
    };

    const onchip::tune_report report = onchip::tune(table, stream, run, onchip::repeatable);
    ASSERT_EQ(report.results().size(), 3);
    for (const onchip::tune_result& result : report.results()) {
      const std::size_t needed =
          result.name == "global" ? 0 : bytes * (result.name == "shared" ? 1 : 32);
      ASSERT_EQ(result.ran(), needed <= limit) << result.name;
      if (result.ran()) {
        out.poison();
        table.visit(result.name, run);
        EXPECT_TRUE(out.read() == values) << result.name;
      } else {
        EXPECT_THAT(result.why_not, AllOf(HasSubstr(std::to_string(needed) + " bytes"),
                                          HasSubstr("limit is " + std::to_string(limit))));
      }
    }
  }
}

TEST_F(staging, a_view_may_start_at_any_entry) {
  std::vector<unsigned char> values;
  for (const unsigned word : random_words(300, 3)) values.push_back(word & 255);
  const device_array<unsigned char> memory(values);
  for_device_places([&](auto where) {
    for (const int first : {0, 1, 7, 16}) {
      const onchip::table_view view(memory.data() + first, 300 - first);
      EXPECT_EQ(seen(view.template in<decltype(where)>(), view.size(), stream),
                std::vector<unsigned char>(values.begin() + first, values.end()));
    }
  });
}

TEST_F(staging, a_view_refuses_an_address_that_its_loads_cannot_use) {
  struct pair {
    float first, second;
  };
  const device_array<float> memory(9);
  const auto* odd = reinterpret_cast<const pair*>(memory.data() + 1);
  EXPECT_THAT(message_of([&] { return onchip::table_view(odd, 4); }),
              HasSubstr("aligned to 8 bytes"));
  EXPECT_THAT(message_of([] { return onchip::table_view<float, 4>(nullptr); }), HasSubstr("null"));
}

struct copy_own_table {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    copy_table{}(table, out + std::size_t{block} * table.size());
  }
};

TEST_F(staging, each_block_can_have_its_own_table) {
  const std::vector<unsigned> values = random_words(std::size_t{12} * 37, 4);
  const onchip::table<unsigned> all(values, stream);
  for_device_places([&](auto where) {
    const device_array<unsigned> out(values.size());
    onchip::launch({dim3(2, 3, 2), 32, stream}, copy_own_table{},
                   all.per_block<37>().in<decltype(where)>(), out.data());
    EXPECT_EQ(out.read(), values);
  });
}

TEST_F(staging, a_row_of_blocks_can_share_a_table) {
  const onchip::table<unsigned> all(std::vector<unsigned>{1, 2, 3, 4}, stream);
  const auto by_row = all.per_block(2, 3);
  const device_array<unsigned> out(12);
  by_row.visit("shared", [&](auto placed) {
    onchip::launch({dim3(3, 2), 32, stream}, copy_own_table{}, placed, out.data());
  });
  EXPECT_THAT(out.read(), testing::ElementsAre(1, 2, 1, 2, 1, 2, 3, 4, 3, 4, 3, 4));

  EXPECT_THAT(message_of([&] {
                onchip::launch({7, 32, stream}, copy_own_table{}, by_row.in<place::shared>(),
                               out.data());
              }),
              HasSubstr("the grid has 7 blocks, but 2 tables serve only 6"));
  EXPECT_THAT(message_of([&] { return all.per_block(3); }), HasSubstr("no whole number"));
}

}  // namespace
