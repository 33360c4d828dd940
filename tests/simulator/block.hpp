// The threads of one resident block: a fiber for each, and the barriers between them.
#pragma once

#include <builtins.hpp>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <simulator.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "fiber.hpp"
#include "shared_memory.hpp"

namespace simulator {

/// An error that aborts a kernel: a trap, a deadlock or an out-of-bounds write.
struct kernel_fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs one block at a time, and is reused for the next. Always call it from the same OS thread,
/// whose thread-local storage holds the `__shared__` variables.
class block {
 public:
  enum class status : unsigned char { progressed, spinning, at_grid_barrier, ended };

  void start(const launch& request, uint3 index, unsigned seed);

  /// One scheduling turn: runs each ready thread, in random order, until it waits or returns, and
  /// then releases the barriers that are complete. Throws a `kernel_fault`.
  status turn();

  void leave_grid_barrier();

  /// Unwinds the threads that have not returned.
  void abandon();

  // The running thread calls these, from its own fiber.
  unsigned sync_block(bool predicate, std::string_view file, unsigned line);
  warp_words exchange_in_warp(unsigned mask, std::uint64_t word);
  unsigned converge_warp();
  void sync_grid();
  void pause(bool made_progress);
  [[nodiscard]] std::span<unsigned char> dynamic_shared() const { return shared_->bytes(); }

 private:
  enum class state : unsigned char { ready, in_warp, converging, in_block, in_grid, returned };

  struct thread {
    state now = state::ready;
    bool started = false;
    bool exited = false;     // it has returned, and barriers no longer wait for it
    std::uint64_t word = 0;  // its predicate or operand at a barrier
    unsigned mask = 0;       // the mask of its warp operation
    std::string_view file;   // the call site of its block barrier
    unsigned line = 0;
  };

  void run_thread();
  void resume(unsigned thread_id);
  void wait(state where);
  void release_block_barrier();
  void release_warp_barrier(unsigned thread_id);
  void release_stuck_warps();
  [[nodiscard]] bool all_are(state where) const;
  [[nodiscard]] std::string describe_threads() const;
  [[noreturn]] static void fail(const std::string& why);

  const launch* request_ = nullptr;
  std::minstd_rand random_;
  std::unique_ptr<shared_memory> shared_;
  std::deque<fiber> fibers_;
  std::vector<thread> threads_;
  std::map<unsigned, warp_words> received_;  // by thread, from its last warp operation
  unsigned running_ = 0;
  unsigned true_predicates_ = 0;
  bool progressed_ = false;
  bool abandoning_ = false;
  std::string trapped_;
};

}  // namespace simulator
