// Misuses of tables, launches, `gather` and codebooks.
#include "support.cuh"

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
#ifdef TABLE_OF_A_POINTER  // a pointer has no size.*in braces
  onchip::table<int>(static_cast<int*>(nullptr), 4, nullptr);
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

struct device_vector {
  [[nodiscard]] float* data() const;
  [[nodiscard]] float* begin() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] cudaStream_t stream() const;
};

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
#ifdef GATHER_INTO_OTHER_ELEMENTS  // has the type of the entries
  onchip::gather(table, indices, indices, nullptr, rule);
#endif
#ifdef VIEW_OF_A_TEMPORARY_VECTOR  // give the vector a name first
  (void)onchip::table_view(device_vector());
#endif
#ifdef VIEW_OF_A_HOST_VECTOR  // this container is on the host
  const std::vector<float> entries(4);
  (void)onchip::table_view(entries);
#endif
#ifdef VIEW_OF_A_TEMPORARY_HOST_ARRAY  // this container is on the host
  (void)onchip::table_view<int, 4>(std::array<int, 4>());
#endif
#ifdef FIELD_IN_A_HOST_VECTOR  // this container is on the host
  std::vector<float> cells(4);
  (void)onchip::field(cells, 2, 2);
#endif
#ifdef VOLUME_IN_A_HOST_VECTOR  // this container is on the host
  std::vector<double> voxels(8);
  (void)onchip::volume(voxels, 2, 2, 2);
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
#ifdef GATHER_FROM_A_VECTOR  // gather takes a table, a constant_table or a table_view
  onchip::gather(std::vector<float>(4), indices, out, nullptr, rule);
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
