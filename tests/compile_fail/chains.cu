// Misuses of chains and resident kernels.
#include "support.cuh"

struct without_context {
  __device__ void operator()(cuda::std::span<float> /*tile*/) const {}
};

struct collective_misuse {
  __device__ void operator()([[maybe_unused]] onchip::grid& grid,
                             [[maybe_unused]] cuda::std::span<float> tile) const {
#ifdef ONE_SIDE_TWICE  // each for another side
    const auto west = onchip::trade<onchip::side::west>(tile, tile);
    grid.exchange(west, west);
#endif
#ifdef TRADE_OF_TWO_TYPES  // two spans of one type
    (void)onchip::trade<onchip::side::west>(cuda::std::span<int>(), tile);
#endif
#ifdef REDUCE_TOO_MUCH  // at most 64 bytes
    (void)grid.sum(1., 2., 3., 4., 5., 6., 7., 8., 9.);
#endif
#ifdef SUM_OF_FLAGS  // a bool cannot count
    (void)grid.sum(tile[0] > 0);
#endif
#ifdef COPY_A_GRID  // deleted function
    const onchip::grid copy = grid;
#endif
  }
};

struct in_clusters : ignore {
  static constexpr int blocks_per_cluster = 2;
};

void misuse_chains(onchip::state<float>& tiles) {
  onchip::chain(tiles, nullptr, collective_misuse{});
#ifdef STAGE_WITHOUT_CONTEXT  // a stage takes an onchip::block& or onchip::grid&
  onchip::chain(tiles, nullptr, without_context{});
#endif
#ifdef ARGUMENT_AS_STAGE  // Give it arguments with onchip::stage
  onchip::chain(tiles, nullptr, ignore{}, 5);
#endif
#ifdef LOOP_WITHOUT_VERDICT  // the last stage of repeat_until must return bool
  onchip::chain(tiles, nullptr, onchip::repeat_until(5, ignore{}));
#endif
#ifdef LOOP_AS_VERDICT  // must end with a stage, not with a loop
  onchip::chain(tiles, nullptr, onchip::repeat_until(5, onchip::repeat(2, ignore{})));
#endif
  onchip::chain(tiles, nullptr, [] __device__(onchip::block&, cuda::std::span<float>) {});
#ifdef LAMBDA_WITH_A_GRID  // an onchip::grid& must be a class
  onchip::chain(tiles, nullptr, [] __device__(onchip::grid&, cuda::std::span<float>) {});
#endif
#ifdef STAGE_IN_CLUSTERS  // only launch has clusters
  onchip::chain(tiles, nullptr, in_clusters{});
#endif
#ifdef EMPTY_CHAIN  // needs at least one stage
  onchip::chain(tiles, nullptr);
#endif
#ifdef STATE_OF_STRINGS  // must be trivially copyable
  (void)sizeof(onchip::state<std::string>);
#endif
}

struct asked {
  using request = int;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> /*tile*/,
                             const request& /*number*/) const {}
};

struct replies_into_a_copy {
  using reply = int;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> /*tile*/,
                             reply /*number*/) const {}
};

struct returns_its_reply {
  __device__ float operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    return tile[0];
  }
};

struct asked_for_text {
  using request = std::string;
};

void misuse_a_resident(onchip::state<float>& tiles) {
  onchip::resident live(tiles, asked{}, collective_misuse{});
  live.call<asked>(1);
#ifdef CALL_WITHOUT_ITS_REQUEST  // this stage takes a request
  live.call<asked>();
#endif
#ifdef CALL_OF_ANOTHER_STAGE  // a functor that the resident kernel was given exactly once
  live.call<ignore>();
#endif
#ifdef COLLECTIVE_ON_ONE_BLOCK  // runs on all blocks
  live.call_on<collective_misuse>(0);
#endif
#ifdef REQUEST_THAT_OWNS_MEMORY  // a request or reply must be trivially copyable
  onchip::resident(tiles, asked_for_text{});
#endif
#ifdef REPLY_BY_VALUE  // takes its reply by reference
  onchip::resident(tiles, replies_into_a_copy{});
#endif
#ifdef OPTIONS_AFTER_THE_STAGES  // the options go before the stages
  onchip::resident{tiles, asked{}, onchip::resident_options{}};
#endif
#ifdef REPLY_AS_A_RESULT  // name a type reply and write to it
  onchip::resident{tiles, returns_its_reply{}};
#endif
#ifdef REQUEST_IN_A_CHAIN  // Only a resident kernel adds a request
  onchip::chain(tiles, nullptr, asked{});
#endif
#ifdef BLOCK_AS_A_STREAM  // give read a stream
  (void)tiles.read(0);
#endif
#ifdef RESIDENT_LOOP  // takes single stages
  onchip::resident{tiles, onchip::repeat(2, ignore{})};
#endif
}
