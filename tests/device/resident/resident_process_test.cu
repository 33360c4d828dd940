// How a resident kernel interacts with the driver's locks and settings, and with process exit. A
// bug here makes a test hang. These tests need a GPU.
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "resident/resident_support.cuh"

namespace {

using onchip::array;

class resident_process : public gpu_test {
 protected:
  resident_process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// A state that takes so much of every SM that no kernel of the same size can run beside it.
  onchip::state<unsigned> whole_gpu() {
    return onchip::state<unsigned>({sm_count(), 64, stream}, array<unsigned>(bytes_for(1) / 4));
  }

  /// Calls `end` while another thread keeps a resident kernel busy.
  template <class End>
  void end_the_process(End end) {
    static auto tiles = whole_gpu();
    static onchip::resident live(tiles, count_up{});
    std::thread([] {
      for (;;) (void)live.call<count_up>(1);
    }).detach();
    while (live.launches() < 2) std::this_thread::yield();
    end();
  }

  void expect_a_free_gpu() {
    auto tiles = whole_gpu();
    onchip::chain(tiles, stream, onchip::chain_mode::fused, add_to_each{1}, add_total{});
    EXPECT_EQ(tiles.read(0, stream)[0], 1 + sm_count());
  }
};

/// Its first launch triggers lazy loading, which synchronises the device.
__global__ void never_used_before(unsigned* word) { *word = 7; }

TEST_F(resident_process,
       lets_others_free_synchronise_and_launch_while_a_thread_calls_without_pause) {
  auto tiles = whole_gpu();
  onchip::resident live(tiles, count_up{});
  std::atomic<bool> done = false;
  std::atomic<unsigned> calls = 0;
  // Under compute-sanitizer, a caller that never pauses keeps the other thread waiting for minutes.
  const std::chrono::milliseconds pause(unless_brief(0, 1));
  std::thread caller([&] {
    for (; !done; ++calls) {
      (void)live.call<count_up>(1);
      std::this_thread::sleep_for(pause);
    }
  });
  while (calls == 0) std::this_thread::yield();
  for (unsigned round = 0; round < 5; ++round) {
    const device_array<unsigned> word(1);
    never_used_before<<<1, 1, 0, stream>>>(word.data());
    EXPECT_EQ(word.read()[0], 7);
    expect_a_free_gpu();
  }
  done = true;
  caller.join();
  EXPECT_EQ(tiles.read(sm_count() - 1, stream)[0], calls);
}

TEST_F(resident_process, is_stopped_while_another_thread_is_blocked_in_the_driver) {
  auto tiles = whole_gpu();
  void* memory = nullptr;
  cuda_check(cudaMalloc(&memory, 1 << 20));
  onchip::resident_options for_an_hour;
  for_an_hour.idle_seconds = for_an_hour.lease_seconds = 3600;
  std::optional live(onchip::resident(tiles, for_an_hour, count_up{}));
  (void)live->call<count_up>(1);
  std::thread other([&] { EXPECT_EQ(cudaFree(memory), cudaSuccess); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_THAT(live->call<count_up>(1), Each(2));
  live.reset();
  other.join();
  EXPECT_EQ(tiles.read(0, stream)[0], 2);
}

TEST_F(resident_process, is_destroyed_with_its_state_while_a_free_waits_for_a_stuck_stage) {
  void* memory = nullptr;
  cuda_check(cudaMalloc(&memory, 1 << 20));
  const gate blocker;
  std::thread other;
  {
    auto tiles = whole_gpu();
    onchip::resident_options options;
    options.timeout_seconds = 0.2;
    onchip::resident live(tiles, options, wait_at{blocker.word()});
    (void)live.submit<wait_at>();
    other = std::thread([&] { EXPECT_EQ(cudaFree(memory), cudaSuccess); });
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  blocker.open();
  other.join();
  expect_a_free_gpu();
}

[[noreturn]] void exit_after_counting(onchip::state<unsigned> tiles) {
  onchip::resident live(tiles, count_up{});
  for (unsigned k = 0; k < 10; ++k) {
    (void)live.call<count_up>(1);
    (void)live.submit_on<count_up>(1, 1);
    onchip::chain(tiles, tiles.stream(), add_to_each{1});
  }
  std::exit(static_cast<int>(live.read(1)[0]));
}

TEST_F(resident_process, works_when_launches_block) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);  // for the child
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
  EXPECT_EXIT(exit_after_counting(whole_gpu()), testing::ExitedWithCode(30), "");
  unsetenv("CUDA_LAUNCH_BLOCKING");
  unsetenv("CUDA_DEVICE_MAX_CONNECTIONS");
}

TEST_F(resident_process, frees_the_gpu_when_its_process_is_killed_or_aborts) {
  EXPECT_EXIT(end_the_process([] { std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL), "");
  expect_a_free_gpu();
  const auto throw_uncaught = [] {
    std::thread([] { throw std::runtime_error("uncaught"); }).join();
  };
  EXPECT_EXIT(end_the_process(throw_uncaught), testing::KilledBySignal(SIGABRT), "uncaught");
  expect_a_free_gpu();
}

/// One resident is static, so it is destroyed while CUDA shuts down. The other is never destroyed.
[[noreturn]] void exit_with_kernels_running(cudaStream_t stream) {
  static onchip::state kept({2, 64, stream}, array<unsigned>(1));
  onchip::state abandoned({2, 64, stream}, array<unsigned>(1));
  static onchip::resident first(kept, count_up{});
  onchip::resident second(abandoned, count_up{});
  std::exit(static_cast<int>(first.call_on<count_up>(1, 3) + second.call_on<count_up>(1, 4)));
}

TEST_F(resident_process, frees_the_gpu_when_its_process_exits) {
  EXPECT_EXIT(exit_with_kernels_running(stream), testing::ExitedWithCode(7), "");
  expect_a_free_gpu();
}

}  // namespace
