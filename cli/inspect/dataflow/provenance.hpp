// Propagates where a value comes from, which the transfer functions leave out: the object that a
// pointer points into, the table read that gave it, and whether it is a clamped or a fixed index.
#pragma once

#include <algorithm>

#include "inspect/dataflow/memory.hpp"

namespace onchip::cli::dataflow {

/// Returns the table read that the result derives from. A read counts as staging if its entries are
/// transformed or combined on their way to shared memory, but not with other data.
inline std::uint32_t entries_among(memory& memory, ptx::op kind, std::span<const value> in) {
  using ptx::op;
  const auto is_other_data = [](const value& v) {
    return (v.from_data || v.from_shared) && v.copy_of == none;
  };
  if (std::ranges::any_of(in, is_other_data)) return none;
  std::uint32_t entries = none;
  for (const value& input : in) {
    if (input.from_data) entries = memory.link_reads(entries, input.copy_of);
  }
  // nvcc may pack narrow entries into words while it copies a parameter to the stack.
  const bool packs = kind == op::shift_left || kind == op::bit_or || kind == op::bit_and ||
                     kind == op::insert_bits || kind == op::permute_bytes;
  const auto is_copy = [](const value& v) { return v.copy_of != none || v.is_constant(); };
  if (entries != none || !packs || in.empty() || !std::ranges::all_of(in, is_copy)) return entries;
  return std::ranges::min(in, {}, &value::copy_of).copy_of;
}

/// The one input that depends on the block's index, if the operation is linear in it. `x & 1` or
/// `x - blockIdx.x * n` of an index across the grid is no such index.
inline const value* linear_input(ptx::op kind, std::span<const value> in) {
  using ptx::op;
  const bool scales = kind == op::multiply || kind == op::multiply_add || kind == op::shift_left;
  const bool offsets = kind == op::convert || kind == op::add || kind == op::subtract ||
                       kind == op::negate || kind == op::bit_not || kind == op::bit_or;
  if ((!scales && !offsets) || std::ranges::count_if(in, &value::from_block) != 1) return nullptr;
  const value* const own = &*std::ranges::find_if(in, &value::from_block);
  const auto is_plain = [&](const value& v) {
    return &v == own || (v.kind == form::affine && (own->lanes == nullptr || v.lanes == nullptr));
  };
  const bool by_constant =
      !scales || own == &in.back() || in[0].is_constant() || in[1].is_constant();
  return by_constant && std::ranges::all_of(in, is_plain) ? own : nullptr;
}

/// What a linear operation multiplies its input `own` by, or 0 if that is not a constant.
inline word factor_of(ptx::op kind, std::span<const value> in, const value* own) {
  using ptx::op;
  if (kind == op::shift_left) return in[1].is_constant() ? word{1} << in[1].offset % 32 : 0;
  if (kind != op::multiply && (kind != op::multiply_add || own == &in[2])) return 1;
  const value& other = in[own == in.data() ? 1 : 0];
  return other.is_constant() ? other.offset : 0;
}

/// Only a constant bound is a clamp: `min(x, n - 1)` just keeps the last warp within the array.
inline std::uint32_t range_after(ptx::op kind, const value& a, const value& b) {
  const std::uint32_t before = std::max(a.clamped_to, b.clamped_to);
  const value& bound = a.is_constant() ? a : b;
  if (!bound.is_constant()) return before;
  const word range = before != 0 ? before : max_cardinality;
  return static_cast<std::uint32_t>(kind == ptx::op::minimum ? std::min(range - 1, bound.offset) + 1
                                                             : range);
}

/// Sets `block_stride` and `clamped_to`.
inline void follow_grid_index(ptx::op kind, std::span<const value> in, value& result) {
  const auto may_clamp = [](const value& v) {
    return is_grid_index(v) || (v.lanes == nullptr && !v.from_block);
  };
  result.block_stride = result.clamped_to = 0;
  if (const value* const own = linear_input(kind, in)) {
    result.block_stride = static_cast<std::uint32_t>(own->block_stride * factor_of(kind, in, own));
    result.clamped_to = own->clamped_to;
  } else if ((kind == ptx::op::minimum || kind == ptx::op::maximum) &&
             std::ranges::all_of(in, may_clamp) && in[0].lanes != in[1].lanes) {
    result.block_stride = std::max(in[0].block_stride, in[1].block_stride);
    result.clamped_to = range_after(kind, in[0], in[1]);
  }
}

inline std::uint32_t fixed_table_among(const memory& memory, std::span<const value> in) {
  std::uint32_t table = none;
  for (const value& input : in) {
    if (input.fixed_by == none && !input.is_literal() && !memory.is_fixed_address(input))
      return none;
    table = std::min(table, input.fixed_by);
  }
  return table;
}

inline void propagate_provenance(memory& memory, ptx::op kind, std::span<const value> in,
                                 value& result) {
  using ptx::op;
  const auto points = [](const value& v) { return v.object != none; };
  const bool offsets =
      kind == op::add || kind == op::convert || (kind >= op::bit_and && kind <= op::bit_xor);
  const value* pointer = nullptr;
  if (offsets && std::ranges::count_if(in, points) == 1)
    pointer = &*std::ranges::find_if(in, points);
  if (kind == op::subtract && !points(in[1])) pointer = in.data();
  if (kind == op::multiply_add) pointer = &in[2];
  result.object = pointer != nullptr ? pointer->object : none;
  result.alias = pointer != nullptr ? pointer->alias : none;
  if (kind == op::add) result = memory.into_array(result);
  result.from_shared = std::ranges::any_of(in, &value::from_shared);
  result.from_block = !result.is_known() && std::ranges::any_of(in, &value::from_block);
  result.copy_of =
      in.size() == 1 && kind == op::convert ? in[0].copy_of : entries_among(memory, kind, in);
  follow_grid_index(kind, in, result);
  result.fixed_by = fixed_table_among(memory, in);
}

}  // namespace onchip::cli::dataflow
