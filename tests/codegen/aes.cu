// AES saturates shared memory only if a lookup costs two instructions besides its LDS: one for the
// byte and one for the address. With two XORs for each column a round has 16 * 3 + 8 = 56.
#include <aes.cuh>

#include "instantiate.cuh"

struct one_block {
  template <class Table>
  __device__ void operator()(Table table, const aes::round_keys& keys, uint4* data) const {
    data[threadIdx.x] = aes::encrypt(data[threadIdx.x], keys, table);
  }
};

// one_load_each: BAR.SYNC
// one_load_each-COUNT-160: LDS
// one_load_each-NOT: {{LDS|LDL}}
struct one_load_each : one_block {};

// Ten rounds, and 60 instructions for the keys, the last round's masks, the load and the store.
// short_rounds: [[#BARRIER:]]: BAR.SYNC
// short_rounds-NOT: {{^}}[[#BARRIER + mul(10, 56) + 60]]:
struct short_rounds : one_block {};

void emit(onchip::placed<unsigned, aes::table_entries, place::replicated<>> tables,
          const aes::round_keys& keys, uint4* data) {
  instantiate<one_load_each>(tables, keys, data);
  instantiate<short_rounds>(tables, keys, data);
}
