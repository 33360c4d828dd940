// Schedules the blocks of one kernel in random order, and detects deadlocks between them.
#include "grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <numeric>
#include <semaphore>
#include <thread>

#include "block.hpp"

namespace simulator {
namespace {

/// After this many consecutive turns in which threads only spin, the kernel counts as deadlocked.
constexpr unsigned max_idle_turns = 20'000;

/// An OS thread that runs one resident block at a time.
class worker {
 public:
  worker() = default;
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;

  ~worker() {
    task_ = nullptr;
    go_.release();
  }

  /// Does `work(block)` on the worker's OS thread, and waits for it.
  void call(const std::function<void(block&)>& work) {
    task_ = &work;
    go_.release();
    done_.acquire();
    if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
  }

  block::status status = block::status::ended;

 private:
  void serve() {
    block resident_block;
    for (go_.acquire(); task_ != nullptr; go_.acquire()) {
      try {
        (*task_)(resident_block);
      } catch (const kernel_fault&) {
        fault_ = std::current_exception();
      }
      done_.release();
    }
  }

  const std::function<void(block&)>* task_ = nullptr;
  std::exception_ptr fault_;
  std::binary_semaphore go_{0};
  std::binary_semaphore done_{0};
  std::jthread thread_{[this] { serve(); }};
};

class scheduler final : public running_grid {
 public:
  scheduler(const launch& request, unsigned resident, std::mt19937& random)
      : request_(request),
        random_(random),
        waiting_(std::size_t{request.grid.x} * request.grid.y * request.grid.z),
        blocks_(waiting_.size()) {
    std::iota(waiting_.begin(), waiting_.end(), 0U);
    std::shuffle(waiting_.begin(), waiting_.end(), random);
    static std::deque<worker> pool;
    while (workers_.size() < std::min<std::size_t>(resident, blocks_)) {
      workers_.push_back(workers_.size() < pool.size() ? &pool[workers_.size()]
                                                       : &pool.emplace_back());
    }
  }

  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  ~scheduler() override {
    for (worker* one : workers_) {
      if (one->status != block::status::ended) one->call(&block::abandon);
      one->status = block::status::ended;
    }
  }

  bool run(std::size_t turns) override {
    for (unsigned idle_turns = 0; idle_turns < max_idle_turns; --turns) {
      if (turns == 0) return false;
      std::vector<worker*> runnable;
      for (worker* one : workers_) {
        const bool idle = one->status == block::status::ended && waiting_.empty();
        if (!idle && one->status != block::status::at_grid_barrier) runnable.push_back(one);
      }
      if (runnable.empty()) {
        if (!release_grid_barrier()) return true;
        continue;
      }
      worker& next = choose(runnable);
      take_turn(next);
      idle_turns = next.status == block::status::spinning ? idle_turns + 1 : 0;
    }
    throw kernel_fault(fmt::format("threads spin for ever, and {} of {} blocks are not resident",
                                   waiting_.size(), blocks_));
  }

 private:
  /// Picks a random block. Occasionally one is stalled, so that the others can get an epoch ahead.
  worker& choose(std::vector<worker*>& runnable) {
    if (stalled_for_ > 0 && runnable.size() > 1) std::erase(runnable, stalled_);
    worker& next = *runnable[random_() % runnable.size()];
    if (stalled_for_ > 0) {
      --stalled_for_;
    } else if (random_() % 64 == 0) {
      stalled_ = &next;
      stalled_for_ = 64;
    }
    return next;
  }

  void take_turn(worker& where) {
    where.call([&](block& resident_block) {
      if (where.status == block::status::ended) {
        const dim3 grid = request_.grid;
        const unsigned index = waiting_.back();
        waiting_.pop_back();
        resident_block.start(request_,
                             {index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y},
                             static_cast<unsigned>(random_()));
        where.status = block::status::progressed;
      }
      where.status = resident_block.turn();
    });
  }

  /// Called when no block can run. Returns false if that is because all blocks have ended.
  bool release_grid_barrier() {
    const auto arrived = static_cast<std::size_t>(
        std::ranges::count(workers_, block::status::at_grid_barrier, &worker::status));
    if (arrived == 0) return false;
    if (arrived < blocks_) {
      throw kernel_fault(fmt::format(
          "the grid barrier can never complete: {} of {} blocks reached it", arrived, blocks_));
    }
    for (worker* one : workers_) {
      one->call(&block::leave_grid_barrier);
      one->status = block::status::progressed;
    }
    return true;
  }

  const launch& request_;
  std::mt19937& random_;
  std::vector<unsigned> waiting_;  // the blocks that have not started
  std::size_t blocks_;
  std::vector<worker*> workers_;
  worker* stalled_ = nullptr;
  unsigned stalled_for_ = 0;  // in turns of the other blocks
};

}  // namespace

std::unique_ptr<running_grid> start_grid(const launch& request, unsigned resident,
                                         std::mt19937& random) {
  return std::make_unique<scheduler>(request, resident, random);
}

}  // namespace simulator
