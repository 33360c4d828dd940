// The transfer functions of the abstract domain. They are defined in arithmetic.cpp, compound.cpp,
// predicates.cpp and join.cpp. Sums with a symbolic base are assumed not to overflow.
#pragma once

#include <span>

#include "inspect/dataflow/value.hpp"

namespace onchip::cli::dataflow {

/// Applies one of the operations that `calculate` implements.
value binary(vector_pool& pool, const ptx::opcode& code, const value& a, const value& b);

/// Applies one of the operations from `op::extract_bits` to `op::select_by_sign`.
value compound(vector_pool& pool, const ptx::opcode& code, std::span<const value> inputs,
               word salt);

/// Gives the result `part` of a move that packs `inputs` into one register, or unpacks one into
/// `parts` registers.
value repack(vector_pool& pool, const ptx::opcode& code, std::span<const value> inputs,
             std::size_t part, std::size_t parts);

value conversion(vector_pool& pool, const ptx::opcode& code, const value& a);

value comparison(vector_pool& pool, const ptx::opcode& code, const value& a, const value& b);
value negation(vector_pool& pool, const value& p);
value conjunction(vector_pool& pool, const value& p, const value& q);
value disjunction(vector_pool& pool, const value& p, const value& q);

/// Returns the threads of `active` in which the predicate may evaluate to `outcome`.
thread_set where(const vector_pool& pool, const value& predicate, bool outcome, thread_set active);

/// 0 if the thread's outcome is not known, and else 1 + the outcome.
inline word outcome_at(const value& predicate, unsigned thread) {
  if (predicate.is_known()) return predicate.at(thread) != 0 ? 2 : 1;
  return at(predicate.outcomes, thread);
}

/// The predicate in those threads whose outcome is not known.
inline value without_outcomes(value predicate) {
  predicate.outcomes = nullptr;
  return predicate.is_known() ? constant(0) : predicate;
}

/// Applies an unknown function to each lane's inputs. Lanes that agree on them agree on the result.
value apply_opaque(vector_pool& pool, std::span<const value> inputs, word salt);

inline value apply_opaque(vector_pool& pool, const value& a, const value& b, word salt) {
  return apply_opaque(pool, std::array{a, b}, salt);
}

/// A step of a butterfly reduction leaves a lane and its `partner` with the same value.
value after_butterfly(vector_pool& pool, value result, unsigned partner);

/// The join of `a` and `b`, where all lanes of a warp take the same one.
value join(vector_pool& pool, const value& a, const value& b);

/// The join at a loop header. Repeated with the same `identity`, it soon reaches a fixed point.
value widen(vector_pool& pool, const value& a, const value& b, word identity);

/// `a` in the lanes where the predicate holds, and `b` in the others.
value select_by(vector_pool& pool, const value& predicate, const value& a, const value& b);

}  // namespace onchip::cli::dataflow
