#include <algorithm>
#include <bit>

#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

unsigned count_groups(vector_pool& pool, const value& v) {
  const thread_vector* const groups = groups_of(pool, v);
  unsigned count = 0;
  for (unsigned t = 0; t < pool.threads(); ++t) count += at(groups, t) == t % warp_size ? 1U : 0U;
  return count;
}

value join_affine(vector_pool& pool, const value& a, const value& b, word identity) {
  if (a.lanes != b.lanes) {
    value sample = uniform(identity);
    sample.lanes = count_groups(pool, b) > count_groups(pool, a) ? b.lanes : a.lanes;
    sample.exact = a.exact && b.exact && pool.groups_of(sample.lanes) == nullptr;
    return sample;
  }
  const auto agreeing = static_cast<std::uint8_t>(std::countr_zero(a.offset - b.offset));
  value result = uniform(identity, std::min({a.alignment, b.alignment, agreeing}));
  result.lanes = a.lanes;
  result.offset = a.offset & low_bits(result.alignment);
  result.exact = a.exact && b.exact;
  return result;
}

value with_provenance(value result, const value& a, const value& b) {
  result.object = a.object != none ? a.object : b.object;
  result.alias = a.alias != none ? a.alias : b.alias;
  if (result.alias == none && a.object != b.object) {
    const value& other = a.object != none ? b : a;
    result.alias = other.object != none  ? other.object
                   : other.is_constant() ? none
                                         : unknown_object;
  }
  result.literal = false;
  result.copy_of = a.copy_of != none ? a.copy_of : b.copy_of;
  result.from_shared = a.from_shared || b.from_shared;
  result.logical = a.logical || b.logical;
  result.from_block = a.from_block || b.from_block;
  result.block_stride = a.block_stride == b.block_stride ? a.block_stride : 0;
  result.fixed_by = a.fixed_by == b.fixed_by ? a.fixed_by : none;
  const auto is_bounded = [](const value& v) { return v.clamped_to != 0 || v.lanes == nullptr; };
  const bool clamped = result.kind == form::affine && is_bounded(a) && is_bounded(b);
  result.clamped_to = clamped ? std::max(a.clamped_to, b.clamped_to) : 0;
  return result;
}

/// A selection such as `x < 5 ? x : 5` clamps an index across the grid, as `min` does.
value with_clamp(value either, const value& predicate, const value& a, const value& b) {
  const bool clamps =
      (is_grid_index(a) && b.is_constant()) || (is_grid_index(b) && a.is_constant());
  if (predicate.from_block && clamps) either.clamped_to = max_cardinality;
  return either;
}

}  // namespace

value apply_opaque(vector_pool& pool, std::span<const value> inputs, word salt) {
  const thread_vector* groups = nullptr;
  const value* data = nullptr;
  bool exact = true;
  for (const value& input : inputs) {
    if (input.kind == form::unknown) return unknown();
    groups = pool.meet(groups, groups_of(pool, input));
    if (groups == nullptr) salt = hash_of({salt, input.hash()});
    exact = exact && input.exact;
    if (input.from_data && data == nullptr) data = &input;
  }
  value result = divergent(groups, hash_of({salt}));
  if (groups == nullptr) result.exact = exact;
  result.literal = !inputs.empty() && std::ranges::all_of(inputs, &value::is_literal);
  if (data != nullptr && groups != nullptr) {
    result.from_data = true;
    result.origin = data->origin;
  }
  return result;
}

value after_butterfly(vector_pool& pool, value result, unsigned partner) {
  if (partner == 0 || result.kind != form::divergent) return result;
  const thread_vector* const apart = result.lanes;
  result.lanes =
      pool.groups_of(pool.make([&](unsigned t) { return apart->of[std::min(t, t ^ partner)]; }));
  return result.lanes != nullptr ? result : uniform(hash_of({apart->hash, result.origin}));
}

value widen(vector_pool& pool, const value& a, const value& b, word identity) {
  if (a == b || b.kind == form::unset) return a;
  if (a.kind == form::unset) return b;
  value result;
  if (a.logical && b.logical) {
    result = apply_opaque(pool, without_outcomes(a), without_outcomes(b), identity);
    if (result.kind == form::affine) result.base = identity;
    result.outcomes = pool.make(
        [&](unsigned t) { return outcome_at(a, t) == outcome_at(b, t) ? outcome_at(a, t) : 0; });
  } else if (a.kind == form::affine && b.kind == form::affine) {
    result = join_affine(pool, a, b, identity);
  } else {
    result = apply_opaque(pool, a, b, identity);
  }
  return with_provenance(result, a, b);
}

value join(vector_pool& pool, const value& a, const value& b) {
  return a == b ? a : widen(pool, a, b, hash_of({a.hash(), b.hash()}));
}

value select_by(vector_pool& pool, const value& predicate, const value& a, const value& b) {
  if (a == b || a.kind == form::unset || b.kind == form::unset) return join(pool, a, b);
  if (predicate.is_constant()) return predicate.offset != 0 ? a : b;
  const bool by_warp = predicate.kind != form::unknown && groups_of(pool, predicate) == nullptr;
  if (a.logical && b.logical) {
    return disjunction(pool, conjunction(pool, predicate, a),
                       conjunction(pool, negation(pool, predicate), b));
  }
  if (predicate.is_known() && a.kind == form::affine && b.kind == form::affine && !pool.full() &&
      (a.base == b.base || by_warp)) {
    value result =
        per_thread(pool, [&](unsigned t) { return (predicate.at(t) != 0 ? a : b).at(t); });
    result.base = a.base == b.base ? a.base : hash_of({predicate.hash(), a.base, b.base});
    result.alignment = std::min(a.alignment, b.alignment);
    result.exact = a.exact && b.exact;
    return with_provenance(result, a, b);
  }
  if (by_warp) return with_clamp(join(pool, a, b), predicate, a, b);
  value result = apply_opaque(pool, std::array{a, b, predicate}, 0);
  const auto cardinality = [&](const value& v) {
    return groups_of(pool, v) != nullptr ? v.cardinality : 1;
  };
  if (result.kind == form::divergent)
    result.cardinality = std::min(cardinality(a) + cardinality(b), max_cardinality);
  if (predicate.from_data) result = after_butterfly(pool, result, a.partner ^ b.partner);
  return with_provenance(result, a, b);
}

}  // namespace onchip::cli::dataflow
