// A stencil's problem description, and the plan that maps it to a GPU. Both are plain data.
#pragma once

#include <cstddef>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/neighbourhood.cuh>
#include <string>

namespace onchip {

enum class stencil_method : unsigned char {
  automatic,   ///< only as a request: whichever of the others should be fastest
  overlapped,  ///< tiles stay on chip and overlap, so they communicate only every few steps
  exchange,    ///< tiles stay on chip without overlap, and exchange their edges in every step
  streamed,    ///< each tile is loaded, advanced a few steps and stored, in every round
};

/// All that a plan depends on, beside the device.
struct stencil_problem {
  int width;
  int height;
  unsigned cell_bytes;
  stencil_shape shape;
  boundary boundary_x = boundary::fixed;
  boundary boundary_y = boundary::fixed;
  unsigned coefficient_bytes = 0;  ///< the sum of the cell sizes of all coefficient fields
  std::size_t table_bytes = 0;     ///< the shared memory that the other arguments take
};

/// A block works on a tile of `threads_x` by `threads_y` patches, and each of its threads keeps one
/// patch in registers.
struct stencil_plan {
  stencil_method method;
  int patch_width;  ///< a stencil is compiled for two sizes of patch
  int patch_height;
  int threads_x;
  int threads_y;
  int steps_per_round;  ///< the depth of temporal blocking: steps between communications
};

/// Such as "overlapped, 16 x 16 threads with 8 x 8 cells each, 12 steps a round".
[[nodiscard]] inline std::string to_string(const stencil_plan& plan) {
  const char* const method = plan.method == stencil_method::overlapped ? "overlapped"
                             : plan.method == stencil_method::exchange ? "exchange"
                             : plan.method == stencil_method::streamed ? "streamed"
                                                                       : "automatic";
  return detail::text(method, ", ", plan.threads_x, " x ", plan.threads_y, " threads with ",
                      plan.patch_width, " x ", plan.patch_height, " cells each, ",
                      plan.steps_per_round, plan.steps_per_round == 1 ? " step" : " steps",
                      " a round");
}

}  // namespace onchip
