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

/// A word of pinned memory, to which a launch copies its `failure`.
///
/// The states of a context take the words of one block in turn, and none is given back. A tag tells
/// apart the states that share a word. If both fail at once, one learns of it only when it blocks.
class failure_flag {
 public:
  ONCHIP_LOCAL failure_flag() {
    const std::scoped_lock alone(all().lock);
    page& words = page_of_context();
    const std::size_t count = words.memory.bytes / sizeof *word_;
    word_ = static_cast<unsigned long long*>(words.memory.data) + words.taken % count;
    tag_ = static_cast<unsigned short>(words.taken++ / count % 0xffff + 1);
    clear();
  }

  void connect(message_buffers& buffers) {
    buffers.failure_for_host = word_;
    buffers.tag = tag_;
    header_ = buffers.header;
  }

  /// For just before the state's `memory` is freed. What a failed chain wrote to the user's memory
  /// may look like a result, and a destructor cannot throw. So a failure that no call has thrown
  /// ends in a device assertion.
  ONCHIP_LOCAL void assert_reported(const buffer& memory) const noexcept {
    if (!needs_report_ || memory.data() == nullptr || !memory.home().is_alive() ||
        memory.is_behind_stuck_kernel() || std::uncaught_exceptions() != 0) {
      return;
    }
    const context_scope there(memory.home());
    if (!memory.is_stream_ordered()) {
      wait_for_device();
      if (peek().tag == 0) return;
    }
    cudaStream_t stream = memory.is_stream_ordered() ? memory.stream() : nullptr;
    (void)enqueue(assert_no_failure<sync_header>, {1, 1, 0, stream}, header_);
  }

  /// All zeros if there is none.
  [[nodiscard]] failure peek() const {
    const unsigned long long bits = load_mapped(word_);
    failure found{};
    std::memcpy(&found, &bits, sizeof found);
    return found.tag == tag_ ? found : failure{};
  }

  void require_report() { needs_report_ = true; }

  /// For a failure that has been thrown, but that stays on the device.
  void note_report() { needs_report_ = false; }

  /// Only while none of the state's launches runs.
  void clear() const {
    if (peek().tag != 0) store_mapped(word_, 0);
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
    const mapped_memory fresh = mapped_memory::take(1);
    std::memset(fresh.data, 0, fresh.bytes);
    return all().pages.emplace_back(page{fresh, 0});
  }

  /// Never destroyed, since a state may be a static object.
  ONCHIP_LOCAL static registry& all() {
    static auto* const only = new registry;
    return *only;
  }

  unsigned long long* word_;
  unsigned short tag_;
  bool needs_report_ = false;
  const sync_header* header_ = nullptr;
};

}  // namespace onchip::detail
