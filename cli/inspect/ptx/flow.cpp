#include "inspect/ptx/flow.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace onchip::cli::ptx {
namespace {

using ids = std::vector<std::uint32_t>;

/// Limits the sizes of the live-in sets, summed over all blocks of a function.
constexpr std::size_t max_live = std::size_t{1} << 25;

std::uint32_t count_of(const auto& items) { return static_cast<std::uint32_t>(items.size()); }

bool ends_block(const instruction& i) {
  return i.code.kind == op::branch || i.code.kind == op::ret || i.code.kind == op::exit;
}

std::vector<block> cut_into_blocks(const function& code) {
  std::vector<bool> starts(code.body.size() + 1);
  starts[0] = true;
  for (const std::uint32_t target : code.targets) starts[target] = true;
  std::vector<block> blocks;
  ids block_of(code.body.size());
  for (std::uint32_t i = 0; i < code.body.size(); ++i) {
    if (starts[i]) blocks.emplace_back().begin = i;
    if (ends_block(code.body[i])) starts[i + 1] = true;
    blocks.back().end = i + 1;
    block_of[i] = count_of(blocks) - 1;
  }
  for (block& one : blocks) {
    const instruction& last = code.body[one.end - 1];
    for (const std::uint32_t target : code.targets_of(last)) one.next.push_back(block_of[target]);
    if (!ends_block(last) || last.guard.kind != operand::form::other) {
      one.next.push_back(block_of[one.end]);
    }
  }
  return blocks;
}

/// Keeps the blocks that `order` lists, in that order.
std::vector<block> rearranged(std::vector<block> blocks, const ids& order) {
  ids place(blocks.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) place[order[i]] = i;
  std::vector<block> result;
  for (const std::uint32_t old : order) {
    block& moved = result.emplace_back(std::move(blocks[old]));
    for (std::uint32_t& next : moved.next) next = place[next];
    for (std::uint32_t* link : {&moved.loop, &moved.latch}) {
      if (*link != none) *link = place[*link];
    }
  }
  return result;
}

ids reverse_postorder(const std::vector<block>& blocks) {
  ids order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> path{{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [at, tried] = path.back();
    if (tried == blocks[at].next.size()) {
      order.push_back(at);
      path.pop_back();
    } else if (const std::uint32_t next = blocks[at].next[tried++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<ids> predecessors(const std::vector<block>& blocks) {
  std::vector<ids> before(blocks.size());
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    for (const std::uint32_t next : blocks[i].next) before[next].push_back(i);
  }
  return before;
}

/// Finds the natural loops of blocks in reverse postorder, and gives each loop one latch. Sorting
/// the blocks by their enclosing headers, outermost first, then makes every loop one range.
std::vector<block> nest_loops(std::vector<block> blocks) {
  const std::uint32_t count = count_of(blocks);
  const std::vector<ids> before = predecessors(blocks);
  std::vector<ids> keys(count);
  for (std::uint32_t header = 0; header < count; ++header) {
    ids pending = before[header];
    std::erase_if(pending, [&](std::uint32_t from) { return from < header; });
    if (pending.empty()) continue;
    const std::uint32_t latch = count_of(blocks);
    for (const std::uint32_t from : pending) std::ranges::replace(blocks[from].next, header, latch);
    blocks[header].latch = latch;
    blocks.push_back({0, 0, {header}, {}, header});
    for (pending.push_back(header); !pending.empty();) {
      const std::uint32_t member = pending.back();
      pending.pop_back();
      if (member < header || blocks[member].loop == header) continue;
      if (keys[member].size() == max_nesting) throw too_complex("loops nest more than 64 deep");
      blocks[member].loop = header;
      ++blocks[member].depth;
      blocks[header].loop_size += blocks[member].end - blocks[member].begin;
      keys[member].push_back(header);
      if (member != header)
        pending.insert(pending.end(), before[member].begin(), before[member].end());
    }
    keys.emplace_back(keys[header]);
  }
  ids order(blocks.size());
  std::iota(order.begin(), order.end(), 0U);
  for (const std::uint32_t i : order) keys[i].push_back(i);
  std::ranges::sort(order, {}, [&](std::uint32_t i) -> const ids& { return keys[i]; });
  return rearranged(std::move(blocks), order);
}

/// The blocks that read a register before they write it, and those that write it.
struct uses {
  ids read;
  ids written;
};

std::vector<uses> uses_of_registers(const function& code, const std::vector<block>& blocks) {
  std::vector<uses> all(code.registers);
  for (std::uint32_t b = 0; b < blocks.size(); ++b) {
    const auto note = [&](const operand& used, ids uses::* list) {
      if (used.kind != operand::form::reg) return;
      const auto has = [&](const ids& found) { return !found.empty() && found.back() == b; };
      uses& own = all[used.id];
      if (!has(own.written) && !has(own.*list)) (own.*list).push_back(b);
    };
    for (std::uint32_t i = blocks[b].begin; i < blocks[b].end; ++i) {
      const instruction& one = code.body[i];
      const bool guarded = one.guard.kind != operand::form::other;  // the old value may survive
      note(one.guard, &uses::read);
      for (const operand& input : code.inputs_of(one)) note(input, &uses::read);
      for (const operand& result : code.results_of(one)) {
        note(result, guarded ? &uses::read : &uses::written);
      }
    }
  }
  return all;
}

/// Computes liveness by walking back from each read to the writes, in time linear in the result.
void find_live_registers(const function& code, std::vector<block>& blocks) {
  const std::vector<ids> before = predecessors(blocks);
  std::vector<uses> all = uses_of_registers(code, blocks);
  ids writes(blocks.size(), none);
  std::size_t total = 0;
  for (std::uint32_t reg = 0; reg < code.registers; ++reg) {
    for (const std::uint32_t b : all[reg].written) writes[b] = reg;
    for (ids& pending = all[reg].read; !pending.empty();) {
      const std::uint32_t b = pending.back();
      pending.pop_back();
      if (!blocks[b].live.empty() && blocks[b].live.back() == reg) continue;
      blocks[b].live.push_back(reg);
      total += 1 + before[b].size();
      if (total > max_live) throw too_complex("too many registers live across too many branches");
      for (const std::uint32_t from : before[b]) {
        if (writes[from] != reg) pending.push_back(from);
      }
    }
  }
}

}  // namespace

std::vector<block> control_flow(const function& code) {
  std::vector<block> blocks = cut_into_blocks(code);
  const ids order = reverse_postorder(blocks);
  blocks = nest_loops(rearranged(std::move(blocks), order));
  find_live_registers(code, blocks);
  return blocks;
}

}  // namespace onchip::cli::ptx
