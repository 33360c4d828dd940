// Halo exchanges on 1D and 2D grids, compared with a CPU model.
#include "chain/chain_support.cuh"

namespace {

using onchip::side;

constexpr unsigned room = 24;  // elements for each side

/// How many elements a block sends to a side, from none to all.
__host__ __device__ unsigned length(unsigned block, unsigned towards, unsigned pass) {
  return scramble(block, towards, pass) % (room + 1);
}

/// The block on that side; past an open edge, the number of blocks.
__host__ __device__ unsigned neighbour(dim3 blocks, unsigned block, unsigned towards, bool wraps) {
  const unsigned columns[] = {0, 1, 2, 0, 2, 0, 1, 2};
  const unsigned rows[] = {0, 0, 0, 1, 1, 2, 2, 2};
  const unsigned x = block % blocks.x + columns[towards] + blocks.x - 1;
  const unsigned y = block / blocks.x + rows[towards] + blocks.y - 1;
  if (!wraps && (x / blocks.x != 1 || y / blocks.y != 1)) return blocks.x * blocks.y;
  return y % blocks.y * blocks.x + x % blocks.x;
}

template <class T, side... Sides>
struct trade_with {
  bool wraps;
  unsigned pass;

  template <side Side>
  [[nodiscard]] __device__ onchip::trade_spans<Side, T> trade(unsigned me, span<T> given,
                                                              span<T> taken) const {
    const auto to = static_cast<unsigned>(Side);
    const unsigned due = length(neighbour(gridDim, me, to, wraps), 7 - to, pass);
    return onchip::trade<Side>(given.subspan(to * room, length(me, to, pass)),
                               taken.subspan(to * room, due));
  }

  __device__ void operator()(onchip::grid& grid, span<T> given, span<T> taken) const {
    delay_thread(scramble(grid.block_in_grid(), pass) % 16);
    grid.exchange(wraps ? onchip::edges::periodic : onchip::edges::open,
                  trade<Sides>(grid.block_in_grid(), given, taken)...);
  }
};

class exchanges : public gpu_test {
 protected:
  template <class T>
  static std::vector<T> random_elements(std::size_t count, unsigned seed) {
    std::vector<T> elements(count);
    std::memcpy(elements.data(), random_words(count * sizeof(T), seed).data(), count * sizeof(T));
    return elements;
  }

  template <class T, side... Sides>
  void compare(onchip::state<T, T>& tiles, dim3 blocks, bool wraps, unsigned pass) {
    const std::vector<T> given = random_elements<T>(tiles.blocks() * 8 * room, pass);
    std::vector<T> taken = tiles.template read<1>(stream);
    tiles.template write<0>(given, stream);
    onchip::chain(tiles, stream, trade_with<T, Sides...>{wraps, pass});
    for (unsigned block = 0; block < tiles.blocks(); ++block) {
      for (const unsigned from : {static_cast<unsigned>(Sides)...}) {
        const unsigned other = neighbour(blocks, block, from, wraps);
        if (other == tiles.blocks()) continue;
        std::copy_n(&given[(other * 8 + 7 - from) * room], length(other, 7 - from, pass),
                    &taken[(block * 8 + from) * room]);
      }
    }
    const std::vector<T> got = tiles.template read<1>(stream);
    EXPECT_EQ(std::memcmp(got.data(), taken.data(), got.size() * sizeof(T)), 0)
        << blocks.x << " x " << blocks.y << (wraps ? ", periodic" : ", open") << ", pass " << pass;
  }

  template <class T>
  onchip::state<T, T> make(dim3 blocks, unsigned threads, unsigned exchange_bytes) {
    return onchip::state({blocks, threads, stream, exchange_bytes}, onchip::array<T>(8 * room),
                         onchip::array<T>(8 * room));
  }

  template <class T>
  void compare_on_lines() {
    for (const unsigned blocks : {1U, 2U, sm_count() + 2}) {
      for (const unsigned exchange_bytes : {0U, 16U, 1024U}) {
        auto tiles = make<T>(blocks, exchange_bytes == 16 ? 3 : 40, exchange_bytes);
        for (const unsigned pass : {0U, 1U, 2U}) {
          compare<T, side::west, side::east>(tiles, blocks, pass != 1, pass);
        }
      }
    }
  }
};

TEST_F(exchanges, carry_spans_of_any_type_and_length_along_a_line) {
  compare_on_lines<blob<3>>();
  compare_on_lines<short>();
  compare_on_lines<double>();
}

TEST_F(exchanges, reach_all_eight_neighbours_on_a_plane_though_partners_change) {
  for (const dim3 blocks : {dim3(1, 1), dim3(1, 3), dim3(2, 2),
                            dim3(on_gpu_or_simulator(12, 4), on_gpu_or_simulator(11, 3))}) {
    auto tiles = make<short>(blocks, 5, 16);
    for (unsigned pass = 0; pass < 4; pass += 2) {
      compare<short, side::north_west, side::north, side::north_east, side::west, side::east,
              side::south_west, side::south, side::south_east>(tiles, blocks, pass == 0, pass);
      compare<short, side::west, side::east>(tiles, blocks, true, pass + 1);
    }
  }
}

}  // namespace
