// A stage's request and reply, which it receives as two more arguments in shared memory.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/shared/argument.cuh>

namespace onchip::detail {

// A stage's request and reply types, or `void` where it declares none.
template <class Functor, class = void>
struct request_of {
  using type = void;
};
template <class Functor>
struct request_of<Functor, cuda::std::void_t<typename Functor::request>> {
  using type = typename Functor::request;
};

template <class Functor, class = void>
struct reply_of {
  using type = void;
};
template <class Functor>
struct reply_of<Functor, cuda::std::void_t<typename Functor::reply>> {
  using type = typename Functor::reply;
};

/// True unless a stage declares `writes_global_memory = false`, which saves a fence in each call.
template <class Functor, class = void>
inline constexpr bool writes_global = true;
template <class Functor>
inline constexpr bool
    writes_global<Functor, cuda::std::void_t<decltype(Functor::writes_global_memory)>> =
        Functor::writes_global_memory;

template <class Message>
__host__ __device__ constexpr size_t message_bytes() {
  if constexpr (cuda::std::is_void_v<Message>) return 0;
  if constexpr (!cuda::std::is_void_v<Message>) return sizeof(Message);
}

/// An argument that binds to a `Message` in shared memory. `Message` is const for a request.
template <class Message>
struct message_slot {
  unsigned offset;
};

template <class Message>
struct argument<message_slot<Message>> : plain_argument<message_slot<Message>> {
  __device__ static Message& bind(const message_slot<Message>& slot) {
    // The offset is already aligned. The rounding tells the compiler so, which allows wide loads.
    return *shared_at<Message>(slot.offset / widest_load * widest_load);
  }
};

/// Binds as an rvalue. Only `ignores_its_reply` uses it, to detect how a stage takes its reply.
template <class Message>
struct temporary;

template <class Message>
struct argument<message_slot<temporary<Message>>>
    : plain_argument<message_slot<temporary<Message>>> {
  __device__ static Message bind(const message_slot<temporary<Message>>& slot);
};

/// The functor of a stage, with or without arguments.
template <class Step>
struct functor_of {
  using type = Step;
};
template <class Functor, class... Arguments>
struct functor_of<stage_step<Functor, Arguments...>> {
  using type = Functor;
};

template <class Step>
using request_t = typename request_of<typename functor_of<Step>::type>::type;
template <class Step>
using reply_t = typename reply_of<typename functor_of<Step>::type>::type;

}  // namespace onchip::detail
