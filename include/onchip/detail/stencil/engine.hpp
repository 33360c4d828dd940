// The host's side of a stencil, without its types. It takes the kernels with each call, so the same
// code runs those that nvcc has compiled and those that the Python package has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/stencil/launch.hpp>
#include <onchip/detail/stencil/memory.hpp>
#include <onchip/detail/stencil/monitored_run.hpp>
#include <onchip/detail/stencil/plan_choice.hpp>
#include <onchip/detail/stencil/repeats.hpp>
#include <onchip/detail/stencil/tune.hpp>
#include <utility>
#include <vector>

namespace onchip {

/// How the last run ended.
struct stencil_outcome {
  unsigned steps;  ///< the number of steps taken
  bool converged;  ///< whether `run_until` reached its tolerance
  double change;   ///< the norm at the last check of `run_until`
};

namespace detail {

/// What a stencil's types and functors come to.
struct stencil_traits {
  const stencil_layout* layout;  // it outlives the engine
  substep_schedule schedule;
  bool may_be_staggered;
  bool may_stray;  // whether an update may read outside its shape
  std::size_t table_bytes;
  const char* after_failure;  // ends the message of a failed run
};

/// basic_stencil.hpp describes the calls.
class stencil_engine {
 public:
  stencil_engine(const stencil_traits& traits, std::vector<plane_view> planes,
                 const side_kinds& sides, cudaStream_t stream, const allocator_ref& allocator)
      : traits_(traits),
        memory_(std::move(planes), sides, traits.may_be_staggered,
                {traits.layout, traits.after_failure}, stream, allocator),
        choice_(device::of(stream), problem_of(memory_.views(), memory_.domain(), layout(),
                                               traits.table_bytes, traits.schedule)),
        extents_(extents_of(memory_.domain(), radius())),
        ends_(resolve_boundaries(memory_.views(), memory_.domain(), radius(),
                                 traits.may_be_staggered)) {}

  /// What the monitors of a run are checked against.
  [[nodiscard]] monitored_run describe_run(unsigned first, unsigned steps, bool is_numbered) const {
    memory_.require_storage();
    return {memory_.views(), memory_.domain(), first, steps, is_numbered};
  }

  /// `check_may_stray` says whether a residual may read outside its shape.
  ONCHIP_LOCAL void run(const work_ref& work, unsigned first, unsigned steps, bool check_may_stray,
                        cudaStream_t stream) {
    const run_target& target = memory_.start(stream);
    select_form(work);
    if (traits_.may_stray || check_may_stray) memory_.expect_failures();
    if (needs_trial(work, check_may_stray) && steps != 0 && capture_id(stream) == 0) {
      try_step(work, first, stream);
    }
    fill(work, target, first, steps);
    enqueue_run(layout(), work, choice_.gpu(), problem(), plan(), stream);
    poison_if_failed(work, memory_.views(), stream);
  }

  /// A failed run destroys the fields. So if a functor may read outside its shape, a form's first
  /// run outside stream capture starts with a trial step.
  [[nodiscard]] bool needs_trial(const work_ref& work, bool check_may_stray) const {
    // NOLINTNEXTLINE(modernize-use-ranges): the headers are C++17
    const auto is_new = [&] { return std::count(tried_.begin(), tried_.end(), work.form) == 0; };
    return (traits_.may_stray || check_may_stray) && is_new();
  }

  /// The trial step. It leaves the fields as they are, blocks, and throws if it fails.
  ONCHIP_LOCAL void try_step(const work_ref& work, unsigned step, cudaStream_t stream) {
    memory_.expect_failures();
    memory_.wait_and_check(stream);
    fill(work, memory_.start(stream), step, 1);
    work.run->is_dry_run = work.run->keeps_fields = true;
    work.run->schedule = shortened(traits_.schedule, layout(), 1);
    per_step_launcher(layout(), work, traits_.table_bytes, stream).run();
    memory_.wait_and_check(stream, unchanged);
    tried_.push_back(work.form);
  }

  ONCHIP_LOCAL void apply(const work_ref& work, const std::vector<plane_view>& results,
                          unsigned step, cudaStream_t stream) {
    const std::vector<pitched_array> arrays = memory_.checked_results(results);
    fill(work, memory_.start(stream), step, 1);
    per_step_launcher(layout(), work, traits_.table_bytes, stream).launch_phases(arrays.data());
    poison_if_failed(work, results, stream);
  }

  /// `work` has no check, and has the copy kernel. Its monitors do nothing here.
  ONCHIP_LOCAL void tune(const work_ref& work, cudaStream_t stream) {
    const scratch_fields scratch = memory_.allocate_scratch(stream);
    select_form(work);
    const stopwatch watch(stream);
    const auto seconds_of = [&](const stencil_plan& plan, int substeps) {
      fill(work, scratch.target, 0, 0);
      memory_.read_fields_into(work.planes);
      per_step_launcher(layout(), work, 0, stream).copy(layout().written());
      const substep_schedule schedule =
          shortened(traits_.schedule, layout(), static_cast<unsigned>(substeps));
      const unsigned steps = ceil_div(static_cast<unsigned>(substeps), schedule.substeps);
      fill(work, scratch.target, 0, steps);
      work.run->schedule = schedule;
      const double seconds = watch.seconds(
          [&] { enqueue_run(layout(), work, choice_.gpu(), problem(), plan, stream); });
      return seconds * substeps / (steps * schedule.substeps);
    };
    const stencil_plan best = plan_tuner(choice_.gpu(), problem(), seconds_of).best_plan(plan());
    memory_.wait_and_check(stream, unchanged);
    choice_.set(best);
  }

  stencil_outcome check(cudaStream_t stream) {
    const stencil_log log = memory_.checked_log(stream);
    return {log.steps, log.converged != 0, log.change};
  }

  /// `choice` is a plan or a method.
  template <class Choice>
  void set_plan(const Choice& choice) {
    memory_.wait_and_check(memory_.stream());
    choice_.set(choice);
  }

  [[nodiscard]] const device& gpu() const { return choice_.gpu(); }
  [[nodiscard]] const stencil_problem& problem() const { return choice_.problem(); }
  [[nodiscard]] const stencil_plan& plan() const { return choice_.plan(); }
  [[nodiscard]] const substep_schedule& schedule() const { return traits_.schedule; }
  [[nodiscard]] stencil_memory& memory() { return memory_; }
  [[nodiscard]] const stencil_memory& memory() const { return memory_; }

 private:
  static constexpr const char* unchanged = ". The field is as it was";

  [[nodiscard]] const stencil_layout& layout() const { return *traits_.layout; }
  [[nodiscard]] int radius() const { return layout().widest_reach().radius(); }

  ONCHIP_LOCAL void select_form(const work_ref& work) {
    choice_.select_form(work.form, work.check_period,
                        [&](stencil_profile& profile) { query_form(work, profile); });
  }

  void fill(const work_ref& work, const run_target& target, unsigned first, unsigned steps) const {
    *work.extents = extents_;
    std::copy_n(target.planes.data(), target.planes.size(), work.planes);
    std::memcpy(work.ends, ends_.data(), ends_.size() * sizeof ends_[0]);
    *work.run = target.setup;
    work.run->first_step = first;
    work.run->steps = steps;
    work.run->schedule = traits_.schedule;
    work.run->can_fail |= traits_.may_stray;
  }

  ONCHIP_LOCAL void poison_if_failed(const work_ref& work, const std::vector<plane_view>& results,
                                     cudaStream_t stream) const {
    if (!work.run->can_fail) return;
    memory_.for_each_written([&](std::size_t k) {
      enqueue_poisoning(work.form->poison, work.run->buffers.header, results[k],
                        static_cast<unsigned>(choice_.gpu().sm_count), stream);
    });
  }

  stencil_traits traits_;
  stencil_memory memory_;
  plan_choice choice_;
  stencil_extents extents_;
  std::vector<resolved_cell> ends_;
  std::vector<const stencil_form*> tried_;
};

}  // namespace detail
}  // namespace onchip
