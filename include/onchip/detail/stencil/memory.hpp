// The host's side of a stencil: argument checks, the ping-pong buffers, and the launch of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/chain.cuh>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/boundaries.hpp>
#include <onchip/detail/stencil/failure.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/stage.cuh>
#include <type_traits>

namespace onchip::detail {

template <class T>
address_range address_range_of(const field<T>& cells, const char* name) {
  const auto rows = static_cast<std::size_t>(cells.height());
  return {cells.data(),
          (rows - 1) * static_cast<std::size_t>(cells.pitch()) +
              static_cast<std::size_t>(cells.width()),
          name};
}

/// Returns whether a stencil's types are valid. A static_assert explains each mistake.
template <class T, class Update>
constexpr bool check_stencil() {
  constexpr bool copyable = copies_bitwise<T> && std::is_default_constructible_v<T>;
  constexpr bool small = sizeof(T) <= max_cell_bytes && alignof(T) <= 16;
  static_assert(!std::is_const_v<T>, "onchip: a stencil writes its field, so it cannot be const");
  static_assert(copyable || std::is_const_v<T>,
                "onchip: a cell must be trivially copyable, and have a default constructor");
  static_assert(small, "onchip: a cell has at most 64 bytes, and is aligned to at most 16");
  static_assert(std::is_class_v<Update>,
                "onchip: an update is a functor with a __device__ operator(), not a function");
  return !std::is_const_v<T> && copyable && small && std::is_class_v<Update>;
}

template <class T, class Argument>
void check_coefficients(const field<T>& /*cells*/, const Argument& /*argument*/) {}

template <class T, class Coefficient>
void check_coefficients(const field<T>& cells, const field<Coefficient>& coefficients) {
  static_assert(copies_bitwise<std::remove_const_t<Coefficient>> &&
                    std::is_default_constructible_v<std::remove_const_t<Coefficient>> &&
                    sizeof(Coefficient) <= max_cell_bytes && alignof(Coefficient) <= 16,
                "onchip: a coefficient field's cells must meet the limits of a stencil's own");
  if (coefficients.width() != cells.width() || coefficients.height() != cells.height()) {
    throw error(cudaErrorInvalidValue,
                text("a coefficient field has ", coefficients.width(), " x ", coefficients.height(),
                     " cells, but the stencil's field has ", cells.width(), " x ", cells.height()));
  }
  if (address_range_of(coefficients, "coefficients").overlaps(address_range_of(cells, "cells"))) {
    throw error(cudaErrorInvalidValue,
                "a coefficient field overlaps the stencil's field, from its first row to its last. "
                "Give it memory of its own");
  }
}

/// Validates the fields and describes the problem. The arguments are packed only to count the
/// shared memory that they take.
template <class T, class... Arguments>
stencil_problem checked_problem(const field<T>& cells, stencil_shape shape,
                                const boundaries<T>& edges, const Arguments&... arguments) {
  (void)detail::address_range_of(cells, "cells");
  (detail::check_coefficients(cells, arguments), ...);
  bump_allocator tables(0);
  (void)detail::pack_steps(stage_t<no_functor, Arguments...>{{}, {{arguments}...}}, 1, tables);
  return {cells.width(),
          cells.height(),
          sizeof(T),
          shape,
          edges.x,
          edges.y,
          (coefficient_bytes_of<Arguments> + ... + 0),
          tables.end()};
}

/// Owns a stencil's plan, ping-pong buffers and grid synchronisation state, and launches its runs.
template <class T>
class stencil_memory {
 public:
  stencil_memory(field<T> cells, const stencil_problem& problem, const stencil_plan& plan,
                 bool may_read_outside, cudaStream_t stream, const allocator_ref& allocator)
      : cells_(cells),
        allocator_(allocator),
        gpu_(device::of(stream)),
        describe_{problem.shape, poisoned_outcome<T>},
        may_read_outside_(may_read_outside),
        plan_(plan),
        fit_(gpu_, problem, plan),
        blocks_(blocks_for(plan, fit_, stream)),
        allocation_(lay_out(nullptr), stream, allocator) {
    lay_out(allocation_.data());
    check(cudaMemsetAsync(log_, 0, sizeof *log_, stream), "clear the stencil's log");
  }

  void set_plan(const stencil_problem& problem, const stencil_plan& plan) {
    wait_and_check(stream());  // a pending failure would be lost with the old `blocks_`
    const stencil_fit fit(gpu_, problem, plan);
    if (!fit.can_run()) {
      throw refusal(cudaErrorInvalidValue,
                    text("the plan (", to_string(plan), ") cannot run: ", fit.reason()));
    }
    blocks_ = blocks_for(plan, fit, stream());
    plan_ = plan;
    fit_ = fit;
  }

  void set_timeout(double seconds) {
    blocks_.set_timeout(seconds);
    timeout_ = seconds;
  }

  [[nodiscard]] stencil_run<T> run_of(const stencil_problem& problem, const T& fixed_value,
                                      unsigned first, unsigned steps) const {
    // A run shorter than a round uses thinner ghost zones, provided every block still has a tile.
    stencil_plan shorter = plan_;
    shorter.steps_per_round =
        static_cast<int>(min_of(static_cast<unsigned>(plan_.steps_per_round), steps));
    tiling tiles = tiling_of(problem, shorter);
    if (1LL * tiles.tiles_x * tiles.tiles_y < blocks_.blocks()) tiles = fit_.tiles();

    // Chunked access needs rows under 4 GB, and a patch that wraps at most once, between chunks.
    const bool allows_chunks =
        static_cast<std::size_t>(max_of(cells_.pitch(), spare_pitch())) * sizeof(T) <= ~0U &&
        (!tiles.x.wraps() ||
         (cells_.width() % chunk == 0 && cells_.width() >= plan_.patch_width)) &&
        (!tiles.y.wraps() || cells_.height() >= plan_.patch_height);
    const field_buffer<T> own{cells_, allows_chunks && is_in_chunks()};
    const auto spare = [&](T* memory) {
      return field_buffer<T>{{memory, cells_.width(), cells_.height(), pitch_cells(spare_pitch())},
                             allows_chunks};
    };
    return {tiles,
            {own, spare(spares_[0]), is_in_chunks() ? own : spare(spares_[1])},
            fixed_value,
            first,
            steps,
            plan_.method == stencil_method::exchange ? ~0U
                                                     : static_cast<unsigned>(plan_.steps_per_round),
            static_cast<unsigned>(fit_.halo_bytes()),
            log_};
  }

  template <class Stage, class... Arguments>
  __forceinline__ void enqueue(cudaStream_t stream, const Stage& all,
                               const Arguments&... arguments) {
    throw_if_moved_from();
    state_access::storage(blocks_).throw_if_failed(stream, describe_);
    const array<uint4> scratch((fit_.halo_bytes() + fit_.coefficient_bytes()) / 16);
    onchip::chain(blocks_, stream, chain_mode::fused, onchip::stage(all, scratch, arguments...));
    allocation_.set_stream(blocks_.stream());
    if (in_trial_ || (!may_read_outside_ && timeout_ == 0)) return;
    detail::enqueue_poisoning(state_access::storage(blocks_).buffers.header, cells_,
                              static_cast<unsigned>(gpu_.sm_count), stream);
  }

  /// A failed run destroys the field. So if the update may read outside its shape, the first run
  /// outside stream capture starts with a trial that blocks the host. The trial saves the field,
  /// calls `step` to enqueue one step, restores the field, and throws if that step failed.
  template <class Step>
  void run_trial_once(cudaStream_t stream, const Step& step) {
    if (tried_ || !may_read_outside_ || capture_id(stream) != 0) return;
    wait_and_check(stream);
    const auto rows = static_cast<std::size_t>(cells_.height());
    const std::size_t row = static_cast<std::size_t>(cells_.width()) * sizeof(T);
    const std::size_t pitch = static_cast<std::size_t>(cells_.pitch()) * sizeof(T);
    const buffer saved(rows * row, stream, allocator_);
    const auto copy = [&](void* to, std::size_t to_pitch, const void* from,
                          std::size_t from_pitch) {
      check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row, rows, cudaMemcpyDefault, stream),
            "copy the field");
    };
    copy(saved.data(), row, cells_.data(), pitch);
    in_trial_ = true;
    try {
      step();
    } catch (...) {
      in_trial_ = false;
      throw;
    }
    in_trial_ = false;
    copy(cells_.data(), pitch, saved.data(), row);
    (void)state_access::storage(blocks_).lock_and_check(
        stream, stencil_error{describe_.shape, ". The field is as it was"});
    tried_ = true;
  }

  stencil_log checked_log(cudaStream_t stream) {
    wait_and_check(stream);
    stencil_log log{};
    check(cudaMemcpyAsync(&log, log_, sizeof log, cudaMemcpyDefault, stream), "copy the outcome");
    check(cudaStreamSynchronize(stream), "wait for the stencil");
    return log;
  }

  [[nodiscard]] const device& gpu() const { return gpu_; }
  [[nodiscard]] const stencil_plan& plan() const { return plan_; }
  [[nodiscard]] const stencil_fit& fit() const { return fit_; }

  [[nodiscard]] cudaStream_t stream() const { return blocks_.stream(); }

 private:
  void throw_if_moved_from() const {
    if (allocation_.data() == nullptr)
      throw error(cudaErrorInvalidValue, "the stencil was moved from");
  }

  void wait_and_check(cudaStream_t stream) {
    throw_if_moved_from();
    allocation_.set_stream(stream);
    (void)state_access::storage(blocks_).lock_and_check(stream, describe_);
  }

  [[nodiscard]] state<> blocks_for(const stencil_plan& plan, const stencil_fit& fit,
                                   cudaStream_t stream) const {
    const long long most = 1LL * gpu_.sm_count * fit.blocks_per_sm();
    const dim3 shape = plan.method == stencil_method::exchange
                           ? dim3(static_cast<unsigned>(fit.tiles().tiles_x),
                                  static_cast<unsigned>(fit.tiles().tiles_y))
                           : dim3(static_cast<unsigned>(min_of(fit.tile_count(), most)));
    state<> made({shape, fit.threads(), stream, min_of<std::size_t>(fit.message_bytes(), 1U << 16)},
                 allocator_);
    if (timeout_ != 0) made.set_timeout(timeout_);
    return made;
  }

  static constexpr int chunk = chunk_cells(sizeof(T));

  /// Whether the rows of the user's field are whole, aligned chunks.
  [[nodiscard]] bool is_in_chunks() const {
    return reinterpret_cast<std::uintptr_t>(cells_.data()) % alignof(chunk_of<T, chunk>) == 0 &&
           cells_.pitch() % chunk == 0 && cells_.width() % chunk == 0;
  }

  /// The pitch of the allocated buffers: whole chunks, and for floats whole 32-byte sectors.
  [[nodiscard]] int spare_pitch() const { return ceil_div(cells_.width(), 8) * 8; }

  /// Places the log and the ping-pong buffers in `memory`, and returns the bytes that they need. If
  /// the user's field consists of whole chunks, it serves as the second buffer.
  std::size_t lay_out(void* memory) {
    const std::size_t count =
        static_cast<std::size_t>(spare_pitch()) * static_cast<std::size_t>(cells_.height());
    if (count > (std::size_t{1} << 48)) {
      throw error(cudaErrorMemoryAllocation, text("no device has room for ", count, " cells"));
    }
    suballocator pieces(memory);
    log_ = pieces.take<stencil_log>(1);
    spares_[0] = pieces.take<T>(count);
    spares_[1] = is_in_chunks() ? nullptr : pieces.take<T>(count);
    return pieces.bytes();
  }

  field<T> cells_;
  allocator_ref allocator_;
  device gpu_;
  stencil_error describe_;
  bool may_read_outside_;
  bool tried_ = false;
  bool in_trial_ = false;
  stencil_plan plan_;
  stencil_fit fit_;
  double timeout_ = 0;  // 0 means no limit
  stencil_log* log_ = nullptr;
  T* spares_[2] = {};
  state<> blocks_;
  buffer allocation_;
};

}  // namespace onchip::detail
