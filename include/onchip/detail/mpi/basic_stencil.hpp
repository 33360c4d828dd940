// The calls of `mpi::stencil`, for any fields and phases.
#pragma once

#include <onchip/detail/mpi/slab_run.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/stencil/program.hpp>
#include <utility>

namespace onchip::detail {

inline criterion criterion_of(no_functor /*none*/, int /*radius*/) { return {}; }

template <class Term, class Scale>
criterion criterion_of(const stop_rule<Term, Scale>& rule, int radius) {
  return {rule.period, rule.tolerance, rule.kind, rule.is_relative,
          is_residual<Term> || is_residual<Scale> ? radius : 0};
}

inline no_functor checking_once(no_functor none) { return none; }

/// The rule with a check only at the end of a launch.
template <class Term, class Scale>
stop_rule<Term, Scale> checking_once(stop_rule<Term, Scale> rule) {
  rule.period = ~0U;
  return rule;
}

// These three have lambdas that take kernels' addresses, so they are `static` for the reason that
// core/attributes.cuh gives.

template <class Program>
static split_slab* make_slab(const Program& program, MPI_Comm communicator,
                             const typename Program::given_fields& cells,
                             const typename Program::given_boundaries& sides, cudaStream_t stream,
                             const allocator_ref& allocator) {
  slab_arguments given = mpi::collectively(communicator, [&] {
    fingerprint fixed;
    detail::for_each_member(program.fixed(), [&](const auto& plane) {
      for (const auto& value : plane.on) fixed.add_if_number(value);
    });
    return slab_arguments{program.traits(), program.planes_of(cells),
                          kinds_of(sides, Program::described::rank), fixed.value(), allocator};
  });
  return new split_slab(communicator, std::move(given), stream);
}

template <class Program, class Stop, class Steps, class Extras, int... Ks>
static stencil_outcome run_on_slab(const Program& program, split_slab& slab, const Stop& stop,
                                   Steps steps, cudaStream_t stream, const Extras& extras,
                                   cuda::std::integer_sequence<int, Ks...> /*monitors*/) {
  using described = typename Program::described;
  run_request request{};
  [[maybe_unused]] const auto monitors = mpi::collectively(slab.ranks(), [&] {
    slab.move_to(stream);
    monitored_run run = extras.describe(steps, slab);
    request = {run.first_step,
               run.steps,
               criterion_of(stop, described::radius),
               Program::check_stop(stop, run.domain),
               {detail::erase_monitor(extras.all.template get<Ks>())...}};
    return tuple<decltype(monitor_for<described>(extras.all.template get<Ks>(), run))...>{
        {monitor_for<described>(extras.all.template get<Ks>(), run)}...};
  });
  agree_on_run(slab, request, stream);

  const auto work_for = [&](slab_part part, const auto& rule) {
    auto made =
        program.work_for(stream, detail::checking_once(rule),
                         restricted<described::rank>(monitors.template get<Ks>(),
                                                     slab.points_of(Ks), slab.layout(), part)...);
    made.work.layers = slab.layout().map(part);
    return made;
  };
  using plain = decltype(work_for(interior_part, no_functor{}));
  using checked = decltype(work_for(interior_part, stop));
  auto all = mpi::collectively(slab.ranks(), [&] {
    return tuple<plain, checked, plain, checked>{{work_for(interior_part, no_functor{})},
                                                 {work_for(interior_part, stop)},
                                                 {work_for(edge_part, no_functor{})},
                                                 {work_for(edge_part, stop)}};
  });
  const part_work work[] = {{all.template at<0>().ref(), all.template at<1>().ref()},
                            {all.template at<2>().ref(), all.template at<3>().ref()}};
  return slab_run(slab, request, work, stream).run();
}

template <class Program>
static void tune_slab(const Program& program, split_slab& slab, cudaStream_t stream) {
  const auto tune = [&](slab_part part) {
    mpi::collectively(slab.ranks(), [&] {
      slab.move_to(stream);
      if (!slab.layout().has(part)) return;
      if (part == edge_part) slab.edges()->arrays.fill_from_slab(stream);
      auto made = program.work_for(stream, no_functor{});
      made.work.layers = slab.layout().map(part);
      slab.engine(part).tune(made.ref(), stream);
    });
  };
  tune(interior_part);
  slab.follow_plan();
  tune(edge_part);
}

/// `Program` is a `stencil_program`. Every call that is not `const` is collective. So is the
/// destructor, which frees a communicator.
template <class Program>
class basic_mpi_stencil {
 public:
  /// Takes `steps` steps, and blocks until the slabs hold the result and all ranks have all traces.
  /// `extras` are those of `onchip::stencil::run`, with global positions.
  template <class Steps, class... Extras>
  __forceinline__ void run(Steps steps, stream_ref stream, const Extras&... extras) {
    start_run(no_functor{}, steps, stream, extras...);
  }

  /// Like `run`, but all ranks stop once the whole field has `converged`.
  template <class Steps, class Measure, class Scale, class... Extras>
  __forceinline__ void run_until(Steps max_steps, stream_ref stream,
                                 const convergence<Measure, Scale>& goal, const Extras&... extras) {
    start_run(goal.rule(), max_steps, stream, extras...);
  }

  /// How the last run ended, which is the same on all ranks. It has no stream to wait for.
  // NOLINTNEXTLINE(modernize-use-nodiscard): a program for one GPU calls it only to wait
  stencil_outcome check(stream_ref /*stream*/ = nullptr) const { return outcome_; }

  /// The global position of the slab's first row or, in a volume, of its first slice.
  [[nodiscard]] int offset() const { return slab().layout().own.begin; }

  /// Whether messages go straight from device memory, and not through pinned memory.
  [[nodiscard]] bool is_cuda_aware() const { return slab().is_cuda_aware(); }

  [[nodiscard]] int steps_per_trade() const { return slab().steps_per_trade(); }

  /// Throws, and changes nothing, if some slab is thinner than that many steps reach.
  template <class Steps>
  void set_steps_per_trade(Steps steps) {
    split_slab& own = slab_for(collective_call::set_steps_per_trade);
    own.set_steps_per_trade(static_cast<int>(mpi::collectively(own.ranks(), [&] {
      return checked_size(steps, 1, max_steps_per_trade, "the number of steps between trades");
    })));
  }

  /// The plan of this rank's slab. Ranks may have different ones.
  [[nodiscard]] const stencil_plan& plan() const { return slab().engine(interior_part).plan(); }

  void set_plan(const stencil_plan& plan) { slab_for(collective_call::set_plan).set_plan(plan); }

  void set_plan(stencil_method method) { slab_for(collective_call::set_plan).set_plan(method); }

  __forceinline__ const stencil_plan& tune(stream_ref stream) {
    tune_slab(program_, slab_for(collective_call::tune), stream);
    return plan();
  }

  /// Limits how long a block waits for another. It does not limit a wait for a message.
  void set_timeout(double seconds) { slab_for(collective_call::set_timeout).set_timeout(seconds); }

 protected:
  template <class... Phases>
  __forceinline__ basic_mpi_stencil(const allocator_ref& allocator, MPI_Comm communicator,
                                    const typename Program::given_fields& cells,
                                    const typename Program::given_boundaries& sides,
                                    cudaStream_t stream, const Phases&... phases)
      : program_(sides, phases...),
        slab_(make_slab(program_, communicator, cells, sides, stream, allocator)) {}

 private:
  [[nodiscard]] split_slab& slab() const {
    if (slab_.get() == nullptr) throw error(cudaErrorInvalidValue, "the stencil was moved from");
    return *slab_.get();
  }

  [[nodiscard]] split_slab& slab_for(collective_call call) const {
    require_same_call(slab().ranks(), call);
    return slab();
  }

  template <class Stop, class Steps, class... Extras>
  __forceinline__ void start_run(const Stop& stop, Steps steps, cudaStream_t stream,
                                 const Extras&... extras) {
    using given = run_extras<Extras...>;
    if constexpr (given::is_valid) {
      outcome_ = {};
      outcome_ = run_on_slab(program_, slab_for(collective_call::run), stop, steps, stream,
                             given{{{extras}...}}, indices<given::monitors>{});
    }
  }

  Program program_;
  owning_ptr<split_slab> slab_;
  stencil_outcome outcome_{};
};

}  // namespace onchip::detail
