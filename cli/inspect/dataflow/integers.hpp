// PTX's integer instructions on concrete numbers. Bits above a type's width may hold anything.
#pragma once

#include <algorithm>
#include <cstdint>

#include "inspect/dataflow/value.hpp"

namespace onchip::cli::dataflow {

inline std::int64_t signed_word(word x) { return static_cast<std::int64_t>(x); }

/// Extends the type's bits to 64.
inline word read(ptx::type as, word x) {
  const unsigned spare = 64 - std::clamp<unsigned>(as.bits, 1, 64);
  return as.is_signed ? static_cast<word>(signed_word(x << spare) >> spare) : x << spare >> spare;
}

inline bool is_less(ptx::type as, word a, word b) {
  return as.is_signed ? signed_word(read(as, a)) < signed_word(read(as, b))
                      : read(as, a) < read(as, b);
}

inline bool holds(ptx::relation test, ptx::type as, word a, word b) {
  switch (test) {
    case ptx::relation::equal: return read(as, a) == read(as, b);
    case ptx::relation::unequal: return read(as, a) != read(as, b);
    case ptx::relation::less: return is_less(as, a, b);
    case ptx::relation::at_most: return !is_less(as, b, a);
    case ptx::relation::greater: return is_less(as, b, a);
    case ptx::relation::at_least: break;
  }
  return !is_less(as, a, b);
}

inline word quotient(ptx::type as, word a, word b) {
  if (b == 0) return 0;
  if (!as.is_signed) return a / b;
  return signed_word(b) == -1 ? 0 - a : static_cast<word>(signed_word(a) / signed_word(b));
}

inline word high_product(ptx::type as, word a, word b) {
  __extension__ using wide = unsigned __int128;
  if (as.bits < 64) return a * b >> as.bits;
  const auto high = static_cast<word>(wide{a} * b >> 64);
  return as.is_signed ? high - (signed_word(a) < 0 ? b : 0) - (signed_word(b) < 0 ? a : 0) : high;
}

inline word calculate(const ptx::opcode& code, word left, word right) {
  const ptx::type as = code.result;
  const word a = read(as, left);
  const word b = read(as, right);
  const word shift = read({32}, right);
  switch (code.kind) {
    case ptx::op::multiply: return code.part == ptx::product::high ? high_product(as, a, b) : a * b;
    case ptx::op::divide: return quotient(as, a, b);
    case ptx::op::remainder: return a - quotient(as, a, b) * b;
    case ptx::op::bit_and: return a & b;
    case ptx::op::bit_or: return a | b;
    case ptx::op::bit_xor: return a ^ b;
    case ptx::op::shift_left: return shift < 64 ? a << shift : 0;
    case ptx::op::shift_right:
      if (as.is_signed) return static_cast<word>(signed_word(a) >> std::min<word>(shift, 63));
      return shift < 64 ? a >> shift : 0;
    case ptx::op::minimum: return is_less(as, a, b) ? a : b;
    case ptx::op::maximum: return is_less(as, a, b) ? b : a;
    default: return code.kind == ptx::op::subtract ? a - b : a + b;
  }
}

}  // namespace onchip::cli::dataflow
