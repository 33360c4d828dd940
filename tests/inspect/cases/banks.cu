// Shared memory. Blocks of 32 x 8.
namespace {

__device__ unsigned rank() { return threadIdx.y * blockDim.x + threadIdx.x; }

template <class T, unsigned N>
__device__ void fill(T (&tile)[N], const T* in) {
  for (unsigned i = rank(); i < N; i += 256) tile[i] = in[i];
  __syncthreads();
}

}  // namespace

template <int Pitch>
__device__ __forceinline__ void flip(float (&tile)[32][Pitch], const float* in, float* out) {
  for (unsigned y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[y * 32 + threadIdx.x];
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += 8) {
    out[y * 32 + threadIdx.x] =
        tile[threadIdx.x][y];  // warning: bank-conflict tile 32 in column_read
  }
}

__global__ void column_read(const float* in, float* out) {
  __shared__ float tile[32][32];
  flip(tile, in, out);
}

__global__ void padded_columns(const float* in, float* out) {
  __shared__ float tile[32][33];
  flip(tile, in, out);
}

__global__ void swizzled_columns(const float* in, float* out) {
  __shared__ float tile[32][32];
  for (unsigned y = threadIdx.y; y < 32; y += 8)
    tile[y][threadIdx.x ^ y] = in[y * 32 + threadIdx.x];
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += 8)
    out[y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.x ^ y];
}

__global__ void swizzled_by_an_argument(const float* in, float* out, unsigned n) {
  __shared__ float tile[1024];
  fill(tile, in);
  for (unsigned k = 0; k < n; ++k) out[rank()] += tile[threadIdx.x * 32 + ((threadIdx.x ^ k) & 31)];
}

__global__ void copy_per_lane(const unsigned* table, const unsigned char* in, unsigned* out,
                              unsigned n) {
  __shared__ unsigned copies[256][32];
  for (unsigned entry = threadIdx.y; entry < 256; entry += 8)
    copies[entry][threadIdx.x] = table[entry];
  __syncthreads();
  for (unsigned i = rank(); i < n; i += 256) out[i] = copies[in[i]][threadIdx.x];
}

__global__ void broadcasts(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  out[rank()] = tile[threadIdx.y * 32] + tile[threadIdx.x / 8] + tile[blockIdx.x];
}

__global__ void strides_of_words(const float* in, float* out) {
  __shared__ float tile[2048];
  fill(tile, in);
  out[rank()] = tile[rank() * 2];  // note: bank-conflict tile 2
  out[rank() + 256] = tile[rank() * 3];
  out[rank() + 512] = tile[rank() * 4];                     // warning: bank-conflict tile 4
  out[rank() + 768] = tile[threadIdx.x * 24 + blockIdx.x];  // warning: bank-conflict tile 8
}

__global__ void strides_of_eight_bytes(const double* in, double* out) {
  __shared__ double tile[2048];
  fill(tile, in);
  out[rank()] = tile[rank()] + tile[threadIdx.x * 17];
  out[rank() + 256] = tile[rank() * 2];        // note: bank-conflict tile 2
  out[rank() + 512] = tile[threadIdx.x * 32];  // warning: bank-conflict tile 16
}

__global__ void strides_of_sixteen_bytes(const float4* in, float4* out) {
  __shared__ float4 tile[1024];
  fill(tile, in);
  out[rank()] = tile[255 - rank()];
  out[rank() + 256] = tile[threadIdx.x * 9];
  out[rank() + 512] = tile[rank() * 4];        // warning: bank-conflict tile 4
  out[rank() + 768] = tile[threadIdx.x * 32];  // warning: bank-conflict tile 8
}

__global__ void strides_of_bytes(const char* in, char* out) {
  __shared__ char tile[4096];
  fill(tile, in);
  out[rank()] = static_cast<char>(tile[rank() + 1] + tile[rank() * 4]);
  out[rank() + 256] = tile[threadIdx.x * 64];  // warning: bank-conflict tile 16
}

__global__ void four_words_that_become_one_read(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  const float* own = tile + rank() * 4;
  out[rank()] = own[0] * own[1] + own[2] * own[3];
}

__global__ void few_lanes_down_a_column(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  if (threadIdx.x == 0) out[rank()] = tile[rank() * 4];
  if (threadIdx.x < 2) out[rank() + 256] = tile[threadIdx.x * 32];  // note: bank-conflict tile 2
  if (threadIdx.x < 8) out[rank() + 512] = tile[threadIdx.x * 64];  // warning: bank-conflict tile 8
}

__global__ void lanes_that_data_picks(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  if (in[rank()] > 0) out[rank()] = tile[threadIdx.x * 32];  // note: bank-conflict tile 32
}

__global__ void nothing_that_can_be_proved(const float* in, const int* which, float* out,
                                           unsigned pitch) {
  __shared__ float tile[1024];
  fill(tile, in);
  out[rank()] = tile[which[rank()]] + tile[threadIdx.x * pitch] + tile[threadIdx.x % pitch * 32];
}

__global__ void column_in_a_loop_of_any_length(float* out, unsigned n) {
  extern __shared__ float rows[];
  for (unsigned k = 0; k < n; ++k)
    rows[threadIdx.x * 64 + k] = out[k];  // warning: bank-conflict rows 32
}

__global__ void stride_that_doubles(const float* in, float* out) {
  __shared__ float sums[256];
  fill(sums, in);
  for (unsigned step = 1; step < blockDim.x * blockDim.y; step *= 2) {
    const unsigned at = 2 * step * rank();
    if (at < 256) sums[at] += sums[at + step];  // warning: bank-conflict sums 8
    __syncthreads();
  }
  out[0] = sums[0];
}

__global__ void stride_that_halves(const float* in, float* out) {
  __shared__ float sums[256];
  fill(sums, in);
  for (unsigned step = blockDim.x * blockDim.y / 2; step > 0; step /= 2) {
    if (rank() < step) sums[rank()] += sums[rank() + step];
    __syncthreads();
  }
  out[0] = sums[0];
}

__device__ __noinline__ float column_of(const float* tile) {
  return tile[threadIdx.x * 32];  // warning: bank-conflict tile 32 in through_a_generic_pointer
}

__global__ void through_a_generic_pointer(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  out[rank()] = column_of(tile) + column_of(in);
}

template <unsigned Pitch>
__device__ __forceinline__ unsigned load_matrix(const uint4* rows) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(rows + threadIdx.x * Pitch));
  unsigned part = 0;
  // next: warning: bank-conflict rows 8 in matrix_rows
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(part) : "r"(address));
  return part;
}

__global__ void matrix_rows(const uint4* in, unsigned* out) {
  __shared__ uint4 rows[512];
  fill(rows, in);
  out[rank()] = load_matrix<8>(rows);
}

__global__ void padded_matrix_rows(const uint4* in, unsigned* out) {
  __shared__ uint4 rows[512];
  fill(rows, in);
  out[rank()] = load_matrix<9>(rows);
}

__global__ void column_by_a_signed_remainder(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  out[i] = tile[i % 32 * 32];  // warning: bank-conflict tile 32
}

__global__ void four_volatile_words(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  const volatile float* own = tile + rank() * 4;
  out[rank()] = own[0] * own[1] + own[2] * own[3];  // warning: bank-conflict tile 4
}

extern "C" __global__ void copied_down_a_column(const float4* in, float4* out) {
  __shared__ float4 rows[2048];
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(rows + rank() * 8));
  // next: warning: bank-conflict rows 8
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(address), "l"(in + rank()));
  asm volatile("cp.async.wait_all;");
  __syncthreads();
  out[rank()] = rows[rank()];
}

__global__ void fields_of_bits(const float* in, float* out, unsigned k) {
  __shared__ float tile[1024];
  fill(tile, in);
  out[rank()] = tile[rank() % 32 * 32 + k % 32];  // warning: bank-conflict tile 32
  out[rank() + 256] = tile[k % 32 * 32 + rank() % 32];
  out[rank() + 512] = tile[threadIdx.x << 3 | (k >> 4 & 7)];  // warning: bank-conflict tile 8
  out[rank() + 768] = tile[__brev(rank()) >> 22];             // warning: bank-conflict tile 32
}

__global__ void read_twice(const float* in, float* out) {
  __shared__ float tile[1024];
  fill(tile, in);
  const float first = tile[threadIdx.x * 32];  // warning: bank-conflict tile 32
  asm volatile("" ::: "memory");
  const float second = tile[threadIdx.x * 32];  // ptxas reuses the first
  __syncthreads();
  out[rank()] = first * second + tile[threadIdx.x * 32];  // warning: bank-conflict tile 32
}

__global__ void stores_that_nvcc_merges(const int* p, const int* q, int* out, int columns) {
  extern __shared__ int pool[];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  for (int base = 0; base < columns; base += 32) {
    if (base + x < columns) {
      pool[y * 32 + x] = p[base + x];
      pool[256 + x * 8 + y] = q[base + x];  // warning: bank-conflict pool 8
    } else {
      pool[y * 32 + x] = 0;
      pool[256 + x * 8 + y] = 0;
    }
    __syncthreads();
    out[base + x] = pool[x] * pool[256 + x];
    __syncthreads();
  }
}

__global__ void replicas_filled_by_row(const unsigned* values, unsigned* state) {
  __shared__ unsigned copies[256][32];
  for (unsigned& copy : copies[rank()]) copy = values[rank()];  // warning: bank-conflict copies
  __syncthreads();
  state[rank()] = copies[state[rank()] & 255][threadIdx.x];
}

__global__ void rows_of_a_fragment(const float* in, float* out) {
  __shared__ float rows[32][32];
  rows[threadIdx.x][threadIdx.y] = in[rank()];  // warning: bank-conflict rows 32
  __syncthreads();
  asm volatile(
      "{ .reg .b32 a<4>; wmma.load.a.sync.aligned.row.m16n16k8.tf32 {a0, a1, a2, a3}, [%1], 32;"
      "mov.b32 %0, a0; }"
      : "=f"(out[rank()])
      : "l"(rows));
}
