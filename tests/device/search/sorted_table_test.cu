// A sorted table finds what a bisection on the host finds, in every placement and kind of kernel.
#include "chain/chain_support.cuh"
#include "search/search_support.cuh"

namespace {

struct find_both_bounds {
  template <class Edges, class Key>
  __device__ void operator()(Edges edges, span<Key> keys, unsigned* lower, unsigned* upper,
                             typename Edges::value_type* copy) const {
    for (unsigned i = threadIdx.x; i < keys.size(); i += blockDim.x) {
      lower[i] = edges.lower_bound(keys[i]);
      upper[i] = edges.upper_bound(keys[i]);
    }
    for (unsigned i = threadIdx.x; i < edges.size(); i += blockDim.x) copy[i] = edges[i];
  }
};

class sorted_tables : public gpu_test {
 protected:
  /// Global, whole, with a coarser guide, with the top levels, and with nothing on chip.
  template <class T, class Key>
  void expect_found(const std::vector<T>& values, const std::vector<Key>& sought) {
    const onchip::sorted_table<T> edges(values, stream);
    const spanned keys(sought);
    const device_array<unsigned> lower(sought.size());
    const device_array<unsigned> upper(sought.size());
    const device_array<T> copy(values.size() + 1);
    const auto expected_lower = searchsorted(values, sought, false);
    const auto expected_upper = searchsorted(values, sought, true);
    const auto expect = [&](auto placed) {
      SCOPED_TRACE(std::to_string(values.size()) + " edges in " +
                   std::to_string(placed.shared_bytes()) + " bytes");
      onchip::launch({1, 8, stream}, find_both_bounds{}, placed, *keys, lower.data(), upper.data(),
                     copy.data());
      ASSERT_TRUE(lower.read() == expected_lower);
      ASSERT_TRUE(upper.read() == expected_upper);
      ASSERT_TRUE(values.empty() ||
                  std::memcmp(copy.read().data(), values.data(), values.size() * sizeof(T)) == 0);
    };
    expect(edges.template in<place::global>());
    expect(edges.template in<place::shared>());
    for (const std::size_t bytes :
         {values.size() * (sizeof(T) + 1), values.size() / 2, std::size_t{0}}) {
      EXPECT_LE(edges.template in<place::shared>(bytes).shared_bytes(), bytes);
      expect(edges.template in<place::shared>(bytes));
    }
  }

  /// Any bits, a narrow range with duplicates, or the type's limits and special values.
  template <class T>
  T any_value(unsigned kind) {
    const std::uint64_t bits = random_();
    T value{};
    std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
    if (kind == 0) return value;
    if (kind == 1) return static_cast<T>(static_cast<float>(bits % 101));
    if constexpr (std::is_integral_v<T>) {
      const T special[] = {std::numeric_limits<T>::min(), 0, 1, std::numeric_limits<T>::max()};
      return special[bits % 4];
    } else {
      using limits = std::numeric_limits<onchip::detail::widened_t<T>>;
      const T special[] = {-limits::infinity(),
                           limits::lowest(),
                           -0.0F,
                           0.0F,
                           limits::denorm_min(),
                           limits::max(),
                           limits::infinity(),
                           limits::quiet_NaN(),
                           -limits::quiet_NaN()};
      return special[bits % 9];
    }
  }

  template <class T>
  void expect_any_size(std::initializer_list<unsigned> sizes) {
    for (const unsigned size : sizes) {
      std::vector<T> values(size);
      const auto most = static_cast<unsigned>(random_() % 3);
      for (T& value : values)
        value = any_value<T>(random_() % 8 != 0 ? most : static_cast<unsigned>(random_() % 3));
      std::sort(values.begin(), values.end(), nan_last{});
      std::vector<T> keys(90);
      for (unsigned k = 0; k < 90; ++k) keys[k] = any_value<T>(k % 3);
      for (unsigned i = 0; i < size; i += size / 200 + 1) keys.push_back(values[i]);
      expect_found(values, keys);
    }
  }

  std::mt19937_64 random_{3};
};

TEST_F(sorted_tables, of_floats_are_searched_at_every_small_size_and_around_powers_of_two) {
  for (unsigned size = 0; size <= 70; ++size) expect_any_size<float>({size});
  for (unsigned power = 128; power <= repetitions(1U << 21, 2048); power *= 2) {
    expect_any_size<float>({power - 1, power, power + 1});
  }
}

TEST_F(sorted_tables, of_other_types_are_searched) {
  const auto sizes = {0U, 1U, 2U, 5U, 16U, 33U, 70U, 255U, 256U, 700U, repetitions(70'000, 701)};
  expect_any_size<double>(sizes);
  expect_any_size<__half>(sizes);
  expect_any_size<std::int8_t>(sizes);
  expect_any_size<unsigned>(sizes);
  expect_any_size<std::int64_t>(sizes);
}

TEST_F(sorted_tables, compare_keys_of_another_type_exactly) {
  expect_found<float, double>({-1, 0.1F, 0.1F, 3e38F},
                              {0.1, double{0.1F}, 0.1F + 1e-17, 1e300, -1e300, 1e-300});
  expect_found<unsigned, int>({0, 5, 0x80000000, 0xffffffff}, {-1, 0, 5, 0x7fffffff, -0x7fffffff});
  expect_found<std::int8_t, float>({-128, 0, 127}, {-128.5F, -0.5F, 0.5F, 127, 128, NAN});
}

/// The most edges in one bucket.
template <class T>
struct most_in_a_bucket {
  __device__ void operator()(const T* edges, unsigned size, unsigned* most) const {
    const unsigned buckets = onchip::detail::guide_buckets(size);
    const uint2* const guide = reinterpret_cast<const uint2*>(edges) - buckets;
    *most = 0;
    for (unsigned k = 0; k < buckets; ++k) {
      *most = onchip::detail::max_of(*most, guide[k].y - guide[k].x);
    }
  }
};

TEST_F(sorted_tables, need_one_comparison_for_even_or_logarithmic_edges) {
  const auto crowding = [&](auto edge_at) {
    std::vector<decltype(edge_at(0))> values;
    values.reserve(1000);
    for (int i = 0; i < 1000; ++i) values.push_back(edge_at(i));
    const onchip::sorted_table<decltype(edge_at(0))> edges(values, stream);
    const device_array<unsigned> most(1);
    onchip::launch({1, 1, stream}, most_in_a_bucket<decltype(edge_at(0))>{}, edges.data(), 1000U,
                   most.data());
    return most.read()[0];
  };
  EXPECT_EQ(crowding([](int i) { return static_cast<float>(i) / 100 - 3; }), 1);
  EXPECT_EQ(crowding([](int i) { return std::int64_t{1'700'000'000'000} + i * 60L; }), 1);
  EXPECT_EQ(crowding([](int i) { return i == 0 ? 0 : std::pow(1.5, i - 500); }), 1);
}

/// As in a program that passes all its arrays in one struct.
struct lookup_data {
  onchip::placed_sorted_table<float, place::global> edges;
  onchip::placed<float, onchip::dynamic_extent, place::global> keys;
};

struct find_intervals {
  __device__ void operator()(lookup_data data, unsigned* out) const {
    out[threadIdx.x] = data.edges.load().interval(data.keys.load()[threadIdx.x]);
  }
};

TEST_F(sorted_tables, give_the_nearest_interval_from_a_member_of_a_struct) {
  const onchip::table<float> keys({-1, 1, 1.5F, 2, 3, 4, NAN}, stream);
  const auto intervals = [&](const std::vector<float>& values) {
    const onchip::sorted_table<float> edges(values, stream);
    const device_array<unsigned> out(keys.size());
    lookup_data data;
    data.edges = edges.in<place::global>();
    data.keys = keys.in<place::global>();
    onchip::launch({1, keys.size(), stream}, find_intervals{}, data, out.data());
    return out.read();
  };
  EXPECT_THAT(intervals({1, 2, 2, 3}), testing::ElementsAre(0, 0, 0, 2, 2, 2, 2));
  EXPECT_THAT(intervals({1, 3}), testing::Each(0));
  EXPECT_THAT(intervals({1}), testing::Each(0));
  EXPECT_THAT(intervals({}), testing::Each(0));
}

struct count_below {
  template <class Edges>
  __device__ void operator()(Edges edges, float key, unsigned* out) const {
    *out = edges.lower_bound(key);
  }

  template <class Edges>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, Edges edges,
                             float key) const {
    if (threadIdx.x == 0) words[0] += edges.lower_bound(key);
  }
};

TEST_F(sorted_tables, follow_updates_from_the_host_the_device_and_a_graph) {
  onchip::sorted_table<float> edges({1, 2, 3}, stream);
  const device_array<unsigned> out(1);
  const auto search = [&] {
    onchip::launch({1, 1, stream}, count_below{}, edges.in<place::shared>(), 25.0F, out.data());
  };
  const auto found = [&] { return search(), out.read()[0]; };
  EXPECT_EQ(found(), 3);
  edges.update({10, 20, 30}, stream);
  EXPECT_EQ(found(), 2);
  const spanned values(std::vector<float>{20, 30, 40});
  edges.update(*values, stream);
  EXPECT_EQ(found(), 1);
  edges.update(onchip::table_view((*values).data(), 3), stream);
  EXPECT_EQ(found(), 1);

  const graph both(stream, [&] {
    edges.update(onchip::table_view((*values).data(), 3), stream);
    search();
  });
  const float later[] = {-1e9F, 24, 24.5F};
  cuda_check(cudaMemcpy((*values).data(), later, sizeof later, cudaMemcpyHostToDevice));
  cuda_check(cudaDeviceSynchronize());
  both.replay();
  EXPECT_THAT(out.read(), ElementsAre(3));

  EXPECT_THAT(message_of([&] { edges.update({30, 50, 40}, stream); }),
              HasSubstr("value 2 belongs before value 1"));
  EXPECT_THAT(message_of([&] { edges.update({30, NAN, 40}, stream); }), HasSubstr("NaN last"));
  EXPECT_THAT(message_of([&] { edges.update({30, 40}, stream); }), HasSubstr("but 2 were given"));
  EXPECT_EQ(found(), 3);
}

TEST_F(sorted_tables, fail_on_the_device_for_its_unsorted_values) {
  expect_device_failure("not in ascending order", [&] {
    std::vector<float> values(100, 1);
    values.back() = 0;
    const spanned on_device(values);
    const onchip::sorted_table<float> edges(onchip::table_view((*on_device).data(), 100), stream);
  });
}

template <class First, class Second>
__global__ void search_two_tables(First first, Second second, unsigned* out) {
  const auto [a, b] = onchip::load(first, second);
  if (threadIdx.x == 0) out[0] = out[0] + a.lower_bound(2.5F) * 10 + b.upper_bound(2.5F);
}

TEST_F(sorted_tables, are_tuned_together_in_a_kernel_of_your_own) {
  const onchip::sorted_table<float> first({1, 2, 3}, stream);
  const onchip::sorted_table<double> second({2.5, 4}, stream);
  const device_array<unsigned> out(std::vector<unsigned>(1));
  onchip::tuner tuner;
  for (int call = 0; call < 12; ++call) {
    tuner(onchip::together(first, second), 1, stream, [&](auto a, auto b) {
      cuda_check(launch_own(search_two_tables<decltype(a), decltype(b)>, 1, 20,
                            onchip::shared_bytes(a, b), stream, a, b, out.data()));
    });
  }
  EXPECT_THAT(out.read(), ElementsAre(12 * 21));
  EXPECT_EQ(tuner.report(1).results().size(), 4);
}

TEST_F(sorted_tables, take_at_most_32_kb_beside_their_values_by_default) {
  const onchip::sorted_table<float> edges(std::vector<float>(5000), stream);
  EXPECT_EQ(edges.in<place::shared>().shared_bytes(), 20'000 + 32'768);
  const onchip::sorted_table<double> large(std::vector<double>(40'000), stream);
  EXPECT_EQ(large.in<place::shared>(1 << 30).shared_bytes(), 20'000);  // every 16th edge
}

struct add_last_entry {
  template <class Table>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, Table table) const {
    if (threadIdx.x == 0) words[0] += table[table.size() - 1];
  }
};

TEST_F(sorted_tables, and_other_tables_are_staged_once_for_all_stages_of_a_chain) {
  // Each table takes over a quarter of a block's shared memory, and is used four times.
  const std::size_t size = onchip::device::current().shared_bytes_per_block / 14;
  const onchip::table<unsigned> ones(std::vector<unsigned>(size, 1), stream);
  const onchip::table<unsigned> hundreds(std::vector<unsigned>(size, 100), stream);
  const onchip::sorted_table<float> edges(std::vector<float>(size), stream);
  const auto steps =
      onchip::repeat(1, onchip::stage(add_last_entry{}, ones.in<place::shared>()),
                     onchip::stage(count_below{}, edges.in<place::shared>(size * 5), 1.0F),
                     onchip::stage(add_last_entry{}, hundreds.view().in<place::shared>()));
  onchip::state tiles({2, 64, stream}, onchip::array<unsigned>(1));
  onchip::chain(tiles, stream, chain_mode::fused, steps, steps, steps, steps);
  EXPECT_THAT(tiles.read(stream), Each(4 * (101 + size)));
}

struct quantise_sum {
  template <class Edges>
  __device__ float operator()(onchip::neighbourhood<float> u, Edges levels) const {
    return levels[levels.lower_bound(u(0, 0) + u(1, 0)) % levels.size()];
  }
};

TEST_F(sorted_tables, serve_a_stencil) {
  const onchip::sorted_table<float> levels({0, 3, 7, 20}, stream);
  const device_array<float> cells(std::vector<float>(64, 1));
  onchip::stencil quantiser(onchip::field(cells.data(), 8, 8), onchip::star<1>,
                            onchip::boundary::periodic, stream, quantise_sum{},
                            levels.in<place::shared>());
  quantiser.run(3, stream);
  EXPECT_THAT(cells.read(), Each(20));
}

}  // namespace
