// Seeded random chains must match, bit for bit, a CPU model that runs one block after another.
#include <functional>

#include "chain/chain_support.cuh"

namespace {

using triple = blob<3>;

/// One block's arrays. `notes` has the number of messages so far, and a digest of them.
struct arrays {
  span<unsigned> words;
  span<double> reals;
  span<unsigned char> bytes;
  span<triple> triples;
  span<unsigned> notes;
};

/// A stage that rewrites one array from scattered elements of the others.
struct mix {
  unsigned seed;
  unsigned* messages;  // global memory for messages between blocks; null within block_local

  __host__ __device__ void communicate(const arrays& mine, unsigned block, unsigned blocks) const {
    if (messages == nullptr) return;
    const unsigned count = mine.notes[0]++;
    mine.notes[1] =
        scramble(mine.notes[1], messages[(count + 1) % 2 * blocks + (block + seed % 999) % blocks]);
    messages[count % 2 * blocks + block] = mine.notes[1] ^ mine.words[0];
  }

  __host__ __device__ void update(const arrays& mine, unsigned iteration, unsigned thread,
                                  unsigned threads) const {
    const unsigned target = seed % 4;
    const std::size_t sizes[] = {mine.words.size(), mine.reals.size(), mine.bytes.size(),
                                 mine.triples.size()};
    for (unsigned i = (thread + seed / 4) % threads; i < sizes[target]; i += threads) {
      const unsigned at = scramble(seed, i);
      unsigned x = scramble(at, mine.notes[1], iteration);
      if (target != 0) x += mine.words[at % sizes[0]];
      if (target != 1) x += static_cast<unsigned>(mine.reals[at % sizes[1]]);
      if (target != 2) x += mine.bytes[at % sizes[2]];
      if (target != 3) x += mine.triples[at % sizes[3]].bytes[at % 3];
      if (target == 0) mine.words[i] = scramble(mine.words[i], x);
      if (target == 1) mine.reals[i] = mine.reals[i] / 2 + x % 9973;
      if (target == 2) mine.bytes[i] += static_cast<unsigned char>(x);
      if (target == 3) mine.triples[i].bytes[x % 3] ^= static_cast<unsigned char>(x >> 8);
    }
  }

  /// Only one block ever votes false.
  [[nodiscard]] __host__ __device__ bool agrees(const arrays& mine, unsigned iteration,
                                                unsigned block, unsigned blocks) const {
    return block != seed % blocks || scramble(mine.notes[1], iteration, seed) % 2 == 0;
  }

  __device__ bool operator()(onchip::block& block, span<unsigned> words, span<double> reals,
                             span<unsigned char> bytes, span<triple> triples, span<unsigned> notes,
                             span<char> /*padding*/) const {
    return run({words, reals, bytes, triples, notes}, block.iteration());
  }

  /// Not inlined, which spares the compiler 36 copies.
  [[nodiscard]] __device__ __attribute__((noinline)) bool run(const arrays& mine,
                                                              unsigned iteration) const {
    if (threadIdx.x + 1 == blockDim.x) {
      delay_thread(scramble(seed, blockIdx.x, iteration) % 8);
      communicate(mine, blockIdx.x, gridDim.x);
    }
    if (messages != nullptr) __syncthreads();
    update(mine, iteration, threadIdx.x, blockDim.x);
    return threadIdx.x != seed % blockDim.x || agrees(mine, iteration, blockIdx.x, gridDim.x);
  }
};

/// Makes steps for the library.
struct real_steps {
  std::size_t padding;  // scratch that decides how many blocks fit

  [[nodiscard]] auto stage(const mix& how) const {
    return onchip::stage(how, onchip::array<char>(padding));
  }

  template <class... Steps>
  static auto repeat(unsigned count, Steps... steps) {
    return onchip::repeat(count, steps...);
  }

  template <class... Steps>
  static auto until(unsigned cap, Steps... steps) {
    return onchip::repeat_until(cap, steps...);
  }

  template <class... Steps>
  static auto local(Steps... steps) {
    return onchip::block_local(steps...);
  }
};

/// Holds the arrays of all blocks, and makes steps that work on them.
struct model {
  using step = std::function<bool(unsigned iteration)>;

  unsigned blocks;
  std::vector<unsigned> words;
  std::vector<double> reals;
  std::vector<unsigned char> bytes;
  std::vector<triple> triples;
  std::vector<unsigned> notes;

  template <class T>
  span<T> part(std::vector<T>& all, unsigned block) const {
    return {all.data() + all.size() / blocks * block, all.size() / blocks};
  }

  step stage(const mix& how) {
    return [this, how](unsigned iteration) {
      bool all = true;
      for (unsigned b = 0; b < blocks; ++b) {
        const arrays mine{part(words, b), part(reals, b), part(bytes, b), part(triples, b),
                          part(notes, b)};
        how.communicate(mine, b, blocks);
        how.update(mine, iteration, 0, 1);
        all &= how.agrees(mine, iteration, b, blocks);
      }
      return all;
    };
  }

  template <class... Steps>
  static step local(const Steps&... steps) {
    return [=](unsigned iteration) { return (steps(iteration), ...); };
  }

  template <class... Steps>
  static step repeat(unsigned count, const Steps&... steps) {
    return [=](unsigned) {
      for (unsigned pass = 0; pass < count; ++pass) (steps(pass), ...);
      return true;
    };
  }

  template <class... Steps>
  static step until(unsigned cap, const Steps&... steps) {
    return [=](unsigned) {
      for (unsigned pass = 0; pass < cap && !(steps(pass), ...);) ++pass;
      return true;
    };
  }
};

/// Calls `run` with a chain of `Stages` stages. A `g` stage reads other blocks' writes; an `l`
/// stage is local.
template <unsigned Stages, class Maker, class Run>
void build(Maker& m, unsigned seed, unsigned* messages, Run run) {
  const auto g = [&](unsigned k) { return m.stage(mix{scramble(seed, k), messages}); };
  [[maybe_unused]] const auto l = [&](unsigned k) {
    return m.stage(mix{scramble(seed, k), nullptr});
  };
  [[maybe_unused]] const auto n = [&](unsigned k) { return (scramble(seed, k, 1) % 7 + 1) / 2; };
  if constexpr (Stages == 1) run(g(0));
  if constexpr (Stages == 2) run(m.repeat(n(0), g(0), g(1)));
  if constexpr (Stages == 3) run(m.local(l(0), m.repeat(n(0), l(1), m.repeat(n(1), l(2)))));
  if constexpr (Stages == 4) run(g(0), m.until(n(0) + 2, g(1), m.local(l(2), l(3))));
  if constexpr (Stages == 5)
    run(m.repeat(n(0), g(0), m.repeat(n(1), m.local(l(1), l(2)), g(3))), g(4));
  if constexpr (Stages == 6) {
    run(m.until(n(0) + 1, g(0), m.until(n(1), g(1), g(2)), m.until(3, g(3)), g(4)), g(5));
  }
  if constexpr (Stages == 7) {
    run(g(0), m.local(m.until(n(0), l(1), l(2)), m.until(n(1), l(3)), l(4)),
        m.repeat(n(2), g(5), g(6)));
  }
  if constexpr (Stages == 8) {
    run(g(0), g(1),
        m.repeat(n(0), m.until(n(1), m.repeat(n(2), g(2)), g(3)), m.local(l(4), l(5)), g(6)), g(7));
  }
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

class random_chains : public gpu_test {
 protected:
  template <unsigned Stages>
  void compare(unsigned seed) {
    SCOPED_TRACE(testing::Message() << Stages << " stages, seed " << seed);
    std::mt19937 random(seed * 8 + Stages);
    const auto up_to = [&](unsigned most) { return static_cast<unsigned>(random() % most) + 1; };
    const unsigned per_sm = up_to(3);
    const unsigned fit = per_sm * sm_count();
    const unsigned choices[] = {fit, 2 * fit, up_to(fit), fit + 1, 1, up_to(2 * fit)};
    const unsigned blocks = choices[(seed + Stages) % 6];
    const unsigned threads = up_to(on_gpu_or_simulator(256, 40));
    const unsigned sizes[] = {up_to(200), up_to(100), up_to(300), up_to(100)};

    const std::vector<unsigned> start = random_words(std::size_t{blocks} * sizes[0], seed);
    std::vector<unsigned> messages(std::size_t{2} * blocks, ~0U);
    model cpu{blocks,
              start,
              std::vector<double>(std::size_t{blocks} * sizes[1]),
              std::vector<unsigned char>(std::size_t{blocks} * sizes[2]),
              std::vector<triple>(std::size_t{blocks} * sizes[3]),
              std::vector<unsigned>(messages.size())};
    build<Stages>(cpu, seed, messages.data(), [](const auto&... steps) { (steps(0), ...); });

    for (const chain_mode mode : {chain_mode::automatic, chain_mode::split}) {
      onchip::state<unsigned, double, unsigned char, triple, unsigned> tiles(
          {blocks, threads, stream}, onchip::array<unsigned>(sizes[0]),
          onchip::array<double>(sizes[1]), onchip::array<unsigned char>(sizes[2]),
          onchip::array<triple>(sizes[3]), onchip::array<unsigned>(2));
      tiles.write<0>(start, stream);
      const device_array<unsigned> device_messages(messages.size());
      bool fused = false;
      real_steps maker{bytes_for(per_sm)};
      build<Stages>(maker, seed, device_messages.data(), [&](auto... steps) {
        fused = onchip::chain(tiles, stream, mode, steps...).fused;
      });
      EXPECT_EQ(fused, mode == chain_mode::automatic && blocks <= fit);
      EXPECT_TRUE(same_bits(tiles.read<0>(stream), cpu.words) &&
                  same_bits(tiles.read<1>(stream), cpu.reals) &&
                  same_bits(tiles.read<2>(stream), cpu.bytes) &&
                  same_bits(tiles.read<3>(stream), cpu.triples) &&
                  same_bits(tiles.read<4>(stream), cpu.notes) && device_messages.read() == messages)
          << (fused ? "fused, " : "split, ") << blocks << " blocks of " << threads;
      if (!fused) break;
    }
  }

  template <unsigned... Stages>
  void compare_all() {
    for (unsigned seed = 0; seed < unless_brief(on_gpu_or_simulator(60, 6), 2); ++seed)
      (compare<Stages>(seed), ...);
  }
};

TEST_F(random_chains, of_one_to_four_stages_match_the_model) { compare_all<1, 2, 3, 4>(); }
TEST_F(random_chains, of_five_to_eight_stages_match_the_model) { compare_all<5, 6, 7, 8>(); }

}  // namespace
