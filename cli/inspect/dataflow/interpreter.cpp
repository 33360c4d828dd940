// A divergence analysis by abstract interpretation. The kernel runs for all threads of one block at
// once, on abstract values that are uniform, affine in the thread, or divergent (value.hpp), and
// its memory accesses are recorded in a trace (trace.hpp). Basic blocks run in reverse postorder,
// so divergent threads reconverge at the first block that both sides reach. Loops are unrolled at
// first and then widened to a fixed point. Calls are inlined, or summarised once a budget is spent.
#include <algorithm>

#include "inspect/dataflow/divergence_tree.hpp"
#include "inspect/dataflow/execute.hpp"
#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

/// A loop with known exit conditions is unrolled at first, which shows what a doubling stride does:
/// 11 iterations reach 1,024. Then, and in any other loop, values are widened to a fixed point.
constexpr unsigned max_unrolled_iterations = 12;
constexpr std::size_t max_unrolled_instructions = 2048;

/// A kernel has a budget of steps, past which loops are widened at once and calls use summaries. At
/// `max_budget_multiple` times the budget, the analysis of the kernel fails.
constexpr std::size_t steps_per_instruction = 32;
constexpr std::size_t spare_steps = 50'000;
constexpr std::size_t max_budget_multiple = 16;

struct loop_progress {
  state at_header;
  unsigned iterations = 0;
  bool entered = false;
  bool unknown_trip_count = false;
};

/// The activation record of one function call.
struct activation {
  const ptx::function& code;
  const std::vector<ptx::block>& blocks;
  std::uint32_t caller;
  std::uint32_t loop_depth;  // of the call
  frame own;
  std::map<std::uint32_t, states_by_path> waiting{};  // by basic block
  std::map<std::uint32_t, loop_progress> loops{};     // by loop header
};

// NOLINTBEGIN(misc-no-recursion): calls are followed to a depth of `max_nesting`
class interpreter {
 public:
  interpreter(const ptx::module& module, block_shape shape, flow_cache& flows, trace& out)
      : module_(module),
        flows_(flows),
        out_(out),
        pool_(*out.pool),
        memory_(module, out),
        executor_(module, shape, pool_, memory_),
        divergence_(pool_) {}

  void run_kernel(const ptx::function& kernel, unsigned threads) {
    thread_set all{};
    for (unsigned t = 0; t < threads; ++t) all[t / warp_size] |= 1U << t % warp_size;
    run_function(kernel, none, {}, 0, {{}, all});
    memory_.finish();
  }

 private:
  [[nodiscard]] std::size_t steps() const { return steps_ + divergence_.work() / 8; }
  [[nodiscard]] bool over_budget() const { return steps() > budget_; }

  parameter_values run_function(const ptx::function& code, std::uint32_t caller,
                                parameter_values arguments, std::uint32_t path,
                                const step& at_call) {
    if (callers_.size() == ptx::max_nesting) throw ptx::too_complex("calls nest more than 64 deep");
    if (out_.functions.insert(&code).second) budget_ += steps_per_instruction * code.body.size();
    callers_.push_back(&code);
    steps_ += code.registers / 8;
    if (!flows_.contains(&code)) flows_[&code] = ptx::control_flow(code);
    activation call{code,
                    flows_[&code],
                    caller,
                    at_call.loop_depth,
                    {std::vector<value>(code.registers), std::move(arguments)}};
    send(call, 0, path, at_call.active);
    while (!call.waiting.empty()) {
      if (steps() > max_budget_multiple * budget_)
        throw ptx::too_complex("it has too many paths to follow");
      auto next = call.waiting.extract(call.waiting.begin());
      auto [on_path, now] = divergence_.reconverge(std::move(next.mapped()));
      enter(call, next.key(), on_path, std::move(now));
    }
    callers_.pop_back();
    return std::move(call.own.parameters);
  }

  void enter(activation& call, std::uint32_t number, std::uint32_t path, state now) {
    if (call.blocks[number].is_latch()) {
      number = call.blocks[number].next[0];  // a latch has the same live registers as its header
      loop_progress& loop = call.loops[number];
      ++loop.iterations;
      const bool counted =
          !loop.unknown_trip_count && !over_budget() && loop.iterations < max_unrolled_iterations &&
          std::size_t{loop.iterations} * call.blocks[number].loop_size < max_unrolled_instructions;
      if (counted) {
        loop.at_header = now;
      } else if (loop.unknown_trip_count = true; !widen_into(loop.at_header, now, number)) {
        return;
      }
    } else if (call.blocks[number].latch != none) {
      loop_progress& loop = call.loops[number];
      if (over_budget() && loop.entered) {
        widen_into(loop.at_header, now, number);
      } else {
        loop = {now, 0, true};
      }
    }
    run_block(call, call.blocks[number], path, now);
  }

  /// Widens both states to their join, and returns whether `before` changed.
  bool widen_into(state& before, state& now, std::uint32_t header) {
    now.live.resize(std::max(now.live.size(), before.live.size()));
    before.live.resize(now.live.size());  // empty if an irreducible loop was entered elsewhere
    add_threads(now.active, before.active);
    for (std::size_t i = 0; i < now.live.size(); ++i) {
      now.live[i] =
          widen(pool_, before.live[i], now.live[i], hash_of({callers_.size(), header, i}));
    }
    const bool changed = now.live != before.live || now.active != before.active;
    before = now;
    return changed;
  }

  void run_block(activation& call, const ptx::block& block, std::uint32_t path, const state& now) {
    for (std::size_t i = 0; i < block.live.size(); ++i)
      call.own.registers[block.live[i]] = now.live[i];
    steps_ += block.end - block.begin;
    step running{{&call.code, nullptr, call.caller},
                 now.active,
                 divergence_.data_masked(path),
                 block.loop,
                 call.loop_depth + block.depth};
    memory_.forget_loads();
    for (std::uint32_t i = block.begin; i < block.end; ++i) {
      running.place.at = &call.code.body[i];
      const ptx::op operation = running.place.at->code.kind;
      if (operation == ptx::op::branch || operation == ptx::op::ret || operation == ptx::op::exit) {
        branch(call, block, *running.place.at, path, now.active);
        return;
      }
      if (operation == ptx::op::call) {
        run_call(call.own, running, path);
        memory_.forget_loads();
      } else {
        executor_.run(call.own, running);
      }
    }
    send(call, block.next[0], path, now.active);
  }

  void send(activation& call, std::uint32_t target, std::uint32_t path, const thread_set& active) {
    state sent{{}, active};
    sent.live.reserve(call.blocks[target].live.size());
    for (const std::uint32_t reg : call.blocks[target].live)
      sent.live.push_back(call.own.registers[reg]);
    divergence_.arrive(call.waiting[target], path, std::move(sent));
  }

  void branch(activation& call, const ptx::block& block, const ptx::instruction& at,
              std::uint32_t path, const thread_set& active) {
    const bool guarded = at.guard.kind != ptx::operand::form::other;
    value taken = guarded ? executor_.read(call.own, at.guard) : constant(1);
    const bool ends_loop = leaves_loop(call, block);
    if (ends_loop) {
      if (!taken.is_known()) call.loops[block.loop].unknown_trip_count = true;
      taken.selects = selectivity::neither;  // lanes may leave one at a time, but all do leave
    }
    const thread_set going = where(pool_, taken, true, active);
    const thread_set staying = where(pool_, taken, false, active);
    std::uint32_t other_path = path;
    if (going != thread_set{} && staying != thread_set{} && may_diverge(taken)) {
      path = divergence_.split(path, taken, ends_loop);
      other_path = path + 1;
    }
    if (staying != thread_set{}) send(call, block.next.back(), other_path, staying);
    if (going == thread_set{}) return;
    const value index =
        at.count != 0 ? executor_.read(call.own, call.code.operands[at.first]) : value{};
    for (std::uint32_t i = 0; i < at.target_count; ++i) {
      // An indexed branch is treated as a chain of two-way branches on its index.
      const bool diverges = i + 1 < at.target_count && may_diverge(index);
      if (diverges) path = divergence_.split(path, apply_opaque(pool_, std::array{index}, i));
      send(call, block.next[i], path, going);
      if (diverges) ++path;
    }
  }

  static bool may_diverge(const value& v) {
    return v.lanes != nullptr || v.outcomes != nullptr || v.kind == form::unknown;
  }

  static bool leaves_loop(const activation& call, const ptx::block& block) {
    if (block.loop == none) return false;
    const std::uint32_t latch = call.blocks[block.loop].latch;
    return std::ranges::any_of(block.next, [&](std::uint32_t next) { return next > latch; });
  }

  void run_call(frame& own, step now, std::uint32_t path) {
    const ptx::instruction& at = *now.place.at;
    const auto inputs = now.place.code->inputs_of(at);

    if (at.guard.kind != ptx::operand::form::other) {
      now.active = where(pool_, executor_.read(own, at.guard), true, now.active);
    }
    if (inputs.empty() || now.active == thread_set{}) return;
    const ptx::function* const callee = resolve_callee(inputs[0]);
    out_.has_unknown_call |= callee == nullptr && !is_runtime_call(inputs[0]);
    parameter_values arguments;
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      const bool received = callee != nullptr && i <= callee->parameters.size();
      for (const auto& [offset, passed] : parts_of(own.parameters, inputs[i])) {
        if (!received) {
          memory_.escape(passed);
          continue;
        }
        arguments[{callee->parameters[i - 1], offset}] = passed;
        memory_.pass(now, callee->parameters[i - 1], offset, passed);
      }
    }
    parameter_values returned;
    if (callee != nullptr)
      returned = run_or_reuse_summary(*callee, now, std::move(arguments), path);
    take_results(own, now.place.code->results_of(at), callee, returned);
  }

  static void take_results(frame& own, std::span<const ptx::operand> results,
                           const ptx::function* callee, const parameter_values& returned) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].kind == ptx::operand::form::reg) own.registers[results[i].id] = unknown();
      if (callee == nullptr || i >= callee->results.size()) continue;
      for (const auto& [offset, passed] :
           parts_of(returned, {ptx::operand::form::variable, false, callee->results[i]})) {
        if (results[i].kind == ptx::operand::form::variable)
          own.parameters[{results[i].id, offset}] = passed;
      }
    }
  }

  [[nodiscard]] bool is_runtime_call(const ptx::operand& target) const {
    if (target.kind != ptx::operand::form::function) return false;
    const std::string_view name = module_.functions[target.id].name;
    return name == "vprintf" || name == "__assertfail" || name == "malloc" || name == "free";
  }

  /// Returns null for a call that is indirect, external or recursive, which is not followed.
  [[nodiscard]] const ptx::function* resolve_callee(const ptx::operand& target) const {
    if (target.kind != ptx::operand::form::function) return nullptr;
    const ptx::function* const callee = &module_.functions[target.id];
    return callee->body.empty() || std::ranges::count(callers_, callee) != 0 ? nullptr : callee;
  }

  static std::vector<std::pair<word, value>> parts_of(const parameter_values& all,
                                                      const ptx::operand& name) {
    std::vector<std::pair<word, value>> parts;
    if (name.kind != ptx::operand::form::variable) return parts;
    for (auto at = all.lower_bound({name.id, 0}); at != all.end() && at->first.first == name.id;
         ++at) {
      parts.emplace_back(at->first.second, at->second);
    }
    return parts;
  }

  parameter_values run_or_reuse_summary(const ptx::function& callee, const step& now,
                                        parameter_values arguments, std::uint32_t path) {
    const std::uint32_t caller = memory_.number_of(now.place);
    if (!over_budget()) return run_function(callee, caller, std::move(arguments), path, now);
    word signature = static_cast<word>(&callee - module_.functions.data());
    for (auto& [place, passed] : arguments) {
      passed = with_symbolic_base(passed, hash_of({place.first, place.second}));
      const word differences = hash_of(groups_of(pool_, passed));
      signature = hash_of({signature, static_cast<word>(passed.kind), differences, passed.object});
    }
    if (!summaries_.contains(signature)) {
      parameter_values returned = run_function(callee, caller, std::move(arguments), path, now);
      for (auto& [place, passed] : returned) passed.exact = passed.kind != form::affine;
      for (auto& [place, passed] : returned) passed = with_symbolic_base(passed, signature);
      summaries_[signature] = std::move(returned);
    }
    return summaries_[signature];
  }

  const ptx::module& module_;
  flow_cache& flows_;
  trace& out_;
  vector_pool& pool_;
  memory memory_;
  executor executor_;
  divergence_tree divergence_;
  std::vector<const ptx::function*> callers_;
  std::map<word, parameter_values> summaries_;
  std::size_t steps_ = 0;
  std::size_t budget_ = spare_steps;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

trace interpret(const ptx::module& module, const ptx::function& kernel, block_shape shape,
                flow_cache& flows) {
  trace out;
  out.pool = std::make_unique<vector_pool>(shape.threads());
  interpreter(module, shape, flows, out).run_kernel(kernel, shape.threads());
  return out;
}

}  // namespace onchip::cli::dataflow
