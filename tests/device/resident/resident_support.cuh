// What the tests of resident kernels share.
#pragma once

#include <thread>

#include "chain/chain_support.cuh"

namespace onchip::detail {
struct resident_access {
  template <class Resident>
  static void skip_to(Resident& live, unsigned sequence) {
    live.client().skip_to(sequence);
  }
};
}  // namespace onchip::detail

/// The times are in clock ticks. In the simulator a command takes a few dozen of them.
inline onchip::resident_options with_time_limits(unsigned idle_ticks, unsigned lease_ticks) {
  onchip::resident_options options;
  options.idle_seconds = idle_ticks * 1.024e-6;
  options.lease_seconds = lease_ticks * 1.024e-6;
  options.timeout_seconds = 120;
  return options;
}

inline onchip::resident_options short_time_limits() { return with_time_limits(100, 2000); }

/// Adds to a block's first word, and replies with the sum.
struct count_up {
  using request = unsigned;
  using reply = unsigned;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, const request& amount,
                             reply& sum) const {
    if (thread_in_block() == 0) sum = words[0] += amount;
  }
};

/// Replies with each byte of the request plus the block's number.
template <std::size_t Bytes>
struct echo {
  using request = blob<Bytes>;
  using reply = blob<Bytes>;

  __device__ void operator()(onchip::block& block, span<unsigned> /*words*/, const request& in,
                             reply& out) const {
    for (unsigned k = thread_in_block(); k < Bytes; k += threads_in_block()) {
      out.bytes[k] = static_cast<unsigned char>(in.bytes[k] + block.block_in_grid());
    }
  }
};

template <std::size_t Bytes>
blob<Bytes> random_blob(unsigned seed) {
  blob<Bytes> made{};
  for (unsigned k = 0; k < Bytes; ++k)
    made.bytes[k] = static_cast<unsigned char>(scramble(seed, k));
  return made;
}

template <std::size_t Bytes>
bool is_echo_of(const blob<Bytes>& got, const blob<Bytes>& sent, unsigned block) {
  for (unsigned k = 0; k < Bytes; ++k) {
    if (got.bytes[k] != static_cast<unsigned char>(sent.bytes[k] + block)) return false;
  }
  return true;
}

/// A flag in pinned host memory that a stage can wait for.
class gate {
 public:
  gate() {
    cuda_check(cudaHostAlloc(reinterpret_cast<void**>(&word_), sizeof *word_, cudaHostAllocMapped));
    *word_ = 0;
  }
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;
  ~gate() {
    open();
    (void)cudaFreeHost(word_);
  }

  void open() const { onchip::detail::store_mapped(word_, 1); }
  [[nodiscard]] const volatile unsigned long long* word() const { return word_; }

 private:
  unsigned long long* word_ = nullptr;
};

/// Counts up by one once the gate is open.
struct wait_at {
  using reply = unsigned;
  const volatile unsigned long long* gate;

  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words, reply& sum) const {
    if (thread_in_block() != 0) return;
    while (*gate == 0) __nanosleep(100);
    sum = ++words[0];
  }
};
