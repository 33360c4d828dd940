// bank-conflict: each of the 32 banks serves one word in a pass.
#include <algorithm>
#include <bit>
#include <onchip/detail/shared/banks.cuh>

#include "inspect/rules/evidence.hpp"

namespace onchip::cli::rules {
namespace {

constexpr unsigned warning_degree = 4;
constexpr unsigned row_bytes = detail::bank_count * detail::bank_bytes;
constexpr unsigned widest_access = 16;

/// Accesses of 8 and 16 bytes go by half and quarter warps, and only lanes of one part compete.
unsigned degree_of(const warp_addresses& addresses, unsigned entry_bytes) {
  const unsigned unit = std::max(entry_bytes, detail::bank_bytes);
  const unsigned part = row_bytes / unit;
  unsigned degree = 1;
  for (unsigned first = 0; first < lanes::warp_size; first += part) {
    std::array<unsigned, detail::bank_count> queues{};
    std::array<std::int64_t, lanes::warp_size> units{};
    for (unsigned lane = 0; lane < part; ++lane) {
      const std::int64_t at = addresses[first + lane];
      units[lane] = at < 0 ? -1 : at / unit;
      if (at < 0 || std::count(units.begin(), units.begin() + lane, units[lane]) != 0) continue;
      degree = std::max(degree, ++queues[static_cast<std::size_t>(units[lane]) % part]);
    }
  }
  return degree;
}

/// A bit for each byte from `start` on that like instructions nearby reach from the same register.
unsigned bytes_covered(const lanes::point& place, std::int64_t start) {
  constexpr std::ptrdiff_t reach = 256;
  const std::vector<ptx::instruction>& body = place.code->body;
  const std::ptrdiff_t here = place.at - body.data();
  const ptx::operand& own = place.code->inputs_of(*place.at)[0];
  unsigned covered = 0;
  for (const std::ptrdiff_t direction : {-1, 1}) {
    for (std::ptrdiff_t i = here; i >= 0 && i < std::ssize(body) && std::abs(i - here) < reach;
         i += direction) {
      const ptx::instruction& near = body[static_cast<std::size_t>(i)];
      if (near.code.does == ptx::op::branch || near.code.does == ptx::op::nothing) break;
      if (near.code.does != place.at->code.does || near.count == near.results) continue;
      const ptx::operand& other = place.code->inputs_of(near)[0];
      const auto offset =
          static_cast<std::uint64_t>(other.number) - static_cast<std::uint64_t>(start);
      const bool same_base = other.is == own.is && other.id == own.id;
      // Stores keep their order, since they might overlap.
      if (!same_base && near.code.does == ptx::op::store && near.code.home == place.at->code.home)
        break;
      if (!same_base || offset >= widest_access || near.code.bytes() != place.at->code.bytes())
        continue;
      covered |= ((1U << std::min(near.code.bytes(), widest_access)) - 1) << offset;
    }
  }
  return covered;
}

/// ptxas joins neighbouring accesses into one of 8 or 16 bytes where it can see that they are
/// aligned, so four floats at a stride of four are no conflict.
unsigned joined_bytes(const lanes::point& place, const lanes::value& address, unsigned bytes) {
  const ptx::opcode& code = place.at->code;
  if ((code.does != ptx::op::load && code.does != ptx::op::store) || code.is_volatile) return bytes;
  lanes::word differences = 0;
  for (const lanes::word lane : address.lanes->of) differences |= lane;
  const auto number = static_cast<lanes::word>(place.code->inputs_of(*place.at)[0].number);
  for (unsigned width = widest_access; width > bytes; width /= 2) {
    if (differences % width != 0 || address.alignment < std::countr_zero(width)) continue;
    const auto start = static_cast<std::int64_t>(number - address.offset % width);
    if (const unsigned all = (1U << width) - 1; (bytes_covered(place, start) & all) == all)
      return width;
  }
  return bytes;
}

unsigned bytes_of(const lanes::point& place) {
  const auto inputs = place.code->inputs_of(*place.at);
  const bool stated = place.at->code.does == ptx::op::copy_async && inputs.size() > 2;
  const std::int64_t bytes = stated ? inputs[2].number : place.at->code.bytes();
  return std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(bytes, 1, widest_access)));
}

}  // namespace

evidence judge_banks(const ptx::module& module, const lanes::trace& trace,
                     const lanes::access& access) {
  const lanes::point& place = trace.points[access.point];
  const ptx::opcode& code = place.at->code;
  // Each matrix takes the addresses of its eight rows from eight lanes.
  const bool matrices = code.does == ptx::op::load_matrix || code.does == ptx::op::store_matrix;
  const unsigned lanes_used =
      matrices ? std::min(8U * code.count, lanes::warp_size) : lanes::warp_size;
  const unsigned bytes = matrices ? widest_access : bytes_of(place);

  evidence about{rule::bank_conflict, access.point, access.variable};
  if (access.variable != none) about.table_bytes = module.variables[access.variable].bytes;
  for (const lanes::visit& seen : access.visits) {
    if (seen.address.is != lanes::form::affine || !seen.address.exact) continue;
    unsigned width = 0;  // worked out only if there is a conflict without it
    for (unsigned warp = 0; warp < trace.pool->threads() / lanes::warp_size; ++warp) {
      if (seen.active[warp] == 0) continue;
      warp_addresses addresses = addresses_of(about, seen, warp);
      std::fill(addresses.begin() + lanes_used, addresses.end(), -1);
      if (width == 0 && degree_of(addresses, bytes) == 1) continue;
      if (width == 0) width = joined_bytes(place, seen.address, bytes);
      const unsigned degree = degree_of(addresses, width);
      const bool firm = degree >= warning_degree && !seen.thinned;
      if (std::pair(firm, degree) <= about.gravity()) continue;
      about.ways = degree;
      about.firm = firm;
      about.entry_bytes = width;
      about.worst = &seen;
      about.warp = warp;
    }
  }
  return about;
}

}  // namespace onchip::cli::rules
