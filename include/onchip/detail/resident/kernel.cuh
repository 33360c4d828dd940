// The resident kernel: restore, serve commands until it is time to leave, save.
#pragma once

#include <onchip/detail/chain/kernel.cuh>
#include <onchip/detail/resident/command_intake.cuh>
#include <onchip/detail/resident/request_reply.cuh>

namespace onchip::detail {

template <class Program, class... Ts>
struct service {
  job<Program, Ts...> work;
  post_office office;
};

template <class Program, class... Ts>
class server {
 public:
  __device__ __forceinline__ server(const service<Program, Ts...>& given, grid& context)
      : work_(given.work),
        office_(given.office),
        context_(context),
        desk_(given.office, driver::mail_of(context)) {}

  __device__ __forceinline__ void serve() {
    clear_reply(office_.reply_letters);
    for (command order{}; desk_.next(order);) {
      if (order.what() == verb::call) {
        call(order, work_.program.steps);
      } else {
        copy(order);
      }
    }
  }

 private:
  template <size_t... Is, class... Steps>
  __device__ __forceinline__ void call(
      command order, const indexed_bundle<cuda::std::index_sequence<Is...>, Steps...>& steps) {
    (void)((order.subject() == Is && (call(order, steps.template get<Is>()), true)) || ...);
  }

  template <class Functor, class... Arguments>
  __device__ __forceinline__ void call(command order,
                                       const packed_stage<Functor, Arguments...>& step) {
    constexpr auto bytes = static_cast<unsigned>(message_bytes<typename reply_of<Functor>::type>());
    driver::run_stage(step, context_, work_.tiles);
    // The host acquires the answer, so the release must reach as far as the host.
    if (writes_global<Functor> && thread_rank() < letters_for(bytes)) release_to_host();
    answer(order, letters_for(bytes), [&](unsigned k) { return bytes != 0 ? reply()[k] : 0; });
    clear_reply((bytes + 3) / 4);
  }

  /// A range of an array may start and end at any byte.
  __device__ __forceinline__ void copy(command order) const {
    unsigned char* const range =
        array_start(order.subject(), cuda::std::index_sequence_for<Ts...>{}) + order.offset();
    const unsigned bytes = order.bytes();
    const bool reads = order.what() == verb::read;
#pragma unroll 1
    for (unsigned at = thread_rank(); !reads && at < bytes; at += thread_count()) {
      range[at] = shared_at<unsigned char>(office_.payload)[at];
    }
    __syncthreads();
    answer(order, reads ? letters_for(bytes) : 1, [&](unsigned k) {
      unsigned data = 0;
#pragma unroll
      for (unsigned at = 0; at < 4; ++at)
        data |= 4 * k + at < bytes ? unsigned{range[4 * k + at]} << at * 8 : 0;
      return data;
    });
  }

  template <class Word>
  __device__ __forceinline__ void answer(command order, unsigned letters, Word word_at) const {
    letter* const to = office_.outbox +
                       (order.block() == command::all_blocks ? size_t{block_rank()} * letters : 0);
#pragma unroll 1
    for (unsigned k = thread_rank(); k < letters; k += thread_count()) {
      store_to_host(to + k, letter_of(desk_.sequence(), word_at(k)));
    }
  }

  [[nodiscard]] __device__ unsigned* reply() const { return shared_at<unsigned>(office_.reply); }

  /// Each thread clears the words that it sends, so this needs no barrier before it.
  __device__ __forceinline__ void clear_reply(unsigned words) const {
#pragma unroll 1
    for (unsigned k = thread_rank(); k < words; k += thread_count()) reply()[k] = 0;
  }

  template <size_t... Is>
  [[nodiscard]] __device__ __forceinline__ unsigned char* array_start(
      [[maybe_unused]] unsigned array, cuda::std::index_sequence<Is...> /*all*/) const {
    void* start = dynamic_shared();
    ((start = array == Is ? work_.tiles.template get<Is>().on_chip().data() : start), ...);
    return static_cast<unsigned char*>(start);
  }

  const job<Program, Ts...>& work_;
  const post_office& office_;
  grid& context_;
  reception desk_;
};

}  // namespace onchip::detail

namespace onchip_detail {

template <class Program, class... Ts>
__global__ void __launch_bounds__(onchip::detail::needs<Program, Ts...>::max_threads,
                                  onchip::detail::needs<Program, Ts...>::min_blocks)
    resident_kernel(const __grid_constant__ onchip::detail::service<Program, Ts...> given) {
  onchip::detail::driver::with_state(given.work, [&](onchip::grid& context) ONCHIP_INLINED {
    onchip::detail::server<Program, Ts...>(given, context).serve();
    return true;
  });
}

}  // namespace onchip_detail
