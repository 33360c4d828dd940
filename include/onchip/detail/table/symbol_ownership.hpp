// Gives each `__constant__` symbol one owner at a time on each device.
#pragma once

#include <mutex>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <set>
#include <utility>

namespace onchip::detail {

/// An owner may be destroyed while kernels that read the symbol are still queued. The destructor
/// therefore synchronises the device before it releases the symbol to the next owner.
class symbol_ownership {
 public:
  ONCHIP_LOCAL explicit symbol_ownership(const void* symbol) : address_(address_of(symbol)) {
    const std::scoped_lock guard(owners().lock);
    if (!owners().owned.insert(address_).second) {
      throw refusal(cudaErrorIllegalState,
                    "the __constant__ symbol already has an owner on this device, whose kernels "
                    "would read the wrong values. Update that owner, or use an onchip::table with "
                    "place::param, which is private to each launch");
    }
  }

  symbol_ownership(symbol_ownership&& other) noexcept
      : address_(std::exchange(other.address_, nullptr)), context_(other.context_) {}

  symbol_ownership& operator=(symbol_ownership&& other) noexcept {
    symbol_ownership taken(std::move(other));
    std::swap(address_, taken.address_);
    std::swap(context_, taken.context_);
    return *this;
  }

  ONCHIP_LOCAL ~symbol_ownership() {
    if (address_ == nullptr) return;
    if (context_.is_alive()) {
      const context_scope scope(context_);
      wait_for_device();
    }
    const std::scoped_lock guard(owners().lock);
    owners().owned.erase(address_);
  }

  /// The symbol's device address, for `cudaMemcpyAsync` only. A kernel must not write through it.
  [[nodiscard]] void* address() const { return address_; }

 private:
  struct registry {
    std::mutex lock;
    std::set<const void*> owned;  // by address, which differs between devices
  };

  /// A symbol is known only to its own shared library's CUDA runtime, but any can use its address.
  ONCHIP_LOCAL static void* address_of(const void* symbol) {
    void* address = nullptr;
    check(cudaGetSymbolAddress(&address, symbol), "find the __constant__ symbol");
    return address;
  }

  /// The registry is never destroyed, since an owner may itself be a static object.
  ONCHIP_LOCAL static registry& owners() {
    static auto* const instance = new registry;
    return *instance;
  }

  void* address_;
  context context_;
};

}  // namespace onchip::detail
