// Branches, loops, calls and shuffles. Blocks of 256.
__constant__ float curve[128];
__constant__ float other[128];

constexpr unsigned all_lanes = ~0U;

__global__ void one_thread_reads(const int* in, float* out) {
  if (threadIdx.x == 0) out[blockIdx.x] = curve[in[blockIdx.x * blockDim.x + threadIdx.x]];
}

__global__ void one_lane_of_each_warp_reads(const int* in, float* out, unsigned n) {
  if (threadIdx.x % 32 == 5 && threadIdx.x < n) out[threadIdx.x] = curve[in[threadIdx.x]];
}

__global__ void one_lane_at_a_time(const int* in, float* out, unsigned n) {
  for (unsigned k = 0; k < n; ++k) {
    if (threadIdx.x == k) out[k] = curve[in[threadIdx.x]];
    __syncthreads();
  }
}

__global__ void the_others_return(const int* in, float* out) {
  if (threadIdx.x % 32 != 0) return;
  out[threadIdx.x] = curve[in[threadIdx.x]];
}

__global__ void four_lanes_read(float* out) {
  if (threadIdx.x < 4)
    out[threadIdx.x] = curve[threadIdx.x];  // warning: divergent-constant curve 4
}

__global__ void all_read_after_one_has_written(const int* in, float* out) {
  if (threadIdx.x == 0) out[300] = 1;
  out[threadIdx.x] = curve[in[threadIdx.x]];  // warning: divergent-constant curve 28
}

__global__ void index_chosen_by_data(const float* in, float* out, int first, int second) {
  int index = first;
  if (in[threadIdx.x] > 0 && in[threadIdx.x + 256] > 0) {
    atomicAdd(out, 1);
    index = second;
  }
  atomicAdd(out + 1, 1);
  out[threadIdx.x] = curve[index];  // warning: divergent-constant curve
}

__global__ void index_chosen_for_all(const float* in, float* out, int first, int second) {
  int index = first;
  if (in[blockIdx.x] > 0) {
    if (in[threadIdx.x] < 0) return;
    atomicAdd(out, 1);
    index = second;
  }
  atomicAdd(out + 1, 1);
  out[threadIdx.x] = curve[index];
}

__global__ void counter_in_a_loop_that_lanes_leave(const int* counts, float* out) {
  float sum = 0;
  for (int k = 0; k < counts[threadIdx.x]; ++k) sum = sum * sum + curve[k];
  out[threadIdx.x] = sum;
}

__global__ void counter_after_lanes_have_left(const float* in, float* out) {
  int k = 0;
  while (curve[k] < in[threadIdx.x]) ++k;
  out[threadIdx.x] = other[k];  // warning: divergent-constant other 28
}

__global__ void counter_that_starts_from_data(const int* first, float* out, int n) {
  float sum = 0;
  for (int k = first[threadIdx.x]; k < n; ++k)
    sum += curve[k];  // warning: divergent-constant curve 28
  out[threadIdx.x] = sum;
}

__global__ void binary_search(const float* in, int* out, int n) {
  int low = 0;
  for (int step = n; step > 0; step /= 2) {
    if (curve[low + step] < in[threadIdx.x]) low += step;  // warning: divergent-constant curve 28
  }
  out[threadIdx.x] = low;
}

__global__ void state_that_turns_to_data(const int* in, float* out, int n) {
  int state = 0;
  for (int k = 0; k < n; ++k) {
    out[k * 256 + threadIdx.x] = curve[state];  // warning: divergent-constant curve 28
    state = in[k * 256 + threadIdx.x];
  }
}

__global__ void index_from_one_lane(const int* in, float* out, int lane) {
  const int own = in[threadIdx.x];
  out[threadIdx.x] =
      curve[__shfl_sync(all_lanes, own, 0)] + curve[__shfl_sync(all_lanes, own, lane)];
}

__global__ void index_from_each_eight_lanes(const int* in, float* out) {
  const int first = __shfl_sync(all_lanes, in[threadIdx.x], 0, 8);
  out[threadIdx.x] = curve[first];  // warning: divergent-constant curve 4
}

__global__ void index_from_a_neighbour(const int* in, float* out) {
  const int next = __shfl_xor_sync(all_lanes, in[threadIdx.x], 1);
  out[threadIdx.x] = curve[next];  // warning: divergent-constant curve 28
}

__global__ void index_from_a_reduction(const int* in, float* out) {
  int most = in[threadIdx.x];
  for (int by = 16; by > 0; by /= 2) most = max(most, __shfl_xor_sync(all_lanes, most, by));
  out[threadIdx.x] = curve[most];
}

__global__ void index_from_a_vote(const int* in, float* out) {
  out[threadIdx.x] = curve[__popc(__ballot_sync(all_lanes, in[threadIdx.x]))] +
                     curve[__syncthreads_count(in[threadIdx.x])];
}

__device__ __noinline__ float look_up(const float* table, int index) {
  return table[index];  // warning: divergent-constant curve 28 in call_with_data
}

__device__ __noinline__ unsigned own_lane() { return threadIdx.x % 32; }
__device__ __noinline__ unsigned doubled(unsigned x) { return 2 * x; }

__global__ void call_with_data(const int* in, float* out) {
  out[threadIdx.x] = look_up(other, in[0]) + look_up(curve, in[threadIdx.x]);
}

__global__ void call_with_one_index(float* out, int index) {
  out[threadIdx.x] = look_up(curve, index);
}

__global__ void call_with_global_memory(const int* in, float* out) {
  out[threadIdx.x] = look_up(out + 256, in[threadIdx.x]);
}

__global__ void index_from_calls(float* out) {
  out[threadIdx.x] = other[doubled(blockIdx.x)];
  out[threadIdx.x + 256] = curve[doubled(own_lane())];  // warning: divergent-constant curve 32
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ __noinline__ float descend(int depth, const int* in) {
  if (depth == 0) return 0;
  const float own = curve[in[threadIdx.x]];  // warning: divergent-constant curve 28 in recursion
  return own * descend(depth - 1, in + 256) + descend(depth / 2, in);
}

__global__ void recursion(const int* in, float* out, int depth) {
  out[threadIdx.x] = descend(depth, in);
}

__global__ void call_through_a_pointer(int (*pick)(unsigned), float* out) {
  out[threadIdx.x] = curve[pick(threadIdx.x)];
}

__global__ void one_of_two_tables(const int* in, float* out, bool first) {
  const float* table = first ? curve : out + 256;
  out[threadIdx.x] = table[in[threadIdx.x]];  // note: divergent-constant curve 28
}

__global__ void index_through_the_stack(const int* in, float* out, int which) {
  int same[8];
  int own[8];
  for (int k = 0; k < 8; ++k) {
    same[k] = in[k];
    own[k] = in[k * 256 + threadIdx.x];
  }
  out[threadIdx.x] = other[same[which]];
  out[threadIdx.x + 256] = curve[own[which]];  // warning: divergent-constant curve 28
}

__global__ void every_other_lane_reads(const int* in, float* out, unsigned colour) {
  if (threadIdx.x % 2 != colour) return;
  out[threadIdx.x] = curve[in[threadIdx.x]];  // warning: divergent-constant curve 15
}

__global__ void index_of_the_warp_s_largest(const float* in, float* out) {
  float most = in[threadIdx.x];
  unsigned owner = threadIdx.x % 32;
  for (int by = 16; by > 0; by /= 2) {
    const float theirs = __shfl_xor_sync(all_lanes, most, by);
    const unsigned their_owner = __shfl_xor_sync(all_lanes, owner, by);
    if (theirs > most || (theirs == most && their_owner < owner)) {
      most = theirs;
      owner = their_owner;
    }
  }
  out[threadIdx.x] = curve[owner];
}

__device__ __forceinline__ bool is_elected() {
  unsigned chosen = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; @p mov.u32 %0, 1; }" : "+r"(chosen));
  return chosen != 0;
}

__global__ void elected_lane(const int* in, float* out) {
  if (is_elected()) {
    out[0] = curve[in[threadIdx.x]];
  } else {
    out[threadIdx.x] = other[threadIdx.x % 32];  // warning: divergent-constant other 31
  }
}
