// A stencil's problem description, and the plan that maps it to a GPU. Both are plain data.
#pragma once

#include <cstddef>
#include <cstdio>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/profile.hpp>
#include <onchip/neighbourhood.cuh>
#include <optional>
#include <string>

namespace onchip {

enum class stencil_method : unsigned char {
  automatic,   ///< only as a request: whichever of the others should be fastest
  overlapped,  ///< tiles stay on chip and overlap, so they communicate only every few steps
  per_step,    ///< a plain kernel reads and writes global memory in every phase
  streamed,    ///< each tile is loaded, advanced a few steps and stored, in every round
};

/// All that a plan depends on, beside the device.
struct stencil_problem {
  int width;
  int height;
  unsigned cell_bytes;  ///< the sum of the cell sizes of all fields
  stencil_shape shape;  ///< the smallest star or box that holds the shapes of all phases
  boundary boundary_x = boundary::fixed;  ///< on the left
  boundary boundary_y = boundary::fixed;  ///< at the top
  unsigned coefficient_bytes = 0;         ///< the sum of the cell sizes of all coefficient fields
  std::size_t table_bytes = 0;            ///< the shared memory that the other arguments take
  int depth = 0;                          ///< of a volume, and 0 for a two-dimensional field
  boundary boundary_z = boundary::fixed;  ///< at the front

  /// A stencil puts here what it knows of its phases and kernels. Without it the planner assumes
  /// one field and one phase, and derives the rest from the members above.
  std::optional<detail::stencil_profile> profile{};

  [[nodiscard]] bool is_volume() const { return depth != 0; }
  [[nodiscard]] double cells() const { return 1.0 * width * height * detail::max_of(depth, 1); }
};

/// A block works on a tile of `threads_x` by `threads_y` patches, and each of its threads keeps one
/// patch in registers. A `per_step` plan uses only `method`.
struct stencil_plan {
  stencil_method method;
  int patch_width = 0;  ///< a stencil is compiled for up to two sizes of patch
  int patch_height = 0;
  int threads_x = 0;
  int threads_y = 0;
  int steps_per_round = 1;  ///< the depth of temporal blocking: steps between communications
  int min_steps = 0;        ///< shorter runs use `per_step`; 0 makes every run use these tiles
  int tile_depth = 0;       ///< the slices of a volume that a tile updates; 0 for a field
};

/// Such as "overlapped, 16 x 16 threads with 8 x 8 cells each, 12 steps a round, from 6 steps".
[[nodiscard]] inline std::string to_string(const stencil_plan& plan) {
  if (plan.method == stencil_method::per_step) return "per_step";
  const char* const method = plan.method == stencil_method::overlapped ? "overlapped"
                             : plan.method == stencil_method::streamed ? "streamed"
                                                                       : "automatic";
  return detail::text(
      method, ", ", plan.threads_x, " x ", plan.threads_y, " threads with ", plan.patch_width,
      " x ", plan.patch_height, " cells each, ",
      plan.tile_depth == 0 ? "" : detail::text("tiles ", plan.tile_depth, " deep, "),
      plan.steps_per_round, plan.steps_per_round == 1 ? " step" : " steps", " a round",
      plan.min_steps == 0 ? "" : detail::text(", from ", plan.min_steps, " steps"));
}

/// The inverse of `to_string`. It ignores white space and a byte order mark around the text, and
/// throws for anything else.
[[nodiscard]] inline stencil_plan parse_stencil_plan(const std::string& saved) {
  if (saved.find('\0') != std::string::npos) {
    throw error(cudaErrorInvalidValue, "the plan has NUL bytes, as UTF-16 does. Save it as UTF-8");
  }
  constexpr const char* blanks = " \t\r\n\xef\xbb\xbf";
  const std::size_t first = detail::min_of(saved.find_first_not_of(blanks), saved.size());
  const std::string words = saved.substr(first, saved.find_last_not_of(blanks) + 1 - first);
  stencil_plan plan{};
  int read = 0;
  int more = 0;
  long long depth = 0;
  // NOLINTBEGIN(*-unchecked-string-to-number-conversion,cert-err34-c): the loop checks them
  (void)std::sscanf(words.c_str(), "%*[a-z], %9d x %9d threads with %9d x %9d cells each, %n",
                    &plan.threads_x, &plan.threads_y, &plan.patch_width, &plan.patch_height, &read);
  (void)std::sscanf(words.c_str() + read, "tiles %10lld deep, %n", &depth, &more);
  plan.tile_depth = static_cast<int>(depth);
  (void)std::sscanf(words.c_str() + read + more, "%9d %*s a round, from %9d", &plan.steps_per_round,
                    &plan.min_steps);
  // NOLINTEND(*-unchecked-string-to-number-conversion,cert-err34-c)
  for (const auto method :
       {stencil_method::overlapped, stencil_method::per_step, stencil_method::streamed}) {
    plan.method = method;
    if (to_string(plan) == words) return plan;
  }
  throw error(cudaErrorInvalidValue,
              detail::text("\"", words.substr(0, 100), "\" is not a plan as to_string writes it"));
}

}  // namespace onchip
