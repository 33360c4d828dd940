// Property-based tests of the library's host-side planning. RC_PARAMS sets the seed.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <builtins.hpp>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/shared/banks.cuh>
#include <onchip/launch.cuh>
#include <onchip/layout.cuh>
#include <onchip/table_view.cuh>
#include <set>

namespace {

using onchip::detail::replicas;

/// Any number from `least` to `most`, however small RapidCheck's current size is.
unsigned any(unsigned least, unsigned most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <std::size_t Alignment, std::size_t Bytes = Alignment>
struct alignas(Alignment) element {
  char bytes[Bytes];
};

struct piece {
  std::uintptr_t start;
  std::size_t bytes;
  std::size_t alignment;
};

template <class Layout>
void carve(Layout arrays, unsigned offset, std::vector<piece>* pieces) {
  const auto note = [&]<class T>(cuda::std::span<T> array) {
    pieces->push_back(
        {reinterpret_cast<std::uintptr_t>(array.data()), array.size_bytes(), alignof(T)});
  };
  note(cuda::std::span(onchip::detail::dynamic_shared(), offset));
  const auto [a, b, c, d, e, f] = arrays.carve(offset);
  note(a), note(b), note(c), note(d), note(e), note(f);
  note(cuda::std::span(onchip::detail::dynamic_shared() + arrays.shared_bytes(offset),
                       std::size_t{0}));
}

template <class... Ts>
void check_layout() {
  simulator::use_devices({90}, any(0, 1000));  // moves the start of dynamic shared memory
  const std::array sizes{(static_cast<void>(sizeof(Ts)), any(0, 9))...};
  const auto arrays =
      std::apply([](auto... size) { return onchip::layout{onchip::array<Ts>(size)...}; }, sizes);
  const unsigned offset = any(0, 300);
  std::vector<piece> pieces;
  onchip::detail::enqueue(carve<onchip::layout<Ts...>>,
                          {1, 1, arrays.shared_bytes(offset), nullptr}, arrays, offset, &pieces);
  RC_ASSERT(cudaDeviceSynchronize() == cudaSuccess);
  RC_ASSERT(pieces.size() == sizes.size() + 2);
  const std::array element_bytes{sizeof(Ts)...};
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    RC_ASSERT(pieces[i].start % pieces[i].alignment == 0U);
    RC_ASSERT(pieces[i].start >= pieces[i - 1].start + pieces[i - 1].bytes);
    if (i <= sizes.size()) RC_ASSERT(pieces[i].bytes == sizes[i - 1] * element_bytes[i - 1]);
  }
}

TEST(layout, arrays_are_aligned_disjoint_and_within_its_bytes) {
  EXPECT_TRUE(rc::check(check_layout<char, double, element<1, 3>, element<128>, short, uint4>));
  EXPECT_TRUE(rc::check(check_layout<element<32>, char, element<256>, element<2, 6>, int, char>));
}

TEST(replicas, have_no_bank_conflicts_for_any_indices) {
  EXPECT_TRUE(rc::check([] {
    const unsigned entry_bytes = any(0, 1) == 0 ? any(1, 2) : any(3, 70);
    const unsigned entries = any(1, 2000);
    const replicas shape(entry_bytes, entries);
    const unsigned load_bytes = entry_bytes <= 2 ? entry_bytes : shape.slot_bytes();
    const unsigned together = 128 / std::max(load_bytes, 4U);
    const unsigned first = any(0, 1024 / together - 1) * together;
    std::set<unsigned> banks;
    for (unsigned thread = first; thread < first + together; ++thread) {
      const unsigned start = (any(0, entries - 1) * shape.stride() & shape.mask()) +
                             shape.column(thread) +
                             any(0, shape.rows_per_entry() - 1) * shape.row_bytes();
      RC_ASSERT(start % load_bytes == 0U);
      RC_ASSERT(start + load_bytes <= shape.bytes());
      for (unsigned at = start; at < start + load_bytes; at += 4) {
        RC_ASSERT(banks.insert(at / 4 % 32).second);
      }
    }
  }));
}

TEST(replicas, no_two_entries_share_a_byte) {
  EXPECT_TRUE(rc::check([] {
    const unsigned entry_bytes = any(1, 4);
    const unsigned entries = any(1, 5000);
    const replicas shape(entry_bytes, entries, 1U << any(1, 5));
    std::vector<bool> taken(shape.bytes());
    bool overlap = false;
    for (unsigned i = 0; i < entries; ++i) {
      const unsigned start = (i * shape.stride() & shape.mask()) + shape.column(i);
      for (unsigned at = start; at < start + entry_bytes; ++at) {
        // All copies have the same layout, so check each byte at its place in the first copy.
        const unsigned in_first_copy = at - shape.column(i);
        overlap |= taken.at(in_first_copy);
        taken[in_first_copy] = true;
      }
    }
    RC_ASSERT_FALSE(overlap);
  }));
}

TEST(budget, never_exceeds_a_devices_limits_and_wastes_nothing) {
  EXPECT_TRUE(rc::check([] {
    const std::size_t per_sm = any(64, 256) * std::size_t{1024};
    const std::size_t reserved = any(0, 1) * std::size_t{1024};
    const std::size_t per_block = per_sm - reserved - any(0, 1) * std::size_t{16'384};
    const onchip::device gpu{reserved == 0 ? 75 : 90, 100, 2048, 32, per_sm, per_block, reserved};
    const std::size_t static_bytes = any(0, 1) == 0 ? any(0, 100) : any(0, 49'152);
    const unsigned blocks = any(1, 1U << any(0, 5));
    const std::size_t unit = reserved == 0 ? 256 : 128;
    const auto fits = [&](std::size_t dynamic) {
      const std::size_t taken = (static_bytes + dynamic + reserved + unit - 1) / unit * unit;
      return static_bytes + dynamic <= per_block && blocks * taken <= per_sm;
    };
    const onchip::budget limits(gpu, static_bytes);
    if (!fits(0)) {
      RC_ASSERT_THROWS_AS((void)limits.max_dynamic_bytes(blocks), onchip::refusal);
      return;
    }
    const std::size_t most = limits.max_dynamic_bytes(blocks);
    RC_ASSERT(fits(most));
    RC_ASSERT_FALSE(fits(most + 1));
  }));
}

TEST(sizes, that_would_wrap_to_plausible_ones_throw) {
  const onchip::device gpu{90, 132, 2048, 32, 233'472, 232'448, 1024};
  const auto minus = [](int bytes) { return static_cast<std::size_t>(-bytes); };
  EXPECT_THROW((void)onchip::budget(gpu, 0).max_dynamic_bytes((1LL << 32) + 1), onchip::error);
  EXPECT_THROW(onchip::budget(gpu, minus(1)), onchip::error);
  EXPECT_THROW((void)onchip::layout(onchip::array<float>(8)).shared_bytes(minus(16)),
               onchip::error);
  simulator::use_devices({90}, 1);  // a view asks CUDA whether its address is a symbol
  const onchip::table_view<float> view(reinterpret_cast<const float*>(&gpu), 4);
  EXPECT_EQ(view.in<onchip::place::shared>().shared_bytes(16), 32);
  EXPECT_THROW((void)view.in<onchip::place::shared>().shared_bytes(minus(16)), onchip::error);
}

TEST(kernel_cache, never_answers_for_another_kernel_or_context_however_many_there_are) {
  onchip::detail::kernel_cache cache;
  const std::vector<char> kernels(1000);
  for (unsigned i = 0; i < 3 * kernels.size(); ++i) {
    const char* const kernel = &kernels[i / 3];
    const unsigned context = 1 + i % 3 * 251;
    ASSERT_EQ(cache.find(kernel, context), nullptr);
    cache.insert({kernel, context, nullptr, i, 0, 0, 0, 0, 0});
    ASSERT_EQ(cache.find(kernel, context)->max_dynamic_bytes, i);
  }
  EXPECT_EQ(cache.find(&kernels.back(), 0), nullptr);
}

TEST(samples, give_the_median_and_the_interquartile_range) {
  onchip::detail::samples times;
  for (const double seconds : {11.0, 500.0, 9.0, 1.0, 10.0}) times.add(seconds);
  EXPECT_EQ(times.median(), 10);
  EXPECT_DOUBLE_EQ(times.spread(), 0.2);
}

}  // namespace
