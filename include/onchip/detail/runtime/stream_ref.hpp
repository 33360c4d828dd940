// The parameter type through which every public function takes a stream.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>
#include <utility>

namespace onchip {
namespace detail {

/// `cuda::stream_ref` and `cuda::stream`. They are recognised by their member, since their header
/// differs between releases of CCCL.
template <class Stream, class = void>
inline constexpr bool has_stream_handle = false;
template <class Stream>
inline constexpr bool
    has_stream_handle<Stream, std::void_t<decltype(std::declval<const Stream&>().get())>> =
        std::is_same_v<decltype(std::declval<const Stream&>().get()), cudaStream_t>;

}  // namespace detail

/// A `cudaStream_t`, a class that converts to one, as those of RMM and PyTorch do, or a
/// `cuda::stream_ref`.
class stream_ref {
 public:
  stream_ref(cudaStream_t handle = nullptr) : handle_(handle) {}

  template <class Stream, class Class = std::decay_t<Stream>,
            std::enable_if_t<std::is_class_v<Class> && !std::is_same_v<Class, stream_ref> &&
                                 (std::is_constructible_v<cudaStream_t, Stream> ||
                                  detail::has_stream_handle<Class>),
                             int> = 0>
  stream_ref(Stream&& stream) {
    if constexpr (std::is_constructible_v<cudaStream_t, Stream>) {
      handle_ = static_cast<cudaStream_t>(std::forward<Stream>(stream));
    } else {
      handle_ = stream.get();
    }
  }

  operator cudaStream_t() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

}  // namespace onchip
