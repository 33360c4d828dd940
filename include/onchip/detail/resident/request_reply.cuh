// A stage's request and reply. They are two more arguments, which lie in shared memory.
#pragma once

#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/chain/steps.hpp>
#include <type_traits>

namespace onchip::detail {

// `void` for a stage that has none.
template <class Functor, class = void>
struct request_of {
  using type = void;
};
template <class Functor>
struct request_of<Functor, std::void_t<typename Functor::request>> {
  using type = typename Functor::request;
};

template <class Functor, class = void>
struct reply_of {
  using type = void;
};
template <class Functor>
struct reply_of<Functor, std::void_t<typename Functor::reply>> {
  using type = typename Functor::reply;
};

template <class Functor, class = void>
inline constexpr bool writes_global = true;
template <class Functor>
inline constexpr bool writes_global<Functor, std::void_t<decltype(Functor::writes_global_memory)>> =
    Functor::writes_global_memory;

template <class Message>
constexpr bool is_message() {
  if constexpr (std::is_void_v<Message>) {
    return true;
  } else {
    return copies_bitwise<Message> && !std::is_array_v<Message> && alignof(Message) <= widest_load;
  }
}

template <class Message>
__host__ __device__ constexpr std::size_t message_bytes() {
  if constexpr (std::is_void_v<Message>) return 0;
  if constexpr (!std::is_void_v<Message>) return sizeof(Message);
}

/// `Message` is const for a request.
template <class Message>
struct message_slot {
  unsigned offset;
};

template <class Message>
struct argument<message_slot<Message>> : plain_argument<message_slot<Message>> {
  __device__ static Message& bind(const message_slot<Message>& slot) {
    return *shared_at<Message>(slot.offset / widest_load * widest_load);
  }
};

/// Only for asking how a stage takes its reply.
template <class Message>
struct temporary;

template <class Message>
struct argument<message_slot<temporary<Message>>>
    : plain_argument<message_slot<temporary<Message>>> {
  __device__ static Message bind(const message_slot<temporary<Message>>& slot);
};

template <class Message, class Functor, class... Arguments, size_t... Is>
auto with_slot(const stage_step<Functor, Arguments...>& step, [[maybe_unused]] unsigned offset,
               std::index_sequence<Is...> /*all*/) {
  if constexpr (std::is_void_v<Message>) {
    return step;
  } else {
    return onchip::stage(step.functor, step.arguments.template get<Is>()...,
                         message_slot<Message>{offset});
  }
}

template <class Message, class Functor, class... Arguments>
auto with_slot(const stage_step<Functor, Arguments...>& step, unsigned offset) {
  return detail::with_slot<Message>(step, offset, std::index_sequence_for<Arguments...>{});
}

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
auto with_request(const Step& step, unsigned offset) {
  using request = typename request_of<typename functor_of<Step>::type>::type;
  return detail::with_slot<const request>(detail::as_step(step), offset);
}

template <class Step>
auto with_messages(const Step& step, unsigned request, unsigned reply) {
  using message = typename reply_of<typename functor_of<Step>::type>::type;
  return detail::with_slot<message>(detail::with_request(step, request), reply);
}

}  // namespace onchip::detail
