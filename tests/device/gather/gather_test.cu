// `gather` gives what a plain loop gives, and writes nothing else.
#include <cstdint>
#include <limits>

#include "support.cuh"

namespace {

namespace outside = onchip::outside;
using cuda::std::span;
using onchip::detail::gather_plan;

/// Forces each kernel, whatever the sizes would choose. A staged block runs its loop twice.
constexpr gather_plan both_plans[] = {{false, 128, 128}, {true, 1024, 4096 + 128}};

template <class T>
std::vector<T> random_entries(std::size_t count) {
  std::vector<T> entries(count);
  std::memcpy(entries.data(), random_words(count * sizeof(T) / 4 + 1, 7).data(), count * sizeof(T));
  return entries;
}

template <class Index>
std::vector<Index> indices_below(unsigned end, std::size_t count) {
  std::vector<Index> indices;
  for (const unsigned word : random_words(count, end))
    indices.push_back(static_cast<Index>(word % end));
  return indices;
}

template <class T, class Index>
std::vector<T> plain_loop(const std::vector<T>& entries, const std::vector<Index>& indices) {
  std::vector<T> out;
  out.reserve(indices.size());
  for (const Index index : indices) out.push_back(entries.at(static_cast<std::size_t>(index)));
  return out;
}

template <class Pair>
class gathered : public gpu_test {
 protected:
  using index = typename Pair::first_type;
  using entry = typename Pair::second_type;

  /// The indices start `skipped` elements into their allocation, and the output `offset` bytes.
  void expect_exact(const gather_plan& plan, std::size_t count, unsigned skipped,
                    std::size_t offset) {
    const std::vector<entry> entries = random_entries<entry>(101);
    const onchip::table<entry> table(entries, stream);
    const std::vector<index> indices = indices_below<index>(101, skipped + count);
    const device_array<index> in(indices);
    std::vector<unsigned char> expected(offset + count * sizeof(entry) + 64, 0xff);
    std::memcpy(&expected[offset], &plain_loop(entries, indices)[skipped], count * sizeof(entry));
    const device_array<unsigned char> out(expected.size());
    onchip::detail::gather_as_planned(plan, table.view(), in.data() + skipped,
                                      reinterpret_cast<entry*>(out.data() + offset), count, stream,
                                      outside::clamp);
    EXPECT_TRUE(out.read() == expected) << count << " from index " << skipped << " to byte "
                                        << offset << ", staged " << plan.staged;
  }
};

using gather_types =
    testing::Types<std::pair<std::uint8_t, std::uint8_t>, std::pair<std::uint8_t, blob<3>>,
                   std::pair<std::int8_t, float>, std::pair<std::uint16_t, blob<2>>,
                   std::pair<std::int16_t, blob<6, 2>>, std::pair<std::uint8_t, blob<16, 4>>,
                   std::pair<std::int32_t, double>, std::pair<std::uint32_t, float3>,
                   std::pair<std::int64_t, std::uint8_t>, std::pair<std::uint64_t, blob<7>>>;
TYPED_TEST_SUITE(gathered, gather_types);

TYPED_TEST(gathered, at_any_alignment) {
  for (const unsigned skipped : {0U, 1U, 6U, 15U}) {
    for (std::size_t offset = 0; offset < 16; offset += alignof(typename TestFixture::entry)) {
      this->expect_exact(both_plans[0], 77, skipped, offset);
    }
    this->expect_exact(both_plans[1], 77, skipped, alignof(typename TestFixture::entry));
  }
}

TYPED_TEST(gathered, in_any_count) {
  constexpr std::size_t entry_bytes = sizeof(typename TestFixture::entry);
  const unsigned length =
      onchip::detail::packet_length(sizeof(typename TestFixture::index), entry_bytes);
  for (const gather_plan& plan : both_plans) {
    const unsigned block = plan.packets_per_block * length;
    for (const unsigned count : {1U, length + 1, block, block + 3 * length - 1}) {
      this->expect_exact(plan, count, count % 2, count % 2 * entry_bytes);
    }
  }
  for (unsigned count = 1; count <= 4 * length; ++count)
    this->expect_exact(both_plans[0], count, 1, 0);
}

class gathers : public gpu_test {
 protected:
  template <class Table, class Index, class... Rule>
  auto gather_from(const Table& table, const std::vector<Index>& indices, Rule... rule) {
    const device_array<Index> in(indices);
    const device_array<typename Table::value_type> out(indices.size());
    onchip::gather(table, span(in.data(), indices.size()), {out.data(), indices.size()}, stream,
                   rule...);
    return out.read();
  }

  /// Each case occurs both in a vectorised packet and in the tail.
  template <class Index>
  void expect_rules() {
    using limits = std::numeric_limits<Index>;
    // The last case would be read as 1 if its high half were truncated.
    const std::vector<Index> cases{
        0, 2, 3, limits::max(), static_cast<Index>(-1), static_cast<Index>(limits::max() / 2 + 2)};
    const onchip::table<short> table({10, 11, 12}, stream);
    const short minus_one = limits::is_signed ? 10 : 12;
    const short clamped[] = {10, 12, 12, 12, minus_one, 12};
    const short filled[] = {10, 12, -7, -7, -7, -7};
    for (std::size_t k = 0; k < cases.size(); ++k) {
      const std::vector<Index> indices(9, cases[k]);
      EXPECT_THAT(gather_from(table, indices, outside::clamp), testing::Each(clamped[k]))
          << +cases[k];
      const auto remainder = static_cast<int>(cases[k] % 3);
      EXPECT_THAT(gather_from(table, indices, outside::wrap),
                  testing::Each(10 + (remainder + 3) % 3))
          << +cases[k];
      EXPECT_THAT(gather_from(table, indices, outside::fill(-7)), testing::Each(filled[k]))
          << +cases[k];
    }
  }
};

TEST_F(gathers, clamp_wrap_or_fill_what_is_outside) {
  expect_rules<std::int8_t>();
  expect_rules<std::uint16_t>();
  expect_rules<std::int32_t>();
  expect_rules<std::int64_t>();
  expect_rules<std::uint64_t>();
}

TEST_F(gathers, wrap_negative_indices_as_numpy_does) {
  const onchip::table<short> table({10, 11, 12}, stream);
  constexpr auto least = std::numeric_limits<std::int64_t>::min();  // 1 modulo 3
  EXPECT_THAT(gather_from(table, std::vector<std::int64_t>{-1, -2, -3, -4, least}, outside::wrap),
              testing::ElementsAre(12, 11, 10, 12, 11));
}

TEST_F(gathers, need_no_rule_if_the_static_size_covers_the_index_type) {
  const std::vector<short> entries = random_entries<short>(256);
  const onchip::table<short, 256> table(entries, stream);
  const std::vector<std::uint8_t> indices{0, 255, 128};
  EXPECT_EQ(gather_from(table, indices), plain_loop(entries, indices));
}

TEST_F(gathers, refuse_a_fill_value_that_would_lose_bits) {
  const onchip::table<std::uint8_t> table({1, 2}, stream);
  const std::vector<int> indices{1, 2};
  EXPECT_THAT(gather_from(table, indices, outside::fill(255)), testing::ElementsAre(2, 255));
  EXPECT_THAT(gather_from(table, indices, outside::fill(-1)), testing::ElementsAre(2, 255));
  EXPECT_THAT(gather_from(table, indices, outside::fill(200U)), testing::ElementsAre(2, 200));
  const auto expect_refused = [&](auto value) {
    EXPECT_THAT(message_of([&] { return gather_from(table, indices, outside::fill(value)); }),
                HasSubstr("does not fit in an entry of 8 bits"));
  };
  expect_refused(256);
  expect_refused(-129);
  expect_refused(std::uint16_t{65'500});
  expect_refused(~0U);
}

TEST_F(gathers, do_not_read_a_negative_byte_as_a_large_index) {
  const onchip::table<short> table(std::vector<short>(256, 1), stream);
  EXPECT_THAT(gather_from(table, std::vector<std::int8_t>{-128, -1, 127}, outside::fill(0)),
              testing::ElementsAre(0, 0, 1));
}

TEST_F(gathers, follow_each_rule_with_a_staged_table_and_one_that_is_too_large) {
  const onchip::device limits = onchip::device::current();
  const std::size_t count = static_cast<std::size_t>(limits.sm_count) * 8000;
  const auto most = static_cast<unsigned>(limits.shared_bytes_per_block / sizeof(short));
  for (const unsigned size : {most, most + 1}) {
    EXPECT_EQ(onchip::detail::plan_gather(limits, {count, 4, 2, size * sizeof(short)}).staged,
              size == most);
    std::vector<short> entries = random_entries<short>(size);
    const onchip::table<short> table(entries, stream);
    const auto inside = indices_below<int>(size, count);
    const auto beyond = indices_below<int>(2 * size, count);
    EXPECT_TRUE(gather_from(table, inside, outside::unchecked) == plain_loop(entries, inside));
    const short last = entries.back();
    entries.resize(std::size_t{2} * size, last);
    EXPECT_TRUE(gather_from(table, beyond, outside::clamp) == plain_loop(entries, beyond));
    EXPECT_TRUE(gather_from(table, beyond, outside::fill(last)) == plain_loop(entries, beyond));
  }
}

__constant__ short gathered_constants[3];

TEST_F(gathers, take_an_owner_a_view_or_constants) {
  const std::vector<int> indices{2, 0, 1};
  const device_array<short> own(std::vector<short>{0, 4, 5, 6});
  const onchip::table<short, 3> fixed({4, 5, 6}, stream);
  const onchip::constant_table<gathered_constants> constants({4, 5, 6}, stream);
  EXPECT_THAT(gather_from(onchip::table_view(own.data() + 1, 3), indices, outside::clamp),
              testing::ElementsAre(6, 4, 5));
  EXPECT_THAT(gather_from(fixed, indices, outside::clamp), testing::ElementsAre(6, 4, 5));
  EXPECT_THAT(gather_from(constants, indices, outside::clamp), testing::ElementsAre(6, 4, 5));
}

TEST_F(gathers, work_in_place_and_in_a_graph) {
  const std::vector<std::uint16_t> entries = indices_below<std::uint16_t>(4000, 4000);
  const onchip::table<std::uint16_t> table(entries, stream);
  for (const std::size_t count : {1003, onchip::device::current().sm_count * 8000 + 3}) {
    const std::vector<std::uint16_t> indices = indices_below<std::uint16_t>(3999, count);
    const device_array<std::uint16_t> memory(indices);
    const span<std::uint16_t> data(memory.data() + 1, count - 1);
    const graph once(stream, [&] { onchip::gather(table, data, data, stream, outside::clamp); });
    once.replay();
    once.replay();
    std::vector<std::uint16_t> expected = plain_loop(entries, plain_loop(entries, indices));
    expected[0] = indices[0];
    EXPECT_TRUE(memory.read() == expected) << count;
  }
}

TEST_F(gathers, do_nothing_with_no_indices) {
  const onchip::table<short> table({1}, stream);
  EXPECT_NO_THROW(onchip::gather(table, span<const int>(), {}, stream, outside::clamp));
}

TEST_F(gathers, refuse_arrays_that_cannot_work_and_write_nothing) {
  const device_array<short> memory(64);
  short* const start = memory.data();
  const onchip::table_view table(start + 56, 8);
  const auto error_message = [&](auto indices, span<short> out) {
    return message_of([&] { onchip::gather(table, indices, out, stream, outside::clamp); });
  };
  const span<int> words(reinterpret_cast<int*>(start), 8);
  const span<std::uint16_t> halves(reinterpret_cast<std::uint16_t*>(start), 8);
  EXPECT_THAT(error_message(words, {start + 16, 9}), HasSubstr("8 indices, but the output has 9"));
  EXPECT_THAT(error_message(words, {start, 8}), HasSubstr("overlaps the indices"));
  EXPECT_THAT(error_message(words, {start + 15, 8}), HasSubstr("overlaps the indices"));
  EXPECT_THAT(error_message(halves, {start + 1, 8}), HasSubstr("overlaps the indices"));
  EXPECT_THAT(error_message(words, {start + 49, 8}), HasSubstr("overlaps the table"));
  EXPECT_THAT(error_message(span(reinterpret_cast<int*>(start + 1), 8), {start + 32, 8}),
              HasSubstr("the indices must be aligned to 4 bytes"));
  EXPECT_THAT(error_message(span(static_cast<int*>(nullptr), 8), {start, 8}),
              HasSubstr("the pointer to the indices is null"));
  EXPECT_THAT(memory.read(), testing::Each(-1));
}

TEST(gather_plans, stage_only_where_it_pays) {
  const onchip::device h100{90, 132, 2048, 32, 233472, 232448, 1024};
  const auto staged = [&](unsigned log_count, std::size_t width, std::size_t table_bytes) {
    return onchip::detail::plan_gather(h100,
                                       {std::size_t{1} << log_count, width, width, table_bytes})
        .staged;
  };
  EXPECT_TRUE(staged(28, 2, 131072));
  EXPECT_TRUE(staged(20, 2, 131072));
  EXPECT_FALSE(staged(16, 2, 131072));
  EXPECT_FALSE(staged(28, 1, 256));
  EXPECT_TRUE(staged(22, 4, 65536));
  EXPECT_FALSE(staged(28, 4, 65536));
  EXPECT_TRUE(staged(28, 4, 220000));
  EXPECT_FALSE(staged(28, 4, 232452));
}

#ifdef __CUDACC__  // too long for the simulator

__device__ std::uint8_t byte_at(std::size_t i) { return static_cast<std::uint8_t>(i % 251); }

__global__ void number_bytes(span<std::uint8_t> data) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < data.size();
       i += std::size_t{gridDim.x} * blockDim.x) {
    data[i] = byte_at(i);
  }
}

__global__ void count_mapped(span<std::uint8_t> data, const std::uint8_t* table,
                             unsigned long long* right) {
  unsigned mine = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < data.size();
       i += std::size_t{gridDim.x} * blockDim.x) {
    mine += data[i] == table[byte_at(i)] ? 1 : 0;
  }
  atomicAdd(right, mine);
}

TEST_F(gathers, go_past_four_billion_elements) {
  const std::size_t count = (std::size_t{1} << 32) + 1'000'003;
  const device_array<std::uint8_t> memory(count + 1);
  const span<std::uint8_t> data(memory.data() + 1, count);
  for (const unsigned size : {256U, 8192U}) {  // the larger is staged
    const onchip::table<std::uint8_t> table(random_entries<std::uint8_t>(size), stream);
    const device_array<unsigned long long> right(std::vector<unsigned long long>{0});
    number_bytes<<<1024, 256, 0, stream>>>(data);
    onchip::gather(table, data, data, stream, outside::clamp);
    count_mapped<<<1024, 256, 0, stream>>>(data, table.data(), right.data());
    EXPECT_EQ(right.read()[0], count);
  }
}

#endif

}  // namespace
