// Sixteen host threads, each with a table of its own, never see each other's values.
#include <atomic>
#include <thread>

#include "support.cuh"

namespace {

constexpr unsigned host_threads = 16;
const unsigned launches = unless_brief(1000, 30);

__constant__ unsigned contested[2];

struct read_entry {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    *out = table[1];
  }
};

class many_threads : public gpu_test {
 protected:
  /// Cycles through the placements. One thread at a time can own the `__constant__` symbol, and a
  /// thread that is refused falls back to `place::param`, as the error message advises.
  void launch_in_every_place(unsigned me, unsigned* out, cudaStream_t mine) {
    const onchip::table<unsigned, 2> values({0, me}, mine);
    const auto run = [&](auto placed) {
      onchip::launch({1, 1, mine}, read_entry{}, placed, out++);
    };
    const auto choices = values.among<place::global, place::param, place::shared,
                                      place::replicated<>, place::texture>();
    const char* const names[] = {"global", "param", "shared", "replicated", "texture"};
    for (unsigned i = 0; i < launches; ++i) {
      if (i % 6 < 5) {
        choices.visit(names[i % 6], stream, run);
        continue;
      }
      try {
        const onchip::constant_table<contested> owner({0, me}, mine);
        run(owner.in<place::constant>());
        ++owners_;
      } catch (const onchip::refusal&) {
        run(values.in<place::param>());
      }
    }
  }

  template <class StreamOf>
  void expect_each_sees_its_own(StreamOf stream_of) {
    const device_array<unsigned> out(std::size_t{host_threads} * launches);
    std::vector<std::thread> threads;
    threads.reserve(host_threads);
    for (unsigned me = 0; me < host_threads; ++me) {
      threads.emplace_back([&, me] {
        launch_in_every_place(me, out.data() + std::size_t{me} * launches, stream_of(me));
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (unsigned me = 0; me < host_threads; ++me) {
      EXPECT_THAT(out.read(std::size_t{me} * launches, launches), testing::Each(me));
    }
    EXPECT_GT(owners_, 1);
  }

 private:
  std::atomic<int> owners_{0};
};

TEST_F(many_threads, keep_their_values_apart_on_one_stream) {
  const own_stream only;
  expect_each_sees_its_own([&](unsigned) -> cudaStream_t { return only; });
}

TEST_F(many_threads, keep_their_values_apart_on_a_stream_each) {
  const own_stream streams[host_threads];
  expect_each_sees_its_own([&](unsigned me) -> cudaStream_t { return streams[me]; });
}

}  // namespace
