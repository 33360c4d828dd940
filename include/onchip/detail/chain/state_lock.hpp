// A state's memory, and the lock that pauses its resident kernel while anything else uses it.
#pragma once

#include <onchip/detail/chain/failure_flag.hpp>
#include <onchip/detail/runtime/buffer.hpp>
#include <utility>

namespace onchip::detail {

class state_storage;

/// The interface through which a state controls the resident kernel that holds it on chip.
class state_holder {
 public:
  /// Stops the kernel, so that work enqueued on `stream` from now on finds the state saved. Unless
  /// this throws, the host's commands to the kernel block until `resume`, and then wait for the
  /// work on `stream`.
  virtual void pause(cudaStream_t stream) = 0;
  virtual void resume() noexcept = 0;

  virtual void on_state_moved(state_storage& moved) noexcept = 0;
  virtual void on_state_destroyed() noexcept = 0;
  [[nodiscard]] virtual bool has_failed() = 0;

 protected:
  ~state_holder() = default;
};

/// A state's memory, and the resident kernel, if any, that must exit before the memory is freed.
class state_storage {
 public:
  explicit state_storage(buffer owned)
      : memory(std::move(owned)), stream_id_(stream_id(memory.stream())) {}

  state_storage(state_storage&& other) noexcept
      : flag(other.flag),
        memory(std::move(other.memory)),
        command_buffers(std::move(other.command_buffers)),
        stream_id_(other.stream_id_) {
    take_holder_of(other);
  }

  state_storage& operator=(state_storage&& other) noexcept {
    if (this == &other) return *this;
    detach_holder();
    flag.assert_reported(memory);
    command_buffers = std::move(other.command_buffers);
    memory = std::move(other.memory);
    flag = other.flag;
    stream_id_ = other.stream_id_;
    take_holder_of(other);
    return *this;
  }

  ~state_storage() {
    detach_holder();
    flag.assert_reported(memory);
  }

  void detach_holder() noexcept {
    if (holder != nullptr) std::exchange(holder, nullptr)->on_state_destroyed();
  }

  /// Makes `next`, which has this `id`, the state's stream. The previous stream may have been
  /// destroyed, so a change of stream synchronises the whole device.
  void switch_stream(cudaStream_t next, unsigned long long id) {
    if (id != stream_id_) wait_for_device();
    memory.set_stream(next);
    command_buffers.set_stream(next);
    stream_id_ = id;
  }

  /// Orders the freeing of the memory after `stuck`, whose kernel has not ended. The state's next
  /// call then synchronises the device, but its destructor does not.
  void free_after_stream(cudaStream_t stuck) noexcept {
    memory.free_after_stream(stuck);
    command_buffers.free_after_stream(stuck);
    stream_id_ = 0;
  }

  failure_flag flag;
  buffer memory;
  buffer command_buffers;  // kept here so that a resident kernel need not wait to free them
  state_holder* holder = nullptr;

 private:
  void take_holder_of(state_storage& other) {
    holder = std::exchange(other.holder, nullptr);
    if (holder != nullptr) holder->on_state_moved(*this);
  }

  unsigned long long stream_id_;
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

}  // namespace onchip::detail
