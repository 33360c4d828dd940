// The size of a thread's patch in the tiled back end, and the layout of its halo in shared memory.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/layout.cuh>

namespace onchip::detail {

/// The cells of a patch that lie in the halo of some neighbour, for one plane in one phase: whole
/// rows at the top and the bottom, and the ends of the rows between. They are accessed one by one.
/// Vector accesses tie up registers in fours, which costs an H100 a tenth more time than it saves.
struct edge_cells {
  int width;
  int height;
  reach reads;

  [[nodiscard]] __host__ __device__ constexpr bool holds(int x, int y) const {
    return is_whole(y) || x < reads.right || x >= width - reads.left;
  }

  [[nodiscard]] __host__ __device__ constexpr int count() const {
    return whole_rows() * width + (height - whole_rows()) * row_ends();
  }

  /// Whole rows come first.
  [[nodiscard]] __host__ __device__ constexpr int index_of(int x, int y) const {
    if (is_whole(y)) return (y < reads.down ? y : y - (height - whole_rows())) * width + x;
    return whole_rows() * width + (y - reads.down) * row_ends() +
           (x < reads.right ? x : x - (width - row_ends()));
  }

 private:
  [[nodiscard]] __host__ __device__ constexpr bool is_whole(int y) const {
    return y < reads.down || y >= height - reads.up;
  }
  [[nodiscard]] __host__ __device__ constexpr int whole_rows() const {
    return min_of(reads.up + reads.down, height);
  }
  [[nodiscard]] __host__ __device__ constexpr int row_ends() const {
    return min_of(reads.left + reads.right, width);
  }
};

/// The alignment of a cell in shared memory: that of the widest word that divides its size.
__host__ __device__ constexpr unsigned slot_alignment(unsigned cell_bytes) {
  return min_of(cell_bytes & (~cell_bytes + 1), 16U);
}

/// Each thread has a record in shared memory, which holds its `edge_cells` for each phase and
/// plane. Returns their offset in it, and for the phase after the last the end of all.
__host__ __device__ constexpr unsigned offset_in_record(const stencil_layout& layout, int width,
                                                        int height, int phase, int plane) {
  unsigned end = 0;
  for (int k = 0; k < layout.phases * layout.planes; ++k) {
    const unsigned bytes = layout.cell_bytes[k % layout.planes];
    const edge_cells cells{width, height, layout.reads[k / layout.planes][k % layout.planes]};
    end = ceil_div(end, slot_alignment(bytes)) * slot_alignment(bytes);
    if (k == phase * layout.planes + plane) break;
    end += bytes * static_cast<unsigned>(cells.count());
  }
  return end;
}

/// A stencil is compiled for two patch sizes. Small patches spread a field over more threads. Large
/// ones fit more of it on chip, because fewer threads spend fewer registers on overhead.
enum class patch_form : unsigned char { small, large };

struct patch_layout {
  int width;  ///< 0 if no patch fits in a thread's registers
  int height;
  int max_threads;  ///< the most for which an SM has enough registers

  /// A stencil of one phase writes one copy of its record while it reads the other, so that a step
  /// needs one barrier, not two. This is the distance between them. It is 0 if there are several
  /// phases, which alternate anyway, or if two copies would limit the number of threads.
  unsigned copy_bytes;

  /// To avoid bank conflicts, the distance between two records is an odd number of the widest word.
  /// In a volume, this is all of a thread's shared memory.
  unsigned record_bytes;

  // Only in a volume.
  unsigned boundary_bytes = 0;  ///< the shared memory that holds fixed values
  int max_steps = 0;            ///< in a round
};

/// A block's records: one for each thread, and a ring around them for the boundaries.
__host__ __device__ constexpr int record_count(int threads_x, int threads_y) {
  return (threads_x + 2) * (threads_y + 2);
}

__host__ __device__ constexpr patch_layout layout_for(const stencil_layout& layout, int width,
                                                      int height, int max_threads) {
  constexpr unsigned shared_bytes = 224 * 1024;
  unsigned word = 4;
  for (int phase = 0; phase < layout.phases; ++phase) {
    for (int plane = 0; plane < layout.planes; ++plane) {
      if (!has_plane(layout.read_around(phase), plane)) continue;
      word = max_of(word, slot_alignment(layout.cell_bytes[plane]));
    }
  }
  const unsigned words = ceil_div(offset_in_record(layout, width, height, layout.phases, 0), word);
  const auto records = static_cast<unsigned>(record_count(16, max_threads / 16));
  const bool doubled =
      layout.phases == 1 && !layout.repeats() && (2 * words + 1) * word <= shared_bytes / records;
  return {width, height, max_threads, doubled ? words * word : 0,
          ((doubled ? 2 * words : words) | 1) * word};
}

/// An estimate of the registers that a patch takes: its cells, the rows that an update still reads
/// after they are replaced or before they are reached, and addresses and counters.
__host__ __device__ constexpr int registers_for(const stencil_layout& layout, int width,
                                                int height) {
  constexpr int overhead = 44;
  int around = 0;
  for (int phase = 0; phase < layout.phases; ++phase) {
    int words = 0;
    for (int plane = 0; plane < layout.planes; ++plane) {
      const reach& reads = layout.reads[phase][plane];
      const int corners = reads.corners ? (reads.up + reads.down) * (reads.left + reads.right) : 0;
      words += layout.words(plane) * ((reads.up + reads.down) * width + corners);
    }
    around = max_of(around, words);
  }
  // An update with large cells, as in lattice Boltzmann, reads only a part of each neighbour.
  if (layout.widest_reach().radius() == 1) around = min_of(around, 30);
  return width * height * layout.all_words() + around + overhead;
}

/// Picks the largest patch that should fit in that many registers. A mirrored boundary reads
/// `radius` cells in from the outermost, so a patch must be longer than that.
__host__ __device__ constexpr patch_layout largest_patch(const stencil_layout& layout,
                                                         int registers) {
  // Rows of one chunk make global accesses coalesced, so only the largest patches are wider.
  constexpr int sizes[][2] = {{12, 14}, {8, 12}, {8, 8}, {4, 12}, {4, 8}, {4, 6},
                              {4, 5},   {4, 4},  {2, 4}, {2, 3},  {2, 2}};
  for (const auto& [width, height] : sizes) {
    if (min_of(width, height) <= layout.widest_reach().radius()) continue;
    if (registers_for(layout, width, height) > registers) continue;
    return layout_for(layout, width, height, 65536 / registers / 32 * 32);
  }
  return {};
}

__host__ __device__ constexpr patch_layout patch_for(patch_form form,
                                                     const stencil_layout& layout) {
  const patch_layout small = largest_patch(layout, 128);
  if (form == patch_form::small) return small;
  // With this many words, a large patch leaves too few warps to hide latencies.
  return layout.all_words() > 6 && small.width != 0 ? patch_layout{} : largest_patch(layout, 255);
}

/// The result of `patch_for` as compile-time constants for device code.
template <class Stencil, patch_form Form>
struct patch_traits {
  using stencil = Stencil;
  static constexpr patch_layout layout = patch_for(Form, Stencil::layout);
  static constexpr int width = layout.width;
  static constexpr int height = layout.height;
  static constexpr int max_threads = layout.max_threads;
  static constexpr int copy_bytes = static_cast<int>(layout.copy_bytes);
  static constexpr int record_bytes = static_cast<int>(layout.record_bytes);

  /// Whether a thread publishes cells for the next phase while others read those of this one. With
  /// a `repeat`, the next phase is not known at compile time.
  static constexpr bool alternates = !Stencil::repeats && (Stencil::phases > 1 || copy_bytes != 0);

  template <int Phase, int Plane>
  static constexpr int offset =
      static_cast<int>(offset_in_record(Stencil::layout, width, height, Phase, Plane));
};

}  // namespace onchip::detail
