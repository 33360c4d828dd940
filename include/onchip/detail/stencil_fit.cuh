// What a plan comes to on a device: tiles, blocks and shared memory, or the reason why it cannot run.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/tiling.cuh>
#include <onchip/device.cuh>
#include <onchip/grid.cuh>
#include <onchip/stencil_plan.cuh>
#include <string>

namespace onchip::detail {

inline constexpr unsigned max_cell_bytes = 64;
inline constexpr int max_steps_per_round = 64;

inline void check_problem(const stencil_problem& problem) {
  checked_size(problem.width, 1, field<char>::max_size, "the width of a field");
  checked_size(problem.height, 1, field<char>::max_size, "the height of a field");
  checked_size(problem.cell_bytes, 1, max_cell_bytes, "the size of a cell");
  checked_size(problem.shape.radius, 1, 4, "the radius of a stencil");
  checked_size(problem.coefficient_bytes, 0, 1U << 16, "the size of the coefficients");
  checked_size(problem.table_bytes, 0, 0x7fffffff, "the size of the tables");
}

constexpr patch_size patch_for(const stencil_problem& problem, bool large) {
  return patch_for(problem.cell_bytes, problem.coefficient_bytes, problem.shape, large);
}

inline tiling tiling_of(const stencil_problem& problem, const stencil_plan& plan) {
  const int reach =
      plan.method == stencil_method::exchange ? 0 : plan.steps_per_round * problem.shape.radius;
  const int chunk = chunk_cells(problem.cell_bytes);
  const axis x{problem.width, problem.boundary_x, plan.threads_x, plan.threads_x * plan.patch_width,
               pieces_of(reach, chunk) * chunk};
  const axis y{problem.height, problem.boundary_y, plan.threads_y,
               plan.threads_y * plan.patch_height, reach};
  return {x, y, x.tiles(), y.tiles()};
}

class stencil_fit {
 public:
  stencil_fit(const device& gpu, const stencil_problem& problem, const stencil_plan& plan)
      : gpu_(gpu), problem_(problem), plan_(plan), fault_(work_out()) {}

  [[nodiscard]] bool can_run() const { return fault_ == fault::none; }

  [[nodiscard]] std::string reason() const {
    const auto size_of = [this](bool is_large) {
      const patch_size size = patch_for(problem_, is_large);
      return text(size.width, " x ", size.height);
    };
    switch (fault_) {
      case fault::method:
        return "a plan must name its method";
      case fault::patch:
        return exchanges() ? text("an exchange has patches of ", size_of(true), " cells")
                           : text("this stencil has patches of ", size_of(false), " or ",
                                  size_of(true), " cells");
      case fault::threads:
        return text("a block with these patches has from 1 to ", max_threads_, " threads");
      case fault::steps:
        return exchanges() ? "an exchange has 1 step a round"
                           : text("a round has from 1 to ", max_steps_per_round, " steps");
      case fault::halo:
        return "the halos leave a tile no cells. Use more threads, or fewer steps a round";
      case fault::ragged:
        return text("an exchange needs a periodic axis to be whole patches of ", size_of(true));
      case fault::memory:
        return text("a block needs ", shared_bytes(1), " bytes of shared memory, and the limit is ",
                    gpu_.shared_bytes_per_block, ". Use fewer threads");
      case fault::tiles:
        return text("the field takes ", tile_count(), " tiles, and the limit is ", most_tiles());
      default:
        return {};
    }
  }

  [[nodiscard]] long long tile_count() const { return 1LL * tiles.tiles_x * tiles.tiles_y; }

  [[nodiscard]] rim_layout rim() const {
    return {plan_.patch_width, plan_.patch_height, chunk_cells(problem_.cell_bytes),
            problem_.shape};
  }

  [[nodiscard]] std::size_t chunk_bytes() const {
    return std::size_t{problem_.cell_bytes} * static_cast<unsigned>(rim().chunk);
  }

  /// A multiple of 16.
  [[nodiscard]] std::size_t rim_bytes(int copies) const {
    const int chunks = copies * rim().all_rims(plan_.threads_x, plan_.threads_y) +
                       (exchanges() ? 2 * rim().all_messages(plan_.threads_x, plan_.threads_y) : 0);
    return (static_cast<unsigned>(chunks) * chunk_bytes() + 15) / 16 * 16;
  }

  [[nodiscard]] std::size_t coefficient_bytes() const {
    return std::size_t{problem_.coefficient_bytes} *
           static_cast<unsigned>(
               coefficient_cells(tiles.x.span, tiles.y.span, problem_.shape.radius));
  }

  /// The longest message of an exchange.
  [[nodiscard]] std::size_t message_bytes() const {
    const int chunks = most_of(rim().message_chunks(1, 0, plan_.threads_x, plan_.threads_y),
                               rim().message_chunks(0, 1, plan_.threads_x, plan_.threads_y));
    return exchanges() ? static_cast<unsigned>(chunks) * chunk_bytes() : 0;
  }

  // These hold if the plan can run.
  bool large = false;
  tiling tiles{};
  int threads = 0;
  int rim_copies = 1;
  int blocks_per_sm = 1;

 private:
  enum class fault : unsigned char {
    none,
    method,
    patch,
    threads,
    steps,
    halo,
    ragged,
    memory,
    tiles
  };

  [[nodiscard]] bool exchanges() const { return plan_.method == stencil_method::exchange; }

  [[nodiscard]] long long most_tiles() const {
    return plan_.method == stencil_method::streamed ? 0x7fffffff : gpu_.sm_count;
  }

  [[nodiscard]] std::size_t shared_bytes(int copies) const {
    return workspace_bytes(static_cast<unsigned>(threads)) + rim_bytes(copies) +
           coefficient_bytes() + problem_.table_bytes;
  }

  [[nodiscard]] bool has_room(int blocks, int copies) const {
    return shared_bytes(copies) <= budget(gpu_, 0).max_dynamic_bytes(blocks);
  }

  fault work_out() {
    if (plan_.method == stencil_method::automatic || plan_.method > stencil_method::streamed) {
      return fault::method;
    }
    const auto is_planned = [this](patch_size size) {
      return size.width == plan_.patch_width && size.height == plan_.patch_height;
    };
    large = exchanges() || !is_planned(patch_for(problem_, false));
    const patch_size size = patch_for(problem_, large);
    if (!is_planned(size)) return fault::patch;
    max_threads_ = size.max_threads;
    if (plan_.threads_x < 1 || plan_.threads_y < 1 ||
        plan_.threads_x > max_threads_ / plan_.threads_y) {
      return fault::threads;
    }
    threads = pieces_of(plan_.threads_x * plan_.threads_y, 32) * 32;
    if (plan_.steps_per_round < 1 ||
        plan_.steps_per_round > (exchanges() ? 1 : max_steps_per_round)) {
      return fault::steps;
    }
    tiles = tiling_of(problem_, plan_);
    if (tile_count() == 0) return fault::halo;
    if (exchanges() && ((tiles.x.wraps() && problem_.width % size.width != 0) ||
                        (tiles.y.wraps() && problem_.height % size.height != 0))) {
      return fault::ragged;
    }
    if (tile_count() > most_tiles()) return fault::tiles;
    if (!has_room(1, 1)) return fault::memory;

    // Two blocks on an SM let one compute while the other waits for memory.
    if (tile_count() > gpu_.sm_count && 2 * threads <= max_threads_ && has_room(2, 1)) {
      blocks_per_sm = 2;
    }
    if (!exchanges() && has_room(blocks_per_sm, 2)) rim_copies = 2;
    return fault::none;
  }

  device gpu_;
  stencil_problem problem_;
  stencil_plan plan_;
  int max_threads_ = 0;
  fault fault_;
};

}  // namespace onchip::detail
