// Schedules the threads of one block, and implements block barriers and warp operations.
#include "block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <map>

namespace simulator {
namespace {

thread_local block* current_block = nullptr;
thread_local unsigned turns_taken = 0;

thread_local unsigned long long serial = 0;

// These take the place of a call site's file name, for the barriers with looser matching rules.
constexpr std::string_view any_call = "any barrier";
constexpr std::string_view running_only = "a barrier for running threads";

/// Thrown in a thread to unwind its fiber.
struct thread_exit {};

}  // namespace

void block::start(const launch& request, uint3 index, unsigned seed) {
  static unsigned long long started = 0;
  serial = ++started;
  current_block = this;
  request_ = &request;
  gridDim = request.grid;
  blockDim = request.block;
  blockIdx = index;
  random_.seed(seed);
  shared_ = std::make_unique<shared_memory>(request.shared_bytes, seed);
  threads_.assign(std::size_t{blockDim.x} * blockDim.y * blockDim.z, {});
  while (fibers_.size() < threads_.size()) fibers_.emplace_back([this] { run_thread(); });
  abandoning_ = false;
  trapped_.clear();
}

void block::run_thread() {
  threads_[running_].started = true;
  try {
    request_->thread_body();
  } catch (const kernel_fault& problem) {
    trapped_ = fmt::format("thread {}: {}", running_, problem.what());
  } catch (const thread_exit&) {
    threads_[running_].exited = true;
  }
  threads_[running_].now = state::returned;
  progressed_ = true;
}

void block::resume(unsigned thread_id) {
  running_ = thread_id;
  threadIdx = {thread_id % blockDim.x, thread_id / blockDim.x % blockDim.y,
               thread_id / blockDim.x / blockDim.y};
  fibers_[thread_id].switch_over();
}

block::status block::turn() {
  ++turns_taken;
  std::vector<unsigned> ready;
  for (unsigned thread_id = 0; thread_id < threads_.size(); ++thread_id) {
    if (threads_[thread_id].now == state::ready) ready.push_back(thread_id);
  }
  std::shuffle(ready.begin(), ready.end(), random_);
  progressed_ = false;
  for (const unsigned thread_id : ready) {
    resume(thread_id);
    if (!trapped_.empty()) fail(trapped_);
    release_warp_barrier(thread_id);
  }
  if (all_are(state::returned)) {
    if (!shared_->guards_are_intact()) fail("a thread wrote outside dynamic shared memory");
    return status::ended;
  }
  if (all_are(state::in_grid)) return status::at_grid_barrier;
  release_block_barrier();
  if (std::ranges::count(threads_, state::ready, &thread::now) == 0) release_stuck_warps();
  if (std::ranges::count(threads_, state::ready, &thread::now) == 0) {
    fail("a barrier can never complete:" + describe_threads());
  }
  return progressed_ ? status::progressed : status::spinning;
}

// This is stricter than the hardware, which counts a returned thread as having arrived, and pairs
// barriers at different call sites. CUDA C++ promises neither.
void block::release_block_barrier() {
  const auto first = std::ranges::find_if(threads_, [](const thread& one) {
    return one.now == state::in_block && one.file != any_call;
  });
  const auto has_arrived = [&](const thread& one) {
    const bool found = first != threads_.end();
    if (one.now == state::returned) return one.exited || (found && first->file == running_only);
    return one.now == state::in_block &&
           (one.file == any_call || (one.line == first->line && one.file == first->file));
  };
  if (!std::ranges::all_of(threads_, has_arrived)) return;
  true_predicates_ = 0;
  for (thread& one : threads_) {
    if (one.now != state::in_block) continue;
    true_predicates_ += one.word == 1 ? 1 : 0;
    one.now = state::ready;
  }
  progressed_ = true;
}

void block::release_warp_barrier(unsigned thread_id) {
  const state where = threads_[thread_id].now;
  if (where != state::in_warp && where != state::converging) return;
  const unsigned mask = threads_[thread_id].mask;
  const unsigned first = thread_id - thread_id % warpSize;
  const auto warp = std::span(threads_).subspan(first);
  warp_words words{};
  for (unsigned lane = 0; lane < words.size() && lane < warp.size(); ++lane) {
    if ((mask >> lane & 1) == 0 || warp[lane].exited) continue;
    if (warp[lane].now != where || warp[lane].mask != mask) return;
    words[lane] = warp[lane].word;
  }
  for (unsigned lane = 0; lane < words.size(); ++lane) {
    if (!words[lane]) continue;
    warp[lane].now = state::ready;
    received_[first + lane] = words;
  }
  progressed_ = true;
}

// Called when no thread can run. Lanes that wait to converge continue without the lanes that wait
// elsewhere, and warp operations stop waiting for lanes that have exited.
void block::release_stuck_warps() {
  for (unsigned thread_id = 0; thread_id < threads_.size(); ++thread_id) {
    release_warp_barrier(thread_id);
    if (threads_[thread_id].now != state::converging) continue;
    threads_[thread_id].now = state::ready;
    received_[thread_id] = {};
    progressed_ = true;
  }
}

void block::leave_grid_barrier() {
  for (thread& one : threads_) one.now = state::ready;
}

void block::abandon() {
  abandoning_ = true;
  for (unsigned thread_id = 0; thread_id < threads_.size(); ++thread_id) {
    if (threads_[thread_id].started && threads_[thread_id].now != state::returned)
      resume(thread_id);
  }
}

bool block::all_are(state where) const {
  return std::ranges::all_of(threads_, [&](const thread& one) { return one.now == where; });
}

std::string block::describe_threads() const {
  std::map<std::string, unsigned> counts;
  for (const thread& one : threads_) {
    switch (one.now) {
      case state::in_warp:
        ++counts[fmt::format("in a warp operation, mask {:#x}", one.mask)];
        break;
      case state::in_block: ++counts[fmt::format("at {}:{}", one.file, one.line)]; break;
      case state::in_grid: ++counts["at the grid barrier"]; break;
      default: ++counts["returned"];
    }
  }
  std::string text;
  for (const auto& [where, count] : counts) text += fmt::format("\n  {} {}", count, where);
  return text;
}

void block::fail(const std::string& why) {
  throw kernel_fault(
      fmt::format("block ({}, {}, {}): {}", blockIdx.x, blockIdx.y, blockIdx.z, why));
}

void block::wait(state where) {
  threads_[running_].now = where;
  fibers_[running_].switch_over();
  if (abandoning_) throw thread_exit{};
}

unsigned block::sync_block(bool predicate, std::string_view file, unsigned line) {
  thread& me = threads_[running_];
  me.word = predicate ? 1 : 0;
  me.file = file;
  me.line = line;
  wait(state::in_block);
  return true_predicates_;
}

warp_words block::exchange_in_warp(unsigned mask, std::uint64_t word) {
  if ((mask >> lane() & 1) == 0) trap("a lane is missing from its own mask");
  thread& me = threads_[running_];
  me.word = word;
  me.mask = mask;
  wait(state::in_warp);
  return received_[running_];
}

unsigned block::converge_warp() {
  threads_[running_].mask = ~0U;
  wait(state::converging);
  unsigned lanes = 0;
  for (unsigned k = 0; k < warpSize; ++k) lanes |= (received_[running_][k] ? 1U : 0U) << k;
  return lanes;
}

void block::sync_grid() {
  if (!request_->cooperative) trap("the grid barrier needs a cooperative launch");
  wait(state::in_grid);
}

void block::pause(bool made_progress) {
  if (std::uncaught_exceptions() != 0) return;  // in a destructor of a thread that is unwinding
  progressed_ |= made_progress;
  wait(state::ready);
}

unsigned sync_block(bool predicate, const char* file, unsigned line) {
  return current_block->sync_block(predicate, file, line);
}
warp_words exchange_in_warp(unsigned mask, std::uint64_t word) {
  return current_block->exchange_in_warp(mask, word);
}
void sync_with_any_barrier() { current_block->sync_block(false, any_call, 0); }
unsigned sync_running_threads() { return current_block->sync_block(true, running_only, 0); }
unsigned converge_warp() { return current_block->converge_warp(); }
unsigned long long block_serial() { return serial; }
void sync_grid() { current_block->sync_grid(); }
void pause(bool made_progress) { current_block->pause(made_progress); }
unsigned char* dynamic_shared() { return current_block->dynamic_shared().data(); }
unsigned dynamic_shared_bytes() {
  return static_cast<unsigned>(current_block->dynamic_shared().size());
}
void trap(const std::string& why) { throw kernel_fault(why); }
void exit_thread() { throw thread_exit{}; }
unsigned turns() { return turns_taken; }

}  // namespace simulator
