// One object on the heap, whose address stays when its owner is moved.
#pragma once

#include <utility>

namespace onchip::detail {

/// What `std::unique_ptr` does, without the time that `<memory>` takes to compile.
template <class T>
class heap_value {
 public:
  explicit heap_value(T* owned) : owned_(owned) {}
  heap_value(heap_value&& other) noexcept : owned_(std::exchange(other.owned_, nullptr)) {}
  heap_value& operator=(heap_value&& other) noexcept {
    heap_value taken(std::move(other));
    std::swap(owned_, taken.owned_);
    return *this;
  }
  ~heap_value() { delete owned_; }

  [[nodiscard]] T* get() const { return owned_; }
  T* operator->() const { return owned_; }

 private:
  T* owned_;
};

}  // namespace onchip::detail
