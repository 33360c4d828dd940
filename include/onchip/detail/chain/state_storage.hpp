// The part of a state that does not depend on its element types: its memory, its stream and its
// failures, and the lock that pauses its resident kernel while anything else uses it.
#pragma once

#include <cstddef>
#include <onchip/detail/chain/failure_flag.hpp>
#include <onchip/detail/grid/message_memory.hpp>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <utility>

namespace onchip::detail {

/// The interface through which a state controls the resident kernel that holds it on chip.
class state_holder {
 public:
  /// Stops the kernel, so that work enqueued on `stream` from now on finds the state saved. Unless
  /// this throws, the host's commands to the kernel block until `resume`, and then wait for the
  /// work on `stream`.
  virtual void pause(cudaStream_t stream) = 0;
  virtual void resume() noexcept = 0;

  virtual void on_state_destroyed() noexcept = 0;
  [[nodiscard]] virtual bool has_failed() = 0;

 protected:
  ~state_holder() = default;
};

/// Keeps the state's holder, if it has one, paused for the lifetime of this object.
class state_lock {
 public:
  state_lock(state_holder* holder, cudaStream_t stream) : paused_(holder) {
    if (paused_ != nullptr) paused_->pause(stream);
  }
  state_lock(state_lock&& other) noexcept : paused_(std::exchange(other.paused_, nullptr)) {}
  state_lock& operator=(state_lock&&) = delete;
  ~state_lock() {
    if (paused_ != nullptr) paused_->resume();
  }

 private:
  state_holder* paused_;
};

/// A state keeps it on the heap, so that a resident kernel can refer to it when the state is moved.
class state_storage {
 public:
  /// Allocates and clears the message buffers, followed by `array_bytes` for the arrays.
  state_storage(unsigned blocks, unsigned threads, unsigned exchange_bytes, std::size_t array_bytes,
                cudaStream_t stream, const allocator_ref& allocator) {
    const device gpu = device::query(ordinal_);
    suballocator measured;
    (void)allocate_message_buffers(measured, gpu, blocks, threads, exchange_bytes);
    buffers_bytes_ = measured.bytes();
    memory = buffer(buffers_bytes_ + array_bytes, stream, allocator);
    suballocator placed(memory.data());
    buffers = allocate_message_buffers(placed, gpu, blocks, threads, exchange_bytes);
    flag.connect(buffers);
    stream_id_ = stream_id(stream);
    check(cudaMemsetAsync(memory.data(), 0, memory.bytes(), stream), "clear the state");
  }

  state_storage(const state_storage&) = delete;
  state_storage& operator=(const state_storage&) = delete;

  ~state_storage() {
    detach_holder();
    flag.assert_reported(memory);
  }

  [[nodiscard]] void* arrays() const { return static_cast<char*>(memory.data()) + buffers_bytes_; }

  void detach_holder() noexcept {
    if (holder != nullptr) std::exchange(holder, nullptr)->on_state_destroyed();
  }

  void require_device() const {
    if (const int current = current_ordinal(); current != ordinal_) {
      throw error(cudaErrorInvalidDevice,
                  text("the state is on device ", ordinal_, ", but device ", current,
                       " is current. Call cudaSetDevice, or make a state on that device"));
    }
  }

  /// Pauses any resident kernel and makes `next` the state's stream, unless `next` is capturing.
  /// The caller must hold the returned lock while it enqueues its work.
  [[nodiscard]] state_lock lock_for(cudaStream_t next) {
    require_device();
    const unsigned long long id = stream_id(next);
    if (id == 0) return {nullptr, next};
    state_lock lock(holder, next);
    if (id != stream_id_) wait_for_device();  // the previous stream may have been destroyed
    memory.set_stream(next);
    command_buffers.set_stream(next);
    stream_id_ = id;
    return lock;
  }

  /// Synchronises. If a launch has failed, resets the message buffers and throws
  /// `describe(failure)`.
  template <class Describe = chain_error>
  state_lock lock_and_check(cudaStream_t stream, Describe describe = {}) {
    failure why{};
    try {
      if (capture_id(stream) != 0) {
        throw refusal(cudaErrorStreamCaptureUnsupported,
                      "write, read and check wait for their stream, so they cannot be captured. "
                      "Call them outside the capture, or copy to and from the spans of ref()");
      }
      state_lock lock = lock_for(stream);
      copy_now(&why, &buffers.header->failure_bits, sizeof why);
      if (why.state_id == 0) return lock;
      check(cudaMemsetAsync(memory.data(), 0, buffers_bytes_, stream), "reset the state");
      check(cudaStreamSynchronize(stream), "reset the state");
      flag.clear();
    } catch (const error& problem) {
      // After a device fault the copy fails, but the kernel may have left its reason in host
      // memory.
      why = flag.peek();
      const bool asserted =
          problem.code() == cudaErrorLaunchFailure || problem.code() == cudaErrorAssert;
      if (!asserted || why.state_id == 0) throw;
    }
    throw describe(why);
  }

  /// Synchronises only if the host's flag shows a failure. During capture the failure cannot be
  /// reset, so it is thrown and stays recorded.
  template <class Describe = chain_error>
  void throw_if_failed(cudaStream_t stream, Describe describe = {}) {
    const failure why = flag.peek();
    if (why.state_id == 0) return;
    if (capture_id(stream) == 0) {
      (void)lock_and_check(stream, describe);
      return;
    }
    flag.note_report();
    throw describe(why);
  }

  void copy_now(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, memory.stream()), "copy the state");
    check(cudaStreamSynchronize(memory.stream()), "wait for the state");
  }

  /// Orders the freeing of the memory after `stuck`, whose kernel has not ended. The state's next
  /// call then synchronises the device, but its destructor does not.
  void free_after_stream(cudaStream_t stuck) noexcept {
    memory.free_after_stream(stuck);
    command_buffers.free_after_stream(stuck);
    stream_id_ = 0;
  }

  buffer memory;
  buffer command_buffers;  // kept here so that a resident kernel need not wait to free them
  message_buffers buffers{};
  failure_flag flag;
  state_holder* holder = nullptr;

 private:
  int ordinal_ = current_ordinal();
  std::size_t buffers_bytes_ = 0;
  unsigned long long stream_id_ = 0;
};

}  // namespace onchip::detail
