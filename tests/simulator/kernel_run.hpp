// A kernel launch as an item of a stream's queue. It can run a few turns at a time, interleaved
// with the host.
#pragma once

#include <iostream>
#include <limits>

#include "block.hpp"
#include "grid.hpp"
#include "machine.hpp"

namespace simulator {

class kernel_run {
 public:
  kernel_run(machine& all, context& here, launch request, unsigned resident)
      : plan_{&all, &here, std::move(request), resident} {}

  void operator()() { advance(to_the_end); }

  /// Returns whether the kernel has ended. Starting a kernel first runs any other one to its end.
  bool advance(std::size_t turns) {
    if (progress_ == nullptr) {
      static std::weak_ptr<progress> running;
      if (const auto other = running.lock()) other->advance(to_the_end);
      running = progress_ = std::make_shared<progress>(plan_);
      progress_->grid = start_grid(progress_->request, plan_.resident, plan_.all->random);
    }
    return progress_->advance(turns);
  }

 private:
  static constexpr std::size_t to_the_end = std::numeric_limits<std::size_t>::max();

  struct progress {
    machine* all;
    context* here;
    launch request;
    unsigned resident;
    std::shared_ptr<running_grid> grid{};

    bool advance(std::size_t turns) {
      try {
        if (grid != nullptr && here->fault.empty() && !grid->run(turns)) return false;
      } catch (const kernel_fault& problem) {
        here->fault = problem.what();
        std::cerr << "simulator: " << here->fault << '\n';
      }
      grid.reset();
      return true;
    }
  };

  progress plan_;
  std::shared_ptr<progress> progress_;  // always null in a graph's copy of the launch
};

}  // namespace simulator
