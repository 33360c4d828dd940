// Owns a heap object, whose address stays valid when the owner is moved.
#pragma once

#include <utility>

namespace onchip::detail {

/// A minimal `std::unique_ptr`, which avoids the compile time of `<memory>`.
template <class T>
class owning_ptr {
 public:
  explicit owning_ptr(T* owned) : owned_(owned) {}
  owning_ptr(owning_ptr&& other) noexcept : owned_(std::exchange(other.owned_, nullptr)) {}
  owning_ptr& operator=(owning_ptr&& other) noexcept {
    owning_ptr taken(std::move(other));
    std::swap(owned_, taken.owned_);
    return *this;
  }
  ~owning_ptr() { delete owned_; }

  [[nodiscard]] T* get() const { return owned_; }
  T* operator->() const { return owned_; }

 private:
  T* owned_;
};

}  // namespace onchip::detail
