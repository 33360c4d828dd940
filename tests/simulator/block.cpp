#include "block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace simulator {
namespace {

thread_local block* current_block = nullptr;
thread_local unsigned turns_taken = 0;

struct abandoned {};

}  // namespace

void block::start(const launch& request, uint3 index, unsigned seed) {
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
  } catch (const abandoned&) {  // NOLINT(bugprone-empty-catch): only there to unwind the stack
  }
  threads_[running_].now = state::returned;
  progressed_ = true;
}

void block::resume(unsigned rank) {
  running_ = rank;
  threadIdx = {rank % blockDim.x, rank / blockDim.x % blockDim.y, rank / blockDim.x / blockDim.y};
  fibers_[rank].switch_over();
}

block::status block::turn() {
  ++turns_taken;
  std::vector<unsigned> ready;
  for (unsigned rank = 0; rank < threads_.size(); ++rank) {
    if (threads_[rank].now == state::ready) ready.push_back(rank);
  }
  std::shuffle(ready.begin(), ready.end(), random_);
  progressed_ = false;
  for (const unsigned rank : ready) {
    resume(rank);
    if (!trapped_.empty()) fail(trapped_);
    open_warp_barrier(rank);
  }
  if (all_are(state::returned)) {
    if (!shared_->guards_are_whole()) fail("a thread wrote outside dynamic shared memory");
    return status::ended;
  }
  if (all_are(state::in_grid)) return status::at_grid_barrier;
  open_block_barrier();
  if (std::ranges::count(threads_, state::ready, &thread::now) == 0) {
    fail("a barrier can never complete:" + whereabouts());
  }
  return progressed_ ? status::progressed : status::spinning;
}

// Stricter than the hardware, which counts a thread that has returned as having arrived, and pairs
// any two calls. CUDA C++ promises neither.
void block::open_block_barrier() {
  const auto at_the_same_call = [&](const thread& one) {
    return one.now == state::in_block && one.line == threads_[0].line &&
           one.file == threads_[0].file;
  };
  if (!std::ranges::all_of(threads_, at_the_same_call)) return;
  true_predicates_ = static_cast<unsigned>(std::ranges::count(threads_, 1U, &thread::word));
  for (thread& one : threads_) one.now = state::ready;
  progressed_ = true;
}

void block::open_warp_barrier(unsigned rank) {
  if (threads_[rank].now != state::in_warp) return;
  const unsigned mask = threads_[rank].mask;
  const unsigned first = rank - rank % warpSize;
  const auto warp = std::span(threads_).subspan(first);
  warp_words words{};
  for (unsigned lane = 0; lane < words.size() && lane < warp.size(); ++lane) {
    if ((mask >> lane & 1) == 0) continue;
    if (warp[lane].now != state::in_warp || warp[lane].mask != mask) return;
    words[lane] = warp[lane].word;
  }
  for (unsigned lane = 0; lane < words.size(); ++lane) {
    if (!words[lane]) continue;
    warp[lane].now = state::ready;
    received_[first + lane] = words;
  }
  progressed_ = true;
}

void block::leave_grid_barrier() {
  for (thread& one : threads_) one.now = state::ready;
}

void block::abandon() {
  abandoning_ = true;
  for (unsigned rank = 0; rank < threads_.size(); ++rank) {
    if (threads_[rank].started && threads_[rank].now != state::returned) resume(rank);
  }
}

bool block::all_are(state where) const {
  return std::ranges::all_of(threads_, [&](const thread& one) { return one.now == where; });
}

std::string block::whereabouts() const {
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
  if (abandoning_) throw abandoned{};
}

unsigned block::sync_block(bool predicate, std::string_view file, unsigned line) {
  thread& me = threads_[running_];
  me.word = predicate ? 1 : 0;
  me.file = file;
  me.line = line;
  wait(state::in_block);
  return true_predicates_;
}

warp_words block::meet_in_warp(unsigned mask, std::uint64_t word) {
  if ((mask >> lane() & 1) == 0) trap("a lane is missing from its own mask");
  thread& me = threads_[running_];
  me.word = word;
  me.mask = mask;
  wait(state::in_warp);
  return received_[running_];
}

void block::sync_grid() {
  if (!request_->cooperative) trap("the grid barrier needs a cooperative launch");
  wait(state::in_grid);
}

void block::pause(bool made_progress) {
  progressed_ |= made_progress;
  wait(state::ready);
}

unsigned sync_block(bool predicate, const char* file, unsigned line) {
  return current_block->sync_block(predicate, file, line);
}
warp_words meet_in_warp(unsigned mask, std::uint64_t word) {
  return current_block->meet_in_warp(mask, word);
}
void sync_grid() { current_block->sync_grid(); }
void pause(bool made_progress) { current_block->pause(made_progress); }
unsigned char* dynamic_shared() { return current_block->dynamic_shared().data(); }
unsigned dynamic_shared_bytes() {
  return static_cast<unsigned>(current_block->dynamic_shared().size());
}
void trap(const std::string& why) { throw kernel_fault(why); }
void exit_thread() { throw abandoned{}; }
unsigned turns() { return turns_taken; }

}  // namespace simulator
