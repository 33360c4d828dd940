// Gives each `__constant__` symbol one owner at a time on each device.
#pragma once

#include <mutex>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>
#include <set>
#include <utility>

namespace onchip::detail {

/// An owner may end while its kernels still wait on a stream. So the destructor waits for the
/// device before the next owner can have the symbol.
class symbol_ownership {
 public:
  ONCHIP_LOCAL explicit symbol_ownership(const void* symbol) : address_(address_of(symbol)) {
    const std::scoped_lock held(all().lock);
    if (!all().owned.insert(address_).second) {
      throw refusal(cudaErrorIllegalState,
                    "the __constant__ symbol already has an owner on this device, whose kernels "
                    "would read the wrong values. Update that owner, or use an onchip::table with "
                    "place::param, which is private to each launch");
    }
  }

  symbol_ownership(symbol_ownership&& other) noexcept
      : address_(std::exchange(other.address_, nullptr)), home_(other.home_) {}

  symbol_ownership& operator=(symbol_ownership&& other) noexcept {
    symbol_ownership taken(std::move(other));
    std::swap(address_, taken.address_);
    std::swap(home_, taken.home_);
    return *this;
  }

  ONCHIP_LOCAL ~symbol_ownership() {
    if (address_ == nullptr) return;
    if (home_.is_alive()) {
      const context_scope there(home_);
      wait_for_device();
    }
    const std::scoped_lock held(all().lock);
    all().owned.erase(address_);
  }

  /// For copies only. A kernel may not write it.
  [[nodiscard]] void* address() const { return address_; }

 private:
  struct registry {
    std::mutex lock;
    std::set<const void*> owned;  // by address, which differs between devices
  };

  /// From here on the address serves, since any library's runtime can copy to that.
  ONCHIP_LOCAL static void* address_of(const void* symbol) {
    void* address = nullptr;
    check(cudaGetSymbolAddress(&address, symbol), "find the __constant__ symbol");
    return address;
  }

  /// Never destroyed, since an owner may be a static object.
  ONCHIP_LOCAL static registry& all() {
    static auto* const only = new registry;
    return *only;
  }

  void* address_;
  context home_;
};

}  // namespace onchip::detail
