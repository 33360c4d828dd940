// A rank's slab with an engine for each of its parts, and the depth of ghosts on which all ranks
// agree. The constructor and every call that changes something are collective.
#pragma once

#include <cstddef>
#include <onchip/detail/core/owning_ptr.hpp>
#include <onchip/detail/mpi/edge_arrays.hpp>
#include <onchip/detail/mpi/slab_arguments.hpp>
#include <onchip/detail/mpi/slab_monitors.hpp>
#include <utility>
#include <vector>

namespace onchip::detail {

/// All that depends on the depth of the ghosts.
struct slab_edges {
  slab_edges(MPI_Comm ranks, const slab_arguments& given, const slab_layout& slab,
             bool is_cuda_aware, cudaStream_t stream)
      : arrays(slab, given.planes, given.traits.layout->written(), stream, given.allocator),
        engine(given.engine_on(arrays.views(), stream)),
        exchange(ranks, is_cuda_aware, arrays.halo_bytes(), stream) {}

  edge_arrays arrays;
  stencil_engine engine;
  halo_exchange exchange;
};

class split_slab {
 public:
  split_slab(MPI_Comm communicator, slab_arguments given, cudaStream_t stream)
      : ranks_(communicator),
        given_(std::move(given)),
        interior_(mpi::collectively(ranks_,
                                    [&] {
                                      refuse_capture(stream);
                                      return given_.engine_on(given_.planes, stream);
                                    })),
        is_cuda_aware_(least_of_ranks(ranks_, says_cuda_aware() ? 1 : 0) != 0) {
    given_.require_same_on(ranks_);
    locate();
    set_ghosts(0, 0);
  }

  [[nodiscard]] MPI_Comm ranks() const { return ranks_; }
  [[nodiscard]] int dimensions() const { return given_.dimensions(); }
  [[nodiscard]] const slab_layout& layout() const { return layout_; }
  [[nodiscard]] bool is_cuda_aware() const { return is_cuda_aware_; }
  [[nodiscard]] int steps_per_trade() const { return steps_per_trade_; }

  /// Null if the slab has no cut, or no step reaches across one.
  [[nodiscard]] slab_edges* edges() const { return edges_.get(); }
  [[nodiscard]] stencil_engine& engine(slab_part part) {
    return part == interior_part ? interior_ : edges_->engine;
  }

  /// The ghost layers that so many steps need.
  [[nodiscard]] int depth_for(unsigned steps) const {
    return given_.reach() == 0 ? margin_ : static_cast<int>(steps) * given_.reach() + margin_;
  }

  /// What the monitors of a run are checked against.
  [[nodiscard]] monitored_run describe_run(unsigned first, unsigned steps, bool is_numbered) const {
    return {given_.planes, domain_, first, steps, is_numbered, layout_.total - layout_.own.size()};
  }

  /// Orders `stream` after the earlier work, and leaves nothing that refers to an earlier stream.
  /// Not collective.
  void move_to(cudaStream_t stream) {
    refuse_capture(stream);
    (void)interior_.memory().start(stream);
    for (slab_points& one : points_) one.set_stream(stream);
    if (edges() == nullptr) return;
    (void)edges_->engine.memory().start(stream);
    edges_->arrays.set_stream(stream);
  }

  void set_steps_per_trade(int steps) {
    require_agreement(ranks_, {{"the steps between trades", steps, true}});
    set_ghosts(steps, margin_);
  }

  /// A residual reads that many layers further after the last step.
  void require_margin(int layers) {
    if (layers > margin_) set_ghosts(chosen_steps_, layers);
  }

  /// The edges have their own size, so they take only a method.
  void set_plan(stencil_method method) {
    mpi::collectively(ranks_, [&] {
      interior_.set_plan(method);
      method_ = method;
      if (edges() != nullptr) apply_method(*edges());
    });
    follow_plan();
  }

  void set_plan(const stencil_plan& plan) {
    mpi::collectively(ranks_, [&] { interior_.set_plan(plan); });
    follow_plan();
  }

  /// Picks the default steps between trades again, since they depend on the interior's rounds.
  void follow_plan() { set_ghosts(chosen_steps_, margin_); }

  void set_timeout(double seconds) {
    mpi::collectively(ranks_, [&] { interior_.memory().set_timeout(seconds); });
    timeout_ = seconds;
    if (edges() != nullptr) edges_->engine.memory().set_timeout(seconds);
  }

  /// Not collective.
  void update_points(const std::vector<global_monitor>& monitors, cudaStream_t stream) {
    points_.resize(max_of(points_.size(), monitors.size()));
    for (std::size_t k = 0; k < monitors.size(); ++k) {
      if (monitors[k].at == nullptr) continue;
      points_[k].update(monitors[k], layout_, dimensions(), stream, given_.allocator);
    }
  }

  [[nodiscard]] const slab_points& points_of(std::size_t monitor) const { return points_[monitor]; }

 private:
  static void refuse_capture(cudaStream_t stream) {
    if (capture_id(stream) == 0) return;
    throw refusal(cudaErrorStreamCaptureUnsupported,
                  "a stencil across ranks waits for messages, so it cannot be captured");
  }

  /// Finds the slab's place from the sizes of all.
  void locate() {
    domain_ = interior_.memory().domain();
    int& layers = dimensions() == 3 ? domain_.depth : domain_.height;
    const int own = layers;
    long long end = own;
    long long total = own;
    check_mpi(MPI_Scan(MPI_IN_PLACE, &end, 1, MPI_LONG_LONG, MPI_SUM, ranks_));
    all_reduce(ranks_, &total, 1, MPI_LONG_LONG, MPI_SUM);
    layers = static_cast<int>(
        checked_size(total, 1, field<char>::max_size, "the sum of the slabs' thicknesses"));
    layout_ = {{static_cast<int>(end) - own, static_cast<int>(end)},
               layers,
               given_.sides[given_.low_side()] == boundary::periodic};
    mpi::collectively(ranks_, [&] {
      if (given_.thickness() == own || !layout_.is_cut(1)) return;
      throw error(cudaErrorInvalidValue,
                  "the arrays of a slab differ in thickness. Only those of the last rank may, and "
                  "only if that axis is not periodic");
    });
  }

  /// An even number of rounds ends in the user's arrays.
  [[nodiscard]] int best_steps() const {
    if (given_.reach() == 0) return max_steps_per_trade;
    const stencil_plan& plan = interior_.plan();
    const int layers = layout_.own.size();
    // The rounds of a field shorten to fit a run, but those of a volume lose their speed.
    const int longest =
        dimensions() == 3 ? plan.steps_per_round : max_of(layers / (16 * given_.reach()), 1);
    const auto substeps = static_cast<int>(given_.traits.schedule.substeps);
    const int round = plan.method == stencil_method::streamed
                          ? min_of(ceil_div(plan.steps_per_round, substeps), longest)
                          : 1;
    const double step = substeps * plan_time(interior_.gpu(), interior_.problem(), plan);
    return best_steps_per_trade(step, layers, given_.reach(), 2 * round);
  }

  void apply_method(slab_edges& made) const {
    try {
      made.engine.set_plan(method_);
    } catch (const refusal&) {
      made.engine.set_plan(stencil_method::automatic);
    }
  }

  void replace_edges(int depth) {
    slab_layout layout = layout_;
    layout.ghost = depth;
    edges_ = mpi::collectively(ranks_, [&] {
      if (!layout.has(edge_part)) return owning_ptr<slab_edges>(nullptr);
      owning_ptr<slab_edges> made(
          new slab_edges(ranks_, given_, layout, is_cuda_aware_, interior_.memory().stream()));
      if (method_ != stencil_method::automatic) apply_method(*made.get());
      if (timeout_ != 0) made->engine.memory().set_timeout(timeout_);
      return made;
    });
    points_.clear();
    layout_ = layout;
  }

  /// `chosen` is the user's steps between trades, or 0. After an error nothing has changed.
  void set_ghosts(int chosen, int margin) {
    const int own_steps = mpi::collectively(ranks_, [&] {
      const int most = given_.checked_steps_per_trade(layout_, max_of(chosen, 1), margin);
      return chosen != 0 ? chosen : min_of(best_steps(), most);
    });
    const int steps = least_of_ranks(ranks_, own_steps);
    // Only a slab with no cut can have steps that reach further than any field is long.
    const auto depth = static_cast<int>(
        min_of<long long>(1LL * steps * given_.reach() + margin, field<char>::max_size));
    if (depth != layout_.ghost) replace_edges(depth);
    steps_per_trade_ = steps;
    chosen_steps_ = chosen;
    margin_ = margin;
  }

  private_communicator ranks_;
  slab_arguments given_;
  stencil_engine interior_;
  bool is_cuda_aware_;
  run_setup domain_{};  // of all ranks together
  slab_layout layout_{};
  owning_ptr<slab_edges> edges_{nullptr};
  std::vector<slab_points> points_;  // for each monitor of the last run
  int steps_per_trade_ = 0;
  int chosen_steps_ = 0;
  int margin_ = 0;
  stencil_method method_ = stencil_method::automatic;
  double timeout_ = 0;
};

}  // namespace onchip::detail
