#include <algorithm>
#include <bit>

#include "inspect/dataflow/integers.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

constexpr word known_false = 1;
constexpr word known_true = 2;

/// A selective predicate holds in one unknown group of lanes, so take the first active lane's.
std::uint32_t first_group(const thread_vector* groups, unsigned warp, std::uint32_t active) {
  if (groups == nullptr || active == 0) return active & (0 - active);
  const word* const own = &groups->of[std::size_t{warp} * warp_size];
  const word first = own[std::countr_zero(active)];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (own[lane] != first) active &= ~(1U << lane);
  }
  return active;
}

value as_logical(value v) {
  v.logical = true;
  return v;
}

}  // namespace

value comparison(vector_pool& pool, const ptx::opcode& code, const value& a, const value& b) {
  const word salt = static_cast<word>(code.test);
  if (code.source.is_float || a.kind != form::affine || b.kind != form::affine) {
    return as_logical(apply_opaque(pool, a, b, salt));
  }
  if (a.base == b.base && a.exact && b.exact) {
    const ptx::type read_as{code.source.bits, code.source.is_signed || a.base != 0};
    const auto outcome = [&](unsigned t) -> word {
      return holds(code.test, read_as, a.at(t), b.at(t)) ? 1 : 0;
    };
    const bool same = a.lanes == nullptr && b.lanes == nullptr;
    return as_logical(same ? constant(outcome(0)) : per_thread(pool, outcome));
  }
  // A bound such as `i < n` diverges in at most one warp of a grid, so it is treated as uniform.
  value result = as_logical(uniform(hash_of({salt, a.hash(), b.hash()})));
  result.selects_among = pool.meet(groups_of(pool, a), groups_of(pool, b));
  if (a.lanes != b.lanes && result.selects_among != nullptr) {
    if (code.test == ptx::relation::equal) result.selects = selectivity::mostly_false;
    if (code.test == ptx::relation::unequal) result.selects = selectivity::mostly_true;
  }
  return result;
}

value negation(vector_pool& pool, const value& p) {
  if (p.is_constant()) return as_logical(constant(p.offset != 0 ? 0 : 1));
  if (p.is_known()) {
    return as_logical(per_thread(pool, [&](unsigned t) -> word { return p.at(t) != 0 ? 0 : 1; }));
  }
  value result = as_logical(p);
  if (p.kind == form::affine) result.base = 0 - p.base;
  result.selects = static_cast<selectivity>(-static_cast<int>(p.selects));
  if (p.outcomes != nullptr) {
    result.outcomes = pool.make([&](unsigned t) { return (3 - p.outcomes->of[t]) % 3; });
  }
  return result;
}

value conjunction(vector_pool& pool, const value& p, const value& q) {
  if (p.is_constant()) return as_logical(p.offset != 0 ? q : p);
  if (q.is_constant()) return as_logical(q.offset != 0 ? p : q);
  value result = as_logical(apply_opaque(pool, without_outcomes(p), without_outcomes(q), 0));
  if (p.selects == selectivity::mostly_false || q.selects == selectivity::mostly_false) {
    result.selects = selectivity::mostly_false;
    result.selects_among =
        p.selects == selectivity::mostly_false ? p.selects_among : q.selects_among;
  }
  if (!p.is_known() && !q.is_known() && p.outcomes == nullptr && q.outcomes == nullptr)
    return result;
  const thread_vector* const outcomes = pool.make([&](unsigned t) {
    const word a = outcome_at(p, t);
    const word b = outcome_at(q, t);
    return a == known_false || b == known_false ? known_false : std::min(a, b);
  });
  if (outcomes != nullptr && std::ranges::count(outcomes->of, 0) == 0) {
    return as_logical(per_thread(pool, [&](unsigned t) { return outcomes->of[t] - 1; }));
  }
  result.outcomes = outcomes;
  return result;
}

value disjunction(vector_pool& pool, const value& p, const value& q) {
  return negation(pool, conjunction(pool, negation(pool, p), negation(pool, q)));
}

thread_set where(const vector_pool& pool, const value& predicate, bool outcome, thread_set active) {
  if (predicate.is_constant()) return (predicate.offset != 0) == outcome ? active : thread_set{};
  if (predicate.is_known() || predicate.outcomes != nullptr) {
    const word opposite = outcome ? known_false : known_true;
    for (unsigned t = 0; t < pool.threads(); ++t) {
      if (outcome_at(predicate, t) == opposite) active[t / warp_size] &= ~(1U << t % warp_size);
    }
  }
  if (predicate.selects == (outcome ? selectivity::mostly_false : selectivity::mostly_true)) {
    for (unsigned warp = 0; warp < pool.threads() / warp_size; ++warp) {
      active[warp] = first_group(predicate.selects_among, warp, active[warp]);
    }
  }
  return active;
}

}  // namespace onchip::cli::dataflow
