// What a stencil owns on the device: its ping-pong buffers, its log and its grid barrier. It also
// orders its streams, and reports its failures.
#pragma once

#include <algorithm>
#include <cstddef>
#include <onchip/detail/chain/state_storage.hpp>
#include <onchip/detail/core/owning_ptr.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/failure.hpp>
#include <onchip/detail/stencil/planes.hpp>
#include <vector>

namespace onchip::detail {

/// A run's parameters that do not depend on the stencil's types.
struct run_target {
  run_setup setup;
  std::vector<plane_arrays> planes;
};

/// Copies of the planes that a stencil writes, and the target of a dry run on them.
struct scratch_fields {
  buffer memory;
  run_target target;
};

class stencil_memory {
 public:
  stencil_memory(std::vector<plane_view> views, const side_kinds& sides, bool may_be_staggered,
                 stencil_error describe, cudaStream_t stream, const allocator_ref& allocator)
      : views_(std::move(views)),
        describe_(describe),
        target_{domain_of(views_, *describe.layout, sides, may_be_staggered), {}},
        storage_(new state_storage(1, 1, 0, 0, stream, allocator)),
        allocation_(lay_out(nullptr), stream, allocator) {
    lay_out(allocation_.data());
    check(cudaMemsetAsync(target_.setup.log, 0, sizeof(stencil_log), stream), "clear the log");
  }

  [[nodiscard]] const std::vector<plane_view>& views() const { return views_; }
  [[nodiscard]] const run_setup& domain() const { return target_.setup; }

  [[nodiscard]] cudaStream_t stream() const {
    return storage_.get() != nullptr ? storage_->memory.stream() : nullptr;
  }

  void require_storage() const {
    if (storage_.get() == nullptr) throw error(cudaErrorInvalidValue, "the stencil was moved from");
  }

  void set_timeout(double seconds) {
    storage().buffers.timeout_ticks = checked_ticks(seconds, "a timeout");
    expect_failures();
  }

  /// From now on, each run first looks whether an earlier one has failed.
  void expect_failures() { target_.setup.can_fail = true; }

  /// Orders `stream` after the stencil's earlier work. Throws if the host can see a failure.
  [[nodiscard]] const run_target& start(cudaStream_t stream) {
    throw_if_failed(stream);
    (void)storage().lock_for(stream);
    allocation_.set_stream(this->stream());
    target_.setup.buffers = storage().buffers;
    return target_;
  }

  /// It does not block unless the host can already see a failure.
  void throw_if_failed(cudaStream_t stream) { storage().throw_if_failed(stream, describe_); }

  /// Takes other arrays in place of the planes, unless their sizes, pitches or alignments differ.
  [[nodiscard]] bool rebind(const std::vector<plane_view>& views) {
    const auto are_alike = [](const plane_view& a, const plane_view& b) {
      return a.width == b.width && a.height == b.height && a.depth == b.depth &&
             a.pitch_bytes == b.pitch_bytes && a.slice_bytes == b.slice_bytes &&
             is_aligned(a) == is_aligned(b);
    };
    // NOLINTNEXTLINE(modernize-use-ranges): the headers are C++17
    if (!std::equal(views.begin(), views.end(), views_.begin(), views_.end(), are_alike)) {
      return false;
    }
    check_overlaps(views, *describe_.layout);
    views_ = views;
    lay_out(allocation_.data());
    return true;
  }

  /// Blocks, and throws if a run has failed. `outcome` replaces the usual end of the message.
  void wait_and_check(cudaStream_t stream, const char* outcome = nullptr) {
    const stencil_error describe{describe_.layout,
                                 outcome != nullptr ? outcome : describe_.outcome};
    state_storage& state = storage();
    allocation_.set_stream(stream);
    (void)state.lock_and_check(stream, describe);
  }

  stencil_log checked_log(cudaStream_t stream) {
    wait_and_check(stream);
    stencil_log log{};
    storage().copy_now(&log, target_.setup.log, sizeof log);
    return log;
  }

  /// Blocks until the stencil's work is done, and allocates the copies, which are not filled.
  [[nodiscard]] scratch_fields allocate_scratch(cudaStream_t stream) {
    wait_and_check(stream);
    scratch_fields scratch{{}, start(stream)};
    const auto place = [&](void* memory) {
      suballocator pieces(memory);
      for_each_written([&](std::size_t k) {
        pitched_array* const buffers = scratch.target.planes[k].buffers;
        buffers[user_array] = array_of(allocate_like(views_[k], pieces));
        if (!needs_second_buffer(views_[k])) buffers[second_buffer] = buffers[user_array];
      });
      return pieces.bytes();
    };
    scratch.memory = buffer(place(nullptr), stream, allocation_.allocator());
    place(scratch.memory.data());
    scratch.target.setup.is_dry_run = true;
    return scratch;
  }

  /// Makes the fields the `first_buffer` of those planes, from which the copy kernel reads.
  void read_fields_into(plane_arrays* planes) const {
    for_each_written([&](std::size_t k) { planes[k].buffers[first_buffer] = array_of(views_[k]); });
  }

  /// Throws unless each result of `apply` has its field's size and memory of its own.
  [[nodiscard]] std::vector<pitched_array> checked_results(
      const std::vector<plane_view>& results) const {
    require_storage();
    std::vector<pitched_array> arrays(results.size());
    std::vector<plane_view> taken = views_;
    for_each_written([&](std::size_t k) {
      const plane_view& result = results[k];
      result.check();
      if (result.width != views_[k].width || result.height != views_[k].height ||
          result.depth != views_[k].depth) {
        throw error(cudaErrorInvalidValue, text("a result has ", result.size(),
                                                " cells, but its field has ", views_[k].size()));
      }
      for (const plane_view& other : taken) {
        if (!result.overlaps(other)) continue;
        throw error(cudaErrorInvalidValue,
                    "a result overlaps a field or another result. For a step in place, use run");
      }
      taken.push_back(result);
      arrays[k] = array_of(result);
    });
    return arrays;
  }

  /// Calls `action(index)` for each plane that some phase writes.
  template <class Action>
  void for_each_written(Action action) const {
    const plane_mask written = describe_.layout->written();
    for (std::size_t k = 0; k < views_.size(); ++k) {
      if (has_plane(written, static_cast<int>(k))) action(k);
    }
  }

 private:
  [[nodiscard]] state_storage& storage() const {
    require_storage();
    return *storage_.get();
  }

  /// Rounds are faster between aligned buffers, but a volume is too large to have two.
  static bool needs_second_buffer(const plane_view& view) {
    return view.rank == 2 && !is_aligned(view);
  }

  /// Places the log, the sums and the buffers in `memory`, and returns the bytes that they need.
  std::size_t lay_out(void* memory) {
    suballocator pieces(memory);
    target_.setup.log = pieces.take<stencil_log>(1);
    target_.setup.sums = pieces.take<exact_sum[2]>(2);
    target_.planes.clear();
    for (const plane_view& view : views_) {
      const pitched_array own = array_of(view);
      target_.planes.push_back({{own, own, own}, view.width, view.height, view.depth});
    }
    for_each_written([&](std::size_t k) {
      pitched_array* const buffers = target_.planes[k].buffers;
      buffers[first_buffer] = array_of(allocate_like(views_[k], pieces));
      if (!needs_second_buffer(views_[k])) return;
      buffers[second_buffer] = array_of(allocate_like(views_[k], pieces));
      target_.setup.even_buffer = second_buffer;
    });
    return pieces.bytes();
  }

  std::vector<plane_view> views_;
  stencil_error describe_;
  run_target target_;
  owning_ptr<state_storage> storage_;
  buffer allocation_;
};

}  // namespace onchip::detail
