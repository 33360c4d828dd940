// Gives each `__constant__` symbol one owner at a time on each device.
#pragma once

#include <map>
#include <mutex>
#include <onchip/detail/hardware.cuh>
#include <onchip/detail/local.hpp>
#include <onchip/detail/streams.cuh>
#include <onchip/error.cuh>
#include <utility>

namespace onchip::detail {

/// An owner may end while its kernels still wait on its stream. So it leaves an event behind, and
/// the next owner's stream waits for that. A stream that is being captured can do neither.
class symbol_claim {
 public:
  ONCHIP_LOCAL symbol_claim(const void* symbol, cudaStream_t stream) : stream_(stream) {
    // From here on the address serves, since any library's runtime can copy to that.
    check(cudaGetSymbolAddress(&address_, symbol), "find the __constant__ symbol");
    const bool captured = capture_id(stream) != 0;

    const std::scoped_lock held(all().lock);
    record& found = all().records[address_];
    if (found.owned) {
      throw refusal(cudaErrorIllegalState,
                    "the __constant__ symbol already has an owner on this device, whose kernels "
                    "would read the wrong values. Update that owner, or use an onchip::table with "
                    "place::param, which is private to each launch");
    }
    if (found.context != context_id()) {  // the first owner, or the first since cudaDeviceReset
      check(cudaEventCreate(&found.released), "create an event");
      found.context = context_id();
    } else if (!captured) {
      check(cudaStreamWaitEvent(stream, found.released, 0), "wait for the symbol's last owner");
    }
    found.owned = true;
    record_ = &found;
  }

  symbol_claim(symbol_claim&& other) noexcept
      : record_(std::exchange(other.record_, nullptr)),
        address_(other.address_),
        stream_(other.stream_) {}

  symbol_claim& operator=(symbol_claim&& other) noexcept {
    symbol_claim taken(std::move(other));
    std::swap(record_, taken.record_);
    std::swap(address_, taken.address_);
    std::swap(stream_, taken.stream_);
    return *this;
  }

  ONCHIP_LOCAL ~symbol_claim() {
    if (record_ == nullptr) return;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
    (void)cudaStreamIsCapturing(stream_, &status);  // a failure stays for cudaGetLastError
    if (status == cudaStreamCaptureStatusNone) (void)cudaEventRecord(record_->released, stream_);
    const std::scoped_lock held(all().lock);
    record_->owned = false;
  }

  /// For copies only. A kernel may not write it.
  [[nodiscard]] void* address() const { return address_; }

  void set_stream(cudaStream_t stream) { stream_ = stream; }

 private:
  struct record {
    bool owned = false;
    unsigned long long context = 0;  // of the event
    cudaEvent_t released = nullptr;
  };

  struct registry {
    std::mutex lock;
    std::map<const void*, record> records;  // by address, which differs between devices
  };

  /// Never destroyed, since an owner may be a static object.
  ONCHIP_LOCAL static registry& all() {
    static auto* const only = new registry;
    return *only;
  }

  record* record_ = nullptr;
  void* address_ = nullptr;
  cudaStream_t stream_;
};

}  // namespace onchip::detail
