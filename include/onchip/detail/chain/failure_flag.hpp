// Lets the host see that a state's launch has failed, without waiting for a stream.
#pragma once

#include <cstring>
#include <exception>
#include <mutex>
#include <onchip/detail/chain/failure_kernel.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/mapped_memory.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <vector>

namespace onchip::detail {

/// A word of pinned host memory, to which a launch copies its `failure`.
///
/// The states of a context take the words of one allocation round-robin, and never free them. An id
/// tells apart the states that share a word. If two of those fail at once, the one whose report is
/// overwritten finds its failure only in a call that synchronises.
class failure_flag {
 public:
  /// Takes a word in the current context, and points `buffers` at it.
  ONCHIP_LOCAL void connect(message_buffers& buffers) {
    const std::scoped_lock guard(all().lock);
    page& words = page_of_context();
    const std::size_t count = words.memory.bytes / sizeof *word_;
    word_ = static_cast<unsigned long long*>(words.memory.data) + words.taken % count;
    state_id_ = static_cast<unsigned short>(words.taken++ / count % 0xffff + 1);
    clear();
    buffers.failure_for_host = word_;
    buffers.state_id = state_id_;
    header_ = buffers.header;
  }

  /// Called just before the state's `memory` is freed. The output of a failed chain may look valid,
  /// and a destructor cannot throw, so a failure that no call has thrown becomes a device
  /// assertion.
  ONCHIP_LOCAL void assert_reported(const buffer& memory) const noexcept {
    if (!needs_report_ || !memory.owning_context().is_alive() || memory.frees_after_stream() ||
        std::uncaught_exceptions() != 0) {
      return;
    }
    const context_scope scope(memory.owning_context());
    if (!memory.is_stream_ordered()) {
      wait_for_device();
      if (peek().state_id == 0) return;
    }
    cudaStream_t stream = memory.is_stream_ordered() ? memory.stream() : nullptr;
    (void)enqueue(assert_no_failure<sync_header>, {1, 1, 0, stream}, header_);
  }

  /// Returns this state's failure, or all zeros if there is none. It does not synchronise.
  [[nodiscard]] failure peek() const {
    const unsigned long long bits = load_mapped(word_);
    failure found{};
    std::memcpy(&found, &bits, sizeof found);
    return found.state_id == state_id_ ? found : failure{};
  }

  void require_report() { needs_report_ = true; }

  /// Records that a failure was thrown, although it could not be cleared on the device.
  void note_report() { needs_report_ = false; }

  /// Must not be called while a launch on the state is running.
  void clear() const {
    if (peek().state_id != 0) store_mapped(word_, 0);
  }

 private:
  struct page {
    mapped_memory memory;
    std::size_t taken;
  };

  struct registry {
    std::mutex lock;
    std::vector<page> pages;
  };

  ONCHIP_LOCAL static page& page_of_context() {
    const relaxed_capture allowed;
    for (page& known : all().pages) {
      if (known.memory.context == context_id()) return known;
    }
    const mapped_memory fresh = mapped_memory::acquire(1);
    std::memset(fresh.data, 0, fresh.bytes);
    return all().pages.emplace_back(page{fresh, 0});
  }

  /// The registry is never destroyed, since a state may be a static object that outlives it.
  ONCHIP_LOCAL static registry& all() {
    static auto* const only = new registry;
    return *only;
  }

  unsigned long long* word_ = nullptr;
  unsigned short state_id_ = 0;
  bool needs_report_ = false;
  const sync_header* header_ = nullptr;
};

}  // namespace onchip::detail
