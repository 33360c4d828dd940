// The abstract domain: what is known about one register in all threads of a block.
#pragma once

#include <cstdint>

#include "inspect/dataflow/thread_vector.hpp"
#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::dataflow {

using ptx::none;

enum class form : std::uint8_t {
  unset,
  affine,     ///< base + offset + lanes[thread]
  divergent,  ///< `lanes` holds groups, and only the lanes of one group are sure to agree
  unknown,    ///< nothing is claimed, so nothing is reported
};

/// Marks a predicate that holds in at most one group of a warp's lanes, as `lane == k` does, or
/// that fails in at most one.
enum class selectivity : std::int8_t { mostly_true = -1, neither = 0, mostly_false = 1 };

inline constexpr std::uint32_t max_cardinality = 1U << 30;
inline constexpr std::uint32_t unknown_object = none - 1;

struct value {
  form kind = form::unset;
  const thread_vector* lanes = nullptr;

  // Affine:
  word offset = 0;
  /// A symbol for an unknown warp-uniform number, such as a parameter, or 0 if there is none. It is
  /// a hash that takes part in sums and products, so that `(n + 4) - n` evaluates to 4.
  word base = 0;
  std::uint8_t alignment = 64;  ///< the number of low bits of the base that are zero
  /// If false, `lanes` is only an example: it shows which lanes differ, but not by how much.
  bool exact = true;
  bool literal = false;  ///< a compile-time constant, though its value is not computed here
  word possible_ones = ~word{0};   ///< with a base, the bits of the whole value that may be set
  bool from_block = false;         ///< depends on the block's index
  std::uint32_t block_stride = 0;  ///< if it is linear in the block's index, by how much; else 0
  /// If it is an index across the grid that a constant clamped, the most values that it can have.
  /// Else 0.
  std::uint32_t clamped_to = 0;
  std::uint32_t fixed_by = none;  ///< the initialised table from whose fixed entries it derives

  // Divergent:
  bool from_data = false;    ///< depends on loaded data, not only on the thread's index
  std::uint8_t partner = 0;  ///< it was shuffled from the lane `partner` ^ this one
  std::uint32_t cardinality = max_cardinality;  ///< the most values that it can have
  std::uint32_t origin = none;                  ///< the `trace::points` entry that loaded the data

  // Predicates:
  bool logical = false;
  selectivity selects{};
  const thread_vector* selects_among = nullptr;  ///< those groups; null for single lanes
  /// For each thread, 0 if nothing is known, and else 1 + its value.
  const thread_vector* outcomes = nullptr;

  std::uint32_t object = none;   ///< the variable or stack array that it points into
  std::uint32_t alias = none;    ///< another that it may point into, or `unknown_object`
  std::uint32_t copy_of = none;  ///< the read in `trace::accesses` whose entry it holds
  bool from_shared = false;      ///< it derives from shared memory, so it is data even if uniform

  [[nodiscard]] bool is_known() const { return kind == form::affine && base == 0; }
  [[nodiscard]] bool is_constant() const { return is_known() && lanes == nullptr; }
  [[nodiscard]] bool is_literal() const { return literal || is_constant(); }
  [[nodiscard]] word at(unsigned thread) const { return offset + dataflow::at(lanes, thread); }

  [[nodiscard]] word hash() const {
    return hash_of({static_cast<word>(kind), hash_of(lanes), offset, base, hash_of(outcomes)});
  }

  bool operator==(const value&) const = default;
};

inline value unknown() { return {form::unknown}; }
inline value constant(word number) { return {form::affine, nullptr, number}; }

inline value uniform(word identity, unsigned alignment = 0) {
  return {form::affine, nullptr, 0, identity, static_cast<std::uint8_t>(alignment)};
}

/// The result is uniform if `groups` is null.
inline value divergent(const thread_vector* groups, word identity) {
  return groups != nullptr ? value{form::divergent, groups} : uniform(identity);
}

/// Gives a known value a symbolic base, which forgets the numbers but keeps how the lanes differ.
inline value with_symbolic_base(value v, word identity) {
  if (v.is_known()) {
    v.base = identity;
    v.alignment = 0;
  }
  return v;
}

/// Thread 0's number goes into the offset, so that `i` and `i + 256` share one vector.
template <class Function>
value per_thread(vector_pool& pool, Function of_thread) {
  const word first = of_thread(0U);
  return {form::affine, pool.make([&](unsigned t) { return of_thread(t) - first; }), first};
}

inline const thread_vector* groups_of(vector_pool& pool, const value& v) {
  const thread_vector* const own = v.kind == form::affine ? pool.groups_of(v.lanes) : v.lanes;
  return pool.meet(own, pool.groups_of(v.outcomes));
}

/// Whether it runs across the grid, as `blockIdx.x * blockDim.x + threadIdx.x` does.
inline bool is_grid_index(const value& v) {
  return v.kind == form::affine && v.lanes != nullptr && v.block_stride > 1;
}

inline word low_bits(unsigned count) { return count >= 64 ? ~word{0} : (word{1} << count) - 1; }

}  // namespace onchip::cli::dataflow
