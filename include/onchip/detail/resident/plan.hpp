// Turns a state and its stages into the launch of a resident kernel, or refuses them.
#pragma once

#include <onchip/detail/chain/launch.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/resident/kernel.cuh>
#include <onchip/detail/resident/launch_resources.hpp>
#include <onchip/detail/resident/options.hpp>

namespace onchip::detail {

template <class Message>
constexpr bool is_message() {
  if constexpr (std::is_void_v<Message>) {
    return true;
  } else {
    return copies_bitwise<Message> && !std::is_array_v<Message> && alignof(Message) <= widest_load;
  }
}

/// Appends an argument for the `Message` at `offset` in shared memory, unless `Message` is void.
template <class Message, class Functor, class... Arguments, size_t... Is>
auto append_message(const stage_step<Functor, Arguments...>& step, [[maybe_unused]] unsigned offset,
                    std::index_sequence<Is...> /*all*/) {
  if constexpr (std::is_void_v<Message>) {
    return step;
  } else {
    return onchip::stage(step.functor, step.arguments.template get<Is>()...,
                         message_slot<Message>{offset});
  }
}

template <class Message, class Functor, class... Arguments>
auto append_message(const stage_step<Functor, Arguments...>& step, unsigned offset) {
  return detail::append_message<Message>(step, offset, std::index_sequence_for<Arguments...>{});
}

template <class Step, class Reply = reply_t<Step>>
auto with_messages(const Step& step, unsigned request, unsigned reply) {
  return detail::append_message<Reply>(
      detail::append_message<const request_t<Step>>(detail::as_step(step), request), reply);
}

/// An empty stage that ends every stage list, so that the list is valid without the user's stages.
struct no_stage {
  static constexpr bool writes_global_memory = false;

  template <class... Spans>
  __device__ void operator()(block& /*context*/, Spans... /*arrays*/) const {}
};

template <class... Sizes>
constexpr std::size_t largest(Sizes... sizes) {
  std::size_t most = 0;
  ((most = sizes > most ? sizes : most), ...);
  return most;
}

/// Whether a stage takes an `onchip::grid&`.
template <class Step, class... Ts>
inline constexpr bool is_collective = needs<
    typename packed_of<decltype(detail::with_messages(std::declval<const Step&>(), 0, 0))>::type,
    Ts...>::collectives;

/// Whether a stage takes its reply by value or const reference, and so would always send zeros.
template <class Step, class... Ts>
constexpr bool ignores_its_reply() {
  if constexpr (std::is_void_v<reply_t<Step>>) {
    return false;
  } else {
    using trial = decltype(detail::with_messages<Step, temporary<reply_t<Step>>>(
        std::declval<const Step&>(), 0, 0));
    return needs<typename packed_of<trial>::type, Ts...>::template takes<grid>;
  }
}

template <class Step>
inline constexpr bool is_group = false;
template <grouping Kind, class... Steps>
inline constexpr bool is_group<group<Kind, Steps...>> = true;

/// Returns whether the stages suit a resident kernel, and explains with a static_assert if not.
template <class... Steps>
constexpr bool are_resident_stages() {
  constexpr bool has_options = (std::is_same_v<Steps, resident_options> || ...);
  constexpr bool has_groups = (is_group<Steps> || ...);
  constexpr bool has_messages =
      ((is_message<request_t<Steps>>() && is_message<reply_t<Steps>>()) && ...);
  static_assert(!has_options, "onchip: the options go before the stages");
  static_assert(!has_groups,
                "onchip: a resident kernel takes single stages; put a loop inside one that takes "
                "an onchip::grid&");
  static_assert(has_messages,
                "onchip: a request or reply must be trivially copyable, aligned to 16 bytes at "
                "most, and no plain array; use cuda::std::array or a struct");
  return are_steps<Steps..., no_stage>() && !has_options && !has_groups && has_messages;
}

template <class Stages, class... Ts>
static auto kernel_of(const chain_launch<Stages, Ts...>& /*launch*/) {
  static_assert(sizeof(resident_parameters<Stages, Ts...>) <= max_parameter_bytes,
                "onchip: the stages' arguments exceed 32,764 bytes; move a table from place::param "
                "to another place");
  return onchip_detail::resident_kernel<Stages, Ts...>;
}

/// After the state, shared memory holds a command, the largest request and the largest reply.
template <class... Ts, class... Steps>
static resident_plan plan_resident_kernel(const state<Ts...>& tiles,
                                          const resident_options& options, const Steps&... steps) {
  static_assert(sizeof...(Steps) <= command::max_targets && sizeof...(Ts) <= command::max_targets,
                "onchip: a resident kernel takes at most 256 stages and 256 arrays");
  constexpr std::size_t request_bytes = largest(message_bytes<request_t<Steps>>()...);
  constexpr std::size_t reply_bytes = largest(message_bytes<reply_t<Steps>>()...);
  static_assert(!(ignores_its_reply<Steps, Ts...>() || ...),
                "onchip: a stage takes its reply by reference, and writes to it");
  command_channel channel{};
  channel.idle_ticks = checked_ticks(options.idle_seconds, "idle_seconds");
  channel.lease_ticks = checked_ticks(options.lease_seconds, "lease_seconds");
  (void)checked_ticks(options.timeout_seconds, "timeout_seconds");

  channel.reply_words = static_cast<unsigned>((reply_bytes + 3) / 4);

  refusal problem(cudaSuccess, {});

  // Writes pass through the payload buffer, so a large one is tried first. If shared memory is
  // short, the buffer shrinks. The last attempt also drops the header, the bytes with which
  // `stage_end` detects early returns and overwritten shared memory.
  struct attempt {
    std::size_t chunk;
    unsigned header;
  };
  for (const auto [chunk, header] : {attempt{max_copy_bytes / 2, stage_end::bytes},
                                     attempt{64, stage_end::bytes}, attempt{64, 0}}) {
    channel.payload_bytes = static_cast<unsigned>((largest(request_bytes, chunk) + 15) / 16 * 16);
    bump_allocator shared(header + tiles.shared_bytes());
    channel.payload = shared.take({sizeof(shared_command) + channel.payload_bytes, widest_load}) +
                      unsigned{sizeof(shared_command)};
    channel.reply = shared.take({std::size_t{channel.reply_words} * 4, widest_load});
    const auto all = onchip::block_local(
        detail::with_messages(steps, channel.payload, channel.reply)..., no_stage{});
    // Marking the launch as split makes it save and restore transient arrays too, so that they keep
    // their values when the kernel exits and is launched again.
    const auto launch = detail::pack_launch(tiles, all, split_position{true}, header, shared);
    const auto kernel = detail::kernel_of(launch);
    const fit found = detail::fit_of(launch, reinterpret_cast<const void*>(kernel), tiles.stream());
    if (found.is_co_resident()) {
      const auto enqueue = [launch, kernel](const command_channel& this_launch,
                                            cudaStream_t stream) {
        return detail::enqueue(kernel,
                               {launch.blocks, launch.threads, launch.shared_bytes, stream, true},
                               {launch.work, this_launch});
      };
      std::vector<const table_sync*> tables;
      detail::for_each_table(all, [&](const table_sync& table) { tables.push_back(&table); });
      return {channel, tiles.blocks(), state_access::storage(tiles).buffers.header,
              enqueue, tiles.stream(), tables};
    }
    const std::string messages =
        text("; requests and replies are ", shared.end() - tiles.shared_bytes(), " of those");
    problem = refusal(found.code(),
                      text("the kernel cannot be resident: ", found.reason(),
                           found.bytes > found.max_bytes ? messages : "", ". ", found.remedy()));
  }
  throw refusal(problem);
}

}  // namespace onchip::detail
