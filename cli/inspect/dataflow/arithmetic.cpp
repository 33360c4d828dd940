#include <algorithm>
#include <bit>

#include "inspect/dataflow/integers.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

using ptx::op;

/// Replaces an unknown uniform factor, such as an image's pitch, in a value that is then inexact.
constexpr word sample_factor = 1021;

/// Applies one operation to two affine values, at least one of which has a symbolic base.
class symbolic {
 public:
  symbolic(vector_pool& pool, const ptx::opcode& code, word identity)
      : pool_(pool), code_(code), identity_(identity) {}

  value apply(const value& a, const value& b) {
    switch (code_.kind) {
      case op::add: return sum(a, b);
      case op::subtract: return sum(a, scaled(b, ~word{0}));
      case op::multiply: return code_.part == ptx::product::high ? sampled(a, b) : product(a, b);
      case op::shift_left: return shifted_left(a, b);
      case op::shift_right: return shifted_right(a, b);
      case op::divide: return b.is_known() || varies(b) ? sampled(a, b) : assume_uniform(a);
      case op::remainder: return sampled(a, b);
      case op::minimum:
      case op::maximum:
        return varies(a) ? sample_of(a) : varies(b) ? sample_of(b) : uniform(identity_);
      default: return bitwise(a, b);
    }
  }

  value sum(const value& a, const value& b) {
    value result = constant(a.offset + b.offset);
    result.lanes = a.lanes != nullptr ? a.lanes : b.lanes;
    if (a.lanes != nullptr && b.lanes != nullptr) {
      result.lanes = pool_.make([&](unsigned t) { return a.lanes->of[t] + b.lanes->of[t]; });
    }
    result.base = a.base + b.base;
    if (result.base == 0 && !(a.exact && b.exact)) result.base = identity_;
    if (result.base != 0) result.alignment = std::min(a.alignment, b.alignment);
    return result;
  }

 private:
  bool varies(const value& v) { return pool_.groups_of(v.lanes) != nullptr; }

  value scaled(const value& a, word factor) {
    value result = constant(a.offset * factor);
    if (a.lanes != nullptr) {
      result.lanes = pool_.make([&](unsigned t) { return a.lanes->of[t] * factor; });
    }
    result.base = a.base * factor;
    if (result.base == 0) return result;
    result.alignment =
        static_cast<std::uint8_t>(std::min(63, a.alignment + std::countr_zero(factor)));
    return result;
  }

  /// Extends a value to 64 bits. Beside a symbolic base, the offsets are taken to be signed.
  value extended(value a) {
    if (a.base == 0) {
      if (a.lanes == nullptr) return constant(read(code_.result, a.offset));
      return per_thread(pool_, [&](unsigned t) { return read(code_.result, a.at(t)); });
    }
    const ptx::type as{code_.result.bits, true};
    a.offset = read(as, a.offset);
    if (a.lanes != nullptr)
      a.lanes = pool_.make([&](unsigned t) { return read(as, a.lanes->of[t]); });
    return a;
  }

  /// The number of low bits that are zero in every thread, counting the base's alignment.
  static unsigned zero_bits(const value& v) {
    word any = v.offset;
    if (v.lanes != nullptr) {
      for (const word lane : v.lanes->of) any |= lane;
    }
    return std::min<unsigned>(v.alignment, static_cast<unsigned>(std::countr_zero(any)));
  }

  value product(const value& left, const value& right) {
    const bool wide = code_.part == ptx::product::wide;
    const value a = wide ? extended(left) : left;
    const value b = wide ? extended(right) : right;
    if (b.is_constant())
      return scaled(a, wide ? b.offset : read({code_.result.bits, true}, b.offset));
    if (a.is_constant())
      return scaled(b, wide ? a.offset : read({code_.result.bits, true}, a.offset));
    if (varies(a) && varies(b)) return apply_opaque(pool_, a, b, identity_);
    value result = uniform(identity_, std::min(63U, zero_bits(a) + zero_bits(b)));
    result.exact = !varies(a) && !varies(b);
    if (varies(a) || varies(b)) result.lanes = scaled(varies(a) ? a : b, sample_factor).lanes;
    return result;
  }

  value shifted_left(const value& a, const value& b) {
    if (b.is_constant()) return scaled(a, calculate(code_, 1, b.offset));
    return varies(b) ? apply_opaque(pool_, a, b, identity_) : sampled(a, b);
  }

  value shifted_right(const value& left, const value& b) {
    if (!b.is_constant())
      return varies(b) ? apply_opaque(pool_, left, b, identity_) : assume_uniform(left);
    const value a = extended(left);
    const auto shift = static_cast<unsigned>(std::min<word>(read({32}, b.offset), 63));
    // Signed division extracts the sign bit of its operand. An index is assumed not to be negative.
    if (code_.result.is_signed && shift + 1 == code_.result.bits && varies(a)) return constant(0);
    value differences = constant(0);
    differences.lanes = a.lanes;
    const bool aligned = a.alignment >= shift;
    if (!aligned && zero_bits(differences) < shift) return sampled(a, b);
    const auto shifted = [&](unsigned t) {
      return static_cast<word>(signed_word(a.at(t)) >> shift);
    };
    value result = a.lanes != nullptr ? per_thread(pool_, shifted) : constant(shifted(0));
    result.base = hash_of({a.base, shift, aligned ? 0 : identity_});
    result.alignment = static_cast<std::uint8_t>(aligned ? a.alignment - shift : 0);
    return result;
  }

  /// Bits below the bases' alignment are known. The bits above are known if a mask clears or keeps
  /// them all, and they become a new symbolic base if they are uniform in each warp.
  value bitwise(const value& a, const value& b) {
    const unsigned alignment = std::min(a.alignment, b.alignment);
    const word low = low_bits(alignment);
    const word high = ~low & low_bits(code_.result.bits);
    const value& mask = a.is_known() ? a : b;
    const value& other = a.is_known() ? b : a;
    const auto mask_has = [&](word bits) { return mask.is_known() && all_have(mask, high, bits); };
    const auto low_part = [&](unsigned t) { return calculate(code_, a.at(t), b.at(t)) & low; };
    if (!a.exact || !b.exact) return sampled(a, b);
    if (code_.kind == op::bit_and && mask_has(0)) return tabulated(a, b, low_part);
    const bool kept = mask_has(code_.kind == op::bit_and ? high : 0);
    if (!kept && !(warps_agree(a, high) && warps_agree(b, high))) return sampled(a, b);
    value result =
        tabulated(a, b, [&](unsigned t) { return low_part(t) + (kept ? other.at(t) & ~low : 0); });
    result.base = kept ? other.base : identity_;
    result.alignment = static_cast<std::uint8_t>(alignment);
    if (!kept && code_.kind == op::bit_and && mask.is_known()) {
      result.alignment = static_cast<std::uint8_t>(std::clamp(zero_bits(mask), alignment, 63U));
    }
    return result;
  }

  bool all_have(const value& v, word mask, word bits) {
    const unsigned count = v.lanes != nullptr ? pool_.threads() : 1;
    for (unsigned t = 0; t < count; ++t) {
      if ((v.at(t) & mask) != bits) return false;
    }
    return true;
  }

  bool warps_agree(const value& v, word mask) {
    for (unsigned t = 0; v.lanes != nullptr && t < pool_.threads(); ++t) {
      if (((v.at(t) ^ v.at(t - t % warp_size)) & mask) != 0) return false;
    }
    return true;
  }

  template <class Function>
  value tabulated(const value& a, const value& b, Function of_thread) {
    return a.lanes == nullptr && b.lanes == nullptr ? constant(of_thread(0U))
                                                    : per_thread(pool_, of_thread);
  }

  /// Gives an inexact result, by evaluating as if each base were such that the lowest lane is 0.
  value sampled(const value& a, const value& b) {
    if (!varies(a) && !varies(b)) return uniform(identity_);
    if (!b.is_known() && !varies(b)) return sample_of(a);
    if (!a.is_known() && !varies(a)) return apply_opaque(pool_, a, b, identity_);
    const word a_start = start_of(a);
    const word b_start = start_of(b);
    return sample_of(per_thread(
        pool_, [&](unsigned t) { return calculate(code_, a.at(t) - a_start, b.at(t) - b_start); }));
  }

  word start_of(const value& v) {
    if (v.is_known()) return 0;
    const ptx::type as{code_.result.bits, true};
    return v.offset +
           std::ranges::min(v.lanes->of, [&](word x, word y) { return is_less(as, x, y); });
  }

  value sample_of(const value& v) {
    value result = uniform(identity_);
    result.exact = false;
    if (varies(v)) result.lanes = v.lanes;
    return result;
  }

  /// `i / width` is usually a row that a whole warp shares, so it is assumed to be uniform. It is
  /// marked inexact, because otherwise `i - row * width` would count as exact.
  value assume_uniform(const value& a) {
    value result = uniform(identity_);
    result.exact = !varies(a);
    return result;
  }

  vector_pool& pool_;
  const ptx::opcode& code_;
  word identity_;
};

std::uint32_t cardinality_of_bits(word bits) { return bits < 30 ? 1U << bits : max_cardinality; }

/// Bounds the number of values that `a` can have after an operation with the uniform value `b`.
std::uint32_t cardinality_after(const ptx::opcode& code, const value& a, const value& b) {
  const word number = read({code.result.bits}, b.offset);
  word most = max_cardinality;
  if (b.is_constant() && !code.result.is_float) {
    if (code.kind == op::bit_and)
      most = cardinality_of_bits(static_cast<word>(std::popcount(number)));
    if (code.kind == op::remainder) most = std::max<word>(number, 1);
    if (code.kind == op::shift_right) {
      most = cardinality_of_bits(code.result.bits - std::min<word>(number, code.result.bits));
    }
  }
  return static_cast<std::uint32_t>(std::min<word>(a.cardinality, most));
}

/// The bits of the type that are set in some thread, for some value of the base.
word possible_ones(ptx::type as, const value& v) {
  word known = v.offset;
  for (unsigned t = 0; v.lanes != nullptr && t < v.lanes->of.size(); ++t) known |= v.at(t);
  const word ones = v.is_known() ? known : known | ~low_bits(v.exact ? v.alignment : 0);
  return ones & v.possible_ones & low_bits(as.bits);
}

/// A known-bits analysis. It shows where compilers have replaced an addition by `or`.
word possible_ones_after(const ptx::opcode& code, const value& a, const value& b) {
  const bool scales = code.kind == op::multiply && code.part != ptx::product::high &&
                      std::has_single_bit(b.offset) && a.possible_ones != ~word{0};
  const bool shifts = code.kind == op::shift_left || code.kind == op::shift_right;
  if (code.kind == op::bit_and || ((scales || shifts) && b.is_constant())) {
    return calculate(code, possible_ones(code.result, a), possible_ones(code.result, b));
  }
  if (code.kind == op::bit_or || code.kind == op::bit_xor) {
    return possible_ones(code.result, a) | possible_ones(code.result, b);
  }
  return ~word{0};
}

bool commutes(op operation) {
  return operation == op::add || operation == op::multiply || operation == op::minimum ||
         operation == op::maximum || operation == op::bit_and || operation == op::bit_or ||
         operation == op::bit_xor;
}

value binary_non_affine(vector_pool& pool, const ptx::opcode& code, const value& a, const value& b,
                        word salt) {
  value result = apply_opaque(pool, a, b, salt);
  if (result.kind != form::divergent) return result;
  if (groups_of(pool, b) == nullptr) {
    result.cardinality = cardinality_after(code, a, b);
  } else if (groups_of(pool, a) == nullptr) {
    result.cardinality = b.cardinality;
  } else {
    result.cardinality = static_cast<std::uint32_t>(
        std::min<word>(word{a.cardinality} * b.cardinality, max_cardinality));
  }
  return a.kind == b.kind && commutes(code.kind)
             ? after_butterfly(pool, result, a.partner ^ b.partner)
             : result;
}

}  // namespace

value binary(vector_pool& pool, const ptx::opcode& code, const value& a, const value& b) {
  const bool integers = !code.result.is_float && a.kind == form::affine && b.kind == form::affine;
  if (integers && a.is_constant() && b.is_constant()) {
    return constant(calculate(code, a.offset, b.offset));
  }
  const word identity = hash_of({static_cast<word>(code.kind), a.hash(), b.hash()});
  if (!integers || pool.full()) return binary_non_affine(pool, code, a, b, identity);
  if (a.is_known() && b.is_known() && code.kind != op::add) {
    return per_thread(pool, [&](unsigned t) { return calculate(code, a.at(t), b.at(t)); });
  }
  symbolic algebra(pool, code, identity);
  const bool adds = (code.kind == op::bit_or || code.kind == op::bit_xor) &&
                    (possible_ones(code.result, a) & possible_ones(code.result, b)) == 0;
  const bool keeps = code.kind == op::bit_and && b.is_constant() &&
                     (possible_ones(code.result, a) & ~b.offset) == 0;
  value result = adds || keeps ? algebra.sum(a, adds ? b : constant(0)) : algebra.apply(a, b);
  if (result.kind == form::affine && result.base != 0) {
    result.possible_ones = possible_ones_after(code, a, b);
  }
  if (result.base != 0 && !(a.exact && b.exact)) result.exact = false;
  result.literal = a.is_literal() && b.is_literal() && result.base != 0;
  return result;
}

value conversion(vector_pool& pool, const ptx::opcode& code, const value& a) {
  if (a.kind != form::affine || code.result.is_float || code.source.is_float || pool.full()) {
    value result = apply_opaque(pool, std::array{a}, code.result.bits);
    if (result.kind == form::divergent) {
      result.cardinality = std::min(
          a.cardinality, cardinality_of_bits(std::min(code.result.bits, code.source.bits)));
    }
    return result;
  }
  ptx::opcode times_one;  // mul.wide by 1 extends its operand as cvt does
  times_one.kind = op::multiply;
  times_one.part = ptx::product::wide;
  times_one.result = code.result.bits < code.source.bits ? code.result : code.source;
  return binary(pool, times_one, a, constant(1));
}

}  // namespace onchip::cli::dataflow
