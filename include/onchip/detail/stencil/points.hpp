// Sources and receivers at lists of points.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/stencil/monitored_run.hpp>
#include <onchip/detail/stencil/monitors.cuh>
#include <onchip/detail/stencil/point_table.hpp>
#include <type_traits>
#include <vector>

namespace onchip {
namespace detail {

/// An element of a braced list of points. As an `int3`, `{x, y}` would be a point too.
struct given_point {
  given_point(int x, int y) : cell{x, y, 0}, rank(2) {}
  given_point(int x, int y, int z) : cell{x, y, z}, rank(3) {}
  given_point(int2 point) : given_point(point.x, point.y) {}
  given_point(int3 point) : given_point(point.x, point.y, point.z) {}

  int3 cell;
  int rank;
};

template <class Point>
std::vector<Point> on_host(const input_values<Point>& cells) {
  std::vector<Point> copy(cells.size());
  cells.copy_to_host(copy.data());
  return copy;
}

}  // namespace detail

/// Owns a list of cells in device memory, sorted so that a thread finds its own quickly. It must
/// outlive the runs and the graphs that use it.
class points {
 public:
  /// Each of `cells` is `{x, y}`, or `{x, y, z}` for a volume. Blocks until they are uploaded. It
  /// leaves an empty list and bad coordinates to the run, so that across MPI ranks all throw.
  points(std::initializer_list<detail::given_point> cells, stream_ref stream,
         const allocator_ref& allocator = {})
      : points(listed{}, cells, stream, allocator) {}
  points(detail::input_values<int2> cells, stream_ref stream, const allocator_ref& allocator = {})
      : points(listed{}, detail::on_host(cells), stream, allocator) {}
  points(detail::input_values<int3> cells, stream_ref stream, const allocator_ref& allocator = {})
      : points(listed{}, detail::on_host(cells), stream, allocator) {}

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(cells_.size()); }

  /// The points on the host, in the order given.
  [[nodiscard]] const std::vector<detail::listed_point>& cells() const { return cells_; }

  /// Throws unless all points lie within a plane, and `samples` has a column for each.
  [[nodiscard]] const detail::point_list& checked_list(const detail::plane_view& plane,
                                                       const detail::plane_view& samples) const {
    if (!table_.has_memory()) throw error(cudaErrorInvalidValue, "the points were moved from");
    detail::checked_size(size(), 1, max_count, "the number of points");
    if (has_two_ranks_) {
      throw error(cudaErrorInvalidValue, "some points have two coordinates, and others three");
    }
    if (rank_ != plane.rank) {
      throw error(cudaErrorInvalidValue,
                  detail::text("the points have ", rank_, " coordinates, but their field has ",
                               plane.rank, " dimensions"));
    }
    for (const int3 far : {rightmost_, lowest_, deepest_}) {
      if (is_before(far.x, plane.width) && is_before(far.y, plane.height) &&
          is_before(far.z, plane.depth))
        continue;
      throw error(cudaErrorInvalidValue,
                  detail::text("the point ", detail::point_text(rank_, far),
                               " is outside its field of ", plane.size(), " cells"));
    }
    if (static_cast<unsigned>(samples.width) != size()) {
      throw error(cudaErrorInvalidValue,
                  detail::text("there are ", size(), " points, but their samples are ",
                               samples.width, " x ", samples.height,
                               ". Give them a column for each point, and a row for each step"));
    }
    return table_.list();
  }

 private:
  static constexpr unsigned max_count = 1U << 30;

  /// A negative coordinate comes after all others.
  static bool is_before(int a, int b) {
    return static_cast<unsigned>(a) < static_cast<unsigned>(b);
  }

  struct listed {};

  template <class List>
  points(listed /*tag*/, const List& cells, cudaStream_t stream, const allocator_ref& allocator) {
    detail::checked_size(cells.size(), 0, max_count, "the number of points");
    for (const detail::given_point point : cells) {
      const auto [cell, rank] = point;
      if (cells_.empty()) rank_ = rank;
      has_two_ranks_ = has_two_ranks_ || rank != rank_;
      if (!is_before(cell.x, rightmost_.x)) rightmost_ = cell;
      if (!is_before(cell.y, lowest_.y)) lowest_ = cell;
      if (!is_before(cell.z, deepest_.z)) deepest_ = cell;
      cells_.push_back({cell.x, cell.y, cell.z, static_cast<int>(cells_.size())});
    }
    const bool has_rows = is_before(lowest_.y, field<char>::max_size);
    table_ = detail::point_table(has_rows ? cells_ : decltype(cells_){}, stream, allocator);
  }

  std::vector<detail::listed_point> cells_;
  detail::point_table table_;
  int rank_ = 0;
  bool has_two_ranks_ = false;
  int3 rightmost_{};
  int3 lowest_{};
  int3 deepest_{};
};

namespace detail {

inline constexpr int no_plane = -1;

}  // namespace detail

/// What `inject` returns for a const `Sample`, and what `record` returns otherwise.
template <int Field, int Plane, class Sample>
struct sampled_points {
  const points* at;
  field<Sample> samples;
};

/// A source for `stencil::run`. After each step it adds `signals` at (point, step) to that point's
/// cell of a field. Past the last row of `signals` it adds nothing.
template <int Field = 0, int Plane = detail::no_plane, class T>
[[nodiscard]] sampled_points<Field, Plane, const T> inject(const points& at,
                                                           const field<T>& signals) {
  return {&at, signals};
}

/// A receiver for `stencil::run`. After each step and its sources, it copies each point's cell of a
/// field to `traces` at (point, step).
template <int Field = 0, int Plane = detail::no_plane, class T>
[[nodiscard]] sampled_points<Field, Plane, T> record(const points& at, const field<T>& traces) {
  static_assert(!std::is_const_v<T>, "onchip: record writes its traces, so they cannot be const");
  return {&at, traces};
}

// The result refers to the points, so they cannot be a temporary.
template <int Field = 0, int Plane = detail::no_plane, class T>
void inject(const points&&, const field<T>&) = delete;
template <int Field = 0, int Plane = detail::no_plane, class T>
void record(const points&&, const field<T>&) = delete;

namespace detail {

template <int Field, int Plane, class Sample>
inline constexpr bool is_monitor<sampled_points<Field, Plane, Sample>> = true;

inline void check_samples(const plane_view& samples, bool are_written, monitored_run& run) {
  const auto check_apart = [&](const std::vector<plane_view>& others, const char* what) {
    for (const plane_view& other : others) {
      if (!other.overlaps(samples)) continue;
      throw error(cudaErrorInvalidValue, text(are_written ? "traces" : "signals", " overlap ", what,
                                              ". Give them memory of their own"));
    }
  };
  check_apart(run.planes, "a field");
  check_apart(run.traces, "a receiver's traces");
  if (are_written) check_apart(run.signals, "a source's signals");
  (are_written ? run.traces : run.signals).push_back(samples);
  const unsigned end = run.first_step + run.steps;
  const auto rows = static_cast<unsigned>(samples.height);
  if (are_written && run.steps != 0 && end > rows) {
    throw error(cudaErrorInvalidValue,
                text("the traces have ", samples.height, " rows, but the run goes up to step ",
                     end - 1, ". Give them a row for each step, from step 0"));
  }
}

/// The plane that a source or a receiver names, or `no_plane` after a static_assert has failed.
template <class Stencil, int Field, int Plane, class Sample>
constexpr int sampled_plane() {
  using fields = typename Stencil::fields;
  constexpr bool has_field = 0 <= Field && Field < fields::size;
  constexpr int count = has_field ? fields::first_plane(Field + 1) - fields::first_plane(Field) : 0;
  constexpr bool is_named = Plane == no_plane ? count == 1 : 0 <= Plane && Plane < count;
  static_assert(has_field, "onchip: the stencil has no such field");
  static_assert(is_named || !has_field,
                "onchip: inject<Field, Plane> and record<Field, Plane> must name one of the "
                "field's planes, from 0");
  if constexpr (is_named) {
    constexpr int plane = fields::first_plane(Field) + max_of(Plane, 0);
    constexpr bool matches =
        std::is_same_v<std::remove_const_t<Sample>, typename Stencil::template cell<plane>>;
    static_assert(matches, "onchip: signals and traces have the type of their field's cells");
    static_assert(!std::is_const_v<Sample> || has_plane(Stencil::written, plane),
                  "onchip: a source adds to a field that some phase writes");
    return matches ? plane : no_plane;
  } else {
    return no_plane;
  }
}

/// Takes the place of a monitor after a static_assert has failed, to add no further errors.
struct invalid_observer {
  template <class... Ts>
  __device__ void operator()(const Ts&... /*given*/) const {}
};

template <class Stencil, int Field, int Plane, class Sample>
auto monitor_for([[maybe_unused]] const sampled_points<Field, Plane, Sample>& given,
                 [[maybe_unused]] monitored_run& run) {
  constexpr int plane = sampled_plane<Stencil, Field, Plane, Sample>();
  if constexpr (plane == no_plane) {
    return observer_monitor<invalid_observer>{};
  } else {
    using cell = std::remove_const_t<Sample>;
    constexpr bool is_source = std::is_const_v<Sample>;
    const plane_view samples = detail::view_of(given.samples);
    samples.check();
    const point_list& list = given.at->checked_list(run.whole(plane), samples);
    check_samples(samples, !is_source, run);
    return std::conditional_t<is_source, source_monitor<plane, cell>,
                              receiver_monitor<plane, cell>>{{list, given.samples}};
  }
}

}  // namespace detail
}  // namespace onchip
