// `place::texture`: a texture object that lives as long as its table.
#include "support.cuh"

namespace {

class textured : public gpu_test {
 protected:
  using words = onchip::table<unsigned, 64>;
  const std::vector<unsigned> a = random_words(64, 1);
  const std::vector<unsigned> b = random_words(64, 2);
};

TEST_F(textured, table_can_be_updated_replaced_or_destroyed_right_after_a_launch) {
  const device_array<unsigned> out(192);
  const device_array<unsigned> scratch(1);
  const auto read_slowly = [&](const words& values, std::size_t slot) {
    onchip::launch({1, 1, stream}, spin_delay{}, scratch.data());
    onchip::launch({1, 32, stream}, copy_table{}, values.in<place::texture>(),
                   out.data() + 64 * slot);
  };
  {
    words values(a, stream);
    read_slowly(values, 0);
    values.update(b, stream);
    read_slowly(values, 1);
    words other(a, stream);
    (void)other.in<place::texture>();
    values = std::move(other);
    const words moved(std::move(values));
    read_slowly(moved, 2);
  }
  EXPECT_EQ(out.read(0, 64), a);
  EXPECT_EQ(out.read(64, 64), b);
  EXPECT_EQ(out.read(128, 64), a);
}

TEST_F(textured, table_can_first_be_asked_for_during_capture_unless_it_was_made_there) {
  const words values(a, stream);
  const device_array<unsigned> out(64);
  const graph recorded(stream, [&] {
    onchip::launch({1, 32, stream}, copy_table{}, values.in<place::texture>(), out.data());
    const words temporary(b, stream);
    EXPECT_THAT(message_of<onchip::refusal>([&] { return temporary.in<place::texture>(); }),
                HasSubstr("made during capture"));
  });
  recorded.replay();
  EXPECT_EQ(out.read(), a);
}

struct off_by_16 {
  static void* allocate(std::size_t bytes, cudaStream_t stream) {
    return static_cast<char*>(onchip::allocator_ref().allocate(bytes + 16, stream)) + 16;
  }
  static void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) {
    onchip::allocator_ref().deallocate(static_cast<char*>(memory) - 16, bytes + 16, stream);
  }
};

TEST_F(textured, table_is_tuned_on_request_or_left_out_with_the_reason) {
  const device_array<unsigned> out(64);
  const auto why_not = [&](const words& values) {
    const auto run = [&](auto placed) {
      onchip::launch({1, 32, stream}, copy_table{}, placed, out.data());
    };
    return onchip::tune(values.among<place::global, place::texture>(), stream, run,
                        onchip::repeatable)
        .results()[1]
        .why_not;
  };
  EXPECT_EQ(why_not(words(a, stream)), "");
  off_by_16 allocator;
  EXPECT_THAT(why_not(words(a, stream, allocator)), HasSubstr("aligned to 512 bytes"));
}

TEST_F(textured, table_holds_as_many_words_as_the_device_says_and_no_more) {
  int most = 0;
  cuda_check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxTexture1DLinearWidth, 0));
  const device_array<unsigned char> bytes(static_cast<std::size_t>(most) + 1);
  const auto message = [&](int size) {
    const onchip::table<unsigned char> values(onchip::table_view(bytes.data(), size), stream);
    return message_of<onchip::refusal>([&] { return values.in<place::texture>(); });
  };
  EXPECT_EQ(message(most), "nothing was thrown");
  EXPECT_THAT(message(most + 1), HasSubstr("holds " + std::to_string(most) + " words"));
}

}  // namespace
