// Misuses of stencils.
#include "support.cuh"

struct keep_cell {
  template <class T>
  __device__ T operator()(onchip::neighbourhood<T> u) const {
    return u(0, 0);
  }
};

struct float_cell {
  __device__ float operator()(onchip::neighbourhood<float> u) const { return u(0, 0); }
};

struct scale_cell {
  __device__ float operator()(onchip::neighbourhood<float> u, float k) const { return k * u(0, 0); }
};

template <class... Parameters>
struct observer_of {
  __device__ void operator()(Parameters... /*parameters*/) const {}
};

template <class T, class... Parameters>
void observe_with(T* cells) {
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, onchip::boundary::fixed, nullptr,
                  keep_cell{})
      .run(1, nullptr, onchip::observe(observer_of<Parameters...>{}));
}

void misuse_a_stencil([[maybe_unused]] float* cells, [[maybe_unused]] int* counts,
                      [[maybe_unused]] const onchip::table<float>& table) {
  [[maybe_unused]] const auto fixed = onchip::boundary::fixed;
  static_assert(
      onchip::detail::observes_in_order<2, float, observer_of<long, long, int, const double&>>());
#ifdef BARE_PITCH  // pitch_bytes.*pitch_cells
  onchip::field(cells, 9, 9, 16);
#endif
#ifdef UNPLACED_TABLE_IN_A_STENCIL  // say where the table lives
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{}, table)
      .run(1, nullptr);
#endif
#ifdef RESIDUAL_WITHOUT_THE_ARGUMENTS  // too few parameters or too many
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, scale_cell{}, 0.5F)
      .run_until(1, nullptr, onchip::converged(onchip::residual(float_cell{}), 0));
#endif
#ifdef UPDATE_WITHOUT_ITS_ARGUMENT  // too few parameters or too many
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, scale_cell{})
      .run(1, nullptr);
#endif
#ifdef OBSERVER_WITH_THE_CELL_FIRST  // in that order
  observe_with<float, float, int, int, unsigned>(cells);
#endif
#ifdef OBSERVER_WITH_THE_STEP_FIRST  // in that order
  observe_with<float, unsigned, int, int, float>(cells);
#endif
#ifdef OBSERVER_WITH_THE_STEP_LAST  // in that order
  observe_with<int, int, int, int, unsigned>(counts);
#endif
#ifdef STENCIL_OF_RADIUS_17  // radius is from 0 to 16
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<17>, fixed, nullptr, keep_cell{});
#endif
#ifdef VOLUME_OF_VOID  // cast a void
  onchip::volume(static_cast<void*>(cells), 9, 9, 9);
#endif
#ifdef WIDE_BOX_IN_A_VOLUME  // radius of at most 4
  onchip::stencil(onchip::volume(cells, 9, 9, 9), onchip::box<5>, fixed, nullptr, keep_cell{});
#endif
#ifdef FIELD_BESIDE_A_VOLUME  // all fields, or all volumes
  onchip::stencil(onchip::volume(cells, 9, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{},
                  onchip::field(cells, 9, 9));
#endif
#ifdef OBSERVER_OF_A_VOLUME_WITHOUT_Z  // takes x, y, z, the step
  onchip::stencil(onchip::volume(cells, 9, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{})
      .run(1, nullptr, onchip::observe(observer_of<int, int, unsigned, float>{}));
#endif
#ifdef STENCIL_ON_CONST_CELLS  // it cannot be const
  onchip::stencil(onchip::field<const float>(cells, 9, 9), onchip::star<1>, fixed, nullptr,
                  keep_cell{});
#endif
#ifdef STENCIL_ON_STRINGS  // a cell must be trivially copyable
  onchip::stencil(onchip::field(reinterpret_cast<std::string*>(cells), 9, 9), onchip::star<1>,
                  fixed, nullptr, keep_cell{});
#endif
#ifdef MEASURE_OF_ONE_CELL  // takes a cell before and after a step
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{})
      .run_until(1, nullptr, onchip::converged(keep_cell{}, 0));
#endif
#ifdef OBSERVER_OF_ONE_CELL  // takes x, y, the step and the cell
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{})
      .run(1, nullptr, onchip::observe(keep_cell{}));
#endif
#ifdef OBSERVER_WITHOUT_OBSERVE  // then onchip::observe
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{})
      .run(1, nullptr, ignore{});
#endif
#ifdef UPDATE_LACKS_AN_ARGUMENT  // and then the stencil's arguments
  onchip::stencil(onchip::field(cells, 9, 9), onchip::star<1>, fixed, nullptr, keep_cell{}, 5)
      .run(1, nullptr);
#endif
}

struct add_cells {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct sum_of_all {
  __device__ float operator()(float a, float b, float c, float d) const { return a + b + c + d; }
};

struct keep_double {
  __device__ double operator()(double cell) const { return cell; }
};

struct keep_as_floats {
  __device__ float2 operator()(float a, int b) const { return {a, static_cast<float>(b)}; }
};

struct keep_planes {
  __device__ auto operator()(const cuda::std::array<float, 2>& cell) const { return cell; }
};

struct swap_cells {
  __device__ float2 operator()(float a, float b) const { return {b, a}; }
};

struct subtract_doubles {
  __device__ double operator()(double before, double after) const { return after - before; }
};

void misuse_phases([[maybe_unused]] onchip::field<float> a, [[maybe_unused]] onchip::field<int> b,
                   [[maybe_unused]] onchip::field<double> c,
                   [[maybe_unused]] const onchip::points& points) {
  [[maybe_unused]] const auto with = [=](const auto&... phases) {
    return onchip::stencil(onchip::fields(a, a), onchip::boundary::fixed, nullptr, phases...);
  };
  [[maybe_unused]] const auto add = onchip::phase(onchip::writes<0>, onchip::star<0>, add_cells{});
#ifdef PHASE_WRITES_A_MISSING_FIELD  // writes lists fields by their positions
  with(onchip::phase(onchip::writes<2>, onchip::star<0>, add_cells{}));
#endif
#ifdef PHASE_WRITES_A_FIELD_TWICE  // each once
  with(onchip::phase(onchip::writes<1, 1>, onchip::star<0>, swap_cells{}));
#endif
#ifdef PHASE_RETURNS_MORE_THAN_IT_WRITES  // returns the new cell of each field that it writes
  with(onchip::phase(onchip::writes<0>, onchip::star<0>, swap_cells{})).run(1, nullptr);
#endif
#ifdef TOO_FEW_SHAPES  // a shape for each field
  with(onchip::phase(onchip::writes<0>, onchip::shapes(onchip::star<1>), add_cells{}));
#endif
#ifdef SIGNALS_OF_ANOTHER_TYPE  // have the type of their field's cells
  with(add).run(1, nullptr, onchip::inject<0>(points, b));
#endif
#ifdef SOURCE_IN_A_CONSTANT_FIELD  // a field that some phase writes
  with(add).run(1, nullptr, onchip::inject<1>(points, a));
#endif
#ifdef MEASURE_OF_A_NARROWER_TYPE  // a measure takes cells in their own type
  onchip::stencil(c, onchip::star<0>, onchip::boundary::fixed, nullptr, keep_double{})
      .run_until(1, nullptr, onchip::converged(add_cells{}, 0));
#endif
#ifdef POINTWISE_FIELD_OF_A_WIDER_TYPE  // in the field's own type
  onchip::stencil(a, onchip::star<0>, onchip::boundary::fixed, nullptr, add_cells{},
                  onchip::pointwise(c))
      .run(1, nullptr);
#endif
#ifdef RESULTS_IN_ANOTHER_ORDER  // returns each cell in its field's type
  onchip::stencil(onchip::fields(a, b), onchip::star<0>, onchip::boundary::fixed, nullptr,
                  keep_as_floats{})
      .run(1, nullptr);
#endif
#ifdef ONE_RESULT_FOR_TWO_FIELDS  // returns a struct with a cell for each
  with(onchip::phase(onchip::writes<0, 1>, onchip::star<0>, add_cells{})).run(1, nullptr);
#endif
#ifdef SHAPE_AND_PHASES  // each phase has its own shape
  onchip::stencil(onchip::fields(a, a), onchip::star<1>, onchip::boundary::fixed, nullptr, add);
#endif
#ifdef REPEAT_IN_A_REPEAT  // no other repeat
  with(onchip::repeat(2, add, onchip::repeat(3, add))).check();
#endif
#ifdef REPEAT_OF_A_FUNCTOR  // A repeat takes a count, and then phases
  with(add, onchip::repeat(2, add_cells{}));
#endif
#ifdef MEASURE_OF_A_REPEAT  // or phases repeat.*residual
  onchip::stencil(c, onchip::boundary::fixed, nullptr,
                  onchip::repeat(2, onchip::phase(onchip::writes<0>, onchip::star<0>, keep_cell{})))
      .run_until(1, nullptr, onchip::converged(subtract_doubles{}, 0));
#endif
#ifdef RESIDUAL_RELATIVE_TO_A_MEASURE  // relative to another one
  (void)onchip::converged(onchip::residual(add_cells{}), 0).relative_to(add_cells{});
#endif
#ifdef SOURCE_WITHOUT_ITS_PLANE  // must name one of the field's planes
  onchip::stencil(onchip::planes<2>(a), onchip::star<0>, onchip::boundary::fixed, nullptr,
                  keep_planes{})
      .run(1, nullptr, onchip::inject<0>(points, a));
#endif
#ifdef STENCIL_WITH_A_PER_BLOCK_TABLE  // cannot take a per_block table
  const onchip::table_view<float, 8> tables(a.data());
  with(onchip::phase(onchip::writes<0>, onchip::star<0>, add_cells{},
                     tables.per_block<4>().in<onchip::place::shared>()));
#endif
#ifdef STENCIL_WITH_COUNTERS  // cannot take counters
  with(onchip::phase(onchip::writes<0>, onchip::star<0>, add_cells{},
                     onchip::counters_view(a.data(), 1).in<onchip::place::global>()));
#endif
#ifdef MEASURE_OF_A_FIELD_WRITTEN_TWICE  // Use an onchip::residual
  with(add, add).run_until(1, nullptr, onchip::converged(sum_of_all{}, 0));
#endif
}
