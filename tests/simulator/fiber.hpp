// A stackful coroutine, which runs one CUDA thread.
#pragma once

#include <sanitizer/asan_interface.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>
#include <memory>
#include <utility>

// These are null unless AddressSanitizer is linked in, which must be told of every stack switch.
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
                 finish_switch(nullptr);
                 for (; !stopping_; switch_over()) job();
                 start_switch(nullptr);
                 return std::move(other_);
               }) {}

  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// The fiber must not be in the middle of a job.
  ~fiber() {
    stopping_ = true;
    switch_over();
    // The last frames never returned, and the next stack may be mapped here.
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack_.sp) - 16384, 16384);
  }

  /// Called from outside, starts or resumes the job. Called from within the job, suspends it.
  void switch_over() {
    void* saved = nullptr;
    start_switch(&saved);
    other_ = std::move(other_).resume();
    finish_switch(saved);
  }

 private:
  /// Room for several copies of the 32 KB that a kernel's parameters may take.
  static boost::context::protected_fixedsize_stack stack_allocator() { return {256 << 10}; }

  void start_switch(void** saved) const {
    if (&__sanitizer_start_switch_fiber == nullptr) return;
    __sanitizer_start_switch_fiber(saved, other_bottom_, other_size_);
  }

  void finish_switch(void* saved) {
    if (&__sanitizer_finish_switch_fiber == nullptr) return;
    __sanitizer_finish_switch_fiber(saved, &other_bottom_, &other_size_);
  }

  boost::context::stack_context stack_;
  bool stopping_ = false;

  // The suspended context, which is the fiber or its caller, and that context's stack.
  const void* other_bottom_ = static_cast<char*>(stack_.sp) - stack_.size;
  std::size_t other_size_ = stack_.size;
  boost::context::fiber other_;
};

}  // namespace simulator
