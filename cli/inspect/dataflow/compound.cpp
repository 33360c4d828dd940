// The integer instructions that are more than one operation, as the PTX ISA defines them. Most are
// rewritten into shifts, masks and sums, which keeps an index with a symbolic base exact. The
// others are evaluated only on known numbers.
#include <algorithm>
#include <bit>

#include "inspect/dataflow/integers.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

using ptx::op;

/// Unsigned arithmetic at one width.
struct bit_fields {
  vector_pool& pool;
  std::uint8_t bits;

  [[nodiscard]] value apply(op kind, const value& a, const value& b, bool is_signed = false) const {
    return binary(pool, {kind, {}, {bits, is_signed}, {bits, is_signed}}, a, b);
  }
  [[nodiscard]] value add(const value& a, const value& b) const { return apply(op::add, a, b); }
  [[nodiscard]] value subtract(const value& a, const value& b) const {
    return apply(op::subtract, a, b);
  }
  [[nodiscard]] value masked(const value& a, word mask) const {
    return apply(op::bit_and, a, constant(mask));
  }
  [[nodiscard]] value left(const value& a, const value& by) const {
    return apply(op::shift_left, a, by);
  }
  [[nodiscard]] value ones(const value& count) const {
    return subtract(left(constant(1), count), constant(1));
  }

  [[nodiscard]] value field(const value& a, const value& start, const value& length,
                            bool is_signed = false) const {
    const value mask = ones(length);
    const value plain = apply(op::bit_and, apply(op::shift_right, a, start, is_signed), mask);
    if (!is_signed) return plain;
    const value sign = subtract(mask, apply(op::shift_right, mask, constant(1)));
    return subtract(apply(op::bit_xor, plain, sign), sign);
  }

  [[nodiscard]] value inserted(const value& part, const value& whole, const value& start,
                               const value& length) const {
    const value others = subtract(constant(~word{0}), left(ones(length), start));
    return add(left(apply(op::bit_and, part, ones(length)), start),
               apply(op::bit_and, whole, others));
  }

  /// Each nibble of the selector picks a byte of `b:a`, or with its top bit that byte's sign.
  [[nodiscard]] value permuted(const value& a, const value& b, word selector) const {
    value result = constant(0);
    for (word k = 0; k < 4; ++k, selector >>= 4) {
      const bool sign = (selector & 8) != 0;
      const value byte =
          field((selector & 4) != 0 ? b : a, constant(8 * (selector & 3) + (sign ? 7 : 0)),
                constant(sign ? 1 : 8));
      const word factor = word{sign ? 255U : 1U} << 8 * k;
      result = add(result, apply(op::multiply, byte, constant(factor)));
    }
    return result;
  }

  /// `a` has four bytes or two halves. Two halves meet the low or the high two bytes of `b`.
  [[nodiscard]] value dot_product(const ptx::opcode& code, const value& a, const value& b,
                                  value sum) const {
    const word width = 32U / code.count;
    const word first = code.part == ptx::product::high ? 16 : 0;
    for (word k = 0; k < code.count; ++k) {
      const value x = field(a, constant(k * width), constant(width), code.result.is_signed);
      const value y = field(b, constant(first + 8 * k), constant(8), code.source.is_signed);
      sum = add(sum, apply(op::multiply, x, y));
    }
    return sum;
  }
};

word count_bits(const ptx::opcode& code, word number) {
  const unsigned bits = code.result.bits;
  const word a = read({code.result.bits}, number);
  if (code.kind == op::count_ones) return static_cast<word>(std::popcount(a));
  if (code.kind == op::leading_zeros) return bits - static_cast<word>(std::bit_width(a));
  if (code.kind == op::highest_bit) {  // of a negative number, the highest zero
    const word own = read(code.result, a);
    const auto width = static_cast<word>(
        std::bit_width(code.result.is_signed && signed_word(own) < 0 ? ~own : own));
    return width == 0 ? low_bits(32) : code.from_top ? bits - width : width - 1;
  }
  word reversed = 0;
  for (unsigned k = 0; k < bits; ++k) reversed = reversed << 1 | (a >> k & 1);
  return reversed;
}

/// Bit k of `table` is the result where the bits of a, b and c spell k.
word look_up(word a, word b, word c, word table) {
  word result = 0;
  for (unsigned k = 0; k < 8; ++k) {
    if ((table >> k & 1) == 0) continue;
    result |= ((k & 4) != 0 ? a : ~a) & ((k & 2) != 0 ? b : ~b) & ((k & 1) != 0 ? c : ~c);
  }
  return result;
}

std::size_t operands_of(op kind) {
  switch (kind) {
    case op::insert_bits:
    case op::truth_table: return 4;
    case op::extend_bits:
    case op::bit_mask:
    case op::compare_to_mask: return 2;
    default:
      return kind == op::absolute || (kind >= op::count_ones && kind <= op::logical_not) ? 1 : 3;
  }
}

/// Evaluates an instruction that cannot be rewritten, if all its operands are known.
value on_numbers(vector_pool& pool, const ptx::opcode& code, std::span<const value> in, word salt) {
  if (pool.full() || !std::ranges::all_of(in, &value::is_known))
    return apply_opaque(pool, in, salt);
  return per_thread(pool, [&](unsigned t) {
    if (code.kind == op::truth_table)
      return look_up(in[0].at(t), in[1].at(t), in[2].at(t), in[3].at(t));
    if (code.kind != op::permute_bytes) return count_bits(code, in[0].at(t));
    return bit_fields{pool, 32}
        .permuted(constant(in[0].at(t)), constant(in[1].at(t)), in[2].at(t))
        .offset;
  });
}

}  // namespace

value compound(vector_pool& pool, const ptx::opcode& code, std::span<const value> in, word salt) {
  const auto is_affine = [](const value& v) { return v.kind == form::affine; };
  // On data, only bfe says more than an opaque function does: it bounds the number of values.
  if (code.result.is_float || code.source.is_float || in.size() != operands_of(code.kind) ||
      (code.kind != op::extract_bits && !std::ranges::all_of(in, is_affine))) {
    return apply_opaque(pool, in, salt);
  }
  const bit_fields f{pool, code.result.bits};
  const bool is_signed = code.result.is_signed;
  const auto count = [&](const value& n) {
    return code.wraps ? f.masked(n, 31) : f.apply(op::minimum, n, constant(32));
  };
  const auto holds = [&](ptx::relation test, const value& a, const value& b) {
    return comparison(
        pool, {.kind = op::compare, .result = {}, .source = code.source, .test = test}, a, b);
  };
  switch (code.kind) {
    case op::extract_bits:
      return f.field(in[0], f.masked(in[1], 255), f.masked(in[2], 255), is_signed);
    case op::insert_bits:
      return f.inserted(in[0], in[1], f.masked(in[2], 255), f.masked(in[3], 255));
    case op::extend_bits: return f.field(in[0], constant(0), count(in[1]), is_signed);
    case op::bit_mask: return f.left(f.ones(count(in[1])), count(in[0]));
    case op::funnel_shift: {
      const value down = code.from_top ? f.subtract(constant(32), count(in[2])) : count(in[2]);
      return f.add(f.apply(op::shift_right, in[0], down),
                   f.left(in[1], f.subtract(constant(32), down)));
    }
    case op::permute_bytes:
      return in[2].is_constant() ? f.permuted(in[0], in[1], in[2].offset)
                                 : on_numbers(pool, code, in, salt);
    case op::absolute: return f.apply(op::maximum, in[0], f.subtract(constant(0), in[0]), true);
    case op::absolute_difference:
      return f.add(in[2], f.subtract(f.apply(op::maximum, in[0], in[1], is_signed),
                                     f.apply(op::minimum, in[0], in[1], is_signed)));
    case op::dot_product: return f.dot_product(code, in[0], in[1], in[2]);
    case op::logical_not:
      return select_by(pool, holds(ptx::relation::equal, in[0], constant(0)), constant(1),
                       constant(0));
    case op::compare_to_mask:
      return select_by(pool, holds(code.test, in[0], in[1]), constant(~word{0}), constant(0));
    case op::select_by_sign:
      return select_by(pool, holds(ptx::relation::at_least, in[2], constant(0)), in[0], in[1]);
    default: return on_numbers(pool, code, in, salt);
  }
}

value repack(vector_pool& pool, const ptx::opcode& code, std::span<const value> in,
             std::size_t part, std::size_t parts) {
  const bit_fields f{pool, code.result.bits};
  const auto width = static_cast<std::uint8_t>(f.bits / std::max(in.size(), parts));
  const auto narrowed = [&](const value& v) {
    return conversion(pool, {op::convert, {}, {width}, code.result}, v);
  };
  if (parts > 1) return narrowed(f.apply(op::shift_right, in[0], constant(part * width)));
  value whole = constant(0);
  for (std::size_t k = 0; k < in.size(); ++k) {
    whole = f.add(whole, f.left(narrowed(in[k]), constant(k * width)));
  }
  return whole;
}

}  // namespace onchip::cli::dataflow
