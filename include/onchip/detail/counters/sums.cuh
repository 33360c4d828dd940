// How a counter is represented in shared memory, and how a weight is added to it there and in
// global memory. A representation, called a `Sum` wherever it is a template parameter, provides:
//
//   total, total_words   the type in global memory, and how many of them make one counter
//   word, words          the same in shared memory; the words of one counter are `plane` apart
//   value                what a thread adds up in registers, and `is_full` if it must pass it on
//   term_of              converts a weight
//   add, add_to_totals   add a term atomically, in shared and in global memory
//   take                 reads one word atomically, and leaves zero
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// A value to add to a counter, from its word `limb` upwards.
template <class Value>
struct term {
  unsigned bin;
  unsigned limb;
  Value value;
};

/// The unsigned type of the same size that CUDA's atomics take. Signed sums have the same bits.
template <class Integer>
using atomic_integer = cuda::std::conditional_t<sizeof(Integer) == 4, unsigned, unsigned long long>;

/// One 32-bit word, which wraps. With a wider `Total`, the caller must keep a block's sum in range.
template <class Total>
struct word_sum {
  using total = atomic_integer<Total>;
  using word = unsigned;
  using value = unsigned;
  static constexpr unsigned total_words = 1;
  static constexpr unsigned words = 1;

  template <class Weight>
  __device__ static term<value> term_of(unsigned bin, Weight weight) {
    return {bin, 0, static_cast<value>(weight)};
  }
  __device__ static bool is_full(value /*sum*/) { return false; }
  __device__ static void add(word* counter, unsigned /*plane*/, term<value> added) {
    atomicAdd(counter, added.value);
  }
  __device__ static void add_to_totals(total* totals, size_t /*plane*/, term<value> added) {
    add_relaxed(totals + added.bin, total{added.value});
  }
  __device__ static value take(word* from) { return atomicExch(from, 0U); }
};

/// Adds the low 32 bits of `value` to a limb: a signed 32-bit digit of a long integer. Returns what
/// remains for the next limb, with the carry. Limbs are signed so that a sum that hovers around
/// zero causes no carries.
__device__ __forceinline__ unsigned add_to_limb(unsigned* limb, unsigned long long value) {
  const unsigned old = atomicAdd(limb, static_cast<unsigned>(value));
  const unsigned biased = old ^ 0x80000000;  // old + 2^31, which carries when `old` overflows
  return static_cast<unsigned>((value + biased) >> 32);
}

__device__ __forceinline__ unsigned long long take_limb(unsigned* limb) {
  return static_cast<unsigned long long>(static_cast<int>(atomicExch(limb, 0U)));
}

/// A 64-bit integer as two limbs, because a 64-bit atomic in shared memory is a retry loop.
struct long_sum {
  using total = unsigned long long;
  using word = unsigned;
  using value = unsigned long long;
  static constexpr unsigned total_words = 1;
  static constexpr unsigned words = 2;

  template <class Weight>
  __device__ static term<value> term_of(unsigned bin, Weight weight) {
    return {bin, 0, static_cast<value>(weight)};
  }
  __device__ static bool is_full(value /*sum*/) { return false; }
  __device__ static void add(word* counter, unsigned plane, term<value> added) {
    const unsigned high = add_to_limb(counter, added.value);
    if (high != 0) atomicAdd(counter + plane, high);
  }
  __device__ static void add_to_totals(total* totals, size_t /*plane*/, term<value> added) {
    add_relaxed(totals + added.bin, added.value << 32 * added.limb);
  }
  __device__ static value take(word* from) { return take_limb(from); }
};

/// A double, also for totals of type float, which would stop growing at 2^24 times the weight.
template <class Total>
struct double_sum {
  using total = Total;
  using word = double;
  using value = double;
  static constexpr unsigned total_words = 1;
  static constexpr unsigned words = 1;

  template <class Weight>
  __device__ static term<value> term_of(unsigned bin, Weight weight) {
    return {bin, 0, static_cast<value>(weight)};
  }
  __device__ static bool is_full(value /*sum*/) { return false; }
  __device__ static void add(word* counter, unsigned /*plane*/, term<value> added) {
    atomicAdd(counter, added.value);
  }
  __device__ static void add_to_totals(total* totals, size_t /*plane*/, term<value> added) {
    add_relaxed(totals + added.bin, static_cast<total>(added.value));
  }
  __device__ static value take(word* from) {
    return same_bits<double>(atomicExch(reinterpret_cast<unsigned long long*>(from), 0ULL));
  }
};

/// The representation for totals of type `T`, with any weights.
template <class T>
using sum_for =
    cuda::std::conditional_t<cuda::std::is_floating_point_v<T>, double_sum<T>,
                             cuda::std::conditional_t<sizeof(T) == 4, word_sum<T>, long_sum>>;

}  // namespace onchip::detail
