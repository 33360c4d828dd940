// A device buffer with a texture object, which is created on first use.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <utility>

namespace onchip::detail {

class textured_buffer : public buffer {
 public:
  textured_buffer(std::size_t bytes, cudaStream_t stream, const allocator_ref& allocator)
      : buffer(bytes, stream, allocator),
        ordinal_(current_ordinal()),
        in_graph_(capture_id(stream) != 0) {}

  textured_buffer(textured_buffer&& other) noexcept
      : buffer(static_cast<buffer&&>(other)),
        ordinal_(other.ordinal_),
        in_graph_(other.in_graph_),
        texture_(other.texture_.exchange(0)) {}

  textured_buffer& operator=(textured_buffer&& other) noexcept {
    destroy(texture_.exchange(other.texture_.exchange(0)));
    ordinal_ = other.ordinal_;
    in_graph_ = other.in_graph_;
    buffer::operator=(std::move(other));
    return *this;
  }

  ~textured_buffer() { destroy(texture_); }

  /// Thread-safe. Every call on one buffer must use the same `Word`.
  template <class Word>
  [[nodiscard]] cudaTextureObject_t texture() const {
    cudaTextureObject_t existing = texture_;
    if (existing != 0) return existing;
    require_fit(bytes() / sizeof(Word));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {data(), cudaCreateChannelDesc<Word>(), bytes()};
    const cudaTextureDesc raw_texels{};
    const context_scope scope(owning_context());
    const relaxed_capture relaxed;
    cudaTextureObject_t created = 0;
    check(cudaCreateTextureObject(&created, &resource, &raw_texels, nullptr), "create a texture");
    if (texture_.compare_exchange_strong(existing, created)) return created;
    (void)cudaDestroyTextureObject(created);
    return existing;
  }

 private:
  void require_fit(std::size_t texels) const {
    const auto refuse = [](const auto&... why) {
      throw refusal(cudaErrorInvalidValue, text("place::texture ", why..., ". Use another place"));
    };
    if (in_graph_) refuse("cannot serve a table that was made during capture");
    const auto limit = [this](cudaDeviceAttr which) {
      return static_cast<std::size_t>(attribute_of(ordinal_, which));
    };
    const std::size_t max_texels = limit(cudaDevAttrMaxTexture1DLinearWidth);
    if (texels > max_texels) refuse("holds ", max_texels, " words, but the table has ", texels);
    const std::size_t alignment = limit(cudaDevAttrTextureAlignment);
    if (reinterpret_cast<std::uintptr_t>(data()) % alignment != 0) {
      refuse("needs memory aligned to ", alignment,
             " bytes, which the table's allocator did not give");
    }
  }

  /// CUDA cannot destroy a texture object in stream order, so this blocks.
  void destroy(cudaTextureObject_t texture) const noexcept {
    if (texture == 0 || !owning_context().is_alive()) return;
    const context_scope scope(owning_context());
    wait_for_device();
    const relaxed_capture relaxed;
    (void)cudaDestroyTextureObject(texture);
  }

  int ordinal_;
  bool in_graph_;  // the memory exists only while a graph runs
  mutable std::atomic<cudaTextureObject_t> texture_{0};
};

}  // namespace onchip::detail
