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

}  // namespace
}  // namespace onchip::cli::dataflow
