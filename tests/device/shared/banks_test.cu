// Checks which banks the lanes of a warp read. A lane that reads the wrong copy gets the right
// value, only with a bank conflict, so no other test would notice.
#include <set>

#include "support.cuh"

namespace {

constexpr unsigned user_bytes = 48;  // so that the table does not start at bank 0

/// After staging, overwrites each byte of shared memory with the number of its bank. A table read
/// then returns the banks that served it.
struct read_banks {
  template <class Table>
  __device__ void operator()(Table table, const unsigned* indices,
                             typename Table::value_type* out) const {
    namespace hardware = onchip::detail;
    const unsigned me = thread_in_block();
    const unsigned first = hardware::checked_build ? user_bytes + hardware::canary::bytes : 0;
    for (unsigned at = first + me; at < hardware::dynamic_shared_bytes();
         at += threads_in_block()) {
      hardware::dynamic_shared()[at] = (hardware::dynamic_shared_address() + at) / 4 % 32;
    }
    __syncthreads();
    out[me] = table[indices[me]];
  }
};

class banks : public gpu_test {
 protected:
  /// The hardware serves `lanes` lanes in one transaction, with `load_bytes` for each lane.
  template <std::size_t Bytes>
  void expect_no_conflict(unsigned entries, unsigned lanes, std::size_t load_bytes) {
    SCOPED_TRACE(testing::Message() << entries << " entries of " << Bytes << " bytes");
    const dim3 block(6, 4, 8);  // so that no coordinate of a thread is its lane
    const unsigned threads = block.x * block.y * block.z;
    std::vector<unsigned> indices = random_words(threads, entries);
    for (unsigned& index : indices) index %= entries;
    const device_array<unsigned> on_device(indices);
    const device_array<blob<Bytes>> out(threads);
    const onchip::table<blob<Bytes>> table(std::vector<blob<Bytes>>(entries), stream);
    onchip::launch({1, block, stream, user_bytes}, read_banks{},
                   table.template in<place::replicated<>>(), on_device.data(), out.data());

    const std::vector<blob<Bytes>> served = out.read();
    for (unsigned first = 0; first < threads; first += lanes) {
      for (std::size_t start = 0; start < Bytes; start += load_bytes) {
        std::multiset<unsigned> used;
        for (unsigned lane = first; lane < first + lanes; ++lane) {
          for (std::size_t at = start; at < std::min(start + load_bytes, Bytes); at += 4) {
            used.insert(served[lane].bytes[at]);
          }
        }
        for (const unsigned bank : used) ASSERT_EQ(used.count(bank), 1) << "bank " << bank;
      }
    }
  }
};

TEST_F(banks, a_replicated_table_has_no_conflicts) {
  for (const unsigned entries : {100U, 900U}) {  // plain and packed
    expect_no_conflict<1>(entries, 32, 4);
    expect_no_conflict<2>(entries, 32, 4);
  }
  expect_no_conflict<4>(100, 32, 4);
  expect_no_conflict<8>(100, 16, 8);
  expect_no_conflict<12>(100, 8, 16);
  expect_no_conflict<40>(100, 8, 16);
}

/// As `read_banks`, for a table in static shared memory.
__global__ void read_staged_banks(const unsigned* indices, unsigned* out) {
  __shared__ onchip::staged<unsigned, 100, place::replicated<>> table;
  constexpr unsigned words = 100 * 32;
  constexpr unsigned first = sizeof table / 4 - words;  // skips a checked build's load record
  table.load(indices);
  for (unsigned at = first + thread_in_block(); at < first + words; at += threads_in_block()) {
    reinterpret_cast<unsigned*>(&table)[at] = at % 32;
  }
  __syncthreads();
  out[thread_in_block()] = table[indices[thread_in_block()] % 100];
}

TEST_F(banks, a_replicated_staged_table_has_no_conflicts) {
  const device_array<unsigned> indices(random_words(100, 1));
  const device_array<unsigned> out(96);
  ASSERT_EQ(launch_own(read_staged_banks, 1, dim3(6, 4, 4), 0, stream, indices.data(), out.data()),
            cudaSuccess);
  for (unsigned first = 0; first < 96; first += 32) {
    const std::vector<unsigned> served = out.read(first, 32);
    EXPECT_EQ(std::set<unsigned>(served.begin(), served.end()).size(), 32);
  }
}

}  // namespace
