#include "inspect/names.hpp"

#include <gmock/gmock.h>

#include "inspect/rules/source_map.hpp"

namespace onchip::cli {
namespace {

TEST(names, come_back_as_their_author_wrote_them) {
  EXPECT_EQ(demangle("_ZN2ns4copyIfEEvPT_"), "void ns::copy<float>(float*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Zcut"), "_Zcut");
  EXPECT_EQ(demangle("_ZN34_INTERNAL_5b1a2c3d_4_a_cu_9f8e7d6c4sboxE"), "sbox");
  EXPECT_EQ(demangle("_ZN12_GLOBAL__N_14sboxE"), "sbox");
  EXPECT_EQ(demangle("__nv_static_25__5b1a2c3d_4_a_cu_9f8e7d6c__Z1kPi"), "k(int*)");
}

TEST(names, of_variables_lose_their_function_and_keep_their_namespace) {
  EXPECT_EQ(name_in_source("_ZZ1kPiE4tile"), "tile");
  EXPECT_EQ(name_in_source("__nv_static_25__5b1a2c3d_4_a_cu_9f8e7d6c__ZZ1kPiE4tile"), "tile");
  EXPECT_EQ(name_in_source("_ZN2ns4sboxE"), "ns::sbox");
}

TEST(names, of_instances_share_their_template_name) {
  EXPECT_EQ(template_name("void ns::copy<a<1>, 2>(float*, void (*)(int))"), "ns::copy");
  EXPECT_EQ(template_name("plain"), "plain");
}

TEST(names, of_local_arrays_come_from_their_declarations) {
  EXPECT_EQ(rules::array_declared_in("  const int dx [2][3] = {{1, 2, 3},"), "dx");
  EXPECT_EQ(rules::array_declared_in("constexpr std::array<int, 2> steps{1, 2};"), "steps");
  EXPECT_EQ(rules::array_declared_in("U32TO8(length + 4, low);"), "");
}

}  // namespace
}  // namespace onchip::cli
