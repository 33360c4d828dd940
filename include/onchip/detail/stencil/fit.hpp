// Derives a plan's tiles, blocks and shared memory on a device, or the reason why it cannot run.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/patch_layout.cuh>
#include <onchip/detail/stencil/plan.hpp>
#include <onchip/device.cuh>
#include <onchip/grid.cuh>
#include <string>

namespace onchip::detail {

inline constexpr unsigned max_cell_bytes = 64;
inline constexpr int max_steps_per_round = 64;

inline void check_problem(const stencil_problem& problem) {
  checked_size(problem.width, 1, field<char>::max_size, "the width of a field");
  checked_size(problem.height, 1, field<char>::max_size, "the height of a field");
  checked_size(problem.cell_bytes, 1, max_cell_bytes, "the size of a cell");
  checked_size(problem.shape.radius, 1, 4, "the radius of a stencil");
  for (const boundary kind : {problem.boundary_x, problem.boundary_y}) {
    checked_size(static_cast<int>(kind), 0, static_cast<unsigned>(boundary::periodic),
                 "the number of a boundary");
  }
  checked_size(problem.coefficient_bytes, 0, 1U << 16, "the size of the coefficients");
  checked_size(problem.table_bytes, 0, 0x7fffffff, "the size of the tables");
}

constexpr patch_layout patch_for(patch_form form, const stencil_problem& problem) {
  return patch_for(form, problem.cell_bytes, problem.coefficient_bytes, problem.shape);
}

/// Whether a periodic axis wraps in the middle of a patch, which only ghost zones can handle.
inline bool is_ragged(const stencil_problem& problem, const halo_layout& patch) {
  return (problem.boundary_x == boundary::periodic && problem.width % patch.width != 0) ||
         (problem.boundary_y == boundary::periodic && problem.height % patch.height != 0);
}

inline tiling tiling_of(const stencil_problem& problem, const stencil_plan& plan) {
  const bool overlaps = plan.method != stencil_method::exchange;
  const auto along = [&](int size, boundary kind, int threads, int cells, int chunk) {
    const auto in_chunks = [chunk](int count) { return ceil_div(count, chunk) * chunk; };
    return axis{size,
                kind,
                threads,
                threads * cells,
                overlaps ? in_chunks(plan.steps_per_round * problem.shape.radius) : 0,
                overlaps ? in_chunks(max_of(size - threads * cells, 0)) : size};
  };
  const axis x = along(problem.width, problem.boundary_x, plan.threads_x, plan.patch_width,
                       chunk_cells(problem.cell_bytes));
  const axis y = along(problem.height, problem.boundary_y, plan.threads_y, plan.patch_height, 1);
  return {x, y, x.tiles(), y.tiles()};
}

class stencil_fit {
 public:
  stencil_fit(const device& gpu, const stencil_problem& problem, const stencil_plan& plan)
      : gpu_(gpu), problem_(problem), plan_(plan), fault_(evaluate()) {}

  [[nodiscard]] bool can_run() const { return fault_ == fault::none; }

  [[nodiscard]] std::string reason() const {
    const auto size_of = [this](patch_form which) {
      const halo_layout halo = patch_for(which, problem_).halo;
      return text(halo.width, " x ", halo.height);
    };
    const std::string large = size_of(patch_form::large);
    switch (fault_) {
      case fault::method: return "a plan must name its method";
      case fault::patch:
        return exchanges() ? text("an exchange has patches of ", large, " cells")
                           : text("this stencil has patches of ", size_of(patch_form::small),
                                  " or ", large, " cells");
      case fault::threads:
        return text("a block with these patches has from 1 to ", patch_.max_threads, " threads");
      case fault::steps:
        return exchanges() ? "an exchange has 1 step a round"
                           : text("a round has from 1 to ", max_steps_per_round, " steps");
      case fault::ghost:
        return "the ghost zones leave a tile no cells. Use more threads, or fewer steps a round";
      case fault::ragged:
        return text("an exchange needs a periodic axis to be whole patches of ", large);
      case fault::memory:
        return text("a block needs ", shared_bytes(), " bytes of shared memory, and the limit is ",
                    gpu_.shared_bytes_per_block, ". Use fewer threads");
      case fault::tiles:
        return text("the field takes ", tile_count(), " tiles, and the limit is ", max_tiles());
      default: return {};
    }
  }

  // The remaining accessors are valid only if the plan can run.

  [[nodiscard]] patch_form form() const { return form_; }
  [[nodiscard]] const patch_layout& patch() const { return patch_; }
  [[nodiscard]] const tiling& tiles() const { return tiles_; }
  [[nodiscard]] long long tile_count() const { return 1LL * tiles_.tiles_x * tiles_.tiles_y; }
  [[nodiscard]] int threads() const { return plan_.threads_x * plan_.threads_y; }

  [[nodiscard]] int warps() const { return ceil_div(threads(), 32); }

  /// Two blocks on an SM let one compute while the other waits for memory.
  [[nodiscard]] int blocks_per_sm() const {
    return tile_count() > gpu_.sm_count && 2 * warps() * 32 <= patch_.max_threads && has_room(2)
               ? 2
               : 1;
  }

  /// The shared memory for halo buffers and exchange messages, rounded up to 16 bytes.
  [[nodiscard]] std::size_t halo_bytes() const {
    const halo_layout& halo = patch_.halo;
    const int cells = patch_.halo_buffers * halo.all_halos(plan_.threads_x, plan_.threads_y) +
                      (exchanges() ? 2 * halo.all_messages(plan_.threads_x, plan_.threads_y) : 0);
    return (bytes_of(cells) + 15) / 16 * 16;
  }

  [[nodiscard]] std::size_t coefficient_bytes() const {
    const int cells = coefficient_cells(tiles_.x.span, tiles_.y.span, problem_.shape.radius);
    return std::size_t{problem_.coefficient_bytes} * static_cast<unsigned>(cells);
  }

  /// The size of the longest message in the exchange method.
  [[nodiscard]] std::size_t message_bytes() const {
    if (!exchanges()) return 0;
    return bytes_of(max_of(patch_.halo.message_cells(1, 0, plan_.threads_x, plan_.threads_y),
                           patch_.halo.message_cells(0, 1, plan_.threads_x, plan_.threads_y)));
  }

 private:
  enum class fault : unsigned char {
    none,
    method,
    patch,
    threads,
    steps,
    ghost,
    ragged,
    memory,
    tiles
  };

  [[nodiscard]] bool exchanges() const { return plan_.method == stencil_method::exchange; }

  [[nodiscard]] std::size_t bytes_of(int cells) const {
    return std::size_t{problem_.cell_bytes} * static_cast<unsigned>(cells);
  }

  [[nodiscard]] long long max_tiles() const {
    return plan_.method == stencil_method::streamed ? 0x7fffffff : gpu_.sm_count;
  }

  [[nodiscard]] std::size_t shared_bytes() const {
    return workspace_bytes(static_cast<unsigned>(threads())) + halo_bytes() + coefficient_bytes() +
           problem_.table_bytes;
  }

  [[nodiscard]] bool has_room(int blocks) const {
    return shared_bytes() <= budget(gpu_, 0).max_dynamic_bytes(blocks);
  }

  bool select_form(patch_form which) {
    form_ = which;
    patch_ = patch_for(which, problem_);
    return patch_.halo.width == plan_.patch_width && patch_.halo.height == plan_.patch_height;
  }

  fault evaluate() {
    if (plan_.method == stencil_method::automatic || plan_.method > stencil_method::streamed) {
      return fault::method;
    }
    if (exchanges() ? !select_form(patch_form::exchanging)
                    : !select_form(patch_form::small) && !select_form(patch_form::large)) {
      return fault::patch;
    }
    if (plan_.threads_x < 1 || plan_.threads_y < 1 ||
        plan_.threads_x > patch_.max_threads / plan_.threads_y) {
      return fault::threads;
    }
    if (plan_.steps_per_round < 1 ||
        plan_.steps_per_round > (exchanges() ? 1 : max_steps_per_round)) {
      return fault::steps;
    }
    tiles_ = tiling_of(problem_, plan_);
    if (tile_count() == 0) return fault::ghost;
    if (exchanges() && is_ragged(problem_, patch_.halo)) return fault::ragged;
    if (tile_count() > max_tiles()) return fault::tiles;
    return has_room(1) ? fault::none : fault::memory;
  }

  device gpu_;
  stencil_problem problem_;
  stencil_plan plan_;
  patch_form form_ = patch_form::small;
  patch_layout patch_{};
  tiling tiles_{};
  fault fault_;
};

}  // namespace onchip::detail
