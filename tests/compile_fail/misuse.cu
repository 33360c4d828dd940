// Code that must not compile. Each `#ifdef` is a case, and its comment is a regular expression for
// the one error that it must give. With none of them defined, the file must compile.
#include <array>
#include <onchip/onchip.cuh>
#include <string>
#include <vector>

namespace place = onchip::place;  // NOLINT(misc-unused-alias-decls): the cases use it

struct ignore {
  template <class... Arguments>
  __device__ void operator()(Arguments... /*arguments*/) const {}
};

struct without_context {
  __device__ void operator()(cuda::std::span<float> /*tile*/) const {}
};

struct collective_misuse {
  __device__ void operator()([[maybe_unused]] onchip::grid& grid,
                             [[maybe_unused]] cuda::std::span<float> tile) const {
#ifdef ONE_SIDE_TWICE  // each for another side
    const auto west = onchip::trade<onchip::side::west>(tile, tile);
    grid.exchange(west, west);
#endif
#ifdef TRADE_OF_TWO_TYPES  // two spans of one type
    (void)onchip::trade<onchip::side::west>(cuda::std::span<int>(), tile);
#endif
#ifdef REDUCE_TOO_MUCH  // at most 64 bytes
    (void)grid.sum(1., 2., 3., 4., 5., 6., 7., 8., 9.);
#endif
#ifdef SUM_OF_FLAGS  // a bool cannot count
    (void)grid.sum(tile[0] > 0);
#endif
#ifdef COPY_A_GRID  // deleted function
    const onchip::grid copy = grid;
#endif
  }
};

void misuse_chains(onchip::state<float>& tiles) {
  onchip::chain(tiles, nullptr, collective_misuse{});
#ifdef STAGE_WITHOUT_CONTEXT  // a stage takes an onchip::block& or onchip::grid&
  onchip::chain(tiles, nullptr, without_context{});
#endif
#ifdef ARGUMENT_AS_STAGE  // Give it arguments with onchip::stage
  onchip::chain(tiles, nullptr, ignore{}, 5);
#endif
#ifdef LOOP_WITHOUT_VERDICT  // the last stage of repeat_until must return bool
  onchip::chain(tiles, nullptr, onchip::repeat_until(5, ignore{}));
#endif
#ifdef LOOP_AS_VERDICT  // must end with a stage, not with a loop
  onchip::chain(tiles, nullptr, onchip::repeat_until(5, onchip::repeat(2, ignore{})));
#endif
  onchip::chain(tiles, nullptr, [] __device__(onchip::block&, cuda::std::span<float>) {});
#ifdef LAMBDA_WITH_A_GRID  // an onchip::grid& must be a class
  onchip::chain(tiles, nullptr, [] __device__(onchip::grid&, cuda::std::span<float>) {});
#endif
#ifdef EMPTY_CHAIN  // needs at least one stage
  onchip::chain(tiles, nullptr);
#endif
#ifdef STATE_OF_STRINGS  // must be trivially copyable
  (void)sizeof(onchip::state<std::string>);
#endif
}

struct half_of_the_bounds : ignore {
  static constexpr int min_blocks_per_sm = 2;
};

struct fractional_index {
  template <class Table>
  __device__ void operator()(Table table, float* out) const {
    *out = table[0.5F];
  }
};

struct write_an_entry {
  template <class Table>
  __device__ void operator()(Table table) const {
    table[0] = table[1];
  }
};

__constant__ float symbol[8];
__constant__ const float const_symbol[2] = {1, 2};

__global__ void writes_entries(float* entries) { *entries = 1; }

template <class Placed>
__global__ void reads_at_once(Placed placed, float* out) {
  *out = placed[0];
}

__global__ void plain_kernel() {
#ifdef STAGED_TOO_LARGE  // holds 48 KB.*an onchip::table and placed.load
  {
    __shared__ onchip::staged<float, 12'289> table;
  }
#endif
#ifdef STAGED_WITH_TOO_MANY_COPIES  // or 384 replicated words. Use place::shared or fewer copies
  {
    __shared__ onchip::staged<float, 385, place::replicated<>> table;
  }
#endif
#ifdef STAGED_IN_GLOBAL_MEMORY  // a staged table is in place::shared or place::replicated
  {
    __shared__ onchip::staged<float, 8, place::global> table;
  }
#endif
#ifdef STAGED_FROM_A_SHORT_ARRAY  // the array is shorter than the staged table
  {
    __shared__ onchip::staged<float, 9> table;
    table.load(symbol);
  }
#endif
#ifdef POINTER_TO_REPLICAS  // replicas are no plain array
  {
    __shared__ onchip::staged<float, 8, place::replicated<>> table;
    (void)table.data();
  }
#endif
#ifdef WRITE_A_STAGED_STRUCT  // no operator "=" matches
  {
    __shared__ onchip::staged<float2[2], 8> table;
    table[0][0] = float2{1, 2};
  }
#endif
#ifdef STAGED_FROM_ANOTHER_TYPE  // the values are not of the staged table's type
  {
    __shared__ onchip::staged<int, 8> table;
    table.load(symbol);
  }
#endif
#ifdef ADDRESS_OF_A_ROW  // deleted function
  {
    __shared__ onchip::staged<float[2], 8> table;
    (void)&table[1];
  }
#endif
#ifdef STAGED_BY_VALUE  // deleted function
  {
    __shared__ onchip::staged<float, 8> table;
    ignore{}(table);
  }
#endif
}

void misuse([[maybe_unused]] const onchip::launch_config& config,
            [[maybe_unused]] const onchip::table<float, 5000>& table,
            [[maybe_unused]] const onchip::table<float>& sized_at_run_time,
            [[maybe_unused]] const onchip::table<float, 8192>& large,
            [[maybe_unused]] float* data) {
#ifdef ARRAY_OF_STRINGS  // nothing destroys an array's elements
  onchip::array<std::string>(4);
#endif
#ifdef THREE_COPIES  // replicate 2, 4, 8, 16 or 32 times
  (void)table.in<place::replicated<3>>();
#endif
#ifdef LAUNCH_A_FUNCTION  // launch takes a functor
  onchip::launch(config, &plain_kernel);
#endif
#ifdef MIN_BLOCKS_ALONE  // min_blocks_per_sm needs max_threads_per_block
  onchip::launch(config, half_of_the_bounds{});
#endif
#ifdef TOO_MANY_PARAMETER_BYTES  // the arguments exceed 32,764 bytes
  onchip::launch(config, ignore{}, table.in<place::param>(), table.in<place::param>());
#endif
#ifdef VECTOR_AS_ARGUMENT  // a kernel argument cannot own memory
  onchip::launch(config, ignore{}, std::vector<float>(4));
#endif
#ifdef UNPLACED_TABLE  // say where the table lives
  onchip::launch(config, ignore{}, table);
#endif
#ifdef UNPLACED_VIEW  // say where the table lives
  onchip::launch(config, ignore{}, table.view());
#endif
#ifdef BYTES_BEFORE_THE_STREAM  // launch counts the shared bytes
  onchip::launch({1, 32, 0, table.stream()}, ignore{});
#endif
#ifdef READ_BEFORE_LOAD  // through what placed.load
  reads_at_once<<<1, 1>>>(table.in<place::shared>(), data);
#endif
#ifdef FRACTIONAL_GRID  // a size or a count must be an integer
  onchip::launch({2.5, 32, nullptr}, ignore{});
#endif
#ifdef FRACTIONAL_INDEX  // must have integral
  onchip::launch(config, fractional_index{}, table.in<place::shared>(), data);
#endif
#ifdef WRITE_AN_ENTRY  // must be a modifiable lvalue
  onchip::launch(config, write_an_entry{}, table.in<place::shared>());
#endif
#ifdef WRITE_A_STRUCT  // no operator "=" matches
  onchip::launch(config, write_an_entry{},
                 onchip::table_view<float2, 1>(nullptr).in<place::global>());
#endif
#ifdef TABLE_OF_STRINGS  // entries must be trivially copyable
  onchip::table<std::string>(std::vector<std::string>(4), nullptr);
#endif
#ifdef CONST_ENTRIES  // drop const
  onchip::table_view<const float>(data, 4);
#endif
#ifdef EMPTY_TABLE  // a table has from 1 to
  (void)onchip::table_view<float, 0>(data);
#endif
#ifdef VIEW_WITHOUT_A_SIZE  // give the view a size
  (void)onchip::table_view<float>(data);
#endif
#ifdef PARAM_OF_A_VIEW  // a view has none
  (void)table.view().in<place::param>();
#endif
#ifdef PARAM_WITHOUT_A_STATIC_SIZE  // place::param needs a static size
  (void)sized_at_run_time.in<place::param>();
#endif
#ifdef PARAM_TOO_LARGE  // place::param holds at most 32,764 bytes
  (void)large.in<place::param>();
#endif
#ifdef TEXTURE_OF_A_VIEW  // place::texture needs an owner
  (void)table.view().in<place::texture>();
#endif
#ifdef CONSTANT_WITHOUT_A_SYMBOL  // place::constant needs a __constant__ symbol
  (void)table.in<place::constant>();
#endif
#ifdef CONST_SYMBOL  // it cannot be const or volatile
  (void)onchip::constant_table<const_symbol>(nullptr);
#endif
#ifdef UNPLACED_CONSTANT_TABLE  // say where the table lives
  onchip::launch(config, ignore{}, onchip::constant_table<symbol>(nullptr));
#endif
#ifdef WRITTEN_WITHOUT_A_SIZE  // a function does not say how many entries it writes
  (void)onchip::table<float>([](float*) {}, nullptr);
#endif
#ifdef KERNEL_AS_VALUES  // pass a lambda that launches it
  (void)onchip::table<float, 8>(writes_entries, nullptr);
#endif
#ifdef NO_CANDIDATES  // name at least one placement
  (void)table.among<>();
#endif
#ifdef CANDIDATES_OF_A_TEMPORARY  // deleted function
  (void)table.view().among<place::shared>();
#endif
#ifdef PLACE_A_TEMPORARY  // give the table a name first
  (void)onchip::table<float>({1, 2}, nullptr).in<place::shared>();
#endif
#ifdef VIEW_OF_A_TEMPORARY  // give the table a name first
  (void)onchip::table<float>({1, 2}, nullptr).view();
#endif
#ifdef DATA_OF_A_TEMPORARY  // give the table a name first
  (void)onchip::table<float>({1, 2}, nullptr).data();
#endif
#ifdef CUT_A_TEMPORARY  // give the table a name first
  (void)onchip::table<float>({1, 2}, nullptr).per_block(1);
#endif
#ifdef PLACE_TEMPORARY_CONSTANTS  // give the table a name first
  (void)onchip::constant_table<symbol>(nullptr).in<place::constant>();
#endif
#ifdef TOGETHER_WITH_A_TEMPORARY  // give each a name first
  (void)onchip::together(table, table.view());
#endif
#ifdef TUNE_WITHOUT_A_RESET  // Pass a reset.*onchip::repeatable.*onchip::tuner
  (void)onchip::tune(table, nullptr, [](auto) {});
#endif
#ifdef UNPLACED_TABLE_IN_A_STAGE  // say where the table lives
  onchip::state<> tiles({1, 1, nullptr});
  onchip::chain(tiles, nullptr, onchip::repeat(2, onchip::stage(ignore{}, table)));
#endif
#ifdef COPY_A_TABLE  // deleted function
  const auto copy = table;
#endif
}

struct asked {
  using request = int;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> /*tile*/,
                             const request& /*number*/) const {}
};

struct replies_into_a_copy {
  using reply = int;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> /*tile*/,
                             reply /*number*/) const {}
};

struct returns_its_reply {
  __device__ float operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    return tile[0];
  }
};

struct asked_for_text {
  using request = std::string;
};

void misuse_a_resident(onchip::state<float>& tiles) {
  onchip::resident live(tiles, asked{}, collective_misuse{});
  live.call<asked>(1);
#ifdef CALL_WITHOUT_ITS_REQUEST  // this stage takes a request
  live.call<asked>();
#endif
#ifdef CALL_OF_ANOTHER_STAGE  // a functor that the resident kernel was given exactly once
  live.call<ignore>();
#endif
#ifdef COLLECTIVE_ON_ONE_BLOCK  // runs on all blocks
  live.call_on<collective_misuse>(0);
#endif
#ifdef REQUEST_THAT_OWNS_MEMORY  // a request or reply must be trivially copyable
  onchip::resident(tiles, asked_for_text{});
#endif
#ifdef REPLY_BY_VALUE  // takes its reply by reference
  onchip::resident(tiles, replies_into_a_copy{});
#endif
#ifdef OPTIONS_AFTER_THE_STAGES  // the options go before the stages
  onchip::resident{tiles, asked{}, onchip::resident_options{}};
#endif
#ifdef REPLY_AS_A_RESULT  // name a type reply and write to it
  onchip::resident{tiles, returns_its_reply{}};
#endif
#ifdef REQUEST_IN_A_CHAIN  // Only a resident kernel adds a request
  onchip::chain(tiles, nullptr, asked{});
#endif
#ifdef BLOCK_AS_A_STREAM  // give read a stream
  (void)tiles.read(0);
#endif
#ifdef RESIDENT_LOOP  // takes single stages
  onchip::resident{tiles, onchip::repeat(2, ignore{})};
#endif
}

void misuse_gather(onchip::table_view<float> table, cuda::std::span<int> indices,
                   cuda::std::span<float> out) {
  const auto rule = onchip::outside::clamp;
  onchip::gather(table, indices, out, nullptr, rule);
#ifdef GATHER_WITHOUT_A_RULE  // say what an index outside the table gives
  onchip::gather(table, indices, out, nullptr);
#endif
#ifdef GATHER_BY_SIGNED_BYTES  // say what an index outside the table gives
  onchip::gather(onchip::table_view<float, 256>(table.data()), cuda::std::span<signed char>(), out,
                 nullptr);
#endif
#ifdef GATHER_INTO_A_VECTOR  // are each a cuda::std::span
  std::vector<float> on_the_host(4);
  onchip::gather(table, indices, on_the_host, nullptr);
#endif
#ifdef GATHER_BY_A_POINTER  // are each a cuda::std::span
  onchip::gather(table, indices.data(), out, nullptr);
#endif
#ifdef GATHER_BY_FLOATS  // integers of 8 to 64 bits
  onchip::gather(table, out, out, nullptr);
#endif
#ifdef GATHER_WITH_A_BARE_VALUE  // the last argument is outside::clamp
  onchip::gather(table, indices, out, nullptr, 0.0F);
#endif
#ifdef GATHER_FROM_A_SPAN  // gather takes a table, a constant_table or a table_view
  onchip::gather(out, indices, out, nullptr);
#endif
#ifdef FILL_WITH_A_FRACTION  // the fill value does not convert
  onchip::gather(onchip::table_view(indices.data(), 1), indices, indices, nullptr,
                 onchip::outside::fill(0.5));
#endif
#ifdef FILL_OF_ANOTHER_TYPE  // the fill value does not convert
  onchip::gather(table, indices, out, nullptr, onchip::outside::fill(float2{}));
#endif
}

void misuse_a_codebook(const float (&values)[16]) {
  (void)onchip::codebook<float, 4>(values);
#ifdef CODEBOOK_OF_ANOTHER_SIZE  // a codebook has 4 entries for 2 bits
  (void)onchip::codebook<float, 2>(values);
#endif
#ifdef CODES_OF_THREE_BITS  // a code has 2 or 4 bits
  (void)onchip::codebook<float, 3>(&values[0]);
#endif
#ifdef CODEBOOK_OF_ANOTHER_TYPE  // of its own entry type
  (void)onchip::codebook<int, 4>(values);
#endif
}

__constant__ onchip::codebook<float, 4> constant_book;

__global__ void misuse_codes(const unsigned long long* codes, float* out) {
  *out = constant_book.decode(static_cast<unsigned>(*codes))[0];
#ifdef CODES_IN_A_WIDE_WORD  // deleted function
  constant_book.decode(*codes);
#endif
}

struct keep_cell {
  template <class T>
  __device__ T operator()(onchip::neighbourhood<T> u) const {
    return u(0, 0);
  }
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
  onchip::stencil(onchip::volume(cells, 9, 9, 9), onchip::star<17>, fixed, nullptr, keep_cell{});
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

template <class Placed>
__global__ void misuse_placed_counters([[maybe_unused]] Placed placed) {
#ifdef ADD_WITHOUT_LOAD  // through what placed.load\(\) returns
  placed.add(0);
#endif
#ifdef COPY_LOADED_COUNTERS  // deleted function
  const auto loaded = placed.load();
  ignore{}(loaded);
#endif
#ifdef WEIGHT_BEFORE_INDEX  // with an integer index
  placed.load().add(0.5F, 1);
#endif
#ifdef FRACTION_IN_INTEGER_COUNTERS  // would drop a weight's fraction
  placed.load().add(0, 0.5F);
#endif
}

void misuse_counters(cuda::std::span<int> ints, [[maybe_unused]] cuda::std::span<float> floats,
                     [[maybe_unused]] cuda::std::span<double> doubles) {
  namespace outside = onchip::outside;
  const onchip::counters_view totals(ints);
  misuse_placed_counters<<<1, 1>>>(totals.in<place::shared>());
  onchip::bincount(ints, ints, nullptr, outside::ignore);
#ifdef UNPLACED_COUNTERS  // say where the table lives
  onchip::launch({1, 1, nullptr}, ignore{}, totals);
#endif
#ifdef REPEATABLE_COUNTING  // adds to counters is not repeatable
  (void)onchip::tune(totals, nullptr, [](auto) {}, onchip::repeatable);
#endif
#ifdef PLACED_TOGETHER  // together takes tables, views and results of among
  (void)onchip::together(totals, totals.in<place::shared>());
#endif
#ifdef EDGES_IN_A_SPAN  // or a sorted_table of edges
  onchip::histogram(floats, floats, ints, nullptr);
#endif
#ifdef COUNTERS_IN_PARAM  // counters are in place::global, place::shared or
  (void)totals.in<place::param>();
#endif
#ifdef COUNTERS_OF_SHORTS  // integers of 32 or 64 bits, float or double
  (void)onchip::counters_view<short>(nullptr, 1);
#endif
#ifdef BINCOUNT_WITHOUT_A_RULE  // say how a sample outside the bins counts
  onchip::bincount(ints, ints, nullptr);
#endif
#ifdef BINCOUNT_WITH_A_FILL  // say how a sample outside the bins counts
  onchip::bincount(ints, ints, nullptr, outside::fill(0));
#endif
#ifdef BINCOUNT_OF_FLOATS  // For other samples use histogram
  onchip::bincount(floats, ints, nullptr, outside::ignore);
#endif
#ifdef BINCOUNT_OF_A_VECTOR  // of device memory
  onchip::bincount(std::vector<int>(), ints, nullptr, outside::ignore);
#endif
#ifdef COUNTS_IN_FLOATS  // counts are integers
  onchip::histogram(floats, onchip::even_bins(0, 1), floats, nullptr);
#endif
#ifdef SUMS_NARROWER_THAN_THE_WEIGHTS  // as many as the weights
  onchip::bincount(ints, doubles, floats, nullptr, outside::ignore);
#endif
#ifdef INTERLEAVED_WITH_WEIGHTS  // interleaved samples take no weights
  onchip::bincount(onchip::interleaved<3>(ints), floats, floats, nullptr, outside::ignore);
#endif
}

struct search_with_a_long {
  template <class Edges>
  __device__ void operator()([[maybe_unused]] Edges edges) const {
#ifdef KEY_THAT_NO_TYPE_HOLDS_WITH_THE_EDGES  // no type holds both
    (void)edges.lower_bound(1LL);
#endif
  }
};

void misuse_sorted_tables(const onchip::sorted_table<float>& edges,
                          [[maybe_unused]] const onchip::sorted_table<unsigned long long>& large,
                          cuda::std::span<int> ints,
                          [[maybe_unused]] cuda::std::span<float> floats) {
  onchip::launch({1, 1, nullptr}, search_with_a_long{}, edges.in<place::shared>());
  onchip::lower_bound(edges, ints, ints, nullptr);
#ifdef SIGNED_KEYS_IN_UNSIGNED_LONGS  // no type holds both
  onchip::upper_bound(large, ints, ints, nullptr);
#endif
#ifdef REPLICATED_SORTED_TABLE  // a sorted table is in place::global or place::shared
  (void)edges.in<place::replicated<>>();
#endif
#ifdef POSITIONS_IN_FLOATS  // positions are integers
  onchip::lower_bound(edges, floats, floats, nullptr);
#endif
#ifdef KEYS_IN_A_VECTOR  // the keys and the output are each
  onchip::lower_bound(edges, std::vector<float>(), ints, nullptr);
#endif
#ifdef INTERPOLATION_INTO_INTEGERS  // writes floats or doubles
  onchip::interpolate(edges, onchip::table_view(floats.data(), 1), floats, ints, nullptr);
#endif
}
