// Derives a tiled plan's tiles, blocks and shared memory on a device, or why it cannot run.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/plan.hpp>
#include <onchip/detail/stencil/tiling.cuh>
#include <onchip/device.cuh>
#include <string>

namespace onchip::detail {

inline constexpr int max_steps_per_round = 64;
inline constexpr int max_blocks_per_sm = 4;  // more would only slow the grid barrier

inline void check_boundary(boundary kind) {
  checked_size(static_cast<int>(kind), 0, static_cast<unsigned>(boundary::mirrored),
               "the number of a boundary");
}

/// Validates a problem, and gives it a profile if it has none.
inline stencil_problem completed(stencil_problem problem) {
  checked_size(problem.width, 1, field<char>::max_size, "the width of a field");
  checked_size(problem.height, 1, field<char>::max_size, "the height of a field");
  checked_size(problem.depth, 0, field<char>::max_size, "the depth of a volume");
  checked_size(problem.cell_bytes, 1, 1U << 20, "the size of a cell");
  checked_size(problem.shape.radius, 0, max_radius, "the radius of a stencil");
  check_boundary(problem.boundary_x);
  check_boundary(problem.boundary_y);
  check_boundary(problem.boundary_z);
  checked_size(problem.coefficient_bytes, 0, 1U << 20, "the size of the coefficients");
  checked_size(problem.table_bytes, 0, 0x7fffffff, "the size of the tables");
  if (problem.profile) return problem;
  const auto [radius, corners] = problem.shape;
  const int rank = problem.is_volume() ? 3 : 2;
  const reach reads = reach::all_round(radius, corners).in_rank(rank);
  problem.profile = profile_of({rank,
                                problem.coefficient_bytes == 0 ? 1 : 2,
                                1,
                                1,
                                {problem.cell_bytes, problem.coefficient_bytes},
                                {{reads, reads}},
                                {1}});
  return problem;
}

// From here on a problem must be `completed`.
// NOLINTBEGIN(bugprone-unchecked-optional-access)

inline const stencil_profile& profile_in(const stencil_problem& problem) {
  return *problem.profile;
}

// NOLINTEND(bugprone-unchecked-optional-access)

inline bool swaps_levels(const stencil_profile& profile, const stencil_plan& plan) {
  return profile.can_swap_levels && plan.steps_per_round == 1;
}

inline tiling tiling_of(const stencil_problem& problem, const stencil_plan& plan) {
  const stencil_profile& profile = profile_in(problem);
  const auto along = [&](int size, boundary kind, int threads, int cells, int ghost, int chunk) {
    return axis{size, kind == boundary::periodic, threads, threads * cells,
                ceil_div(ghost, chunk) * chunk};
  };
  const reach round = profile.reach_of(plan.steps_per_round);
  axis x = along(problem.width, problem.boundary_x, plan.threads_x, plan.patch_width,
                 max_of(round.left, round.right), min_of(profile.chunk, plan.patch_width));
  const axis y = along(problem.height, problem.boundary_y, plan.threads_y, plan.patch_height,
                       max_of(round.up, round.down), 1);
  const axis z{max_of(problem.depth, 1),
               problem.is_volume() && problem.boundary_z == boundary::periodic, 1,
               max_of(plan.tile_depth, 1), 0};
  if (problem.is_volume()) x.align_owned();
  return {x, y, z, x.tiles(), y.tiles(), z.tiles()};
}

/// It refers to its device and its problem.
class stencil_fit {
 public:
  stencil_fit(const device& gpu, const stencil_problem& problem, const stencil_plan& plan)
      : gpu_(gpu), problem_(problem), plan_(plan), fault_(evaluate()) {}

  [[nodiscard]] bool can_run() const { return fault_ == fault::none; }

  [[nodiscard]] std::string reason() const {
    switch (fault_) {
      case fault::method: return "a plan must name its method";
      case fault::stencil: return text("this stencil runs only per_step: ", profile().why_no_tiles);
      case fault::patch: return "this stencil has patches of " + patch_sizes() + " cells";
      case fault::threads:
        return text("a block with these patches has from 1 to ", kernel().patch.max_threads,
                    " threads");
      case fault::steps:
        return text("a round has from 1 to ", max_steps(),
                    " steps, and min_steps cannot be negative");
      case fault::depth:
        return problem_.is_volume() ? "a plan for a volume is streamed, and its tile_depth is from "
                                      "1 to the volume's depth"
                                    : "only a plan for a volume has a tile_depth";
      case fault::reach:
        return "a tile and the volume must be longer than the radius, and a periodic z axis as "
               "long as a round reaches";
      case fault::size:
        return "a tile cannot be larger than the field, or on a periodic axis a patch cannot";
      case fault::ghost:
        return "the ghost zones leave a tile no cells. Use more threads, or fewer steps a round";
      case fault::memory:
        return text("a block needs ", shared_bytes(), " bytes of shared memory, and the limit is ",
                    gpu_.shared_bytes_per_block, ". Use fewer threads");
      case fault::tiles:
        return text("the field takes ", tile_count(), " tiles, and the limit is ", max_tiles());
      default: return {};
    }
  }

  // The remaining accessors are valid only for a tiled plan that can run.

  [[nodiscard]] patch_form form() const { return form_; }
  [[nodiscard]] const tiled_kernel& kernel() const {
    return profile().kernels[static_cast<int>(form_)];
  }
  [[nodiscard]] const tiling& tiles() const { return tiles_; }
  [[nodiscard]] long long tile_count() const {
    const double count = 1.0 * tiles_.tiles_x * tiles_.tiles_y * tiles_.tiles_z;
    return static_cast<long long>(min_of(count, 0x1p62));
  }
  [[nodiscard]] int threads() const { return plan_.threads_x * plan_.threads_y; }
  [[nodiscard]] int warps() const { return ceil_div(threads(), 32); }

  /// The records follow the tables.
  [[nodiscard]] std::size_t halo_offset() const { return (problem_.table_bytes + 15) / 16 * 16; }

  [[nodiscard]] std::size_t shared_bytes() const {
    const int records =
        problem_.is_volume() ? 32 * warps() : record_count(plan_.threads_x, plan_.threads_y);
    return halo_offset() + static_cast<std::size_t>(records) * kernel().patch.record_bytes +
           kernel().patch.boundary_bytes;
  }

  [[nodiscard]] int blocks() const {
    return static_cast<int>(min_of(tile_count(), 1LL * gpu_.sm_count * blocks_per_sm()));
  }

  /// The most tiles that a block takes in a round.
  [[nodiscard]] long long waves() const { return ceil_div<long long>(tile_count(), blocks()); }

  /// The mean over all tiles.
  [[nodiscard]] double owned_cells() const {
    return problem_.cells() / static_cast<double>(tile_count());
  }

  /// Each of an SM's four schedulers has 16,384 registers, which a warp takes 256 at a time.
  [[nodiscard]] int blocks_per_sm() const {
    const int resident_warps =
        min_of(64 / ceil_div(kernel().registers, 8) * 4, gpu_.max_threads_per_sm / 32);
    const std::size_t bytes = (shared_bytes() + gpu_.reserved_bytes_per_block + 256) / 256 * 256;
    const auto by_memory = static_cast<int>(gpu_.shared_bytes_per_sm / bytes);
    return max_of(min_of(min_of(resident_warps / warps(), by_memory), max_blocks_per_sm), 1);
  }

 private:
  enum class fault : unsigned char {
    none,
    method,
    stencil,
    patch,
    threads,
    steps,
    depth,
    reach,
    size,
    ghost,
    memory,
    tiles
  };

  [[nodiscard]] const stencil_profile& profile() const { return profile_in(problem_); }

  [[nodiscard]] std::string patch_sizes() const {
    std::string sizes;
    for (const tiled_kernel& one : profile().kernels) {
      if (one.patch.width == 0) continue;
      sizes += text(sizes.empty() ? "" : " or ", one.patch.width, " x ", one.patch.height);
    }
    return sizes;
  }

  [[nodiscard]] long long max_tiles() const {
    return plan_.method == stencil_method::streamed ? 0x7fffffff : gpu_.sm_count * blocks_per_sm();
  }

  [[nodiscard]] int max_steps() const {
    return problem_.is_volume() ? kernel().patch.max_steps : max_steps_per_round;
  }

  /// Whether every cell that a boundary of a volume leads to is in the tile, or in its window.
  [[nodiscard]] bool holds_boundaries() const {
    const reach& step = profile().step_reach;
    const int along_z = tiles_.z.wraps ? plan_.steps_per_round * max_of(step.front, step.back) : 0;
    return min_of(min_of(tiles_.x.span, tiles_.y.span), tiles_.z.size) > profile().radius &&
           along_z <= tiles_.z.size;
  }

  bool select_form(patch_form which) {
    form_ = which;
    const patch_layout& patch = kernel().patch;
    return patch.width != 0 && patch.width == plan_.patch_width &&
           patch.height == plan_.patch_height;
  }

  static bool fits_along(const axis& line) {
    return (line.wraps ? line.span / line.threads : line.span) <= line.size;
  }

  fault evaluate() {
    if (plan_.method == stencil_method::per_step) return fault::none;
    if (plan_.method != stencil_method::overlapped && plan_.method != stencil_method::streamed) {
      return fault::method;
    }
    if (profile().why_no_tiles != nullptr) return fault::stencil;
    if (!select_form(patch_form::small) && !select_form(patch_form::large)) return fault::patch;
    if (plan_.threads_x < 1 || plan_.threads_y < 1 ||
        plan_.threads_x > kernel().patch.max_threads / plan_.threads_y) {
      return fault::threads;
    }
    if (plan_.steps_per_round < 1 || plan_.steps_per_round > max_steps() || plan_.min_steps < 0) {
      return fault::steps;
    }
    if (plan_.tile_depth < min_of(problem_.depth, 1) || plan_.tile_depth > problem_.depth ||
        (problem_.is_volume() && plan_.method != stencil_method::streamed)) {
      return fault::depth;
    }
    tiles_ = tiling_of(problem_, plan_);
    if (problem_.is_volume() && !holds_boundaries()) return fault::reach;
    if (!fits_along(tiles_.x) || !fits_along(tiles_.y)) return fault::size;
    if (tile_count() == 0) return fault::ghost;
    if (shared_bytes() > gpu_.shared_bytes_per_block) return fault::memory;
    return tile_count() > max_tiles() ? fault::tiles : fault::none;
  }

  const device& gpu_;
  const stencil_problem& problem_;
  stencil_plan plan_;
  patch_form form_ = patch_form::small;
  tiling tiles_{};
  fault fault_;
};

}  // namespace onchip::detail
