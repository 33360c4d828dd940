// A function with a stack of its own, which can stop part-way and go on later.
#pragma once

#include <sanitizer/asan_interface.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>
#include <memory>
#include <utility>

// Null unless AddressSanitizer is linked in. It must be told of every change of stack.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace simulator {

/// Runs one job after another, since mapping a stack takes far longer than most CUDA threads do.
class fiber {
 public:
  template <class Job>
  explicit fiber(Job job)
      : stack_(stack_allocator().allocate()),
        other_(std::allocator_arg, boost::context::preallocated(stack_.sp, stack_.size, stack_),
               stack_allocator(), [this, job](boost::context::fiber&& caller) {
                 other_ = std::move(caller);
                 arrive(nullptr);
                 for (; !retiring_; switch_over()) job();
                 depart(nullptr);
                 return std::move(other_);
               }) {}

  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Only between jobs.
  ~fiber() {
    retiring_ = true;
    switch_over();
    // The last frames never returned, and the next stack may be mapped here.
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack_.sp) - 16384, 16384);
  }

  /// From outside, starts the job or goes on with it. From within the job, stops it.
  void switch_over() {
    void* saved = nullptr;
    depart(&saved);
    other_ = std::move(other_).resume();
    arrive(saved);
  }

 private:
  /// Room for several copies of the 32 KB that a kernel's parameters may take.
  static boost::context::protected_fixedsize_stack stack_allocator() { return {256 << 10}; }

  void depart(void** saved) const {
    if (&__sanitizer_start_switch_fiber == nullptr) return;
    __sanitizer_start_switch_fiber(saved, other_bottom_, other_size_);
  }

  void arrive(void* saved) {
    if (&__sanitizer_finish_switch_fiber == nullptr) return;
    __sanitizer_finish_switch_fiber(saved, &other_bottom_, &other_size_);
  }

  boost::context::stack_context stack_;
  bool retiring_ = false;

  // The side that is not running, and its stack.
  const void* other_bottom_ = static_cast<char*>(stack_.sp) - stack_.size;
  std::size_t other_size_ = stack_.size;
  boost::context::fiber other_;
};

}  // namespace simulator
