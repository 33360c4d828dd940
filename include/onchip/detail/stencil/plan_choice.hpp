// The plan that a stencil runs under: the one that was set, or else the planner's.
#pragma once

#include <onchip/stencil_planner.cuh>
#include <vector>

namespace onchip::detail {

/// Each form of `run` has kernels of its own, whose registers and spills change which plan is best.
/// So the planner's plan is made again for a form's first run, and remembered.
class plan_choice {
 public:
  plan_choice(const device& gpu, const stencil_problem& problem)
      : gpu_(gpu), current_{nullptr, completed(problem), plan_stencil(gpu, problem)} {}

  [[nodiscard]] const device& gpu() const { return gpu_; }
  [[nodiscard]] const stencil_problem& problem() const { return current_.problem; }
  [[nodiscard]] const stencil_plan& plan() const { return current_.plan; }

  /// How many tiles stay on chip depends on the form's registers, so an `overlapped` plan with more
  /// is accepted, and streams them.
  void set(const stencil_plan& plan) {
    stencil_plan checked = plan;
    if (plan.method == stencil_method::overlapped) checked.method = stencil_method::streamed;
    const stencil_fit fit(gpu_, problem(), checked);
    if (!fit.can_run()) {
      throw refusal(cudaErrorInvalidValue,
                    text("the plan (", to_string(plan), ") cannot run: ", fit.reason()));
    }
    current_.plan = plan;
    is_set_ = true;
  }

  void set(stencil_method method) {
    current_.plan = plan_stencil(gpu_, problem(), method);
    forms_.clear();
    method_ = method;
    is_set_ = false;
  }

  /// `query(profile)` fills in the kernels of a form, which `id` and the period identify.
  template <class Query>
  void select_form(const void* id, unsigned check_period, const Query& query) {
    const auto matches = [&](const form& one) {
      return one.id == id && profile_in(one.problem).check_period == check_period;
    };
    if (matches(current_)) return;
    const stencil_plan before = plan();
    const form* known = nullptr;
    for (const form& one : forms_) known = matches(one) ? &one : known;
    current_ = known != nullptr ? *known : forms_.emplace_back(plan_form(id, check_period, query));
    if (is_set_) current_.plan = before;
  }

 private:
  struct form {
    const void* id;
    stencil_problem problem;
    stencil_plan plan;
  };

  template <class Query>
  [[nodiscard]] form plan_form(const void* id, unsigned check_period, const Query& query) const {
    stencil_profile profile = profile_in(problem());
    query(profile);
    profile.check_period = check_period;
    stencil_problem compiled = problem();
    compiled.profile = profile;
    try {
      return {id, compiled, plan_stencil(gpu_, compiled, method_)};
    } catch (const refusal&) {
      return {id, compiled, plan()};  // `overlapped`, whose tiles this form has to stream
    }
  }

  device gpu_;
  form current_;
  std::vector<form> forms_;
  stencil_method method_ = stencil_method::automatic;
  bool is_set_ = false;  // whether the user or the tuner gave the plan
};

}  // namespace onchip::detail
