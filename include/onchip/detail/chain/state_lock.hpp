// Lets a state send a resident kernel away while anything else uses it.
#pragma once

#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/chain/failure_flag.hpp>
#include <utility>

namespace onchip::detail {

class tenancy;

class tenant {
 public:
  /// What is enqueued on `stream` from now on finds the state saved. Unless this throws, commands
  /// wait until `come_back`, and then for all that `stream` has been given.
  virtual void make_way(cudaStream_t stream) = 0;
  virtual void come_back() noexcept = 0;

  virtual void follow(tenancy& moved) noexcept = 0;
  virtual void lose_state() noexcept = 0;
  [[nodiscard]] virtual bool has_failed() = 0;

 protected:
  ~tenant() = default;
};

/// A state's memory, and the resident kernel that must leave before it goes.
class tenancy {
 public:
  explicit tenancy(buffer owned)
      : memory(std::move(owned)), stream_id_(stream_id(memory.stream())) {}

  tenancy(tenancy&& other) noexcept
      : flag(other.flag),
        memory(std::move(other.memory)),
        mailboxes(std::move(other.mailboxes)),
        stream_id_(other.stream_id_) {
    take_holder_of(other);
  }

  tenancy& operator=(tenancy&& other) noexcept {
    if (this == &other) return *this;
    end();
    flag.assert_reported(memory);
    mailboxes = std::move(other.mailboxes);
    memory = std::move(other.memory);
    flag = other.flag;
    stream_id_ = other.stream_id_;
    take_holder_of(other);
    return *this;
  }

  ~tenancy() {
    end();
    flag.assert_reported(memory);
  }

  void end() noexcept {
    if (holder != nullptr) std::exchange(holder, nullptr)->lose_state();
  }

  /// Makes `next`, which has this `id`, the state's stream. The last one may have been destroyed,
  /// so a change waits for the whole device.
  void move_to(cudaStream_t next, unsigned long long id) {
    if (id != stream_id_) wait_for_device();
    memory.set_stream(next);
    mailboxes.set_stream(next);
    stream_id_ = id;
  }

  /// Takes over the stream of a kernel that has not ended. The next call waits for the device, but
  /// the destructor does not.
  void stay_behind(cudaStream_t stuck) noexcept {
    memory.free_behind(stuck);
    mailboxes.free_behind(stuck);
    stream_id_ = 0;
  }

  failure_flag flag;
  buffer memory;
  buffer mailboxes;  // of resident kernels; kept here so that they need not wait to free them
  tenant* holder = nullptr;

 private:
  void take_holder_of(tenancy& other) {
    holder = std::exchange(other.holder, nullptr);
    if (holder != nullptr) holder->follow(*this);
  }

  unsigned long long stream_id_;
};

/// Keeps a tenant, if there is one, away for as long as it lives.
class absence {
 public:
  absence(tenant* away, cudaStream_t stream) : away_(away) {
    if (away_ != nullptr) away_->make_way(stream);
  }
  absence(absence&& other) noexcept : away_(std::exchange(other.away_, nullptr)) {}
  absence& operator=(absence&&) = delete;
  ~absence() {
    if (away_ != nullptr) away_->come_back();
  }

 private:
  tenant* away_;
};

}  // namespace onchip::detail
