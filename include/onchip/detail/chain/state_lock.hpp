// Lets a state send a resident kernel away while anything else uses it.
#pragma once

#include <onchip/detail/chain/failure_flag.hpp>
#include <onchip/detail/runtime/buffer.hpp>
#include <utility>

namespace onchip::detail {

class state_storage;

class state_holder {
 public:
  /// What is enqueued on `stream` from now on finds the state saved. Unless this throws, commands
  /// wait until `resume`, and then for all that `stream` has been given.
  virtual void pause(cudaStream_t stream) = 0;
  virtual void resume() noexcept = 0;

  virtual void on_state_moved(state_storage& moved) noexcept = 0;
  virtual void on_state_destroyed() noexcept = 0;
  [[nodiscard]] virtual bool has_failed() = 0;

 protected:
  ~state_holder() = default;
};

/// A state's memory, and the resident kernel that must leave before it goes.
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
    end();
    flag.assert_reported(memory);
    command_buffers = std::move(other.command_buffers);
    memory = std::move(other.memory);
    flag = other.flag;
    stream_id_ = other.stream_id_;
    take_holder_of(other);
    return *this;
  }

  ~state_storage() {
    end();
    flag.assert_reported(memory);
  }

  void end() noexcept {
    if (holder != nullptr) std::exchange(holder, nullptr)->on_state_destroyed();
  }

  /// Makes `next`, which has this `id`, the state's stream. The last one may have been destroyed,
  /// so a change waits for the whole device.
  void move_to(cudaStream_t next, unsigned long long id) {
    if (id != stream_id_) wait_for_device();
    memory.set_stream(next);
    command_buffers.set_stream(next);
    stream_id_ = id;
  }

  /// Takes over the stream of a kernel that has not ended. The next call waits for the device, but
  /// the destructor does not.
  void free_after_stream(cudaStream_t stuck) noexcept {
    memory.free_behind(stuck);
    command_buffers.free_behind(stuck);
    stream_id_ = 0;
  }

  failure_flag flag;
  buffer memory;
  buffer command_buffers;  // of resident kernels; kept here so that they need not wait to free them
  state_holder* holder = nullptr;

 private:
  void take_holder_of(state_storage& other) {
    holder = std::exchange(other.holder, nullptr);
    if (holder != nullptr) holder->on_state_moved(*this);
  }

  unsigned long long stream_id_;
};

/// Keeps a tenant, if there is one, away for as long as it lives.
class state_lock {
 public:
  state_lock(state_holder* away, cudaStream_t stream) : away_(away) {
    if (away_ != nullptr) away_->pause(stream);
  }
  state_lock(state_lock&& other) noexcept : away_(std::exchange(other.away_, nullptr)) {}
  state_lock& operator=(state_lock&&) = delete;
  ~state_lock() {
    if (away_ != nullptr) away_->resume();
  }

 private:
  state_holder* away_;
};

}  // namespace onchip::detail
