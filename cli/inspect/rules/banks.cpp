// The rule bank-conflict: lanes of a warp access different words in one bank of shared memory.
#include <algorithm>
#include <bit>

#include "inspect/rules/rules.hpp"

namespace onchip::cli::rules {
namespace {

constexpr unsigned warning_degree = 4;

/// Returns a bit for each byte from `start` on that nearby accesses reach from the same base.
unsigned bytes_covered(const dataflow::point& place, std::int64_t start) {
  constexpr std::ptrdiff_t reach = 256;
  const std::vector<ptx::instruction>& body = place.code->body;
  const std::ptrdiff_t here = place.at - body.data();
  const ptx::operand& own = place.code->inputs_of(*place.at)[0];
  unsigned covered = 0;
  for (const std::ptrdiff_t direction : {-1, 1}) {
    for (std::ptrdiff_t i = here; i >= 0 && i < std::ssize(body) && std::abs(i - here) < reach;
         i += direction) {
      const ptx::instruction& near = body[static_cast<std::size_t>(i)];
      if (near.code.kind == ptx::op::branch || near.code.kind == ptx::op::no_result) break;
      if (near.code.kind != place.at->code.kind || near.count == near.results) continue;
      const ptx::operand& other = place.code->inputs_of(near)[0];
      const auto offset =
          static_cast<std::uint64_t>(other.number) - static_cast<std::uint64_t>(start);
      const bool same_base = other.kind == own.kind && other.id == own.id;
      // ptxas cannot move an access past a store to another base, since the two might alias.
      if (!same_base && near.code.kind == ptx::op::store && near.code.space == place.at->code.space)
        break;
      if (!same_base || offset >= detail::widest_load ||
          near.code.bytes() != place.at->code.bytes())
        continue;
      covered |= ((1U << std::min(near.code.bytes(), detail::widest_load)) - 1) << offset;
    }
  }
  return covered;
}

/// ptxas vectorises adjacent accesses into one of 8 or 16 bytes where it can prove their alignment,
/// so four floats at a stride of four floats are not a conflict.
unsigned joined_bytes(const dataflow::point& place, const dataflow::value& address,
                      unsigned bytes) {
  const ptx::opcode& code = place.at->code;
  if ((code.kind != ptx::op::load && code.kind != ptx::op::store) || code.is_volatile) return bytes;
  dataflow::word differences = 0;
  for (const dataflow::word lane : address.lanes->of) differences |= lane;
  const auto number = static_cast<dataflow::word>(place.code->inputs_of(*place.at)[0].number);
  for (unsigned width = detail::widest_load; width > bytes; width /= 2) {
    if (differences % width != 0 || address.alignment < std::countr_zero(width)) continue;
    const auto start = static_cast<std::int64_t>(number - address.offset % width);
    if (const unsigned all = (1U << width) - 1; (bytes_covered(place, start) & all) == all)
      return width;
  }
  return bytes;
}

unsigned bytes_of(const dataflow::point& place) {
  const auto inputs = place.code->inputs_of(*place.at);
  const bool stated = place.at->code.kind == ptx::op::copy_async && inputs.size() > 2;
  const std::int64_t bytes = stated ? inputs[2].number : place.at->code.bytes();
  return std::bit_ceil(
      static_cast<unsigned>(std::clamp<std::int64_t>(bytes, 1, detail::widest_load)));
}

}  // namespace

assessment check_banks(const ptx::module& module, const dataflow::trace& trace,
                       const dataflow::access& access) {
  const dataflow::point& place = trace.points[access.point];
  const ptx::opcode& code = place.at->code;
  // A matrix takes the address of each of its 8 or 16 rows from a lane.
  const bool matrices = code.kind == ptx::op::load_matrix || code.kind == ptx::op::store_matrix;
  const unsigned lanes_used =
      matrices ? std::min(unsigned{code.rows} * code.count, warp_size) : warp_size;
  const unsigned bytes = matrices ? detail::widest_load : bytes_of(place);

  assessment assessed{rule::bank_conflict, access.point, access.variable};
  if (access.variable != none) assessed.table_bytes = module.variables[access.variable].bytes;
  if (code.kind == ptx::op::fragment) return assessed;  // which lane reads what is not documented
  for (const dataflow::observation& seen : access.observations) {
    if (seen.address.kind != dataflow::form::affine || !seen.address.exact) continue;
    unsigned width = 0;  // computed only once the narrow access is seen to conflict
    for (unsigned warp = 0; warp < trace.pool->threads() / warp_size; ++warp) {
      if (seen.active[warp] == 0) continue;
      warp_addresses addresses = addresses_of(assessed, seen, warp);
      std::fill(addresses.begin() + lanes_used, addresses.end(), -1);
      if (width == 0 && conflict_degree(addresses, bytes) == 1) continue;
      if (width == 0) width = joined_bytes(place, seen.address, bytes);
      const unsigned degree = conflict_degree(addresses, width);
      const bool is_warning = degree >= warning_degree && !seen.data_masked;
      if (std::pair(is_warning, degree) <= assessed.rank()) continue;
      assessed.ways = degree;
      assessed.is_warning = is_warning;
      assessed.entry_bytes = width;
      assessed.worst = &seen;
      assessed.warp = warp;
    }
  }
  return assessed;
}

}  // namespace onchip::cli::rules
