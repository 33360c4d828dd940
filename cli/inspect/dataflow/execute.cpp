#include "inspect/dataflow/execute.hpp"

#include <algorithm>

#include "inspect/dataflow/integers.hpp"
#include "inspect/dataflow/provenance.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

word special_at(ptx::special which, block_shape shape, unsigned thread) {
  const unsigned t = std::min(thread, shape.threads() - 1);  // the last warp may not be full
  const std::uint32_t own = 1U << thread % warp_size;
  switch (which) {
    case ptx::special::thread_x: return t % shape.x;
    case ptx::special::thread_y: return t / shape.x % shape.y;
    case ptx::special::thread_z: return t / shape.x / shape.y;
    case ptx::special::extent_x: return shape.x;
    case ptx::special::extent_y: return shape.y;
    case ptx::special::extent_z: return shape.z;
    case ptx::special::lanes_equal: return own;
    case ptx::special::lanes_below: return own - 1;
    case ptx::special::lanes_up_to: return own | (own - 1);
    case ptx::special::lanes_above: return ~(own | (own - 1));
    case ptx::special::lanes_from: return ~(own - 1);
    default: return thread % warp_size;
  }
}

/// Returns the thread whose value `thread` receives from a shuffle, as the PTX ISA defines it.
unsigned source_thread(ptx::shuffle_mode mode, unsigned thread, word b, word c) {
  const auto lane = static_cast<int>(thread % warp_size);
  const auto by = static_cast<int>(b % warp_size);
  const auto segment = static_cast<int>(c >> 8 & 31);
  const int limit = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  int from = (lane & segment) | (by & ~segment);
  if (mode == ptx::shuffle_mode::up) from = lane - by;
  if (mode == ptx::shuffle_mode::down) from = lane + by;
  if (mode == ptx::shuffle_mode::butterfly) from = lane ^ by;
  const bool valid = mode == ptx::shuffle_mode::up ? from >= limit : from <= limit;
  return valid ? thread - thread % warp_size + static_cast<unsigned>(from) : thread;
}

value special_register(vector_pool& pool, block_shape shape, const ptx::operand& name) {
  const auto which = static_cast<ptx::special>(name.id);
  if (which >= ptx::special::block) {
    value result = uniform(hash_of({static_cast<word>(name.number)}));
    result.from_block = which == ptx::special::block;
    result.block_stride = result.from_block ? 1 : 0;
    return result;
  }
  return per_thread(pool, [&](unsigned t) { return special_at(which, shape, t); });
}

/// `lane` and `limits` are the operands b and c of `shfl`.
value shuffle(vector_pool& pool, ptx::shuffle_mode mode, const value& sent, const value& lane,
              const value& limits) {
  if (sent.kind != form::unknown && groups_of(pool, sent) == nullptr) return sent;
  if (sent.kind == form::unknown || lane.kind == form::unknown || !limits.is_known())
    return unknown();
  const word identity = hash_of({sent.hash(), lane.hash()});
  const auto fetched = [&](unsigned t) {
    return sent.at(source_thread(mode, t, lane.is_known() ? lane.at(t) : 0, limits.at(t)));
  };
  const bool swaps = mode == ptx::shuffle_mode::butterfly && lane.is_constant();
  const auto partner = static_cast<std::uint8_t>(swaps ? lane.offset % warp_size : 0);
  value result = sent;
  if (sent.kind == form::affine && lane.is_known() && !pool.full()) {
    const value moved = per_thread(pool, fetched);
    result.lanes = moved.lanes;
    result.offset = moved.offset;
    result.partner = partner;
    return result;
  }
  const thread_vector* groups = pool.groups_of(pool.make(fetched));
  if (!lane.is_known()) groups = pool.meet(groups, groups_of(pool, lane));
  result = divergent(groups, identity);
  result.object = sent.object;
  if (groups != nullptr) {
    result.from_data = sent.from_data || lane.from_data;
    result.origin = sent.from_data ? sent.origin : lane.origin;
    result.cardinality = sent.cardinality;
    result.partner = partner;
  }
  return result;
}

/// `elect` picks one active lane of each warp. Returns its predicate, or else that lane's number.
value election(vector_pool& pool, const thread_set& active, bool as_predicate) {
  value result = per_thread(pool, [&](unsigned t) -> word {
    const auto leader = static_cast<unsigned>(std::countr_zero(active[t / warp_size]));
    return as_predicate ? (leader == t % warp_size ? 1 : 0) : leader;
  });
  result.logical = as_predicate;
  return result;
}

using ptx::op;
using operand_form = ptx::operand::form;

ptx::opcode with_operation(op operation, ptx::opcode code) {
  code.kind = operation;
  return code;
}

/// Whether it may write shared memory, or wait for threads that do. Until then ptxas reuses loads.
bool may_change_shared_memory(const ptx::opcode& code) {
  const bool may_be_shared =
      code.space == ptx::state_space::shared || code.space == ptx::state_space::generic;
  const bool writes =
      code.kind >= op::store && code.kind <= op::copy_async && code.kind != op::load_matrix;
  return (writes && may_be_shared) || code.kind == op::unknown || code.kind == op::no_result ||
         code.kind == op::vote;
}

/// The fewest inputs that `evaluate` reads.
std::size_t inputs_needed(op operation) {
  if (operation == op::multiply_add || operation == op::select || operation == op::shuffle) {
    return 3;
  }
  if (operation == op::move || operation == op::convert || operation == op::negate ||
      operation == op::bit_not)
    return 1;
  return operation >= op::add && operation <= op::compare ? 2 : 0;
}

}  // namespace

value executor::special(const ptx::operand& name) {
  const auto [entry, is_new] = specials_.try_emplace({name.id, name.number});
  if (is_new) entry->second = special_register(pool_, shape_, name);
  return entry->second;
}

value executor::read(const frame& own, const ptx::operand& source) {
  value result = unknown();
  if (source.kind == operand_form::special) return special(source);
  if (source.kind == operand_form::number) result = constant(0);
  if (source.kind == operand_form::function) result = uniform(hash_of({source.id}));
  if (source.kind == operand_form::variable) result = memory_.address_of(source.id);
  if (source.kind == operand_form::reg) result = own.registers[source.id];
  if (result.kind == form::affine && source.number != 0) {
    result.offset += static_cast<word>(source.number);
    result.possible_ones = ~word{0};
  }
  return source.negated ? negation(pool_, result) : result;
}

void executor::run(frame& own, step now) {
  const ptx::instruction& at = *now.place.at;
  const auto results = now.place.code->results_of(at);
  value guard = constant(1);
  if (at.guard.kind != operand_form::other) {
    guard = read(own, at.guard);
    now.active = where(pool_, guard, true, now.active);
    now.data_masked = now.data_masked || guard.kind != form::affine;
    if (now.active == thread_set{}) return;
  }
  in_.clear();
  for (const ptx::operand& input : now.place.code->inputs_of(at)) in_.push_back(read(own, input));
  out_.assign(results.size(), unknown());
  if (!run_on_memory(own, now) && !out_.empty() && in_.size() >= inputs_needed(at.code.kind)) {
    for (std::size_t i = 0; i < out_.size(); ++i) out_[i] = result_of(now, i);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].kind != operand_form::reg) continue;
    value& written = own.registers[results[i].id];
    written = guard.is_constant() ? out_[i] : select_by(pool_, guard, out_[i], written);
  }
}

value executor::result_of(const step& now, std::size_t part) {
  const ptx::opcode& own = now.place.at->code;
  if (own.kind == op::elect) return election(pool_, now.active, part + 1 == out_.size());
  const bool packs = own.kind == op::move && in_.size() + out_.size() > 2;
  const bool plain = own.kind == op::unknown || (!packs && part == 0);
  const ptx::opcode code = plain ? own : with_operation(op::opaque, own);
  const auto is_affine = [](const value& v) { return v.kind == form::affine; };
  value result = packs && !own.result.is_float && std::ranges::all_of(in_, is_affine)
                     ? repack(pool_, own, in_, part, out_.size())
                     : evaluate(code, hash_of({now.place.at->line, part}));
  if (code.kind == op::shuffle && code.mode == ptx::shuffle_mode::index && !in_[1].is_known()) {
    memory_.note_lookup_by_shuffle(in_[0]);
  }
  if (code.kind != op::move && code.kind != op::select && code.kind != op::shuffle) {
    propagate_provenance(memory_, packs ? op::insert_bits : code.kind, in_, result);
  }
  return result;
}

bool executor::passes_parameter(const ptx::opcode& code, const ptx::operand& address) const {
  return code.space == ptx::state_space::param && address.kind == operand_form::variable &&
         module_.variables[address.id].kernel_parameter == 0;
}

bool executor::run_on_memory(frame& own, const step& now) {
  const ptx::opcode& code = now.place.at->code;
  if (code.kind == op::unknown) {
    for (const value& input : in_) memory_.escape(input);
  }
  if (may_change_shared_memory(code)) memory_.forget_loads();
  if (code.kind < op::load || code.kind > op::per_lane || code.kind == op::shuffle ||
      code.kind == op::vote || code.kind == op::elect) {
    return false;
  }
  if (in_.empty()) return true;
  const ptx::operand& address = now.place.code->inputs_of(*now.place.at)[0];
  const auto slot = [&](std::size_t i) {
    return std::pair{address.id, static_cast<word>(address.number) + i * code.result.bits / 8};
  };
  // The stored values may be followed by a cache policy operand, which is left out.
  const auto stored = std::span(in_).subspan(1, std::min<std::size_t>(code.count, in_.size() - 1));
  if (code.kind == op::load && passes_parameter(code, address)) {
    for (std::size_t i = 0; i < out_.size(); ++i) {
      const auto found = own.parameters.find(slot(i));
      if (found != own.parameters.end()) out_[i] = found->second;
    }
  } else if (code.kind == op::store && passes_parameter(code, address)) {
    for (std::size_t i = 0; i < stored.size(); ++i) own.parameters[slot(i)] = stored[i];
  } else if (code.kind == op::load) {
    memory_.load(now, in_[0], out_);
  } else if (code.kind == op::store) {
    memory_.store(now, in_[0], stored);
  } else if (code.kind == op::fetch) {
    std::ranges::fill(out_, memory_.data(now, apply_opaque(pool_, in_, 0)));
  } else {
    if (code.kind != op::per_lane) memory_.access_opaque(now, in_[0]);
    const ptx::operand lane{operand_form::special, false,
                            static_cast<unsigned>(ptx::special::lane)};
    std::ranges::fill(out_, memory_.data(now, special(lane)));
  }
  return true;
}

value executor::evaluate(const ptx::opcode& code, word salt) {
  if (code.kind == op::compare ||
      (code.result.bits == 1 && code.kind >= op::move && code.kind <= op::bit_xor)) {
    return evaluate_logic(code);
  }
  if (code.kind >= op::extract_bits && code.kind <= op::select_by_sign) {
    return compound(pool_, code, in_, salt);
  }
  switch (code.kind) {
    case op::unknown: return unknown();
    case op::opaque: return apply_opaque(pool_, in_, salt);
    case op::move: return in_[0];
    case op::convert:
      return in_.size() == 1 ? conversion(pool_, code, in_[0]) : apply_opaque(pool_, in_, salt);
    case op::negate: return binary(pool_, with_operation(op::subtract, code), constant(0), in_[0]);
    case op::bit_not:
      return binary(pool_, with_operation(op::subtract, code), constant(~word{0}), in_[0]);
    case op::multiply_add:
      return binary(pool_, with_operation(op::add, code),
                    binary(pool_, with_operation(op::multiply, code), in_[0], in_[1]), in_[2]);
    case op::select: return select_by(pool_, in_[2], in_[0], in_[1]);
    case op::shuffle: return shuffle(pool_, code.mode, in_[0], in_[1], in_[2]);
    case op::vote: return uniform(salt);
    default: return binary(pool_, code, in_[0], in_[1]);
  }
}

value executor::evaluate_logic(const ptx::opcode& code) {
  const bool compares = code.kind == op::compare;
  const value first = compares ? comparison(pool_, code, in_[0], in_[1]) : in_[0];
  const op operation = compares ? code.combine_with : code.kind;
  const value& second = in_.back();
  if (operation == op::bit_not) return negation(pool_, first);
  if (operation == op::bit_and) return conjunction(pool_, first, second);
  if (operation == op::bit_or) return disjunction(pool_, first, second);
  const value plain = conjunction(pool_, constant(1), first);
  return operation == op::bit_xor ? select_by(pool_, second, negation(pool_, first), plain) : plain;
}

}  // namespace onchip::cli::dataflow
