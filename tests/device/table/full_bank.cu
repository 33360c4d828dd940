#include "full_bank.cuh"

__constant__ unsigned full_bank[16'384];

void add_in_another_file(const onchip::constant_table<full_bank>& owner, unsigned* sums) {
  onchip::launch({1, 64, owner.stream()}, add_from_everywhere{},
                 owner.in<onchip::place::constant>(), sums);
}

void claim_in_another_file(cudaStream_t stream) { (void)onchip::constant_table<full_bank>(stream); }
