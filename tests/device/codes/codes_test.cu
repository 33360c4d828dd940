// Every code in every position, for both codebooks, against a plain loop.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "support.cuh"

namespace {

using onchip::code_order;

/// A reference decoder that follows each format's own description.
std::vector<unsigned> codes_in(unsigned word, unsigned bits, code_order order) {
  const unsigned per_byte = 8 / bits;
  std::vector<unsigned> codes(std::size_t{4} * per_byte);
  for (unsigned byte = 0; byte < 4; ++byte) {
    for (unsigned k = 0; k < per_byte; ++k, word >>= bits) {
      unsigned position = byte * per_byte + k;
      if (order == code_order::high_first) position = byte * per_byte + (per_byte - 1 - k);
      if (order == code_order::split) position = k * 4 + byte;
      codes[position] = word % (1U << bits);
    }
  }
  return codes;
}

/// Words in which each byte position takes all 256 values, while the other bytes are random.
std::vector<unsigned> words_of_every_code() {
  std::vector<unsigned> words = random_words(1024, 3);
  for (unsigned k = 0; k < 1024; ++k) {
    const unsigned shift = k / 256 * 8;
    words[k] = (words[k] & ~(255U << shift)) | k % 256 << shift;
  }
  return words;
}

template <class Book, class T>
__device__ void decode_words(const Book& book, const unsigned* words, T* out) {
  for (unsigned k = thread_in_block(); k < 1024; k += threads_in_block()) {
    const auto entries = book.decode(words[k]);
    for (unsigned i = 0; i < entries.size(); ++i) out[k * entries.size() + i] = entries[i];
  }
}

/// Decodes with a codebook from the host, one built in the kernel, and one staged from each source.
template <class T, unsigned Bits, code_order Order>
struct decode_four_ways {
  __device__ void operator()(onchip::codebook<T, Bits, Order> given, const T* values,
                             const unsigned* words, T* out) const {
    constexpr std::size_t each = 1024 * 32 / Bits;
    __shared__ onchip::staged_codebook<T, Bits, Order> staged;
    decode_words(given, words, out);
    decode_words(onchip::codebook<T, Bits, Order>(values), words, out + each);
    staged.load(values);
    decode_words(staged, words, out + 2 * each);
    staged.load(values + 1);
    staged.load(given);
    decode_words(staged, words, out + 3 * each);
  }
};

template <class T>
class codebooks : public gpu_test {
 protected:
  using raw = blob<sizeof(T), alignof(T)>;

  template <unsigned Bits, code_order Order>
  void expect_exact() {
    std::vector<raw> values(17);
    for (unsigned i = 0; i < values.size() * sizeof(T);
         ++i) {  // all differ, and half have the top bit
      values[i / sizeof(T)].bytes[i % sizeof(T)] = static_cast<unsigned char>(i * 151 + 3);
    }
    const std::vector<unsigned> words = words_of_every_code();
    std::vector<raw> expected;
    for (int way = 0; way < 4; ++way) {
      for (const unsigned word : words) {
        for (const unsigned code : codes_in(word, Bits, Order)) expected.push_back(values[code]);
      }
    }
    const device_array<raw> on_device(values);
    const device_array<unsigned> in(words);
    const device_array<raw> out(expected.size());
    onchip::launch({1, dim3(7, 11), stream}, decode_four_ways<T, Bits, Order>{},
                   onchip::codebook<T, Bits, Order>(reinterpret_cast<const T*>(values.data())),
                   reinterpret_cast<const T*>(on_device.data()), in.data(),
                   reinterpret_cast<T*>(out.data()));
    EXPECT_EQ(std::memcmp(out.read().data(), expected.data(), expected.size() * sizeof(T)), 0)
        << Bits << " bits";
  }
};

using codebook_types = testing::Types<std::int8_t, __half, __nv_bfloat16, float>;
TYPED_TEST_SUITE(codebooks, codebook_types);

TYPED_TEST(codebooks, decode_low_codes_first) {
  this->template expect_exact<2, code_order::low_first>();
  this->template expect_exact<4, code_order::low_first>();
}

TYPED_TEST(codebooks, decode_high_codes_first) {
  this->template expect_exact<2, code_order::high_first>();
  this->template expect_exact<4, code_order::high_first>();
}

TYPED_TEST(codebooks, decode_split_codes) {
  this->template expect_exact<2, code_order::split>();
  this->template expect_exact<4, code_order::split>();
}

TEST(code_shift, finds_each_code) {
  for (const code_order order :
       {code_order::low_first, code_order::high_first, code_order::split}) {
    for (const unsigned bits : {2U, 4U}) {
      for (unsigned i = 0; i < 32 / bits; ++i) {
        EXPECT_EQ(codes_in(3U << onchip::code_shift(bits, order, i), bits, order)[i], 3U);
      }
    }
  }
}

struct take_pieces {
  __device__ void operator()(unsigned codes, unsigned* out) const {
    const std::uint16_t values[16] = {0, 0x0101, 0x0202, 0x0303, 0x0404, 0x0505, 0x0606, 0x0807};
    const auto entries = onchip::codebook<std::uint16_t, 4>(values).decode(codes);
    out[0] = entries.piece<unsigned>(1);
    out[1] = entries.piece<uint2>(1).y;
    out[2] = entries.piece<uint4>(0).z;
    out[3] = entries.piece<std::uint8_t>(15);
  }
};

class decoded_entries : public gpu_test {};

TEST_F(decoded_entries, come_in_pieces_of_any_width) {
  const device_array<unsigned> out(4);
  onchip::launch({1, 1, stream}, take_pieces{}, 0x76543210U, out.data());
  EXPECT_THAT(out.read(), testing::ElementsAre(0x03030202, 0x08070606, 0x05050404, 8));
}

}  // namespace
