// Every array may be a device vector, and every stream a `cuda::stream_ref`. The stencils' tests
// have those of fields and points.
#include <cuda/stream_ref>

#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/universal_vector.h>
#endif

#include "chain/chain_support.cuh"
#include "spanned.cuh"

namespace {

using testing::ElementsAre;

template <class Vector>
struct device_vectors : gpu_test {
  static Vector vector_of(const std::vector<unsigned>& values) { return Vector(values); }

  static std::vector<unsigned> read(const Vector& vector) {
    std::vector<unsigned> values(vector.size());
    cuda_check(cudaDeviceSynchronize());
    cuda_check(cudaMemcpy(values.data(), onchip::detail::pointer_to(vector),
                          values.size() * sizeof(unsigned), cudaMemcpyDefault));
    return values;
  }

  const cuda::stream_ref ref{stream};
  const Vector ascending = vector_of({10, 20, 30});
  const Vector indices = vector_of({2, 0, 2, 1});
  Vector out = vector_of({0, 0, 0, 0});
};

#ifdef __CUDACC__
using vector_types =
    testing::Types<stream_ordered_vector<unsigned>, thrust::device_vector<unsigned>,
                   thrust::universal_vector<unsigned>>;
static_assert(!onchip::detail::is_device_array<thrust::host_vector<unsigned>>);
#else
using vector_types = testing::Types<stream_ordered_vector<unsigned>>;
#endif
TYPED_TEST_SUITE(device_vectors, vector_types, );

__constant__ unsigned copied_from_a_vector[3];

TYPED_TEST(device_vectors, fill_tables_in_stream_order) {
  const device_array<unsigned> scratch(1);
  onchip::launch({1, 1, this->ref}, spin_delay{}, scratch.data());
  onchip::gather(this->ascending, this->indices, this->out, this->ref, onchip::outside::clamp);
  onchip::table<unsigned> values(this->out, this->ref);
  EXPECT_THAT(seen(values.in<place::shared>(), 4, this->stream), ElementsAre(30, 10, 30, 20));

  values.update(this->indices, this->ref);
  values.visit("shared", this->ref, [&](auto placed) {
    EXPECT_THAT(seen(placed, 4, this->stream), ElementsAre(2, 0, 2, 1));
  });

  const onchip::constant_table<copied_from_a_vector> constants(this->ascending, this->ref);
  EXPECT_THAT(seen(constants.template in<place::constant>(), 3, this->stream),
              ElementsAre(10, 20, 30));
}

TYPED_TEST(device_vectors, have_views_that_tune) {
  const onchip::table_view view(this->ascending);
  const auto copy = [&](auto placed) {
    onchip::launch({1, 32, this->ref}, copy_table{}, placed,
                   onchip::counters_view(this->out).data());
  };
  onchip::tuner tuner;
  tuner(view, 3, this->ref, copy);
  EXPECT_THAT(this->read(this->out), ElementsAre(10, 20, 30, 0));
  EXPECT_FALSE(
      onchip::tune(view.template among<place::shared>(), this->ref, copy, onchip::repeatable)
          .results()
          .empty());
  EXPECT_EQ(onchip::device::of(this->ref).sm_count, sm_count());
}

struct decode_first {
  __device__ void operator()(onchip::codebook<unsigned, 2> book, unsigned* out) const {
    out[threadIdx.x] = book.decode(threadIdx.x)[0];
  }
};

TYPED_TEST(device_vectors, fill_codebooks) {
  using book = onchip::codebook<unsigned, 2>;
  onchip::launch({1, 4, this->ref}, decode_first{}, book(this->indices),
                 onchip::detail::pointer_to(this->out));
  EXPECT_THAT(this->read(this->out), ElementsAre(2, 0, 2, 1));
  EXPECT_THAT(message_of([&] { return book(this->ascending); }), HasSubstr("but 3 were given"));
}

TYPED_TEST(device_vectors, are_searched) {
  const onchip::sorted_table<unsigned> edges(this->ascending, this->ref);
  const TypeParam keys = this->vector_of({5, 20, 25, 30});
  onchip::lower_bound(edges, keys, this->out, this->ref);
  EXPECT_THAT(this->read(this->out), ElementsAre(0, 1, 2, 2));
  onchip::upper_bound(edges, keys, this->out, this->ref);
  EXPECT_THAT(this->read(this->out), ElementsAre(0, 2, 2, 3));

  stream_ordered_vector<float> heights(std::vector<float>(4));
  onchip::interpolate(edges, this->ascending, keys, heights, this->ref);
  EXPECT_THAT(seen(onchip::table_view(heights).template in<place::global>(), 4, this->stream),
              ElementsAre(10, 20, 25, 30));
}

TYPED_TEST(device_vectors, are_counted) {
  onchip::bincount(this->indices, this->out, this->ref, onchip::outside::ignore);
  EXPECT_THAT(this->read(this->out), ElementsAre(1, 1, 2, 0));
  onchip::bincount(this->indices, this->indices, onchip::add_to(this->out), this->ref,
                   onchip::outside::ignore);
  EXPECT_THAT(this->read(this->out), ElementsAre(1, 2, 6, 0));
  onchip::histogram(onchip::interleaved<2>(this->indices), onchip::even_bins(0, 4), this->out,
                    this->ref);
  EXPECT_THAT(this->read(this->out), ElementsAre(0, 2, 2, 0));
}

TYPED_TEST(device_vectors, are_written_to_states) {
  onchip::state tiles({1, 32, this->ref}, onchip::array<unsigned>(3));
  tiles.write(this->ascending, this->ref);
  onchip::chain(tiles, this->ref, add_to_each{1});
  tiles.check(this->ref);
  EXPECT_THAT(tiles.read(this->ref), ElementsAre(11, 21, 31));

  onchip::resident live(tiles, add_to_each{2});
  live.template call<add_to_each>();
  live.write(0, this->ascending);
  live.template call<add_to_each>();
  EXPECT_THAT(live.read(0), ElementsAre(12, 22, 32));
}

/// As `rmm::cuda_stream` is.
struct converts_explicitly {
  explicit operator cudaStream_t() const { return cudaStreamPerThread; }
};

TEST(stream_ref, takes_a_handle_in_any_form) {
  const auto handle_of = [](onchip::stream_ref stream) -> cudaStream_t { return stream; };
  EXPECT_EQ(handle_of(converts_explicitly{}), cudaStreamPerThread);
  EXPECT_EQ(handle_of(cuda::stream_ref(cudaStreamLegacy)), cudaStreamLegacy);
  EXPECT_EQ(handle_of(0), nullptr);  // NOLINT(modernize-use-nullptr): programs write this
  EXPECT_EQ(handle_of({}), nullptr);
}

using device_spans = gpu_test;

TEST_F(device_spans, fill_tables) {
  const spanned<unsigned> ascending({10, 20, 30});
  const onchip::table<unsigned> values(*ascending, stream);
  EXPECT_THAT(seen(values.in<place::global>(), 3, stream), ElementsAre(10, 20, 30));

  onchip::sorted_table<unsigned> edges({1, 2, 3}, stream);
  edges.update(
      [&](unsigned* to) {
        onchip::launch({1, 32, stream}, copy_table{}, values.in<place::global>(), to);
      },
      stream);
  const spanned<unsigned> positions(std::size_t{3});
  onchip::lower_bound(edges, *ascending, *positions, stream);
  EXPECT_THAT(positions.read(), ElementsAre(0, 1, 2));

  const auto writes_and_throws = [&](unsigned* to) {
    cuda_check(cudaMemcpyAsync(to, (*positions).data(), 12, cudaMemcpyDefault, stream));
    throw std::runtime_error("after the copy");
  };
  EXPECT_THROW(edges.update(writes_and_throws, stream), std::runtime_error);
  onchip::upper_bound(edges, *positions, *positions, stream);
  EXPECT_THAT(positions.read(), ElementsAre(1, 2, 3));

  const onchip::table_view fixed(span<const unsigned, 3>(values.data(), 3));
  static_assert(std::is_same_v<decltype(fixed), const onchip::table_view<unsigned, 3>>);
}

}  // namespace
