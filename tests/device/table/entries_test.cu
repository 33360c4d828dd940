// Every kind of entry comes back bit for bit from every placement, in every lane.
#include <cuda_fp16.h>

#include "aes.cuh"
#include "support.cuh"

namespace {

struct no_default_constructor {
  no_default_constructor() = delete;
  float values[4];
};

/// Each of 32 lanes reads every entry, starting at a different one.
struct every_lane_reads_all {
  template <class Table>
  __device__ void operator()(Table table, unsigned char* out) const {
    const unsigned lane = threadIdx.x % 32;
    for (unsigned k = threadIdx.x / 32; k < table.size(); k += blockDim.x / 32) {
      const unsigned i = (k + lane * 7) % table.size();
      const typename Table::value_type entry = table[i];
      memcpy(out + (lane * table.size() + i) * sizeof entry, static_cast<const void*>(&entry),
             sizeof entry);
    }
  }
};

template <class T>
class entries : public gpu_test {
 protected:
  template <std::size_t N, class... Places>
  void expect_exact(unsigned size) {
    const std::vector<unsigned> bits = random_words(size * sizeof(T) / 4 + 1, size);
    const auto* bytes = reinterpret_cast<const unsigned char*>(bits.data());
    std::vector<blob<sizeof(T), alignof(T)>> aligned(size);
    std::memcpy(aligned.data(), bytes, size * sizeof(T));
    const onchip::table<T, N> table({reinterpret_cast<const T*>(aligned.data()), size}, stream);

    std::vector<unsigned char> expected;
    for (int lane = 0; lane < 32; ++lane) {
      expected.insert(expected.end(), bytes, bytes + size * sizeof(T));
    }
    for_places<Places...>([&](auto where) {
      const device_array<unsigned char> out(expected.size());
      onchip::launch({1, 64, stream}, every_lane_reads_all{}, table.template in<decltype(where)>(),
                     out.data());
      EXPECT_TRUE(out.read() == expected) << size << " entries";
    });
  }
};

using entry_types = testing::Types<unsigned char, __half, blob<3>, __half2, blob<6, 2>, double,
                                   float3, no_default_constructor, blob<17>, blob<64, 64>>;
TYPED_TEST_SUITE(entries, entry_types);

TYPED_TEST(entries, of_a_static_size) {
  this->template expect_exact<101, place::global, place::param, place::shared, place::replicated<>>(
      101);
}

TYPED_TEST(entries, of_a_size_given_at_run_time) {
  for (const unsigned size : {1U, 2U, 33U, 127U}) {
    this->template expect_exact<onchip::dynamic_extent, place::global, place::shared,
                                place::replicated<>, place::replicated<2>, place::texture>(size);
  }
}

template <class T>
using small_entries = entries<T>;
using small_types = testing::Types<unsigned char, short>;
TYPED_TEST_SUITE(small_entries, small_types);

TYPED_TEST(small_entries, are_packed_where_space_is_short) {
  this->template expect_exact<900, place::replicated<>>(900);
  for (const unsigned size : {384U, 385U, 386U, 387U, 388U, 961U}) {
    this->template expect_exact<onchip::dynamic_extent, place::replicated<>>(size);
  }
  this->template expect_exact<onchip::dynamic_extent, place::replicated<4>>(5001);
}

using cipher = gpu_test;

TEST_F(cipher, agrees_with_fips_197_in_every_placement) {
  constexpr unsigned blocks = 100;
  const aes::round_keys keys = aes::expand(aes::fips197::key);
  const aes::counting_from counter{aes::fips197::plaintext};
  const onchip::table<std::uint32_t, aes::table_entries> tables(aes::make_tables(), stream);
  // Eight copies fit every GPU.
  for_places<place::global, place::param, place::shared, place::replicated<8>>([&](auto where) {
    const device_array<uint4> out(blocks);
    onchip::launch({2, 32, stream}, aes::keystream{}, tables.in<decltype(where)>(), keys, counter,
                   out.data(), blocks);
    const std::vector<uint4> keystream = out.read();
    EXPECT_TRUE(aes::same(keystream[0], aes::fips197::ciphertext));
    EXPECT_TRUE(aes::same(keystream[99], aes::encrypt_on_host(counter(99), keys)));
  });
}

}  // namespace
