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

/// What ends a kernel.
struct kernel_fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Serves one block after another. Always use it from the same OS thread, which holds its
/// `__shared__` variables.
class block {
 public:
  enum class status : unsigned char { progressed, spinning, at_grid_barrier, ended };

  void start(const launch& request, uint3 index, unsigned seed);

  /// Runs each thread that is ready, in random order, until it waits or returns. Then opens the
  /// barriers that are complete. Throws a `kernel_fault`.
  status turn();

  void leave_grid_barrier();

  /// Unwinds the threads that have not returned.
  void abandon();

  // For the running thread.
  unsigned sync_block(bool predicate, std::string_view file, unsigned line);
  warp_words meet_in_warp(unsigned mask, std::uint64_t word);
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
    std::uint64_t word = 0;  // what it brings to a barrier
    unsigned mask = 0;       // in_warp
    std::string_view file;   // in_block
    unsigned line = 0;
  };

  void run_thread();
  void resume(unsigned rank);
  void wait(state where);
  void open_block_barrier();
  void open_warp_barrier(unsigned rank);
  void open_stuck_warps();
  [[nodiscard]] bool all_are(state where) const;
  [[nodiscard]] std::string whereabouts() const;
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
