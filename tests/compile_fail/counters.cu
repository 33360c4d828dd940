// Misuses of counters, histograms and sorted tables.
#include "support.cuh"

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
#ifdef COUNTERS_IN_A_HOST_VECTOR  // this container is on the host
  std::vector<int> on_the_host(4);
  (void)onchip::counters_view(on_the_host);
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
#ifdef KEYS_IN_A_VECTOR  // the input and the output are each
  onchip::lower_bound(edges, std::vector<float>(), ints, nullptr);
#endif
#ifdef INTERPOLATION_INTO_INTEGERS  // writes floats or doubles
  onchip::interpolate(edges, onchip::table_view(floats.data(), 1), floats, ints, nullptr);
#endif
}

void misuse_segments([[maybe_unused]] const onchip::segmented_sorted_table<float>& rows,
                     [[maybe_unused]] cuda::std::span<float2> points) {
#ifdef SHARED_SEGMENTS  // a segmented sorted table is in place::global
  (void)rows.in<place::shared>();
#endif
#ifdef SEGMENTS_AS_A_NUMBER  // give the segments as onchip::segment_size
  onchip::segmented_sorted_table<float>({1, 2}, 2, nullptr);
#endif
#ifdef SORTED_TABLE_OF_A_POINTER  // a pointer has no size.*in braces
  onchip::sorted_table<float>(&points.data()->x, 2, nullptr);
#endif
#ifdef STRIDES_OF_A_POINTER  // strided takes a span
  onchip::sorted_table<double>(onchip::strided(static_cast<double*>(nullptr), 2), nullptr);
#endif
#ifdef MEMBER_OF_A_POINTER  // a pointer has no size
  (void)onchip::member(points.data(), &float2::x);
#endif
}
