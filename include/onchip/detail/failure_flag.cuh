// Lets the host see that a state's launch has failed, without waiting for a stream.
#pragma once

#include <cstring>
#include <exception>
#include <mutex>
#include <onchip/detail/context.cuh>
#include <onchip/detail/local.hpp>
#include <onchip/detail/mail.cuh>
#include <onchip/detail/mapped_memory.cuh>
#include <onchip/detail/streams.cuh>
#include <utility>
#include <vector>

namespace onchip::detail {

template <class Unused = void>
__global__ void assert_failure_was_reported() {
  fail(
      "a state is destroyed, and nothing has reported that one of its chains failed. Call check()");
}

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

  failure_flag(failure_flag&& other) noexcept
      : word_(other.word_),
        tag_(other.tag_),
        needs_report_(std::exchange(other.needs_report_, false)),
        home_(other.home_) {}

  failure_flag& operator=(failure_flag&& other) noexcept {
    failure_flag taken(std::move(other));
    std::swap(word_, taken.word_);
    std::swap(tag_, taken.tag_);
    std::swap(needs_report_, taken.needs_report_);
    std::swap(home_, taken.home_);
    return *this;
  }

  /// What a failed chain wrote to the user's memory may look like a result, and a destructor cannot
  /// throw. So a failure that no call has thrown ends in a device assertion.
  ONCHIP_LOCAL ~failure_flag() {
    if (!needs_report_ || !home_.is_alive() || peek().tag == 0) return;
    if (std::uncaught_exceptions() != 0) return;
    const context_scope there(home_);
    (void)enqueue(assert_failure_was_reported<>, 1, 1, 0, nullptr);
    wait_for_device();
  }

  void connect(mailroom& mail) const {
    mail.failure_for_host = word_;
    mail.tag = tag_;
  }

  /// All zeros if there is none.
  [[nodiscard]] failure peek() const {
    const unsigned long long bits = load_mapped(word_);
    failure found{};
    std::memcpy(&found, &bits, sizeof found);
    return found.tag == tag_ ? found : failure{};
  }

  void require_report() { needs_report_ = true; }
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
    const beside_capture allowed;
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
  context home_;
};

}  // namespace onchip::detail
