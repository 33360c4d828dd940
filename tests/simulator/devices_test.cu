// Tests that need a second device or a given architecture, and so run only on the simulator.
#include <thread>

#include "chain/chain_support.cuh"
#include "touch_ends.cuh"

namespace {

using devices = gpu_test;
using bytes = onchip::array<unsigned char>;

struct report_grid_size {
  __device__ void operator()(unsigned* out) const { *out = gridDim.x; }
};

TEST_F(devices, each_is_opted_in_for_itself) {
  simulator::use_devices({90, 90}, 1);
  for (const int device : {0, 1, 0}) {
    cuda_check(cudaSetDevice(device));
    const device_array<unsigned> out(1);
    onchip::launch({1, 1, stream}, touch_ends{}, bytes(100'000), out.data());
    EXPECT_EQ(out.read()[0], 3);
  }
}

TEST_F(devices, a_texture_is_made_and_destroyed_on_that_of_its_table) {
  simulator::use_devices({90, 90}, 1);
  for (const int when_made : {0, 1}) {
    cuda_check(cudaSetDevice(0));
    {
      const onchip::table<unsigned> table({1, 2}, stream);
      cuda_check(cudaSetDevice(when_made));
      (void)table.in<place::texture>();
      cuda_check(cudaSetDevice(1 - when_made));
    }
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_EQ(onchip::detail::current_ordinal(), 1 - when_made);
  }
}

TEST_F(devices, a_thread_that_only_touches_an_owner_gains_no_context) {
  simulator::use_devices({90, 90}, 1);
  cuda_check(cudaSetDevice(1));
  const own_stream there;
  onchip::table<unsigned> table({1, 2}, there);
  (void)table.in<place::texture>();
  std::thread([&] {
    {
      const auto moved = std::move(table);
    }
    EXPECT_EQ(simulator::current_context(), nullptr);
  }).join();
}

TEST_F(devices, owners_need_no_memory_pools) {
  simulator::remove_memory_pools();
  const onchip::table<unsigned> table({1, 2}, stream);
  EXPECT_THAT(seen(table.in<place::shared>(), 2, stream), testing::ElementsAre(1, 2));
  onchip::state tiles({2, 32, stream}, onchip::array<unsigned>(1));
  onchip::resident(tiles, add_to_each{1}).call<add_to_each>();
  EXPECT_THAT(tiles.read(stream), Each(1));
}

TEST_F(devices, each_has_its_own_limit_and_its_own_wave) {
  simulator::use_devices({90, 75}, 1);
  const auto wave_on = [&](int device) {
    cuda_check(cudaSetDevice(device));
    const device_array<unsigned> out(1);
    onchip::launch({onchip::one_wave, 256, stream}, report_grid_size{}, out.data());
    return out.read()[0] / static_cast<unsigned>(onchip::device::current().sm_count);
  };
  const auto launch_100_kb = [&] {
    const device_array<unsigned> out(1);
    onchip::launch({1, 1, stream}, touch_ends{}, bytes(100'000), out.data());
  };
  EXPECT_EQ(wave_on(0), 8);
  EXPECT_NO_THROW(launch_100_kb());
  EXPECT_EQ(wave_on(1), 4);
  EXPECT_THAT(message_of<onchip::refusal>(launch_100_kb), HasSubstr("the limit is 65536"));
  EXPECT_EQ(wave_on(0), 8);
  EXPECT_NO_THROW(launch_100_kb());
}

TEST_F(devices, a_thread_follows_its_own_current_device) {
  simulator::use_devices({90, 86}, 1);
  std::thread([] {
    cuda_check(cudaSetDevice(1));
    EXPECT_EQ(onchip::device::current().compute_capability, 86);
  }).join();
  EXPECT_EQ(onchip::device::current().compute_capability, 90);
}

TEST_F(devices, the_budget_of_each_kind_is_what_its_manual_says) {
  const auto most_on = [](int compute_capability) {
    simulator::use_devices({compute_capability}, 1);
    return onchip::budget(onchip::device::current(), 0).max_dynamic_bytes();
  };
  EXPECT_EQ(most_on(75), 64 * 1024);
  EXPECT_EQ(most_on(86), 99 * 1024);
  EXPECT_EQ(most_on(90), 227 * 1024);
}

TEST_F(devices, a_chain_sized_for_a_larger_one_is_planned_anew_or_refused) {
  simulator::use_devices({90, 75}, 1);
  const auto run = [&](std::size_t size) {
    onchip::state tiles({2 * sm_count(), 8, stream}, onchip::array<unsigned>(1), bytes(size));
    const bool fused = onchip::chain(tiles, stream, add_to_each{1}, add_to_each{2}).fused;
    EXPECT_THAT(tiles.read(stream), Each(3));
    return fused;
  };
  EXPECT_TRUE(run(40'000));
  EXPECT_TRUE(run(100'000));
  onchip::state on_first({1, 8, stream}, onchip::array<unsigned>(1));

  cuda_check(cudaSetDevice(1));
  EXPECT_FALSE(run(40'000));
  EXPECT_THAT(message_of([&] { run(100'000); }), HasSubstr("the limit is 65536"));
  EXPECT_THAT(message_of([&] { onchip::chain(on_first, stream, add_to_each{1}); }),
              HasSubstr("on device 0, but device 1 is current"));
  cuda_check(cudaSetDevice(0));
}

}  // namespace
