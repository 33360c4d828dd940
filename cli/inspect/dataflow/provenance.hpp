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
  if (entries != none || !packs || !std::ranges::all_of(in, is_copy)) return entries;
  return std::ranges::min(in, {}, &value::copy_of).copy_of;
}

/// A clamp is remembered through linear steps. `x & 1` of a clamped x still differs in every warp.
inline std::uint32_t clamp_after(ptx::op kind, std::span<const value> in) {
  using ptx::op;
  const bool clamps = kind == op::minimum || kind == op::maximum;
  const bool linear = (kind >= op::convert && kind <= op::multiply_add) || kind == op::negate ||
                      kind == op::bit_not || kind == op::shift_left;
  if (!clamps && !linear) return 0;
  word range = 0;
  word bound = max_cardinality;
  for (const value& input : in) {
    if (kind == op::minimum && input.is_constant() && input.offset < bound)
      bound = input.offset + 1;
    if (input.lanes == nullptr) continue;
    if (clamps ? !is_grid_index(input) : input.clamped_to == 0) return 0;
    range = std::max<word>(range, input.clamped_to != 0 ? input.clamped_to : max_cardinality);
  }
  return static_cast<std::uint32_t>(std::min(range, bound));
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
  result.clamped_to = clamp_after(kind, in);
  result.fixed_by = fixed_table_among(memory, in);
}

}  // namespace onchip::cli::dataflow
