// Random expressions of the thread index and two arguments, as values and as plain numbers.
#include <gtest/gtest.h>

#include <random>

#include "inspect/dataflow/integers.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

constexpr unsigned threads = 96;
constexpr ptx::type s32{32, true};

struct expression {
  value known;
  std::array<word, threads> numbers{};
};

template <class Function>
expression leaf(const value& known, Function of_thread) {
  expression made{known};
  for (unsigned t = 0; t < threads; ++t) made.numbers[t] = of_thread(t);
  return made;
}

/// The analysis takes it that nothing overflows.
bool is_small(const expression& e) {
  return std::ranges::all_of(e.numbers, [](word x) { return read(s32, x) < (1U << 24); });
}

/// An exact value is right but for one number in each warp, which has the stated alignment.
bool is_right(const expression& e) {
  for (unsigned t = 0; t < threads; ++t) {
    const unsigned first = t - t % warp_size;
    const word base = read({32}, e.numbers[first] - e.known.at(first));
    if (read({32}, e.numbers[t] - e.known.at(t)) != base) return false;
    if ((base & low_bits(e.known.alignment)) != 0) return false;
  }
  return true;
}

TEST(arithmetic, claims_no_exact_value_that_is_wrong) {
  using ptx::op;
  constexpr std::array operations{op::add,        op::subtract,    op::multiply, op::divide,
                                  op::remainder,  op::bit_and,     op::bit_or,   op::bit_xor,
                                  op::shift_left, op::shift_right, op::minimum,  op::maximum};
  std::mt19937 random(1);
  unsigned symbolic = 0;
  for (unsigned round = 0; round < 3000; ++round) {
    vector_pool pool(threads);
    const auto index = [](unsigned t) -> word { return t; };
    const word n = random() % 100;
    const word start = random() % 100 * 128;
    std::vector<expression> all{leaf(per_thread(pool, index), index),
                                leaf(uniform(hash_of({1})), [&](unsigned) { return n; }),
                                leaf(uniform(hash_of({2}), 7), [&](unsigned) { return start; })};
    for (unsigned step = 0; step < 24; ++step) {
      const ptx::opcode code{operations.at(random() % operations.size()), {}, s32, s32};
      const bool shifts = code.kind == op::shift_left || code.kind == op::shift_right;
      const word number =
          shifts ? random() % 8
                 : std::array<word, 8>{1, 3, 4, 7, 31, 32, 96, ~word{7}}.at(random() % 8);
      const expression a = all[random() % all.size()];
      const expression b = shifts || random() % 2 == 0
                               ? leaf(constant(number), [&](unsigned) { return number; })
                               : all[random() % all.size()];
      const expression made = leaf(binary(pool, code, a.known, b.known), [&](unsigned t) {
        return calculate(code, a.numbers[t], b.numbers[t]);
      });
      if (!is_small(made)) continue;
      all.push_back(made);
      if (made.known.kind != form::affine || !made.known.exact) continue;
      ASSERT_TRUE(is_right(made)) << "round " << round << ", step " << step << ", operation "
                                  << static_cast<int>(code.kind);
      if (made.known.base != 0 && made.known.lanes != nullptr) ++symbolic;
    }
  }
  EXPECT_GT(symbolic, 1000);
}

TEST(arithmetic, evaluates_compound_instructions_as_the_isa_defines_them) {
  struct row {
    const char* name;
    std::vector<word> operands;
    std::uint32_t result;
  };
  const std::vector<row> rows{{"bfi.b32", {0xab, 0xffff0000, 12, 8}, 0xfffab000},
                              {"bfi.b32", {0xff, 1, 28, 8}, 0xf0000001},
                              {"bfi.b32", {0xff, 7, 4, 0}, 7},
                              {"bfe.u32", {0xabcd, 4, 8}, 0xbc},
                              {"bfe.s32", {0xabcd, 4, 8}, 0xffffffbc},
                              {"bfe.s32", {0x80000000, 28, 8}, 0xfffffff8},
                              {"bfe.s32", {0xff, 0, 0}, 0},
                              {"szext.wrap.s32", {0x1f, 37}, 0xffffffff},
                              {"szext.clamp.u32", {0xffffffff, 37}, 0xffffffff},
                              {"bmsk.clamp.b32", {4, 3}, 0x70},
                              {"shf.l.wrap.b32", {0x80000001, 3, 33}, 7},
                              {"shf.l.clamp.b32", {5, 3, 33}, 5},
                              {"shf.r.wrap.b32", {0x10, 3, 4}, 0x30000001},
                              {"shf.r.wrap.b32", {0x10, 3, 0}, 0x10},
                              {"prmt.b32", {0x33221100, 0x77669944, 0x7d40}, 0x77ff4400},
                              {"lop3.b32", {0xf0, 0xcc, 0xaa, 0x1b}, 0xffffff1b},
                              {"abs.s32", {0xfffffffb}, 5},
                              {"sad.s32", {0xfffffffb, 2, 10}, 17},
                              {"dp4a.s32.u32", {0x010203ff, 0x010101ff, 300}, 51},
                              {"dp2a.hi.u32.u32", {0x00020003, 0x0a010000, 1}, 24},
                              {"popc.b64", {0x300000001}, 3},
                              {"clz.b32", {0xf00000010}, 27},
                              {"bfind.u32", {0}, 0xffffffff},
                              {"bfind.s32", {0xfffffff0}, 3},
                              {"bfind.shiftamt.u32", {16}, 27},
                              {"brev.b32", {3}, 0xc0000000},
                              {"cnot.b32", {0}, 1},
                              {"set.lt.u32.s32", {0xffffffff, 0}, 0xffffffff},
                              {"slct.u32.s32", {1, 2, 0xffffffff}, 2}};
  for (const auto& [name, operands, result] : rows) {
    vector_pool pool(threads);
    std::vector<value> inputs(operands.size());
    std::ranges::transform(operands, inputs.begin(), constant);
    const value got = compound(pool, ptx::decode(name), inputs, 1);
    EXPECT_TRUE(got.is_constant()) << name;
    EXPECT_EQ(read({32}, got.offset), result) << name;
  }
}

TEST(arithmetic, packs_and_unpacks_registers) {
  vector_pool pool(threads);
  const value whole =
      repack(pool, ptx::decode("mov.b32"), std::array{constant(0x70001), constant(2)}, 0, 1);
  EXPECT_EQ(read({32}, whole.offset), 0x20001);
  EXPECT_EQ(repack(pool, ptx::decode("mov.b32"), std::array{whole}, 1, 2), constant(2));
}

}  // namespace
}  // namespace onchip::cli::dataflow
