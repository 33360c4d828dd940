// Conjugate gradients for a banded CSR matrix that stays on chip.
//
// Each block owns consecutive rows. It needs the residual of those rows and of a halo of `band`
// rows on either side, which it exchanges with its neighbours. The method is that of Chronopoulos
// and Gear, which computes both dot products of an iteration in one all-reduce.
#pragma once

#include <algorithm>
#include <cmath>
#include <onchip/chain.cuh>
#include <random>
#include <stdexcept>
#include <vector>

namespace cg {

using cuda::std::span;

inline constexpr unsigned threads = 256;  // on an H100, 512 threads take 12% longer

/// A x = b, with A in CSR form.
struct system {
  std::vector<unsigned> start{0};
  std::vector<unsigned> column;
  std::vector<float> value;
  std::vector<float> b;
  unsigned band = 0;  // no entry is further from the diagonal

  /// |b - A x| / |b|
  [[nodiscard]] double residual(const std::vector<float>& x) const {
    double error = 0;
    double norm = 0;
    for (std::size_t row = 0; row < b.size(); ++row) {
      double left = b[row];
      for (unsigned k = start[row]; k < start[row + 1]; ++k)
        left -= double{value[k]} * x[column[k]];
      error += left * left;
      norm += double{b[row]} * b[row];
    }
    return std::sqrt(error / norm);
  }
};

/// The five-point Laplacian of a square, with a random right-hand side.
inline system poisson(unsigned side) {
  system made;
  made.band = side;
  std::mt19937 random(1);
  for (unsigned row = 0; row < side * side; ++row) {
    const auto add = [&](bool exists, unsigned column, float value) {
      if (!exists) return;
      made.column.push_back(column);
      made.value.push_back(value);
    };
    add(row >= side, row - side, -1);
    add(row % side != 0, row - 1, -1);
    add(true, row, 4);
    add((row + 1) % side != 0, row + 1, -1);
    add(row + side < side * side, row + side, -1);
    made.start.push_back(static_cast<unsigned>(made.column.size()));
    made.b.push_back(std::uniform_real_distribution<float>(-1, 1)(random));
  }
  return made;
}

struct alignas(8) entry {
  float value;
  unsigned place;  // the column's index in the block's residual, halo included
};

/// For each block, its entries and where each of its rows starts among them.
using matrix = onchip::state<entry, unsigned short>;

inline matrix matrix_of(const system& a, unsigned rows_per_block, cudaStream_t stream) {
  if (a.band > rows_per_block) throw std::invalid_argument("the band reaches past a neighbour");
  const std::size_t blocks = (a.b.size() + rows_per_block - 1) / rows_per_block;
  const auto start_of = [&](std::size_t block, std::size_t row) {
    return a.start[std::min(block * rows_per_block + row, a.b.size())];
  };
  unsigned most = 0;
  for (std::size_t b = 0; b < blocks; ++b)
    most = std::max(most, start_of(b + 1, 0) - start_of(b, 0));
  unsigned longest = 0;
  for (std::size_t row = 0; row < a.b.size(); ++row) {
    longest = std::max(longest, a.start[row + 1] - a.start[row]);
  }
  most += longest;  // the solver reads past the end of a short row
  matrix made({blocks, threads, stream, a.band * sizeof(float)}, onchip::array<entry>(most),
              onchip::array<unsigned short>(rows_per_block + 1));

  std::vector<entry> entries(blocks * most, {0, a.band});
  std::vector<unsigned short> starts;
  for (unsigned b = 0; b < blocks; ++b) {
    const unsigned first = start_of(b, 0);
    for (unsigned k = first; k < start_of(b + 1, 0); ++k) {
      entries[b * most + k - first] = {a.value[k], a.column[k] + a.band - b * rows_per_block};
    }
    for (unsigned row = 0; row <= rows_per_block; ++row) {
      starts.push_back(static_cast<unsigned short>(start_of(b, row) - first));
    }
  }
  made.write<0>(entries, stream);
  made.write<1>(starts, stream);
  return made;
}

/// A thread's rows of its block: `threadIdx.x`, `threadIdx.x + threads` and so on.
template <unsigned Count>
class thread_rows {
 public:
  __device__ static unsigned row(unsigned j) { return j * threads + threadIdx.x; }

  __device__ explicit thread_rows(span<const unsigned short> starts) {
    for (unsigned j = 0; j < Count; ++j) {
      begin_[j] = starts[row(j)];
      length_[j] = starts[row(j) + 1] - begin_[j];
      if (length_[j] > longest_) longest_ = length_[j];
    }
  }

  /// The rows advance together, so that their loads overlap.
  __device__ void multiply(span<const entry> entries, span<const float> window,
                           float (&sums)[Count]) const {
#pragma unroll 1
    for (unsigned k = 0; k < longest_; ++k) {
      for (unsigned j = 0; j < Count; ++j) {
        const entry a = entries[begin_[j] + k];
        sums[j] += (k < length_[j] ? a.value : 0) * window[a.place];
      }
    }
  }

 private:
  unsigned begin_[Count];
  unsigned length_[Count];
  unsigned longest_ = 0;
};

/// One stage that runs its own loop, so that the vectors stay in registers.
template <unsigned RowsPerBlock>
struct solver {
  static_assert(RowsPerBlock % threads == 0, "every thread takes the same number of rows");
  static constexpr int max_threads_per_block = threads;
  static constexpr int min_blocks_per_sm = 1;

  const float* b;
  float* solution;
  unsigned rows;
  float tolerance;  // for |r| / |b|
  unsigned cap;
  unsigned* iterations;

  __device__ void operator()(onchip::grid& grid, span<const entry> entries,
                             span<const unsigned short> starts, span<float> window) const {
    using onchip::side;
    constexpr unsigned count = RowsPerBlock / threads;
    using mine = thread_rows<count>;
    const mine a(starts);
    const auto band = static_cast<unsigned>(window.size() - RowsPerBlock) / 2;
    const span<float> own = window.subspan(band, RowsPerBlock);
    const auto global = [](unsigned j) { return blockIdx.x * RowsPerBlock + mine::row(j); };

    float x[count] = {};
    float p[count] = {};
    float ap[count] = {};
    float r[count];
    for (unsigned j = 0; j < count; ++j) r[j] = global(j) < rows ? b[global(j)] : 0;

    float enough = 0;
    float over_last_rr = 0;
    float pap = 0;
    unsigned done = 0;
    for (; done < cap; ++done) {
      for (unsigned j = 0; j < count; ++j) own[mine::row(j)] = r[j];
      grid.exchange(onchip::trade<side::west>(own.first(band), window.first(band)),
                    onchip::trade<side::east>(own.last(band), window.last(band)));
      float ar[count] = {};
      a.multiply(entries, window, ar);

      float my_rr = 0;
      float my_rar = 0;
      for (unsigned j = 0; j < count; ++j) {
        my_rr += r[j] * r[j];
        my_rar += r[j] * ar[j];
      }
      const auto [rr, rar] = grid.sum(my_rr, my_rar);
      if (done == 0) enough = tolerance * tolerance * rr;
      if (rr <= enough) break;  // all threads have the same bits, so all leave together

      const float beta = rr * over_last_rr;
      pap = rar - beta * beta * pap;  // p.Ap by recurrence, which saves an all-reduce
      const float alpha = __fdividef(rr, pap);
      over_last_rr = __fdividef(1, rr);
      for (unsigned j = 0; j < count; ++j) {
        p[j] = r[j] + beta * p[j];
        ap[j] = ar[j] + beta * ap[j];
        x[j] += alpha * p[j];
        r[j] -= alpha * ap[j];
      }
    }
    for (unsigned j = 0; j < count; ++j) {
      if (global(j) < rows) solution[global(j)] = x[j];
    }
    if (global(0) == 0) *iterations = done;
  }
};

template <unsigned RowsPerBlock>
void solve(matrix& a, unsigned band, const solver<RowsPerBlock>& how, cudaStream_t stream) {
  onchip::chain(a, stream, onchip::stage(how, onchip::array<float>(RowsPerBlock + 2 * band)));
}

}  // namespace cg
