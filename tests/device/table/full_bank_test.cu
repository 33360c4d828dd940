// onchip takes no constant memory. If it took a byte, this program would not link.
#include "full_bank.cuh"
#include "support.cuh"

namespace {

using constant_memory = gpu_test;

TEST_F(constant_memory, is_all_the_users_and_one_symbol_serves_two_files) {
  const std::vector<unsigned> values = random_words(16'384, 1);
  const onchip::constant_table<full_bank> owner(values, stream);
  EXPECT_THROW(claim_in_another_file(stream), onchip::refusal);

  const device_array<unsigned> sums(std::vector<unsigned>(64, 0));
  onchip::launch({1, 64, stream}, add_from_everywhere{}, owner.in<place::constant>(), sums.data());
  add_in_another_file(owner, sums.data());
  const std::vector<unsigned> found = sums.read();
  for (unsigned i = 0; i < 64; ++i) EXPECT_EQ(found[i], 2 * (values[16'383 - i] + 4 * i));
}

}  // namespace
