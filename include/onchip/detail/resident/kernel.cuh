// The resident kernel: it loads the state, serves commands until it must exit, and saves the state.
#pragma once

#include <onchip/detail/chain/kernel.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/resident/command_intake.cuh>
#include <onchip/detail/resident/request_reply.cuh>

namespace onchip::detail {

template <class Stages, class... Ts>
struct resident_parameters {
  chain_parameters<Stages, Ts...> work;
  command_channel channel;
};

template <class Stages, class... Ts>
class server {
 public:
  __device__ __forceinline__ server(const resident_parameters<Stages, Ts...>& given, grid& context)
      : work_(given.work),
        channel_(given.channel),
        context_(context),
        intake_(given.channel, chain_runner::buffers_of(context)) {}

  __device__ __forceinline__ void serve() {
    clear_reply(channel_.reply_words);
    for (command cmd{}; intake_.next(cmd);) {
      if (cmd.what() == opcode::call) {
        call(cmd, work_.stages.steps);
      } else {
        copy(cmd);
      }
    }
  }

 private:
  template <size_t... Is, class... Steps>
  __device__ __forceinline__ void call(
      command cmd, const indexed_tuple<cuda::std::index_sequence<Is...>, Steps...>& steps) {
    (void)((cmd.target() == Is && (call(cmd, steps.template get<Is>()), true)) || ...);
  }

  template <class Functor, class... Arguments>
  __device__ __forceinline__ void call(command cmd,
                                       const packed_stage<Functor, Arguments...>& step) {
    constexpr auto bytes = static_cast<unsigned>(message_bytes<typename reply_of<Functor>::type>());
    chain_runner::run_stage(step, context_, work_.tiles);
    // The host acquires the reply, so the release must have system scope.
    if (writes_global<Functor> && thread_index() < words_for(bytes)) release_to_host();
    send_reply(cmd, words_for(bytes), [&](unsigned k) { return bytes != 0 ? reply()[k] : 0; });
    clear_reply((bytes + 3) / 4);
  }

  /// Serves a read or a write. It copies bytes, since the range may have any alignment.
  __device__ __forceinline__ void copy(command cmd) const {
    unsigned char* const range =
        array_start(cmd.target(), cuda::std::index_sequence_for<Ts...>{}) + cmd.offset();
    const unsigned bytes = cmd.bytes();
    const bool reads = cmd.what() == opcode::read;
#pragma unroll 1
    for (unsigned at = thread_index(); !reads && at < bytes; at += thread_count()) {
      range[at] = shared_at<unsigned char>(channel_.payload)[at];
    }
    __syncthreads();
    send_reply(cmd, reads ? words_for(bytes) : 1, [&](unsigned k) {
      unsigned data = 0;
#pragma unroll
      for (unsigned at = 0; at < 4; ++at)
        data |= 4 * k + at < bytes ? unsigned{range[4 * k + at]} << at * 8 : 0;
      return data;
    });
  }

  template <class Word>
  __device__ __forceinline__ void send_reply(command cmd, unsigned words, Word word_at) const {
    flagged_word* const to =
        channel_.outbox + (cmd.block() == command::all_blocks ? size_t{block_index()} * words : 0);
#pragma unroll 1
    for (unsigned k = thread_index(); k < words; k += thread_count()) {
      store_to_host(to + k, make_flagged(intake_.sequence(), word_at(k)));
    }
  }

  [[nodiscard]] __device__ unsigned* reply() const { return shared_at<unsigned>(channel_.reply); }

  /// Each thread clears the same words that it sent, so no barrier is needed between the two.
  __device__ __forceinline__ void clear_reply(unsigned words) const {
#pragma unroll 1
    for (unsigned k = thread_index(); k < words; k += thread_count()) reply()[k] = 0;
  }

  template <size_t... Is>
  [[nodiscard]] __device__ __forceinline__ unsigned char* array_start(
      [[maybe_unused]] unsigned array, cuda::std::index_sequence<Is...> /*all*/) const {
    void* start = dynamic_shared();
    ((start = array == Is ? work_.tiles.template get<Is>().on_chip().data() : start), ...);
    return static_cast<unsigned char*>(start);
  }

  const chain_parameters<Stages, Ts...>& work_;
  const command_channel& channel_;
  grid& context_;
  command_intake intake_;
};

}  // namespace onchip::detail

namespace onchip_detail {

template <class Stages, class... Ts>
__global__ void __launch_bounds__(onchip::detail::needs<Stages, Ts...>::max_threads,
                                  onchip::detail::needs<Stages, Ts...>::min_blocks)
    resident_kernel(
        const __grid_constant__ onchip::detail::resident_parameters<Stages, Ts...> given) {
  onchip::detail::chain_runner::with_state<true>(
      given.work, [&](onchip::grid& context) ONCHIP_INLINED {
        onchip::detail::server<Stages, Ts...>(given, context).serve();
        return true;
      });
}

}  // namespace onchip_detail
